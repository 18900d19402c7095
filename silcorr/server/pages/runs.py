"""The list of runs, and the pages of one."""

from collections.abc import Iterator
from typing import Literal

from fastapi import APIRouter, Request, Response

from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import RunEntry
from silcorr.correlate.store.receipts import RunList
from silcorr.operations.browsing.runs import RunContents, ShowRun
from silcorr.operations.runs import ListRuns
from silcorr.operations.trace import ShowTrace
from silcorr.reports import links
from silcorr.reports.document import Bullets, Cell, Code, Figures, Heading, Link, Paragraph, Table
from silcorr.reports.formatting import counted, moment, quantity, whole
from silcorr.reports.views import trace
from silcorr.reports.views.provenance import provenance
from silcorr.reports.views.runs import run_list, use_changes
from silcorr.server.pages import downloads, layout, tuning
from silcorr.server.pages.choosing import first_steps, selector_field
from silcorr.server.pages.forms import Field, Form
from silcorr.server.pages.layout import PageNumber, Part
from silcorr.server.pages.links import asked, url
from silcorr.server.site import ThisSite

router = APIRouter()

_OFFERED_METRICS = 200


@router.get("/runs")
def _runs(request: Request, site: ThisSite, search: str = "", selector: str = "", page: PageNumber = 1) -> Response:
    def build() -> list[Part]:
        skip, limit = layout.stretch(request, page)
        found = site.send(ListRuns.checked(selector=selector.strip(), search=search, last=limit + 1, skip=skip)).runs
        if not found and (search or selector or page > 1):
            return [Paragraph("No run matches. A selector takes the table's columns and tags."), Link("All", "runs")]
        if not found:
            return first_steps(request)
        downloads.shows(request, RunList(runs=found[-limit:]))
        table = layout.paged(request, run_list(RunList(runs=found[::-1][:limit])), page, len(found) > limit)
        return [*layout.action(request, "Upload a file", "upload"), *table]

    return layout.show(
        request,
        "Runs",
        build,
        Form([Field("search", "Search", search, "words in a name or a tag", kind="wide"), selector_field(selector)]),
    )


@router.get("/run")
def _run(
    request: Request,
    site: ThisSite,
    name: str,
    where: str = "",
    page: PageNumber = 1,
    metric: str = "",
    sort: str = "",
    ascending: bool = False,
    status: Literal["failed", "missing"] | None = None,
) -> Response:
    metrics: list[str] = []

    def build() -> list[Part]:
        selection = Selection(runs=[name.strip()], where=where.strip() or None, matching=site.matching)
        chosen = {"first": metric.strip(), "sort": sort, "ascending": ascending, "status": status}
        skip, limit = layout.stretch(request, page)
        found = site.send(ShowRun.checked(selection=selection, skip=skip, limit=limit, **chosen))
        downloads.shows(request, found)
        metrics.extend(list(found.info.metrics)[:_OFFERED_METRICS])
        verb = "reinstate" if found.run.withdrawn else "withdraw"
        has_more = found.selected > skip + limit
        return [
            Bullets(found.warnings, warning=True),
            Paragraph(_origin(found.run)),
            _counts(found.run),
            *use_changes(found.withdrawals, "Withdrawn"),
            *tuning.links_from(site, found.run.name),
            *_analyses(found, where),
            *layout.action(request, f"{verb.title()} this run", url(verb, run=found.run.name)),
            Heading("Workloads"),
            _scope(found, status),
            *layout.paged(request, [_workloads(request, found, sort, ascending)], page, has_more, ("Previous", "Next")),
            *provenance({"This run": found.info}),
            *_settings(found.info),
        ]

    fields = [
        Field("name", "Run", name),
        Field("metric", "Metric", metric, "a metric", metrics),
        Field("where", "Only workloads where", where, "m >= 128", kind="wide"),
    ]
    return layout.show(request, f"Run {name}", build, Form(fields))


@router.get("/trace")
def _trace(request: Request, site: ThisSite, run: str) -> Response:
    def build() -> list[Part]:
        downloads.shows(request, found := site.send(ShowTrace(run=run.strip())))
        return layout.embedded(trace.document(found))

    return layout.show(request, f"Traces of {run}", build)


def _origin(run: RunEntry) -> str:
    stated = run.model_dump(include={"source", "design", "revision", "model", "version"}, exclude_none=True)
    author = [f"stored by {run.author}"] if run.author else []
    return " · ".join([*(f"{name} {value}" for name, value in stated.items()), f"{moment(run.at)} UTC", *author])


def _analyses(found: RunContents, where: str) -> Iterator[Link]:
    """The pages that can say more of this run."""
    run, others = found.run, found.counterparts
    side, opposite = ("predicted", "measured") if run.source == "model" else ("measured", "predicted")
    yield Link("Compare with another run", url("compare", {side: run.name}))
    if partner := next((other.name for other in others if "model" in (other.source, run.source)), None):
        yield Link(f"Sign-off against {partner}", url("signoff", {side: run.name, opposite: partner}))
    stages = {"rtl" if each.source == "emulation" else each.source for each in (run, *others)}
    if run.source == "silicon" and len(stages) == 3 and {"time", "cycles"} & found.info.metrics.keys():
        yield Link("Bring-up review", url("bringup", silicon=run.name))
    if found.swept:
        yield Link("How it scales with its clocks", url("scaling", measured=run.name, over=found.swept, where=where))
    if found.is_traced:
        yield Link("Where its traces differ", url("trace", run=run.name))


def _counts(run: RunEntry) -> Figures:
    def figure(count: int, status: str | None = None) -> Cell | Link:
        return Link(whole(count), url("run", name=run.name, status=status)) if count else whole(count)

    counts = [("Workloads", figure(run.workloads)), ("Results", whole(run.results))]
    return Figures([*counts, ("Failed", figure(run.failed, "failed")), ("Missing", figure(run.missing, "missing"))])


def _settings(run: RunInfo) -> list[Part]:
    text = "\n".join(f"{name} = {value}" for name, value in run.config.items())
    return [Code(text, folded=f"Its configuration: {counted(len(run.config), 'setting')}")] if text else []


def _scope(found: RunContents, status: str | None) -> Paragraph:
    shown, known = len(found.workloads[0].values) if found.workloads else 0, len(found.info.metrics)
    count = counted(found.selected, "workload") + (f" with a {status} result" if status else "")
    part = f", for {shown} of {known:,} metrics. “Metric” adds another" if 0 < shown < known else ""
    return Paragraph(
        f"{len(found.workloads):,} of {count}. A value is the median of the usable repeats{part}.", note=True
    )


def _workloads(request: Request, found: RunContents, sort: str, ascending: bool) -> Table:
    def heading(name: str) -> Link:
        arrow = "" if name != sort else " ↑" if ascending else " ↓"
        order = {"sort": name, "ascending": name == sort and not ascending and "true"}
        return Link(name + arrow, url("run", asked(request) | order, page=None))

    known = found.info.metrics
    metrics = list(found.workloads[0].values) if found.workloads else []
    rows = [
        (links.workload(each.workload, each.key), *(quantity(each.values[name], known[name].unit) for name in metrics))
        for each in found.workloads
    ]
    return Table(("Workload", *map(heading, metrics)), rows)
