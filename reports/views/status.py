"""The status of the designs, for a reader who does not run silcorr."""

from collections import Counter
from collections.abc import Iterator

from silcorr.baselines.status.period import DesignStatus, Health, Status
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command
from silcorr.reports import links
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Document,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Tone,
    Verdict,
)
from silcorr.reports.formatting import counted, formatted, moment, percent, whole
from silcorr.reports.views.overview import NO_DESIGN, name

_LISTED_GAPS = 5
_TONES: dict[Health, Tone] = {"failing": "bad", "worse": "bad", "passing": "good"}
_CAUSES = {
    "model": "The model's predictions changed, and the measurements did not.",
    "reference": "The measurements changed, and the model's predictions did not.",
    "both": "Both the model's predictions and the measurements changed.",
}
_VERBS = {"pass": "passed", "fail": "failed", "unproven": "could not tell", None: ""}
_LEGEND = (
    "Error is how far the model's predictions are from the measurements, on average (MAPE): lower is better. Its "
    "change is in percentage points, on the workloads that the nights have in common. The gate is the check that the "
    "model has not become worse than its baseline, the last accepted result. A gap is a kind of workload on which "
    "the model is systematically wrong; what it costs is the fall in error if it were mended."
)


def summary(result: Status) -> list[Block]:
    """A row for each design, and then each in words."""
    if not result.designs:
        return [Verdict(Message(f"There is nothing to report: no run is in use. `{command('ingest')}` stores one."))]
    period = Paragraph(f"From {moment(result.since)} to {moment(result.at)} UTC. The worst is first.", note=True)
    blocks: list[Block] = [_verdict(result), period, _table(result), Paragraph(_LEGEND, note=True)]
    return blocks + [block for row in result.designs for block in _design(row)]


def document(result: Status) -> Document:
    """The weekly page."""
    first, *rest = summary(result)
    return Document(
        f"Status of the models, {result.at:%Y-%m-%d}", [first, Bullets(result.warnings, warning=True), *rest]
    )


def _verdict(result: Status) -> Verdict:
    """A design with several baselines counts once, as its worst."""
    worst: dict[str | None, Health] = {}
    for row in result.designs:
        worst.setdefault(row.design, row.state)
    counts = Counter(worst.values())
    tone: Tone = "bad" if counts["failing"] or counts["worse"] else "good" if set(counts) == {"passing"} else "neutral"
    return Verdict(
        f"{counted(len(worst), 'design')}: {', '.join(f'{n} {state}' for state, n in counts.items())}.", tone
    )


def _table(result: Status) -> Table:
    rows = result.designs
    columns: dict[str, Row] = {
        "Design": [row.design or NO_DESIGN for row in rows],
        "State": [row.state for row in rows],
        "Error": [percent(row.score) for row in rows],
        "Change": [formatted(row.change, "+z,.2f") for row in rows],
        "Open gaps": [Cell("unknown") if row.open_gaps is None else whole(row.open_gaps) for row in rows],
        "Metric": [(row.metric or "") + " (estimated)" * bool(row.subset) for row in rows],
        "Last gated": [links.to("night", moment(r.gate.at), night=r.gate.id) if r.gate else "never" for r in rows],
        "Baseline": [links.to("baseline", row.baseline.name) if row.baseline else "" for row in rows],
    }
    return Table.of(columns, ("Error", "Change", "Open gaps"))


