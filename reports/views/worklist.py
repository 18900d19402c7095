"""Views of the worklist and of one of its gaps."""

from collections.abc import Sequence

from silcorr.baselines.worklist.results import (
    FollowedGap,
    GapEvent,
    GapMove,
    ShownGap,
    UpdatedWorklist,
    Worklist,
    WorklistScope,
)
from silcorr.correlate.data.errors import listed
from silcorr.reports import links
from silcorr.reports.document import Block, Bullets, Cell, Code, Document, Heading, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, formatted, moment, percent, whole
from silcorr.reports.markdown import render_blocks
from silcorr.reports.views import costs
from silcorr.reports.views.comparison import misses_table
from silcorr.reports.views.gaps import remedy

_RULE_WIDTH = 120
_FIGURES = ("Pairs", "Size", "Bias", "MAPE", "Recoverable")


def summary(result: Worklist) -> list[Block]:
    """A table for each worklist."""
    if not result.gaps:
        return [Paragraph("There are no gaps to list. `silcorr worklist update PREDICTED MEASURED` looks for them.")]
    by_scope: dict[str, list[FollowedGap]] = {}
    for gap in result.gaps:
        by_scope.setdefault(described(gap.scope), []).append(gap)
    doubts = [
        f"{gap.id} keeps its earlier status and figures. {gap.unmeasured}" for gap in result.gaps if gap.unmeasured
    ]
    tables = [table(gaps, title) for title, gaps in by_scope.items()]
    return [_tally(result.gaps), *tables, *([Bullets(doubts)] if doubts else [])]


def updated(result: UpdatedWorklist) -> list[Block]:
    """What an update changed, and the worklist after it."""
    if result.too_few:
        return [Verdict(f"Too few to tell: no search for gaps could run in {described(result.scope)}.")]
    if not result.gaps:
        return [Paragraph(f"No gap was confirmed, and none is known: {described(result.scope)}.")]
    return [Paragraph(moves(result.changes) or "No status changed."), *summary(result)]


def moves(changes: Sequence[GapMove]) -> str:
    """The changes in brief, such as ``Closed: G1, G2. Opened: G5.``."""
    events = dict.fromkeys(change.event for change in changes)
    return " ".join(f"{e.capitalize()}: {listed([c.id for c in changes if c.event == e], 20)}." for e in events)


def document(result: Worklist) -> Document:
    """The tables, and then each gap that is not closed."""
    shown = [gap for gap in result.gaps if gap.status != "closed"]
    details = [block for gap in shown for block in (Heading(title(gap)), *_details(gap))]
    return Document("Worklist", [Bullets(result.warnings, warning=True), *summary(result), *details])


def gap_document(gap: ShownGap) -> Document:
    """One gap, which stands on its own in a tracker."""
    return Document(title(gap), [Bullets(gap.warnings, warning=True), *_details(gap)])


def gap_summary(gap: FollowedGap) -> list[Block]:
    """One gap."""
    return [Verdict(title(gap)), *_details(gap)]


def ticket(gap: FollowedGap) -> str:
    """One gap as Markdown."""
    return render_blocks([Heading(title(gap)), *_details(gap)]).rstrip()


def edited(gap: FollowedGap) -> list[Block]:
    """A gap after someone has spoken of it."""
    notes = f", with {counted(len(gap.notes), 'note')}" if gap.notes else ""
    return [Paragraph(f"{gap.id} is {gap.status}{notes}. {_ownership(gap)}")]


def title(gap: FollowedGap) -> str:
    """A gap in one line."""
    return f"{gap.id} ({gap.status}): {gap.metric}{' in' if gap.title == gap.rule else ','} {short_rule(gap.title)}"


def described(scope: WorklistScope) -> str:
    """Which worklist this is."""
    parts = {
        "of design": scope.design,
        "by model": scope.model,
        "corrected by": scope.correction,
        "against": scope.reference,
        "where": scope.where,
        "paired on": ", ".join(scope.on),
        "rolled up by": ", ".join(scope.rollup),
        "weighted by": scope.weight,
        "times": scope.times,
    }
    return " ".join(
        [scope.metric + " in traces" * scope.traced, *(f"{words} {value}" for words, value in parts.items() if value)]
    )


