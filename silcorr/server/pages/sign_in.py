"""Signing a browser in and out."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from silcorr.server.access import cookie_name
from silcorr.server.site import ThisSite

router = APIRouter()

_SESSION_SECONDS = 30 * 86_400
_MAX_FORM_BYTES = 4_096


def require_viewer(request: Request, site: ThisSite) -> None:
    """Refuse a caller who may not see pages."""
    if not site.access.may_view(request):
        raise HTTPException(401, "This server needs a token. Whoever runs it makes one with `silcorr token add NAME`.")


@router.post("/sign-in")
async def _sign_in(request: Request, site: ThisSite, back: Annotated[str, Query(alias="next")] = "") -> Response:
    async with request.form(max_files=0, max_fields=1, max_part_size=_MAX_FORM_BYTES) as form:
        token = site.access.tokens.find(str(form.get("token", "")).strip())
    if token is None:
        raise HTTPException(401, "That is not a token of this server, or it has been revoked.")
    response = RedirectResponse(f"./{back}", 303)  # the prefix keeps a forged `next` on this server
    is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    session = site.access.session(token)
    response.set_cookie(cookie_name(request), session, _SESSION_SECONDS, secure=is_tls, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def _sign_out(request: Request) -> Response:
    response = RedirectResponse("./", 303)
    response.delete_cookie(cookie_name(request))
    return response
