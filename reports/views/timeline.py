"""Views of a timeline."""

from collections.abc import Sequence

from silcorr.correlate.analysis.timeline.results import CounterGap, Divergence, FollowedWorkload, Progress, Timeline
from silcorr.reports import links
from silcorr.reports.charts.timeline import growing_gap, paces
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
from silcorr.reports.formatting import counted, number, percent, quantity
from silcorr.reports.shortening import first_rows
from silcorr.reports.views.provenance import provenance

_ROWS = 10
_PAGE_ROWS = 200


def summary(result: Timeline) -> list[Block]:
    """The result as the terminal shows it."""
    return [verdict(result), *divergences(result, _ROWS), *_workloads(result, _ROWS)]


def document(result: Timeline) -> Document:
    """The divergences, and then each workload's curves."""
    blocks: list[Block] = [verdict(result), Bullets(result.warnings, warning=True), *divergences(result, _PAGE_ROWS)]
    for workload in result.workloads:
        blocks += [Heading(workload.workload), *section(result, workload)] if workload.progress else []
    blocks += [Heading("All workloads"), *_workloads(result, _PAGE_ROWS)]
    blocks += provenance({"Predicted": result.predicted, "Measured": result.measured})
    return Document(f"Timeline of {result.predicted.name} against {result.measured.name}", blocks)


def verdict(result: Timeline) -> Verdict:
    """The largest divergence, or that there is none."""
    model, reference = links.to("run", result.predicted.name), links.to("run", result.measured.name)
    if not result.divergences:
        is_whole = not result.unfollowed and all(each.coverage > 99 for each in result.workloads)
        is_close = all(abs(each.error or 0) <= result.tolerance.amount for each in result.workloads)
        text = f" by more than {result.tolerance} and its noise, in {counted(len(result.workloads), 'workload')}."
        text += "" if is_whole else " Not all of the work could be compared."
        sentence = Sentence("No stretch of ", model, " leaves ", reference, text)
        return Verdict(sentence, "good" if is_whole and is_close else "neutral")
    first, count = result.divergences[0], len(result.divergences)
    text = (
        f" in {count:,} {'stretch. It' if count == 1 else 'stretches. The largest'} is in {first.workload}, from "
        f"{number(first.start)} to {number(first.end)} {result.along}: {percent(first.error, signed=True, digits=1)} "
        f"in {result.metric}, and {percent(first.share, digits=0)} of the gap."
    )
    return Verdict(Sentence(model, " leaves ", reference, text), "bad")


def divergences(result: Timeline, most: int) -> list[Block]:
    """A row for each of the largest."""
    own = {each.workload: _name(each) for each in result.workloads}
    rows = [
        (
            own.get(each.workload, each.workload),
            number(each.start),
            number(each.end),
            percent(each.error, signed=True, digits=1),
            percent(each.share, digits=1),
            ", ".join(map(_counter, each.counters[:3])),
        )
        for each in result.divergences
    ]
    if not rows:
        return []
    names = ("Workload", "Start", "End", "Error", "Share", "Counters that differ")
    table = Table.of(
        dict(zip(names, zip(*rows, strict=True), strict=True)), names[1:5], f"Divergences, by {result.along}"
    )
    return first_rows(table, most)


def section(result: Timeline, workload: FollowedWorkload) -> list[Block]:
    """One workload's curves, with the gap beneath them and the counters of each stretch."""
    own = sorted((each for each in result.divergences if each.workload == workload.workload), key=lambda d: d.start)
    blocks: list[Block] = [*_charts(result, workload.progress, own)] if workload.progress else []
    rows: list[Row] = [
        (
            f"{number(each.start)} to {number(each.end)}",
            counter.metric,
            number(counter.predicted),
            number(counter.measured),
            *(percent(error, signed=True, digits=1) for error in (counter.error, counter.error_elsewhere)),
        )
        for each in own
        for counter in each.counters
    ]
    if rows:
        columns = ("Stretch", "Counter", "Predicted", "Measured", "Error", "Error elsewhere")
        blocks.append(Table(columns, rows, "llrrrr", "Counters that differ"))
    elif own and result.counters:
        compared = counted(len(result.counters), "counter")
        blocks.append(Paragraph(f"Of {compared}, none differs there. The model may give an event the wrong cost."))
    return blocks


def _charts(result: Timeline, progress: Progress, own: Sequence[Divergence]) -> list[Charts]:
    caption = "The gap is predicted less measured, so it climbs where the model takes more. Divergences are shaded."
    return [
        Charts(lambda: [paces(result, progress, own)]),
        Charts(lambda: [growing_gap(result, progress, own)], caption),
    ]


def _name(workload: FollowedWorkload) -> Cell | str:
    key = {f"key.{name}": value for name, value in workload.key.items()}
    return links.to("timeline", workload.workload, **key) if key else workload.workload


def _counter(counter: CounterGap) -> str:
    size = "(none measured)" if counter.error is None else percent(counter.error, signed=True, digits=0)
    return f"{counter.metric} {size}"


def _workloads(result: Timeline, most: int) -> list[Block]:
    rows = [
        (
            _name(each),
            f"{each.predicted_intervals:,} / {each.measured_intervals:,}",
            percent(each.coverage, digits=1),
            quantity(each.predicted, result.unit),
            quantity(each.measured, result.unit),
            percent(each.error, signed=True),
        )
        for each in result.workloads
    ]
    columns = ("Workload", "Intervals", "Compared", "Predicted", "Measured", "Error")
    return first_rows(Table(columns, rows, title=f"Whole workloads, in {result.metric}"), most)
