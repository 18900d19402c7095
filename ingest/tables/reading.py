"""Chooses the reader for a table file."""

import re
from dataclasses import replace
from pathlib import Path

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.ingest.files import read_bytes, suffix
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables.binaries import export_advice
from silcorr.ingest.tables.delimited import read_delimited
from silcorr.ingest.tables.json_records import read_json
from silcorr.ingest.tables.pattern import read_matches
from silcorr.ingest.tables.sideways import oriented
from silcorr.ingest.tables.table import InputTable
from silcorr.ingest.tables.workbook import read_workbook
from silcorr.ingest.text import decode

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".txt": "text",
    ".dat": "text",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
SURELY_TABLES = (".csv", ".tsv", ".tab", ".parquet", ".xlsx")
"""The extensions that no log or listing has."""
TABLE_FORMATS = ("table", "pattern", *dict.fromkeys(SUFFIXES.values()))


def read_table(path: Path, options: IngestOptions) -> tuple[str, InputTable]:
    """The file's format and its table. The content decides the format, unless an option does."""
    if options.pattern:
        format, table = "pattern", read_matches(path, options.pattern, options.encoding)
    elif options.format == "pattern":
        raise InputError(f"The format 'pattern' needs a regular expression in {flag('--pattern')}.")
    else:
        format, table = _read(path, read_bytes(path), options)
        table = oriented(table, options)
    return format, replace(table, decimal=options.decimal or table.decimal)


def _read(path: Path, data: bytes, options: IngestOptions) -> tuple[str, InputTable]:
    name = str(path)
    claimed = options.format if options.format in SUFFIXES.values() else SUFFIXES.get(suffix(path))
    if data.startswith(b"PAR1") or claimed == "parquet":
        from silcorr.ingest.tables.parquet import read_parquet

        return "parquet", read_parquet(name, data)
    if data.startswith(b"PK\x03\x04") or claimed == "xlsx":
        return "xlsx", read_workbook(name, data, options)
    if advice := export_advice(path, data):
        raise InputError.at(path, None, advice)
    notes: list[str] = []
    text = decode(data, path, options.encoding, notes.append)
    del data
    if claimed in ("json", "jsonl") or (not options.format and re.match(r'\s*(\[\s*)?\{\s*"', text)):
        format, table = "jsonl" if re.search(r"\}\s*\n\{", text) else "json", read_json(name, text, options.sheet)
    else:
        table = read_delimited(name, text, options)
        format = {"\t": "tsv", " ": "text"}.get(table.separator or "", "csv")
    return format, replace(table, notes=notes + table.notes)
