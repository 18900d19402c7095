"""Renders a document as an Excel workbook, with a sheet for each section. Numbers stay numbers, and text stays text."""

import io
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any

import xlsxwriter

from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Document,
    Figures,
    Heading,
    Link,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
    Workloads,
    unlinked,
)
from silcorr.reports.shortening import unfolded
from silcorr.reports.views import workloads

_LONGEST_TEXT = 32_767  # Excel's limit for a cell
_PROSE_COLUMNS, _PROSE_LETTERS = 8, 100
_WIDTHS = 14, 60
_PRINTED_ROWS = 35  # on a sheet of paper


def render_excel(document: Document) -> bytes:
    """The workbook's file. Charts are left out."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as workbook:
        book = _Book(workbook)
        book.add_sheet("Summary")
        book.add_prose(document.title, bold=True, font_size=14)
        for block in sorted(unfolded(document.blocks), key=lambda block: isinstance(block, Workloads)):
            book.add(block)
        book.finish()
    return file.getvalue()


class _Book:
    """Writes downwards on its last sheet."""

    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.style = cache(lambda **properties: workbook.add_format({"valign": "top", **properties}))
        self.widths: dict[tuple[Any, int], int] = defaultdict(int)
        self.long_tables: dict[Any, tuple[int, int, int, int]] = {}
        self.row = 0

    def add(self, block: Block) -> None:
        match block:
            case Heading(text, level):
                if level == 2 and self.row > 2:
                    self.add_sheet(text)
                self.add_prose(text, bold=True, font_size=12)
            case Verdict(text):
                self.add_prose(text, bold=True)
            case Paragraph(text) | Code(text, None):
                self.add_prose(text)
            case Bullets(items, warning):
                for item in items:
                    self.add_prose(f"Warning: {item}" if warning else item)
            case Figures(items):
                self.add_rows((label, *_figures_in(value)) for label, value in items)
            case Table():
                self.add_table(block)
            case Workloads():
                for listing in block.load():
                    self.add_sheet(f"Pairs of {listing.metric}")
                    self.add_table(table := workloads.features_table(listing))
                    self.sheet.freeze_panes(1, 1)
                    self.sheet.autofilter(0, 0, self.row - 2, len(table.columns) - 1)
                    self.add_prose(workloads.note(listing))

    def add_sheet(self, title: str) -> None:
        plain = re.sub(r"[][:*?/\\'\x00-\x1f\U00010000-\U0010ffff]", " ", title)[:27].strip() or "Sheet"
        taken = {"history", *(sheet.name.lower() for sheet in self.workbook.worksheets())}
        names = itertools.chain([plain], (f"{plain} {number}" for number in itertools.count(2)))
        self.sheet, self.row = self.workbook.add_worksheet(next(n for n in names if n.lower() not in taken)), 0
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def add_prose(self, text: str, **style: object) -> None:
        self.sheet.merge_range(self.row, 0, self.row, _PROSE_COLUMNS - 1, "", self.style())
        self.write_text(0, text, text_wrap=True, **style)
        self.sheet.set_row(self.row, 4 + 15 * sum(1 + len(line) // _PROSE_LETTERS for line in text.split("\n")))
        self.row += 1

    def add_table(self, table: Table) -> None:
        if table.title:
            self.add_prose(table.title, bold=True)
        columns = range(len(table.columns))
        placed: dict[int, dict[str, object]] = {
            at: {"align": "right"}
            if table.is_right(at)
            else {"align": "left", "indent": int(at and table.is_right(at - 1))}
            for at in columns
        }
        for at, name in enumerate(table.columns):
            self.write(at, name, bold=True, bottom=1, **placed[at])
        # A sheet has one filter and one repeated heading, which would stand above any later table too.
        self.long_tables.pop(self.sheet, None)
        if len(table.rows) > _PRINTED_ROWS:
            self.long_tables[self.sheet] = self.row, 0, self.row + len(table.rows), columns[-1]
        self.row += 1
        self.add_rows(table.rows, placed)

    def add_rows(self, rows: Iterable[Row], placed: Mapping[int, Mapping[str, object]] = {}) -> None:
        for row in rows:
            for column, cell in enumerate(row):
                self.write(column, cell, **placed.get(column, {}))
            self.row += 1
        self.row += 1

    def write(self, column: int, cell: Cell | Link | str, **style: object) -> None:
        cell = unlinked(cell)
        self.widths[self.sheet, column] = max(self.widths[self.sheet, column], len(str(cell)))
        if isinstance(cell, Cell) and isinstance(cell.value, datetime):
            self.sheet.write_datetime(self.row, column, cell.value, self.style(num_format="yyyy-mm-dd hh:mm", **style))
        elif isinstance(cell, Cell) and isinstance(cell.value, int | float) and math.isfinite(cell.value):
            self.sheet.write_number(
                self.row, column, cell.value, self.style(num_format=_format(cell, cell.value), **style)
            )
        else:
            self.write_text(column, str(cell), text_wrap=len(str(cell)) > _WIDTHS[1], **style)

    def write_text(self, column: int, text: str, **properties: object) -> None:
        style = self.style(quote_prefix=True, **properties)  # so that it stays text even after an edit
        text = text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
        if text.startswith("<r>"):  # XlsxWriter would take it for the XML of rich text
            self.sheet.write_rich_string(self.row, column, text[:1], self.style(), text[1:], style)
        elif text:
            self.sheet.write_string(self.row, column, text, style)

    def finish(self) -> None:
        for sheet, cells in self.long_tables.items():
            sheet.autofilter(*cells)
            sheet.repeat_rows(cells[0])
        for sheet in self.workbook.worksheets():
            sheet.set_column(0, _PROSE_COLUMNS - 1, _WIDTHS[0])
        for (sheet, column), width in self.widths.items():
            sheet.set_column(column, column, min(max(width + 3, _WIDTHS[0]), _WIDTHS[1]))


def _figures_in(value: Cell | Link | str) -> Row:
    """A figure such as "0.98 / 0.91" takes a column for each number."""
    return [part for part in value.parts if isinstance(part, Cell)] if isinstance(value, Sentence) else [value]


def _format(cell: Cell, value: float) -> str:
    """Excel's number format for a cell. A percentage keeps the value that the JSON has, so its sign is only text."""
    if fixed := re.search(r"\.(\d+)f", cell.spec):
        digits = f"#,##0.{'0' * int(fixed[1])}".rstrip(".")
    elif value == int(value) or abs(value) >= 1000:
        digits = "#,##0" if abs(value) < 1e12 else "0.000E+00"
    else:
        digits = "0.0###" if abs(value) >= 0.01 else "0.000E+00"
    words = cell.unit if cell.unit in ("", "%", "x") else f" {cell.unit}"
    shown = digits + "".join(f"\\{letter}" for letter in words[:40])
    return f"+{shown};-{shown};{shown}" if "+" in cell.spec else shown
