"""Views of a gate's verdict."""

from collections.abc import Sequence

from silcorr.baselines.gate.results import Finding, GateResult, MetricChange, SideChange
from silcorr.baselines.nights import RunPair
from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.reports import links
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Document,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import counted, formatted, more_in_json, number, percent, whole
from silcorr.reports.shortening import first_rows, shortened
from silcorr.reports.views import estimates, moved_counters
from silcorr.reports.views.provenance import differences
from silcorr.reports.views.worklist import short_rule

NEXT = Heading("Next")
"""Starts the advice, which comes last."""
_CAUSES = {
    "none": "Neither the model nor the reference moved.",
    "model": "The model {}; the reference did not.",
    "reference": "The reference {}; the model did not.",
    "both": "Both the model and the reference {}.",
}
_SEVERITIES = {"fail": "Failed", "unproven": "Unproven", "warn": "Warning", "waived": "Waived", "improved": "Improved"}
_EVIDENCE = {"repeats": "repeats", "history": "past nights"}
_MAX_ROWS = 50  # so that Markdown fits a comment on a pull request


def document(result: GateResult) -> Document:
    """The verdict as a page, a job summary or a comment."""
    restated = set(result.restated)
    others = [warning for warning in result.warnings if warning not in restated]
    others[_MAX_ROWS:] = [note.text for note in more_in_json(len(others) - _MAX_ROWS, "warning")]
    first, *rest = summary(result)
    return Document(f"Gate {result.baseline.name}: {result.verdict}", [first, Bullets(others, warning=True), *rest])


def summary(result: GateResult) -> list[Block]:
    """The verdict, what led to it, and what to do next."""
    pin = result.baseline
    correction = f" Predictions are corrected by {pin.correction.label}." if pin.correction else ""
    pinned = " (", links.to("baseline", f"pin {pin.number}", name=pin.name), f", by {pin.author})."
    blocks: list[Block] = [
        verdict(result),
        Paragraph(Sentence(*_runs(result), ", against ", *_runs(pin), *pinned, correction)),
        *map(Paragraph, moved_counters.sentences(result.moved_counters, result.measured)),
        *estimates.section(_estimates(result), "The table below is of the measured workloads alone, unweighted."),
        *_metrics(result),
        *_scores(result),
        *_findings("Findings", result.findings, result.night, 0),
        *_cause(result),
        *_findings("Improvements", result.improvements, result.night, len(result.findings)),
        *_worklist(result),
    ]
    failed = {finding.rule for finding in result.findings if finding.severity == "fail"}
    if failed != {"reopened_gap"} and (failed or result.improvements):  # a pin closes no gap
        aim = "If the change is intended" if result.verdict == "fail" else "To keep the improvement"
        if any(not each.actual for each in _estimates(result).values()):
            return [*blocks, NEXT, Paragraph(f"{aim}, pin full runs. These have only a subset's measurements.")]
        blocks += [
            NEXT,
            Paragraph(f"{aim}, pin these runs, and say why with --reason:"),
            Code(result.pin_command),
        ]
    return blocks


def _estimates(result: GateResult) -> dict[str, Estimate]:
    return {name: metric.estimate for name, metric in result.metrics.items() if metric.estimate}


def _worklist(result: GateResult) -> list[Block]:
    rows: list[Row] = [
        (links.to("gap", move.id), move.event, move.metric, short_rule(move.rule)) for move in result.worklist
    ]
    table = Table(("Gap", "Change", "Metric", "Rule"), rows, "llll")
    return [Heading("Worklist"), *first_rows(table, _MAX_ROWS)] if rows else []


def _runs(pair: RunPair) -> tuple[Cell | str, ...]:
    return links.to("run", pair.predicted.name), " and ", links.to("run", pair.measured.name)


def verdict(result: GateResult) -> Verdict:
    """The outcome and its cause, in a line."""
    deciding = [finding for finding in result.findings if finding.severity == result.verdict]
    counts = [
        counted(count, noun)
        for severity, noun in (("warn", "warning"), ("waived", "waived finding"))
        if (count := sum(finding.severity == severity for finding in result.findings))
    ]
    if result.verdict == "pass":
        outcome = f"PASS with {' and '.join(counts)}" if counts else "PASS"
    else:
        outcome = f"{result.verdict.upper()} on {', '.join(dict.fromkeys(finding.rule for finding in deciding))}"
    compared = any(metric.after.pairs for metric in result.metrics.values())
    verb = "changed" if any(finding.sides for finding in result.findings) else "moved"
    cause = _CAUSES[result.cause].format(verb) if compared else "No workload could be compared."
    is_noisy = result.verdict != "fail" and any(finding.noise for finding in result.doubts)
    sampled = next((each for each in _estimates(result).values() if not each.actual), None)
    limits = [
        *(["The noise is too large to see every change of the threshold's size."] if is_noisy else []),
        *([f"Only the workloads where {result.where} were checked."] if result.where else []),
        *([f"Not checked: {listed(result.unchecked_metrics)}."] if result.unchecked_metrics else []),
        *([f"Its overall figures are estimates, from {estimates.basis(sampled)}."] if sampled else []),
        *resting_on("This verdict", result.withdrawn_runs),
    ]
    text = " ".join([f"{outcome}. Cause: {result.cause}. {cause}", *limits])
    is_whole = (
        result.verdict == "pass"
        and not (limits or result.doubts)
        and not any(finding.waivers for finding in result.findings)
    )
    return Verdict(text, "bad" if result.verdict != "pass" else "good" if is_whole else "neutral")


