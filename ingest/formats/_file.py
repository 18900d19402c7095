"""An input file, as a format's reader sees it."""

import heapq
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import is_missing, number
from silcorr.ingest.formats._ledger import BAD_NUMBER, Ledger
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.text import read_blocks

ROUNDING = 0.01
"""The share by which a figure that a tool prints may differ from what its other figures give."""

Event = tuple[str, int, re.Match[str]]


@dataclass
class ToolFile:
    """A file's text as a stream: decompressed, decoded, with ``\\n`` for line ends and without colour codes."""

    path: Path
    options: IngestOptions = field(default_factory=IngestOptions)
    named: bool = True
    """Whether the user named this very file, and not a folder that holds it."""
    select: Mapping[str, str] = field(default_factory=dict)
    """The format's defaults of ``--select``, overridden by the user's."""
    warnings: list[str] = field(default_factory=list)
    open_line: int | None = None
    """The last line, if it has been read and has no line end."""
    ledger: Ledger = field(default_factory=Ledger)
    data: Sequence[str] = ()
    """The format's patterns for lines of data, which the ledger expects as they are read."""
    _expected_to: int = 0
    _contradicted: set[str] = field(default_factory=set)

    @cached_property
    def _opening(self) -> list[tuple[int, str]]:
        """The first two blocks. Most files have only one, and so are decoded once."""
        return list(islice(self._decoded(), 2))

    def _decoded(self) -> Iterator[tuple[int, str]]:
        for line, block in read_blocks(self.path, self.options.encoding, self.warn):
            yield line, block.replace("\N{NO-BREAK SPACE}", " ")  # as a report has that was copied from a page

    @property
    def head(self) -> str:
        """About the first million characters."""
        return self._opening[0][1] if self._opening else ""

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Blocks of whole lines, each with its first line's number."""
        for line, block in self._opening if len(self._opening) < 2 else self._decoded():
            if not block.endswith("\n"):
                self.open_line = line + block.count("\n")
            if self.data and line > self._expected_to:
                self._expected_to = line
                for pattern in self.data:
                    self.ledger.expect(*(event[1] for event in _events(line, block, {"data": pattern})))
            yield line, block

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text."""
        for first, block in self.blocks():
            yield from enumerate(block.removesuffix("\n").split("\n"), first)

    def scan(self, **patterns: str) -> Iterator[Event]:
        """The keyword, the line and the match wherever a pattern is found within a line, in the file's order.

        This is many times faster than `lines` where most lines are of no interest.
        """
        for line, block in self.blocks():
            yield from _events(line, block, patterns)

    def number(self, line: int, text: str, usual: str | None = "point") -> float:
        """A number, or NaN. Its line is reported unless the text says that there is none.

        Its decimal mark is that of ``--decimal``, or else the tool's `usual` one.
        """
        value = number(text, self.options.decimal or usual)
        if math.isnan(value) and not is_missing(text):
            self.ledger.leave(line, BAD_NUMBER)
        return value

    def error(self, line: int | None, problem: str) -> InputError:
        """The error for a line, or for the whole file."""
        return InputError.at(self.path, line, problem)

    def warn(self, text: str) -> None:
        """Tell the user something about this file. Files with the same text share one warning."""
        if text not in self.warnings:
            self.warnings.append(text)

    def check(
        self, line: int, name: str, stated: float, ours: float, *, slack: float = 0, tolerance: float = ROUNDING
    ) -> None:
        """Warn, once for each name, where a figure that the file states is not what its other values give.

        They may differ by `slack`, such as the figure's rounding, plus the fraction `tolerance`. NaN passes.
        """
        if abs(stated - ours) > slack + tolerance * abs(stated) and name not in self._contradicted:
            self._contradicted.add(name)
            self.warn(
                f"line {line} states {stated:,.10g} for {name}, but the values that were read give {ours:,.10g}. "
                "Check the file for lost or edited lines."
            )

    def by_interval(self) -> bool:
        """Whether the user asks for each interval of a run in place of its totals."""
        choice = self.select.get("interval", "total")
        if choice not in ("total", "all"):
            raise self.error(
                None, f"there is no interval {choice!r}. Give {flag('--select', 'interval=all')} or total."
            )
        return choice == "all"


def _events(line: int, block: str, patterns: Mapping[str, str]) -> Iterator[Event]:
    counted = 0
    for start, kind, match in heapq.merge(*(_find(kind, text, block) for kind, text in patterns.items())):
        line, counted = line + block.count("\n", counted, start), start
        yield kind, line, match


def _find(kind: str, pattern: str, block: str) -> Iterator[tuple[int, str, re.Match[str]]]:
    return ((match.start(), kind, match) for match in re.finditer(pattern, block, re.MULTILINE))
