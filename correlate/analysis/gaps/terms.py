"""The one model of a simulator's errors: a sum of terms, each a shape within a regime or an event, fitted together.

    measured = predicted * exp(slopes, trends and sawteeth that apply) + fixed costs and costs of items that apply
               + sum(missing cost * count of an event) + sum(cost * count that is missing)

Costs add to time and never to a speed, so for IPC they are added to its inverse.

The fit minimises MAPE, since that is what a gap is worth. Errors beyond +400% count by their log, so that
one wild pair cannot move it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.regression import Estimates, estimate, sizes_of
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Counted, Rule, outside_of
from silcorr.correlate.analysis.periods import Form, wave
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.progress import checkpoint

TermKind = Literal["slope", "fixed", "trend", "sawtooth", "each", "cost", "count"]

COMMON_SHARE = 0.68
"""The share of workloads that makes an error common."""
_SMOOTHING = 0.002  # errors below about 0.2% all count as right
_STEPS = 40
_WILD = 5


@dataclass(frozen=True)
class ErrorTerm:
    """One shape of error in one regime. A trend is a power of a feature; a sawtooth has a period in one.

    The kind ``each`` is a cost for each of the items that the rule lists. For ``cost`` and ``count``, the feature
    is a counter: the rule's own, or one by which the model charges a part of that.
    """

    rule: Rule
    kind: TermKind = "slope"
    feature: str = ""
    period: float = 0
    form: Form = "padding"

    @property
    def event(self) -> Counted | None:
        """What a term of a counter counts."""
        return Counted(self.feature, self.kind) if self.kind in ("cost", "count") else None


@dataclass(frozen=True)
class PairSample:
    """Pairs and their features. A fit needs those with positive values."""

    features: pd.DataFrame
    predicted: Floats
    measured: Floats
    weight: float = 1
    """How much of an independent observation a pair is: less than one where copies share their errors."""
    is_speed: bool = False
    """Whether the metric is work over time, such as IPC."""
    events: Mapping[Counted, Floats] = field(default_factory=dict)
    """How many of each event the searched pairs have, and then a zero for any other pair."""
    places: Indices = field(default_factory=lambda: np.arange(0))
    """Where each pair is among those, if there are events."""
    _masks: dict[Rule, Mask] = field(default_factory=dict, init=False)
    _counted: dict[Rule, Floats] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.measured)

    def is_positive(self) -> Mask:
        """Which pairs have a log error."""
        return (self.predicted > 0) & (self.measured > 0)

    def take(self, rows: Indices) -> "PairSample":
        """Some of the pairs."""
        return replace(
            self,
            features=self.features.take(rows),
            predicted=self.predicted[rows],
            measured=self.measured[rows],
            places=self.places[rows] if self.events else self.places,
        )

    def spent(self, values: Floats) -> Floats:
        """Values of the metric as something that costs add to, and back."""
        return 1 / values if self.is_speed else values

    def totals(self) -> Floats:
        """What errors are relative to in a linear fit: the larger side, so that a stray reading has a bounded pull."""
        return np.maximum(self.spent(self.predicted), self.spent(self.measured))

    def inside(self, rule: Rule) -> Mask:
        """Which pairs a rule holds in. An event may be miscounted anywhere."""
        if rule not in self._masks:
            is_cost = rule.event and rule.event.fault == "cost"
            self._masks[rule] = self.counts(rule.event) != 0 if rule.event and is_cost else rule.holds(self.features)
        return self._masks[rule]

    def counts(self, event: Counted) -> Floats:
        """How many of an event each pair has, or for a wrong count, how many the model misses."""
        return self.events[event][self.places]

    def column(self, term: ErrorTerm) -> Floats:
        """What the term's coefficient multiplies in each pair."""
        if term.event:
            return self.counts(term.event) * (self.inside(term.rule) if term.rule.conditions else 1)
        if term.kind == "each":
            return self._item_counts(term.rule)
        if not term.feature:
            return self.inside(term.rule).astype(float)
        x = self.features[term.feature].to_numpy()
        values = np.log(np.where(x > 0, x, 1)) if term.kind == "trend" else wave(x, term.period, term.form)
        return np.nan_to_num(values) * self.inside(term.rule)

    def _item_counts(self, rule: Rule) -> Floats:
        if rule not in self._counted:
            self._counted[rule] = rule.conditions[0].count(self.features)
        return self._counted[rule]


