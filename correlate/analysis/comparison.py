"""The comparison of two runs: accuracy, coverage, noise and the worst workloads, for each metric."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from silcorr.correlate.analysis.accuracy import (
    Accuracy,
    Interval,
    Tolerance,
    accuracy,
    geomean_interval,
    mape_interval,
    percent_errors,
)
from silcorr.correlate.analysis.classes import classes_of
from silcorr.correlate.analysis.contests import Contest, ListedWorkloads, Standings
from silcorr.correlate.analysis.families import FamiliesUsed, families_of
from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.correlate.analysis.scorecard import CounterScore, scorecard
from silcorr.correlate.analysis.scores import SuiteScore, suite_score
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.identity import Difference, differences
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.metrics import CANONICAL_METRICS
from silcorr.correlate.data.noise import noise_percent
from silcorr.correlate.data.records import Record, Result, finite
from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.matching.conversions import TIMING_METRICS, comparable_metrics
from silcorr.correlate.matching.pairing import Pairs, align_audited, pair_aligned
from silcorr.correlate.matching.selection import Selected

MAX_METRICS = 50
MAX_CONTRIBUTIONS = 1_000
"""Of the first metric. The others have a tenth as many."""
_EXAMPLES = 20


class CompareOptions(Record):
    """How to score the pairs."""

    by: list[str] = []
    group: list[str] = []
    """The features that make a family. Default: found from the key."""
    tolerance: Tolerance = Tolerance()
    worst: int = Field(10, ge=0)
    listed: ListedWorkloads = ListedWorkloads()
    """For several models."""
    seed: int = Field(0, ge=0)


class Miss(Record):
    """One pair and its error."""

    workload: str
    key: dict[str, str]
    predicted: float
    measured: float
    error: float | None


class Group(Accuracy):
    """The accuracy of the pairs that share a feature's value."""

    value: str | None


class Coverage(Record):
    """How much of the measured run is in the pairs, in percent."""

    by_count: float
    by_share: float | None
    """Of the sum of the measured values: of measured time, where the metric is time or cycles."""


class RepeatNoise(Record):
    """The scatter of the repeated measurements."""

    workloads: int
    """The pairs whose measurement has repeats."""
    percent: float | None
    """The pooled standard deviation of one measurement."""


class Unmatched(Record):
    """The first few workloads of each kind that is in no pair."""

    only_predicted: list[str]
    only_measured: list[str]
    excluded: list[str]


class MetricComparison(SuiteScore, Accuracy):
    """One metric's accuracy, and what stands behind it."""

    only_predicted: int
    only_measured: int
    excluded: int
    unit: str
    tolerance: Tolerance
    clock_hz: float | None
    mape_interval: Interval | None
    """None where the families are too few to tell."""
    geomean_interval: Interval | None = None
    """With a roll-up: of the error of the geometric mean."""
    families: FamiliesUsed
    coverage: Coverage
    noise: RepeatNoise
    worst: list[Miss]
    unmatched: Unmatched
    by: dict[str, list[Group]]
    estimate: Estimate | None = None
    """With a subset: the figures of the whole suite."""


class Unseen(Accuracy):
    """The accuracy of a corrected run on the pairs that did not train its correction."""

    correction: str
    metric: str
    trained_on: int
    """How many other pairs did."""
    interval_coverage: float | None
    """The percentage of the unseen measurements that are in their 90% intervals."""
    raw: Accuracy | None
    """The raw predictions of the same pairs, if they are stored."""

    def warnings(self) -> list[str]:
        """That the figures for all pairs are flattered, if they are."""
        if not self.trained_on:
            return []
        if self.mape is None:
            rest = f"None is unseen: quote the validated figures of `{command('corrections show', self.correction)}`."
        else:
            rest = f"On the {self.pairs:,} unseen ones, MAPE is {self.mape:.2f}%."
        share = f"{self.trained_on:,} of {self.trained_on + self.pairs:,} workloads"
        return [
            f"{share} were in the training of {self.correction}, so the accuracy of {self.metric} is flattered. {rest}"
        ]


class RankedModel(Record):
    """One of several models, on the workloads that all of them have."""

    run: str
    rank: int
    metrics: dict[str, MetricComparison]
    versus: list[Contest]
    """Against each other model, in the metric that ranks them."""


