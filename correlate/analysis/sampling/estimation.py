"""Estimates a whole suite's figures from a weighted sample of it, and from its last full run.

Each workload gets a guess: its last measurement, moved as the sample has moved. A figure is that of the guesses, plus
what the sample shows them to miss. This is the difference estimator of Sarndal, Swensson and Wretman, Model Assisted
Survey Sampling (1992), chapter 6.
"""

from dataclasses import dataclass

import numpy as np

from silcorr.correlate.analysis.accuracy import Interval, mape, percent_errors, total_error
from silcorr.correlate.analysis.distributions import t_quantile
from silcorr.correlate.analysis.scores import geomean
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.noise import shift
from silcorr.correlate.data.records import Record, finite

FULL = 0.9
"""A run with this share of the suite's workloads is a full run."""
MIN_SAMPLED = 5
"""With fewer measured workloads, an estimate has no interval."""
_FITTED = 2  # the sample's common shift, and how far it follows the model


class SuiteFigures(Record):
    """Errors of a whole suite, in percent."""

    mape: float | None = None
    total_error: float | None = None
    geomean_error: float | None = None
    """Of the suite's score."""

    @staticmethod
    def of(predicted: Floats, measured: Floats) -> "SuiteFigures":
        """Those of a full run's pairs."""
        pairs = predicted, measured
        return SuiteFigures(mape=mape(*pairs), total_error=total_error(*pairs), geomean_error=geomean(*pairs).error)


class Estimate(SuiteFigures):
    """A suite's figures as a subset shows them. An interval is None where too few were measured to tell."""

    subset: str
    workloads: int
    """How many of the subset's workloads have a pair."""
    suite_workloads: int
    missing: list[str] = []
    """The subset's workloads that have none."""
    mape_interval: Interval | None = None
    total_error_interval: Interval | None = None
    geomean_error_interval: Interval | None = None
    actual: SuiteFigures | None = None
    """The true figures, if the runs are full ones."""

    def interval(self, figure: str) -> Interval | None:
        """That of one of the `SuiteFigures`."""
        found: Interval | None = getattr(self, f"{figure}_interval")
        return found

    @property
    def best(self) -> SuiteFigures:
        """The true figures if they are known, or else these."""
        return self.actual or self

    @property
    def missed(self) -> list[str]:
        """The figures whose true value lies outside their interval."""
        true = {name: value for name, value in self.actual or () if value is not None}
        ranges = {name: own for name in true if (own := self.interval(name))}
        return [name for name, own in ranges.items() if not own.low - 1e-9 <= true[name] <= own.high + 1e-9]


@dataclass(frozen=True)
class SuiteValues:
    """The predictions and measurements of every workload of a suite; NaN where there is none."""

    predicted: Floats
    measured: Floats

    @property
    def paired(self) -> np.ndarray:
        """Which workloads have a pair."""
        return np.asarray(np.isfinite(self.predicted + self.measured) & (self.measured != 0))


def estimate(name: str, last: SuiteValues, tonight: SuiteValues, rows: Indices, weights: Floats) -> Estimate:
    """The figures of tonight's suite, from the drawn `rows` alone. All of the last run's workloads are pairs."""
    paired = tonight.paired
    rows, weights = rows[paired[rows]], weights[paired[rows]]
    found = Estimate(subset=name, workloads=len(rows), suite_workloads=len(paired))
    if paired.any() and paired.mean() >= FULL:
        actual = SuiteFigures.of(tonight.predicted[paired], tonight.measured[paired])
        found = found.model_copy(update={"actual": actual})
    if not len(rows):
        return found
    guess = _guessed(last, tonight, rows, weights)
    predicted, measured = tonight.predicted[rows], tonight.measured[rows]
    ours, theirs = guess.predicted[rows], guess.measured[rows]
    misses = np.abs(percent_errors(predicted, measured)) - np.abs(percent_errors(ours, theirs))
    residuals, shares = shift(ours / theirs, predicted / measured), weights / weights.sum()
    size = max(mape(guess.predicted, guess.measured) + shares @ misses, 0)
    total = _total(guess.predicted, ours, predicted, weights) / _total(guess.measured, theirs, measured, weights)
    score = geomean(guess.predicted, guess.measured).error if geomean(predicted, measured).predicted else None
    score = np.nan if score is None else (1 + score / 100) * np.exp(shares @ residuals)
    figures = {  # each with the points by which it moves for a unit of each residual
        "mape": (size, 100 * shares * np.abs(ours / theirs)),
        "total_error": (
            100 * (total - 1),
            100 * abs(total) * np.abs(weights * theirs) / np.abs(weights * theirs).sum(),
        ),
        "geomean_error": (100 * (score - 1), 100 * score * shares),
    }
    update: dict[str, object] = {}
    for figure, (value, slopes) in figures.items():
        update[figure] = finite(value)
        if len(rows) >= MIN_SAMPLED and np.isfinite(value):
            reach = half_width(slopes, residuals, weights)
            low = max(value - reach, 0) if figure == "mape" else value - reach
            update[f"{figure}_interval"] = Interval(low=low, high=value + reach)
    return found.model_copy(update=update)


def half_width(slopes: Floats, residuals: Floats, weights: Floats) -> float:
    """Of a 95% interval: by each workload's own residual or by their pooled one, whichever is wider.

    It takes no credit for the strata, which leaves room for a heavy tail that the sample has not met.
    """
    squares = slopes**2 * np.maximum(1 - 1 / weights, 0)  # a workload that stands only for itself adds no doubt
    variance = max(squares @ residuals**2, squares.sum() * np.mean(residuals**2))
    freedom = len(residuals) - _FITTED
    return float(t_quantile(0.975, freedom) * np.sqrt(variance * len(residuals) / freedom))


def _guessed(last: SuiteValues, tonight: SuiteValues, rows: Indices, weights: Floats) -> SuiteValues:
    """Tonight's values of every workload, as far as the last run and the sample suggest them."""
    known = np.isfinite(tonight.predicted)
    if known.mean() >= FULL:
        predicted = np.where(known, tonight.predicted, last.predicted)
    else:
        predicted = last.predicted * np.exp(
            np.average(shift(last.predicted[rows], tonight.predicted[rows]), weights=weights)
        )
    # A measurement stays put when only the model has changed, and follows the model to another design.
    edits, moves = shift(last.predicted, predicted), shift(last.measured[rows], tonight.measured[rows])
    centred = edits[rows] - edits[rows].mean()
    follows = np.clip(centred @ moves / (centred @ centred), 0, 1) if np.ptp(centred) > 1e-9 else 0
    common = np.average(moves - follows * edits[rows], weights=weights)
    return SuiteValues(predicted, last.measured * np.exp(common + follows * edits))


def _total(guesses: Floats, guessed: Floats, seen: Floats, weights: Floats) -> np.float64:
    """The total of the guesses, scaled by what the sample shows against its own."""
    return np.float64(guesses.sum() * (weights @ seen / (weights @ guessed) if weights @ guessed else 1))
