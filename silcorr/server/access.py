"""Who may ask what: known host names, no cross-site writes, and tokens."""

import hashlib
import ipaddress
import secrets
import socket
import threading
import time
from collections.abc import Sequence

from fastapi import HTTPException, Request

from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.messages import flag
from silcorr.server.tokens import Scope, Token, TokenFile, find_token, new_token

SESSION_SECONDS = 30 * 86_400
MAX_SESSIONS = 1_000
"""Of one token. One more ends the oldest."""

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Sessions:
    """The browsers that have signed in. Only this process knows them, so a restart signs all of them out."""

    def __init__(self) -> None:
        self._open: dict[bytes, tuple[Token, float]] = {}
        self._lock = threading.Lock()

    def begin(self, token: Token) -> str:
        """The cookie of a new session."""
        cookie = secrets.token_urlsafe(32)
        with self._lock:
            own = [key for key, (other, _) in self._open.items() if other == token]
            if len(own) >= MAX_SESSIONS:
                del self._open[own[0]]
            self._open[_key(cookie)] = token, time.time() + SESSION_SECONDS
        return cookie

    def token(self, request: Request) -> Token | None:
        """The token with which a browser signed in, which may since have been revoked."""
        token, end = self._open.get(_key(request.cookies.get(cookie_name(request), "")), (None, 0))
        return token if time.time() < end else None

    def end(self, request: Request) -> None:
        """End a browser's session, for every copy of its cookie."""
        with self._lock:
            self._open.pop(_key(request.cookies.get(cookie_name(request), "")), None)


class Access:
    """The rules of one server. It needs a token, and makes one for its owner that lasts while it runs.

    With `is_open`, it needs none: only on loopback, under its own names, and while no token was ever made.
    """

    def __init__(
        self, tokens: TokenFile, host: str, allowed_hosts: Sequence[str] = (), *, is_open: bool = False
    ) -> None:
        self.tokens = tokens
        self.owner, self.owners_secret = new_token(current_user(), "write")
        self._names = {_host_name(name) for name in (*_LOOPBACK_NAMES, host, *allowed_hosts)}
        if not _is_loopback(host):
            self._names.add(socket.gethostname().lower())
        outside = [name for name in (host, *allowed_hosts) if not _is_loopback(name)]
        if is_open and outside:
            raise InputError(
                f"Other machines could reach a server at {quoted(outside[0])}, so it needs tokens. "
                f"Leave out {flag('--no-token')}."
            )
        if is_open and tokens.path.exists():
            raise InputError(f"This database has tokens. Delete {tokens.path}, or leave out {flag('--no-token')}.")
        tokens.read()  # a damaged file stops the server now
        self._closed = not is_open
        self.sessions = Sessions()

    @property
    def needs_token(self) -> bool:
        """Whether callers must show a token. Once they must, deleting the file does not open the server."""
        self._closed = self._closed or self.tokens.path.exists()
        return self._closed

    def check_origin(self, request: Request) -> None:
        """Refuse what another site could make a browser send, directly or by pointing its own name at us."""
        host = request.headers.get("host", "")
        if _host_name(host) not in self._names:
            raise HTTPException(421, f"This server does not go by {quoted(host)}. Start it with --allow-host NAME.")
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            raise HTTPException(403, "A page of another site may not send requests to this server.")

    def require(self, request: Request, scope: Scope) -> None:
        """Refuse a request to the API unless its bearer token has the scope. A browser's cookie does not count."""
        if not self.needs_token:
            return
        token = self._bearer(request)
        if token is None:
            message = "The server needs a valid token. Set $SILCORR_TOKEN to one from `silcorr token add`."
            raise HTTPException(401, message, headers={"WWW-Authenticate": "Bearer"})
        if scope == "write" and token.scope != "write":
            raise HTTPException(403, f"The token {token.name!r} may only read. Use one made with --scope write.")

    def may_view(self, request: Request) -> bool:
        """Whether the caller may see pages."""
        return not self.needs_token or self._caller(request) is not None

    def writer(self, request: Request) -> str | None:
        """The name of the token with which the caller may write from a page: empty if the server is open."""
        if not self.needs_token:
            return ""
        token = self._caller(request)
        return token.name if token and token.scope == "write" else None

    def name(self, request: Request) -> str:
        """The name of the caller's token: empty if the server is open."""
        token = self._caller(request)
        return token.name if token else ""

    def require_owner(self, request: Request, owner: str) -> None:
        """Refuse to cancel another's work for a caller who may only read."""
        if self.writer(request) is None and self.name(request) != owner:
            raise HTTPException(403, "Only the token that started a job may cancel it, or one with --scope write.")

    def find(self, secret: str) -> Token | None:
        """The owner's token or a stored one, by its secret."""
        return find_token([self.owner, *self.tokens.read()], secret.strip())

    def _caller(self, request: Request) -> Token | None:
        signed_in = self.sessions.token(request)
        return self._bearer(request) or (signed_in if signed_in in [self.owner, *self.tokens.read()] else None)

    def _bearer(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        return self.find(secret) if scheme.lower() == "bearer" else None


def cookie_name(request: Request) -> str:
    """The session cookie's name. It holds the port, because the servers of one machine share their cookies."""
    return f"silcorr-{request.scope['server'][1]}"


def public_url(request: Request) -> str:
    """The server's address as the caller knows it, with the path below which a proxy serves it."""
    return str(request.base_url).rstrip("/") + request.headers.get("x-forwarded-prefix", "").rstrip("/")


def _key(cookie: str) -> bytes:
    """A digest, so that the time of a look-up tells nothing of a cookie."""
    return hashlib.sha256(cookie.encode(errors="replace")).digest()


def _host_name(address: str) -> str:
    """A name or an address in lower case, without its port or brackets."""
    if address.startswith("["):
        return address[1:].partition("]")[0].lower()
    return (address.partition(":")[0] if address.count(":") == 1 else address).lower()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(_host_name(host)).is_loopback
    except ValueError:
        return _host_name(host) == "localhost"


def _is_cross_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")  # browsers send the header above only to HTTPS and loopback
    return origin is not None and origin.partition("://")[2].lower() != request.headers["host"].lower()