def finding_text(finding: Finding, workloads: int) -> str:
    """A finding in full, with its waivers and up to that many workloads."""
    return str(_worded(finding, finding.title, workloads))


def _worded(finding: Finding, title: Cell | str, workloads: int) -> Sentence:
    waivers = "".join(f" Waived until {waiver.expires}: {waiver.reason}" for waiver in finding.waivers)
    names = [f"[{name}]" if ", " in name else name for name in finding.workloads]
    examples = f" Workloads: {listed(names, workloads)}." if workloads and names else ""
    return Sentence(f"{_SEVERITIES[finding.severity]}, ", title, f": {finding.message}{examples}{waivers}")


def _metrics(result: GateResult) -> list[Block]:
    def row(name: str, metric: MetricChange) -> Row:
        before, after = metric.before, metric.after
        counts = {"common": after.pairs, "missing": metric.missing, "added": metric.added}
        return (
            links.to("metric", name),
            *(links.to("gate", whole(n), night=result.night, metric=name, status=s) for s, n in counts.items()),
            *(percent(figures.mape) for figures in (before, after)),
            *(percent(figures.total_error, signed=True) for figures in (before, after)),
        )

    columns = ("Metric", "Common", "Missing", "Added", "MAPE before", "MAPE now", "Total before", "Total now")
    return first_rows(Table(columns, [row(*item) for item in result.metrics.items()]), _MAX_ROWS, "metric")


def _scores(result: GateResult) -> list[Block]:
    rows: list[Row] = [
        (
            links.to("metric", name),
            *(number(value) for value in (now.predicted, now.measured)),
            *(percent(score.error, signed=True) for score in (before, now)),
        )
        for name, metric in result.metrics.items()
        if (before := metric.geomean_before) and (now := metric.geomean_after) and before.error is not None
    ]
    columns = ("Metric", "Predicted", "Measured", "Error before", "Error now")
    return first_rows(Table(columns, rows, title="Geometric mean of the groups"), _MAX_ROWS)


def _findings(heading: str, findings: Sequence[Finding], night: int | None, first: int) -> list[Block]:
    """The findings of a verdict and then its improvements are numbered, and these start at `first`."""
    lines = [_finding(finding, night, number) for number, finding in enumerate(findings, first + 1)]
    return [Heading(heading), *shortened(lines, _MAX_ROWS, Bullets), *_workloads(findings)] if findings else []


def _finding(finding: Finding, night: int | None, number: int) -> Sentence:
    """Its title leads to the workloads that it names."""
    title = finding.title
    lead = links.to("gate", title, night=night, metric=finding.metric, finding=number) if finding.workloads else title
    return _worded(finding, lead, 0)


def _workloads(findings: Sequence[Finding]) -> list[Block]:
    """The first workloads of each finding. One that several findings name has one row."""
    named = [
        (each.metric or "", set(each.workloads), each.rule + " (waived)" * bool(each.waivers)) for each in findings
    ]
    rows: list[Row] = [
        (
            links.workload(c.workload, metric=metric or None),
            links.to("metric", metric),
            *(percent(error, signed=True) for error in (c.before, c.after)),
            ", ".join(dict.fromkeys(rule for of, workloads, rule in named if of == metric and c.workload in workloads)),
        )
        for metric, c in dict.fromkeys((each.metric or "", change) for each in findings for change in each.changes)
    ]
    is_cut = any(len(finding.workloads) > len(finding.changes) for finding in findings)
    title = "The workloads that weigh most" + ("; the JSON lists all" if is_cut else "")
    table = Table(("Workload", "Metric", "Error before", "Error now", "Rules"), rows, "llrrl", title)
    return first_rows(table, _MAX_ROWS)


def _cause(result: GateResult) -> list[Block]:
    def row(metric: str, name: str, side: SideChange) -> Row:
        origin = " and ".join(_EVIDENCE[kind] for kind in side.noise_from)
        noise = f"{percent(side.noise)}, from {origin}" if origin else "none"
        noise += f"; a night shares {percent(side.shared_noise)}" if side.shared_noise else ""
        rules = dict.fromkeys(each.rule for each in result.findings if each.metric == metric and name in each.sides)
        moved = "yes" if side.moved else f"no, but see {listed(list(rules))}" if rules else "no"
        return links.to("metric", metric), name, moved, formatted(side.part, "+z,.2f"), noise

    rows = [
        row(name, *side)
        for name, metric in result.metrics.items()
        for side in (("model", metric.model), ("reference", metric.reference))
    ]
    return [
        Heading("Cause"),
        *first_rows(
            Table(("Metric", "Side", "Moved", "Points of MAPE", "Noise of one result"), rows, "lllrl"), _MAX_ROWS
        ),
        *moved_counters.table(result.moved_counters),
        *differences(result.differences.model, "Baseline", "Now", "What the model's run states differently"),
        *differences(result.differences.reference, "Baseline", "Now", "What the reference's run states differently"),
    ]
