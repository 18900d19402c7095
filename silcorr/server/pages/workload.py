"""The page of one workload's history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fastapi import APIRouter, Request, Response

from silcorr.correlate.data.errors import SilcorrError
from silcorr.correlate.data.metrics import metric_name
from silcorr.correlate.data.text_columns import find_name, label
from silcorr.correlate.data.units import format_clock
from silcorr.correlate.matching.selection import Selection
from silcorr.operations._selecting import Selecting
from silcorr.operations.browsing.history import HistoryPoint, ShowHistory, WorkloadHistory
from silcorr.operations.pairs import PairsOperation
from silcorr.reports import links
from silcorr.reports.charts.history import timeline
from silcorr.reports.document import Bullets, Cell, Charts, Link, Paragraph, Row, Table
from silcorr.reports.formatting import counted, moment, percent, quantity, whole
from silcorr.reports.views import pairs
from silcorr.seam.declaration import inputs
from silcorr.server.pages import downloads, forms
from silcorr.server.pages.choosing import performed, selector_field
from silcorr.server.pages.forms import Field, Form
from silcorr.server.pages.layout import PageNumber, Part, paged, show, stretch
from silcorr.server.pages.links import SCORING, SELECTION, asked, context, key_in, rule_for, url, way_back
from silcorr.server.site import ThisSite

router = APIRouter()

_SELECTING = [each for each in inputs(PairsOperation) if hasattr(Selecting, each.name)]
_COMPARED = [each for each in inputs(PairsOperation) if each.name in SELECTION]


@router.get("/workload")
def _workload(
    request: Request,
    site: ThisSite,
    name: str = "",
    metric: str = "",
    selector: str = "",
    page: PageNumber = 1,
    member: bool = False,
) -> Response:
    key = key_in(request.query_params)
    if not (key or name):
        advice = Paragraph("Choose a workload on a run's page, or in the table of a comparison.")
        return show(request, "A workload's history", lambda: [advice, Link("Runs", "runs")])
    given = asked(request)
    runs = [run.strip() for side in ("predicted", "measured") for run in given.get(side, [])[:1]]
    metrics: list[str] = []

    def build() -> list[Part]:
        selection = site.selection(Selecting(**forms.read(_SELECTING, request.query_params)), *runs)
        skip, limit = stretch(request, page)
        asking = {"key": key, "label": name, "selector": selector.strip(), "skip": skip, "limit": limit}
        found = site.send(ShowHistory.checked(**asking, member=member, metric=metric.strip(), selection=selection))
        downloads.shows(request, found)
        metrics.extend(dict.fromkeys(reading.metric for reading in found.history.readings))
        group = _members(request, found.key, selection) if runs[1:] else []
        back = [Link("Back to the comparison", way_back(request))] if runs[1:] else []
        shown = _history(found, metric.strip()) if metrics or not group else []
        compared = _compared(request, found.key, selection) if runs[1:] else []
        return [*compared, *group, *paged(request, shown, page, found.history.has_older), *back]

    kept = {
        part: given[part]
        for part in ("name", "member", "table", *SELECTION, *SCORING)
        if part in given and part != "metric"
    }
    fields = [
        *(Field(f"key.{part}", part, value) for part, value in key.items()),
        Field("metric", "Metric", metric, choices=metrics),
        selector_field(selector),
        *(Field(part, part, value, kind="hidden") for part, values in kept.items() for value in values),
    ]
    return show(request, f"History of {label(list(key), key.values()) if key else name}", build, Form(fields))


def _members(request: Request, key: Mapping[str, str], selection: Selection) -> list[Part]:
    """Where to find the members of a group that a roll-up, or pairing on some names, has made."""
    names = {name.casefold() for name in key}
    rule = rule_for(key)
    if names == {name.casefold() for name in selection.groups}:
        members = Link("Its members", url("pairs", context(request), members="true", rule=rule))
        return [Paragraph("In this selection, it is a group of workloads that are rolled up."), members]
    if names == {name.casefold() for name in selection.matching.on}:
        own = [Link(f"Its workloads in {run}", url("run", name=run, where=rule)) for run in selection.runs]
        return [Paragraph("In this selection, all workloads with these values count as repeats of one."), *own]
    return []


def _compared(request: Request, key: Mapping[str, str], selection: Selection) -> list[Part]:
    """The workload's row in the comparison that led here, whose selection may define, pool or roll up its values."""
    chosen, groups = forms.read(_COMPARED, request.query_params), set(map(str.casefold, selection.groups))
    is_member = bool(groups) and groups != set(map(str.casefold, key))
    try:
        rows = performed(request, PairsOperation, chosen | {"rule": rule_for(key), "members": is_member})
    except SilcorrError as error:
        return [Paragraph(f"It has no error in the comparison. {error}", note=True)]
    title = f"Its {rows.metric} in {chosen['predicted']} against {chosen['measured']}"
    return [replace(pairs.table(rows), title=title)] if rows.matching else []


def _history(found: WorkloadHistory, wanted: str) -> list[Part]:
    searched, metric = f"{counted(found.history.searched, 'run')} whose keys have these names", found.metric
    if not metric:
        return [Paragraph(f"This workload is in none of {searched}. Check its key and the selector.")]
    is_other = wanted and not find_name(metric_name(wanted), [metric])
    readings = [point.reading for point in found.points]
    units = dict.fromkeys(reading.unit for reading in readings)
    titles = {unit: metric if unit in ("", metric) else f"{metric} ({unit})" for unit in units}
    caption = f"Its {metric} is in {len(readings):,} of {searched}. A point is the median of a run's repeats."
    note = "An error is between the compared runs, or else runs of one design and revision that are nearest in time."
    return [
        Bullets(
            [f"No run stores {wanted!r} for this workload, so this is its {metric}."] if is_other else [], warning=True
        ),
        Charts(lambda: [timeline([r for r in readings if r.unit == u], title) for u, title in titles.items()], caption),
        _table(found.points[::-1], metric),
        Paragraph(note, note=True),
    ]


def _table(points: Sequence[HistoryPoint], metric: str) -> Table:
    def error(point: HistoryPoint) -> Cell | str:
        both = {"predicted": point.predicted, "measured": point.measured}
        return links.to("pairs", percent(point.error, signed=True), **both, metric=metric) if point.predicted else ""

    readings = [point.reading for point in points]
    runs = [reading.run for reading in readings]
    partners = [each.measured if each.predicted == each.reading.run.name else each.predicted for each in points]
    figures: dict[str, Row] = {
        f"Median {metric}": [quantity(each.value, each.unit) for each in readings],
        "Error": list(map(error, points)),
        "Converted at": [format_clock(each.clock_hz) if each.clock_hz else "" for each in points],
        "Spread": ["" if each.spread is None else quantity(each.spread, each.unit) for each in readings],
        "Repeats": [whole(each.repeats) for each in readings],
        "Unusable": [whole(each.unusable) if each.unusable else "" for each in readings],
    }
    columns: dict[str, Row] = {
        "Run": [links.to("run", run.name) for run in runs],
        "Time (UTC)": [moment(run.at) for run in runs],
        **figures,
        "Against": [links.to("run", name or "") for name in partners],
        **{
            name.title(): [getattr(run, name) or "" for run in runs]
            for name in ("source", "design", "revision", "version")
        },
    }
    return Table.of(columns, figures)
