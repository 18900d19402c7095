"""Lays a baseline's two runs and a new night's two side by side, workload by workload."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from silcorr.baselines.gate.past_nights import Measured, past_references, steadied, steps
from silcorr.baselines.nights import Night, RunLabel
from silcorr.baselines.noise import MIN_DOF, ShiftNoise, critical, estimate_noise
from silcorr.baselines.snapshots import KeySet, KeySets, Snapshot
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.errors import IncomparableError, InputError, SilcorrError
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.noise import Sample, Spread, shift
from silcorr.correlate.data.readings import Readings, StrayReading
from silcorr.correlate.data.repeats import is_usable
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching import audit
from silcorr.correlate.matching.alignment import Alignment, Matching, align
from silcorr.correlate.matching.conversions import ScaledMetric, conversion, has_metric
from silcorr.correlate.matching.pairing import is_pair

OLD_PREDICTED, OLD_MEASURED, NEW_PREDICTED, NEW_MEASURED = range(4)
_ERRATIC_CHANCE = 0.01
"""An erratic workload has changed only if its own scatter would explain the shift less often than this."""
_ABSENT = ScaledMetric("")  # which no run has
_DESCRIBED_BY = (NEW_PREDICTED, NEW_MEASURED, OLD_PREDICTED, OLD_MEASURED)


@dataclass(frozen=True)
class SideShift:
    """The model's or the reference's values of the common workloads, in the baseline and now.

    A workload whose erratic readings could explain its shift has its steadier value as both.
    """

    old: Floats
    new: Floats
    noise: ShiftNoise
    of_repeats: float | None
    """The noise of one of tonight's results, in percent."""


@dataclass(frozen=True)
class MetricOfFourRuns:
    """One metric of the four runs. Workloads are known by their ids in the alignment."""

    metric: str
    unit: str
    values: Floats
    """A row for each run and a column for each id; NaN where there is no usable result."""
    pinned: Mask
    """The baseline's pairs."""
    paired: Mask
    """The new pairs."""
    common: Indices
    """The ids that are both, in the order of each `SideShift`."""
    model: SideShift
    reference: SideShift
    fixed: tuple[Floats, Floats]
    """The reference's old and new values, steadied by its other nights. The model's own change is judged on these."""
    farthest: Floats
    """As `values`: the size of the largest reading."""
    attempts: Indices
    """As `values`: how many results there are, usable or not."""
    failures: Indices
    strays: list[StrayReading]
    warnings: list[str]


