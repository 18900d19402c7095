"""Recognises a trace's format, turns its stamps into cycles, and names its workloads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from silcorr.correlate.data.arrays import Indices, row_ids
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.traces import Trace
from silcorr.correlate.data.units import format_clock, parse_clock
from silcorr.ingest.files import find_files, suffix
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.naming import names_from_paths
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables.reading import SUFFIXES
from silcorr.ingest.traces import gem5, kanata, logs, table
from silcorr.ingest.traces.batches import Retirements, TraceFormat
from silcorr.ingest.traces.spooling import Spooler

TRACE_FORMATS = (
    *(kanata.KANATA, gem5.PIPELINE, gem5.EXEC),
    *(logs.IBEX, logs.CVA6_DASM, logs.CVA6_TRACER, logs.ROCKET, table.TABLE),
)
MAX_WORKLOADS = 2_000
_OPENING, _SEARCHED_BLOCKS = 2**14, 8
_BINARY_TABLES = (".parquet", ".xlsx")
_NO_STAMPS = (
    "this trace has no cycle stamps. CVA6 writes them to trace_hart_00.dasm or trace_hart_0.log, beside it: "
    "give that file. Spike has none to give."
)
_UNKNOWN = (
    "this is not a trace of Ibex, CVA6, Rocket, gem5 (O3PipeView or Exec) or Kanata. "
    "Save it as a table with the columns cycle, pc, and instruction or encoding."
)


def read_traces(path: str | Path, scratch: Path, clock: str | float | None) -> tuple[list[Trace], list[str]]:
    """The traces in a file or a folder, and warnings. Files that are no traces are passed over in a folder."""
    options = IngestOptions.checked(clock=None if clock is None else str(clock))
    found = [ToolFile(each.path, options, each.named) for each in find_files([path])]
    formats = [recognise(replace(file)) for file in found]  # on a copy, since a file keeps the text that it has read
    files = [(file, format) for file, format in zip(found, formats, strict=True) if format]
    if not files:
        raise unreadable(found[0])
    traces, warnings = [], []
    for (file, format), name in zip(files, names_from_paths([file.path for file, _ in files]), strict=True):
        traces += read_file(replace(file), format, scratch, name)
        warnings += [f"{file.path}: {warning}" for warning in file.warnings]
    if skipped := [file.path for file, format in zip(found, formats, strict=True) if not format]:
        warnings.append(f"Not read, as no trace with cycle stamps: {listed(skipped)}.")
    seen: dict[str, Path] = {}
    for trace in traces:
        if seen.setdefault(trace.workload, trace.file) != trace.file:
            raise InputError(f"{seen[trace.workload]} and {trace.file} both hold {trace.workload}. Remove one.")
    return traces, warnings


def recognise(file: ToolFile) -> TraceFormat | None:
    """The format whose signature is near the start of the file."""
    if suffix(file.path) in _BINARY_TABLES:
        return table.TABLE
    if "\0" in file.head[:4096]:
        return None
    for block in chain([file.head[:_OPENING]], (block for _, block in islice(file.blocks(), _SEARCHED_BLOCKS))):
        for format in TRACE_FORMATS:
            if re.search(format.signature, block, re.MULTILINE):
                return format
    is_table = file.named and suffix(file.path) in SUFFIXES and not re.search(logs.UNSTAMPED, file.head, re.MULTILINE)
    return table.TABLE if is_table else None


def unreadable(file: ToolFile) -> InputError:
    """The error for a file that `recognise` does not know."""
    return file.error(None, _NO_STAMPS if re.search(logs.UNSTAMPED, file.head, re.MULTILINE) else _UNKNOWN)


def read_file(file: ToolFile, format: TraceFormat, scratch: Path, name: str) -> list[Trace]:
    """A trace for each workload and core in the file. `name` is the workload of a file that names none."""
    spoolers: dict[tuple[str, str], Spooler] = {}
    for batch in format.read(file):
        for part, each in _by_workload(batch, name):
            if part not in spoolers and len(spoolers) == MAX_WORKLOADS:
                raise file.error(None, f"it has over {MAX_WORKLOADS:,} workloads. Give fewer.")
            cycles = _cycles(file, each) if format.counts_ticks else each.stamps
            spoolers.setdefault(part, Spooler(file, scratch)).add(cycles, each.columns, each.line_of)
    if not spoolers:
        raise file.error(None, "no instruction retires in it. Check that the run finished.")
    if file.open_line and format is not table.TABLE:
        file.warn("the last line has no end, so the trace may be cut off.")
    has_cores = len({core for _, core in spoolers}) > 1
    return [
        spooler.trace(f"{workload}/{core}" if has_cores else workload, is_hexadecimal=format.is_hexadecimal)
        for (workload, core), spooler in spoolers.items()
    ]


def _by_workload(batch: Retirements, name: str) -> Iterator[tuple[tuple[str, str], Retirements]]:
    columns = {name: each.dictionary_encode() for name, each in batch.columns.items()}
    parts = {part: columns.pop(part) for part in ("workload", "core") if part in columns}

    def label(row: int) -> tuple[str, str]:
        workload, core = (
            (parts[part][row].as_py() or "").strip() if part in parts else "" for part in ("workload", "core")
        )
        return workload or name, core

    if all(len(each.dictionary) == 1 and not each.null_count for each in parts.values()):
        yield from [(label(0), replace(batch, columns=columns))] if len(batch.stamps) else []
        return
    codes = [(each.indices.fill_null(-1).to_numpy(), len(each.dictionary)) for each in parts.values()]
    ids, count = row_ids(codes, len(batch.stamps))
    for rows in np.split(np.argsort(ids, kind="stable"), np.cumsum(np.bincount(ids)))[:count]:
        yield label(int(rows[0])), replace(batch, columns=columns).take(rows)


def _cycles(file: ToolFile, batch: Retirements) -> Indices:
    """Ticks become cycles by the stated clock, or by gem5's own configuration. The stamps only check it."""
    hertz, step = parse_clock(file.options.clock), int(np.gcd.reduce(np.diff(batch.stamps)))
    period = round(gem5.TICKS_PER_SECOND / hertz) if hertz else gem5.configured_period(file.path)
    likely = format_clock(gem5.TICKS_PER_SECOND / (step or 1000)).replace(" ", "")
    if not period or step % period:
        problem = f"which are no whole cycles of {period:,} ticks" if period else "and no clock is known"
        remedy = (
            f"They are all {step:,} apart or a multiple of that: if that is one cycle, give {flag('--clock', likely)}."
        )
        raise file.error(None, f"its stamps are ticks, {problem}. {remedy}")
    if step > period and len(batch.stamps) > 20:
        file.warn(f"every instruction takes a multiple of {step // period} cycles. Is the clock {likely}?")
    return batch.stamps // period
