"""The pages of what is followed over time: baselines, their gates, and trends."""

from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.nights import NightList, Pin
from silcorr.baselines.trend.series import Trend
from silcorr.operations.baseline import ListBaselinesOperation, ListNightsOperation, ShowBaselineOperation
from silcorr.operations.browsing.nights import ListGateWorkloads, ShowNight
from silcorr.operations.trend import TrendOperation
from silcorr.reports import links
from silcorr.reports.document import Block, Bullets, Heading, Link, Paragraph, Row, Sentence, Table
from silcorr.reports.formatting import counted, moment, percent
from silcorr.reports.views import baselines, gate, trend
from silcorr.server.pages import downloads, layout
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.layout import PageNumber, Part, action
from silcorr.server.pages.links import about, asked, context, has_runs, of_pin, url
from silcorr.server.site import ThisSite

router = APIRouter()

_YEAR_OF_NIGHTS = 365
_OF_FILES = "This gate was given files. To open or pin them here, store them as runs."
_STATUSES = {
    "common": "that the gate compared with the baseline, the largest growth in error first",
    "missing": "of the baseline that have no pair in the gated runs, and so were not checked",
    "added": "that the baseline lacks, and so were not compared with it",
}


@router.get("/baselines")
def _baselines(request: Request, site: ThisSite) -> Response:
    listing = site.perform(ListBaselinesOperation())
    downloads.shows(request, listing)
    parts = [Bullets(listing.warnings, warning=True), *baselines.baseline_list(listing)]
    trends = [Link("Their trends", "trend")] if listing.baselines else []
    return layout.render(request, "Baselines", [*parts, *trends, *action(request, "Pin a baseline", "pin")])


@router.get("/baseline")
def _baseline(request: Request, site: ThisSite, name: str, page: PageNumber = 1) -> Response:
    found = site.perform(ShowBaselineOperation(name.strip()))
    pin = found.baseline
    about(request, predicted=pin.predicted.name, measured=pin.measured.name, **of_pin(pin))
    skip, limit = layout.stretch(request, page)
    log = site.perform(ListNightsOperation(pin.name, last=skip + limit + 1))
    downloads.shows(request, found, log)
    nights = log.nights[::-1][skip:]
    parts: list[Part] = [
        *baselines.history(found),
        Bullets(list(dict.fromkeys(found.warnings + log.warnings)), warning=True),
        Link("Its trend", url("trend", baseline=pin.name)),
        *_changing(request, pin),
        Heading("Nights"),
        *layout.paged(request, baselines.night_list(NightList(nights=nights[:limit])), page, len(nights) > limit),
    ]
    return layout.render(request, f"Baseline {pin.name}", parts)


@router.get("/gate")
def _gate(request: Request, site: ThisSite, night: int) -> Response:
    found = site.send(ShowNight(id=night))
    if found.night.kind == "pin":
        return RedirectResponse(url("baseline", name=found.night.baseline), 303)
    result, now = site.verdict(night), found.pin
    _about_gate(request, result)
    downloads.shows(request, result)
    shown = gate.document(result)
    verdict, warnings, runs, *rest = shown.blocks
    gated = f", {moment(result.at)} UTC" + (f", gated by {found.night.author}." if found.night.author else ".")
    when = Sentence(f"Night {night} of baseline ", links.to("baseline", now.name), gated)
    uncorrected = ", uncorrected" if result.baseline.correction else ""
    onward = [
        Link(text + uncorrected, url(to, context(request)))
        for text, to in (("Compare the night's runs", "compare"), ("Their gaps", "gaps"))
    ]
    parts: list[Part] = [
        verdict,
        warnings,
        Paragraph(when),
        runs,
        *(onward if has_runs(request) else [Paragraph(_OF_FILES, note=True)]),
        Link("The trend", url("trend", baseline=now.name, metric=asked(request).get("metric"))),
    ]
    if now.number == result.baseline.number and not now.retired:
        pin = action(request, "Pin these runs", _pinning(request, now, result.predicted.name, result.measured.name))
        parts += [*rest, *(pin if has_runs(request) and not result.as_night(night).subset else [])]
    else:
        parts += _since_pinned(rest, result, now)
    return layout.render(request, shown.title, parts)


