"""Renders a document as one HTML file that needs no network."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from silcorr.reports.document import Charts, Document, Link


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
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["specifications"] = _specifications
    environment.tests["link"] = lambda cell: isinstance(cell, Link)
    return environment


@cache
def chart_library() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script."""
    import altair as alt
    import vl_convert

    version = ".".join(alt.SCHEMA_VERSION.removeprefix("v").split(".")[:2])
    return str(vl_convert.javascript_bundle(vl_version=version)).replace("</script", "<\\/script")  # type: ignore[call-arg]


def render_html(document: Document) -> str:
    """The whole page, with its style and scripts inside it."""
    has_charts = any(isinstance(block, Charts) for block in document.blocks)
    return (
        templates().get_template("report.html").render(document=document, library=chart_library() if has_charts else "")
    )


def _specifications(block: Charts) -> Sequence[str]:
    charts: Sequence[Any] = block.build()
    return [json.dumps(chart.to_dict(validate=False), separators=(",", ":")) for chart in charts]
