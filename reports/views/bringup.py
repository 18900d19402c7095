"""Views of the bring-up review."""

from collections.abc import Sequence

from silcorr.correlate.analysis.bringup.results import Bringup, BringupLead, WorkloadMiss
from silcorr.correlate.analysis.bringup.spread import ConditionSpread
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.units import format_clock
from silcorr.reports import links
from silcorr.reports.charts.bringup import by_workload, waterfall
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Charts,
    Document,
    Figures,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import counted, formatted, out_of, percent, quantity, whole
from silcorr.reports.views.comparison import metrics_table
from silcorr.reports.views.provenance import provenance
from silcorr.reports.views.targets import target_table

PARTS = {
    "model_to_rtl": "Model to RTL",
    "rtl_to_silicon": "RTL to silicon",
    "model_to_silicon": "Unsplit (no RTL)",
    "clock": "Clock",
}
_ADVICE = {
    "model_to_rtl": "The model disagrees with the RTL. Look for gaps between those two",
    "rtl_to_silicon": "The chip differs from its RTL at the same clock. Check memory, firmware and testbench",
    "model_to_silicon": "The model misses where there is no RTL result. Simulate these to split the miss",
    "clock": "The clock is not the planned one, which can explain the miss. Check timing closure, power and cooling",
}
_CHARTED = 20


def summary(review: Bringup) -> list[Block]:
    """The review as the terminal shows it."""
    return [
        _verdict(review),
        _figures(review),
        *_leads(review),
        *_targets(review),
        *_workloads(review, 15),
        *_spread(review),
    ]


def document(review: Bringup) -> Document:
    """The review as one page."""
    caption = (
        "The waterfall climbs from the model to the silicon, so each step is a part with its sign reversed. "
        "Parts are shares of the silicon's value, and add up to the model's error; negative means that the chip is "
        "slower. A dot is a workload's whole error, and its whisker one standard deviation of the silicon's repeats."
    )
    boards = {f"Silicon {number}": board for number, board in enumerate(review.boards, 1)}
    blocks = [
        _verdict(review),
        Bullets(review.warnings, warning=True),
        _figures(review),
        *_leads(review),
        Heading("From the model to the silicon"),
        Charts(lambda: [waterfall(review, PARTS), by_workload(review.workloads[:_CHARTED], PARTS)], caption),
        *_workloads(review, 60),
        *_targets(review),
        *_spread(review),
        *provenance({"Model": review.model, "RTL": review.rtl, **(boards or {"Silicon": review.silicon})}),
    ]
    return Document(f"Bring-up review of {review.silicon.design or review.silicon.name}", blocks)


def _verdict(review: Bringup) -> Verdict:
    name = review.largest_part
    size, net = getattr(review.sizes, name), getattr(review.parts, name)
    cancelling = f", from misses in both directions of {size:.1f} points in all" if size > 1.5 * abs(net) + 0.1 else ""
    text = (
        f"Over {counted(len(review.workloads), 'workload')}, the model's total {review.metric} is "
        f"{percent(abs(review.error), digits=1)} {'below' if review.error < 0 else 'above'} the silicon's. "
    )
    if review.leads:
        text += f"Largest part: {PARTS[name]}, {net:+z.1f} points{cancelling}."
    else:
        text += "No miss has a clear cause." if review.undecided else f"All are within {review.tolerance}."
    if review.undecided:
        text += f" Beyond {review.tolerance}, but too noisy to judge: {counted(len(review.undecided), 'workload')}."
    if review.left_out:
        text += f" Failed or not predicted, and so not judged: {counted(review.left_out, 'workload')}."
    if review.targets:
        text += f" Targets met: {sum(target.met for target in review.targets)} of {len(review.targets)}."
    is_in_doubt = review.strays or review.undecided or review.left_out
    return Verdict(text, "bad" if review.leads else "neutral" if is_in_doubt else "good")


