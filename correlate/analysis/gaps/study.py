"""One search for gaps of every kind. Events and regimes compete in it, and what is confirmed is fitted together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.copies import shared_variance
from silcorr.correlate.analysis.families import Families, families_of
from silcorr.correlate.analysis.gaps.costs import CostFinder, ProposedCosts
from silcorr.correlate.analysis.gaps.counters.candidates import CandidateEvents, candidates
from silcorr.correlate.analysis.gaps.counters.events import PART
from silcorr.correlate.analysis.gaps.counters.spending import is_speed
from silcorr.correlate.analysis.gaps.exposure import exposed_counts
from silcorr.correlate.analysis.gaps.features import describing_features, unseen
from silcorr.correlate.analysis.gaps.regimes import SEARCHED_PAIRS, ConfirmedRegimes, confirmed_names, confirmed_regimes
from silcorr.correlate.analysis.gaps.regression import Estimates
from silcorr.correlate.analysis.gaps.results import Doubt, GapOptions
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Rule
from silcorr.correlate.analysis.gaps.sizes import emphasis, extent
from silcorr.correlate.analysis.gaps.terms import ErrorTerm, FittedTerms, PairSample, settle
from silcorr.correlate.analysis.gaps.totals import MapeGain, ReportedPairs
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import IncomparableError, NotFoundError
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.selection import Selected
from silcorr.correlate.matching.slices import SLICE, WEIGHT

MIN_PAIRS, MIN_GROUPS = 20, 10
"""What it takes to propose a regime on one half and confirm it on the other."""
_MIN_FOR_COSTS = 10
_MIN_FAMILIES = 3
_FITTED_PAIRS = 40_000
_COUNTER_VALUES = 8_000_000  # with many counters, fewer pairs are fitted
_EXPLAINED = 0.5
"""A cost must explain this share of the error in its workloads. A counter that only goes with the cause does less."""
_SHOWS_IT = 0.05
"""A family shows an event's error if it has this share of what the worst family has."""


@dataclass(frozen=True)
class Study:
    """The gaps of a set of pairs."""

    pairs: Pairs
    """Those that were searched: under a roll-up, its members."""
    totals: ReportedPairs
    options: GapOptions
    sample: PairSample
    """All of the pairs, with their features."""
    rows: Indices
    """The pairs that are fitted, in the order of their keys. Other arrays of indices are among these."""
    families: Families
    groups: Indices
    """What halves keep together: copies, or the families if the user named them."""
    counters: CandidateEvents
    warnings: list[str]
    is_searched: bool = False
    """False if there were too few pairs to find anything."""
    regimes: ConfirmedRegimes = field(default_factory=ConfirmedRegimes)
    costs: ProposedCosts = field(default_factory=ProposedCosts)
    finder: CostFinder | None = None
    fit: FittedTerms = field(default_factory=lambda: FittedTerms({}))
    """The gaps, and the events in `doubts`, which would otherwise be laid to them."""
    estimates: Estimates | None = None
    doubts: dict[Rule, Doubt] = field(default_factory=dict)
    """Why each of some events is only a lead."""

    @cached_property
    def fitted(self) -> PairSample:
        """The sample of the `rows`."""
        return self.sample.take(self.rows)

    @property
    def gaps(self) -> list[Rule]:
        """The rules of the fit that are beyond doubt."""
        return [rule for rule in self.fit.rules if rule not in self.doubts and rule.event not in self.counters.paces]

    def ranked(self) -> dict[Rule, MapeGain]:
        """The gaps, best first."""
        return self.totals.ranked(self.rows, self.fitted, self.fit, self.gaps)

    def with_terms(self, terms: Sequence[ErrorTerm], start: FittedTerms) -> "Study":
        """The study with these terms fitted together."""
        fitted, estimates = settle(self.fitted, terms, self.families.ids, start)
        return replace(self, fit=fitted, estimates=estimates)

    def names_families(self, rule: Rule) -> bool:
        """Whether a rule tests the part of the key that makes the families, so that no other family can bear it out."""
        features = self.fitted.features[[name for name in rule.features if name in self.pairs.model.run.info.key]]
        return any(values.groupby(self.families.ids).nunique().max() <= 1 for _, values in features.items())

    def units(self, rule: Rule) -> Indices:
        """The pairs that count as one in the test of a rule: families, if there are enough that can bear it out."""
        return self.families.ids if self.families.count >= MIN_GROUPS and not self.names_families(rule) else self.groups


