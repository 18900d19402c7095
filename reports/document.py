"""A report as a list of blocks. Each result has one view that makes them, and each medium one renderer.

All text in a block is plain: the renderers escape it.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from silcorr.correlate.analysis.listing import PairListing
    from silcorr.reports.charts.base import Chart

Tone = Literal["good", "bad", "neutral"]
SubjectKind = Literal[
    "run",
    "metric",
    "baseline",
    "correction",
    "workload",
    "pairs",
    "unmatched",
    "night",
    "gate",
    "gap",
    "timeline",
    "changes",
    "misses",
    "choices",
]


@dataclass(frozen=True)
class Subject:
    """What a cell stands for. Each kind has its names, and any may add ``metric``, ``predicted`` and ``measured``.

    - run, metric, baseline, correction, gap: ``name``, which for a correction is ``NAME@VERSION``. A gap's is its id.
    - workload: ``name``, its label, and ``key.NAME`` for each part of its key if that is known. A member of a
      roll-up has its group's label there, and its own in ``member``.
    - pairs: all of them, or a gap's by its ``rule``, or a class by ``feature`` and ``value`` (none if absent).
      ``narrows`` names the one of `links.FILTERS` that it sets, if it is to keep the table's others.
    - unmatched: ``status``, one of ``only_predicted``, ``only_measured`` and ``excluded``.
    - timeline: one workload's intervals, by ``key.NAME``.
    - night: ``night``, the number of a pin or a gate, and its ``baseline``.
    - gate: the workloads of the gate of a ``night``, by ``status``: ``common``, ``missing`` or ``added``; or
      those of a ``finding``.
    - changes: the workloads of a ranking, or those with a ``change`` in one ``model``, ``against`` another.
    - misses: the workloads of a bring-up review, or those of the lead of one ``part``.
    - choices: the workloads on which a model does not choose the better revision.
    """

    kind: SubjectKind
    names: Mapping[str, str]


@dataclass(frozen=True)
class Cell:
    """A value and how it reads. `formatting` makes cells, and `links` gives them a subject. In prose it is its text."""

    text: str
    value: float | datetime | None = None
    """What a page sorts by and a spreadsheet holds, in base units. None for text, and for an undefined figure."""
    unit: str = ""
    spec: str = ""
    """Python's format for the value, such as ``+,.2f``, which a spreadsheet follows. Empty for any that fits."""
    subject: Subject | None = None

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Link:
    """A cell that leads to a URL. Other media show its text, which for a figure is the figure's cell."""

    text: Cell | str
    url: str

    def __str__(self) -> str:
        return str(self.text)


def unlinked(cell: Cell | Link | str) -> Cell | str:
    """What a cell shows, without the address that it may lead to."""
    return cell.text if isinstance(cell, Link) else cell


class Sentence(str):
    """Prose with cells in it, such as ``Sentence(run, " misses ", count)``. A page keeps their links."""

    parts: Sequence[Cell | Link | str]

    def __new__(cls, *parts: Cell | Link | str) -> "Sentence":
        sentence = super().__new__(cls, "".join(map(str, parts)))
        sentence.parts = parts
        return sentence


Row = Sequence[Cell | Link | str]


@dataclass(frozen=True)
class Heading:
    """The start of a section (level 2) or of a part of one (level 3)."""

    text: str
    level: Literal[2, 3] = 2
    anchor: str | None = None
    """What a `Link` within a page calls it, after ``#``."""


@dataclass(frozen=True)
class Paragraph:
    """Running text. A note is set smaller."""

    text: str
    note: bool = False


@dataclass(frozen=True)
class Verdict:
    """The one sentence that a reader must not miss."""

    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Bullets:
    """A list. On a page, warnings are set apart, and several are folded behind the first."""

    items: Sequence[str]
    warning: bool = False
    ranked: bool = False


@dataclass(frozen=True)
class Figures:
    """Headline numbers, each a label and a value. On a page, `folded` is a label that they are tucked away behind."""

    items: Sequence[tuple[str, Cell | Link | str]]
    folded: str | None = None


@dataclass(frozen=True)
class Table:
    """Rows of cells."""

    columns: Row
    """A page sorts the rows by any of them, unless some are links: then those do the sorting."""
    rows: Sequence[Row]
    align: str = ""
    """A letter for each column, ``l`` or ``r``. By default the first is left and the others right."""
    title: str | None = None
    paged: bool = False
    """Whether other pages hold more rows. Sorting only these would pass their first off as the first of all."""

    @classmethod
    def of(cls, columns: Mapping[str, Row], right: Container[str], title: str | None = None) -> "Table":
        """A table by its columns, and the names of those aligned to the right. Empty ones are left out."""
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        align = "".join("r" if name in right else "l" for name in shown)
        return cls(list(shown), list(zip(*shown.values(), strict=True)), align, title)

    def is_right(self, column: int) -> bool:
        """Whether a column is aligned to the right."""
        return self.align[column] == "r" if self.align else column > 0


@dataclass(frozen=True)
class Code:
    """Text to copy exactly, such as a command. On a page, `folded` is a label that it is tucked away behind."""

    text: str
    folded: str | None = None


@dataclass(frozen=True)
class Charts:
    """Charts side by side. Only a page draws them, so only a page pays for building them."""

    build: Callable[[], Sequence["Chart"]]
    caption: str | None = None
    heading: str | None = None


@dataclass(frozen=True)
class Workloads:
    """The table of every pair. Only a saved page or a workbook holds it, so only they pay for loading it."""

    load: Callable[[], Sequence["PairListing"]]


Block = Heading | Paragraph | Verdict | Bullets | Figures | Table | Code | Charts | Workloads


@dataclass(frozen=True)
class Document:
    """A titled report."""

    title: str
    blocks: Sequence[Block]