def _design(row: DesignStatus) -> Iterator[Block]:
    yield Heading(name(row), 3)
    yield Verdict(" ".join([f"{row.state.capitalize()}.", *_standing(row)]), _TONES.get(row.state, "neutral"))
    if story := " ".join([*_accuracy(row), *_nights(row), *_gaps(row)]):
        yield Paragraph(story)
    doubts = [f"It rests on the withdrawn run {run} ({reason})." for run, reason in row.withdrawn_runs.items()]
    yield Bullets(
        [
            *(f"Failed: {text}" for text in row.failures[:3]),
            *([f"Failed: {counted(len(row.failures) - 3, 'more check')}."] if row.failures[3:] else []),
            *(f"In doubt: {text}" for text in doubts),
            *(f"Not checked: {text}" for text in row.unchecked),
            *row.notes,
        ]
    )
    if shown := row.gaps[:_LISTED_GAPS]:
        columns: dict[str, Row] = {
            "Gap": [links.to("gap", gap.id) for gap in shown],
            "What": [gap.title + (" (reopened)" if gap.status == "reopened" else "") for gap in shown],
            "Metric": [gap.metric for gap in shown],
            "Model is off by": [percent(gap.bias, signed=True, digits=1) for gap in shown],
            "Costs, in points": [formatted(gap.recoverable, ",.2f") for gap in shown],
            "Owner": [gap.owner or "nobody" for gap in shown],
            "Ticket": [gap.ticket or "" for gap in shown],
        }
        title = f"The {len(shown)} most pressing of its open gaps" if row.gaps[_LISTED_GAPS:] else None
        yield Table.of(columns, ("Model is off by", "Costs, in points"), title)
        if rest := row.gaps[_LISTED_GAPS:]:
            others = [part for gap in rest for part in (" ", links.to("gap", gap.id))]
            yield Paragraph(Sentence("Also open:", *others), note=True)


def _accuracy(row: DesignStatus) -> Iterator[str]:
    if row.score is None:
        return
    pin = row.baseline
    model = f"With the correction {pin.correction.name}, the model" if pin and pin.correction else "The model"
    scope = counted(row.pairs, "group" if pin and pin.rolls_up else "workload")
    scope += f" where {pin.where}" if pin and pin.where else ""
    scope += f" of the subset {row.subset}, as an estimate for the whole suite" if row.subset else ""
    yield f"{model} misses {row.metric} by {percent(row.score)} on average, over {scope}"
    yield f"({row.predicted} against {row.measured})."
    if row.geomean_error is not None:
        yield f"It is off by {percent(row.geomean_error, signed=True)} on the suite's overall score."
    if row.change is not None and row.change_from:
        size = f"{abs(row.change):,.2f}"
        moved = "the same as" if size == "0.00" else f"{size} points {'worse' if row.change > 0 else 'better'} than"
        yield f"That is {moved} on {row.change_from:%Y-%m-%d}."


def _standing(row: DesignStatus) -> Iterator[str]:
    if row.worse and row.change_from:
        rises = [f"{points:,.2f} points in {metric}" for metric, points in row.worse.items()]
        yield f"Since {row.change_from:%Y-%m-%d} its error has risen by {listed(rises)}."
    if row.gate:
        verb, doubt = _VERBS[row.gate.verdict], ", but one has been withdrawn"
        yield f"The gate {verb} on the runs of {row.gate.at:%Y-%m-%d}{doubt if row.gate.withdrawn else ''}."
        if row.gate.verdict == "fail" and row.gate.cause in _CAUSES:
            yield _CAUSES[row.gate.cause]


def _nights(row: DesignStatus) -> Iterator[str]:
    if row.nights_gated:
        yield f"Of {counted(row.nights_gated, 'night')} gated in this period, {row.nights_failed or 'none'} failed."
    if row.pins and row.baseline:
        reason = f" ({row.baseline.reason})" if row.baseline.reason else ""
        yield f"The baseline was moved {counted(row.pins, 'time')}, last by {row.baseline.author}{reason}."


def _gaps(row: DesignStatus) -> Iterator[str]:
    if row.open_gaps is not None:
        accepted = f", and {row.accepted_gaps} accepted" if row.accepted_gaps else ""
        reopened = sum(gap.status == "reopened" for gap in row.gaps)
        yield f"It has {counted(row.open_gaps, 'open gap')}{f' ({reopened} reopened)' if reopened else ''}{accepted}."
    for verb, ids in (("Opened", row.gaps_opened), ("Closed", row.gaps_closed)):
        if ids:
            yield f"{verb} in this period: {listed(ids, 10)}."
