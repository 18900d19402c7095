"""Reduces the repeats of each workload to their median and their spread."""

from dataclasses import dataclass

import numpy as np

from silcorr.correlate.cells import Floats, Indices
from silcorr.correlate.run import USABLE, Run


@dataclass(frozen=True)
class Reduced:
    """One metric of one run, with an entry for each workload."""

    values: Floats
    """The median of the usable results; NaN where there is none."""
    repeats: Indices
    """How many usable results there are."""
    spread: Floats
    """Their sample standard deviation, in the metric's unit; NaN with fewer than two."""

    def take(self, rows: Indices) -> "Reduced":
        """The entries of some workloads."""
        return Reduced(self.values[rows], self.repeats[rows], self.spread[rows])

    def scaled(self, factor: float) -> "Reduced":
        """The same in another unit."""
        return self if factor == 1 else Reduced(self.values * factor, self.repeats, self.spread * factor)


def reduce_metric(run: Run, metric: str, ids: Indices | None = None, count: int | None = None) -> Reduced:
    """Reduce a metric by workload, or by `ids`, which gives each workload one of `count` shared numbers."""
    groups, values = usable_results(run, metric)
    return reduce_groups(groups if ids is None else ids[groups], values, len(run.workloads) if count is None else count)


def usable_rows(run: Run, metric: str) -> np.ndarray:
    """Which of the run's results are usable values of a metric."""
    results = run.results
    return np.asarray((results["metric"] == metric) & results["status"].isin(USABLE) & np.isfinite(results["value"]))


def usable_results(run: Run, metric: str) -> tuple[Indices, Floats]:
    """The workload and the value of each usable result of a metric."""
    usable = usable_rows(run, metric)
    return run.results["workload"].to_numpy()[usable], run.results["value"].to_numpy()[usable]


def reduce_groups(groups: Indices, values: Floats, count: int) -> Reduced:
    """The median, the size and the spread of each of `count` groups of values."""
    repeats = np.bincount(groups, minlength=count).astype(np.int32)
    medians = np.full(count, np.nan)
    medians[groups] = values
    repeated = np.flatnonzero(repeats > 1)
    spread = np.full(count, np.nan)
    if len(repeated):
        chosen = repeats[groups] > 1
        ordered = values[chosen][np.lexsort((values[chosen], groups[chosen]))]
        sizes = repeats[repeated]
        starts = np.cumsum(sizes) - sizes
        medians[repeated] = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
        ordered -= np.repeat(medians[repeated], sizes)  # so that equal repeats have a spread of exactly zero
        ordered -= np.repeat(np.add.reduceat(ordered, starts) / sizes, sizes)
        spread[repeated] = np.sqrt(np.add.reduceat(ordered**2, starts) / (sizes - 1))
    return Reduced(medians, repeats, spread)


def pooled_noise(reduced: Reduced) -> float | None:
    """The standard deviation of one result, in percent, pooled over the workloads that have repeats."""
    repeated = (reduced.repeats > 1) & (reduced.values != 0)
    if not repeated.any():
        return None
    variances = (reduced.spread[repeated] / reduced.values[repeated]) ** 2
    return float(100 * np.sqrt(np.average(variances, weights=reduced.repeats[repeated] - 1)))
