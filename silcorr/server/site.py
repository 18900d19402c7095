"""What the API and the pages share: the database, the limits, and a workspace that is safe to expose."""

from pathlib import Path
from typing import Annotated, TypeVar, cast

import fastapi
from pydantic import BaseModel, Field

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.progress import is_supervised
from silcorr.correlate.data.records import Record
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import run_names
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.query import run_query
from silcorr.operations._selecting import Pairing, Selecting
from silcorr.operations.sql import Query
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation, Outcome
from silcorr.seam.requests import Answer, Request
from silcorr.server.access import Access
from silcorr.server.jobs import JobQueue, NotQueuedError
from silcorr.server.receipts import Receipts
from silcorr.workspace import Workspace

Value = TypeVar("Value")


class RequestLimits(Record):
    """What one request may cost. Each field is an option of `silcorr serve`."""

    max_upload: int = Field(gt=0)
    """In MiB: of a request's body, and of the files in it after decompression."""
    query_seconds: float = Field(gt=0, le=86_400)
    query_rows: int = Field(gt=0, lt=2**62)
    jobs: int = Field(2, gt=0, le=1_000)
    queue: int = Field(16, ge=0, le=10_000)
    job_seconds: float = Field(1800, gt=0, le=86_400)

    @property
    def upload_bytes(self) -> int:
        """`max_upload` in bytes."""
        return self.max_upload * 2**20


class GuardedBackend:
    """Executes strangers' requests: within limits, in this process, and with no file but the database."""

    def __init__(self, database: Database, limits: RequestLimits) -> None:
        self.database, self.limits = database, limits

    def send(self, request: Request[Answer]) -> Answer:
        """Execute a request, or refuse it."""
        if request.long and not is_supervised():
            raise NotQueuedError(request.operation)
        if not isinstance(request, Query):
            return confined(request).execute(self.database)
        with self.database.reading() as connection:
            seconds, rows = self.limits.query_seconds, self.limits.query_rows
            return cast(Answer, run_query(connection, request.query, seconds=seconds, max_rows=rows))


def confined(value: Value, field: str = "") -> Value:
    """A record that asks for one worker. One that names a file or a scheduler, at any depth, is refused."""
    if isinstance(value, Path):
        raise InputError(f"A server does not read its own files for a request. Leave out {field!r}.")
    if field == "scheduler" and value:
        raise InputError("A server connects to no other machine. Leave out --scheduler, or use a local database.")
    if field == "workers":
        return cast(Value, 1)
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: confined(inner, name) for name, inner in value})
    if isinstance(value, list):
        return cast(Value, [confined(inner) for inner in value])
    if isinstance(value, dict):
        return cast(Value, {name: confined(inner) for name, inner in value.items()})
    return value


class Site(Workspace):
    """The server's workspace. A run's name never stands for a file here, since a stranger chose it."""

    def __init__(self, database: Database, access: Access, limits: RequestLimits, settings: str | Path | None) -> None:
        super().__init__(database.path, settings=settings)
        self.database, self.access, self.limits = database, access, limits
        self.jobs = JobQueue(limits.jobs, limits.queue, limits.job_seconds)
        self.receipts = Receipts()
        self._backend = GuardedBackend(database, limits)
        self.matching = Pairing().matching(Client(self._backend, self.settings))

    def send(self, request: Request[Answer]) -> Answer:
        """Execute a request."""
        return self._backend.send(request)

    def selection(self, options: Selecting, *runs: str) -> Selection:
        """The selection of some stored runs."""
        client = Client(self._backend, self.settings, reads_files=False)
        return options.selection(client, None).model_copy(update={"runs": list(runs)})

    def run_names(self) -> set[str]:
        """Those that a link can lead to."""
        with self.database.reading() as connection:
            return run_names(connection)

    def perform(self, operation: Operation[Outcome]) -> Outcome:
        return operation.perform(Client(self._backend, self.settings, reads_files=False))


async def _site(request: fastapi.Request) -> Site:
    return cast(Site, request.app.state.site)


ThisSite = Annotated[Site, fastapi.Depends(_site)]
