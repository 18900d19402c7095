"""The pages that write. Each shows the form of an operation's options, and performs it when that is posted."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from silcorr.correlate.data.errors import ConflictError, InputError
from silcorr.operations.baseline import (
    ListBaselinesOperation,
    PinOperation,
    ReinstateBaselineOperation,
    RetireBaselineOperation,
)
from silcorr.operations.reinstate import ReinstateOperation
from silcorr.operations.withdraw import WithdrawOperation
from silcorr.operations.worklist import (
    AcceptGapOperation,
    AssignGapOperation,
    NoteGapOperation,
    ShowGapOperation,
    UpdateWorklistOperation,
)
from silcorr.reports.document import Block, Bullets, Link, Paragraph
from silcorr.reports.views.baselines import pinned
from silcorr.reports.views.worklist import updated
from silcorr.seam.declaration import REQUIRED, Input, Operation, Outcome, inputs
from silcorr.server.pages import forms
from silcorr.server.pages.choosing import form_fields, performed
from silcorr.server.pages.forms import Field, Form, Parameters
from silcorr.server.pages.layout import attempt, render
from silcorr.server.pages.links import url
from silcorr.server.pages.worklist import standing
from silcorr.server.receipts import Receipt
from silcorr.server.site import Site, ThisSite

_NAMELESS = "someone in a browser"


def require_writer(request: Request, site: ThisSite) -> None:
    """Refuse a caller who may only read."""
    if site.access.writer(request) is None:
        raise HTTPException(403, "Your token may only read. Sign in with one that was made with --scope write.")


router = APIRouter(dependencies=[Depends(require_writer)])


def author_of(request: Request, given: Parameters) -> str:
    """The name of the writer's token, or on an open server the one that was typed."""
    return request.app.state.site.access.writer(request) or given.get("author", "").strip() or _NAMELESS


def signed(request: Request, options: Sequence[Input]) -> list[Input]:
    """The options to ask for. A writer with a token is not asked for a name."""
    is_named = request.app.state.site.access.writer(request)
    return [each for each in options if not (each.name == "author" and is_named)]


def form_of(
    path: str,
    operation: type[Operation[Outcome]],
    title: str,
    then: Callable[[Outcome], str],
    main: Sequence[str] = (),
    cleared: Sequence[str] = (),
    state: Callable[[Site, Mapping[str, Any]], str] | None = None,
    preview: Callable[[Outcome], list[Block]] | None = None,
    tells: Callable[[Outcome], list[Block]] = lambda done: [],
    is_repeatable: bool = False,
) -> None:
    """Serve a form that starts with the values in its address. Once it is posted, `then` gives the page to go to.

    An empty field is left out, but for those that are `cleared` by it. The write is refused if its subject's `state`
    is not the one that its page showed. With a `preview`, the writer first sees what a dry run gives. A receipt
    holds what it `tells`, and any warning that the writer has not seen.
    """
    options = [each for each in inputs(operation) if each.name != "dry_run"]
    summary = (operation.__doc__ or "").partition("\n")[0]

    def form(request: Request, given: Parameters) -> Form:
        shown = form_fields(request, signed(request, options), given, ["author", *main])
        seen = None if preview else given.get("seen")
        return Form([*shown, *forms.guards(seen)], title, path)

    def write(request: Request, given: Parameters) -> Response:
        site: Site = request.app.state.site
        keywords = {name: "" for name in cleared if name in given} | forms.read(options, given)
        if lacking := [each for each in options if each.default is REQUIRED and each.name not in keywords]:
            raise InputError(f"Fill in “{forms.label(lacking[0])}”. {lacking[0].option.help}")
        keywords["author"] = author_of(request, given)
        if preview and state and "once" in given and "seen" not in given:
            seen, tried = state(site, keywords), performed(request, operation, keywords | {"dry_run": True})
            typed = [Field(name, "", text, kind="hidden") for name, text in given.multi_items() if name != "once"]
            confirm = Form([*typed, *forms.guards(seen)], "Confirm", path, inline=True)
            unfolded = [Bullets([warning], warning=True) for warning in tried.warnings]
            return render(request, title, [*preview(tried), *unfolded, confirm])

        def act() -> Receipt:
            if state and "seen" in given and (now := state(site, keywords)) != given["seen"]:
                raise ConflictError(
                    f"Nothing was saved, since this changed after you opened the page. "
                    f"It is now {now}. Open its page again."
                )
            result = performed(request, operation, keywords)
            is_told = result.warnings and not (preview and "seen" in given)
            warned = [Bullets(result.warnings, warning=True)] if is_told else []
            return Receipt(title, then(result), [*tells(result), *warned])

        if is_repeatable or "once" not in given:
            return onward(site.receipts.keep(receipt := act()), receipt)
        return onward(*site.receipts.once((path, *given.multi_items()), act))

    @router.get(f"/{path}")
    def ask(request: Request) -> Response:
        return render(request, title, [Paragraph(summary, note=True)], form(request, request.query_params))

    @router.post(f"/{path}")
    async def post(request: Request) -> Response:
        async with request.form(max_files=0) as fields:
            given = Parameters([(name, str(value)) for name, value in fields.multi_items()])
        return await run_in_threadpool(
            attempt, request, title, partial(write, request, given), partial(form, request, given)
        )


def onward(number: str, receipt: Receipt) -> Response:
    """A redirect, so that reloading the answer writes nothing."""
    return RedirectResponse(url("receipt", id=number) if receipt.told else receipt.onward, 303)


@router.get("/receipt")
def _receipt(request: Request, site: ThisSite, id: str) -> Response:
    if receipt := site.receipts.find(id):
        return render(request, receipt.title, [*receipt.told, Link("Continue", receipt.onward)])
    return RedirectResponse("./", 303)


def _baseline_state(site: Site, keywords: Mapping[str, Any]) -> str:
    pins = [pin for pin in site.perform(ListBaselinesOperation()).baselines if pin.name == keywords["name"]]
    return f"at pin {pins[0].number}, by {pins[0].author}" if pins else "not pinned"


def _gap_state(site: Site, keywords: Mapping[str, Any]) -> str:
    return standing(site.perform(ShowGapOperation(keywords["id"])))


form_of(
    "pin",
    PinOperation,
    "Pin a baseline",
    lambda done: url("baseline", name=done.baseline.name),
    ["reason"],
    state=_baseline_state,
    preview=pinned,
)
form_of("retire", RetireBaselineOperation, "Retire a baseline", lambda done: url("baseline", name=done.baseline.name))
form_of(
    "reinstate-baseline",
    ReinstateBaselineOperation,
    "Reinstate a baseline",
    lambda done: url("baseline", name=done.baseline.name),
)
form_of("withdraw", WithdrawOperation, "Withdraw a run", lambda done: url("run", name=done.run.name))
form_of("reinstate", ReinstateOperation, "Reinstate a run", lambda done: url("run", name=done.run.name))
form_of(
    "update-worklist",
    UpdateWorklistOperation,
    "Update the worklist",
    lambda done: url("worklist", design=done.gaps and done.scope.design),
    tells=lambda done: updated(done)[:1],
    is_repeatable=True,
)
form_of(
    "assign",
    AssignGapOperation,
    "Assign a gap",
    lambda gap: url("gap", id=gap.id),
    ["ticket"],
    ["owner", "ticket"],
    _gap_state,
)
form_of("note", NoteGapOperation, "Add a note", lambda gap: url("gap", id=gap.id))
form_of("accept", AcceptGapOperation, "Accept a gap", lambda gap: url("gap", id=gap.id), state=_gap_state)
