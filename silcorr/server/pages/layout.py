"""The frame round every page."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from jinja2 import ChoiceLoader, Environment, PackageLoader

from silcorr.correlate.data.errors import SilcorrError
from silcorr.reports.document import Block, Document, Heading, Link, Paragraph, Table, Verdict
from silcorr.reports.html import chart_library, templates
from silcorr.server.jobs import Job, NotQueuedError
from silcorr.server.pages import downloads
from silcorr.server.pages.filters import FilterChip, chips
from silcorr.server.pages.forms import Field, Form
from silcorr.server.pages.links import WITH_TABLE, asked, context, here, locator, tab, url, with_table
from silcorr.server.pages.waiting import Page, QueuedPage
from silcorr.server.problems import diagnose

router = APIRouter()


@dataclass(frozen=True)
class Section:
    """Parts that are laid out together, under a name that site.css and site.js know."""

    name: str
    parts: Sequence["Part"]


Part = Block | Link | Form | Section

PageNumber = Annotated[int, Query(ge=1, le=10**6)]
PAGE_ROWS = 100

_SECTIONS = {
    "./": "Overview",
    "status": "Status",
    "runs": "Runs",
    "compare": "Compare",
    "worklist": "Worklist",
    "baselines": "Baselines",
    "more": "More",
}
_TABS = {
    "compare": "Accuracy",
    "pairs": "Workloads",
    "gaps": "Gaps",
    "costs": "Costs",
    "suites": "Suites",
    "timeline": "Timeline",
    "signoff": "Sign-off",
    "report": "Full report",
}
"""The pages about one selection of two runs."""
_BELOW = {
    **dict.fromkeys((*_TABS, "classes", "workload", "changes"), "compare"),
    **dict.fromkeys(("run", "trace", "scaling", "upload", "withdraw", "reinstate"), "runs"),
    **dict.fromkeys(
        ("baseline", "gate", "gate-workloads", "trend", "pin", "retire", "reinstate-baseline"), "baselines"
    ),
    **dict.fromkeys(("gap", "update-worklist"), "worklist"),
    **dict.fromkeys(("corrections", "correction", "tuning", "calibrate"), "more"),
    **dict.fromkeys(("bringup", "misses", "speedup", "choices"), "more"),
}
"""The section that a page belongs to."""
_HEADERS = {
    # Plotly writes styles. No inline script runs, and nothing loads from elsewhere.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def embedded(document: Document) -> list[Part]:
    """A report as the body of a page that has a form above it."""
    return [Heading(document.title), *document.blocks]


def stretch(request: Request, page: int, rows: int = PAGE_ROWS) -> tuple[int, int]:
    """How many rows of a list to skip, and how many to show. A download has those of all pages."""
    return (0, downloads.MOST_ROWS) if downloads.wanted(request) else ((page - 1) * rows, rows)


def paged(
    request: Request, parts: Sequence[Part], page: int, has_more: bool, labels: tuple[str, str] = ("Newer", "Older")
) -> list[Part]:
    """A `stretch` of a list, with links to the pages before and after it, where they exist."""
    if downloads.wanted(request):
        return [downloads.cut_short(request), *parts] if has_more else [*parts]
    steps = ((labels[0], page - 1, page > 1), (labels[1], page + 1, has_more))
    onward = [Link(text, url(here(request), asked(request), page=to)) for text, to, exists in steps if exists]
    return [*(replace(part, paged=True) if onward and isinstance(part, Table) else part for part in parts), *onward]


def action(request: Request, text: str, address: str) -> list[Part]:
    """A link to a page that writes, for a reader who may."""
    return [Section("action", [Link(text, address)])] if may_write(request) else []


def may_write(request: Request) -> bool:
    """Whether the reader has write access."""
    return request.app.state.site.access.writer(request) is not None


def show(request: Request, title: str, build: Callable[[], Sequence[Part]], form: Form | None = None) -> Response:
    """A page. A reader's mistake is shown below the form, where it can be put right."""
    return attempt(request, title, lambda: render(request, title, build(), form), lambda: form)


