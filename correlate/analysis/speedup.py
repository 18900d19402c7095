"""Decision accuracy: whether a model ranks two revisions of a design as the measurements do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from silcorr.correlate.analysis.accuracy import Accuracy, Tolerance, accuracy
from silcorr.correlate.analysis.comparison import largest
from silcorr.correlate.analysis.residuals import sample_with_outliers
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.noise import Sample, reach
from silcorr.correlate.data.readings import Readings, StrayReading
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import Run, RunInfo
from silcorr.correlate.data.units import format_clock
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.conversions import conversion
from silcorr.correlate.matching.pairing import Pairs, align_and_pair
from silcorr.correlate.matching.selection import Selected

MAX_LISTED = 1_000
_NO_CHANGE = 1e-9
_ROLES = ("old predicted", "old measured", "new predicted", "new measured")
_HIGHER_IS_BETTER = ("throughput", "ipc")


class SpeedupOptions(Record):
    """What to score and how."""

    higher_is_better: bool = False
    """For a private metric. It is known of `throughput` and `ipc`."""
    tie: float = Field(1.0, ge=0, allow_inf_nan=False)
    """A measured change of at most this percentage decides nothing."""
    tolerance: Tolerance = Tolerance()
    listed: int = Field(MAX_LISTED, ge=0)
    """How many wrong choices to list."""


class WorkloadChoice(Record):
    """One workload's speed-up: above 1, the new revision is the better one."""

    workload: str
    predicted: float
    measured: float
    outcome: Literal["right", "wrong", "missed", "tie"]
    """``right``, ``wrong``, ``missed`` (the model sees no change) or ``tie`` (the measurements see none)."""


class Speedup(Result):
    """How well the predicted speed-ups from one revision to another match the measured ones."""

    metric: str
    old: str
    new: str
    choice: Literal["right", "wrong", "tie"]
    """For the suite as a whole: whether the model prefers what the measurements do. In a tie they prefer neither."""
    predicted_prefers: str | None
    measured_prefers: str | None
    predicted: float
    """The geometric mean of the predicted speed-ups."""
    measured: float
    accuracy: Accuracy
    """Of the predicted speed-ups against the measured ones."""
    decided: int
    """The workloads whose measured change is beyond both the tie and the noise."""
    ties: int
    left_out: int
    """The measured workloads that lack a positive pair in a revision."""
    sign_right: float | None
    """The percentage of the decided workloads on which the model picks the better revision."""
    wrong: int
    missed: int
    wrong_choices: list[WorkloadChoice]
    """The wrong and the missed, the costliest first."""
    sample: list[WorkloadChoice]
    """A bounded sample of all workloads, with the largest errors."""
    strays: list[StrayReading]


