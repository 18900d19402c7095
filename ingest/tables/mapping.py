"""Maps a table's columns to keys, features, conditions and metrics, and accounts for what is not stored."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.assemble import Batch
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import Metric
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.summary import Tally
from silcorr.ingest.tables import columns, inference, long_form, summaries, verdicts
from silcorr.ingest.tables.plan import MetricSource, Named, TablePlan, make_plan
from silcorr.ingest.tables.sideways import oriented
from silcorr.ingest.tables.table import InputTable, LeftLines
from silcorr.ingest.tables.values import Values, read_metric


@dataclass(frozen=True)
class _Results:
    frame: pd.DataFrame
    metrics: dict[str, Metric]
    warnings: list[str]
    written: list[Floats]
    """The numbers in which to look for summary rows."""
    series: Indices | None = None
    """Which rows may sum each other up, if not all of one file."""


def map_table(table: InputTable, options: IngestOptions, tally: Tally | None = None) -> tuple[Batch | None, list[str]]:
    """The table's results, or None if it has no rows to give, and warnings.

    `tally` is told which lines and columns were not stored. Without one, the warnings name those lines.
    """
    account = tally or Tally()
    table = oriented(table, options) if options.transpose else table
    rows = len(table.lines)
    table, options, is_long = prepared(table, options)
    batch, warnings = _batch(table, options, is_long, account) if len(table.lines) else (None, [])
    account.filtered_lines += 0 if table.column_lines else rows - len(table.lines)
    for left in table.left:
        account.leave_lines(*left)
    notes = [] if tally else [f"{table.names[0]}: {note}" for note in table.notes] + account.warnings()
    return batch, notes + warnings


def prepared(table: InputTable, options: IngestOptions) -> tuple[InputTable, IngestOptions, bool]:
    """The rows to map, the options with one column or expression in each, and whether the table is in long form."""
    named = {name: getattr(options, name) for name in ("key", "metric", "feature", "condition")}
    single = {name: [each for text in texts for each in _listed(table, text)] for name, texts in named.items()}
    options = options.model_copy(update=single)
    if is_long := long_form.recognises(table, options):
        table, options = long_form.prepare(table, options)
    return columns.filtered(table, options.where) if options.where and len(table.lines) else table, options, is_long


def _listed(table: InputTable, text: str) -> list[str]:
    """``M,N,K`` is three columns, unless the commas may be those of a name or of an expression."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if not parts or "," not in text or table.find(text):
        return [text]
    # A table in long form has its metrics' names in a column.
    has_own_commas = set(text) & set("([{'\"") or table.find("metric") or any("," in name for name in table.columns)
    return parts if all(map(table.find, parts)) or not has_own_commas else [text]


def _batch(table: InputTable, options: IngestOptions, is_long: bool, tally: Tally) -> tuple[Batch, list[str]]:
    plan = make_plan(table, options, is_long)
    statuses = verdicts.read_statuses(table, plan.status)
    if is_long:
        read = _Results(*long_form.read_results(table, statuses), *long_form.series(table))
    else:
        read = _read_results(table, plan.metrics, statuses)
    read = replace(read, frame=_with_origins(read.frame, table))
    keys, features, conditions = (_frame(table, named) for named in (plan.keys, plan.features, plan.conditions))
    left, doubts = ({}, []) if options.keep_summaries else _summaries(table, keys, read)
    if options.workload:
        keys.insert(0, "workload", options.workload, allow_duplicates=True)
    batch = Batch(keys, read.frame, read.metrics, features, conditions, label=table.names[0], items=plan.items)
    for lines in left.values():
        if table.column_lines:
            doubts.append(f"{lines.file}: a column was not stored, {lines.reason}.")
        else:
            tally.leave_lines(*lines)
    stored = replace(plan, metrics=[source for source in plan.metrics if source.name in read.metrics])
    tally.leave_columns(table.unread + ([] if is_long else _unused(table, stored)))
    batch = with_rows(batch, np.setdiff1d(np.arange(len(keys)), list(left))) if left else batch
    return batch, plan.warnings + read.warnings + doubts


def _with_origins(results: pd.DataFrame, table: InputTable) -> pd.DataFrame:
    rows = results["row"].to_numpy()
    origins = {} if "line" in results else {"line": table.lines[rows]}
    is_one = table.file is None or not table.file.any()
    origins["file"] = np.zeros(len(rows), dtype=np.int32) if is_one else np.asarray(table.file)[rows]
    return pd.DataFrame({**dict(results.items()), **origins}, copy=False)


