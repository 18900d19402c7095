"""Holds some pairs to a target by the 95% interval of its figure."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from silcorr.baselines.gate.policy import AccuracyBound
from silcorr.correlate.analysis.accuracy import (
    Interval,
    Tolerance,
    geomean_interval,
    mape_interval,
    mean_interval,
    percent_errors,
)
from silcorr.correlate.analysis.distributions import t_quantile
from silcorr.correlate.analysis.families import MIN_FAMILIES
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.records import Record, finite

_QUANTILES = {"median_ape": 0.5, "p95_ape": 0.95}
_PROVABLE = ("mape", "bias", "total_error", "geomean_error", "within_tolerance", *_QUANTILES)
_TAIL = 0.025
_MOST_GROWTH = 100
"""A figure that needs more than so many times its measurements is, for any real effort, on its target."""


class Proof(Record):
    """One target on one class. Figures are in percent."""

    target: str
    verdict: Literal["pass", "fail", "unproven"]
    figure: float | None
    low: float | None
    high: float | None
    """The ends of the 95% interval. An end is None where the pairs are too few to give it."""
    more: int | None = None
    """About how many more measured workloads would settle an unproven target. None if no real number would."""


def bound_of(target: str) -> AccuracyBound:
    """Read a target whose figure has an interval."""
    try:
        if (bound := AccuracyBound.parse(target)).figure in _PROVABLE:
            return bound
    except ValueError:
        pass
    raise InputError(
        f"{quoted(target)} is not a target that a sample can prove. Write one like 'mape <= 5' or 'abs(bias) < 2', "
        f"on one of {', '.join(_PROVABLE)}."
    )


@dataclass(frozen=True)
class ClassPairs:
    """The pairs of one class, and the family of each."""

    predicted: Floats
    measured: Floats
    families: Indices
    tolerance: Tolerance
    seed: int = 0

    def prove(self, target: str) -> Proof:
        """It passes if its whole interval meets the target, and fails if none of it does."""
        bound = bound_of(target)
        if not len(self.measured):
            return Proof(target=target, verdict="unproven", figure=None, low=None, high=None, more=MIN_FAMILIES)
        figure = bound.of(self.predicted, self.measured, self.tolerance)
        low, high = self._ends(bound.figure)
        if bound.absolute:
            low, high = max(low, -high, 0), max(-low, high)
        met = [bound.is_met(end) for end in (low, high)]
        is_known = self._family_count >= MIN_FAMILIES
        proof = Proof(target=target, verdict="unproven", figure=figure, low=finite(low), high=finite(high))
        if is_known and met[0] == met[1]:
            return proof.model_copy(update={"verdict": "pass" if met[0] else "fail"})
        return proof.model_copy(update={"more": self._more(bound, figure, low, high)})

    @property
    def _family_count(self) -> int:
        return len(np.unique(self.families))

    @property
    def _effective(self) -> float:
        """As many independent workloads as the families are worth, if each family's errors go wholly together."""
        sizes = np.bincount(self.families)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def _ends(self, figure: str) -> tuple[float, float]:
        errors, found = percent_errors(self.predicted, self.measured), None
        if self._family_count < MIN_FAMILIES:
            return -math.inf, math.inf
        if figure in _QUANTILES:
            return _quantile_ends(np.abs(errors), _QUANTILES[figure], self._effective)
        match figure:
            case "mape":
                found = mape_interval(np.abs(errors), self.seed, self.families)
            case "bias":
                found = mean_interval(errors, self.seed, self.families)
            case "geomean_error":
                found = geomean_interval(self.predicted, self.measured, self.seed, self.families)
            case "total_error" if (self.measured > 0).all():
                found = self._total_interval()
            case "within_tolerance":
                share = self.tolerance.holds(self.predicted, self.measured).mean()
                low, high = _share_ends(np.array([share]), self._effective)
                found = Interval(low=100 * low[0], high=100 * high[0])
        return (found.low, found.high) if found else (-math.inf, math.inf)

    def _total_interval(self) -> Interval | None:
        """The wider of two intervals, since a few long workloads may make most of a total."""
        differences = self.predicted - self.measured
        total = differences.sum() / self.measured.sum()
        # To first order, a ratio of sums is the mean of these values.
        values = total + (differences - total * self.measured) / self.measured.mean()
        if not (resampled := mean_interval(100 * values, self.seed, self.families)):
            return None
        # The long ones may agree by chance, so let each be as uncertain as the families' errors are at large.
        ids = np.unique(self.families, return_inverse=True)[1]
        spent = np.bincount(ids, self.measured)
        spread = np.std(np.bincount(ids, differences) / spent, ddof=1)
        reach = t_quantile(1 - _TAIL, len(spent) - 1) * spread * np.linalg.norm(spent) / spent.sum()
        return Interval(low=min(resampled.low, 100 * (total - reach)), high=max(resampled.high, 100 * (total + reach)))

    def _more(self, bound: AccuracyBound, figure: float | None, low: float, high: float) -> int | None:
        """An interval shrinks with the root of the workloads, and must shrink until it no longer reaches the bound."""
        if figure is None or figure == bound.bound:
            return None
        reach = high - figure if figure < bound.bound else figure - low
        growth = (reach / (bound.bound - figure)) ** 2
        if self._family_count < MIN_FAMILIES:
            growth = 2 * MIN_FAMILIES / self._family_count  # the fewest families give only a very wide interval
        elif bound.figure == "within_tolerance" and figure in (0, 100):
            growth = math.sqrt(growth)  # with no exception seen, the reach falls with the workloads themselves
        elif math.isinf(reach):
            needed = math.log(_TAIL) / math.log(_QUANTILES.get(bound.figure, 0.5))
            growth = max(needed / self._effective, 2)
        return max(math.ceil(len(self.measured) * (growth - 1)), 1) if growth <= _MOST_GROWTH else None


def _share_ends(shares: Floats, count: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval for each share of `count` trials."""
    from scipy.special import betaincinv

    hits, misses = shares * count, (1 - shares) * count
    low = np.where(hits > 0, betaincinv(hits, misses + 1, _TAIL), 0)
    return low, np.where(misses > 0, betaincinv(hits + 1, misses, 1 - _TAIL), 1)


def _quantile_ends(sizes: Floats, share: float, count: float) -> tuple[float, float]:
    """The sizes between which a quantile lies, whatever their distribution: those that the share below could be."""
    edges = np.concatenate([[0], np.sort(sizes), [np.inf]])
    low, high = _share_ends(np.arange(len(sizes) + 1) / len(sizes), count)
    possible = np.flatnonzero((low <= share) & (share <= high))
    return float(edges[possible[0]]), float(edges[possible[-1] + 1])
