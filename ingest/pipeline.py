"""From files or a frame to a checked run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from silcorr.correlate.assemble import Batch, assemble
from silcorr.correlate.cells import require_name
from silcorr.correlate.errors import InputError, listed
from silcorr.correlate.progress import track
from silcorr.correlate.run import InputFile, Run, RunMeta
from silcorr.ingest.checks import CheckSettings, check_run
from silcorr.ingest.files import Found, find_files, fingerprint, suffix
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables.mapping import map_table
from silcorr.ingest.tables.reading import SUFFIXES, TABLE_FORMATS, read_table
from silcorr.ingest.tables.table import Table, from_frame, stack


@dataclass
class _Parsed:
    """What the inputs gave."""

    batches: list[Batch] = field(default_factory=list)
    formats: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def add(self, table: Table, files: Sequence[InputFile], options: IngestOptions) -> None:
        batch, warnings = map_table(table, options)
        self.warnings += warnings
        if batch:
            results = batch.results if files else batch.results.drop(columns="file")
            self.batches.append(replace(batch, results=results, files=files))


def read_run(
    inputs: Sequence[str | Path] | pd.DataFrame, name: str, options: IngestOptions, checks: CheckSettings
) -> tuple[Run, list[str]]:
    """Read, map and check the inputs. Returns the run, which is not stored, and warnings."""
    meta = options.meta(name)
    parsed = _Parsed()
    if isinstance(inputs, pd.DataFrame):
        parsed.formats.add("frame")
        parsed.add(replace(from_frame("the frame", inputs), decimal=options.decimal), [], options)
    else:
        _read_files(find_files(inputs), options, parsed)
    if not parsed.batches:
        what = "the frame" if isinstance(inputs, pd.DataFrame) else listed([str(path) for path in inputs])
        suspects = [f"--{name}" for name in ("pattern", "where") if getattr(options, name)] or ["the input"]
        raise InputError(f"{what}: no rows of results were found. Check {' and '.join(suspects)}.")
    run, warnings = check_run(_assemble(meta, parsed, options), checks)
    return run, list(dict.fromkeys(parsed.warnings)) + warnings


def _read_files(files: Sequence[Found], options: IngestOptions, parsed: _Parsed) -> None:
    if options.format:
        require_name("format", options.format, TABLE_FORMATS)
    wanted = [file for file in files if file.named or options.pattern or suffix(file.path) in SUFFIXES]
    if skipped := sorted(str(file.path) for file in set(files) - set(wanted)):
        parsed.warnings.append(f"Skipped files that are not named like tables: {listed(skipped)}.")
    # Files of one layout are mapped together, so that all get the same keys.
    layouts: dict[object, list[Table]] = {}
    empty = []
    for file in track(wanted, "Reading"):
        format, table = read_table(file.path, options)
        parsed.formats.add(format)
        layouts.setdefault(table.layout(), []).append(table)
        empty += [] if len(table.lines) else [str(file.path)]
    if empty:
        parsed.warnings.append(f"These files gave no results: {listed(empty)}.")
    for tables in track(layouts.values(), "Mapping columns"):
        parsed.add(stack(tables), [fingerprint(Path(table.names[0])) for table in tables], options)


def _assemble(meta: RunMeta, parsed: _Parsed, options: IngestOptions) -> Run:
    run = assemble(meta, parsed.batches, format=",".join(sorted(parsed.formats)))
    metrics = dict(run.info.metrics)
    for detail in ("scope", "clock_domain"):
        for given, value in getattr(options, detail).items():
            name = require_name("metric", given, metrics)
            metrics[name] = metrics[name].model_copy(update={detail: value})
    return run.model_copy(update={"info": run.info.model_copy(update={"metrics": metrics})})
