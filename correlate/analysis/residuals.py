"""Where the errors lie, reduced to what a page can draw: a bounded sample, a histogram, and profiles by feature."""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import Tolerance, percent_errors
from silcorr.correlate.analysis.classes import FEW, classes_of
from silcorr.correlate.analysis.comparison import largest
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.records import Record
from silcorr.correlate.matching.pairing import Pairs

MAX_POINTS = 2_000
MAX_FEATURES = 24
_OUTLIERS = 200
_BINS, _BINS_FOR_ONE_BAR = 41, 11
_LEAST_REACH = 0.5  # in percent, to either side of zero


class Point(Record):
    """One pair on the scatter plot."""

    workload: str
    predicted: float
    measured: float
    error: float
    within_tolerance: bool


class Bin(Record):
    """The pairs whose error lies in a range."""

    low: float
    high: float
    pairs: int


class Level(Record):
    """The errors of the pairs that share a feature's value, or a range of its values."""

    label: str
    pairs: int
    p10: float
    median: float
    p90: float


class FeatureProfile(Record):
    """The error against one feature."""

    feature: str
    explained: float
    """The share of the variation in the errors' ranks that the levels explain, beyond chance."""
    levels: list[Level]


class Residuals(Record):
    """One metric's errors, in a size that does not grow with the number of pairs."""

    points: list[Point]
    """Every pair, or a random sample together with the largest errors."""
    histogram: list[Bin]
    beyond_histogram: int
    """The pairs whose errors are too far out for the histogram's range."""
    profiles: list[FeatureProfile]
    """The features that explain most, first."""


def residuals(pairs: Pairs, tolerance: Tolerance, seed: int = 0) -> Residuals:
    """Reduce the pairs for drawing."""
    within = tolerance.holds(pairs.predicted, pairs.measured)
    errors = percent_errors(pairs.predicted, pairs.measured)
    chosen = sample_with_outliers(np.abs(errors), seed)
    points = [
        Point(
            workload=label,
            predicted=pairs.predicted[i],
            measured=pairs.measured[i],
            error=errors[i],
            within_tolerance=bool(within[i]),
        )
        for label, i in zip(pairs.labels(chosen), chosen, strict=True)
    ]
    histogram = _histogram(errors)
    ranks = pd.Series(errors).rank()
    profiles = [p for name in pairs.feature_names() if (p := _profile(name, pairs.cells(name), errors, ranks))]
    return Residuals(
        points=points,
        histogram=histogram,
        beyond_histogram=len(errors) - sum(part.pairs for part in histogram),
        profiles=sorted(profiles, key=lambda profile: -profile.explained)[:MAX_FEATURES],
    )


def sample_with_outliers(sizes: Floats, seed: int = 0) -> Indices:
    """At most MAX_POINTS positions: those of the largest sizes, and a random choice of the others."""
    if len(sizes) <= MAX_POINTS:
        return np.arange(len(sizes))
    drawn = np.random.default_rng(seed).choice(len(sizes), MAX_POINTS - _OUTLIERS, replace=False)
    return np.union1d(drawn, largest(sizes, _OUTLIERS))


def _histogram(errors: Floats) -> list[Bin]:
    low, high = np.quantile(errors, [0.02, 0.98])
    margin = max(high - low, 1) / 2
    low, high = max(errors.min(), low - margin), min(errors.max(), high + margin)
    # A chart's axis reaches zero, so the bins do too. Those of errors that lie close together would be hairlines.
    ends = min(low, -_LEAST_REACH), max(high, _LEAST_REACH)
    is_one_bar = (high - low) * _BINS < ends[1] - ends[0]
    counts, edges = np.histogram(errors, bins=_BINS_FOR_ONE_BAR if is_one_bar else _BINS, range=ends)
    return [Bin(low=edges[i], high=edges[i + 1], pairs=count) for i, count in enumerate(counts) if count]


def _profile(name: str, text: pd.Series, errors: Floats, ranks: pd.Series) -> FeatureProfile | None:
    levels = _levels(text)
    if levels.nunique() < 2:
        return None
    groups = pd.Series(errors).groupby(levels, observed=True)
    sizes, quantiles = groups.size(), groups.quantile([0.1, 0.5, 0.9]).unstack()
    within = ((ranks - ranks.groupby(levels, observed=True).transform("mean")) ** 2).sum()
    spare = len(errors) - len(sizes)
    return FeatureProfile(
        feature=name,
        explained=max(0, 1 - within / spare / ranks.var()) if spare and ranks.var() else 0,
        levels=[
            Level(label=label, pairs=sizes[label], p10=p10, median=median, p90=p90)
            for label, p10, median, p90 in quantiles.itertuples()
        ],
    )


def _levels(text: pd.Series) -> pd.Series:
    """A label for each pair, in drawing order: numbers in ranges, and text by its commonest values."""
    values = text_columns.typed(text)
    if values.dtype == float:
        classes = classes_of("", text, FEW, FEW // 2)
        order = [value for value in classes.values if value is not None]
        labels = pd.Series(classes.values, dtype="str").take(classes.ids).reset_index(drop=True)
    else:
        counts = values.value_counts()
        order = sorted((counts if len(counts) <= 2 * FEW else counts[counts >= 5]).index[: 2 * FEW])
        labels = values.where(values.isin(order) | values.isna(), "(others)")
    return labels.fillna("(none)").astype(pd.CategoricalDtype(list(dict.fromkeys([*order, "(others)", "(none)"]))))
