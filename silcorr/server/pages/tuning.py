"""Tuning: the stored tunings, the settings that were tried, the simulators, and a built-in model's calibration."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import tomli_w
from fastapi import APIRouter, Query, Request, Response

from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.store.catalogue import RunEntry
from silcorr.correlate.store.tunings import TuningEntry
from silcorr.hw.devices.files import BUILT_IN, format_device
from silcorr.hw.models.calibration import Calibration
from silcorr.hw.simulators.declaration import Declaration
from silcorr.operations._simulating import FOR_SIMULATORS
from silcorr.operations.browsing.runs import DescribeRuns
from silcorr.operations.browsing.tunings import ListTunings, ShowTuning, StoredTuning
from silcorr.operations.calibrate import CalibrateOperation
from silcorr.operations.runs import ListRuns
from silcorr.reports import links
from silcorr.reports.document import Cell, Code, Heading, Link, Paragraph, Row, Sentence, Table
from silcorr.reports.formatting import counted, moment, percent
from silcorr.reports.views import calibration
from silcorr.seam.client import Client
from silcorr.seam.declaration import Option
from silcorr.server.access import public_url
from silcorr.server.pages import downloads, layout
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.layout import PageNumber, Part
from silcorr.server.pages.links import url
from silcorr.server.site import Site, ThisSite

router = APIRouter()

_SEARCHED, _RANKED = 1_000, 8
_NONE = "No tuning is stored. `silcorr calibrate` stores each one that it makes."


@router.get("/tuning")
def _tuning(
    request: Request,
    site: ThisSite,
    number: Annotated[int | None, Query(alias="id")] = None,
    run: str = "",
    page: PageNumber = 1,
) -> Response:
    if number is not None:
        return _stored(request, site.send(ShowTuning.checked(id=number)))
    downloads.shows(request, listing := site.send(ListTunings(run=run.strip())))
    found, (skip, limit) = listing.tunings, layout.stretch(request, page)
    table = [_tunings(found[skip : skip + limit])]
    stored = layout.paged(request, table, page, len(found) > skip + limit) if found else [Paragraph(_NONE)]
    if run.strip():
        return layout.render(request, f"Tunings of {run}", [*stored, Link("All tunings", "tuning")])
    runs = [each for each in site.send(ListRuns(last=_SEARCHED)).runs if not (each.withdrawn or each.corrected)]
    parts: list[Part] = [
        *stored,
        Heading("Settings and versions that were tried"),
        _tried(site, runs),
        Heading("Built-in models"),
        Link("Fit a device's parameters to a stored run", "calibrate"),
        Heading("Simulators"),
        Paragraph("A server never runs a simulator. Tune one where it is installed, and the tuning appears here."),
    ]
    for name, declared in site.settings.simulators.items():
        parts += _simulator(name, declared, public_url(request))
    return layout.render(request, "Tuning", parts)


def links_from(site: Site, run: str) -> list[Part]:
    """The way from a run's page to the tunings that concern it, if any do."""
    found = site.send(ListTunings(run=run)).tunings
    if found[1:]:
        return [Link(counted(len(found), "tuning"), url("tuning", run=run))]
    return [Link(f"Tuning {each.id}, of {each.model}", url("tuning", id=each.id)) for each in found]


def _tunings(entries: Sequence[TuningEntry]) -> Table:
    rows: list[Row] = [
        (
            Link(f"Tuning {each.id}", url("tuning", id=each.id)),
            each.model,
            _measured(each),
            each.metric + (f" of {each.suite}" if each.suite else ""),
            percent(each.raw_mape),
            percent(each.validated_mape),
            ", ".join(f"{count} {status}" for status, count in Counter(each.statuses).most_common()),
            moment(each.stored_at),
        )
        for each in entries
    ]
    columns = ("Tuning", "Model", "Tuned to", "Metric", "Held-out MAPE before", "After", "Parameters", "Stored")
    return Table(columns, rows, "llllrrll")


def _measured(entry: TuningEntry) -> Cell:
    return links.to("run", entry.measured) if entry.measured in entry.runs else Cell(entry.measured)


