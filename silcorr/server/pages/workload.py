"""The page of one workload's history."""

from collections.abc import Mapping, Sequence

import numpy as np
from fastapi import APIRouter, Request, Response

from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.data.text_columns import find_name, label
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.history import HistoryValue
from silcorr.operations._selecting import Selecting
from silcorr.operations.browsing.history import ShowHistory, WorkloadHistory
from silcorr.operations.pairs import PairsOperation
from silcorr.reports import links
from silcorr.reports.charts.history import timeline
from silcorr.reports.document import Bullets, Cell, Charts, Link, Paragraph, Row, Table
from silcorr.reports.formatting import counted, moment, percent, quantity, whole
from silcorr.seam.declaration import inputs
from silcorr.server.pages import downloads, forms
from silcorr.server.pages.choosing import selector_field
from silcorr.server.pages.forms import Field, Form
from silcorr.server.pages.layout import PageNumber, Part, paged, show, stretch
from silcorr.server.pages.links import SCORING, SELECTION, asked, context, key_in, rule_for, url, way_back
from silcorr.server.site import ThisSite

router = APIRouter()

_SELECTING = [each for each in inputs(PairsOperation) if hasattr(Selecting, each.name)]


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
        found = site.send(ShowHistory.checked(**asking, member=member, selection=selection))
        downloads.shows(request, found)
        metrics.extend(dict.fromkeys(reading.metric for reading in found.history.readings))
        group = _members(request, found.key, selection) if runs[1:] else []
        back = [Link("Back to the comparison", way_back(request))] if runs[1:] else []
        shown = _history(found, metric.strip(), metrics) if metrics or not group else []
        return [*group, *paged(request, shown, page, found.history.has_older), *back]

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


def _history(found: WorkloadHistory, wanted: str, metrics: Sequence[str]) -> list[Part]:
    searched = f"{counted(found.history.searched, 'run')} whose keys have these names"
    if not metrics:
        return [Paragraph(f"This workload is in none of {searched}. Check its key and the selector.")]
    usual = [name for name in ("time", "cycles") if name in metrics]
    metric = find_name(wanted, metrics) or [*usual, *metrics][0]
    lacking = [f"No run stores {wanted!r} for this workload, so this is its {metric}."] if wanted else []
    readings = [reading for reading in found.history.readings if reading.metric == metric]
    units = dict.fromkeys(reading.unit for reading in readings)
    titles = {unit: metric if unit in ("", metric) else f"{metric} ({unit})" for unit in units}
    caption = f"Its {metric} is in {len(readings):,} of {searched}. A point is the median of a run's repeats."
    return [
        Bullets([] if find_name(wanted, metrics) else lacking, warning=True),
        Charts(lambda: [timeline([r for r in readings if r.unit == u], title) for u, title in titles.items()], caption),
        _table(readings[::-1], found.couples, metric),
        Paragraph("An error is between runs of one design and revision that are nearest in time.", note=True),
    ]


def _table(readings: Sequence[HistoryValue], couples: Sequence[tuple[str, str]], metric: str) -> Table:
    by_run = {reading.run.name: reading for reading in readings}
    errors: dict[str, Cell] = {}
    partners: dict[str, str] = {}
    for predicted, measured in couples:
        ours, theirs = by_run.get(predicted), by_run.get(measured)
        if ours and theirs and ours.value is not None and theirs.value and ours.unit == theirs.unit:
            error = percent(percent_errors(np.array([ours.value]), np.array([theirs.value]))[0], signed=True)
            cell = links.to("pairs", error, predicted=predicted, measured=measured, metric=metric)
            errors |= dict.fromkeys((predicted, measured), cell)
            partners |= {predicted: measured, measured: predicted}
    runs = [reading.run for reading in readings]
    figures: dict[str, Row] = {
        f"Median {metric}": [quantity(each.value, each.unit) for each in readings],
        "Error": [errors.get(run.name, "") for run in runs],
        "Spread": ["" if each.spread is None else quantity(each.spread, each.unit) for each in readings],
        "Repeats": [whole(each.repeats) for each in readings],
        "Unusable": [whole(each.unusable) if each.unusable else "" for each in readings],
    }
    columns: dict[str, Row] = {
        "Run": [links.to("run", run.name) for run in runs],
        "Time (UTC)": [moment(run.at) for run in runs],
        **figures,
        "Against": [links.to("run", partners.get(run.name, "")) for run in runs],
        **{
            name.title(): [getattr(run, name) or "" for run in runs]
            for name in ("source", "design", "revision", "version")
        },
    }
    return Table.of(columns, figures)
