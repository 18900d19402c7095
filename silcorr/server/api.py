"""The API: a route for each kind of request that a workspace can send, and its description in OpenAPI."""

import inspect
from collections.abc import Iterator
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import unquote

import fastapi
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from silcorr.correlate.data.authors import UNKNOWN, acting_as
from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.messages import WITH_ADVICE
from silcorr.correlate.data.records import Record
from silcorr.correlate.store.receipts import RunList
from silcorr.ingest.summary import Ingested
from silcorr.seam.remote import ADVICE_HEADER, API, AUTHOR_HEADER, JOB_HEADER, JobProgress, Problem
from silcorr.seam.requests import Request
from silcorr.server import upload
from silcorr.server.jobs import Job
from silcorr.server.site import Site, ThisSite

router = fastapi.APIRouter(prefix=API)

_JOB_ID = r"^[A-Za-z0-9_-]{1,64}$"
JobId = Annotated[str | None, fastapi.Header(alias=JOB_HEADER, pattern=_JOB_ID)]


class JobList(Record):
    """The long work that runs or waits, in the order of its arrival."""

    jobs: list[JobProgress]


def operations() -> dict[str, type[Request[Any]]]:
    """Every kind of request, by the name of its operation."""
    found: dict[str, type[Request[Any]]] = {}
    for kind in _descendants(Request):
        if "operation" in vars(kind) and found.setdefault(kind.operation, kind) is not kind:
            raise TypeError(f"{kind} and {found[kind.operation]} both claim the operation {kind.operation!r}")
    return dict(sorted(found.items()))


def _descendants(kind: type[Any]) -> Iterator[type[Request[Any]]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def respond(request: fastapi.Request, record: Record, status: int = 200) -> fastapi.Response:
    """A record as the JSON that a command would print."""
    context = WITH_ADVICE if ADVICE_HEADER in request.headers else None
    return fastapi.Response(record.model_dump_json(context=context), status, media_type="application/json")


@router.get("/runs")
def _list_runs(request: fastapi.Request, site: ThisSite, selector: str | None = None) -> fastapi.Response:
    site.access.require(request, "read")
    return respond(request, site.list_runs(selector))


@router.post("/upload")
async def _upload(request: fastapi.Request, site: ThisSite) -> fastapi.Response:
    site.access.require(request, "write")
    with acting_as(_author(request, site)):
        return respond(request, await upload.receive(request, site))


@router.get("/jobs")
async def _list_jobs(request: fastapi.Request, site: ThisSite) -> fastapi.Response:
    site.access.require(request, "read")
    return respond(request, JobList(jobs=site.jobs.listing()))


@router.get("/jobs/{job}")
async def _follow_job(job: str, request: fastapi.Request, site: ThisSite) -> fastapi.Response:
    site.access.require(request, "read")
    return respond(request, site.jobs.progress(site.jobs.find(job)))


@router.post("/jobs/{job}/cancel")
async def _cancel_job(job: str, request: fastapi.Request, site: ThisSite) -> fastapi.Response:
    site.access.require(request, "read")
    found = site.jobs.find(job)
    site.access.require_owner(request, found.owner)
    found.cancel()
    return respond(request, site.jobs.progress(found))


@router.post("/{operation}")
async def _operate(operation: str, request: fastapi.Request, site: ThisSite, job: JobId = None) -> fastapi.Response:
    known = operations()
    kind = known.get(operation)
    site.access.require(request, "write" if kind and kind.writes else "read")  # before the body is read
    if kind is None:
        raise NotFoundError.among(f"operation in silcorr {version('silcorr')} on the server", operation, known)
    asked = await run_in_threadpool(_parse, kind, await request.body())

    def execute() -> fastapi.Response:
        with acting_as(_author(request, site)):
            return respond(request, site.send(asked))

    if not kind.long:
        return await run_in_threadpool(execute)
    async with site.jobs.running(Job(operation, site.access.name(request), execute, job), request) as outcome:
        return await outcome


def _author(request: fastapi.Request, site: Site) -> str:
    """A job's token serves many people, so the name that the caller states comes first."""
    return unquote(request.headers.get(AUTHOR_HEADER, "")) or site.access.name(request) or UNKNOWN


def _parse(kind: type[Request[Any]], body: bytes) -> Request[Any]:
    try:
        return kind.model_validate_json(body or b"{}")
    except ValidationError as error:
        raise InputError.invalid(f"The server cannot use this {kind.operation} request", error) from error


def describe() -> dict[str, Any]:
    """The OpenAPI document. The types are described together, so that two of one name stay apart."""
    known = operations()
    types: list[tuple[type[Record], JsonSchemaMode]] = [
        (record, "serialization") for record in (Problem, Ingested, JobList, JobProgress)
    ]
    for kind in known.values():
        types += [(kind, "validation"), (kind.answer_type(), "serialization")]
    schemas, definitions = models_json_schema(types, ref_template="#/components/schemas/{model}")

    def content(record: type[Record], mode: JsonSchemaMode) -> dict[str, Any]:
        schema = schemas[record, mode]
        return {"description": inspect.getdoc(record), "content": {"application/json": {"schema": schema}}}

    def route(name: str, summary: str | None, writes: bool, answer: type[Record], **rest: Any) -> dict[str, Any]:
        responses = {"200": content(answer, "serialization"), "default": content(Problem, "serialization")}
        security = [{"token": ["write" if writes else "read"]}]
        return {"operationId": name, "summary": summary, "security": security, "responses": responses, **rest}

    paths = {
        name: {
            "post": route(
                name, inspect.getdoc(kind), kind.writes, kind.answer_type(), requestBody=content(kind, "validation")
            )
        }
        for name, kind in known.items()
    }
    selector = {"name": "selector", "in": "query", "schema": {"type": "string"}}
    paths["runs"]["get"] = route("get-runs", "List the stored runs.", False, RunList, parameters=[selector])
    paths["upload"] = {"post": route("upload", "Store files as a run.", True, Ingested, requestBody=upload.describe())}
    naming = {"name": JOB_HEADER, "in": "header", "schema": {"type": "string", "pattern": _JOB_ID}}
    for name in (name for name, kind in known.items() if kind.long):
        paths[name]["post"]["parameters"] = [naming]
    job = [{"name": "job", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths["jobs"] = {"get": route("jobs", "List the long work.", False, JobList)}
    paths["jobs/{job}"] = {"get": route("job", "Say how far a job has come.", False, JobProgress, parameters=job)}
    paths["jobs/{job}/cancel"] = {"post": route("cancel-job", "Cancel a job.", False, JobProgress, parameters=job)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "silcorr", "version": version("silcorr")},
        "paths": {f"{API}/{name}": methods for name, methods in paths.items()},
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
