"""Views of what a subset says about its whole suite."""

from collections.abc import Mapping

from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.reports.document import Block, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, percent
from silcorr.reports.shortening import first_rows
from silcorr.reports.views.confidence import ends

_FIGURES = {"mape": "MAPE", "total_error": "Error of the total", "geomean_error": "Error of the score"}
_MAX_ROWS = 30


def basis(estimate: Estimate) -> str:
    """What an estimate rests on."""
    return f"{estimate.workloads:,} of {counted(estimate.suite_workloads, 'workload')}, the subset {estimate.subset}"


def verdict(estimate: Estimate, metric: str) -> Verdict:
    """The estimate in a sentence, or after a full run, how it did."""
    text = f"The whole suite's MAPE in {metric} is estimated at {percent(estimate.mape)}, from {basis(estimate)}."
    if estimate.missing:
        text += f" It lacks {counted(len(estimate.missing), 'workload')} that the subset has."
    if estimate.actual:
        outcome = "missed, so choose the subset again" if estimate.missed else "held, so the subset can stay"
        text += f" These are full runs, and it is in fact {percent(estimate.actual.mape)}. The intervals {outcome}."
    return Verdict(text, "bad" if estimate.missing or estimate.missed else "neutral")


def section(estimates: Mapping[str, Estimate | None], rest: str) -> list[Block]:
    """Each figure of each metric, and a note on the `rest` of the page."""
    found = [(metric, own) for metric, own in estimates.items() if own]
    cells = [(metric, own, name) for metric, own in found for name in _FIGURES if getattr(own, name) is not None]
    if not cells:
        return []
    columns: dict[str, Row] = {
        "Metric": [metric for metric, _, _ in cells],
        "Figure": [_FIGURES[name] for _, _, name in cells],
        "Estimate": [percent(getattr(own, name), signed=name != "mape") for _, own, name in cells],
        "95% interval": [ends(own.interval(name)) for _, own, name in cells],
        "In fact": [
            percent(getattr(own.actual, name), signed=name != "mape") if own.actual else "" for _, own, name in cells
        ],
    }
    table = Table.of(columns, list(columns)[2:], f"Estimates for the whole suite, from {basis(found[0][1])}")
    return [*first_rows(table, _MAX_ROWS), *([] if found[0][1].actual else [Paragraph(rest, note=True)])]