def _frame(table: InputTable, named: Named) -> pd.DataFrame:
    cells = {name: columns.as_cells(table, expression) for name, expression in named.items()}
    return pd.DataFrame(cells, index=table.cells.index, copy=False)


def _read_results(table: InputTable, sources: list[MetricSource], statuses: pd.Categorical) -> _Results:
    read: dict[str, Values] = {}
    lines, warnings = [], []
    for source in sources:
        if source.name in read and not source.is_optional:
            raise InputError(f"The metric {source.name!r} is given twice. Give each {flag('--metric')} its own name.")
        if source.name in read:
            warnings.append(f"Not stored: {source.expression.text}, as another column is {source.name}.")
            continue
        try:
            read[source.name] = values = read_metric(table, source.name, source.unit, source.expression)
        except InputError as error:
            if not source.is_optional:
                raise
            warnings.append(f"Not stored: {source.expression.text}. {error.message}")
            continue
        warnings += values.warnings
        lines.append(table.column_lines.get(next(iter(source.expression.columns), ""), table.lines[0]))
    count = len(table.lines)
    rows = np.tile(np.arange(count, dtype=np.int32), len(read))
    status = pd.Categorical.from_codes(np.tile(statuses.codes, len(read)), dtype=statuses.dtype, validate=False)
    status[np.concatenate([values.failed for values in read.values()])] = "failed"
    results = {
        "row": rows,
        "metric": pd.Categorical(list(read), categories=list(read)).repeat(count),
        "value": np.concatenate([values.values for values in read.values()]),
        "status": status,
    } | ({"line": np.repeat(lines, count)} if table.column_lines else {})
    metrics = {name: Metric(unit=values.unit) for name, values in read.items()}
    return _Results(pd.DataFrame(results, copy=False), metrics, warnings, [v.written for v in read.values()])


def _summaries(table: InputTable, keys: pd.DataFrame, read: _Results) -> tuple[dict[int, LeftLines], list[str]]:
    """The rows that surely sum up others, and warnings of those that may, which would count work twice."""
    files = np.zeros(len(keys), dtype=np.int32) if table.file is None else table.file
    found = summaries.find_summaries(keys, read.written, files if read.series is None else read.series)
    left: dict[int, LeftLines] = {}
    doubts: dict[str, InputError] = {}
    for summary in found:
        row, what = summary.row, f"{summary.label!r} in {summary.key!r} looks like a summary row"
        why = f"it is the {summary.relation} of other rows"
        if summary.is_certain:
            reason = f"as {what}: {why}. To keep it, add {flag('--keep-summaries')}"
            left[row] = LeftLines(table.name_of(row), [table.lines[row]], reason)
        else:
            doubts.setdefault(summary.label, table.error(row, f"{what}, as {why}, but counts as a workload."))
    for name, column in keys.select_dtypes("str").items():
        if (labels := column[column.str.fullmatch(summaries.SUSPECT_LABEL)].drop(list(left), errors="ignore")).size:
            problem = f"{labels.iloc[0]!r} in {name!r} looks like a summary row, but counts as a workload."
            doubts.setdefault(labels.iloc[0], table.error(labels.index[0], problem))
    return left, [f"{doubt} Leave such rows out with {flag('--where')}." for doubt in doubts.values()]


def with_rows(batch: Batch, kept: Indices) -> Batch:
    """Some of a batch's rows, in their order."""
    results = batch.results[batch.results["row"].isin(kept)].reset_index(drop=True)
    results["row"] = np.searchsorted(kept, results["row"]).astype(np.int32)
    keys, features, conditions = (
        frame.reindex(kept).reset_index(drop=True) for frame in (batch.keys, batch.features, batch.conditions)
    )
    return replace(batch, keys=keys, features=features, conditions=conditions, results=results)


def _unused(table: InputTable, plan: TablePlan) -> list[str]:
    """The columns that hold anything, and of which nothing was made."""
    plain = [source for source in plan.metrics if source.expression.sql is None]
    read = plan.read() | {inference.unit_column(table, s.expression.columns[0], s.name) for s in plain}
    return [column for column in table.columns if column not in read and table.cells[column].notna().any()]
