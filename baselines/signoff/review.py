"""Gives each class of workloads its verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
from pydantic import Field

from silcorr.baselines.signoff.proof import ClassPairs, Proof
from silcorr.baselines.signoff.waivers import ClassWaiver
from silcorr.baselines.worklist.results import FollowedGap
from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.analysis.classes import classes_of
from silcorr.correlate.analysis.comparison import tolerance_of
from silcorr.correlate.analysis.families import FamiliesUsed, families_of
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import Moment, RunInfo
from silcorr.correlate.data.text_columns import find_name, require_name
from silcorr.correlate.matching.alignment import Alignment
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.selection import Selected

ClassVerdict = Literal["pass", "fail", "unproven", "unmodelled"]
EVERY_WORKLOAD = "all"


class SignoffOptions(Record):
    """What is asked of which classes."""

    targets: list[str] = Field(min_length=1)
    by: list[str] = []
    group: list[str] = []
    tolerance: Tolerance = Tolerance()
    waivers: list[ClassWaiver] = []
    seed: int = Field(0, ge=0)


class SignedClass(Record):
    """The workloads that share a feature's value. Each is in just one of the five counts."""

    feature: str | None
    value: str | None
    """None for the workloads that lack the feature."""
    verdict: ClassVerdict
    share: float | None
    """Of the measured time, in percent."""
    pairs: int
    """Those that were judged."""
    trained_on: int
    """Pairs that trained the correction, and so prove nothing."""
    unmodelled: int
    """Measured, but the model lacks them or failed."""
    failed: int
    """Their measurement failed, or is zero where the prediction is not."""
    unmeasured: int
    families: FamiliesUsed
    targets: list[Proof]
    more: int | None
    """If it is unproven: about how many more measured workloads would settle it. None if no real number would."""
    waiver: ClassWaiver | None = None

    @property
    def names(self) -> tuple[str, str]:
        """What a waiver may call it."""
        return str(self.value), f"{self.feature}:{self.value}"


class Signoff(Result):
    """The record of a review."""

    verdict: Literal["pass", "fail", "unproven"]
    """It passes only if every class passes or is waived."""
    at: Moment
    metric: str
    tolerance: Tolerance
    predicted: RunInfo
    measured: RunInfo
    classes: list[SignedClass]
    gaps: list[FollowedGap] | None = None
    """The open and accepted ones. None if no worklist follows this model, so that nobody has searched."""


def sign_off(
    selected: Selected, alignment: Alignment, pairs: Pairs, is_trained: np.ndarray, options: SignoffOptions, at: Moment
) -> Signoff:
    """Judge every class on those of its pairs that did not train the correction."""
    tolerance = tolerance_of(selected, pairs.metric, options.tolerance)
    tolerance.check(pairs.metric, pairs.unit)
    census = _Census.of(alignment, pairs, is_trained)
    found = [census.judge(*each, options, tolerance) for each in _classes(alignment, options.by)]
    found, warnings = _waived(found, options.waivers, at.date())
    standing = {each.verdict for each in found if not each.waiver}
    return Signoff(
        verdict="fail" if "fail" in standing else "pass" if standing <= {"pass"} else "unproven",
        at=at,
        metric=pairs.metric,
        tolerance=tolerance,
        predicted=selected.runs[0].info,
        measured=selected.runs[1].info,
        classes=found,
    ).warned(selected.warnings + pairs.warnings + warnings)


def _classes(alignment: Alignment, by: Sequence[str]) -> Iterator[tuple[str | None, str | None, Indices]]:
    """The feature, the value and the workloads of each class, among all that either run has."""
    if not by:
        yield None, EVERY_WORKLOAD, np.arange(alignment.count)
    for given in by:
        name = require_name("feature", given, alignment.feature_names())
        yield from ((name, value, ids) for value, ids in classes_of(name, alignment.feature(name)))


@dataclass(frozen=True)
class _Census:
    """What became of each workload that either run has."""

    pairs: Pairs
    pair_of: Indices
    """The number of each workload's pair, or -1 if it has none that counts."""
    marks: dict[str, np.ndarray]
    time: Floats | None

    @classmethod
    def of(cls, alignment: Alignment, pairs: Pairs, is_trained: np.ndarray) -> "_Census":
        predicted = alignment.reduce(0, pairs.conversion.predicted.metric).values
        measured = alignment.reduce(1, pairs.conversion.measured.metric).values
        ids = alignment.ids[0][pairs.model.rows]
        pair_of, trained = np.full(alignment.count, -1), np.zeros(alignment.count, dtype=bool)
        pair_of[ids[~is_trained]], trained[ids[is_trained]] = np.flatnonzero(~is_trained), True
        is_listed = alignment.rows(1) >= 0
        failed = is_listed & (np.isnan(measured) | ((measured == 0) & (predicted != 0)))
        marks = {
            "trained_on": trained,
            "unmodelled": is_listed & ~failed & np.isnan(predicted),
            "failed": failed,
            "unmeasured": ~is_listed,
        }
        metrics = pairs.reference.run.info.metrics
        spent = next(filter(None, (find_name(name, metrics) for name in ("time", "cycles"))), None)
        return cls(pairs, pair_of, marks, alignment.reduce(1, spent).values if spent else None)

    def judge(
        self, feature: str | None, value: str | None, ids: Indices, options: SignoffOptions, tolerance: Tolerance
    ) -> SignedClass:
        rows = self.pair_of[ids][self.pair_of[ids] >= 0]
        families = families_of(self.pairs, options.group, rows) if len(rows) else None
        members = families.ids if families else rows
        evidence = ClassPairs(self.pairs.predicted[rows], self.pairs.measured[rows], members, tolerance, options.seed)
        proofs = [evidence.prove(target) for target in options.targets]
        counts = {name: int(marked[ids].sum()) for name, marked in self.marks.items()}
        verdicts = {proof.verdict for proof in proofs}
        verdict: ClassVerdict = "pass"
        if "fail" in verdicts:
            verdict = "fail"
        elif counts["unmodelled"]:
            verdict = "unmodelled"
        elif "unproven" in verdicts or counts["failed"]:
            verdict = "unproven"
        needs = [counts["failed"], *(proof.more for proof in proofs if proof.verdict == "unproven")]
        total = 0 if self.time is None else np.nansum(self.time)
        return SignedClass(
            feature=feature,
            value=value,
            verdict=verdict,
            share=100 * np.nansum(self.time[ids]) / total if self.time is not None and total > 0 else None,
            pairs=len(rows),
            **counts,
            families=families.used() if families else FamiliesUsed(count=0),
            targets=proofs,
            more=max(filter(None, needs)) if verdict == "unproven" and None not in needs else None,
        )


def _waived(
    found: list[SignedClass], waivers: Sequence[ClassWaiver], today: date
) -> tuple[list[SignedClass], list[str]]:
    """The classes with their waivers, and a warning for each waiver that does nothing."""
    found, warnings = list(found), []
    for waiver in waivers:
        named = [number for number, each in enumerate(found) if waiver.value in each.names]
        if len(named) != 1:
            raise NotFoundError.among("single class to waive", waiver.value, [each.names[1] for each in found])
        if waiver.expires and waiver.expires < today:
            warnings.append(f"The waiver of {waiver.value} expired on {waiver.expires}. Renew or remove it.")
        elif found[named[0]].verdict == "pass":
            warnings.append(f"{waiver.value} passes, so its waiver can go.")
        else:
            found[named[0]] = found[named[0]].model_copy(update={"waiver": waiver})
    return found, warnings
