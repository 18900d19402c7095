"""Reads the files that are in tools' formats, in parallel where that pays, and settles what becomes of each."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

from silcorr.correlate.data.assemble import Batch
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag, flag_for
from silcorr.correlate.data.progress import track
from silcorr.correlate.data.text_columns import require_name
from silcorr.ingest.choosing import DEFAULTS
from silcorr.ingest.files import Found, suffix
from silcorr.ingest.formats import FORMATS, name_value
from silcorr.ingest.observed import tool_batch
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.scanning import Scanned, scan_files
from silcorr.ingest.summary import Tally
from silcorr.ingest.tables.reading import SUFFIXES, SURELY_TABLES
from silcorr.ingest.tabular import table_batches

_MAX_TASK = 50  # files
_MIN_TASKS = 16
_FOR_TABLES = ("key", "feature", "items", "condition", "status", "pattern")


def read_tools(
    files: Sequence[Found], options: IngestOptions, tally: Tally, executor: Executor | None
) -> tuple[Batch | None, list[Found]]:
    """The results of the files that tools wrote, and the files that are left for the table reader."""
    scanned = _scan(files, options, executor)
    scanned = _with_crashes(scanned if options.format else _without_listings(scanned, options, tally), options)
    read = [file for file in scanned if file.heads]
    errors = [file for file in scanned if file.error and file.format]
    for file in errors:
        if file.error and (file.found.named or len(errors) == len(read)):
            raise file.error
    left = []
    for file in scanned:
        if file.heads:
            _count(file, tally)
        elif file.format:
            tally.skip(file.found.path, f"as {file.format} with no results to give.")
        elif options.format or (read and not file.found.named):
            unknown = f"as not in the format {options.format or 'of a known tool'}."
            tally.skip(file.found.path, f"since it cannot be read: {file.error.message}" if file.error else unknown)
        else:
            left.append(file.found)
        for warning in file.warnings:
            tally.note(file.found.path, warning)
        for reason, lines in file.unused.items():
            tally.leave_lines(file.found.path, lines, reason)
    for labels in dict.fromkeys(file.labels for file in read):
        tally.leave_columns(labels.unasked)
    if not read:
        return None, left
    _check_options(options, tally)
    if len(tally.formats) > 1:
        formats = ", ".join(sorted(tally.formats))
        tally.general.append(f"The run mixes the formats {formats}. To read only one, add {flag('--format')}.")
    return tool_batch(read, options, tally), left


def _scan(files: Sequence[Found], options: IngestOptions, executor: Executor | None) -> list[Scanned]:
    size = min(_MAX_TASK, -(-len(files) // _MIN_TASKS)) or 1
    sent = [file.absolute() for file in files] if executor else files
    tasks = [sent[start : start + size] for start in range(0, len(files), size)]
    outcomes = (executor.map if executor else map)(partial(scan_files, options), tasks)
    scanned = (file for task in track(outcomes, "Reading", total=len(tasks)) for file in task)
    return [file.respelled(found) if executor else file for file, found in zip(scanned, files, strict=True)]


def _without_listings(scanned: list[Scanned], options: IngestOptions, tally: Tally) -> list[Scanned]:
    """Settings and logs are lines of names and values too, so in a folder these count only where nothing else does."""
    listings = {file.found for file in scanned if file.format == name_value.NAME and not file.found.named}
    others = [file for file in scanned if file.found not in listings]
    if not (listings and (any(file.heads for file in others) or _has_tables(others, options))):
        return scanned
    for found in (file.found for file in scanned if file.found in listings):
        tally.skip(found.path, f"as other files hold results. To read it, add {flag('--format', name_value.NAME)}.")
    return others


def _has_tables(scanned: list[Scanned], options: IngestOptions) -> bool:
    files = [file.found for file in scanned if suffix(file.found.path) in SUFFIXES]
    try:
        return bool(table_batches(files, options, Tally(), None))
    except InputError:
        return any(suffix(file.path) in SURELY_TABLES for file in files)


def _with_crashes(scanned: list[Scanned], options: IngestOptions) -> list[Scanned]:
    """A file that is named like the tool's other files but has nothing of its format is a run that died early."""
    formats = {file.found.path.name: file.format for file in scanned if file.heads and file.format}
    settled = []
    for file in scanned:
        name = None if file.format or not os.access(file.found.path, os.R_OK) else formats.get(file.found.path.name)
        problem = f"it has none of the results that {name} wrote to the other files of this name"
        settled.append(file.failed(FORMATS.get(name), problem, options.metric) if name else file)
    return settled


def _count(file: Scanned, tally: Tally) -> None:
    tally.read += 1
    tally.formats.add(str(file.format))
    if any(head.status == "failed" for head in file.heads):
        tally.failed.append(str(file.found.path))


def _check_options(options: IngestOptions, tally: Tally) -> None:
    """Refuse options that would otherwise be ignored."""
    parts = [*DEFAULTS, *(part for name in sorted(tally.formats) for part in FORMATS.get(name).select)]
    for part in options.select:
        require_name(f"part for {flag('--select')}", part, dict.fromkeys(parts))
    if given := [flag_for(name) for name in _FOR_TABLES if getattr(options, name)]:
        raise InputError(
            f"{' and '.join(given)} cannot be used with the format {', '.join(sorted(tally.formats))}. Take keys from "
            f"the paths with {flag('--path-pattern')}, or read the files as tables with {flag('--format', 'table')}."
        )
