"""A page of long work. One response shows its progress and then its result, so leaving the page stops the work."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from starlette.types import Receive, Scope, Send

from silcorr.correlate.data.errors import SilcorrError
from silcorr.seam.remote import JobProgress
from silcorr.server.jobs import Job, JobQueue, QueueFullError
from silcorr.server.pages import downloads
from silcorr.server.pages.links import asked, here, url

PATIENCE_SECONDS = 1.0
"""A page that is ready by then is sent whole, and progress is shown this often."""

_BEGIN = Markup(
    '<div class="waiting" role="status"><form class="inline" method="post" action="{}"><button>Cancel</button></form>'
)
_STEP = Markup("<p><progress{}></progress> {} <small>{:,.0f} s</small></p>")
_ONWARD = Markup('<meta http-equiv="refresh" content="0; url={0}"><a class="onward" href="{0}">Continue</a>')


class Page(HTMLResponse):
    """A page in two parts, so that progress can be shown between its title and the rest."""

    def __init__(self, opening: str, rest: str, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(opening + rest, status, headers)
        self.opening, self.rest = opening, rest


class QueuedPage(Response):
    """Runs a job that builds a page. `frame` is that page with only its title, and `explain` gives one for an error."""

    def __init__(self, request: Request, job: Job, frame: Page, explain: Callable[[Exception], Response]) -> None:
        super().__init__()
        self._request, self._job, self._frame, self._explain = request, job, frame, explain
        self._jobs: JobQueue = request.app.state.site.jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_browser = "text/html" in self._request.headers.get("accept", "")  # a program needs the true status
        shows_progress = is_browser and not downloads.wanted(self._request)
        try:
            async with self._jobs.running(self._job, self._request) as outcome:
                await asyncio.wait([outcome], timeout=PATIENCE_SECONDS if shows_progress else None)
                if not outcome.done():
                    return await self._stream(outcome, send)
                page = await self._page(outcome)
        except QueueFullError as error:
            page = await run_in_threadpool(self._explain, error)
        return await page(scope, receive, send)

    async def _page(self, outcome: asyncio.Future[Response]) -> Response:
        try:
            return outcome.result()
        except Exception as error:
            if not isinstance(error, SilcorrError):
                logging.getLogger("uvicorn.error").exception("A job met a bug")
            return await run_in_threadpool(self._explain, error)

    async def _stream(self, outcome: asyncio.Future[Response], send: Send) -> None:
        """site.css shows only the last step, and hides them all once anything follows them."""

        async def write(text: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text, "more_body": more})

        headers = [header for header in self._frame.raw_headers if header[0] != b"content-length"]
        headers.append((b"x-accel-buffering", b"no"))  # or nginx would hold the progress back
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        cancel = url("cancel", job=self._job.id, next=url(here(self._request), asked(self._request)))
        await write(self._frame.opening.encode() + _BEGIN.format(cancel).encode())
        while not outcome.done():
            await write(_step(self._jobs.progress(self._job)).encode())
            await asyncio.wait([outcome], timeout=PATIENCE_SECONDS)
        page = await self._page(outcome)
        rest = page.rest if isinstance(page, Page) else _ONWARD.format(page.headers["location"])
        await write(b"</div>" + rest.encode(), more=False)


def _step(job: JobProgress) -> Markup:
    amount = Markup(' value="{}" max="{}"').format(job.done, job.total) if job.total else ""
    return _STEP.format(amount, job.description, job.seconds)
