"""The worklist, and the page of one of its gaps."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from silcorr.baselines.worklist.results import FollowedGap, Worklist
from silcorr.operations.browsing.selections import RecallSelection
from silcorr.operations.worklist import ListGapsOperation, ShowGapOperation
from silcorr.reports.document import Bullets, Code, Heading, Link
from silcorr.reports.formatting import counted
from silcorr.reports.views import worklist
from silcorr.server.pages import downloads, layout
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.forms import Field, Form, guards
from silcorr.server.pages.layout import Part, action
from silcorr.server.pages.links import about, context, has_runs, of_selection, url
from silcorr.server.site import ThisSite

router = APIRouter()


@page_of(router, "/worklist", ListGapsOperation, "Worklist", main=["status", "owner", "design"])
def _worklist(request: Request, result: Worklist) -> Sequence[Part]:
    update = action(request, "Update it from two runs", "update-worklist")
    return [Bullets(result.warnings, warning=True), *worklist.summary(result), *update]


@router.get("/gap")
def _gap(request: Request, site: ThisSite, id: str, part: str = "") -> Response:
    gap = site.perform(ShowGapOperation(id.strip()))
    downloads.shows(request, gap)
    selection = site.send(RecallSelection(name=f"gap:{gap.id}")).selection
    runs = {} if gap.scope.traced else {"predicted": gap.predicted, "measured": gap.measured}
    about(request, **runs, metric=gap.metric, **of_selection(selection, f"gap:{gap.id}"))
    pairs = url("pairs", context(request), gap=gap.id, members=selection.rolls_up and "true")
    if part == "pairs" and has_runs(request):
        return RedirectResponse(pairs, 303)
    shown, uncorrected = worklist.gap_document(gap), ", uncorrected" if gap.scope.correction else ""
    onward = [
        Link(f"Its {counted(gap.pairs or 0, 'workload')}{uncorrected}", pairs),
        Link(f"Compare its runs{uncorrected}", url("compare", context(request))),
    ]
    parts: list[Part] = [
        *(onward if has_runs(request) else []),
        *([Link("Its ticket", gap.ticket)] if gap.ticket and gap.ticket.startswith(("http://", "https://")) else []),
        *shown.blocks,
        Code(worklist.ticket(gap), folded="Markdown for a tracker"),
        *(_edits(gap, is_named=bool(site.access.writer(request))) if layout.may_write(request) else []),
    ]
    return layout.render(request, shown.title, parts)


def standing(gap: FollowedGap) -> str:
    """What a change of the gap may overwrite."""
    return f"{gap.status}, owned by {gap.owner or 'nobody'}, with the ticket {gap.ticket or 'none'}"


def _edits(gap: FollowedGap, *, is_named: bool) -> list[Part]:
    def form(button: str, to: str, *fields: Field) -> Form:
        author = [] if is_named else [Field("author", "Your name")]
        return Form(
            [Field("id", "Id", gap.id, kind="hidden"), *fields, *author, *guards(standing(gap))],
            button,
            to,
            inline=True,
        )

    ticket = Field("ticket", "Ticket", gap.ticket or "", "https://", kind="wide")
    reason, revoke = Field("reason", "Reason", kind="wide"), Field("revoke", "Revoke", "true", kind="hidden")
    accept = form("Revoke", "accept", reason, revoke) if gap.status == "accepted" else form("Accept", "accept", reason)
    return [
        Heading("Act on it"),
        form("Assign", "assign", Field("owner", "Owner", gap.owner or "", "nobody"), ticket),
        form("Add a note", "note", Field("text", "Note", kind="wide")),
        *([] if gap.status == "closed" else [accept]),
    ]