def speedup(selected: Selected, options: SpeedupOptions) -> Speedup:
    """Score the old predicted, old measured, new predicted and new measured runs."""
    runs, matching = selected.runs, selected.matching
    old, old_readings, old_ids = _revision_pairs(runs[0], runs[1], selected.metric, matching)
    new, new_readings, new_ids = _revision_pairs(runs[2], runs[3], old.metric, matching)
    before, after = _common(old, new, options.tolerance, matching)
    samples = old_readings.sample.take(old_ids[before]), new_readings.sample.take(new_ids[after])
    old_strays, old_doubts = old_readings.strays(old_ids[before])
    new_strays, new_doubts = new_readings.strays(new_ids[after])
    power = -1 if options.higher_is_better or old.metric in _HIGHER_IS_BETTER else 1
    predicted = (old.predicted[before] / new.predicted[after]) ** power
    measured = (old.measured[before] / new.measured[after]) ** power
    gain, foreseen = np.log(measured), np.log(predicted)
    is_small = np.abs(gain) <= np.log1p(options.tie / 100)
    own_noise, shared_noise = reach(*samples), _shared_noise(samples)
    common = np.clip(np.median(gain), -shared_noise, shared_noise)
    is_tie = is_small | (np.minimum(np.abs(gain), np.abs(gain - common)) <= own_noise)
    suite_noise = np.hypot(shared_noise, np.linalg.norm(own_noise) / len(gain))
    revisions = _revision(old, new), _revision(new, old)
    predicted_prefers = _preferred(revisions, foreseen, _NO_CHANGE)
    dropped, whole = _of_all_measured(runs, old.metric, matching, gain / power)
    measured_prefers = _preferred(revisions, whole * power, max(np.log1p(options.tie / 100), suite_noise))
    is_right = predicted_prefers and foreseen.mean() * whole.mean() * power > 0
    cases = {"tie": is_tie, "missed": np.abs(foreseen) < _NO_CHANGE, "wrong": foreseen * gain < 0}
    outcomes = np.select(list(cases.values()), [0, 1, 2], 3)
    ties, missed, wrong, right = np.bincount(outcomes, minlength=4).tolist()

    def choices(rows: Indices) -> list[WorkloadChoice]:
        return [
            WorkloadChoice(
                workload=label, predicted=predicted[i], measured=measured[i], outcome=[*cases, "right"][outcomes[i]]
            )
            for label, i in zip(old.labels(before[rows]), rows, strict=True)
        ]

    costs = np.where((outcomes == 1) | (outcomes == 2), np.abs(gain), -1)
    lost = (
        [f"{dropped:,} workloads lack a positive pair in one revision, so the model is not scored on them."]
        if dropped
        else []
    )
    if len(hidden := np.flatnonzero(is_tie & ~is_small)):
        examples = "; ".join(old.labels(before[hidden[largest(np.abs(gain[hidden]), 3)]]))
        lost.append(
            f"{len(hidden):,} of the ties changed by more than {options.tie:g}%, but by no more than their own noise "
            f"could explain, most of all {examples}. More repeats may decide them."
        )
    cautions = _unlike_clocks(old, new) + _misplaced(runs) + _unlike_models(runs[0].info, runs[2].info)
    return Speedup(
        metric=old.metric,
        old=revisions[0],
        new=revisions[1],
        choice="tie" if not measured_prefers else "right" if is_right else "wrong",
        predicted_prefers=predicted_prefers,
        measured_prefers=measured_prefers,
        predicted=np.exp(foreseen.mean()),
        measured=np.exp(gain.mean()),
        accuracy=accuracy(predicted, measured, options.tolerance),
        decided=len(before) - ties,
        ties=ties,
        left_out=dropped,
        sign_right=100 * right / (len(before) - ties) if ties < len(before) else None,
        wrong=wrong,
        missed=missed,
        wrong_choices=choices(np.argsort(-costs, kind="stable")[: min(wrong + missed, options.listed)]),
        sample=choices(sample_with_outliers(np.abs(foreseen - gain))),
        strays=old_strays + new_strays,
    ).warned(selected.warnings + old.warnings + new.warnings + cautions + old_doubts + new_doubts + lost)


def _shared_noise(samples: Sequence[Sample]) -> float:
    """How far two runs may differ as wholes by noise: two standard deviations.

    Repeats cannot show what all readings of one run share, so that is taken to be as large as the noise that they show.
    """
    return 2 * float(np.sqrt(sum(sample.spread.pooled() for sample in samples)))


def _of_all_measured(runs: Sequence[Run], metric: str, matching: Matching, paired: Floats) -> tuple[int, Floats]:
    """How many measured workloads are not among the `paired`, and the log of old over new for all that have both.

    A model must not choose rightly by lacking the workloads that decide.
    """
    both = align([runs[1], runs[3]], matching)
    if both.count <= len(paired):
        return 0, paired
    readings = [conversion(runs[i].info, runs[i + 1].info, metric, matching.clock_hz).measured for i in (0, 2)]
    old, new = (
        Readings.of(run, own.metric, ids, both.count, own.factor).sample.values
        for run, own, ids in zip(both.runs, readings, both.ids, strict=True)
    )
    known = (old > 0) & (new > 0)
    return both.count - len(paired), np.log(old[known] / new[known])


