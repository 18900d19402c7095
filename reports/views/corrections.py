"""Views of corrections."""

from collections.abc import Sequence

from silcorr.correlate.analysis.corrections.applying import Applied
from silcorr.correlate.analysis.corrections.correction import CorrectionInfo, Described, Fitted, Reason
from silcorr.correlate.analysis.corrections.explaining import ShapExplanation
from silcorr.correlate.analysis.corrections.protocol import Coefficient
from silcorr.correlate.analysis.corrections.scoring import CorrectionSection
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command
from silcorr.correlate.store.corrections import CorrectionEntry, CorrectionList
from silcorr.reports import links
from silcorr.reports.charts.corrections import dependence, error_curves, importance
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Charts,
    Code,
    Document,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import counted, moment, number, percent, quantity, rounded, whole
from silcorr.reports.shortening import first_rows, shortened
from silcorr.reports.views import comparison
from silcorr.reports.views.provenance import provenance
from silcorr.reports.views.runs import stored

_REASONS: dict[Reason, str] = {
    "leak": "Left out for leaking the measurement",
    "constant": "Left out as constant",
    "identifier": "Left out as only naming a workload",
    "ignored": "Left out on request",
    "too many": "Left out as past the limit",
}
_MAX_CLASSES = 30
_MAX_TERMS = 30
_MAX_TOTALS = 30
_MAX_FORMULA = 2_000


def fitted(result: Fitted) -> list[Block]:
    """A correction that has just been fitted, and how to use it."""
    state = "Stored" if result.created else "Already stored"
    use = Message(f"{state} as {result.label}. `{command('apply')}` makes a corrected run with it.")
    return [*summary(result), Paragraph(use)]


def summary(info: CorrectionInfo) -> list[Block]:
    """A correction as the terminal shows it."""
    return [verdict(info), *_validation(info), *_candidates(info), *_model(info), *_importance(info.explanation)]


def document(info: CorrectionInfo) -> Document:
    """A correction's own page."""
    warnings = Bullets(info.warnings if isinstance(info, Described) else [], warning=True)
    blocks = [verdict(info), warnings, *_validation(info), *_details(info)]
    return Document(
        f"Correction {info.label}", blocks + provenance({"Predicted": info.predicted, "Measured": info.measured})
    )


def section(found: CorrectionSection) -> list[Block]:
    """The part of a report that sets raw against corrected accuracy."""
    if (info := found.correction) is None:
        return []
    heading = Heading(f"Raw against corrected {info.metric}")
    return [heading, verdict(info), *_validation(info), *comparison.unseen_section(found.unseen), *_details(info)]


def verdict(info: CorrectionInfo) -> Verdict:
    """What the correction wins, in a sentence."""
    raw, validated = info.raw, info.validated
    if info.method == "none":
        lead = "No method clearly beats" if len(info.candidates) > 1 else f"{info.label} keeps"
        return Verdict(f"{lead} the raw model, whose MAPE is {percent(raw.mape)}. The method is none.")
    method = f"{info.method} per {info.per}" if info.per else info.chosen or info.method
    held = "totals" if info.totals else "workloads"
    return Verdict(
        f"{info.label} ({method}) takes the MAPE of {info.metric} from {percent(raw.mape)} to "
        f"{percent(validated.mape)} on held-out {held}, and the share within {info.tolerance} from "
        f"{percent(raw.within_tolerance, digits=1)} to {percent(validated.within_tolerance, digits=1)}.",
        "good" if (validated.mape or 0) < (raw.mape or 0) else "bad",
    )


def applied(receipt: Applied) -> list[Block]:
    """What was stored, and how much of it the correction knows nothing about."""
    outside = counted(receipt.out_of_domain, "workload")
    return [
        *stored(receipt),
        Paragraph(f"Corrected by {receipt.correction} ({receipt.method}); {outside} outside its domain."),
        *_corrected_totals(receipt),
    ]


def _corrected_totals(receipt: Applied) -> list[Block]:
    if not receipt.totals:
        return []
    rows: list[Row] = [
        (
            each.workload,
            *(quantity(value, receipt.unit) for value in (each.value, each.low, each.high)),
            "yes" if each.in_domain else "no",
        )
        for each in receipt.totals
    ]
    columns = (", ".join(receipt.totals[0].key), "Corrected", "From", "To", "In domain")
    table = Table(columns, rows, "lrrrl", f"Totals of {receipt.metric}, with their 90% intervals")
    return first_rows(table, _MAX_TOTALS, "total")


def _held_out_totals(info: CorrectionInfo) -> list[Block]:
    if not info.totals:
        return []
    rows: list[Row] = [
        (each.workload, *(quantity(value, info.unit) for value in (each.raw, each.corrected, each.measured)))
        for each in info.totals
    ]
    table = Table(("Total", "Raw", "Corrected", "Measured"), rows, title="Held-out totals, the worst first")
    return first_rows(table, _MAX_TOTALS, "total")


