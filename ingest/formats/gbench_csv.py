"""Google Benchmark's CSV."""

import math
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _gbench
from silcorr.ingest.formats._rows import ToolRow, header, read_tables

_HEADER = header("name", "iterations", "real_time", "cpu_time", "(?:time_unit|bytes_per_second)")
_WORDS = ("name", "time_unit", "label", "error_occurred", "error_message")


def _read(file: ToolFile) -> Iterator[Observation]:
    for _, rows in read_tables(file, _HEADER):
        entries = []
        for row in rows:
            if row.text("name").endswith(_gbench.COMPLEXITY) and not row.text("iterations"):
                file.ledger.settle([row.line])
            elif row.text("error_occurred") or row.text("time_unit") in _gbench.TIME_UNITS or _is_bare(row):
                entries.append((row.line, _entry(row)))
        yield from _gbench.benchmarks(entries, file)


def _is_bare(row: ToolRow) -> bool:
    """Whether the row has no unit since the version is old, and in nanoseconds, or since the file is cut off."""
    return "time_unit" not in row.cells and (row.line == row.file.open_line or not math.isnan(row.number("real_time")))


def _entry(row: ToolRow) -> _gbench.Entry:
    entry: _gbench.Entry = {name: row.number(name) for name in row.cells if name not in _WORDS and row.text(name)}
    entry |= {column: row.result(column) for column in _gbench.TIMES if row.text(column)}
    verdict = row.text("error_occurred").lower()
    return entry | {
        "shares_scaled": True,
        "name": row.text("name"),
        "time_unit": row.text("time_unit") or "ns",
        "error_occurred": verdict == "true",
        "skipped": verdict == "false" and not row.text("real_time"),
        "cut_off": not row.whole and not verdict,  # the row of an error has no cells for counters
    }


FORMAT = Format(
    name="gbench_csv",
    description="Google Benchmark CSV",
    signature=_HEADER,
    keywords=("real_time",),
    read=_read,
    metrics=_gbench.METRICS,
)