def _stored(request: Request, found: StoredTuning) -> Response:
    entry, result = found.entry, found.calibration
    downloads.shows(request, result)
    shown, stored = calibration.document(result), f" by {entry.author}, on {moment(entry.stored_at)} UTC."
    text, option = (
        (format_device(result.device), "--device") if result.device else (tomli_w.dumps(result.setting), "--parameters")
    )
    parts = [Paragraph(Sentence("Tuned to ", _measured(entry), stored)), *shown.blocks]
    return layout.render(
        request, f"Tuning {entry.id}: {shown.title}", [*parts, Code(text, f"Its values, as a file for {option}")]
    )


def _tried(site: Site, runs: Sequence[RunEntry]) -> Part:
    """A row for each model of each revision and kind of key, which leads to a ranking of its newest runs."""
    kinds = defaultdict(list)
    for run in runs:
        kinds[run.design, run.revision, run.model, run.source].append(run.name)
    recent = [name for names in kinds.values() for name in names[-2 * _RANKED :]]
    keys = {run.name: frozenset(map(str.casefold, run.key)) for run in site.send(DescribeRuns(runs=recent)).runs}
    runs = [run for run in runs if run.name in keys]
    models = defaultdict(list)
    for run in (run for run in runs if run.source == "model"):
        models[run.design, run.revision, run.model, keys[run.name]].append(run.name)
    rows: list[Row] = []
    for (design, revision, model, key), names in models.items():
        alike = [r for r in runs if r.source != "model" and r.design == design and r.revision in (revision, None)]
        alike = [run for run in alike if len(keys[run.name]) == len(key)]  # an alias may give them the same names
        if alike and names[1:]:
            newest, measured = names[-_RANKED:], ([r for r in alike if keys[r.name] == key] or alike)[-1].name
            ranking = Link(f"Rank {counted(len(newest), 'run')}", url("compare", predicted=newest, measured=measured))
            rows.append((design or "", ranking, model or "", revision or "", links.to("run", measured)))
    if not rows:
        return Paragraph("No model has two runs and a measurement yet. `silcorr predict --set` stores a setting's run.")
    return Table(("Design", "Newest runs", "Model", "Revision", "Against"), rows[::-1], "lllll")


def _simulator(name: str, declared: Declaration, server: str) -> list[Part]:
    rows: list[Row] = []
    for parameter, knob in declared.parameters.items():
        span = "" if knob.min is None else f"{knob.min} to {knob.max}"
        rows.append((parameter, str(knob.value), span or ", ".join(map(str, knob.choices))))
    start = ["silcorr", "--db", server]
    commands = (
        [*start, "calibrate", name, "MEASURED", "--output", "tuned.toml"],
        [*start, "predict", name, "MEASURED", "--parameters", "tuned.toml", "--run", f"{name}-tuned"],
    )
    return [Table(("Parameter", "Value", "Range"), rows, "lll", name), Code("\n".join(map(shlex.join, commands)))]


@dataclass(frozen=True, kw_only=True)
class _BuiltInCalibration(CalibrateOperation):
    """A calibration whose device is never a file."""

    model: Annotated[str, Option("NAME", "roofline, stage or wavefront")]
    device: Annotated[str | None, Option("NAME", ", ".join(BUILT_IN))] = None

    def perform(self, client: Client) -> Calibration:
        if self.device:
            require_name("built-in device", self.device, BUILT_IN)
        return super().perform(client)


@page_of(
    router,
    "/calibrate",
    _BuiltInCalibration,
    "Calibrate",
    "a model such as roofline or stage, a device, and a measured run",
    fixed=lambda request: {"record": False},
    main=["device"],
    without=(*FOR_SIMULATORS, "workloads", "key", "record", "author"),
)
def _calibrate(request: Request, result: Calibration) -> list[Part]:
    note = Paragraph(
        "This page stores nothing. `silcorr calibrate` stores the tuning, and writes its device file.", note=True
    )
    return [*calibration.document(result).blocks, note]
