"""The gate's rules. Each looks at some workloads of one metric, and makes at most one finding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from silcorr.baselines.gate import onsets
from silcorr.baselines.gate.estimated import EstimatedChange
from silcorr.baselines.gate.figures import FIGURES, OverallFigure, Paired, ratios
from silcorr.baselines.gate.policy import AccuracyBound, Thresholds
from silcorr.baselines.gate.results import Check, Finding, Severity, WorkloadChange
from silcorr.baselines.gate.side_by_side import NEW_PREDICTED, FourRuns, MetricOfFourRuns
from silcorr.baselines.noise import ShiftNoise, critical, margin
from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.analysis.comparison import largest
from silcorr.correlate.analysis.sampling.estimation import Estimate, SuiteFigures
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.noise import shift
from silcorr.correlate.data.records import finite

_SHOWN = 10
_ROUNDING = 1e-9
"""A change that equals its threshold, but for binary rounding, has not passed it."""
_TESTS = 3
"""The significance is shared by the rules on MAPE, on the total or the score, and on single workloads."""
_VISIBLE = 2.0
"""A change can be seen if it is this many standard errors of a figure on fixed measurements."""


@dataclass(frozen=True)
class _Change:
    """An overall figure of the old pairs and of the new."""

    old: Paired
    new: Paired
    before: float
    after: float
    margin: float
    """The change that noise could explain."""
    visible: float
    """The least change in the model that shows, once the reference's noise is averaged over all of its nights."""


