"""Who is at work. Whatever is stored records that name, as it records the time."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Name

UNKNOWN = "unknown"
_VARIABLES = ("SILCORR_AUTHOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "BUILD_USER_ID")

_named: ContextVar[str | None] = ContextVar("author", default=None)


class _Signature(Record):
    author: Name


def current_user() -> str:
    """The one whom `acting_as` names, or else the CI job's user, or else this process's."""
    try:
        found = _named.get() or next(filter(None, map(os.environ.get, _VARIABLES)), None) or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return UNKNOWN
    return _Signature.checked("$SILCORR_AUTHOR", author=found.strip()).author


@contextmanager
def acting_as(author: str | None) -> Iterator[None]:
    """Record this name for what is stored within, here or on a server. None changes nothing."""
    outer = _named.set(_Signature.checked(author=author).author if author else _named.get())
    try:
        yield
    finally:
        _named.reset(outer)