def _figures(review: Bringup) -> Figures:
    with_rtl = review.with_rtl
    clocks = (review.planned_clock_hz, review.achieved_clock_hz)
    planned, achieved = (Cell(format_clock(float(f"{hz:.4g}")) if hz else "not stated", hz, "Hz") for hz in clocks)
    return Figures(
        [
            ("Error of the total", percent(review.error, signed=True)),
            *((PARTS[name], percent(size, signed=True)) for name, size in review.parts),
            ("Planned clock", planned),
            ("Achieved clock (median)", achieved),
            ("Workloads with RTL", out_of(with_rtl, len(review.workloads))),
            ("Noise of one result", percent(review.noise) if review.noise is not None else "no repeats"),
        ]
    )


def _leads(review: Bringup) -> list[Block]:
    return (
        [Heading("What to look into"), Bullets([_lead(lead, review.metric) for lead in review.leads], ranked=True)]
        if review.leads
        else []
    )


def _lead(lead: BringupLead, metric: str) -> str:
    if lead.kind == "target":
        return f"A target is missed: {lead.examples[0]}."
    if lead.kind == "outlier":
        return f"{lead.examples[0]} stands apart from the others. Measure it again, and check its clock and cooling."
    count = links.to("misses", counted(lead.workloads or 0, "workload"), part=lead.kind)
    share = f", {percent(lead.weight, digits=1)} of the total; most of all "
    examples = [part for name in lead.examples for part in ("; ", links.workload(name, metric=metric))]
    return Sentence(f"{_ADVICE[lead.kind]} (", count, share, *examples[1:], ").")


def _workloads(review: Bringup, limit: int) -> list[Block]:
    blocks: list[Block] = [misses_table(review, review.workloads[:limit])]
    if len(review.workloads) > limit:
        rest = links.to("misses", f"{len(review.workloads) - limit:,} more", part=None)
        blocks.append(Paragraph(Sentence("And ", rest, ". The JSON lists them all."), note=True))
    return blocks


def misses_table(review: Bringup, misses: Sequence[WorkloadMiss]) -> Table:
    """Some workloads, with the parts of their errors."""

    def row(miss: WorkloadMiss) -> Row:
        applies = (miss.rtl is not None, miss.rtl is not None, miss.rtl is None, True)
        return [
            links.workload(miss.workload, metric=review.metric),
            *(quantity(value, review.unit) for value in (miss.model, miss.rtl, miss.silicon)),
            percent(miss.error, signed=True, digits=1),
            *(formatted(size, "+z.1f") if used else "" for (_, size), used in zip(miss.parts, applies, strict=True)),
            percent(miss.noise, digits=1),
            PARTS[miss.cause] if miss.cause else "",
        ]

    columns = ("Workload", "Model", "RTL", "Silicon", "Error", *PARTS.values(), "Noise", "Cause")
    return Table(columns, [row(miss) for miss in misses], "lrrrrrrrrrl", "Workloads, the largest misses first")


def _targets(review: Bringup) -> list[Block]:
    against_model = metrics_table(review.accuracy, "The model's promise against the silicon")
    return [Heading("Targets"), *([target_table(review.targets)] if review.targets else []), against_model]


def _spread(review: Bringup) -> list[Block]:
    def table(spread: ConditionSpread) -> Table:
        shown = [u for place, u in enumerate(spread.units) if u.outlier or place < 8 or place >= len(spread.units) - 8]
        rows = [
            (
                unit.value,
                whole(unit.results),
                percent(unit.offset, signed=True),
                percent(unit.offset_at_planned_clock, signed=True),
                quantity(unit.clock_hz or None, "Hz"),
                "outlier" if unit.outlier else "",
            )
            for unit in shown
        ]
        columns = (spread.condition, "Results", "Slower than typical", "At the planned clock", "Clock", "")
        outliers = [unit.value for unit in spread.units if unit.outlier]
        return Table(
            columns, rows, "lrrrrl", f"By {spread.condition}" + (f" (outliers: {listed(outliers)})" if outliers else "")
        )

    return [Heading("Spread across parts"), *map(table, review.spread)] if review.spread else []
