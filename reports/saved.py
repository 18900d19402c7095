"""Renders a document as HTML that needs no network: a whole file, or a part of a notebook."""

import base64
import gzip
import json
from collections.abc import Sequence
from functools import cache, partial
from urllib.parse import urlencode

from silcorr.correlate.analysis.listing import PairListing
from silcorr.reports.document import Block, Charts, Document, Subject, Workloads
from silcorr.reports.html import chart_library, templates
from silcorr.reports.views.provenance import PROVENANCE
from silcorr.reports.views.workloads import explorable

_Subsets = set[frozenset[tuple[str, str]]]


def render_html(document: Document) -> str:
    """The whole page, with its style and scripts inside it. Its links filter its own table of workloads."""
    listings = [listing for block in document.blocks if isinstance(block, Workloads) for listing in block.load()]
    locate = partial(_within, document, {each.metric: _subsets(each) for each in listings})
    workloads = listings and _packed(json.dumps(list(map(explorable, listings)), separators=(",", ":")))
    page = templates().get_template("report.html")
    return page.render(document=document, locate=locate, workloads=workloads, library=_library(document.blocks))


def render_fragment(blocks: Sequence[Block]) -> str:
    """Blocks for a notebook, which take nothing from the page around them and change nothing in it."""
    return templates().get_template("notebook.html").render(blocks=blocks, library=_library(blocks))


def _subsets(listing: PairListing) -> _Subsets:
    return {frozenset(), *(frozenset(subset.names.items()) for subset in listing.subsets)}


def _within(document: Document, listings: dict[str, _Subsets], subject: Subject) -> str | None:
    """Where in the page a subject is, if it is there."""
    if subject.kind == "run":
        return "#provenance" if PROVENANCE in document.blocks else None
    names = {name: value for name, value in subject.names.items() if not name.startswith(("key.", "member", "narrows"))}
    metric = names.pop("name" if subject.kind == "metric" else "metric", next(iter(listings), ""))
    if metric not in listings or names.keys() & {"predicted", "measured"} or "members" in subject.names:
        return None
    is_known = subject.kind in ("pairs", "metric") and frozenset(names.items()) in listings[metric]
    is_listed = is_known or subject.kind in ("workload", "unmatched")
    return f"#workloads?{urlencode({'metric': metric, **names})}" if is_listed else None


def _library(blocks: Sequence[Block]) -> str:
    return _packed_library() if any(isinstance(block, Charts) for block in blocks) else ""


@cache
def _packed_library() -> str:
    return _packed(chart_library())


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