def correction_list(listing: CorrectionList) -> list[Block]:
    """A row for each version."""
    if not listing.corrections:
        return [Paragraph(Message(f"No corrections. Make one with `{command('fit')}`."))]
    rows = [
        (
            links.to("correction", f"{entry.name}@{entry.version}"),
            entry.method,
            entry.metric,
            Sentence(links.to("run", entry.predicted), ", ", links.to("run", entry.measured)),
            moment(entry.stored_at),
            entry.author or "",
            _pairs(entry),
            percent(entry.raw_mape),
            percent(entry.validated_mape),
        )
        for entry in listing.corrections
    ]
    columns = ("Correction", "Method", "Metric", "Fitted on", "Time (UTC)", "By", "Pairs", "Raw MAPE", "Validated")
    return [Table(columns, rows, "llllllrrr")]


def _pairs(entry: CorrectionEntry) -> Cell:
    runs = entry.model_dump(include={"predicted", "measured"})
    return links.to("correction", whole(entry.pairs), name=f"{entry.name}@{entry.version}", part="pairs", **runs)


def _validation(info: CorrectionInfo) -> list[Block]:
    by = info.families.by if info.families else info.group
    held = (
        f"{counted(info.groups, 'group')} by {', '.join(by)}"
        if by
        else f"single {'totals' if info.totals else 'workloads'}"
    )
    if info.copies and info.groups == info.copies.distinct:
        held = f"{counted(info.groups, 'group')} of copies, which differ only in {listed(info.copies.columns)}"
    factors = dict.fromkeys(f"{factor:,.3f}" for factor in (min(info.interval_factors), max(info.interval_factors)))
    where = f" where {info.selection.where}" if info.selection and info.selection.where else ""
    against = " and ".join(filter(None, (info.measured.name, info.wholes)))
    return [
        comparison.accuracy_table("", [("Raw", info.raw), ("Corrected, held out", info.validated)]),
        Paragraph(
            f"Validated on {info.predicted.name} against {against}{where}, in {info.folds} folds of {held}. "
            f"A 90% interval{' of a total' * bool(info.totals)} spans a factor of {' to '.join(factors)} either way.",
            note=True,
        ),
        *_held_out_totals(info),
    ]


def _details(info: CorrectionInfo) -> list[Block]:
    explanation = info.explanation
    blocks: list[Block] = [
        Charts(lambda: [error_curves(info.curves), *([importance(explanation)] if explanation else [])])
    ]
    if explanation:
        caption = (
            "A dot is a workload. Above zero, that value makes the correction raise the prediction more than usual."
        )
        drawn = [each for each in explanation.influences if each.dependence]
        blocks.append(Charts(lambda: list(map(dependence, drawn)), caption, heading="SHAP dependence"))
    elif not info.totals:
        blocks.append(
            Paragraph("Every workload gets the same factor, so SHAP values have nothing to attribute.", note=True)
        )
    return [*blocks, *_importance(explanation), *_candidates(info), *_model(info)]


def _importance(explanation: ShapExplanation | None) -> list[Block]:
    if explanation is None:
        return []
    sizes = [f"{each.feature} {percent(each.importance, digits=1)}" for each in explanation.influences]
    fidelity = percent(explanation.fidelity, digits=0)
    return [Paragraph(f"SHAP importance: {listed(sizes, 6)} (from trees that reproduce {fidelity} of the correction).")]


def _candidates(info: CorrectionInfo) -> list[Block]:
    rows = [
        (
            each.method,
            percent(each.mape),
            "chosen" if each.method == (info.chosen or info.method) else each.skipped or "",
        )
        for each in info.candidates
    ]
    return [Table(("Method", "MAPE", ""), rows, "lrl", "Methods tried, simplest first")] if len(rows) > 1 else []


def _model(info: CorrectionInfo) -> list[Block]:
    blocks: list[Block] = []
    if info.per:
        rows: list[Row] = [(name, whole(fit.pairs), _short(fit.formula)) for name, fit in info.classes.items()]
        columns, other = (info.per, "Pairs", "Corrected"), ("any other", "", _short(info.formula))
        blocks += shortened(rows, _MAX_CLASSES, lambda own: Table(columns, [*own, other], "lrl")) or [
            Table(columns, [other], "lrl")
        ]
    elif info.factors:
        factors = [(name, number(factor)) for name, factor in info.factors.items()]
        blocks.append(Table(("Members", "Factor"), factors, title="Factors, which multiply"))
    elif info.coefficients:
        blocks += [
            *shortened(info.coefficients, _MAX_TERMS, _coefficients, "term"),
            Code(f"corrected = {_short(info.formula)}"),
        ]
        if len(info.coefficients) > _MAX_TERMS:
            whole_count = counted(len(info.coefficients), "term")
            blocks.append(Paragraph(Message(f"`{command('corrections export')}` gives all {whole_count}."), note=True))
    for reason, words in _REASONS.items():
        if features := [each.feature for each in info.dropped if each.reason == reason]:
            blocks.append(Paragraph(f"{words}: {listed(features, 12)}.", note=True))
    return blocks


def _short(formula: str) -> str:
    return rounded(formula if len(formula) <= _MAX_FORMULA else f"{formula[: _MAX_FORMULA // 10]}...")


def _coefficients(coefficients: Sequence[Coefficient]) -> Table:
    if all(each.low is None for each in coefficients):
        return Table(("Term", "Coefficient"), [(each.name, number(each.value)) for each in coefficients])
    rows = [(each.name, number(each.value), f"{number(each.low)} to {number(each.high)}") for each in coefficients]
    return Table(("Term", "Coefficient", "95% interval"), rows)
