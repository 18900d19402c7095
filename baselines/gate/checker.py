"""Makes the checks that the gate's policy asks for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import numpy as np

from silcorr.baselines.gate.changes import metric_change
from silcorr.baselines.gate.estimated import EstimatedChange
from silcorr.baselines.gate.members import AtGroups, Membership
from silcorr.baselines.gate.onsets import applicable
from silcorr.baselines.gate.policy import GatePolicy, Rule, Thresholds
from silcorr.baselines.gate.results import Check, Finding, MetricChange
from silcorr.baselines.gate.rules import Rules
from silcorr.baselines.gate.side_by_side import FourRuns, MetricOfFourRuns
from silcorr.baselines.gate.waivers import Waivers
from silcorr.baselines.nights import Night, Pin, RunPair
from silcorr.baselines.snapshots import Snapshot
from silcorr.baselines.subsets.estimating import Estimator, LoadedSubset
from silcorr.baselines.worklist.gating import reopened_finding
from silcorr.baselines.worklist.results import FollowedGap
from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.analysis.scores import geomean
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.readings import StrayReading
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.selection import Selected

_CHANGE_RULES: tuple[Rule, ...] = ("mape_rise", "total_error_rise", "workload_error")


class GateOptions(Record):
    """What to gate and how."""

    policy: GatePolicy = GatePolicy()
    tolerance: Tolerance = Tolerance()
    """Where the policy gives none."""
    strict: bool = False
    """Fail on one workload's growth, whatever the policy says."""


@dataclass(frozen=True)
class GateInput:
    """Everything that the gate looks at."""

    baseline: Pin
    pair: RunPair
    selected: Selected
    """The baseline's predictions and measurements, then the new ones, with its correction applied.

    With no metrics, every metric of the baseline is gated.
    """
    past: Sequence[tuple[Night, Mapping[str, Snapshot]]]
    now: datetime
    made: Mapping[str, datetime] = field(default_factory=dict)
    """When each new run that ought to be tonight's was made, by its name."""
    reopened: Mapping[str, Sequence[FollowedGap]] = field(default_factory=dict)
    """For each metric whose worklist is checked."""
    subset: LoadedSubset | None = None