def _changing(request: Request, pin: Pin) -> list[Part]:
    if pin.retired:
        return action(request, "Reinstate this baseline", url("reinstate-baseline", name=pin.name))
    moving = action(request, "Pin other runs", _pinning(request, pin, pin.predicted.name, pin.measured.name))
    return [*moving, *action(request, "Retire this baseline", url("retire", name=pin.name))]


def _since_pinned(blocks: list[Block], result: GateResult, now: Pin) -> list[Part]:
    """A gate's blocks, with what has become of its baseline in place of the advice to pin."""
    is_these = (now.predicted.name, now.measured.name) == (result.predicted.name, result.measured.name)
    runs = "these runs" if is_these else f"{now.predicted.name} against {now.measured.name}"
    reason = f": {now.reason}" if now.reason else "."
    since = f"The baseline has since been pinned to {runs}, by {now.author} on {moment(now.pinned_at)} UTC{reason}"
    if now.retired:
        since = f"The baseline has since been retired, by {now.retired.author}: {now.retired.reason}"
    end = blocks.index(gate.NEXT) if gate.NEXT in blocks else None
    return [Bullets([since], warning=True), *blocks[:end]]


def _pinning(request: Request, pin: Pin, predicted: str, measured: str) -> str:
    """A new pin takes today's weights and definitions, where the server's settings can give them."""
    chosen = of_pin(pin if pin.weights else pin.model_copy(update={"definitions": {}, "tolerances": {}}))
    if pin.weights and not pin.weights_from and (suite := request.app.state.site.settings.suites.get(pin.suite)):
        chosen = {"suite": pin.suite} if suite.where == pin.where else chosen
    correction = pin.correction and pin.correction.label
    runs = {"name": pin.name, "predicted": predicted, "measured": measured}
    return url("pin", runs | chosen, metric=pin.chosen_metrics, correction=correction)


def _about_gate(request: Request, result: GateResult) -> None:
    subset = next((each.estimate.subset for each in result.metrics.values() if each.estimate), None)
    runs = {"predicted": result.predicted.name, "measured": result.measured.name}
    about(request, **runs, subset=subset, **of_pin(result.baseline))


@router.get("/gate-workloads")
def _gate_workloads(
    request: Request,
    site: ThisSite,
    night: int,
    metric: str,
    status: Literal["common", "missing", "added"] = "common",
    finding: int | None = None,
    page: PageNumber = 1,
) -> Response:
    _about_gate(request, result := site.verdict(night))
    skip, limit = layout.stretch(request, page)
    found = site.send(
        ListGateWorkloads(
            id=night, metric=metric, status=status, finding=finding, matching=site.matching, skip=skip, limit=limit
        )
    )
    downloads.shows(request, found)
    rows: list[Row] = [
        (links.workload(each.workload, key), *(percent(error, signed=True) for error in (each.before, each.after)))
        for key, each in zip(found.keys, found.changes, strict=True)
    ]
    table = Table(("Workload", "Error in the baseline", "Error now"), rows)
    gated = links.to("night", f"night {night}", night=night)
    title, said = f"{status.title()} workloads", f"{_STATUSES[status]}."
    if finding is not None:
        own = result.finding(finding)
        title, said = (
            f"Workloads of {own.title}",
            f"that this finding names, the worst first. {gate.finding_text(own, 0)}",
        )
    parts: list[Part] = [
        Paragraph(Sentence("On ", gated, f", for {metric}: {counted(found.total, 'workload')} {said}")),
        *layout.paged(request, [table], page, found.total > skip + limit, ("Previous", "Next")),
    ]
    return layout.render(request, title, parts)


@page_of(router, "/trend", TrendOperation, "Accuracy over time", usual={"last": _YEAR_OF_NIGHTS}, main=["last"])
def _trend(request: Request, result: Trend) -> Sequence[Part]:
    return trend.document(result).blocks
