"""Long tables. The terminal shows their first rows, and a page unfolds the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from silcorr.reports.document import Block, Paragraph, Table
from silcorr.reports.formatting import more_in_json

Item = TypeVar("Item")

_UNFOLDED = 5_000
"""A page would grow too heavy with more rows. Its JSON has them."""


@dataclass(frozen=True, kw_only=True)
class Rest(Paragraph):
    """The note below a block that leaves out some rows. A page puts the `whole` in that block's place on a click."""

    count: int
    more: int
    whole: Callable[[], Sequence[Block]]


def rest(count: int, more: int, whole: Callable[[], Sequence[Block]], noun: str | None = None) -> list[Rest]:
    """The way to all of so many rows, if a block leaves out `more` of them."""
    return [Rest(note.text, note=True, count=count, more=more, whole=whole) for note in more_in_json(more, noun)]


def unfolded(blocks: Sequence[Block]) -> list[Block]:
    """The blocks with every row that a page would unfold."""
    found: list[Block] = []
    for block in blocks:
        if isinstance(block, Rest):
            found[-1:] = block.whole()
        else:
            found.append(block)
    return found


def shortened(
    items: Sequence[Item], most: int, show: Callable[[Sequence[Item]], Block], noun: str | None = None
) -> list[Block]:
    """The block of the first few items, and the way to the others. Nothing if there are none."""
    if len(items) > _UNFOLDED:
        return [show(items[:most]), *more_in_json(len(items) - most, noun)]
    return [show(items[:most]), *rest(len(items), len(items) - most, lambda: [show(items)], noun)] if items else []


def first_rows(table: Table, most: int, noun: str | None = None) -> list[Block]:
    """The same, for a table whose rows cost little to make."""
    return shortened(table.rows, most, lambda rows: replace(table, rows=rows), noun)
