"""Compare, as an explorer: a verdict and a scatter plot, ranked classes, and the table of pairs that they filter."""

from dataclasses import fields, replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from silcorr.correlate.analysis.comparison import Comparison
from silcorr.correlate.analysis.pair_table import PairRows
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.export import to_csv
from silcorr.correlate.matching.selection import all_of
from silcorr.operations.browsing.runs import DescribeRuns
from silcorr.operations.compare import CompareOperation
from silcorr.operations.pairs import Breakdown, ClassesOperation, PairsOperation, TableOptions
from silcorr.reports.document import Bullets, Heading, Link, Paragraph, Table
from silcorr.reports.formatting import counted, percent
from silcorr.reports.shortening import first_rows
from silcorr.reports.views import comparison, pairs, ranking, review, scores
from silcorr.reports.views.provenance import differences, provenance
from silcorr.seam.declaration import inputs
from silcorr.server.pages import downloads, filters, forms
from silcorr.server.pages.choosing import page_of, perform
from silcorr.server.pages.forms import Field, Form
from silcorr.server.pages.layout import PAGE_ROWS, Part, Section, action, paged, stretch
from silcorr.server.pages.links import TABLE, about_best, asked, context, shows_table, table_state, url, with_table

router = APIRouter()

_ROWS, _CLASSES = 50, 6
_OF_THE_TABLE = {each.name for each in fields(PairsOperation)} - {each.name for each in fields(TableOptions)} | {"page"}
_TWO_RUNS = "two runs to see how accurate the model is, and where it is worst"


def _rows(request: Request, rows: int) -> dict[str, Any]:
    """The options for a page of so many rows, or for a download."""
    return {"rows": stretch(request, 1, rows)[1]} | ({"page": 1} if downloads.wanted(request) else {})


def _without_classes(request: Request) -> dict[str, Any]:
    """The page ranks the classes by itself. Its JSON has them as the command's does."""
    return {} if downloads.wanted(request) == "json" else {"by": None}


@page_of(
    router, "/compare", CompareOperation, "Compare", _TWO_RUNS, fixed=_without_classes, main=["by"], without=["worst"]
)
def _compare(request: Request, result: Comparison) -> list[Part]:
    if downloads.wanted(request) == "json":  # which is the result alone
        return []
    if result.models:
        return _ranking(request, result)
    name, metric = next(iter(result.metrics.items()))
    same: dict[str, Any] = {"predicted": result.predicted.name, "measured": result.measured.name, "metric": name}
    shows_table(request, name)
    table = perform(request, PairsOperation, **same, rival=None, **_rows(request, _ROWS))
    found = perform(
        request,
        ClassesOperation,
        **same,
        rival=None,
        **_rows(request, _CLASSES) | {"page": 1},
        drawn_with=metric.tolerance,
    )
    parts: list[Part] = [
        *_filtered(request, table),
        *comparison.estimated(result),
        *(scores.verdict(metric, name) or [comparison.verdict(result, name)]),
        Bullets(result.warnings, warning=True),
        *review.opening(name, metric, found.residuals),
        *scores.section(metric, name),
        Section("classes", [Section("class", _classes(request, found, place)) for place in range(len(found.features))]),
        Heading("Workloads"),
        _table(request, table),
    ]
    others = comparison.all_metrics(result)
    every = [Link("All metrics", url("compare", context(request), metric=None))] if asked(request).get("metric") else []
    return [
        *parts,
        *review.profiles(found.residuals),
        *([Heading("Other metrics"), *others] if others else []),
        *every,
        *comparison.unseen_section(result.unseen),
        *comparison.unmatched(metric, name),
        *provenance({"Predicted": result.predicted, "Measured": result.measured}),
        *differences([d for d in result.differences if d.left and d.right], "Predicted", "Measured"),
        *action(request, "Pin these runs as a baseline", url("pin", context(request) | same, metric=None, subset=None)),
    ]


@page_of(
    router, "/pairs", PairsOperation, "Workloads", _TWO_RUNS, fixed=partial(_rows, rows=_ROWS), without=_OF_THE_TABLE
)
def _pairs(request: Request, result: PairRows) -> list[Part]:
    return [Bullets(result.warnings, warning=True), _table(request, result)]


@router.get("/pairs.csv")
def _download(request: Request) -> Response:
    if not (asked(request).get("predicted") and asked(request).get("measured")):
        raise InputError("Name two runs in the address, as predicted and measured.")
    found = perform(request, PairsOperation, rows=None)
    features = found.features.rename(columns={name: f"{name}_feature" for name in found.figures})
    headers = {"Content-Disposition": 'attachment; filename="pairs.csv"', "X-Content-Type-Options": "nosniff"}
    return Response(to_csv(found.figures.join(features)), media_type="text/csv", headers=headers)


@page_of(
    router,
    "/classes",
    ClassesOperation,
    "Classes",
    _TWO_RUNS,
    fixed=partial(_rows, rows=PAGE_ROWS),
    main=["by"],
    without=["page"],
)
def _all_classes(request: Request, result: Breakdown) -> list[Part]:
    page = _said(request).get("page", 1)
    has_more = any(each.total > sum(stretch(request, page)) for each in result.features)
    tables: list[Part] = [pairs.classes(each, result.metric) for each in result.features]
    advice = Paragraph("The error follows no feature. Choose one to break it down by.")
    return [
        Bullets(result.warnings, warning=True),
        *paged(request, tables or [advice], page, has_more, ("Worse", "Better")),
    ]


