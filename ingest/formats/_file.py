"""An input file, as a format's reader sees it."""

import heapq
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from silcorr.ingest.options import IngestOptions
from silcorr.ingest.text import read_blocks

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

    @cached_property
    def _opening(self) -> list[tuple[int, str]]:
        """The first two blocks. Most files have only one, and so are decoded once."""
        return [block for _, block in zip(range(2), read_blocks(self.path), strict=False)]

    @property
    def head(self) -> str:
        """About the first million characters."""
        return self._opening[0][1] if self._opening else ""

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Blocks of whole lines, each with its first line's number."""
        for line, block in self._opening if len(self._opening) < 2 else read_blocks(self.path):
            if not block.endswith("\n"):
                self.open_line = line + block.count("\n")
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
            counted = 0
            for start, kind, match in heapq.merge(*(_find(kind, text, block) for kind, text in patterns.items())):
                line, counted = line + block.count("\n", counted, start), start
                yield kind, line, match

    def warn(self, text: str) -> None:
        """Tell the user something about this file. Files with the same text share one warning."""
        if text not in self.warnings:
            self.warnings.append(text)


def _find(kind: str, pattern: str, block: str) -> Iterator[tuple[int, str, re.Match[str]]]:
    return ((match.start(), kind, match) for match in re.finditer(pattern, block, re.MULTILINE))