class Checker:
    """Makes the checks that the policy asks for, and gathers what they find."""

    def __init__(self, case: GateInput, options: GateOptions, runs: FourRuns, estimator: Estimator | None) -> None:
        self._estimator = estimator
        self._case, self._options, self._runs, self._policy = case, options, runs, options.policy
        name = case.baseline.name
        waivers = partial(Waivers, self._policy.waivers, name, today=case.now.date())
        self._members: tuple[Membership, Waivers] | None = None
        if (rolled := case.selected.rolled) and (members := case.selected.members):
            membership = Membership(rolled, FourRuns(members.runs, members.matching))
            self._members = membership, waivers(membership)
        self._waivers = waivers(AtGroups(runs, self._members[0].runs) if self._members else runs)
        self._classes = {
            label: (limits, runs.where(limits.where, f"class {label!r}"))
            for label, limits in self._policy.classes.items()
            if limits.baseline in (None, name)
        }
        self._everything = np.ones(runs.count, dtype=bool)
        self.checks: list[Check] = []
        self.findings: list[Finding] = []
        self.improvements: list[Finding] = []
        self.strays: list[StrayReading] = []
        self.metrics: dict[str, MetricChange] = {}
        self.snapshots: dict[str, Snapshot] = {}
        unused = (self._members[1] if self._members else self._waivers).warnings
        self.warnings = [*runs.warnings, *unused, *self._idle_overrides()]

    def check_age(self) -> None:
        """Fail on runs that are too old: a selector finds last night's when tonight's were never made."""
        limit, made = self._policy.max_age_hours, self._case.made
        if limit is None:
            return

        def too_old(check: Check, chosen: Mask) -> Finding | None:
            if not made:
                return None
            oldest = min(made, key=made.__getitem__)
            age = (self._case.now - made[oldest]).total_seconds() / 3600
            message = f"Run {oldest!r} is {age:,.1f} hours old. The limit is {limit:g}."
            found = Finding(**dict(check), severity="fail", message=message, after=age, threshold=limit)
            return found if age > limit else None

        self._make(Check(rule="max_age"), too_old)

    def check_metric(self, metric: str) -> None:
        """Apply every rule to one metric: to each class, and to the workloads that are in none."""
        past = [(night, snapshots[metric]) for night, snapshots in self._case.past if metric in snapshots]
        sides = self._runs.cross(metric, past, self._policy.significance)
        self.warnings += sides.warnings
        self.strays += sides.strays
        thresholds, earlier = self._thresholds(metric), len(self.findings)
        rules = self._rules(sides, thresholds)
        self._check_missing(rules)
        incomplete = self._check_members(metric)
        for rule in applicable(sides):
            self._make(Check(rule=rule, metric=metric), rules.apply)
        rest = self._everything.copy()
        for label, (limits, members) in self._classes.items():
            if limits.metric is None or find_name(limits.metric, [metric]):
                rest &= ~members
                class_rules = self._rules(sides, thresholds.overridden(limits))
                self._check_change(class_rules, label, members)
                self._check_targets(class_rules, label, members, limits.targets)
        self._check_change(rules, None, rest)
        self._check_targets(rules, None, self._everything, self._policy.targets_of(metric))
        at_fault = [side for finding in self.findings[earlier:] for side in finding.sides]
        self.metrics[metric] = metric_change(sides, thresholds.tolerance, self._policy.significance, at_fault)
        if self._estimator and (change := EstimatedChange.of(self._estimator, metric)):
            estimates = {"estimate_before": change.before, "estimate": change.after}
            self.metrics[metric] = self.metrics[metric].model_copy(update=estimates)
        if self._members:
            common = sides.values[:, sides.common]
            scores = {"geomean_before": geomean(*common[:2]), "geomean_after": geomean(*common[2:])}
            self.metrics[metric] = self.metrics[metric].model_copy(update=scores | {"incomplete": incomplete})
        # In a trend, a group that lacks a member would pass for a change of accuracy.
        if sides.paired.any() and (snapshot := self._runs.snapshot(sides).without(incomplete)):
            self.snapshots[metric] = snapshot

    def _thresholds(self, metric: str) -> Thresholds:
        return self._policy.thresholds(metric, self._options.tolerance, self._case.selected.tolerance(metric))

    def _check_members(self, metric: str) -> list[str]:
        """Fail on the members that a roll-up has lost, and give the labels of their groups."""
        if not self._members:
            return []
        members, waivers = self._members
        self.checks.append(check := Check(rule="missing_members", metric=metric))
        self.findings += waivers.apply(check, np.ones(members.count, dtype=bool), members.missing)
        lost, added = members.changes(metric)
        self.warnings += members.about_added(added)
        return members.groups_of(lost)

    def check_unpinned(self, metric: str) -> None:
        """Watch a counter that the baseline could not hold, because all of its measurements were zero."""
        try:
            sides = self._runs.cross(metric, [], self._policy.significance)
        except IncomparableError:  # the pin has said that it leaves this metric out
            return
        if "zero_counter" in applicable(sides):
            limits = self._thresholds(metric)
            suits = limits.tolerance.unit in ("%", sides.unit)
            rules = self._rules(sides, limits if suits else Thresholds(Tolerance()))
            self._make(Check(rule="zero_counter", metric=metric), rules.apply)

    def check_reopened(self, metric: str) -> None:
        """Fail on the gaps of a metric's worklist that are reopened."""
        gaps = self._case.reopened[metric]
        self._make(Check(rule="reopened_gap", metric=metric), lambda check, _: reopened_finding(check, gaps))

    def _make(self, check: Check, rule: Callable[[Check, Mask], Finding | None], chosen: Mask | None = None) -> None:
        self.checks.append(check)
        self.findings += self._waivers.apply(check, self._everything if chosen is None else chosen, rule)

    def _rules(self, sides: MetricOfFourRuns, thresholds: Thresholds) -> Rules:
        thresholds.tolerance.check(sides.metric, sides.unit)
        in_force = replace(thresholds, strict=thresholds.strict or self._options.strict)
        return Rules(self._runs, sides, in_force, self._policy.significance, self._estimated(sides))

    def _estimated(self, sides: MetricOfFourRuns) -> Callable[[Mask], EstimatedChange | None] | None:
        if not (estimator := self._estimator):
            return None
        made: dict[bytes, EstimatedChange | None] = {}

        def on(chosen: Mask) -> EstimatedChange | None:
            """None for full runs, whose own figures are known."""
            if (key := chosen.tobytes()) not in made:
                others = np.flatnonzero(~chosen & np.isfinite(sides.values[::2]).any(axis=0))
                change = EstimatedChange.of(estimator, sides.metric, self._runs.labels(others))
                made[key] = None if change and change.before.actual and change.after.actual else change
            return made[key]

        return on

    def _check_missing(self, rules: Rules) -> None:
        check = Check(rule="missing", metric=rules.sides.metric)
        if len(rules.sides.common):
            self._make(check, rules.apply)
        else:  # no waiver makes a pass of nothing
            self.checks.append(check)
            self.findings += filter(None, [rules.apply(check, self._everything)])

    def _check_change(self, rules: Rules, label: str | None, chosen: Mask) -> None:
        if chosen[rules.sides.common].any():
            for rule in (*_CHANGE_RULES, "geomean_error_rise") if self._members else _CHANGE_RULES:
                check = Check(rule=rule, metric=rules.sides.metric, workload_class=label)
                self._make(check, rules.apply, chosen)
                self.improvements += filter(None, [replace(rules, direction=-1).apply(check, chosen)])

    def _check_targets(self, rules: Rules, label: str | None, chosen: Mask, targets: Sequence[str] | None) -> None:
        for target in dict.fromkeys(targets or ()):
            check = Check(rule="target", metric=rules.sides.metric, workload_class=label, target=target)
            self._make(check, rules.apply, chosen)

    def _idle_overrides(self) -> Iterator[str]:
        """Warnings of overrides that apply to nothing, which a typing slip would otherwise hide."""
        pin = self._case.baseline
        for metric in (*self._policy.metrics, *(limits.metric for limits, _ in self._classes.values())):
            if metric and not find_name(metric, pin.metrics):
                yield f"The policy has limits for {metric!r}, which is not a metric of baseline {pin.name!r}."
        for label, (_, members) in self._classes.items():
            if not members.any():
                yield f"No workload is in the policy's class {label!r}."