@dataclass(frozen=True)
class FittedTerms:
    """Terms with their coefficients: a log factor, or for a fixed cost an amount of the metric."""

    coefficients: dict[ErrorTerm, float]

    @property
    def terms(self) -> list[ErrorTerm]:
        """The terms, in the order in which they were found."""
        return list(self.coefficients)

    @property
    def rules(self) -> list[Rule]:
        """The rules that have terms. Each is one gap."""
        return list(dict.fromkeys(term.rule for term in self.coefficients))

    @property
    def regimes(self) -> list[Rule]:
        """Those of the rules that set some workloads apart by their features."""
        return [rule for rule in self.rules if rule.is_regime]

    def within(self, rules: Collection[Rule]) -> "FittedTerms":
        """The same fit with only the terms of some rules."""
        return FittedTerms({term: value for term, value in self.coefficients.items() if term.rule in rules})

    def outside(self, *rules: Rule) -> "FittedTerms":
        """The same fit without the terms of some rules."""
        return self.within(set(self.rules) - set(rules))

    def of_events(self) -> "FittedTerms":
        """The same fit with only the terms of counters."""
        return self.outside(EVERYWHERE, *self.regimes)

    def applied(self, sample: PairSample) -> PairSample:
        """The sample of a model in which these terms are mended."""
        return replace(sample, predicted=self.mended(sample)) if self.coefficients else sample

    def linearised(self, sample: PairSample) -> tuple[Floats, Floats]:
        """A column for each term, and the relative errors that they explain. It is exact near these coefficients."""
        values = np.array(list(self.coefficients.values()))
        mended, slopes = _Design(sample, self.terms).spending(values)
        totals = sample.totals()
        return (slopes / totals).T, (sample.spent(sample.measured) - mended + values @ slopes) / totals

    def residuals(self, sample: PairSample) -> Floats:
        """The log of each measurement over its mended prediction."""
        return np.log(sample.measured / self.mended(sample))

    def mended(self, sample: PairSample) -> Floats:
        """The predictions with every term applied."""
        return _Design(sample, self.terms).mended(np.array(list(self.coefficients.values())))

    def effect(self, rule: Rule, sample: PairSample) -> Floats:
        """The log of the factor by which one regime's terms move each prediction, on top of the other terms."""
        return self.outside(rule).residuals(sample) - self.residuals(sample)

    def without_cancelling(self, sample: PairSample) -> tuple["FittedTerms", list[Rule]]:
        """A regime that only takes back the common error is where the model is right. Blame the rest in its place.

        Also gives the regimes that were merged so. The one that takes their place comes first.
        """
        common = self.within([EVERYWHERE])
        errors = np.log(sample.measured / sample.predicted)
        shared = np.abs(errors - common.residuals(sample))

        def cancels(rule: Rule) -> bool:
            own = self.within([rule, EVERYWHERE])
            return bool((np.abs(errors - own.residuals(sample)) < shared / 5)[sample.inside(rule)].mean() >= 0.9)

        right = [rule for rule in self.regimes if cancels(rule)]
        if not right or not sample.inside(wrong := outside_of(right, sample.features)).any():
            return self, []
        kept = self.outside(EVERYWHERE, *right).coefficients
        sloped = {name for term in kept if term.kind == "slope" for name in term.rule.listed}
        if common.terms == [ErrorTerm(EVERYWHERE)] and (rest := set(wrong.listed) - sloped):
            wrong = wrong.listing(name for _, name in rest)  # the other lists' slopes take up their share
        moved = {replace(term, rule=wrong): value for term, value in common.coefficients.items()}
        return fit(sample, [*moved, *kept], FittedTerms(moved | kept)), [EVERYWHERE, *right]


def loss(residuals: Floats) -> float:
    """MAPE as a fraction, rounded off near zero."""
    return float(np.sqrt(_errors(residuals)[0] ** 2 + _SMOOTHING**2).mean())


def _errors(residuals: Floats) -> tuple[Floats, Floats]:
    """The relative error of each mended prediction, and its derivative in the prediction's log."""
    tame = np.minimum(-residuals, np.log(_WILD))
    ratios = np.exp(tame)
    return ratios * (1 - residuals - tame) - 1, ratios


def is_apart(sample: PairSample, term: ErrorTerm, others: Sequence[ErrorTerm]) -> bool:
    """Whether no sum of other terms can stand in for one."""
    columns = FittedTerms(dict.fromkeys([term, *others], 0.0)).linearised(sample)[0]
    columns = columns / sizes_of(columns)
    rest = columns[:, 0] - columns[:, 1:] @ np.linalg.lstsq(columns[:, 1:], columns[:, 0])[0]
    return bool((rest**2).mean() > 1e-6 or not columns[:, 0].any())