class Comparison(Result):
    """How a run of predictions compares with a run of measurements. Of several, `predicted` is the best."""

    predicted: RunInfo
    measured: RunInfo
    metrics: dict[str, MetricComparison]
    """Those that were named, or else in the order of the scorecard."""
    scorecard: list[CounterScore] = []
    """Every metric, however many: the timing metrics, then the worst. Empty if there are only timing metrics."""
    differences: list[Difference]
    """What the runs state differently; `left` is the predicted run."""
    unseen: Unseen | None = None
    """For a corrected run, the workloads that did not train its correction."""
    models: list[RankedModel] = []
    """Where several were compared, the best first."""
    standings: Standings | None = None

    def frame(self) -> pd.DataFrame:
        """The accuracy figures and counts, with a row for each metric, or for each of several models and metrics."""
        if self.models:
            each = (self.model_copy(update={"metrics": own.metrics, "models": []}).frame() for own in self.models)
            return pd.concat(each, keys=[own.run for own in self.models], names=["run"])
        fields = {*Accuracy.model_fields, "only_predicted", "only_measured", "excluded"}
        figures = {name: metric.model_dump(include=fields) for name, metric in self.metrics.items()}
        return pd.DataFrame.from_dict(figures, orient="index").rename_axis("metric")


def compare(selected: Selected, options: CompareOptions) -> Comparison:
    """Compare two runs. Where no metric is named, one that cannot be compared is left out with a warning."""
    predicted, measured = selected.runs
    found, card, warnings = _pairs_by_metric(selected, options)
    metrics: dict[str, MetricComparison] = {}
    for pairs in found:
        of_members = [n for n in options.by if selected.rolled and not text_columns.find_name(n, pairs.feature_names())]
        by = [name for name in options.by if name not in of_members]
        tolerance = tolerance_of(selected, pairs.metric, options.tolerance)
        own = options.model_copy(update={"tolerance": tolerance, "by": by})
        shown = max(options.worst, MAX_CONTRIBUTIONS // (10 if metrics else 1))
        score = suite_score(selected.rolled, pairs, shown, of_members) if selected.rolled else SuiteScore()
        metrics[pairs.metric] = summarise(pairs, own, is_score=bool(selected.rolled)).model_copy(update=dict(score))
    return Comparison(
        predicted=predicted.info,
        measured=measured.info,
        metrics=metrics,
        scorecard=card,
        differences=differences(predicted.info, measured.info, ("design", "revision")),
    ).warned(selected.warnings + warnings)


def tolerance_of(selected: Selected, metric: str, otherwise: Tolerance) -> Tolerance:
    """The tolerance that the selection's suite gives a metric, if it gives one."""
    return Tolerance.parse(own) if (own := selected.tolerance(metric)) else otherwise


def _pairs_by_metric(selected: Selected, options: CompareOptions) -> tuple[list[Pairs], list[CounterScore], list[str]]:
    """The pairs of each metric that can be compared, the scorecard, and warnings. The alignment is freed on return."""
    predicted, measured = selected.runs
    alignment, warnings = align_audited(predicted, measured, selected.matching)
    names = selected.metrics or comparable_metrics(predicted.info, measured.info)
    card = []
    if any(name.casefold() not in TIMING_METRICS for name in names):
        tolerance = partial(tolerance_of, selected, otherwise=options.tolerance)
        card = scorecard(alignment, names, selected.matching.clock_hz, tolerance, selected.headline)
    absolute = {each.metric: each for each in card if each.measure == "absolute"}
    found, refusals = [], []
    for name in selected.metrics or _by_default(names, card, selected, warnings):
        try:
            pairs = pair_aligned(alignment, name, selected.matching)
            tolerance_of(selected, pairs.metric, options.tolerance).check(pairs.metric, pairs.unit)
            found.append(pairs)
            warnings += pairs.warnings
        except IncomparableError as refusal:
            if name == selected.headline:
                raise
            # A counter that measures only zeros has no pairs, and is on the scorecard alone.
            scored = absolute.get(text_columns.find_name(name, absolute) or "")
            if not scored or scored.zeros < scored.workloads:
                refusals.append(refusal)
    if refusals and (selected.metrics or not found):
        raise refusals[0]
    if not found:
        raise IncomparableError(f"No pairs for {listed(list(absolute))}: every measurement is zero.")
    warnings += _exclusions(found, absolute)
    known = [*names, *predicted.info.metrics]
    if idle := [name for name in selected.tolerances if not text_columns.find_name(name, known)]:
        warnings.append(f"The suite has a tolerance for {listed(idle)}, which is not among the metrics.")
    return found, card, warnings + [f"Left out: {refusal.message}" for refusal in refusals]


def summarise(pairs: Pairs, options: CompareOptions, *, is_score: bool = False) -> MetricComparison:
    """Everything that is reported about one metric's pairs."""
    model, reference = pairs.model, pairs.reference
    overall = accuracy(pairs.predicted, pairs.measured, options.tolerance)
    families, ids = _families(pairs, options.group)
    of_score = geomean_interval(pairs.predicted, pairs.measured, options.seed, ids) if is_score else None
    sizes = percent_errors(pairs.predicted, pairs.measured)
    np.abs(sizes, out=sizes)
    paired_total = float(pairs.measured.sum())
    is_amount = pairs.measured.min() > 0 and reference.unpaired_total >= 0
    return MetricComparison(
        **dict(overall),
        only_predicted=len(model.alone),
        only_measured=len(reference.alone),
        excluded=len(pairs.excluded),
        unit=pairs.unit,
        tolerance=options.tolerance,
        clock_hz=pairs.conversion.clock_hz,
        mape_interval=mape_interval(sizes, options.seed, ids),
        geomean_interval=of_score,
        families=families,
        coverage=Coverage(
            by_count=100 * len(pairs) / (len(pairs) + len(pairs.excluded) + len(reference.alone)),
            by_share=100 * paired_total / (paired_total + reference.unpaired_total) if is_amount else None,
        ),
        noise=RepeatNoise(workloads=len(reference.reduced.repeated), percent=noise_percent(reference.reduced)),
        worst=misses(pairs, largest(sizes, options.worst)),
        unmatched=Unmatched(
            only_predicted=model.labels(model.alone[:_EXAMPLES]),
            only_measured=reference.labels(reference.alone[:_EXAMPLES]),
            excluded=model.labels(pairs.excluded[:_EXAMPLES]),
        ),
        by={name: _by_feature(pairs, name, options.tolerance) for name in options.by},
    )


def _families(pairs: Pairs, group: Sequence[str]) -> tuple[FamiliesUsed, Indices | None]:
    """The families, and that of each pair unless all stand alone."""
    found = families_of(pairs, group)
    return found.used(), found.ids if found.count < len(pairs) else None


def largest(values: np.ndarray, count: int) -> Indices:
    """The positions of the `count` largest values, largest first."""
    count = min(count, len(values))
    top = np.sort(np.argpartition(values, -count)[len(values) - count :])
    return top[np.argsort(-values[top], kind="stable")]


def misses(pairs: Pairs, chosen: Indices) -> list[Miss]:
    """Some of the pairs, each with its error."""
    predicted, measured = pairs.predicted[chosen], pairs.measured[chosen]
    keys = pairs.model.keys(pairs.model.rows[chosen])
    return [
        Miss(
            workload=text_columns.label(list(key), key.values()),
            key=key,
            predicted=p,
            measured=m,
            error=finite(error),
        )
        for key, p, m, error in zip(keys, predicted, measured, percent_errors(predicted, measured), strict=True)
    ]


def _by_default(common: Sequence[str], card: list[CounterScore], selected: Selected, warnings: list[str]) -> list[str]:
    """The headline, then the scorecard's order.

    Two runs of one simulator share thousands of counters, which would bury the figures that matter.
    """
    headline = [text_columns.find_name(selected.headline, common) or selected.headline] if selected.headline else []
    ordered = list(dict.fromkeys([*headline, *(each.metric for each in card), *common]))
    if len(common) <= MAX_METRICS:
        return ordered
    named = {name.casefold() for name in (*CANONICAL_METRICS, *TIMING_METRICS, *headline, *selected.tolerances)}
    chosen = [name for name in ordered if name.casefold() in named] or ordered[:MAX_METRICS]
    warnings.append(
        f"Compared {len(chosen)} of the {len(common):,} common metrics. Name others with {flag('--metric')}."
    )
    return chosen


def _exclusions(found: list[Pairs], absolute: dict[str, CounterScore]) -> list[str]:
    """A warning for each set of excluded workloads, unless they are the zeros of a counter that is scored with them."""
    alike: dict[bytes, list[Pairs]] = {}
    for pairs in found:
        if len(pairs.excluded) > (absolute[pairs.metric].zeros if pairs.metric in absolute else 0):
            alike.setdefault(pairs.excluded.tobytes(), []).append(pairs)
    return [
        f"{len(first.excluded):,} workloads that both runs have are excluded from "
        f"{listed([pairs.metric for pairs in (first, *others)])}: a result is failed or missing, or the measurement is "
        f"zero. The first is {first.model.labels(first.excluded[:1])[0]}."
        for first, *others in alike.values()
    ]


def _by_feature(pairs: Pairs, name: str, tolerance: Tolerance) -> list[Group]:
    return [
        Group(value=value, **dict(accuracy(pairs.predicted[rows], pairs.measured[rows], tolerance)))
        for value, rows in classes_of(name, pairs.cells(name))
    ]