def _preferred(revisions: tuple[str, str], gains: Floats, least: float) -> str | None:
    """The better revision by the mean of the log speed-ups, unless that is no more than `least`."""
    return revisions[int(gains.mean() > 0)] if abs(gains.mean()) > least else None


def _revision_pairs(
    predicted: Run, measured: Run, metric: str | None, matching: Matching
) -> tuple[Pairs, Readings, Indices]:
    """One revision's pairs, its screened measurements, and each pair's id among those."""
    alignment, pairs = align_and_pair(predicted, measured, metric, matching)
    reading = pairs.conversion.measured
    readings = Readings.of(measured, reading.metric, alignment.ids[1], alignment.count, reading.factor)
    ids = alignment.ids[1][pairs.reference.rows]
    # Readings at another clock are set aside, which may move a median.
    reference = replace(pairs.reference, reduced=replace(pairs.reference.reduced, values=readings.sample.values[ids]))
    return replace(pairs, reference=reference), readings, ids


def _common(old: Pairs, new: Pairs, tolerance: Tolerance, matching: Matching) -> tuple[Indices, Indices]:
    """The pairs of each revision that are of the same workloads, and positive on both sides."""
    if old.unit != new.unit or tolerance.unit not in ("%", ""):
        raise IncomparableError(f"A speed-up needs {old.metric} in one unit, and a tolerance in percent.")
    ids = align([old.model.run, new.model.run], matching).ids
    usable = [np.flatnonzero(pairs.is_positive) for pairs in (old, new)]
    _, before, after = np.intersect1d(
        ids[0][old.model.rows[usable[0]]], ids[1][new.model.rows[usable[1]]], return_indices=True
    )
    if not len(before):
        raise IncomparableError("No workload has a prediction and a measurement in both revisions.")
    return usable[0][before], usable[1][after]


def _unlike_clocks(old: Pairs, new: Pairs) -> list[str]:
    """Fewer cycles at a slower clock may be the worse design."""
    before, after = (pairs.reference.run.info.clock_hz or pairs.model.run.info.clock_hz for pairs in (old, new))
    if old.metric not in ("cycles", "ipc") or not before or not after or before == after:
        return []
    return [
        f"The revisions run at {format_clock(before)} and {format_clock(after)}, which a speed-up in {old.metric} "
        f"leaves out. Add {flag('--metric')} time to count it."
    ]


def _misplaced(runs: Sequence[Run]) -> list[str]:
    """A warning of runs that do not suit their places. RTL may stand in for a model, if it does in both revisions."""
    sources = [run.info.source for run in runs]
    predictors = {"model"} if "model" in sources else {"rtl", "emulation"}
    wrong = [
        f"{run.name!r}, given as {role}, has the source {source}"
        for run, role, source in zip(runs, _ROLES, sources, strict=True)
        if (source == "model" if role.endswith("measured") else source not in predictors)
    ]
    if runs[1].name == runs[3].name and runs[1].results.equals(runs[3].results):
        wrong.append(f"{runs[1].name!r} is given as the measurements of both revisions")
    return [f"Are the runs swapped? Their order is {', '.join(_ROLES)}, but {'; '.join(wrong)}."] if wrong else []


def _unlike_models(old: RunInfo, new: RunInfo) -> list[str]:
    """A change of model would pass for a change of design."""

    def stated(run: RunInfo) -> dict[str, str | None]:
        correction = run.correction.label if run.correction else "none"
        return {"model": run.model, "version": run.version, "correction": correction}

    ours, theirs = stated(old), stated(new)
    unlike = [
        f"{name} {ours[name] or 'not stated'} against {theirs[name] or 'not stated'}"
        for name in ours
        if ours[name] != theirs[name]
    ]
    if not unlike:
        return []
    return [
        f"{old.name!r} and {new.name!r} come from unlike model versions ({'; '.join(unlike)}), so the predicted "
        "speed-up mixes a change of model with the change of design. Predict both revisions with one version."
    ]


def _revision(pairs: Pairs, other: Pairs) -> str:
    ours, theirs = pairs.reference.run.info, other.reference.run.info
    return ours.revision if ours.revision and ours.revision != theirs.revision else ours.name
