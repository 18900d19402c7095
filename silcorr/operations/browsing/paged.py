"""What the requests for long lists share."""

from pydantic import Field

from silcorr.correlate.data.records import Record


class Paged(Record):
    """A stretch of a long list."""

    skip: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=10**6)