@dataclass(frozen=True)
class Rules:
    """The rules, with the thresholds of one class of workloads.

    With `direction` -1 the rules on change look for improvements instead.
    """

    runs: FourRuns
    sides: MetricOfFourRuns
    thresholds: Thresholds
    significance: float
    estimated: Callable[[Mask], EstimatedChange | None] | None = None
    """With a subset: the suite's figures on some workloads, which take the place of the sample's own."""
    direction: int = 1

    def apply(self, check: Check, chosen: Mask) -> Finding | None:
        """Make a check on the chosen workloads."""
        sides, tolerance = self.sides, self.thresholds.tolerance
        match check.rule:
            case "missing":
                onset = onsets.missing(sides, chosen)
            case "failing_repeats":
                onset = onsets.failing_repeats(sides, chosen, self.significance)
            case "zero_prediction":
                onset = onsets.fallen_to_zero(sides, chosen, tolerance)
            case "zero_counter":
                onset = onsets.left_zero(sides, chosen, tolerance)
            case "target":
                return self._target(check, chosen)
            case _:
                among = np.flatnonzero(chosen[sides.common])
                if check.rule in FIGURES and len(among) and self.estimated and (change := self.estimated(chosen)):
                    return self._estimated(check, among, change)
                rule = self._workloads if check.rule == "workload_error" else self._overall
                return rule(check, among) if len(among) else None
        return self._finding(check, onset.severity, onset.message, onset.ids, sides=onset.sides) if onset else None

    def _target(self, check: Check, chosen: Mask) -> Finding | None:
        sides, target = self.sides, AccuracyBound.parse(check.target or "")
        if self.estimated and (change := self.estimated(chosen)):
            return self._estimated_target(check, target, change.after)
        ids = np.flatnonzero(chosen & sides.paired)
        predicted, measured = sides.values[NEW_PREDICTED:, ids]
        value = target.of(predicted, measured, self.thresholds.tolerance)
        found = f"it is {'undefined' if value is None else f'{value:,.6g}'} on {len(ids):,} pairs"
        numbers = {"after": value, "threshold": finite(target.bound)}
        if not target.is_met(value):
            worst = ids[largest(np.abs(percent_errors(predicted, measured)), _SHOWN)] if len(ids) else ids
            return self._finding(check, "fail", f"The target {check.target} is missed: {found}.", worst, **numbers)
        failed = (sides.attempts[NEW_PREDICTED:] > 0).all(axis=0) & np.isnan(sides.values[NEW_PREDICTED:]).any(axis=0)
        if not len(lost := np.flatnonzero(chosen & ~sides.paired & (sides.pinned | failed))):
            return None
        message = f"The target {check.target} may be missed: {found}, but {len(lost):,} more are missing or failed."
        return self._finding(check, "unproven", message, lost, **numbers)

    def _overall(self, check: Check, among: Indices) -> Finding | None:
        """A figure may change by its threshold or its noise. The model's own part may not use the reference's."""
        figure, threshold = FIGURES[check.rule], getattr(self.thresholds, check.rule)
        model, reference = self.sides.model, self.sides.reference
        old, new = self._pairs(among, reference.old, reference.new)
        if np.isnan(before := figure.size(old)):
            return None
        if np.isnan(figure.size(new)):
            lost = self.sides.common[among[np.minimum(*new) <= 0]]
            message = f"{figure.name} is no longer defined: {len(lost):,} values are not positive."
            return self._finding(check, "fail", message, lost, before=before) if self.direction > 0 else None
        whole = self._change(figure, among, old, new, model.noise, reference.noise)
        if self._rise(whole) > max(threshold, whole.margin) + _ROUNDING:
            return self._changed(check, among, whole, threshold, "")
        if not whole.margin:
            return None
        own = min((self._change(figure, among, *pairs, model.noise) for pairs in self._on_fixed(among)), key=self._rise)
        if self._rise(own) > max(threshold, own.margin) + _ROUNDING:
            return self._changed(check, among, own, threshold, " on fixed measurements, by the model's change alone")
        if self.direction < 0 or min(whole.margin, self._rise(whole) + whole.margin) <= threshold:
            return None
        message = (
            f"{figure.name} went from {whole.before:,.2f}% to {whole.after:,.2f}%. Noise could hide a rise of "
            f"{whole.margin:,.2f} points, and the threshold is {threshold:g}."
        )
        if whole.visible > threshold:
            message += f" Measure with less noise, or raise {check.rule}."
            return self._finding(check, "unproven", message, among[:0], **_numbers(whole, threshold))
        message += " The model's own change passes on fixed measurements." if own.margin <= threshold else ""
        return self._finding(check, "warn", message, among[:0], **_numbers(whole, threshold))

    def _estimated(self, check: Check, among: Indices, change: EstimatedChange) -> Finding | None:
        """As `_overall`, on the figures that a subset gives for the whole suite."""
        figure, threshold, sides = FIGURES[check.rule], getattr(self.thresholds, check.rule), self.sides
        name, pairs = check.rule.removesuffix("_rise"), self._pairs(among, sides.reference.old, sides.reference.new)
        before, after, alone = (getattr(own, name) for own in (change.before, change.after, change.model_alone))
        if None in (before, after, alone):
            return self._overall(check, among)
        sample = self._change(figure, among, *pairs, sides.model.noise, sides.reference.noise)
        whole = replace(sample, before=abs(before), after=abs(after))
        own = replace(self._change(figure, among, *pairs, sides.model.noise), before=abs(before), after=abs(alone))
        is_steady = not sides.reference.noise.moved(
            shift(sides.reference.old, sides.reference.new), self.significance
        ).any()
        for found in (whole, own) if is_steady else (whole,):
            if self._rise(found) > max(threshold, found.margin) + _ROUNDING:
                finding = self._changed(check, among, found, threshold, ", as estimated for the whole suite")
                # The model may have changed only where nothing was measured tonight.
                return finding.model_copy(update={"sides": ["model"] if alone != before else []})
        interval = change.after.interval(name)
        reach = max(interval.high - after if interval else np.inf, whole.margin)
        if self.direction < 0 or min(reach, self._rise(whole) + reach) <= threshold + _ROUNDING:
            return None
        message = f"{figure.name} is estimated to have gone from {whole.before:,.2f}% to {whole.after:,.2f}%."
        if not interval:
            return self._finding(check, "unproven", f"{message} Too few workloads were measured to tell.", among[:0])
        message += f" That may be off by {reach:,.2f} points, and the threshold is {threshold:g}."
        return self._finding(check, "warn", message, among[:0], **_numbers(replace(whole, margin=reach), threshold))

    def _estimated_target(self, check: Check, target: AccuracyBound, estimate: Estimate) -> Finding | None:
        """A target is met only if its whole interval is."""
        nothing = self.sides.common[:0]
        if target.figure not in SuiteFigures.model_fields or not (interval := estimate.interval(target.figure)):
            return self._finding(check, "unproven", f"The subset cannot show whether {check.target}.", nothing)
        values = getattr(estimate, target.figure), interval.low, interval.high
        is_met = [target.is_met(abs(value) if target.absolute else value) for value in values]
        if all(is_met) and not estimate.missing:
            return None
        message = (
            f"The target {check.target} {'may be' if is_met[0] else 'is'} missed: the estimate is {values[0]:,.2f}, "
            f"from {interval.low:,.2f} to {interval.high:,.2f}."
        )
        return self._finding(check, "unproven" if is_met[0] else "fail", message, nothing, after=values[0])

    def _changed(self, check: Check, among: Indices, change: _Change, threshold: float, how: str) -> Finding:
        figure = FIGURES[check.rule]
        noise = f", and noise explains up to {change.margin:.2f}" if change.margin else ""
        message = (
            f"{figure.name} {'rose' if self.direction > 0 else 'fell'} by {self._rise(change):,.2f} points, from "
            f"{change.before:,.2f}% to {change.after:,.2f}%{how}. The threshold is {threshold:g}{noise}."
        )
        # A rise is blamed on the workloads that pushed the new figure its way, a fall on those that drew the old back.
        sign = np.sign(figure.signed(*(change.new if self.direction > 0 else change.old)) or 0)
        parts = self.direction * sign * (figure.terms(*change.new) - figure.terms(*change.old))
        top = largest(parts, _SHOWN)
        ids = self.sides.common[among[top[parts[top] > 0]]]
        return self._finding(check, "fail", message, ids, **_numbers(change, threshold))

    def _change(self, figure: OverallFigure, among: Indices, old: Paired, new: Paired, *noises: ShiftNoise) -> _Change:
        """`noises` are the model's, and the reference's if that counts."""
        parts = [noise.of_sum(own, among) for noise, own in zip(noises, figure.slopes(old, new), strict=False)]
        explained = margin(self.significance / _TESTS, [part for side in parts for part in side])
        model, *reference = (sum(variance for variance, _ in side) for side in parts)
        # A shift holds the noise of two nights.
        visible = _VISIBLE * float(np.sqrt(model + sum(reference) / 2 / noises[-1].nights))
        is_inflated = figure is FIGURES["mape_rise"] and self.direction > 0
        inflation = _inflation(old, new, sum(noise.added for noise in noises)) if is_inflated else 0
        return _Change(old, new, figure.size(old), figure.size(new), explained + inflation, visible + inflation)

    def _rise(self, change: _Change) -> float:
        return self.direction * (change.after - change.before)

    def _workloads(self, check: Check, among: Indices) -> Finding | None:
        model, reference, tolerance = self.sides.model, self.sides.reference, self.thresholds.tolerance
        growth = self._growth(among, *self._pairs(among, reference.old, reference.new), model.noise, reference.noise)
        is_noisy = bool(model.noise.variance[among].any() or reference.noise.variance[among].any())
        if is_noisy:
            own = [self._growth(among, *pairs, model.noise) for pairs in self._on_fixed(among)]
            growth = np.maximum(growth, np.min(own, axis=0))
        if not growth.any():
            return None
        ids = self.sides.common[among[np.argsort(-growth, kind="stable")[: np.count_nonzero(growth)]]]
        amount = f"{tolerance.amount:g} points" if tolerance.unit == "%" else str(tolerance)
        message = (
            f"The error of {len(ids):,} of {len(among):,} workloads {'grew' if self.direction > 0 else 'shrank'} "
            f"by more than {amount}{' and beyond noise' if is_noisy else ''}."
        )
        severity: Severity = "fail" if self.thresholds.strict else "warn"
        return self._finding(check, severity, message, ids, threshold=tolerance.amount)

    def _growth(self, among: Indices, old: Paired, new: Paired, *noises: ShiftNoise) -> Floats:
        """How much each workload's error grew; zero where that is within the tolerance or the noise."""
        tolerance = self.thresholds.tolerance
        before, after = (np.abs(percent_errors(p, m) if tolerance.unit == "%" else p - m) for p, m in (old, new))
        growth = self.direction * (after - before)
        fired = growth > tolerance.amount * (1 + _ROUNDING) + 1e-14 * (100 if tolerance.unit == "%" else np.abs(new[1]))
        variance = np.sum([noise.variance[among] for noise in noises], axis=0)
        if fired.any() and variance.any():
            # Bonferroni: the more workloads are looked at, the further one may stray by chance.
            dof = np.min([noise.workload_dof()[among] for noise in noises], axis=0)
            limit = critical(self.significance / _TESTS / 2 / len(self.sides.common), dof)
            limit *= max(noise.widening for noise in noises)
            fired &= np.abs(shift(old[0] / old[1], new[0] / new[1])) >= limit * np.sqrt(variance)
        return np.where(fired, growth, 0)

    def _pairs(self, among: Indices, old: Floats, new: Floats) -> tuple[Paired, Paired]:
        """The old predictions and the new, against these measurements."""
        return (self.sides.model.old[among], old[among]), (self.sides.model.new[among], new[among])

    def _on_fixed(self, among: Indices) -> list[tuple[Paired, Paired]]:
        """The model's own change is the least of these three, which are the same unless the reference has moved."""
        old, new = self.sides.fixed
        return [self._pairs(among, *measured) for measured in ((old, old), (new, new), (old, new))]

    def _finding(self, check: Check, severity: Severity, message: str, ids: Indices, **more: Any) -> Finding:
        labels, sides = self.runs.labels(ids), self.sides
        shown = ids[:_SHOWN]
        with np.errstate(all="ignore"):
            errors = percent_errors(sides.values[::2, shown], sides.values[1::2, shown])
        return Finding(
            **dict(check),
            severity=severity if self.direction > 0 else "improved",
            message=message,
            workloads=labels,
            changes=[
                WorkloadChange(workload=label, before=finite(before), after=finite(after))
                for label, (before, after) in zip(labels, errors.T, strict=False)
            ],
            **more,
        )


def _numbers(change: _Change, threshold: float) -> dict[str, float | None]:
    return {
        "before": finite(change.before),
        "after": finite(change.after),
        "threshold": threshold,
        "noise": change.margin or None,
    }


def _inflation(old: Paired, new: Paired, added: float) -> float:
    """The rise in MAPE that is expected only because the new values are noisier than the old."""
    if not added:
        return 0.0
    from scipy.special import erfc

    deviation = np.maximum(ratios(old, new) * np.sqrt(2 * added), _ROUNDING)
    scaled = np.abs(percent_errors(*old)) / deviation  # the mean of a folded normal, less the size that it started from
    return float(np.mean(deviation * (np.exp(-(scaled**2)) / np.sqrt(np.pi) - scaled * erfc(scaled))))
