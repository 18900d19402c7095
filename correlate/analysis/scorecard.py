"""A score for every metric that two runs share, computed for all of them at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.records import Record, finite
from silcorr.correlate.matching.alignment import Alignment
from silcorr.correlate.matching.conversions import TIMING_METRICS, Conversion, conversion
from silcorr.correlate.matching.matrices import medians

_OFTEN = 0.05  # of the workloads
_BLOCK = 4_000_000  # values at once


class CounterScore(Record):
    """One metric on all the workloads that have it on both sides, those that measure zero among them."""

    metric: str
    unit: str
    workloads: int
    zeros: int
    """The measurements that are zero, and so in no pair."""
    measure: Literal["mape", "absolute"]
    """``absolute`` where the measurement is often zero."""
    score: float | None
    """MAPE, or else `mean_absolute_error` as a percentage of the mean measurement. None if that is zero."""
    mean_absolute_error: float
    mean_predicted: float
    mean_measured: float
    tolerance: Tolerance
    within_tolerance: float
    """A percentage. Only a prediction of zero is within a relative tolerance of zero."""

    @property
    def badness(self) -> float:
        """The score, for ranking. Events that are predicted and never measured count as wrong by 100%."""
        return 100.0 * (self.mean_absolute_error > 0) if self.score is None else self.score


def scorecard(
    alignment: Alignment,
    metrics: Sequence[str],
    clock_hz: float | None,
    tolerance: Callable[[str], Tolerance],
    headline: str | None = None,
) -> list[CounterScore]:
    """The headline and the timing metrics, then the others, worst first. Any that cannot be compared is left out."""
    predicted, measured = (run.info for run in alignment.runs)
    comparable: list[Conversion] = []
    for metric in metrics:
        try:
            comparable.append(conversion(predicted, measured, metric, clock_hz))
        except IncomparableError:
            continue
    step = max(1, _BLOCK // alignment.count)
    blocks = (comparable[start : start + step] for start in range(0, len(comparable), step))
    scores = [score for block in blocks for score in _scores(alignment, block, tolerance)]
    leaders = [(headline or "").casefold(), *TIMING_METRICS]
    return sorted(scores, key=lambda each: ([each.metric.casefold() != name for name in leaders], -each.badness))


def _scores(
    alignment: Alignment, block: Sequence[Conversion], tolerance: Callable[[str], Tolerance]
) -> Iterator[CounterScore]:
    readings = [how.predicted for how in block], [how.measured for how in block]
    predicted, measured = (
        medians(run, ids, alignment.count, [each.metric for each in own]) * [each.factor for each in own]
        for run, ids, own in zip(alignment.runs, alignment.ids, readings, strict=True)
    )
    absent = np.isnan(predicted) | np.isnan(measured)
    predicted[absent] = measured[absent] = 0
    limits = [own if (own := tolerance(how.metric)).suits(how.unit) else Tolerance() for how in block]
    amounts, is_relative = np.array([own.amount for own in limits]), np.array([own.unit == "%" for own in limits])
    gaps, sizes = np.abs(predicted - measured), np.abs(measured)
    within = (~absent & (gaps <= np.where(is_relative, sizes / 100, 1) * amounts * (1 + 1e-9))).sum(axis=0)
    counts, pairs = (~absent).sum(axis=0), np.count_nonzero(sizes, axis=0)
    is_absolute = (counts - pairs >= _OFTEN * counts) & [how.metric.casefold() not in TIMING_METRICS for how in block]
    with np.errstate(all="ignore"):
        mapes = np.where(sizes > 0, gaps / sizes, 0).sum(axis=0) / pairs
        scores = 100 * np.where(is_absolute, gaps.sum(axis=0) / sizes.sum(axis=0), mapes)
        means = np.array([each.sum(axis=0) / counts for each in (gaps, predicted, measured)]).T.tolist()
    for number in np.flatnonzero(counts).tolist():
        yield CounterScore(
            metric=block[number].metric,
            unit=block[number].unit,
            workloads=counts[number],
            zeros=counts[number] - pairs[number],
            measure="absolute" if is_absolute[number] else "mape",
            score=finite(scores[number]),
            **dict(zip(("mean_absolute_error", "mean_predicted", "mean_measured"), means[number], strict=True)),
            tolerance=limits[number],
            within_tolerance=100 * within[number] / counts[number],
        )
