"""Tables in spreadsheets."""

import io
import zipfile
from dataclasses import replace
from datetime import datetime

from python_calamine import CalamineError, CalamineWorkbook

from silcorr.correlate.cells import require_name
from silcorr.correlate.errors import InputError, listed
from silcorr.ingest.files import MAX_BYTES
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables import grid
from silcorr.ingest.tables.table import Table


def read_workbook(name: str, data: bytes, options: IngestOptions) -> Table:
    """The table on the chosen sheet, or on the only sheet that holds one."""
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise InputError.at(name, None, f"unpacks to more than {MAX_BYTES // 2**30} GiB. Split it.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen = [require_name("sheet", options.sheet, book.sheet_names)] if options.sheet else book.sheet_names
        sheets = {sheet: book.get_sheet_by_name(sheet).to_python(skip_empty_area=False) for sheet in chosen}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError.at(name, None, f"not a readable workbook ({error}). Save it again as .xlsx.") from error
    grids = {
        sheet: [(line, [_text(cell) for cell in row]) for line, row in enumerate(rows, start=1)]
        for sheet, rows in sheets.items()
    }
    tables = [sheet for sheet, rows in grids.items() if grid.looks_like_table(rows)]
    if len(tables) > 1:
        raise InputError.at(name, None, f"several sheets hold a table: {listed(tables)}. Choose with --sheet.")
    sheet = next(iter(tables + chosen))
    has_fractions = any(isinstance(cell, float) and not cell.is_integer() for row in sheets[sheet] for cell in row)
    return replace(grid.to_table(name, grids[sheet], options.header_line), decimal="point" if has_fractions else None)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.isoformat() if isinstance(cell, datetime) else str(cell)
