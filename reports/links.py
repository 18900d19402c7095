"""Cells that name what they stand for. A view knows no URL: each medium decides where a subject leads.

Unless a subject names its own runs or metric, it is among those of the page that shows it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from silcorr.reports.document import Cell, Subject, SubjectKind

if TYPE_CHECKING:
    from silcorr.correlate.analysis.gaps.results import Gap, GapChange, GapReport, Lead

FILTERS = {
    "gap": ("rule", "gap", "trained", "charged", "miscounted"),
    "class": ("feature", "value"),
    "box": ("measured_from", "measured_to", "predicted_from", "predicted_to"),
    "search": ("search",),
    "order": ("sort", "ascending", "order"),
}
"""What a table of pairs can have one of each of, and the parameters that state it in an address."""


def to(kind: SubjectKind, shown: Cell | str, /, **names: object) -> Cell:
    """A cell that stands for something. With no `names`, its text is the thing's ``name``."""
    cell = Cell(shown) if isinstance(shown, str) else shown
    stated = {key: str(value) for key, value in names.items() if value is not None}
    return replace(cell, subject=Subject(kind, stated if names else {"name": cell.text})) if cell else cell


def of_class(shown: Cell | str, feature: str | None, value: str | None, metric: str | None) -> Cell:
    """A class's pairs. Its name narrows the table's other filters, and its count opens just what it counts."""
    return to("pairs", shown, feature=feature, value=value, metric=metric, narrows=_if_name(shown, "class"))


def of_gap(report: "GapReport", gap: "Gap | GapChange | Lead", shown: Cell | str) -> Cell | str:
    """A gap's pairs, by its title or its count, as for a class."""
    narrows = _if_name(shown, "gap")
    if gap.kind in ("regime", "item"):
        return to("pairs", shown, rule=gap.rule, narrows=narrows, **_searched(report))
    costs = gap.fix.costs if hasattr(gap, "fix") else getattr(gap, "costs", [])
    if gap.kind == "cost" and costs:
        return of_events(report, shown, charged=costs[0].metric, narrows=narrows)
    is_everywhere = gap.pairs == (report.members or report.pairs)
    return to("pairs", shown, narrows=narrows, **_searched(report)) if is_everywhere else shown


def of_events(report: "GapReport", shown: Cell | str, **names: object) -> Cell | str:
    """The pairs that a counter marks. Where only a sample was searched, the count is not theirs."""
    is_whole = report.cost_search and report.cost_search.pairs == (report.members or report.pairs)
    return to("pairs", shown, **names, **_searched(report)) if is_whole else shown


def _searched(report: "GapReport") -> dict[str, str | None]:
    return {"metric": report.metric, "members": "true" if report.members else None}


def count_of(label: Cell | str, count: Cell) -> Cell:
    """The count of the pairs of a class or a metric, which opens just those."""
    if not (isinstance(label, Cell) and label.subject):
        return count
    names = {"metric": label.text} if label.subject.kind == "metric" else label.subject.names
    return to("pairs", count, **{**names, "narrows": None})


def _if_name(shown: Cell | str, own: str) -> str | None:
    return own if isinstance(shown, str) else None


def workload(label: str, key: Mapping[str, str] | None = None, metric: str | None = None) -> Cell:
    """A workload, by its label and, where the result holds it, by its key."""
    return to("workload", label, name=label, metric=metric, **{f"key.{k}": v for k, v in (key or {}).items()})