def _ranking(request: Request, result: Comparison) -> list[Part]:
    """Several models, with the settings in which their runs differ."""
    about_best(request, [model.run for model in result.models])
    runs = request.app.state.site.send(DescribeRuns(runs=[model.run for model in result.models])).runs
    stated = [{"version": run.version or "", **run.config} for run in runs]
    varied = [name for name in {n: 0 for own in stated for n in own} if len({own.get(name) for own in stated}) > 1]
    rows = [(name, *(own.get(name, "") for own in stated)) for name in varied]
    settings = Table(("Setting", *(run.name for run in runs)), rows, title="What the runs set differently")
    by = ["Explore one model to see it broken down by a feature."] if asked(request).get("by") else []
    verdict, ranks, *rest = ranking.section(result)
    return [
        verdict,
        Bullets(by + result.warnings, warning=True),
        ranks,
        *(Link(f"Explore {run.name}", url("compare", asked(request), predicted=run.name)) for run in runs),
        *first_rows(settings, PAGE_ROWS),
        *rest,
    ]


def _classes(request: Request, found: Breakdown, place: int) -> list[Part]:
    ranked = found.features[place]
    by = ranked.feature if asked(request).get("by") else None
    kept = context(request) | with_table("classes", table_state(request))
    rest = Link(f"All {ranked.total:,} classes", url("classes", kept, metric=found.metric, by=by))
    table = pairs.classes(ranked, found.metric)
    return [replace(table, paged=True), rest] if ranked.total > len(ranked.classes) else [table]


def _table(request: Request, found: PairRows) -> Section:
    """The table with its tools. Its links name no page, so they suit both pages that show it."""
    given = {**asked(request), "metric": [found.metric]}
    said = _said(request)
    page, order = said.get("page", 1), (said.get("sort", "size"), said.get("ascending", False))

    def link(text: str, **changes: object) -> Link:
        return Link(text, url("", given, **{"page": None, **changes}) + TABLE)

    def heading(text: str) -> Link:
        is_sorted = order[0] == text.lower()
        ascending = not order[1] if is_sorted else text == "Workload"
        arrow = "" if not is_sorted else " ↑" if order[1] else " ↓"
        return link(text + arrow, sort=text.lower(), ascending=ascending and "true")

    table = pairs.table(found)
    hidden = [Field(n, n, v, kind="hidden") for n, own in given.items() if n not in ("search", "page") for v in own]
    search = Field("search", "Search the workloads", said.get("search", ""), "Search the names", kind="search")
    first, _ = stretch(request, page, _ROWS)
    last = first + len(table.rows)
    is_cut = downloads.wanted(request) and last < found.matching
    tools: list[Part] = [
        Form([*hidden, search], "Search", inline=True),
        Paragraph(_summary(request, found)),
        *([downloads.cut_short(request)] if is_cut else []),
        *([link("Largest errors first", sort=None, ascending=None)] if order != ("size", False) and found.mape else []),
        Link("Download CSV", url("pairs.csv", given, page=None)),
    ]
    steps: list[Part] = [
        *([link("Previous", page=page - 1)] if page > 1 else []),
        *([Paragraph(f"Rows {first + 1:,} to {last:,} of {found.matching:,}")] if table.rows else []),
        *([link("Next", page=page + 1)] if last < found.matching else []),
    ]
    shown = replace(table, columns=[heading(str(text)) for text in table.columns])
    return Section("pairs", [Section("tools", tools), _chips(request, found), shown, Section("tools", steps)])


def _said(request: Request) -> dict[str, Any]:
    """The table's own options in the address."""
    return forms.read([each for each in inputs(PairsOperation) if each.name in _OF_THE_TABLE], request.query_params)


def _chips(request: Request, found: PairRows) -> Section:
    given = {**asked(request), "metric": [found.metric]}
    return Section("chips", filters.chips(request, lambda state: url("", given | with_table("pairs", state)) + TABLE))


def _filtered(request: Request, found: PairRows) -> list[Part]:
    """The accuracy of the table's rows comes first, if a filter has chosen them."""
    state, given = table_state(request), asked(request)
    if not filters.in_words(state):
        return []
    parts: list[Part] = [
        Paragraph(_summary(request, found)),
        Paragraph("The filters apply to the table of workloads. The other figures below are of all pairs.", note=True),
        _chips(request, found),
        Link("To the table", TABLE),
    ]
    if "rule" in state:
        where = all_of(*given.get("where", [])[-1:], state["rule"])
        parts.append(Link("Apply the rule to every figure", url("compare", given, where=where, rule=None, page=None)))
    return [Section("kept", parts)]


def _summary(request: Request, found: PairRows) -> str:
    state = table_state(request)
    said, status = filters.in_words(state, found.unit).values(), state.get("status", "").strip()
    count = counted(found.total, "workload" if status else "pair")
    text = f"{found.matching:,} of {count}" if said else count
    text += f" of {found.metric}" + (f" ({comparison.UNMATCHED[status].lower()})" if status else "")
    text += f", where {' and '.join(said)}." if said else "."
    if found.mape is None:
        return text
    return f"{text} MAPE {percent(found.mape)}, bias {percent(found.bias, signed=True)}."
