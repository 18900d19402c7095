"""Design questions: what a change to a model's parameters does to a set of workloads."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from silcorr.correlate.analysis.comparison import largest
from silcorr.correlate.analysis.targets import Target, TargetOutcome, check_target, shares_of_total
from silcorr.correlate.analysis.tuning.space import Dimension, Level, as_text
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.identity import Difference, differences
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.data.progress import track
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import RunMeta
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.matching.kinds import PER_TIME, kind_of
from silcorr.hw.models.predictor import Predictor
from silcorr.hw.models.protocol import DURATIONS, Prediction
from silcorr.hw.models.setup import metric_units, scaled_along
from silcorr.hw.models.totals import RATES, Totalling, Totals

MAX_POINTS = 10_000
_NEGLIGIBLE = 0.005
"""In percent: a parameter that changes the total by less has no effect."""
_ALIKE = 1.01
"""A workload is faster or slower only beyond this factor."""
_EXAMPLES = 5


class TargetReport(Result):
    """Whether a design, or a run, meets its targets."""

    device: str | None = None
    run: str | None = None
    verdict: Literal["pass", "fail"]
    targets: list[TargetOutcome]
    totals: Totals | None = None
    """For a design."""


class SweepPoint(Record):
    """One design of a sweep."""

    settings: dict[str, str]
    totals: Totals
    speedup: float
    """Over the design before the sweep changed it."""
    meets_targets: bool | None


class Sweep(Result):
    """Every combination of some parameters' values."""

    device: str
    base: Totals
    points: list[SweepPoint]
    failed: list[dict[str, str]]
    """The designs that lost some workload's result."""


class WorkloadSpeedup(Record):
    """One workload on two designs."""

    workload: str
    design: float
    baseline: float
    speedup: float


class Versus(Result):
    """A design against a baseline. A speed-up above 1 means that the design is faster."""

    design: str
    baseline: str
    differences: list[Difference]
    """The parameters in which they differ; `left` is the design's value."""
    speedup: float
    geometric_mean: float
    workloads: int
    faster: int
    slower: int
    design_totals: Totals
    baseline_totals: Totals
    best: list[WorkloadSpeedup]
    worst: list[WorkloadSpeedup]


class ParameterEffect(Record):
    """How a total answers to one parameter. Changes are in percent, and None where the parameter is on a bound."""

    name: str
    value: float
    unit: str
    lowered: float | None
    raised: float | None
    elasticity: float
    """The percentage by which the total changes for each percent of the parameter."""
    tried: list[float]
    """The lowered and the raised value. A bound may hold one nearer than the step, or a whole number further."""


class ChoiceEffect(Record):
    """The change in a total, in percent, from another choice or the other side of a switch. None if that fails."""

    name: str
    value: str
    change: float | None


class Sensitivity(Result):
    """Parameters, the most influential first."""

    device: str
    metric: str
    total: float
    """Of that metric, before any change."""
    step: float
    parameters: list[ParameterEffect]
    no_effect: list[str]
    choices: list[ChoiceEffect]


def check_targets(model: Predictor, targets: Sequence[str]) -> TargetReport:
    """Hold the predictions to targets. A workload without a prediction misses them: it may be the slow one."""
    totals = Totalling(model).base
    outcomes = [_outcome(target, model, model.first) for target in targets]
    verdict: Literal["pass", "fail"] = "pass" if all(each.met for each in outcomes) else "fail"
    report = TargetReport(device=model.label, verdict=verdict, targets=outcomes, totals=totals)
    return report.warned(list(model.first.warnings))


def sweep(
    model: Predictor, vary: Mapping[str, Sequence[str]], held: Sequence[str], metric: str | None, targets: Sequence[str]
) -> Sweep:
    """The totals at every combination of the values. The `held` parameters do not scale with them."""
    if not 0 < (size := math.prod(map(len, vary.values())) if vary else 0) <= MAX_POINTS:
        example = flag("--vary", "cores=96,128")
        raise InputError(f"A sweep has 1 to {MAX_POINTS:,} points, not {size:,}. Give values like {example}.")
    known = model.setting({name: values[0] for name, values in vary.items()})
    varied = [require_name("parameter", name, known) for name in vary]
    if len(set(varied)) < len(varied):
        raise InputError(f"A parameter is named twice among {', '.join(vary)}. Give it one {flag('--vary')}.")
    kept = {own: model.start[own] for own in (require_name("parameter", name, known) for name in held)}
    settings = [model.setting(kept | dict(zip(varied, own, strict=True))) for own in itertools.product(*vary.values())]
    totalling, points, warnings = _totalling(model, metric), [], list(model.first.warnings)
    failed: list[dict[str, str]] = []
    scaled = [n for n, old in model.start.items() if n not in varied and any(own[n] != old for own in settings)]
    warnings += scaled_along(scaled)

    def meets(prediction: Prediction) -> bool | None:
        met = [_outcome(target, model, prediction).met for target in targets]
        return all(met) if met else None

    meets(model.first)  # so that a mistyped target costs no sweep
    for setting, prediction in zip(track(settings, "Sweeping"), model.predict(settings), strict=True):
        spelt = model.spelt(setting)
        changed = {name: spelt[name] for name in varied}
        if whole := totalling.of(prediction):
            speedup = float(totalling.speedup(totalling.base.duration, whole.duration))
            points.append(SweepPoint(settings=changed, totals=whole, speedup=speedup, meets_targets=meets(prediction)))
        else:
            warnings += [] if failed else [_lost("Some designs", prediction)]
            failed.append(changed)
    return Sweep(device=model.label, base=totalling.base, points=points, failed=failed, warnings=warnings)


