"""Views of a calibration, of a device or of a simulator."""

from collections.abc import Iterator

from silcorr.correlate.analysis.tuning.results import FittedParameter, RemainingGap
from silcorr.correlate.analysis.tuning.space import Level, as_text
from silcorr.hw.models.calibration import Calibration
from silcorr.reports.charts.tuning import parameter_chart, progress_chart
from silcorr.reports.document import Block, Bullets, Cell, Charts, Document, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, percent, whole
from silcorr.reports.shortening import first_rows
from silcorr.reports.views.comparison import accuracy_table
from silcorr.reports.views.models import amount

_COUNTERS = 8
_STUBBORN = 5
_LABEL = 70


def summary(result: Calibration) -> list[Block]:
    """The accuracy before and after, each parameter that the data bears on, and what is still wrong."""
    held_out, noun = result.validated.pairs, "group" if result.rollup else "workload"
    verdict = (
        f"On {counted(held_out, f'held-out {noun}')}, the MAPE of {result.metric} went from "
        f"{percent(result.raw.mape)} to {percent(result.validated.mape)}."
    )
    scores = {"Held out, before": result.raw, "Held out, after": result.validated, "Training, after": result.training}
    idle = ", ".join(p.name for p in result.parameters if p.status == "no effect")
    return [
        Verdict(verdict if held_out else "The fit is not validated: no workload was held out."),
        accuracy_table(f"Groups of {', '.join(result.group)}", scores.items()),
        *_parameters([p for p in result.parameters if p.status != "no effect"]),
        *([Paragraph(f"Unchanged, since these workloads do not depend on them: {idle}.", note=True)] if idle else []),
        *_remains(result),
        *([Paragraph(f"Wrote {result.output}.")] if result.output else []),
        *([Paragraph(f"Stored as tuning {result.id}.", note=True)] if result.id else []),
    ]


def document(result: Calibration) -> Document:
    """The summary as a page, with the search's charts."""
    verdict, *rest = summary(result)
    searched = [p for p in result.parameters if result.history and p.name in result.history[0].setting]
    caption = "Each dot is one run, in which other parameters changed too. Dotted lines bound the equally good values."
    charts = [
        Charts(lambda: [progress_chart(result.history)], heading="The search"),
        Charts(lambda: [parameter_chart(result.history, p) for p in searched], caption, "Error against each parameter"),
    ]
    title = f"{result.model} tuned to {result.measured}"
    return Document(title, [verdict, Bullets(result.warnings, warning=True), *rest, *(charts if searched else [])])


def _parameters(parameters: list[FittedParameter]) -> Iterator[Block]:
    columns: dict[str, Row] = {
        "Parameter": [p.name for p in parameters],
        "Old": [_value(p, p.old) for p in parameters],
        "New": [_value(p, p.new) for p in parameters],
        "Standard error": [amount(p.uncertainty, p.unit, 2) for p in parameters],
        "Equally good": [_equally_good(p) for p in parameters],
        "Status": [p.status for p in parameters],
        "Trades off with": [", ".join(p.trades_with) for p in parameters],
    }
    if all(p.uncertainty is None for p in parameters):
        del columns["Standard error"]
    if parameters:
        yield Table.of(columns, right=("Old", "New", "Standard error"))


def _value(parameter: FittedParameter, level: Level) -> Cell:
    if isinstance(level, str | bool):
        return Cell(as_text(level))
    return amount(level, parameter.unit) if parameter.unit else Cell(f"{level:.12g}", level)


def _equally_good(parameter: FittedParameter) -> str:
    between = ", " if parameter.choices else " to "
    return between.join(dict.fromkeys(_value(parameter, level).text for level in parameter.equally_good))


def _remains(result: Calibration) -> Iterator[Block]:
    counters: list[Row] = [
        (each.name, "yes" if each.matched else "no", percent(each.raw.mape), percent(each.validated.mape))
        for place, each in enumerate(result.counters)
        if each.matched or place < _COUNTERS
    ]
    if counters:
        yield Table(("Counter", "Matched", "MAPE before", "MAPE after"), counters, "llrr", "Counters, held out")
    if result.hidden:
        yield _regimes("Gaps that are hidden, not mended", result.hidden)
    if result.gaps:
        yield _regimes("Gaps that remain", result.gaps)
    if result.stubborn:
        rows: list[Row] = [
            (_cut(each.workload), percent(each.error, signed=True), percent(each.least_error, signed=True))
            for each in result.stubborn
        ]
        table = Table(("Workload", "Error", "Least of any setting"), rows, title="The largest errors that remain")
        yield from first_rows(table, _STUBBORN)
    if result.history:
        started = "" if result.processes is None else f" Processes started: {result.processes:,}."
        tried = f"Tried {counted(len(result.history), 'setting')} of a budget of {result.budget:,}."
        yield Paragraph(tried + started, note=True)


def _cut(label: str) -> str:
    return label if len(label) <= _LABEL else f"{label[:_LABEL]}..."


def _regimes(title: str, regimes: list[RemainingGap]) -> Table:
    rows: list[Row] = [
        (
            r.rule,
            whole(r.pairs),
            *map(percent, (r.mape_before, r.mape_after, r.least_mape)),
            percent(r.bias, signed=True),
        )
        for r in regimes
    ]
    return Table(
        ("Where", "Workloads", "MAPE before", "After", "Least of any setting", "Bias after"), rows, title=title
    )