class FourRuns:
    """A baseline's predictions and measurements, then the new ones, with their workloads numbered alike."""

    def __init__(self, runs: Sequence[Run], matching: Matching) -> None:
        self.runs, self.matching = runs, matching
        infos = [run.info for run in runs]
        self.warnings = audit.check_descriptions(infos[NEW_PREDICTED], infos[NEW_MEASURED], matching.allow_mismatch)
        designs = dict.fromkeys(info.design for info in infos if info.design)
        if len(designs) > 1 and not matching.allow_mismatch:
            raise IncomparableError(
                f"The baseline and the new runs are of unlike designs, {' and '.join(map(repr, designs))}. "
                f"Pin a baseline for each design, or add {flag('--allow-mismatch')}."
            )
        self._alignment = whole = align(runs, matching)
        self._key_sets = KeySets(runs[NEW_PREDICTED], whole.names)
        self.count = whole.count
        self.warnings += whole.warnings
        if whole.shared(NEW_PREDICTED, NEW_MEASURED).any():
            self.warnings += audit.check_keys(Alignment(runs[2:], whole.names, whole.ids[2:], whole.count, []))

    def labels(self, ids: Indices) -> list[str]:
        """The keys of some pairs, as the new predictions spell them, or else the old."""
        return self._alignment.labels(ids, (NEW_PREDICTED, OLD_PREDICTED))

    def named(self, label: str) -> Mask:
        """The workloads that go by that label in any of the runs. The parts of a key may come in any order."""
        found = np.zeros(self.count, dtype=bool)
        for run, ids in zip(self.runs, self._alignment.ids, strict=True):
            if key := _parse_label(label, run.info.key):
                found[ids[np.all([run.workloads[name] == value for name, value in key.items()], axis=0)]] = True
        return found

    def where(self, condition: str, owner: str) -> Mask:
        """The workloads whose features meet a condition. `owner` says, for a message, whose condition it is."""
        try:
            return self._alignment.holds(Expression.parse(condition, self._alignment.feature_names()), _DESCRIBED_BY)
        except SilcorrError as error:
            raise InputError(
                f"In the gate's {owner}: {error.message} If it is for another baseline, set its `baseline`."
            ) from error

    def cross(self, metric: str, past: Sequence[tuple[Night, Snapshot]], significance: float) -> MetricOfFourRuns:
        """One metric of all four runs, with each side's noise. A new run that lacks it has no results."""
        unit, readings, warnings = self._readings(metric)
        screened = [
            Readings.of(run, own.metric, ids, self.count, own.factor)
            for run, ids, own in zip(self.runs, self._alignment.ids, readings, strict=True)
        ]
        values = np.array([own.sample.values for own in screened])
        pinned, paired = is_pair(values[::2], values[1::2])
        common = np.flatnonzero(pinned & paired)
        if paired.any():
            warnings += audit.check_values(metric, values[NEW_PREDICTED, paired], values[NEW_MEASURED, paired])
        history = past_references(past, self._keys(common), self.matching) if past else []
        model = _side(screened[OLD_PREDICTED], screened[NEW_PREDICTED], common, [], is_model=True)
        is_model = self.runs[NEW_MEASURED].info.source == "model"
        reference = _side(screened[OLD_MEASURED], screened[NEW_MEASURED], common, history, is_model=is_model)
        before, now = (RunLabel.of(self.runs[run].info) for run in (OLD_MEASURED, NEW_MEASURED))
        nights = Measured(before, reference.old), Measured(now, reference.new)
        fixed = reference.old, reference.new
        if (model.old != model.new).any():
            fixed = steadied(*nights, history, reference.noise, significance)
        strays, farthest = [], np.zeros_like(values)
        for own, sizes in zip(screened, farthest, strict=True):
            np.maximum.at(sizes, own.ids, np.abs(own.values))
            named, doubts = own.strays(common)
            strays += [stray for stray in named if stray not in strays]  # both nights may have one run
            warnings += doubts
        attempts, failures = np.stack([self._attempts(run, own.metric) for run, own in enumerate(screened)], axis=1)
        return MetricOfFourRuns(
            metric,
            unit,
            values,
            pinned,
            paired,
            common,
            model,
            reference,
            fixed,
            farthest,
            attempts,
            failures,
            strays,
            warnings,
        )

    def snapshot(self, sides: MetricOfFourRuns) -> Snapshot:
        """The new pairs of a metric, to be recorded."""
        ids = np.flatnonzero(sides.paired)
        return Snapshot(self._keys(ids), sides.unit, *sides.values[NEW_PREDICTED:, ids])

    def _keys(self, ids: Indices) -> KeySet:
        return self._key_sets.of(self._alignment.rows(NEW_PREDICTED)[ids])

    def _readings(self, metric: str) -> tuple[str, list[ScaledMetric], list[str]]:
        infos = [run.info for run in self.runs]
        old = conversion(infos[OLD_PREDICTED], infos[OLD_MEASURED], metric, self.matching.clock_hz)
        lacking = [info for info in infos[NEW_PREDICTED:] if not has_metric(info, metric)]
        if lacking:
            warnings = [f"Run {info.name!r} has no metric {metric!r}, which the baseline has." for info in lacking]
            return old.unit, [old.predicted, old.measured, _ABSENT, _ABSENT], warnings
        new = conversion(infos[NEW_PREDICTED], infos[NEW_MEASURED], metric, self.matching.clock_hz)
        if new.unit != old.unit:
            raise IncomparableError(
                f"{metric} is in {old.unit or 'no stated unit'} in the baseline but in {new.unit or 'no stated unit'} "
                "in the new runs. Ingest them with the baseline's unit, or pin them."
            )
        return old.unit, [old.predicted, old.measured, new.predicted, new.measured], list(new.warnings)

    def _attempts(self, run: int, metric: str) -> Indices:
        """For each id, how many results a run has, and how many of them are not usable."""
        rows = self.runs[run].metric_rows(metric)
        ids = self._alignment.ids[run][self.runs[run].results["workload"].to_numpy()[rows]]
        return np.array(
            [np.bincount(own, minlength=self.count) for own in (ids, ids[~is_usable(self.runs[run], rows)])]
        )


def _side(before: Readings, after: Readings, common: Indices, past: Sequence[Measured], *, is_model: bool) -> SideShift:
    old, new = before.sample.take(common), after.sample.take(common)
    of_repeats = new.spread.percent
    # What changes from night to night in a model, or in a reference whose repeats are all equal, has been edited.
    is_exact = is_model or (new.spread.is_general and not new.spread.variance.any())
    # Where most workloads are erratic, that is the run's noise.
    was_erratic, is_erratic = (
        own & (2 * own.sum() < len(own)) for own in (before.erratic[common], after.erratic[common])
    )
    # A model that has turned noisier has got worse, so that excuses nothing.
    if is_model and old.spread.is_general:
        is_erratic = is_erratic & (is_erratic.sum() == 1)  # one may be a stray reading
        new = replace(new, spread=_without(new.spread, ~is_erratic))
    # An erratic workload would swing the overall figures, and its variance would excuse the others' changes.
    held = was_erratic | is_erratic
    if held.any():
        errors = np.sqrt(sum(sample.spread.variance * sample.median_variance() for sample in (old, new)))
        held &= np.abs(shift(old.values, new.values)) <= critical(_ERRATIC_CHANCE, MIN_DOF) * errors
        steadier = np.where(was_erratic & ~is_erratic, new.values, old.values)
        old, new = (
            Sample(np.where(held, steadier, own.values), own.repeats, _without(own.spread, erratic))
            for own, erratic in ((old, was_erratic), (new, is_erratic))
        )
    noise = estimate_noise(old, new, [] if is_exact else steps(past), is_model=is_model)
    return SideShift(old.values, new.values, noise, of_repeats)


def _without(spread: Spread, workloads: Mask) -> Spread:
    return Spread(np.where(workloads, 0, spread.variance), np.where(workloads, 0, spread.dof))


def _parse_label(label: str, names: Sequence[str]) -> dict[str, str] | None:
    """The key that a label such as ``m=128, n=64`` stands for, if it gives each of the names."""
    if len(names) == 1:
        return {names[0]: label.strip()}
    _, *parts = re.split(rf"(?:^|,)\s*({'|'.join(map(re.escape, names))})\s*=", label, flags=re.IGNORECASE)
    key = {
        text_columns.require_name("key", name, names): value.strip()
        for name, value in zip(parts[::2], parts[1::2], strict=True)
    }
    return key if len(key) == len(names) else None
