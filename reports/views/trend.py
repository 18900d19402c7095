"""Views of trends."""

from collections.abc import Sequence
from functools import partial

from silcorr.baselines.nights import RunLabel
from silcorr.baselines.trend.changepoints import MIN_NIGHTS
from silcorr.baselines.trend.series import ChangePoint, Series, Trend, TrendPoint
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command
from silcorr.reports import links
from silcorr.reports.charts.trend import timeline
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Charts,
    Document,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import counted, moment, percent
from silcorr.reports.shortening import rest, shortened
from silcorr.reports.views import moved_counters
from silcorr.reports.views.confidence import ends

_UNSTATED = "not stated"
_MATRIX_ROWS, _MATRIX_COLUMNS = 20, 10


def summary(trend: Trend) -> list[Block]:
    """Each series as the terminal shows it."""
    return _sections(trend, 20)


def document(trend: Trend) -> Document:
    """Each series with its chart, its changes and its matrix."""
    return Document("Accuracy over time", [Bullets(trend.warnings, warning=True), *_sections(trend, 100)])


def _chart(series: Series) -> Charts:
    return Charts(lambda: [timeline(series)], f"MAPE {_scope(series)}. Dashed lines are changes.")


def _scope(series: Series) -> str:
    workloads = counted(series.workloads, "workload")
    subsets = dict.fromkeys(p.estimate.subset for p in series.points if p.estimate and not p.estimate.actual)
    return (
        f"for {workloads}, estimated from the subset {listed(list(subsets))}"
        if subsets
        else f"on a fixed set of {workloads}"
    )


def _sections(trend: Trend, nights: int) -> list[Block]:
    if not trend.series and trend.warnings:
        return [Paragraph("No night is left to follow, for the reason that the warnings give.")]
    if not trend.series:
        remedy = f"Run `{command('gate')}`, or give two selectors: source=model source=rtl"
        return [Paragraph(Message(f"No nights are recorded. {remedy}"))]
    return [
        block
        for series in trend.series
        for block in (
            Heading(series.title),
            _verdict(series),
            _chart(series),
            Bullets([_change(change) for change in series.changes]),
            *_matrix(series),
            *shortened(series.points[::-1], nights, partial(_points, series), "night"),
        )
    ]


def _verdict(series: Series) -> Verdict:
    known = [point.mape for point in series.points if point.mape is not None]
    if not series.enough_history:
        changes = f"Too few nights to look for changes: it takes {MIN_NIGHTS} on each side"
    else:
        changes = counted(len(series.changes), "lasting change") if series.changes else "No lasting change"
    course = f"went from {percent(known[0])} to {percent(known[-1])}" if len(known) > 1 else f"is {percent(known[0])}"
    gaps = f" {counted(series.lost, 'workload')} that later nights lost cannot be followed." if series.lost else ""
    gaps += " The latest night lacks too many to have a figure." if series.points[-1].mape is None else ""
    return Verdict(f"MAPE {course} over {counted(len(known), 'night')}, {_scope(series)}. {changes}.{gaps}")


def _change(change: ChangePoint) -> str:
    def run(label: RunLabel) -> tuple[Cell, str]:
        stated = {"version": label.version, "revision": label.revision, "commit": label.commit}
        facts = ", ".join(f"{name} {value}" for name, value in stated.items() if value)
        return links.to("run", label.name), f" ({facts})" if facts else ""

    def side(name: str, before: RunLabel, after: RunLabel, part: float) -> tuple[Cell | str, ...]:
        runs = (*run(before), " throughout") if before == after else (*run(before), " to ", *run(after))
        return f" {name}, {part:+z,.2f} points: ", *runs, "."

    before, after = change.before, change.after
    settings = [f"{each.name} from {each.left or 'unset'} to {each.right or 'unset'}" for each in change.settings]
    return Sentence(
        _time(after),
        f": MAPE went from {percent(change.mape_before)} to {percent(change.mape_after)}.",
        *side("Model", before.predicted, after.predicted, change.model_part),
        f" Its settings changed: {listed(settings)}." if settings else "",
        *side("Reference", before.measured, after.measured, change.reference_part),
        *(f" {said}" for said in moved_counters.sentences(change.moved_counters, after.measured)),
    )


def _time(point: TrendPoint) -> Cell:
    return links.to("night", moment(point.at), night=point.night) if point.night else moment(point.at)


def _matrix(series: Series) -> list[Block]:
    cells = {(cell.version, cell.revision): percent(cell.mape) for cell in series.matrix}
    if list(cells) == [(None, None)]:
        return []
    versions, revisions = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))

    def table(rows: int, columns: int) -> Table:
        is_cut = len(versions) > rows or len(revisions) > columns
        return Table(
            ("Model version", *(f"Revision {revision or _UNSTATED}" for revision in revisions[-columns:])),
            [(v or _UNSTATED, *(cells.get((v, r), "") for r in revisions[-columns:])) for v in versions[-rows:]],
            title=f"Latest MAPE by model version and design revision{' (the newest of each)' if is_cut else ''}",
        )

    older = sum(v not in versions[-_MATRIX_ROWS:] or r not in revisions[-_MATRIX_COLUMNS:] for v, r in cells)
    whole = rest(len(cells), older, lambda: [table(len(versions), len(revisions))], "figure")
    return [table(_MATRIX_ROWS, _MATRIX_COLUMNS), *whole]


def _points(series: Series, latest: Sequence[TrendPoint]) -> Table:
    points, shown = series.points, latest[::-1]
    columns: dict[str, Row] = {
        "Time (UTC)": list(map(_time, shown)),
        "Verdict": [links.to("night", _outcome(p), night=p.night) for p in shown],
        "MAPE": [percent(p.mape) for p in shown],
        "95% interval of the estimate": [ends(p.estimate.mape_interval) if p.estimate else "" for p in shown],
        "Bias": ["" if p.bias is None else percent(p.bias, signed=True) for p in shown],
        "Predicted": [links.to("run", p.predicted.name) for p in shown],
        "Version": [p.version or "" for p in shown],
        "Model's commit": [p.predicted.commit or "" for p in shown],
        "Measured": [links.to("run", p.measured.name) for p in shown],
        "Revision": [p.revision or "" for p in shown],
        "Design's commit": [p.measured.commit or "" for p in shown],
        "Rests on withdrawn": [listed(list(p.withdrawn_runs), 2) for p in shown],
        "Score's error": [percent(p.geomean_error, signed=True) if series.rolled_up else "" for p in shown],
        "All pairs": [
            "" if p.all_pairs == series.workloads or p.estimate else f"{percent(p.all_mape)} of {p.all_pairs:,}"
            for p in shown
        ],
    }
    title = "Nights" if len(shown) == len(points) else f"The last {len(shown):,} of {len(points):,} nights"
    return Table.of(columns, ("MAPE", "Bias", "Score's error", "All pairs"), title)


def _outcome(point: TrendPoint) -> str:
    cause = "" if point.cause == "none" else f" ({point.cause})"
    return point.verdict + cause if point.verdict else "pinned" if point.night else ""
