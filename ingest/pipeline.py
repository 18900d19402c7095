"""From files or a frame to a checked run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.errors import InputError, NotObviousError, listed
from silcorr.correlate.data.executors import open_executor
from silcorr.correlate.data.messages import command, flag, flag_for
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.data.run import Run, RunMeta
from silcorr.correlate.data.text_columns import require_name
from silcorr.ingest.checks import CheckSettings, check_run
from silcorr.ingest.files import Found, find_files, suffix
from silcorr.ingest.formats import FORMATS
from silcorr.ingest.naming import stated_keys
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.scanning import format_of
from silcorr.ingest.summary import Tally
from silcorr.ingest.tables.mapping import map_table
from silcorr.ingest.tables.reading import SUFFIXES, SURELY_TABLES, TABLE_FORMATS
from silcorr.ingest.tables.table import from_frame
from silcorr.ingest.tabular import table_batches
from silcorr.ingest.tools import read_tools

Inputs: TypeAlias = Sequence[str | Path] | pd.DataFrame

# Processes are started unasked only for this many files, or for several that hold this many bytes.
POOL_FILES = 200
POOL_BYTES = 32 * 2**20


def read_run(inputs: Inputs, name: str, options: IngestOptions, checks: CheckSettings) -> tuple[Run, list[str]]:
    """Read, map and check the inputs in this process. Returns the run, which is not stored, and warnings."""
    run, tally = read_inputs(inputs, name, options, checks, workers=1)
    return run, tally.warnings()


def read_inputs(
    inputs: Inputs,
    name: str,
    options: IngestOptions,
    checks: CheckSettings,
    workers: int | None = None,
    scheduler: str | None = None,
) -> tuple[Run, Tally]:
    """Like `read_run`, with workers, and with an account of the files."""
    tally = Tally()
    meta = options.meta(name, tally.general.append)
    if isinstance(inputs, pd.DataFrame):
        batches = _read_frame(inputs, options, tally)
    else:
        files = _matching(find_files(inputs), options, tally)
        batches = _read_files(files, options, tally, workers, scheduler)
    if not batches:
        raise _nothing_found(inputs, options, tally)
    run = _assemble(meta, batches, options, tally)
    del batches
    run, warnings = check_run(run, checks)
    tally.general += warnings
    return run, tally


def read_batches(paths: Sequence[Path], options: IngestOptions) -> tuple[list[Batch], list[str]]:
    """The results in some files as they stand, neither assembled nor checked, and warnings."""
    tally = Tally()
    if not (batches := _read_files(_matching(find_files(paths), options, tally), options, tally, 1, None)):
        raise _nothing_found(paths, options, tally)
    return [replace(batch, metrics=_described(batch.metrics, options)) for batch in batches], tally.warnings()


def _read_frame(frame: pd.DataFrame, options: IngestOptions, tally: Tally) -> list[Batch]:
    tally.formats.add("frame")
    batch, warnings = map_table(replace(from_frame("the frame", frame), decimal=options.decimal), options, tally)
    tally.general += warnings
    return [replace(batch, results=batch.results.drop(columns="file"))] if batch else []


def _matching(files: list[Found], options: IngestOptions, tally: Tally) -> list[Found]:
    matching = []
    for file in files:
        if stated_keys(file.path, options) is not None:
            matching.append(file)
        elif file.named:
            raise InputError.at(file.path, None, f"{flag('--path-pattern')} is not found in this path.")
        else:
            tally.skip(file.path, f"since {flag('--path-pattern')} is not found in the path.")
    return matching


def _read_files(
    files: list[Found], options: IngestOptions, tally: Tally, workers: int | None, scheduler: str | None
) -> list[Batch]:
    if options.format:
        require_name("format", options.format, [*(format.name for format in FORMATS.all()), *TABLE_FORMATS])
    is_large = len(files) >= POOL_FILES or sum(file.path.stat().st_size for file in files) >= POOL_BYTES
    count = 1 if len(files) < 2 or not (workers or is_large) else workers
    with open_executor(count, scheduler) as executor:
        batch, left = read_tools(files, options, tally, executor) if _may_be_tools(options) else (None, files)
        tables = []
        for file in left:
            if file.named or options.pattern or suffix(file.path) in SUFFIXES:
                tables.append(file)
            else:
                tally.skip(file.path, "as in no known format.")
        try:
            return ([batch] if batch else []) + table_batches(tables, options, tally, executor)
        except InputError as error:
            raise _naming_formats(error, tables, options) from error.__cause__


def _may_be_tools(options: IngestOptions) -> bool:
    if options.format:
        return options.format not in TABLE_FORMATS
    return not (options.key or options.metric or options.pattern)


def _naming_formats(error: InputError, files: list[Found], options: IngestOptions) -> InputError:
    """The table reader's error, with the other formats where the file may have been meant as one of them."""
    refused = [file for file in files if error.file == str(file.path)]
    if refused and not (options.format or options.pattern) and (name := format_of(refused[0], options)):
        advice = f"The file is in the format {name}. Leave out any {flag('--key')}, and add {flag('--format', name)}."
        return InputError(f"{error.message}\n{advice}")
    doubtful = [file for file in refused if suffix(file.path) not in SURELY_TABLES and file.path.stat().st_size]
    if not _may_be_tools(options) or not doubtful:
        return error
    message = f"{error.message}\nThe file may be sound, in a layout that silcorr does not know. {_known_formats()}"
    return NotObviousError(message, error.suggestion) if isinstance(error, NotObviousError) else InputError(message)


def _known_formats() -> str:
    return (
        f"Besides tables, silcorr reads the formats that `{command('formats')}` lists. For lines of name = value add "
        f"{flag('--format', 'name_value')}, and for any other log {flag('--pattern')}."
    )


def _nothing_found(inputs: Inputs, options: IngestOptions, tally: Tally) -> InputError:
    is_frame = isinstance(inputs, pd.DataFrame)
    what = "the frame" if is_frame else listed([str(path) for path in inputs])
    narrowing = ("pattern", "where", "path_pattern", *(["metric"] if _may_be_tools(options) else []))
    suspects = [flag_for(name) for name in narrowing if getattr(options, name)]
    lines = [f"{what}: no rows of results were found. Check {' and '.join(suspects or ['the input'])}."]
    lines += tally.warnings() if tally.skipped else []
    lines += [_known_formats()] if not (suspects or is_frame) and _may_be_tools(options) else []
    return InputError("\n".join(lines))


def _assemble(meta: RunMeta, batches: list[Batch], options: IngestOptions, tally: Tally) -> Run:
    run = assemble(meta, batches, format=",".join(sorted(tally.formats)))
    return run.restated(metrics=_described(run.info.metrics, options))


def _described(found: Mapping[str, Metric], options: IngestOptions) -> dict[str, Metric]:
    """The metrics, with the scopes and clock domains that the options state."""
    metrics = dict(found)
    for detail in ("scope", "clock_domain"):
        for given, value in getattr(options, detail).items():
            name = require_name("metric", given, metrics)
            metrics[name] = metrics[name].model_copy(update={detail: value})
    return metrics
