"""The backend that sends requests to `silcorr serve`, and the form in which errors come back."""

import os
import random
import secrets
import time
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from pydantic import ValidationError

from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import (
    ConflictError,
    IncomparableError,
    InputError,
    NotFoundError,
    SilcorrError,
    StoreError,
    quoted,
)
from silcorr.correlate.data.messages import Said, flag
from silcorr.correlate.data.progress import Step, following
from silcorr.correlate.data.records import Record
from silcorr.seam.own_servers import find_own
from silcorr.seam.requests import Answer, Request

if TYPE_CHECKING:
    import httpx

API = "/api/v1"
RETRY_PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0, 8.0)
"""Seconds between attempts. Together they outlast a server's restart."""

JOB_HEADER = "Silcorr-Job"
"""Gives long work an id of the caller's choice, by which to follow or cancel it while its request waits."""

ADVICE_HEADER = "Silcorr-Advice"
"""Asks for messages with their advice as data, which the caller will spell."""

AUTHOR_HEADER = "Silcorr-Author"
"""Names who makes a write, in the encoding of a URL."""

_ANSWER_SECONDS = 3600.0
_JOB_SECONDS = 86_400.0  # the server has its own limit
_ASIDE_SECONDS = 5.0
_PROXY_FAILURES = (502, 503, 504)

Kind = Literal["input", "not-found", "conflict", "incomparable", "store", "access", "bug"]
ERRORS: dict[Kind, type[SilcorrError]] = {
    "input": InputError,
    "not-found": NotFoundError,
    "conflict": ConflictError,
    "incomparable": IncomparableError,
    "store": StoreError,
}


class Problem(Record):
    """The body of every answer that is not a success."""

    error: Kind
    message: Said

    def exception(self) -> Exception:
        """What the same request would have raised on a local database."""
        return RuntimeError(self.message) if self.error == "bug" else ERRORS.get(self.error, StoreError)(self.message)


JobState = Literal["waiting", "running", "cancelled"]


class JobProgress(Record):
    """Long work on a server, and how far it has come."""

    id: str
    operation: str
    owner: str | None
    """The name of the token that asked for it."""
    state: JobState
    description: str
    """Its present step, of whose `total` parts some are `done`."""
    done: int
    total: int | None
    seconds: float
    """Since it arrived."""


class RemoteBackend:
    """Executes requests on a server, with the token in ``$SILCORR_TOKEN``, or else as the server's owner."""

    def __init__(self, url: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise InputError(f"{quoted(url)} is not a server's URL. One starts with http:// or https://.")
        token = os.environ.get("SILCORR_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("$SILCORR_TOKEN holds more than a token. Copy it again.")
        self.url = url.strip().rstrip("/")
        self._token = token

    def _destination(self, path: str) -> tuple[str, dict[str, str]]:
        """The address of a route, and the headers for it. An owner's token is new after each start of the server."""
        url, token = (not self._token and find_own(self.url)) or (self.url, self._token)
        headers = {"Content-Type": "application/json", ADVICE_HEADER: "data"}
        return f"{url}{API}/{path}", headers | ({"Authorization": f"Bearer {token}"} if token else {})

    def send(self, request: Request[Answer]) -> Answer:
        """Execute a request on the server. Fields that a newer server adds to its answer are ignored."""
        response = self._deliver_job(request) if request.long else self._deliver(request, {}, _ANSWER_SECONDS)
        try:
            if response.is_success:
                return request.answer_type().model_validate_json(response.content, extra="ignore")
            problem = Problem.model_validate_json(response.content, extra="ignore")
        except ValidationError as error:
            raise StoreError(
                f"{self.url} answered {response.status_code} {response.reason_phrase}, but not as this version of "
                "silcorr does. Check the URL, the server's version, and any proxy in front of it."
            ) from error
        raise problem.exception()

    def _deliver_job(self, request: Request[Answer]) -> "httpx.Response":
        """Wait for long work, with its progress on show. Ctrl-C cancels it, even where a proxy hides the hang-up."""
        job = secrets.token_hex(16)
        try:
            with following(lambda: self._about_job("GET", job)):
                return self._deliver(request, {JOB_HEADER: job}, _JOB_SECONDS)
        except KeyboardInterrupt:
            self._about_job("POST", f"{job}/cancel")
            raise

    def _about_job(self, method: str, path: str) -> Step | None:
        """None if the job has ended or the server does not say. The job's own request reports any failure."""
        import httpx

        with suppress(httpx.RequestError, ValidationError):
            address, headers = self._destination(f"jobs/{path}")
            response = _client().request(method, address, headers=headers, timeout=_ASIDE_SECONDS)
            job = JobProgress.model_validate_json(response.content, extra="ignore")
            return Step(job.description, job.done, job.total)
        return None

    def _deliver(self, request: Request[Answer], headers: dict[str, str], seconds: float) -> "httpx.Response":
        """Post the request, and again after a failure, unless that could do its work twice."""
        import httpx

        body, pauses = request.model_dump_json(), iter(RETRY_PAUSES)
        timeout = httpx.Timeout(seconds, connect=10)
        headers = headers | ({AUTHOR_HEADER: quote(current_user())} if request.writes else {})
        while True:
            address, usual = self._destination(request.operation)
            try:
                response = _client().post(address, content=body, headers=usual | headers, timeout=timeout)
                if response.status_code not in _PROXY_FAILURES:
                    return response
                failure, may_have_arrived = f"{response.status_code} {response.reason_phrase}", True
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise InputError(f"{quoted(self.url)} is not a server's URL: {error}") from error
            except httpx.RequestError as error:
                failure = str(error) or type(error).__name__
                may_have_arrived = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            if may_have_arrived and request.writes and not request.repeatable:
                raise StoreError(
                    f"The answer from {self.url} was lost ({failure}). "
                    f"Check whether `{request.operation}` took effect before you run it again."
                )
            if (pause := next(pauses, None)) is None:
                raise StoreError(
                    f"No silcorr server answers at {self.url} ({failure}). Check {flag('--db')} and the server."
                )
            time.sleep(pause * random.uniform(0.75, 1.25))  # so that a farm's jobs do not all come back at once


@cache
def _client() -> "httpx.Client":
    """A client that keeps no connection open, so a workspace needs no closing and may cross a fork."""
    import httpx

    return httpx.Client(
        limits=httpx.Limits(max_keepalive_connections=0),
        mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},  # never through a proxy
    )
