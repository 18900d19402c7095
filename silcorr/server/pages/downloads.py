"""A page as a file. Its address with ``download=html``, ``xlsx`` or ``json`` gives the blocks that it would show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any
from urllib.parse import unquote_plus

import pydantic_core
from fastapi import Request, Response

from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.records import Result
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Charts,
    Document,
    Figures,
    Heading,
    Link,
    Paragraph,
    Sentence,
    Table,
    unlinked,
)
from silcorr.reports.excel import render_excel
from silcorr.reports.formatting import moment
from silcorr.reports.saved import render_html
from silcorr.reports.shortening import unfolded
from silcorr.server.pages.links import asked, here, url

MOST_ROWS = 100_000
"""Of a paged table. The server builds a file in memory, which all of its readers share."""

_FORMATS = {
    "html": ("HTML", "text/html"),
    "xlsx": ("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "json": ("JSON", "application/json"),
}
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_NOT_OF_THE_CONTENT = dict.fromkeys(("download", "page", "token"))


def wanted(request: Request) -> str:
    """The format in which the page is asked for: empty for the page itself."""
    return request.query_params.get("download", "") if request.method == "GET" else ""


def shows(request: Request, *results: Result) -> None:
    """Name the results that are the page's JSON. That of a page which names none holds its tables."""
    request.state.results = results


def cut_short(request: Request) -> Bullets:
    """The warning for a file that cannot hold all of a table. Its JSON gets it too."""
    request.state.cuts = [
        f"A download holds at most {MOST_ROWS:,} rows of a table, and here there are more. Narrow the page's filters. "
        "“Download CSV” gives all pairs, and `silcorr export` all of a run."
    ]
    return Bullets(request.state.cuts, warning=True)


def offered(request: Request, blocks: Sequence[Block]) -> list[Link]:
    """The page's downloads. One that only asks or advises has none."""
    has_figures = hasattr(request.state, "results") or any(isinstance(b, Table | Figures | Charts) for b in blocks)
    if request.method != "GET" or not has_figures:
        return []
    given = asked(request) | _NOT_OF_THE_CONTENT
    return [Link(name, url(here(request), given, download=suffix)) for suffix, (name, _) in _FORMATS.items()]


def file(request: Request, title: str, blocks: Sequence[Block]) -> Response:
    """The file that is wanted."""
    suffix = wanted(request)
    if suffix not in _FORMATS:
        raise InputError(f"A page downloads as html, xlsx or json, and not as {quoted(suffix)}.")
    if not offered(request, blocks):
        raise InputError("This page has no figures to download. Open it without “download”, and fill in its form.")
    content: str | bytes
    if suffix == "json":
        content = pydantic_core.to_json(_json(request, title, blocks), indent=2, inf_nan_mode="null") + b"\n"
    else:
        document = Document(title, [_origin(request), *map(_without_page_links, _without_empty_sections(blocks))])
        content = render_html(document) if suffix == "html" else render_excel(document)
    runs = [run for side in ("predicted", "measured") for run in asked(request).get(side, ())]
    name = "-".join(re.findall("[a-z0-9]+", " ".join([title, *runs]).lower()))[:80] or "page"
    headers = _HEADERS | {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
    return Response(content, media_type=_FORMATS[suffix][1], headers=headers)


def _origin(request: Request) -> Paragraph:
    """What was chosen, since a file has no form to show it."""
    address = unquote_plus(url(here(request).strip("./"), asked(request) | _NOT_OF_THE_CONTENT))
    return Paragraph(f"Saved on {moment(datetime.now(UTC))} UTC, from the page /{address}", note=True)


def _without_empty_sections(blocks: Sequence[Block]) -> Iterator[Block]:
    """Leaves out the headings that stood above only forms and links."""
    for block, following in pairwise([*blocks, Heading("")]):
        if not (isinstance(block, Heading) and isinstance(following, Heading) and following.level <= block.level):
            yield block


def _without_page_links(part: Any) -> Any:
    """A block, or a part of one, with the text of each link to another page in the link's place."""
    match part:
        case Sentence():
            return Sentence(*map(_without_page_links, part.parts))
        case str() | Cell():
            return part
        case Link():
            return part if part.url.startswith(("#", "http://", "https://")) else part.text
        case list() | tuple():
            return list(map(_without_page_links, part))
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{each.name: _without_page_links(getattr(part, each.name)) for each in fields(part)})
    return part


def _json(request: Request, title: str, blocks: Sequence[Block]) -> dict[str, Any]:
    """The keys of the page's results, as their commands print them."""
    parts = [result.model_dump(mode="json") for result in getattr(request.state, "results", ())]
    parts = parts or [_tables(title, unfolded(blocks))]
    warnings = [*getattr(request.state, "cuts", ()), *(warning for part in parts for warning in part["warnings"])]
    keys = {name: value for part in reversed(parts) for name, value in part.items()}
    return keys | {"warnings": list(dict.fromkeys(warnings))}


def _tables(title: str, blocks: Sequence[Block]) -> dict[str, Any]:
    return {
        "warnings": [str(item) for each in blocks if isinstance(each, Bullets) and each.warning for item in each.items],
        "title": title,
        "figures": {name: _value(cell) for each in blocks if isinstance(each, Figures) for name, cell in each.items},
        "tables": [
            {
                "title": each.title,
                "columns": list(map(str, each.columns)),
                "rows": [list(map(_value, row)) for row in each.rows],
            }
            for each in blocks
            if isinstance(each, Table)
        ],
    }


def _value(cell: Cell | Link | str) -> object:
    """A figure in base units, which is None if it is undefined, or else text."""
    shown = unlinked(cell)
    return shown.value if isinstance(shown, Cell) and (shown.value is not None or shown.spec) else str(shown)
