"""The regions of the space of workloads in which nothing has been measured."""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.trust import Extent
from silcorr.correlate.analysis.gaps.rules import Rule
from silcorr.correlate.analysis.gaps.search import SHORT_LIST, RuleSearch
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.records import Record

_MAX_REGIONS = 6
_SEARCHED = 5_000
_MIN_SHARE = 0.02
_MIN_MISSED = 5  # measurements that a combination would have had by now, if chance alone had left it out
_WORTH_A_CONDITION = 1.25
_SHOWN_LEVELS = 20


class Region(Record):
    """A rule that no measured workload meets."""

    rule: str
    features: list[str]
    candidates: int | None
    """How many candidates are in it, if there are any candidates."""
    share: float
    """In percent: of the candidates, or without any, of the combinations of measured key values."""


class Span(Record):
    """What has been measured of one feature."""

    feature: str
    values: int
    low: float | None
    high: float | None
    hole: tuple[float, float] | None
    """The neighbouring values that lie farthest apart, by ratio where all are positive."""
    levels: list[str]
    """The first few values of a feature that is text."""


def spans(measured: pd.DataFrame) -> list[Span]:
    """The extent of each feature, and the widest hole in it."""
    found = []
    for name, column in measured.items():
        extent, hole = Extent.of(column), None
        if extent.low is not None and len(values := np.unique(column.dropna())) > 2:
            widest = np.diff(np.log(values) if extent.low > 0 else values).round(9).argmax()
            hole = values[widest], values[widest + 1]
        levels = extent.levels[:_SHOWN_LEVELS]
        found.append(
            Span(feature=name, values=column.nunique(), low=extent.low, high=extent.high, hole=hole, levels=levels)
        )
    return found


def among_candidates(measured: pd.DataFrame, candidates: pd.DataFrame, seed: int) -> list[Region]:
    """The largest groups of candidates that a rule sets apart from every measured workload."""
    rules = _empty_rules(measured, candidates.take(sample(len(candidates), _SEARCHED, seed)), _MIN_SHARE)
    counts = {rule: rule.holds(candidates).sum() for rule in rules}
    return [
        Region(rule=str(rule), features=rule.features, candidates=count, share=100 * count / len(candidates))
        for rule, count in counts.items()
    ]


def among_combinations(measured: pd.DataFrame, seed: int) -> list[Region]:
    """Where values that were each measured were never measured together."""
    random = np.random.default_rng(seed)
    mixed = measured.apply(
        lambda column: column.take(random.integers(len(column), size=_SEARCHED)).set_axis(range(_SEARCHED))
    )
    return [
        Region(rule=str(rule), features=rule.features, candidates=None, share=100 * rule.holds(mixed).mean())
        for rule in _empty_rules(measured, mixed, max(_MIN_SHARE, _MIN_MISSED / len(measured)))
    ]


class _UnmeasuredObjective:
    """Looks for many wanted rows among few measured ones, by the likelihood ratio of a Poisson count."""

    def __init__(self, wanted: Floats) -> None:
        self.values = wanted
        self._rate = (len(wanted) - wanted.sum()) / wanted.sum()

    def gains(self, sums: Floats, counts: Floats) -> Floats:
        found, expected = counts - sums, np.maximum(sums * self._rate, 1e-12)
        ratios = expected - found + found * np.log(np.maximum(found, 1e-12) / expected)
        return np.where(found < expected, ratios, 0) * np.where(found > 0, 0.5, 1)


def _empty_rules(measured: pd.DataFrame, wanted: pd.DataFrame, min_share: float) -> list[Rule]:
    """Each rule covers as many as it can of the wanted rows that earlier ones left."""
    rules: list[Rule] = []
    fewest = max(2, min_share * len(wanted))
    while len(rules) < _MAX_REGIONS and len(wanted) >= fewest:
        rows = pd.concat([measured, wanted], ignore_index=True)
        target = _UnmeasuredObjective((rows.index >= len(measured)).astype(float))
        empty = [rule for rule in RuleSearch(rows, longest=SHORT_LIST).best(target) if not rule.holds(measured).any()]
        worth = {
            rule: count / _WORTH_A_CONDITION ** sum(condition.intricacy for condition in rule.conditions)
            for rule in empty
            if (count := rule.holds(wanted).sum()) >= fewest
        }
        if not worth:
            break
        rules.append(max(worth, key=worth.__getitem__).tightened())
        wanted = wanted[~rules[-1].holds(wanted)]
    return rules