def diagnose(selected: Selected, options: GapOptions, metric: str | None = None) -> Study:
    """Search a selection, with its counters. The members of a roll-up are more than its groups, and say more."""
    pairs = selected.pairs(metric)
    try:
        searched = selected.member_pairs(pairs.metric) if selected.members else pairs
        totals = ReportedPairs.of(pairs, searched)
    except (IncomparableError, NotFoundError):  # one side has only the wholes
        searched, totals = pairs, ReportedPairs.of(pairs, pairs)
    return _searched(_prepared(searched, totals, options, selected))


def study(pairs: Pairs, options: GapOptions) -> Study:
    """Search some pairs for regimes alone."""
    return _searched(_prepared(pairs, ReportedPairs.of(pairs, pairs), options, None))


def _prepared(pairs: Pairs, totals: ReportedPairs, options: GapOptions, selected: Selected | None) -> Study:
    usable = _in_key_order(pairs)
    metrics = len(pairs.model.run.info.metrics) + len(pairs.reference.run.info.metrics)
    most = int(np.clip(_COUNTER_VALUES // metrics, SEARCHED_PAIRS, _FITTED_PAIRS))
    rows = usable[_at_most(len(usable), most, options.seed)]
    families = families_of(pairs, options.group, rows, at_least=_MIN_FAMILIES)
    sets, (features, dropped) = families.copies, describing_features(pairs, options.features)
    if not options.features.only:
        labels = [*(sets.serial if sets else []), *([] if totals.pairs is pairs else [SLICE, WEIGHT])]
        features = features.drop(columns=labels, errors="ignore")
    counters = candidates(pairs, rows, selected, options.features) if selected else CandidateEvents()
    places = np.full(len(pairs) if counters.columns else 0, -1)
    if counters.columns:
        places[rows] = np.arange(len(rows))
    if counters.bases is not None and totals.pairs is not pairs and pairs.weights is None:
        totals.weights[rows] = np.nan_to_num(counters.bases, nan=1)
    groups: Indices = np.arange(len(rows))
    weight, said = 1.0, []
    if families.named:
        groups, said = families.ids, sets.splitting(families.ids) if sets else []
    elif sets:
        groups, said = sets.ids, [f"{sets.copies} Copies were kept together, and count as one workload."]
        shared = shared_variance(np.log(pairs.predicted[rows] / pairs.measured[rows]), groups)
        weight = 1 / (1 + (len(rows) / sets.copies.distinct - 1) * shared)
    speed = is_speed(pairs.metric, pairs.unit)
    sample = PairSample(features, pairs.predicted, pairs.measured, weight, speed, counters.columns, places)
    warnings = [*unseen(pairs), *_left_out(pairs, usable), *said, *dropped, *counters.warnings]
    return Study(pairs, totals, options, sample, rows, families, groups, counters, warnings)


def _searched(found: Study) -> Study:
    """Events are proposed first and compete with the regimes. They are then chosen again, beside those confirmed."""
    pairs, groups = len(found.rows), len(np.unique(found.groups))
    has_regimes = pairs >= MIN_PAIRS and groups >= MIN_GROUPS
    has_events = any(key.counter != "instructions" for key in found.counters.columns)
    has_costs = (
        bool(found.counters.columns) and pairs >= _MIN_FOR_COSTS and min(groups, found.families.count) >= _MIN_FAMILIES
    )
    warnings = list(found.warnings)
    if not has_regimes:
        have = (
            f", and there are {pairs}"
            if pairs < MIN_PAIRS
            else f" in {MIN_GROUPS} groups, and there are {groups} groups"
        )
        what = "regimes" if has_costs and has_events else "gaps"
        takes = f"finding a rule and confirming it takes at least {MIN_PAIRS} pairs"
        warnings.append(f"Too few pairs to search for {what}: {takes}{have}.")
    elif found.sample.features.columns.empty and not has_events:
        warnings.append("No feature sets any workloads apart, so only an error common to all of them can be found.")
    if has_events and not has_costs:
        warnings.append(f"Too few pairs to search for costs: that takes {_MIN_FOR_COSTS} workloads, in several groups.")
    found = replace(found, warnings=warnings, is_searched=has_regimes or (has_costs and has_events))
    found = _with_costs(found) if has_costs else found
    found = _with_regimes(found) if has_regimes else found
    found = _with_costs(found) if has_costs and set(found.regimes.fit.terms) - {ErrorTerm(EVERYWHERE)} else found
    return _judged(found)


def _with_costs(found: Study) -> Study:
    distinct = np.arange(len(found.rows))
    if copies := found.families.copies:  # one that also counts the same events adds no evidence
        counted = np.column_stack([copies.ids, *(counts[distinct] for counts in found.counters.columns.values())])
        distinct = np.sort(np.unique(counted, axis=0, return_index=True)[1])
    rows = distinct[_at_most(len(distinct), SEARCHED_PAIRS, found.options.seed)]
    finder = CostFinder(found.counters, found.fitted, rows, found.families.ids, found.regimes.fit, found.options)
    return replace(found, finder=finder, costs=finder.find())


def _with_regimes(found: Study) -> Study:
    regimes = confirmed_regimes(found.fitted, found.groups, found.units, found.costs.fit, found.options)
    if found.families.copies and not found.families.named and not regimes.fit.regimes:
        by_name = confirmed_names(found.fitted, found.groups, found.costs.fit, found.options)
        if by_name.fit.regimes:
            doubt = (
                "No rule holds from one workload to another, so the gaps list workloads by name. Other copies of the "
                "same workloads confirmed them, and they say nothing about new ones."
            )
            return replace(found, regimes=by_name, warnings=[*found.warnings, doubt])
    return replace(found, regimes=regimes)


def _judged(found: Study) -> Study:
    """Fit all that is confirmed, drop what the rest makes needless, and say which events are only leads."""
    options, p_values = found.options, found.costs.p_values
    proven = {t: value for t, value in found.costs.fit.coefficients.items() if t.event or p_values[t] <= options.fdr}
    start = FittedTerms(proven | found.regimes.fit.coefficients)
    found = found.with_terms(start.terms, start)
    needless = [
        rule for rule in found.fit.rules if not rule.event and extent(found.fit, rule, found.fitted) < options.min_bias
    ]
    if len(regimes := found.fit.outside(*needless).regimes) > options.limit:
        needless += [rule for rule in found.ranked() if rule in regimes][options.limit :]
    found = found.with_terms(found.fit.outside(*needless).terms, found.fit) if needless else found
    found = _with_exposed_counts(found) if len(found.regimes.held_out) else found
    events = [rule for rule in found.gaps if rule.event]
    return replace(found, doubts={rule: doubt for rule in events if (doubt := _doubt(found, rule))})


def _with_exposed_counts(found: Study) -> Study:
    """Add the stalls that the model misses, but that cost nothing on average, since other work mostly hides them."""
    counters, options, named = found.counters, found.options, {term.feature for term in found.fit.terms}
    unit_costs = {
        event: counters.cycle if counters.events[event.counter].unit != "s" else 1
        for event in counters.columns
        if event.fault == "count"
        and counters.events[event.counter].counts == PART
        and event.counter not in (*named, *found.costs.set_aside)
    }
    tested = exposed_counts(
        found.fitted, found.fit, found.regimes.held_out, found.units, unit_costs, options.min_bias / 100
    )
    if not (p_values := {term: p for term, p in tested.items() if p <= options.fdr}):
        return found
    regimes = replace(found.regimes, p_values=found.regimes.p_values | {t.rule: p for t, p in p_values.items()})
    return replace(found.with_terms([*found.fit.terms, *p_values], found.fit), regimes=regimes)


def _doubt(found: Study, rule: Rule) -> Doubt | None:
    sample, fitted = found.fitted, found.fit
    weights = emphasis(fitted, rule, sample)
    shown = pd.Series(weights).groupby(found.families.ids).mean()
    left, without = (weights @ np.minimum(np.abs(each.residuals(sample)), 1) for each in (fitted, fitted.outside(rule)))
    if extent(fitted, rule, sample) < found.options.min_bias:
        return "small"
    if (shown > _SHOWS_IT * shown.max()).sum() < 2 and rule not in found.regimes.p_values:
        return "one family"
    if rule in found.costs.disputed:
        return "rival"
    is_cost = rule.event is not None and rule.event.fault == "cost"
    return "explains little" if left > (1 - _EXPLAINED * is_cost) * without else None


def _at_most(count: int, most: int, seed: int) -> Indices:
    return (
        np.arange(count) if count <= most else np.sort(np.random.default_rng(seed).choice(count, most, replace=False))
    )


def _in_key_order(pairs: Pairs) -> Indices:
    """The pairs with positive values, in an order that the order of files does not change."""
    keys = pairs.features(sorted(pairs.model.run.info.key, key=str.casefold))
    names = [*keys.select_dtypes(exclude=float), *keys.select_dtypes(float)]
    order = keys.sort_values(names).index.to_numpy()
    return np.asarray(order[pairs.is_positive[order]])


def _left_out(pairs: Pairs, usable: Indices) -> list[str]:
    rows = np.delete(np.arange(len(pairs)), usable)
    if not len(rows):
        return []
    return [
        f"{len(rows):,} pairs, such as {pairs.labels(rows[:1])[0]}, have a value of zero or less. "
        "No scale mends those, so they had no part in the search."
    ]
