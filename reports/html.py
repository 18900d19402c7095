"""Renders blocks as HTML, for the site's pages and for saved ones."""

import html
import json
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from silcorr.reports.charts.base import Chart
from silcorr.reports.document import Cell, Link, Sentence, Subject, Table, unlinked
from silcorr.reports.links import FILTERS

Locate = Callable[[Subject], str | None]
"""Gives the URL of what a cell stands for, if there is one. The macro ``render`` of blocks.html takes it."""


@cache
def templates() -> Environment:
    """The templates. They escape every value that is not marked safe."""
    environment = Environment(
        loader=PackageLoader("silcorr.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "parts": _parts,
        "narrows": lambda cell: cell.subject.names.get("narrows") if isinstance(cell, Cell) and cell.subject else None,
        "wide": _wide,
        "url": _url,
        "rank": _rank,
        "specification": _specification,
    }
    environment.tests["link"] = lambda cell: isinstance(cell, Link)
    environment.globals["filters"] = FILTERS
    return environment


@cache
def chart_library() -> str:
    """Plotly's script, as its Python package ships it. A page with charts runs it before report.js."""
    return (resources.files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def _parts(text: Cell | Link | str) -> list[Cell | Link | str]:
    return [part for each in text.parts for part in _parts(each)] if isinstance(text, Sentence) else [text]


def _wide(cell: Cell | Link | str, table: Table) -> str | None:
    """Marks a cell with a word that its share of a printed page may not hold. Only such a word is broken."""
    return "" if max(map(len, str(cell).split()), default=0) > max(12, 100 // len(table.columns)) else None


def _url(cell: Cell | Link | str | None, locate: Locate | None) -> str | None:
    if isinstance(cell, Link):
        return cell.url
    return locate(cell.subject) if locate and isinstance(cell, Cell) and cell.subject else None


def _rank(cell: Cell | Link | str) -> float | None:
    shown = unlinked(cell)
    value = shown.value if isinstance(shown, Cell) else None
    return (
        value.timestamp() if isinstance(value, datetime) else value if value is None or math.isfinite(value) else None
    )


def _specification(chart: Chart, locate: Locate | None) -> str:
    leads = [[_url(cell, locate) for cell in mark.get("leads", ())] for mark in chart.marks]
    figure = _escaped(chart.figure()) | {"leads": leads, "drag": _url(chart.drag, locate)}
    return json.dumps(figure, separators=(",", ":"))


def _escaped(part: Any) -> Any:
    """A part of a figure, fit for JSON. Plotly reads tags and entities in any text, so all of it is escaped."""
    match part:
        case str():
            return html.escape(part, quote=False).replace("\n", "<br>")
        case float() if not math.isfinite(part):
            return None
        case datetime():
            return part.replace(tzinfo=None).isoformat()
        case Mapping():
            return {_escaped(name): _escaped(value) for name, value in part.items()}
        case list() | tuple():
            return list(map(_escaped, part))
    return part
