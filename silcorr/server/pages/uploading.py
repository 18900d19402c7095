"""The page that stores files as a run. It first shows their columns, and what would be stored.

The server keeps no file between the two steps: the browser sends it with each.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from silcorr.correlate.data.errors import InputError, SilcorrError, quoted
from silcorr.ingest.summary import Ingested
from silcorr.ingest.tables.roles import ColumnRoles, Role, Use
from silcorr.operations.ingest import IngestOperation
from silcorr.reports.document import Block, Bullets, Link, Paragraph, Table, Verdict
from silcorr.reports.views.ingestion import foreseen, ingested
from silcorr.seam.declaration import inputs
from silcorr.server import upload
from silcorr.server.pages import forms
from silcorr.server.pages.choosing import form_fields
from silcorr.server.pages.forms import Field, FieldRow, Form, Parameters
from silcorr.server.pages.layout import Part, attempt, render
from silcorr.server.pages.links import url
from silcorr.server.pages.writes import author_of, onward, require_writer, signed
from silcorr.server.problems import diagnose
from silcorr.server.receipts import Receipt
from silcorr.server.site import Site

router = APIRouter(dependencies=[Depends(require_writer)])

_TITLE = "Upload"
_OPTIONS = [each for each in inputs(IngestOperation) if each.name in upload.OPTIONS]
_MOST_COLUMNS = 200  # each has two fields, and a form may have a thousand
_ROLES: dict[Role, str] = {
    "key": "Key",
    "metric": "Metric",
    "feature": "Feature",
    "condition": "Condition",
    "status": "Status",
    "items": "Items",
    "none": "Not stored",
}
_LEGEND = (
    "Keys identify a workload, and features describe it. Metrics are its results; give one a name and a unit as in "
    "time:us. A condition, such as the board, may differ between repeats. The status says which rows failed."
)


@router.get("/upload")
def _ask(request: Request) -> Response:
    note = Paragraph("Choose a table, or a known tool's output. You will see how it is read before it is stored.")
    return render(request, _TITLE, [note, _form(request, request.query_params)])


@router.post("/upload")
async def _post(request: Request) -> Response:
    async with request.form(max_files=upload.MAX_FILES) as posted:
        fields = [(n, v.strip() if isinstance(v, str) else v) for n, v in posted.multi_items()]
        fields = [(name, value) for name, value in fields if (value if isinstance(value, str) else value.filename)]
        given = Parameters([(name, value) for name, value in fields if isinstance(value, str)])
        files = [(name, value) for name, value in fields if not isinstance(value, str)]
        answer, form = partial(_answer, request, given, files), partial(_form, request, given)
        return await run_in_threadpool(attempt, request, _TITLE, answer, form)


def _answer(request: Request, given: Parameters, files: Sequence[upload.Field]) -> Response:
    """Store the files if that is asked, and their columns are those that were shown. Otherwise show them."""
    site: Site = request.app.state.site
    if not files:
        raise InputError("Choose a file.")
    typed = [(name, text) for name, text in given.multi_items() if name in upload.OPTIONS and name != "author"]
    wording, status = forms.wording(IngestOperation), 200
    with wording.errors(), upload.received(site, [*files, *typed, ("author", author_of(request, given))]) as sent:
        roles = ColumnRoles.of_file(sent.paths[0], sent.options)
        is_seen = given.get("columns") == _digest(roles)
        dropped = [] if is_seen or "columns" not in given else ["The columns have changed, so check them again."]
        try:
            options = roles.with_choices(_choices(roles, given)) if roles and is_seen else sent.options
            if not sent.name:
                raise InputError("Fill in “Run” with a name for these results.")
            if is_seen and "store" in given:
                return _stored(site, wording.result(sent.store(options)))
            run, warnings = sent.foresee(options)
            told: list[Part] = [*foreseen(run), Bullets([*dropped, *map(wording, warnings)], warning=True)]
        except SilcorrError as error:
            status, problem = diagnose(error, site.limits)
            told = [Verdict(f"Nothing is stored yet. {wording(sent.as_sent(problem.message))}", "bad")]
    return render(request, _TITLE, [*told, *_choosing(request, given, roles, is_seen=is_seen)], status=status)


def _stored(site: Site, result: Ingested) -> Response:
    told: list[Block | Link] = [
        *ingested(result),
        Bullets(result.warnings, warning=True),
        Link("Upload another", "upload"),
    ]
    receipt = Receipt(_TITLE, url("run", name=result.run), told)
    return onward(site.receipts.keep(receipt), receipt)


def _digest(roles: ColumnRoles | None) -> str:
    return hashlib.sha256(repr(roles and roles.table.columns).encode()).hexdigest()[:16]


def _choices(roles: ColumnRoles, given: Parameters) -> dict[str, Use]:
    """The columns whose fields were changed."""
    choices = {}
    for place, column in enumerate(roles.table.columns[:_MOST_COLUMNS] if roles.can_choose else ()):
        found, name = roles.use(column).role, given.get(f"as.{place}", "")
        role = next((role for role in _ROLES if role == given.get(f"role.{place}")), None)
        if name and (role or found) in ("none", "status"):
            raise InputError(f"Choose a use for {quoted(column)} that takes a name, or clear {quoted(name)}.")
        if role or name:
            choices[column] = Use(role or found, name)
    return choices


def _form(request: Request, given: Parameters) -> Form:
    fields = form_fields(request, signed(request, _OPTIONS), given, ("source", "design", "revision", "author"))
    # site.js puts the chosen files back in this field's place. Without it, a browser forgets them.
    files = Field("file", "Files: choose them again" if request.method == "POST" else "Files", kind="file")
    return Form([files, *fields], "Show its columns", "upload")


def _choosing(request: Request, given: Parameters, roles: ColumnRoles | None, *, is_seen: bool) -> list[Part]:
    """The form with the first file's columns, if it is a table."""
    form = _form(request, given)
    seen = Field("columns", "", _digest(roles), kind="hidden")
    form = replace(form, fields=[*form.fields, seen], button="Check again", second=Field("store", "Store", "true"))
    if roles is None:
        return [form]
    columns = roles.table.columns[:_MOST_COLUMNS]
    more = f"Only the first {len(columns)} of {len(roles.table.columns):,} columns are shown. More options takes any."
    cut = [Paragraph(more, note=True)] if roles.table.columns[_MOST_COLUMNS:] else []
    if not roles.can_choose:
        listed = Table(("Column", "Values"), [(name, ", ".join(roles.samples(name))) for name in columns], "ll")
        return [form, listed, Paragraph("Name its keys and metrics under More options.", note=True), *cut]
    chosen = given if is_seen else Parameters()
    rows = [_row(roles, place, column, chosen) for place, column in enumerate(columns)]
    return [Paragraph(_LEGEND, note=True), *cut, replace(form, rows=rows)]


def _row(roles: ColumnRoles, place: int, column: str, given: Parameters) -> FieldRow:
    found = roles.use(column)
    offered = {"" if role == found.role else role: label for role, label in _ROLES.items()}
    role = Field(f"role.{place}", "Use", given.get(f"role.{place}", ""), kind="select", labels=offered)
    name = Field(f"as.{place}", "Name and unit", given.get(f"as.{place}", ""), found.name)
    return FieldRow(column, ", ".join(roles.samples(column)), [role, name])
