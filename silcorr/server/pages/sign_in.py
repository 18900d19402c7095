"""Signing a browser in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from silcorr.reports.document import Paragraph
from silcorr.server.access import SESSION_SECONDS, cookie_name
from silcorr.server.pages.layout import render, sign_in_form
from silcorr.server.site import Site, ThisSite
from silcorr.server.tokens import Token

router = APIRouter()

Back = Annotated[str, Query(alias="next")]

_NEEDED = (
    "This server needs a token. If you started it, open the link that it printed. "
    "Otherwise ask its owner, who makes one with `silcorr token add NAME`."
)
_MAX_FORM_BYTES = 4_096


def require_viewer(request: Request, site: ThisSite) -> None:
    """Refuse a caller who may not see pages."""
    if not site.access.may_view(request):
        raise HTTPException(401, _NEEDED)


@router.get("/sign-in")
def _ask(request: Request, site: ThisSite, back: Back = "", token: str = "") -> Response:
    if not site.access.needs_token:
        return RedirectResponse(own_page(back), 303)
    if token:  # the link that the server printed. A lasting token does not belong in an address.
        if site.access.find(token) != site.access.owner:
            raise HTTPException(401, "This link has ended. The server prints a new one each time that it starts.")
        return _begin_session(request, site, site.access.owner, back)
    name = site.access.name(request)
    text = f"You are signed in as {name}. Another token takes its place." if name else _NEEDED
    return render(request, "Sign in", [Paragraph(text)], sign_in_form(back))


@router.post("/sign-in")
async def _sign_in(request: Request, site: ThisSite, back: Back = "") -> Response:
    async with request.form(max_files=0, max_fields=1, max_part_size=_MAX_FORM_BYTES) as form:
        token = site.access.find(str(form.get("token", "")))
    if token is None:
        raise HTTPException(401, "That is not a token of this server, or it has been revoked.")
    return _begin_session(request, site, token, back)


@router.get("/may-write")
def _may_write(request: Request, site: ThisSite) -> Response:
    """A page asks this before it sends a form, so that it can have the writer sign in without leaving it."""
    if site.access.writer(request) is None:
        raise HTTPException(401, "Sign in with a token that may write. What you typed is kept, and is then sent.")
    return Response(status_code=204, headers={"Cache-Control": "no-store"})


def _begin_session(request: Request, site: Site, token: Token, back: str) -> Response:
    response = RedirectResponse(own_page(back), 303)
    is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    site.access.sessions.end(request)
    name, session = cookie_name(request), site.access.sessions.begin(token)
    # Given no path, a browser sends the cookie only below this page's folder, which is a proxy's prefix.
    response.set_cookie(name, session, SESSION_SECONDS, path=None, secure=is_tls, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def _sign_out(request: Request, site: ThisSite) -> Response:
    site.access.sessions.end(request)
    response = RedirectResponse("./", 303)
    response.set_cookie(cookie_name(request), max_age=0, path=None)
    return response


def own_page(address: str) -> str:
    """The address if it is one of our pages. A forged one leads to the first."""
    return f"./{address}" if re.fullmatch(r"[\w-]*(\?.*)?", address) else "./"
