"""Turns an exception into a status and a `Problem`."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from silcorr.correlate.data.errors import SilcorrError, described
from silcorr.seam.remote import ERRORS, Kind, Problem
from silcorr.server.jobs import QueueFullError
from silcorr.server.site import RequestLimits

_STATUSES: dict[Kind, int] = {"input": 400, "not-found": 404, "conflict": 409, "incomparable": 422, "store": 500}
_KINDS: dict[int, Kind] = {401: "access", 403: "access", 404: "not-found", 421: "access"}


def diagnose(error: Exception, limits: RequestLimits) -> tuple[int, Problem]:
    """The answer to a failed request. A bug's details stay in the server's log."""
    match error:
        case QueueFullError():  # a client takes 503 for a proxy's failure, and would not show the message
            return 429, Problem(error="store", message=error.message)
        case SilcorrError():
            kind: Kind = next((kind for kind, known in ERRORS.items() if isinstance(error, known)), "input")
            return _STATUSES[kind], Problem(error=kind, message=error.message)
        case RequestValidationError():
            problems = (problem | {"loc": problem["loc"][1:]} for problem in error.errors())  # without "query"
            return 400, Problem(error="input", message=described(problems, "The request"))
        case ClientDisconnect():
            return 400, Problem(error="input", message="The request was cut off. Send it again.")
        case HTTPException(status_code=413):
            message = (
                f"The upload is larger than the server's limit of {limits.max_upload:,} MiB. "
                "Store it as several runs and merge them, or raise the server's --max-upload."
            )
            return 413, Problem(error="input", message=message)
        case HTTPException():
            return error.status_code, Problem(error=_KINDS.get(error.status_code, "input"), message=error.detail)
    return 500, Problem(error="bug", message="The server met a bug in silcorr. Its log has the details.")
