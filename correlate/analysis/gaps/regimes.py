"""Proposes regimes on half of the pairs, and confirms them on the other."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.bags import sorted_by_cost
from silcorr.correlate.analysis.gaps.confirmation import adjusted_p_values, family_rules, halves, supported_terms
from silcorr.correlate.analysis.gaps.discovery import contrast, discover, renamed
from silcorr.correlate.analysis.gaps.results import DEFAULT_LIMIT, GapOptions
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Rule, outside_of, overlap
from silcorr.correlate.analysis.gaps.search import RuleSearch
from silcorr.correlate.analysis.gaps.sizes import extent
from silcorr.correlate.analysis.gaps.terms import COMMON_SHARE, ErrorTerm, FittedTerms, PairSample, fit
from silcorr.correlate.data.arrays import Floats, Indices, Mask

SEARCHED_PAIRS = 4_000
_LEAD_P_VALUE = 0.25
_STILL_CONFIRMED = 0.8  # overlap
_APART, _WRONG = 3, 0.03
"""A workload is plainly wrong if it errs by more than 3%, and three times as much as any that is right."""
_FEWEST_RIGHT = 4


@dataclass(frozen=True)
class ConfirmedRegimes:
    """The regimes and the common error of a sample."""

    fit: FittedTerms = field(default_factory=lambda: FittedTerms({}))
    p_values: dict[Rule, float] = field(default_factory=dict)
    held_out: Indices = field(default_factory=lambda: np.arange(0))
    """The rows that confirmed them, and had no part in proposing them."""
    nearly: list[Rule] = field(default_factory=list)


def confirmed_regimes(
    whole: PairSample, groups: Indices, units: Callable[[Rule], Indices], events: FittedTerms, options: GapOptions
) -> ConfirmedRegimes:
    """The halves split no `groups`. In the test of a rule, each of its `units` counts as one pair."""
    first, second = halves(np.unique(groups, return_inverse=True)[1], options.seed)
    searched, held_out = whole.take(first[:SEARCHED_PAIRS]), whole.take(second)
    proposed = discover(searched, max(options.limit, DEFAULT_LIMIT), whole.features, events)

    def tested(terms: FittedTerms) -> dict[Rule, float]:
        rules = [rule for rule in terms.rules if not rule.event]
        found = adjusted_p_values(terms, rules, held_out, lambda rule: units(rule)[second])
        # A family that is in both halves has also chosen the sign of its test, which must then be two-sided.
        return {r: min(p * (1 + np.isin(units(r)[first], units(r)[second]).any()), 1) for r, p in found.items()}

    p_values, lists = tested(proposed), [rule for rule in family_rules(proposed, units) if rule.listed]
    if p_values.get(EVERYWHERE, 0) > options.fdr and (rest := outside_of(lists, whole.features)).listed:
        # An error that is not common may still be that of the families that no list names.
        proposed = fit(searched, [*proposed.outside(EVERYWHERE).terms, ErrorTerm(rest)], proposed)
        p_values = tested(proposed)
    nearly = [rule for rule in proposed.regimes if options.fdr < p_values[rule] <= _LEAD_P_VALUE]
    confirmed = proposed.outside(*(rule for rule, p in p_values.items() if p > options.fdr))
    if confirmed.of_events().terms:
        events = fit(whole, confirmed.terms, confirmed).of_events()
        confirmed = confirmed.outside(*events.rules)
        searched, held_out, whole = map(events.applied, (searched, held_out, whole))
    confirmed = fit(whole, supported_terms(confirmed, held_out), confirmed)
    small = [rule for rule in confirmed.rules if extent(confirmed, rule, whole) < options.min_bias]
    confirmed = fit(whole, confirmed.outside(*small).terms, confirmed)
    for rule in confirmed.regimes:
        confirmed, settled = _settled(confirmed, rule, searched, whole)
        p_values[settled] = p_values[rule]
    confirmed, origins = sorted_by_cost(confirmed, whole)
    p_values |= {part: p_values[rule] for part, rule in origins.items()}
    confirmed, merged = confirmed.without_cancelling(whole)
    if merged:
        p_values[confirmed.rules[0]] = max(p_values[rule] for rule in merged)
    if confirmed.rules == [EVERYWHERE] and _many_are_right(whole, groups):
        confirmed = FittedTerms({})
    return ConfirmedRegimes(confirmed, {rule: p_values[rule] for rule in confirmed.rules}, second, nearly)


def confirmed_names(whole: PairSample, groups: Indices, events: FittedTerms, options: GapOptions) -> ConfirmedRegimes:
    """A search of names alone, if some workloads are plainly wrong and the rest right. Only copies can confirm it."""
    names = whole.features.select_dtypes(exclude=float)
    if names.columns.empty or not standing_apart(events.residuals(whole), groups).any():
        return ConfirmedRegimes()
    singly = np.argsort(np.argsort(groups, kind="stable"))
    return confirmed_regimes(replace(whole, features=names, weight=1), singly, lambda _: singly, events, options)


def standing_apart(errors: Floats, groups: Indices) -> Mask:
    """The pairs of the groups that are plainly wrong, where all other groups are plainly right. Else none."""
    sizes = pd.Series(errors).groupby(groups).median().abs().sort_values()
    fewest = max(_FEWEST_RIGHT, len(sizes) // 5)
    below, above = sizes.to_numpy()[fewest - 1 : -1], sizes.to_numpy()[fewest:]
    cuts = above[(above > _APART * below) & (above > _WRONG)]
    return np.isin(groups, sizes.index[sizes >= cuts.min(initial=np.inf)])


def _many_are_right(sample: PairSample, groups: Indices) -> bool:
    """Whether too many workloads are plainly right for the others' error to be called common."""
    is_wrong = standing_apart(np.log(sample.predicted / sample.measured), groups)
    return bool(is_wrong.any() and is_wrong.mean() < COMMON_SHARE)


def _settled(fitted: FittedTerms, rule: Rule, searched: PairSample, whole: PairSample) -> tuple[FittedTerms, Rule]:
    """Move a rule's cuts to suit all of the pairs, but only through space where the search had none to go by.

    A list also loses the names that lack its error, and a list of items may gain a few rare ones.
    """
    settled = RuleSearch(whole.features[rule.features]).settled(rule, contrast(fitted.outside(rule).residuals(whole)))
    if rule.lists_items:
        added = [
            trait for _, trait in settled.listed if not whole.inside(rule)[whole.inside(rule.listing([trait]))].all()
        ]
        settled = rule.listing([*(trait for _, trait in rule.listed), *added])
        settled = settled if overlap(whole.inside(settled), whole.inside(rule)) >= _STILL_CONFIRMED else rule
    elif not np.array_equal(searched.inside(settled), searched.inside(rule)):
        settled = rule
    if settled.listed and (kept := _names_at_fault(fitted, rule, settled, whole)):
        settled = settled.listing(kept)
    return (fitted, rule) if settled == rule else (fit(whole, renamed(fitted.terms, rule, settled), fitted), settled)


def _names_at_fault(fitted: FittedTerms, rule: Rule, settled: Rule, whole: PairSample) -> list[Any]:
    """The names of the `settled` list that have at least a fifth of the error that was fitted to the rule."""
    errors, effect = fitted.outside(rule).residuals(whole), np.median(fitted.effect(rule, whole)[whole.inside(rule)])
    names = [name for _, name in settled.listed]
    return [name for name in names if np.median(errors[whole.inside(settled.listing([name]))]) * effect > effect**2 / 5]
