"""A report as a list of blocks. Each result has one view that makes them, and each medium one renderer.

All text in a block is plain: the renderers escape it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Heading:
    """The start of a section (level 2) or of a part of one (level 3)."""

    text: str
    level: Literal[2, 3] = 2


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
    """A list. Warnings are set apart on a page."""

    items: Sequence[str]
    warning: bool = False
    ranked: bool = False


@dataclass(frozen=True)
class Figures:
    """Headline numbers, each a label and a value."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Link:
    """A cell that leads to another page. Other media show its text."""

    text: str
    url: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """Rows of formatted cells."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | Link]]
    align: str = ""
    """A letter for each column, ``l`` or ``r``. By default the first is left and the others right."""
    title: str | None = None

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
    """Altair charts side by side. Only a page draws them, so only a page pays for building them."""

    build: Callable[[], Sequence[Any]]
    caption: str | None = None
    heading: str | None = None


Block = Heading | Paragraph | Verdict | Bullets | Figures | Table | Code | Charts


@dataclass(frozen=True)
class Document:
    """A titled report."""

    title: str
    blocks: Sequence[Block]
