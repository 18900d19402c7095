"""Views of a plan for the next measurements."""

from silcorr.correlate.analysis.sampling.plan import MeasurementPlan, SubsetPlan
from silcorr.correlate.analysis.sampling.regions import Span
from silcorr.correlate.data.messages import Message, flag
from silcorr.reports import links
from silcorr.reports.document import Block, Bullets, Cell, Document, Paragraph, Table, Verdict
from silcorr.reports.formatting import counted, formatted, number, percent, whole
from silcorr.reports.views.provenance import provenance


def summary(plan: MeasurementPlan) -> list[Block]:
    """What to measure, where nothing is measured, and what is."""
    if plan.subset:
        return [*_subset(plan, plan.subset), *_suggestions(plan)]
    return [_verdict(plan), *_suggestions(plan), *_regions(plan), *_spans(plan)]


def document(plan: MeasurementPlan) -> Document:
    """The plan as a page of its own."""
    runs = provenance({"Predicted": plan.predicted} | ({"Measured": plan.measured} if plan.measured else {}))
    blocks = [Bullets(plan.warnings, warning=True), *summary(plan), *runs]
    return Document(f"What to measure next for {plan.predicted.name}", blocks)


def _verdict(plan: MeasurementPlan) -> Verdict:
    if not plan.candidates:
        remedy = f"Predict more workloads, or list some with {flag('--candidates')}."
        return Verdict(Message(f"No candidate is left to choose beyond the {counted(plan.pairs, 'pair')}. {remedy}"))
    return Verdict(f"Measure {len(plan.suggestions):,} of the {counted(plan.candidates, 'candidate')}{_spent(plan)}.")


def _spent(plan: MeasurementPlan) -> str:
    return f", for {number(plan.spent)} of the budget of {number(plan.budget)}" if plan.cost else ""


def _subset(plan: MeasurementPlan, subset: SubsetPlan) -> list[Block]:
    size = f"{len(plan.suggestions):,} of the {counted(plan.candidates, 'workload')}"
    strays = "each measurement changes" if plan.measured else "the model's errors scatter"
    precision = (
        f"If {strays} by about {subset.scatter:g}%, expect its estimates to be within {subset.mape_precision:,.1f} "
        f"points of the MAPE and {subset.total_error_precision:,.1f} of the total error, 19 times in 20."
    )
    gaps = ", ".join(f"{count:,} of {gap}" for gap, count in subset.gaps.items())
    return [
        Verdict(f"Subset {subset.name} has {size}{_spent(plan)}."),
        Paragraph(precision + (f" Of the open gaps' workloads, it keeps {gaps}." if gaps else "")),
    ]


def _suggestions(plan: MeasurementPlan) -> list[Block]:
    rows = [
        (
            formatted(rank, "d"),
            links.workload(each.workload),
            formatted(each.weight, ",.1f"),
            *([number(each.cost)] if plan.cost else []),
        )
        for rank, each in enumerate(plan.suggestions, 1)
    ]
    columns = ("#", "Workload", "Stands for", *(["Cost"] if plan.cost else []))
    return [Table(columns, rows, "rlrr", "Measure each night" if plan.subset else "Measure next")] if rows else []


def _regions(plan: MeasurementPlan) -> list[Block]:
    if not plan.unmeasured:
        return [Paragraph("No large region without measurements was found.")]
    rows = [
        (r.rule, Cell(f"{percent(r.share, digits=1)}{f' ({r.candidates:,})' if r.candidates else ''}", r.share, "%"))
        for r in plan.unmeasured
    ]
    share = "Of the candidates" if plan.candidates else "Of the combinations of measured values"
    return [Table(("Rule", share), rows, title="Regions with no measurements")]


def _spans(plan: MeasurementPlan) -> list[Block]:
    rows = [
        (span.feature, whole(span.values), _extent(span), " to ".join(number(end).text for end in span.hole or ()))
        for span in plan.spans
    ]
    return [Table(("Feature", "Values", "Measured", "Widest hole"), rows, "lrll", "Measured so far")] if rows else []


def _extent(span: Span) -> str:
    if span.low is not None:
        return f"{number(span.low)} to {number(span.high)}"
    return ", ".join(span.levels) + (", ..." if span.values > len(span.levels) else "")
