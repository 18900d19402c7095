"""Stores and loads the rows of runs."""

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import ConflictError, StoreError
from silcorr.correlate.data.identity import what_differs
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.run import STATUS, Run, RunInfo
from silcorr.correlate.data.text_columns import as_arrow, categorical, compact
from silcorr.correlate.store.database import now
from silcorr.correlate.store.rows import insert_many, next_number

_BATCH_ROWS = 120_000
_CORE_COLUMNS = ("workload", "metric", "value", "status")
# How each column of results is fetched: as a number, with NaN for null.
_AS_NUMBER = {
    "workload": ("workload", "int32"),
    "metric": ("code", "int32"),
    "status": ("enum_code(status)", "int8"),
    "condition": ("condition", "int32"),
    "in_domain": ("in_domain::INTEGER", "float32"),
    **{name: (name, "float64") for name in ("value", "file", "line", "low", "high")},
}


def save_run(connection: DuckDBPyConnection, run: Run) -> bool:
    """Store a run. Returns False if the same run is there already, and refuses another of that name."""
    existing = connection.execute("SELECT id FROM store.runs WHERE name = ?", [run.name]).fetchone()
    if existing:
        if difference := what_differs(load_run(connection, existing[0]), run):
            raise ConflictError(
                f"A run named {run.name!r} already exists, with {difference}. Runs never change: choose another name "
                f"with {flag('--run')}, and `{command('withdraw')}` the old run if it is wrong."
            )
        return False
    run_id = _insert_description(connection, run)
    _insert_cells(connection, run_id, "key", run.cells[run.info.key])
    _insert_cells(connection, run_id, "feature", run.cells[run.info.features])
    _insert_cells(connection, run_id, "condition", run.conditions)
    results = run.results.assign(position=np.arange(len(run.results), dtype=np.int32))
    insert_many(connection, "results", pa.Table.from_pandas(results, preserve_index=False), "run_id", run_id)
    return True


def load_run(connection: DuckDBPyConnection, run_id: int, *, provenance: bool = True) -> Run:
    """A stored run. Without `provenance` its results lack their file and line, which saves memory."""
    ((document, workloads, results),) = connection.execute(
        "SELECT info, workloads, results FROM store.runs WHERE id = ?", [run_id]
    ).fetchall()
    info = RunInfo.model_validate_json(document)
    columns = [*_CORE_COLUMNS, *(("file", "line") if provenance else ())]
    columns += ["condition"] if info.conditions else []
    columns += ["low", "high", "in_domain"] if info.correction else []
    frame = _load_results(connection, run_id, columns, list(info.metrics), results)
    sets = int(frame["condition"].max()) + 1 if info.conditions and results else 0
    described = _load_cells(connection, run_id, "kind <> 'condition'", info.key + info.features, workloads)
    pa.default_memory_pool().release_unused()
    return Run(
        info=info,
        workloads=described,
        results=frame,
        conditions=_load_cells(connection, run_id, "kind = 'condition'", info.conditions, sets).apply(categorical),
    )


def load_info(connection: DuckDBPyConnection, name: str) -> RunInfo | None:
    """What the run of that name states, without its rows."""
    found = connection.execute("SELECT info FROM store.runs WHERE name = ?", [name]).fetchone()
    return RunInfo.model_validate_json(found[0]) if found else None


def _insert_description(connection: DuckDBPyConnection, run: Run) -> int:
    info, stored_at, run_id = run.info, now(), next_number(connection, "runs")
    statuses = run.results["status"].value_counts()
    row = {
        **info.model_dump(include={"name", "source", "design", "revision", "model", "version", "clock_hz", "format"}),
        "id": run_id,
        "made_at": info.at.replace(tzinfo=None) if info.at else stored_at,
        "stored_at": stored_at,
        "author": current_user(),
        "corrected": info.correction is not None,
        "workloads": len(run.cells),
        "results": len(run.results),
        "failed": int(statuses["failed"]),
        "missing": int(statuses["missing"]),
        "info": info.model_dump_json(),
    }
    connection.execute(
        f"INSERT INTO store.runs ({', '.join(row)}, tags) VALUES ({'?, ' * len(row)} map(?, ?))",
        [*row.values(), list(info.tags), list(info.tags.values())],
    )
    return run_id


def _insert_cells(connection: DuckDBPyConnection, run_id: int, kind: str, frame: pd.DataFrame) -> None:
    tables = []
    for name, column in frame.items():
        same = np.zeros(len(column), dtype=np.int8)
        cells = {
            "kind": pa.DictionaryArray.from_arrays(same, [kind]),
            "name": pa.DictionaryArray.from_arrays(same, [name]),
            "position": np.arange(len(column), dtype=np.int32),
            "value": as_arrow(column).cast(pa.large_string()),
        }
        tables.append(pa.table(cells).drop_null())
    if tables:
        insert_many(connection, "cells", pa.concat_tables(tables), "run_id", run_id)


def _load_results(
    connection: DuckDBPyConnection, run_id: int, columns: list[str], metrics: list[str], rows: int
) -> pd.DataFrame:
    """Batches are written straight into arrays of the final size, so that no second copy of the run is held."""
    selected = ", ".join(_AS_NUMBER[name][0] for name in columns)
    arrays = {name: np.empty(rows, dtype=_AS_NUMBER[name][1]) for name in columns}
    query = f"""
        SELECT position, {selected} FROM store.results
        JOIN (SELECT unnest($metrics) AS metric, unnest(range(len($metrics)))::INTEGER AS code) USING (metric)
        WHERE run_id = $run
    """
    if len(metrics) < 127:
        arrays["metric"] = np.empty(rows, dtype=np.int8)
    found = 0
    for batch in connection.sql(query, params={"run": run_id, "metrics": metrics}).to_arrow_reader(_BATCH_ROWS):
        positions = _places(batch)
        found += len(batch)
        for array, column in zip(arrays.values(), batch.columns[1:], strict=True):
            array[positions] = column.to_numpy(zero_copy_only=False)
    if found != rows:
        raise StoreError(f"A run has {found:,} of its {rows:,} results: the database was changed. Recover a backup.")
    arrays["metric"] = pd.Categorical.from_codes(arrays["metric"], pd.Index(metrics, dtype="str"))
    arrays["status"] = pd.Categorical.from_codes(arrays["status"], dtype=STATUS)
    return pd.DataFrame(arrays, copy=False)


def _places(batch: pa.RecordBatch) -> Indices | slice:
    """Where the rows of a batch belong, by its first column. They usually come in order."""
    positions: Indices = batch[0].to_numpy()
    is_range = len(positions) and (positions[1:] - positions[:-1] == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_range else positions


def _load_cells(connection: DuckDBPyConnection, run_id: int, kinds: str, names: list[str], rows: int) -> pd.DataFrame:
    """Some compact columns of canonical text."""
    query = f"SELECT position, value FROM store.cells WHERE run_id = ? AND {kinds} AND name = ?"
    columns = {}
    for name in names:
        cells = connection.sql(query, params=[run_id, name]).to_arrow_table()
        if len(cells) > rows:
            raise StoreError("A run has more cells than rows: the database was changed. Recover a backup.")
        text = pd.Series(
            cells["value"].cast(pa.large_string()).combine_chunks(), index=cells["position"].to_numpy(), dtype="str"
        )
        del cells
        is_whole = len(text) == rows and text.index.is_monotonic_increasing
        columns[name] = compact(text if is_whole else text.reindex(range(rows)), is_canonical=True).array
    return pd.DataFrame(columns, copy=False)
