"""The gate: judges a new pair of runs against a baseline, by a policy."""

import shlex
from collections.abc import Mapping, Sequence
from typing import get_args

from silcorr.baselines.cause import name_cause
from silcorr.baselines.counters import MovedCounter, moved_counters
from silcorr.baselines.gate.checker import Checker, GateInput, GateOptions
from silcorr.baselines.gate.estimated import NEW, OLD
from silcorr.baselines.gate.results import Differences, Finding, GateResult, MetricChange, Severity
from silcorr.baselines.gate.side_by_side import FourRuns
from silcorr.baselines.nights import SIDES, Verdict
from silcorr.baselines.snapshots import Snapshot
from silcorr.correlate.data.identity import differences
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.data.units import format_clock
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.conversions import comparable_metrics, has_metric
from silcorr.correlate.matching.selection import Selected

_STATED = ("source", "design", "revision", "model", "version")


def gate(case: GateInput, options: GateOptions) -> tuple[GateResult, dict[str, Snapshot]]:
    """The verdict, and the new pairs of each metric for the record."""
    pin, selected = case.baseline, case.selected
    runs, matching = selected.runs, (selected.members or selected).matching
    estimator = case.subset.beside(runs, selected.matching) if case.subset else None
    if estimator:  # what the subset leaves out is not missing
        runs = [runs[0], estimator.narrowed(OLD[1], also_in=NEW), *runs[2:]]
    checker = Checker(case, options, FourRuns(runs, selected.matching), estimator)
    checker.check_age()
    for name in dict.fromkeys(require_name("pinned metric", m, pin.metrics) for m in selected.metrics or pin.metrics):
        if pin.rolls_up or not selected.rolled or has_metric(runs[0].info, name):  # else the roll-up has said why not
            checker.check_metric(name)
    for name in case.reopened:
        checker.check_reopened(name)
    if not selected.metrics and not pin.chosen_metrics:
        for name in comparable_metrics(runs[0].info, runs[1].info):
            if name not in pin.metrics:
                checker.check_unpinned(name)
    findings = checker.findings
    if options.policy.allow_unproven:
        findings = [f.model_copy(update={"severity": "warn"}) if f.severity == "unproven" else f for f in findings]
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    infos = [run.info for run in runs]
    sides = {side for finding in findings for side in finding.sides}
    sides |= {side for side in SIDES for change in checker.metrics.values() if getattr(change, side).moved}
    result = GateResult(
        **dict(case.pair),
        verdict=_verdict(findings),
        cause=name_cause(sides),
        findings=findings,
        improvements=checker.improvements,
        checks=checker.checks,
        metrics=checker.metrics,
        moved_counters=_moved_counters(selected, checker.metrics),
        differences=Differences(
            model=differences(infos[0], infos[2], _STATED), reference=differences(infos[1], infos[3], _STATED)
        ),
        strays=checker.strays,
        baseline=pin,
        pin_command=_pin_command(case, matching),
    )
    if estimator:
        result = result.warned(estimator.warnings({name: own.estimate for name, own in checker.metrics.items()}, NEW))
    result = result.restating([f"{each.title}: {each.message}" for each in findings if each.severity == "warn"])
    return result.warned(selected.warnings + checker.warnings), checker.snapshots


def _moved_counters(selected: Selected, metrics: Mapping[str, MetricChange]) -> list[MovedCounter]:
    """The first metric leads, and the others may be its counters."""
    if not (name := next(iter(metrics), None)):
        return []
    sides = {side: getattr(metrics[name], side) for side in SIDES}
    return moved_counters(selected, name, {side: change.part or 0 for side, change in sides.items() if change.moved})


def _verdict(findings: Sequence[Finding]) -> Verdict:
    severities = {finding.severity for finding in findings}
    return "fail" if "fail" in severities else "unproven" if "unproven" in severities else "pass"


def _pin_command(case: GateInput, matching: Matching) -> str:
    pin, pair = case.baseline, case.pair
    words = ["silcorr", "baseline", "pin", pin.name, pair.predicted.name, pair.measured.name]
    words += [word for metric in pin.chosen_metrics for word in ("--metric", metric)]
    words += [word for name in matching.on for word in ("--on", name)]
    words += ["--where", pin.where] if pin.where else []
    words += ["--suite", pin.suite] if pin.suite else []
    words += [word for name in pin.rollup for word in ("--rollup", name)]
    words += ["--weight", pin.weight] if pin.weight else []
    words += ["--times", pin.times] if pin.times else []
    words += [word for path in pin.weights_from for word in ("--weights", path)]
    words += ["--correction", pin.correction.label] if pin.correction else []
    words += ["--clock", format_clock(matching.clock_hz)] if matching.clock_hz else []
    words += ["--allow-mismatch"] if matching.allow_mismatch else []
    return shlex.join(words)
