"""A table as it was read: named columns of cells, and where each row came from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.run import MAX_COLUMNS
from silcorr.ingest.files import MAX_BYTES

Row = tuple[int, Sequence[str | None]]
"""A line number and the cells on it."""

MAX_CELLS = 200_000_000
_CHUNK_CELLS = 500_000


class LeftLines(NamedTuple):
    """Lines of data that did not become rows."""

    file: str
    lines: Sequence[int]
    reason: str


@dataclass(frozen=True)
class InputTable:
    """Cells are trimmed text, or null where empty. Only Parquet files and frames bring typed columns."""

    cells: pd.DataFrame
    lines: Indices
    names: list[str]
    """What to call each of the files that the rows came from."""
    file: Indices | None = None
    """For each row, a position in `names`; None if there is one file."""
    separator: str | None = None
    decimal: str | None = None
    """``point`` or ``comma``, where the kind of file or an option settles it."""
    units: dict[str, str] = field(default_factory=dict)
    """From a row of units below the header."""
    notes: list[str] = field(default_factory=list)
    """Warnings about a single file, which do not name it. Files with the same note share one line."""
    left: list[LeftLines] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The names of values in the file that are no column of the table."""
    column_lines: dict[str, int] = field(default_factory=dict)
    """In a table that was laid out sideways, the line that each column was."""

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.cells)

    @cached_property
    def learnt(self) -> dict[str, Any]:
        """What was found out about the whole table, so that each of thousands of columns need not find it again."""
        return {}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        columns = self.columns[::-1]
        return {_loosely(c): c for c in columns} | {c.casefold(): c for c in columns} | {c: c for c in columns}

    def find(self, name: str) -> str | None:
        """The column of that name, in any letter case, and with spaces for underscores or the reverse."""
        known = self._spellings
        return known.get(name) or known.get(name.strip().casefold()) or known.get(_loosely(name))

    @property
    def warnings(self) -> list[str]:
        """The notes and the lines that were left, for a caller that keeps no tally."""
        return [f"{self.names[0]}: {note}" for note in self.notes] + [
            f"{left.file}, line {listed(left.lines)}: not read, {left.reason}." for left in self.left if len(left.lines)
        ]

    def name_of(self, row: int) -> str:
        """What to call the file that a row came from."""
        return self.names[0 if self.file is None else self.file[row]]

    def error(self, row: int, problem: str, column: str = "", kind: type[InputError] = InputError) -> InputError:
        """The error for a problem in a row."""
        return kind.at(self.name_of(row), self.column_lines.get(column, self.lines[row]), problem)

    def take(self, rows: Indices) -> "InputTable":
        """Some of the rows."""
        file = None if self.file is None else self.file[rows]
        return replace(self, cells=self.cells.take(rows).reset_index(drop=True), lines=self.lines[rows], file=file)

    def layout(self) -> tuple[object, ...]:
        """What tables must share to be stacked."""
        kinds = frozenset(zip(self.columns, map(str, self.cells.dtypes), strict=True))
        return kinds, self.separator, self.decimal, frozenset(self.units.items()), *self.column_lines.items()


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def stack(tables: Sequence[InputTable]) -> InputTable:
    """Single files' tables of one layout, one below another."""
    if len(tables) == 1:
        only = tables[0]
        return replace(only, file=np.zeros(len(only.lines), dtype=np.int32), unread=list(dict.fromkeys(only.unread)))
    return replace(
        tables[0],
        cells=pd.concat([table.cells for table in tables], ignore_index=True),
        lines=np.concatenate([table.lines for table in tables]),
        names=[table.names[0] for table in tables],
        file=np.repeat(np.arange(len(tables), dtype=np.int32), [len(table.lines) for table in tables]),
        left=[lines for table in tables for lines in table.left],
        unread=list(dict.fromkeys(name for table in tables for name in table.unread)),
    )


def from_rows(name: str, header: Sequence[str], rows: Iterable[Row]) -> InputTable:
    """A table from rows as wide as the header. They are packed in chunks, to keep few Python strings alive."""
    columns = column_names(name, header)
    frames, lines, remaining = [], [], iter(rows)
    while chunk := list(islice(remaining, _CHUNK_CELLS // len(columns))):
        lines.append(np.array([line for line, _ in chunk]))
        frames.append(pd.DataFrame([cells for _, cells in chunk], columns=columns, dtype="str"))
    if not frames:
        return InputTable(pd.DataFrame(columns=columns, dtype="str"), np.array([], dtype=int), [name])
    return InputTable(trimmed(pd.concat(frames, ignore_index=True)), np.concatenate(lines), [name])


def from_frame(name: str, frame: pd.DataFrame) -> InputTable:
    """A table from typed columns. Its rows are numbered from 1."""
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index()
    frame = frame.set_axis(column_names(name, [str(column) for column in frame]), axis=1).reset_index(drop=True)
    for column, cells in frame.select_dtypes(
        object, exclude="str"
    ).items():  # an array's text would leave some of it out
        frame[column] = cells.map(lambda cell: str(cell.tolist()) if isinstance(cell, np.ndarray) else cell).astype(
            object
        )
    as_text = {column: "str" for column, dtype in frame.dtypes.items() if dtype.kind not in "iuf"}
    return InputTable(trimmed(frame.astype(as_text)), np.arange(1, len(frame) + 1, dtype=np.int32), [name])


def trimmed(frame: pd.DataFrame) -> pd.DataFrame:
    """Text without the space round it, and null where nothing is left."""
    columns = {name: _trimmed(column) if column.dtype == "str" else column for name, column in frame.items()}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _trimmed(text: pd.Series) -> pd.Series:
    text = text.str.strip()
    return text.mask(is_empty) if (is_empty := text == "").any() else text


def column_names(name: str, header: Sequence[str]) -> list[str]:
    """A distinct name for each column: `column3` for a blank one, and `name#2` for a name's second use."""
    check_size(name, len(header))
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for number, cell in enumerate(header, start=1):
        base = column = " ".join(cell.split()) or f"column{number}"
        while column in names:
            uses[base] += 1
            column = f"{base}#{uses[base] + 1}"
        names[column] = None
    return list(names)


def check_size(name: str, columns: int, rows: int = 1) -> None:
    """Refuse a table that is too wide, or that has too many cells."""
    if columns > MAX_COLUMNS:
        raise InputError.at(name, None, f"more than {MAX_COLUMNS:,} columns. Keep only those that you need.")
    if columns * rows > MAX_CELLS:
        raise InputError.at(name, None, f"{rows:,} rows of {columns:,} columns are over {MAX_CELLS:,} cells. Split it.")


def check_unpacked(name: str, size: int) -> None:
    """Refuse a file that says it unpacks to too many bytes."""
    if size > MAX_BYTES:
        raise InputError.at(name, None, f"unpacks to more than {MAX_BYTES // 2**30} GiB. Split it.")
