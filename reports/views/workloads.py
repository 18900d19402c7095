"""The table of every workload, as a saved report holds it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from silcorr.correlate.analysis.listing import PairListing
from silcorr.reports.document import Cell, Charts, Document, Figures, Row, Table, Workloads
from silcorr.reports.formatting import number
from silcorr.reports.views.comparison import UNMATCHED, pairs_table
from silcorr.reports.views.provenance import PROVENANCE


def with_workloads(document: Document, load: Callable[[], Sequence[PairListing]]) -> Document:
    """The document with the table below its opening figures and scatter plot, or else before its provenance."""
    blocks = list(document.blocks)
    openings = (at for at, two in enumerate(pairwise(blocks), 2) if list(map(type, two)) == [Figures, Charts])
    place = next(openings, blocks.index(PROVENANCE) if PROVENANCE in blocks else len(blocks))
    return Document(document.title, [*blocks[:place], Workloads(load), *blocks[place:]])


def note(listing: PairListing) -> str:
    """What the table leaves out, if anything."""
    if len(listing.figures) == listing.pairs:
        return ""
    return (
        f"This file holds {len(listing.figures):,} of the {listing.pairs:,} pairs: those with the largest errors, "
        "and those that are drawn. In Python, the result's frames() has them all."
    )


def features_table(listing: PairListing) -> Table:
    """A row for each pair, with its features and the rules of the gaps that it is in."""
    columns: list[Row] = [list(map(_feature, values.tolist())) for _, values in listing.features.items()]
    names = list(listing.features)
    for subset in (each for each in listing.subsets if "rule" in each.names):
        inside = set(subset.rows)
        names.append(f"In gap: {subset.names['rule']}")
        columns.append(["yes" if row in inside else "no" for row in range(len(listing.figures))])
    table = _pairs(listing)
    rows = [(*figures, *more) for figures, *more in zip(table.rows, *columns, strict=True)]
    return Table((*table.columns, *names), rows, "lrrr" + "l" * len(names))


def explorable(listing: PairListing) -> dict[str, Any]:
    """What workloads.js filters: the pairs, each with its texts and then its numbers, and the other workloads."""
    numbers = listing.figures[["predicted", "measured", "error"]].astype(float)
    values = numbers.astype(object).where(numbers.abs() < float("inf"), None).to_numpy().tolist()
    return {
        **listing.model_dump(include={"metric", "unit", "pairs", "subsets"}),
        "note": note(listing),
        "rows": [[*map(str, cells), *own] for cells, own in zip(_pairs(listing).rows, values, strict=True)],
        "unmatched": {kind: {"title": UNMATCHED[kind], "names": names} for kind, names in listing.unmatched.items()},
    }


def _pairs(listing: PairListing) -> Table:
    return pairs_table(listing.figures.itertuples(index=False), listing.unit)


def _feature(value: object) -> Cell | str:
    return "" if pd.isna(value) else number(value, 12) if isinstance(value, float) else str(value)