def versus(design: Predictor, baseline: Predictor) -> Versus:
    """Compare two designs on the workloads that both can run."""
    lead = Totalling(baseline)
    ours, theirs = (
        each.first.metrics[require_name("predicted metric", lead.asked, each.first.metrics)]
        for each in (design, baseline)
    )
    ratios = np.where((ours > 0) & (theirs > 0), lead.speedup(theirs, ours), np.nan)
    if not len(common := np.flatnonzero(np.isfinite(ratios))):
        raise InputError("The two designs have no predicted workload in common.")
    whole, base = (Totalling(each, lead.asked, np.isfinite(ratios)).base for each in (design, baseline))
    left_out = [f"{len(ratios) - len(common):,} workloads are left out, as a design has no positive result for them."]

    def examples(order: Floats) -> list[WorkloadSpeedup]:
        rows = common[largest(order[common], _EXAMPLES)]
        return [
            WorkloadSpeedup(workload=label, design=ours[row], baseline=theirs[row], speedup=ratios[row])
            for row, label in zip(rows, design.workloads.run.labels(rows), strict=True)
        ]

    left, right = (RunMeta(name=own.name, source="model", config=own.spelt(own.start)) for own in (design, baseline))
    return Versus(
        design=design.label,
        baseline=baseline.label,
        differences=differences(left, right, ()),
        speedup=float(lead.speedup(base.duration, whole.duration)),
        geometric_mean=np.exp(np.log(ratios[common]).mean()),
        workloads=len(common),
        faster=np.count_nonzero(ratios > _ALIKE),
        slower=np.count_nonzero(ratios < 1 / _ALIKE),
        design_totals=whole,
        baseline_totals=base,
        best=examples(ratios),
        worst=examples(-ratios),
    ).warned([*design.first.warnings, *baseline.first.warnings, *left_out * (len(common) < len(ratios))])


def sensitivity(model: Predictor, metric: str | None, step: float) -> Sensitivity:
    """Move each number by `step` percent or to its next value, with those that scale with it, and try each choice."""
    totalling, warnings, axes = _totalling(model, metric), list(model.first.warnings), model.dimensions()
    moves = [(axis.name, level) for axis in axes for level in axis.neighbours(step)]
    predictions = model.predict([model.setting(dict([move])) for move in moves])
    changes: dict[str, dict[Level, float | None]] = {axis.name: {} for axis in axes}
    for (name, level), prediction in zip(track(moves, "Varying parameters"), predictions, strict=True):
        whole = totalling.of(prediction)
        changes[name][level] = 100 * (whole.duration / totalling.base.duration - 1) if whole else None
        warnings += [] if whole else [_lost(f"{name} = {as_text(level)}", prediction)]
    effects, choices, idle = [], [], []
    for axis, own in zip(axes, changes.values(), strict=True):
        if all(change is not None and abs(change) < _NEGLIGIBLE for change in own.values()):
            idle += [axis.name] if own or axis.ordered else []
        elif axis.ordered:
            effects.append(_effect(axis, own))
        else:
            choices += [ChoiceEffect(name=axis.name, value=as_text(level), change=own[level]) for level in own]
    return Sensitivity(
        device=model.label,
        metric=totalling.metric,
        total=totalling.base.duration,
        step=step,
        parameters=sorted(effects, key=lambda effect: -abs(effect.elasticity)),
        choices=sorted(choices, key=lambda effect: -abs(effect.change or 0)),
        no_effect=idle,
        warnings=warnings,
    )


def _totalling(model: Predictor, metric: str | None) -> Totalling:
    if not (found := Totalling(model, metric)).base.duration:
        raise InputError(
            f"The total {found.metric} is zero, so no change has a ratio. Choose another {flag('--metric')}."
        )
    return found


def _lost(what: str, prediction: Prediction) -> str:
    return " ".join([f"{what} lost results.", *prediction.warnings[-1:]])


def _effect(axis: Dimension, changes: Mapping[Level, float | None]) -> ParameterEffect:
    value = float(axis.start)
    known = {float(level): change for level, change in changes.items() if change is not None} | {value: 0.0}
    low, high = min(known), max(known)
    return ParameterEffect(
        name=axis.name,
        value=value,
        unit=axis.unit,
        lowered=known[low] if low < value else None,
        raised=known[high] if high > value else None,
        elasticity=(known[high] - known[low]) / (100 * (high - low) / abs(value)) if value and high > low else 0,
        tried=[low, high],
    )


def _outcome(text: str, model: Predictor, prediction: Prediction) -> TargetOutcome:
    """Check a target. A workload that takes no time has no result."""
    target, units = Target.parse(text), metric_units(prediction)
    if target.metric.casefold() == "energy" and "energy" not in units:
        raise InputError(
            "A target on energy needs a device that states energy_per_flop, energy_per_byte and static_power, or a "
            "simulator that gives it."
        )
    # The workloads' run may hold measurements, which must not stand in for a metric that the model lacks.
    known = {name: name for name in units} | ({"latency": "time"} if "time" in units else {})
    metric = known[require_name("metric", target.metric, known)]
    durations = prediction.duration if next(iter(units)) in DURATIONS else None
    values = prediction.metrics[metric] * (1 if durations is None else np.where(durations <= 0, np.nan, 1))
    if target.is_total:
        kind = PER_TIME if metric in RATES else kind_of(metric, Metric(unit=units[metric]), model.kinds)
        if (shares := shares_of_total(target, kind, model.workloads.calls(), durations)) is None:
            raise InputError(
                f"A rate's total is over the time of all the workloads. Choose them with {flag('--where')}, not in "
                "the target, and let the model give time or cycles."
                if kind == PER_TIME
                else f"{metric} is a rate, which does not add up. Write the target without 'total'."
            )
        values = values * shares
    return check_target(model.workloads.run, text, {target.metric: (values, units[metric])})