def table(gaps: Sequence[FollowedGap], heading: str | None = None) -> Table:
    """A row for each gap."""
    columns: dict[str, Row] = {
        "Id": [links.to("gap", gap.id) for gap in gaps],
        "Status": [gap.status + (", unmeasured" if gap.unmeasured else "") for gap in gaps],
        "Gap": [short_rule(gap.title) for gap in gaps],
        "Kind": [gap.kind for gap in gaps],
        "Pairs": list(map(_pairs, gaps)),
        "Size": [percent(gap.size, digits=1) for gap in gaps],
        "Bias": [percent(gap.bias, signed=True, digits=1) for gap in gaps],
        "Recoverable": [formatted(gap.recoverable, ",.2f") for gap in gaps],
        "Owner": [gap.owner or "" for gap in gaps],
        "Ticket": [gap.ticket or "" for gap in gaps],
    }
    return Table.of(columns, _FIGURES, heading)


def _pairs(gap: FollowedGap) -> Cell:
    """A trace's workloads are in no table of pairs."""
    count, runs = whole(gap.pairs or 0), gap.model_dump(include={"predicted", "measured"})
    return count if gap.scope.traced else links.to("gap", count, name=gap.id, part="pairs", **runs)


def _tally(gaps: Sequence[FollowedGap]) -> Verdict:
    statuses = [gap.status for gap in gaps]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    return Verdict(f"{counted(len(gaps), 'gap')}: {counts}.", "bad" if "reopened" in statuses else "neutral")


def short_rule(rule: str) -> str:
    """A rule, cut to fit a table."""
    return rule if len(rule) <= _RULE_WIDTH else f"{rule[: _RULE_WIDTH - 3]}..."


def _ownership(gap: FollowedGap | GapEvent) -> str:
    return f"Owner: {gap.owner or 'nobody'}." + (f" Ticket: {gap.ticket}" if gap.ticket else "")


def _details(gap: FollowedGap) -> list[Block]:
    own = "" if gap.status == "closed" else f", with the model too {'high' if gap.too_high else 'low'}"
    bias = "" if gap.bias is None else f", with a bias of {percent(gap.bias, signed=True, digits=1)}"
    facts = [
        f"Worklist: {described(gap.scope)}.",
        _ownership(gap),
        *([f"Accepted: {gap.reason}"] if gap.reason else []),
        *([f"The latest update could not judge it. {gap.unmeasured}"] if gap.unmeasured else []),
        f"In {gap.predicted} against {gap.measured}, it has {counted(gap.pairs or 0, 'pair')}{bias}. "
        "Apart from the other gaps, its own size is "
        f"{percent(gap.size, digits=1)}{own}. Recoverable: {gap.recoverable:,.2f} points of MAPE.",
    ]
    if not gap.advice or gap.status == "closed":
        return [Code(gap.rule), Bullets(facts), _history(gap.history)]
    fix, unit = gap.advice.fix, gap.advice.unit
    facts += [remedy(fix, unit), *(costs.evidence(fix.costs) if fix.costs else [])]
    examples = [misses_table(gap.advice.examples, unit, "Examples", gap.metric)] if gap.advice.examples else []
    return [Code(gap.rule), Bullets(facts), *examples, _history(gap.history)]


def _history(history: Sequence[GapEvent]) -> Table:
    """Of a long stretch of updates that changed nothing, only the last few are shown."""
    routine = [event.event in ("measured", "unmeasured") for event in history]
    shown = [event for at, event in enumerate(history) if routine[at : at + 6] != [True] * 6]

    def figure(value: float | None, *, signed: bool = False) -> Cell | str:
        return "" if value is None else percent(value, signed=signed, digits=1)

    columns: dict[str, Row] = {
        "When": [moment(event.at) for event in shown],
        "Event": [event.event for event in shown],
        "By": [event.author or "" for event in shown],
        "Runs": [f"{event.predicted} against {event.measured}" if event.update else "" for event in shown],
        "Size": [figure(event.size) for event in shown],
        "Bias": [figure(event.bias, signed=True) for event in shown],
        "Note": [_ownership(event) if event.event == "assigned" else event.text or "" for event in shown],
    }
    left_out = len(history) - len(shown)
    return Table.of(
        columns, _FIGURES, f"History, less {counted(left_out, 'routine update')}" if left_out else "History"
    )
