"""What the errors point to without proving it: for few pairs, and for what the confirmed gaps leave."""

from dataclasses import replace

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.discovery import discover
from silcorr.correlate.analysis.gaps.mixes import ItemSearch
from silcorr.correlate.analysis.gaps.regimes import SEARCHED_PAIRS, standing_apart
from silcorr.correlate.analysis.gaps.rules import MAX_LEVELS, Condition, Rule, overlap
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.analysis.gaps.terms import PairSample
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.items import is_items

FEW_GROUPS = 200
"""With fewer, half of them may be too few to confirm what all of them show."""
_SAME_REGIME = 0.5  # overlap
_FEWEST_PAIRS = 6
_MOST_LEADS = 4
_BINS = 8
_P_VALUE = 0.05


def what_is_left(found: Study) -> tuple[list[str], dict[Rule, Mask]]:
    """The features that the error still follows once the gaps are mended, and the rules that it suggests."""
    rows: Indices = np.random.default_rng(found.options.seed).permutation(len(found.rows))[:SEARCHED_PAIRS]
    groups, left = found.groups[rows], found.fit.applied(found.fitted.take(rows))
    errors, rows = np.log(left.predicted / left.measured), found.rows[rows]
    if not len(rows) or 100 * np.abs(errors).max() < found.options.min_bias:
        return [], {}
    follows, known = _followed(left, groups), {rule: found.sample.inside(rule) for rule in found.regimes.nearly}
    if len(np.unique(groups)) >= FEW_GROUPS:
        return follows, known
    taken = [found.sample.inside(rule) for rule in (*found.fit.regimes, *known)]
    free = np.flatnonzero(~np.any([np.zeros(len(found.sample), dtype=bool), *taken], axis=0)[rows])
    described = replace(left, features=left.features[follows]) if len(found.regimes.held_out) else left
    members = {rule: found.sample.inside(rule) for rule in _regimes(described.take(free))}
    if not members and not known:
        key = found.pairs.model.run.info.key
        named = pd.DataFrame({name: found.pairs.feature_text(name) for name in key})
        rules = next(filter(None, (_wrong_names(named[name].take(rows), errors) for name in key)), [])
        members = {rule: rule.holds(named) for rule in rules}
    for rule, inside in members.items():
        is_large = 100 * abs(errors[inside[rows]].mean()) >= found.options.min_bias
        if is_large and all(overlap(inside, other) < _SAME_REGIME for other in taken):
            known[rule] = inside
    return follows, known


def _followed(sample: PairSample, groups: Indices) -> list[str]:
    """The features with which the errors vary, by Kruskal and Wallis's test with Bonferroni's adjustment.

    The pairs of one group that share a feature's value, or range of values, count as one.
    """
    from scipy import stats

    errors, found = pd.Series(np.log(sample.predicted / sample.measured).round(6)), {}
    first = np.unique(groups, return_index=True)[1]
    for name, values in sample.features.reset_index(drop=True).items():
        if is_items(values):
            found[name] = ItemSearch(values.take(first)).p_value(errors.take(first)) * len(sample.features.columns)
            continue
        bins = min(_BINS, max(2, len(values) // _BINS))
        is_range = values.dtype == float and values.nunique() > bins
        levels = pd.factorize(pd.qcut(values, bins, duplicates="drop") if is_range else values)[0]
        cells = errors.groupby([levels, groups]).median()
        parts = [part for _, part in cells.groupby(level=0)]
        if 1 < len(parts) < len(cells) and cells.nunique() > 1:
            found[name] = stats.kruskal(*parts).pvalue * len(sample.features.columns)
    return sorted((name for name in found if found[name] <= _P_VALUE), key=found.__getitem__)


def _regimes(sample: PairSample) -> list[Rule]:
    """The regimes that a search of all the pairs proposes, which leaves none to confirm them."""
    if len(sample) < _FEWEST_PAIRS or sample.features.columns.empty:
        return []
    return discover(sample, _MOST_LEADS, sample.features).without_cancelling(sample)[0].regimes


def _wrong_names(names: pd.Series, errors: Floats) -> list[Rule]:
    """Lists of the names that are plainly too high, and too low, where the others are plainly right."""
    is_wrong = standing_apart(errors, pd.factorize(names)[0])
    typical = pd.Series(errors[is_wrong]).groupby(names[is_wrong].astype("str").to_numpy()).median()
    sides = typical.index[typical > 0], typical.index[typical < 0]
    return [
        Rule((Condition(str(names.name), "in", levels=tuple(side)),)) for side in sides if 0 < len(side) <= MAX_LEVELS
    ]