def attempt(request: Request, title: str, respond: Callable[[], Response], form: Callable[[], Form | None]) -> Response:
    """The response, or after a reader's mistake, the form again with the message.

    If `respond` comes upon long work, it is called anew in the queue, so it must write nothing before that.
    """

    def explain(error: Exception) -> Response:
        status, problem = diagnose(error, request.app.state.site.limits)
        return render(request, title, [Verdict(problem.message, "bad")], form(), status)

    try:
        return respond()
    except SilcorrError as error:
        return explain(error)
    except NotQueuedError as work:
        job = Job(str(work), request.app.state.site.access.name(request), respond)
        return QueuedPage(request, job, _framed(request, title, []), explain)


def refusal(request: Request, status: int, message: str) -> Response:
    """The page for a request that failed before it reached one. Where a token is wanted, it asks for one."""
    if status != 401:
        return render(request, "This page cannot be shown", [Verdict(message, "bad")], None, status)
    page = here(request)
    back = request.query_params.get("next") if page == "sign-in" else url(page, asked(request))
    verdict = Verdict(message, "bad" if page == "sign-in" else "neutral")
    return render(request, "Sign in", [verdict], sign_in_form(back), status)


def sign_in_form(back: str | None) -> Form:
    """Asks for a token, and then leads to the page `back`."""
    return Form([Field("token", "Token", kind="password")], "Sign in", url("sign-in", next=back))


def _kept(request: Request) -> list[Part]:
    """What a tab keeps for the others, and does not apply to its own figures."""
    page, subset = here(request), request.query_params.get("subset")

    def address(state: Mapping[str, str]) -> str:
        return url(page, asked(request) | with_table(page, state))

    found = [] if page in WITH_TABLE else chips(request, address)
    if subset and "subset" not in context(request):
        found.insert(0, FilterChip(f"The subset {subset}", url(page, asked(request), subset=None)))
    note = Paragraph("Not applied here, and kept for Accuracy and Workloads:", note=True)
    return [Section("chips", [note, *found])] if found else []


def render(
    request: Request, title: str, parts: Sequence[Part], form: Form | None = None, status: int = 200
) -> Response:
    """The parts in the frame, or as the file that the address asks for."""
    if status == 200 and downloads.wanted(request):
        return downloads.file(request, title, list(_blocks(parts)))
    return _framed(request, title, parts, form, status)


def _blocks(parts: Sequence[Part]) -> Iterator[Block]:
    """The parts without the forms, and without the links that stand alone."""
    for part in parts:
        if isinstance(part, Section):
            yield from _blocks(part.parts)
        elif isinstance(part, Block):
            yield part


def _framed(request: Request, title: str, parts: Sequence[Part], form: Form | None = None, status: int = 200) -> Page:
    page = here(request)
    is_tabbed = status != 401 and page in (*_TABS, "classes")
    opening = (
        _environment()
        .get_template("opening.html")
        .render(
            title=title,
            sections=[
                (Link(text, tab(request, to) if to in _TABS else to), to == _BELOW.get(page, page))
                for to, text in _SECTIONS.items()
            ],
            signed_in=status != 401 and request.app.state.site.access.sessions.token(request),
        )
    )
    rest = (
        _environment()
        .get_template("page.html")
        .render(
            parts=[*(_kept(request) if is_tabbed else ()), *parts],
            form=form,
            downloads=downloads.offered(request, list(_blocks(parts))) if status == 200 else [],
            locate=locator(request),
            tabs=[(Link(text, tab(request, to)), to == page) for to, text in _TABS.items() if is_tabbed],
            script=lambda name: _script(name)[1],
        )
    )
    return Page(opening, rest, status, _HEADERS)


@router.get("/charts.js")
@router.get("/site.js")
def _serve_script(request: Request) -> Response:
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_script(here(request))[0], media_type="text/javascript", headers=headers)


@cache
def _script(name: str) -> tuple[bytes, str]:
    """A script, and an address with its digest, so that browsers may keep it for good."""
    ours = (
        _environment().get_template(each).render() for each in ("report.js", "downloads.js", "writes.js", "site.js")
    )
    script = (chart_library() if name == "charts.js" else "\n".join(ours)).encode()
    return script, url(name, v=hashlib.sha256(script).hexdigest()[:16])


@cache
def _environment() -> Environment:
    loader = ChoiceLoader([PackageLoader("silcorr.server"), PackageLoader("silcorr.reports")])
    return templates().overlay(loader=loader)
