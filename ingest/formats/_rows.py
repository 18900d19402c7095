"""The rows of a tool's CSV, which may stand among other output."""

import csv
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import regex

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._protocol import Observation
from silcorr.ingest.tables.table import column_names

# A whole cell that is a number only with a decimal comma: 22,59 or 2.720,00 or 1.234.567.
_DECIMAL_COMMA = re.compile(
    r'(?:[,;]"|;)(?:[0-9.]{1,20},(?:[0-9]{1,2}|[0-9]{4,20})|[0-9]{1,3}(?:\.[0-9]{3}){2})(?:"[,;\n]|[;\n])'
)
_SAMPLED_ROWS = 200
_UNIT = re.compile(r"[(\[]([^()\[\]]{1,12})[)\]]$")


def header(*names: str) -> str:
    """The pattern of a header line that has these columns in any order, each given as a pattern."""
    first, *others = (rf'(?:.{{0,20000}}[,;\t])?[ "]{{0,4}}{name}[ "]{{0,4}}(?:[,;\t]|$)' for name in names)
    return "^" + "".join(f"(?={other})" for other in others) + first


@dataclass(frozen=True)
class Row:
    """A row's cells by column. A name's second use is ``name#2``."""

    line: int
    columns: list[str]
    cells: dict[str, str]
    decimal: str
    whole: bool
    """False if the row is shorter than the header, or stops inside quotes."""

    def text(self, *columns: str) -> str:
        """The first of these cells that the row has, or nothing."""
        return next((self.cells[column] for column in columns if column in self.cells), "")

    def number(self, *columns: str) -> float:
        """Like `text`, as a number or NaN."""
        return number(self.text(*columns), self.decimal)

    def fill(self, observation: Observation, skip: Collection[str] = ()) -> Observation:
        """Add the numeric cells, each in the unit that its column names. A short row fails the observation."""
        for column, cell in self.cells.items():
            if cell and column not in skip and not math.isnan(value := number(cell, self.decimal)):
                observation.add(column, value, unit_of(column), self.line)
        return observation if self.whole else observation.fail()


def unit_of(column: str) -> str:
    """The unit that a column's name ends in: ``(ns)``, ``[B]``, ``Ns`` or ``%``."""
    if "%" in column:
        return "%"
    bracket = _UNIT.search(column)
    return bracket[1] if bracket else "ns" if column.endswith("Ns") else ""


def read_rows(file: ToolFile, *headers: str, optional: str | None = None) -> Iterator[Row]:
    """The rows below each line that matches one of the `headers`. A row may stop at the column `optional`."""
    columns: list[str] = []
    separator, needed, decimal = ",", 0, file.options.decimal or ""
    patterns = [regex.compile(pattern) for pattern in headers]
    for line, text in file.lines():
        if any(pattern.search(text) for pattern in patterns):
            separator = max(",;\t", key=text.count)
            columns = column_names(str(file.path), _split(text.rstrip(separator + " "), separator))
            needed = columns.index(optional) if optional in columns else len(columns)
            decimal = decimal or _decimal_mark(file, line)
        elif columns and text.strip(separator + " "):
            cells = _split(text, separator)
            whole = len(cells) >= needed and text.count('"') % 2 == 0
            if whole or len(cells) > 2 or line == file.open_line:  # else it is the tool's or the program's chatter
                yield Row(line, columns, dict(zip(columns, cells, strict=False)), decimal, whole)


def _decimal_mark(file: ToolFile, header_line: int) -> Literal["point", "comma"]:
    """As the first rows show it. The program's output above them may have another, and the header may be very wide."""
    below = (text for line, text in file.lines() if line > header_line and text.count('"') % 2 == 0)
    rows = "".join(f"{text}\n" for text in islice(below, _SAMPLED_ROWS))
    by_spreadsheet = re.search(r";[0-9]+,[0-9]+;", rows) and not re.search(r";[0-9]+\.[0-9]+;", rows)
    return "comma" if by_spreadsheet or _DECIMAL_COMMA.search(rows) else "point"


def _split(text: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