def settle(
    sample: PairSample, terms: Sequence[ErrorTerm], families: Indices, start: FittedTerms | None = None
) -> tuple[FittedTerms, Estimates | None]:
    """The fit that is reported. Events get the costs of a regression that allows for what families share.

    The regression has every term, and comes with the fit if there are events.
    """
    fitted = fit(sample, terms, start)
    if not any(term.event for term in terms):
        return fitted, None
    estimates = estimate(*fitted.linearised(sample), families)
    costs = {term: float(value) for term, value in zip(fitted.terms, estimates.values, strict=True) if term.event}
    return fit(sample, terms, FittedTerms(fitted.coefficients | costs), held=costs), estimates


def fit(
    sample: PairSample, terms: Sequence[ErrorTerm], start: FittedTerms | None = None, held: Collection[ErrorTerm] = ()
) -> FittedTerms:
    """Fit the terms by reweighted Gauss-Newton steps, from the coefficients of `start`. The `held` ones keep those."""
    terms = list(dict.fromkeys(terms))
    design, is_free = _Design(sample, terms), np.array([term not in held for term in terms], dtype=bool)
    values = np.array([start.coefficients.get(term, 0) if start else 0 for term in terms], dtype=float)
    values = design.started(values, is_free & (values == 0) & np.array([t.kind == "each" for t in terms], dtype=bool))
    residuals = design.residuals(values)
    for _ in range(_STEPS if is_free.any() else 0):
        checkpoint()
        step, before = design.step(values, residuals, is_free), loss(residuals)
        # Reweighting falls short near the optimum and overshoots far from it, so several lengths are tried.
        for length in (2, 1, 0.3, 0.05):
            if loss(moved := design.residuals(values + length * step)) < before * (1 - 1e-5):
                values, residuals = values + length * step, moved
                break
        else:
            break
    return FittedTerms(dict(zip(terms, values.tolist(), strict=True)))


class _Design:
    """The terms' columns in one sample."""

    def __init__(self, sample: PairSample, terms: Sequence[ErrorTerm]) -> None:
        self._sample = sample
        self._columns = np.array([sample.column(term) for term in terms]).reshape(len(terms), len(sample))
        self._is_added = np.array([term.kind in ("fixed", "each", "cost", "count") for term in terms], dtype=bool)
        self._sign, self._predicted = -1 if sample.is_speed else 1, sample.spent(sample.predicted)

    def _parts(self, values: Floats) -> tuple[Floats, Floats]:
        scaled = self._predicted * np.exp(np.clip(self._sign * (values * ~self._is_added) @ self._columns, -100, 100))
        return scaled, np.maximum(scaled + (values * self._is_added) @ self._columns, scaled * 1e-3)

    def spending(self, values: Floats) -> tuple[Floats, Floats]:
        """What each mended prediction spends, and the derivative of that in each coefficient."""
        scaled, total = self._parts(values)
        return total, self._columns * np.where(self._is_added[:, None], 1, self._sign * scaled)

    def mended(self, values: Floats) -> Floats:
        return self._sample.spent(self._parts(values)[1])

    def residuals(self, values: Floats) -> Floats:
        return np.log(self._sample.measured / self.mended(values))

    def started(self, values: Floats, is_new: Mask) -> Floats:
        """Start new items from least squares. From zero, a large cost overshoots, and the fit cannot return."""
        if not is_new.any():
            return values
        measured, guess = self._sample.spent(self._sample.measured), values.copy()
        guess[is_new] = np.linalg.lstsq((self._columns[is_new] / measured).T, 1 - self._parts(values)[1] / measured)[0]
        return min(values, guess, key=lambda each: loss(self.residuals(each)))

    def step(self, values: Floats, residuals: Floats, is_free: Mask) -> Floats:
        total, slopes = self.spending(values)
        errors, ratios = _errors(residuals)
        slopes = slopes * is_free[:, None] * (self._sign * ratios / total)
        weighted = slopes / np.sqrt(errors**2 + _SMOOTHING**2)
        normal = weighted @ slopes.T
        sizes = np.sqrt(normal.diagonal()) + 1e-150  # a cost in seconds and a log factor are on very unlike scales
        step = np.linalg.lstsq(normal / sizes / sizes[:, None], -weighted @ errors / sizes, 1e-10)[0] / sizes
        step *= is_free
        return np.asarray(step / max(1, np.abs((step * ~self._is_added) @ self._columns).max()))
