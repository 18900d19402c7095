"""Views of a sweep over clocks."""

from functools import partial

from silcorr.correlate.analysis.scaling.results import OperatingPoint, ScaledWorkload, Scaling
from silcorr.reports import links
from silcorr.reports.charts.base import Chart
from silcorr.reports.charts.scaling import curves
from silcorr.reports.document import Block, Bullets, Charts, Document, Heading, Paragraph, Row, Sentence, Table, Verdict
from silcorr.reports.formatting import counted, number, percent, quantity
from silcorr.reports.shortening import first_rows
from silcorr.reports.views.comparison import accuracy_table
from silcorr.reports.views.confidence import TOO_FEW
from silcorr.reports.views.provenance import provenance

_ROWS = 30
_PAGE_ROWS = 500


def summary(result: Scaling) -> list[Block]:
    """The result as the terminal shows it."""
    return [_verdict(result), *_tables(result, _ROWS)]


def document(result: Scaling) -> Document:
    """The tables, and then each workload's curves."""
    blocks: list[Block] = [_verdict(result), Bullets(result.warnings, warning=True), *_tables(result, _PAGE_ROWS)]
    blocks += [Heading("Curves"), Paragraph("Dots are measured and lines fitted. The ring marks the least energy.")]
    blocks += [Charts(partial(_charts, result, own), heading=own.workload) for own in result.workloads if own.curves]
    return Document(f"Scaling of {result.measured.name}", [*blocks, *provenance({"Measured": result.measured})])


def _charts(result: Scaling, workload: ScaledWorkload) -> list[Chart]:
    metrics = ("time", "power", "energy") if result.validated_power else ("time",)
    return [curves(result, workload, metric) for metric in metrics]


def _verdict(result: Scaling) -> Verdict:
    time, power = result.validated, result.validated_power
    text = f" has {counted(len(result.workloads), 'workload')} over {' and '.join(result.clocks)}. "
    if time.pairs:
        text += f"At points left out, time errs by {percent(time.mape)}"
        text += f" and power by {percent(power.mape)}." if power and power.pairs else "."
    else:
        text += f"How well other points are predicted: {TOO_FEW}."
    stored = (" The predictions are stored as ", links.to("run", result.run), ".") if result.run else ()
    return Verdict(Sentence(links.to("run", result.measured.name), text, *stored))


def _tables(result: Scaling, most: int) -> list[Block]:
    shares = [
        (
            each.workload,
            *("cannot tell" if share is None else percent(share, digits=0) for share in each.shares.values()),
            percent(each.validated_mape, digits=1),
        )
        for each in result.workloads
    ]
    columns = ("Workload", *result.clocks, "Error at points left out")
    tables = [Table(columns, shares, title="Share of time, at the highest clocks")]
    tables += [_least_energy(result)] if result.validated_power else []
    return [*_validated(result), *(block for each in (*tables, _predicted(result)) for block in first_rows(each, most))]


def _validated(result: Scaling) -> list[Block]:
    figures = {
        "Time": result.validated,
        "Time by the core clock alone": result.by_core_clock,
        "Power": result.validated_power,
        "Energy (power times time)": result.validated_energy,
    }
    rows = [(name, own) for name, own in figures.items() if own and own.pairs]
    return [accuracy_table("Metric", rows, "At points left out")] if rows else []


def _columns(result: Scaling) -> list[str]:
    return ["Workload", *result.clocks, *([result.voltage] if result.voltage else []), "Time", "Power", "Energy"]


def _cells(point: OperatingPoint) -> Row:
    figures = quantity(point.time, "s"), quantity(point.power, "W"), quantity(point.energy, "J")
    return [*map(number, point.at.values()), *figures]


def _least_energy(result: Scaling) -> Table:
    columns = [*_columns(result), "Saved"]
    rows: list[Row] = [
        [each.workload, *_cells(each.least_energy), percent(each.energy_saved, digits=1)]
        if each.least_energy
        else [each.workload, "no point", *[""] * (len(columns) - 2)]
        for each in result.workloads
    ]
    limit = f"{result.limit} of the fastest time" if result.limit.unit == "%" else quantity(result.limit.amount, "s")
    return Table(columns, rows, title=f"Least energy within {limit}")


def _predicted(result: Scaling) -> Table:
    points = [(each.workload, point) for each in result.workloads for point in each.predicted]
    rows = [[name, *_cells(point), "extrapolated" if point.extrapolated else ""] for name, point in points]
    return Table([*_columns(result), ""], rows, title="Predicted")
