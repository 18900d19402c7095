"""Times the work on values in arrays, as silcorr does it, beside the same in SQL: python -m benchmarks.arrays_or_sql

In the first two tasks the keys are matched beforehand. In the third, both sides start from the store and end with the
pairs in arrays. The SQL is always spared the medians of repeats. Both must give the same figures.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.run import Run, RunMeta
from silcorr.correlate.matching.alignment import Alignment, Matching, align
from silcorr.correlate.matching.matrices import Matrix
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.runs import load_run, save_run

SIZES = ((100, 2), (200, 2_000), (500_000, 1))
MEMBERS = 10

_PAIRS = "(SELECT id, metric, p.value AS predicted, m.value AS measured FROM p JOIN m USING (id, metric))"
QUERIES = {
    "MAPE of each metric": f"SELECT avg(abs(predicted / measured - 1)) FROM {_PAIRS} GROUP BY metric ORDER BY metric",
    "Roll-up": f"""
        SELECT sum(predicted) / sum(measured) FROM {_PAIRS} GROUP BY id // {MEMBERS}, metric
        ORDER BY id // {MEMBERS}, metric
    """,
}
_STORED = """
    SELECT cells.value AS key, cells.position, metric, results.value FROM store.results
    JOIN store.cells ON cells.run_id = results.run_id AND cells.position = results.workload AND kind = 'key'
    WHERE results.run_id = ? AND status IN ('ok', 'unknown')
"""
_STORED_PAIRS = f"""
    SELECT p.value AS predicted, m.value AS measured, p.position, m.position
    FROM ({_STORED}) AS p JOIN ({_STORED}) AS m USING (key, metric) ORDER BY metric, p.position
"""


def _run(name: str, workloads: int, metrics: list[str], random: np.random.Generator) -> Run:
    frame = pd.DataFrame(random.uniform(1, 2, (workloads, len(metrics))), columns=metrics)
    frame.insert(0, "workload", [f"kernel_{number}" for number in random.permutation(workloads)])
    return assemble(RunMeta(name=name, source="model"), [Batch.from_frame(frame, key=["workload"], metrics=metrics)])


def _matrices(alignment: Alignment) -> list[np.ndarray]:
    names = sorted(alignment.runs[0].info.metrics)
    sides = zip(alignment.runs, alignment.ids, strict=True)
    return [Matrix.of(run, ids, alignment.count, names).medians for run, ids in sides]


def in_arrays(alignment: Alignment, task: str) -> np.ndarray:
    """The figures of a task, from a matrix of each run."""
    predicted, measured = _matrices(alignment)
    if task == "Roll-up":
        starts = np.arange(0, alignment.count, MEMBERS)
        return (np.add.reduceat(predicted, starts) / np.add.reduceat(measured, starts)).ravel()
    return np.abs(predicted / measured - 1).mean(axis=0)


def in_sql(connection: duckdb.DuckDBPyConnection, task: str) -> np.ndarray:
    """The same from DuckDB's own tables."""
    return connection.sql(QUERIES[task]).to_arrow_table().column(0).to_numpy()


def loaded_and_paired(connection: duckdb.DuckDBPyConnection) -> np.ndarray:
    """The ratio of each pair of the two stored runs."""
    runs = [load_run(connection, run_id, provenance=False) for run_id in (1, 2)]
    return np.divide(*_matrices(align(runs, Matching()))).ravel(order="F")


def paired_in_store(connection: duckdb.DuckDBPyConnection) -> np.ndarray:
    """The same by one query."""
    pairs = connection.sql(_STORED_PAIRS, params=[1, 2]).to_arrow_table()
    return pairs["predicted"].to_numpy() / pairs["measured"].to_numpy()


def _least(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    times = []
    for _ in range(3):
        start = time.process_time()
        figures = work()
        times.append(time.process_time() - start)
    return min(times), figures


def _race(shape: str, task: str, *sides: Callable[[], np.ndarray]) -> None:
    (arrays, ours), (sql, theirs) = map(_least, sides)
    np.testing.assert_allclose(ours, theirs)
    print(f"| {shape} | {task} | {1e3 * arrays:.1f} | {1e3 * sql:.1f} | {sql / arrays:.1f} |")


def main() -> None:
    random = np.random.default_rng(0)
    print("| Workloads by metrics | Task | Arrays, ms | SQL, ms | Times as long |\n|---|---|---:|---:|---:|")
    for workloads, width in SIZES:
        shape, metrics = f"{workloads:,} by {width:,}", [f"counter{number:04}" for number in range(width)]
        alignment = align([_run(name, workloads, metrics, random) for name in "pm"], Matching())
        with duckdb.connect() as connection:
            for run, ids in zip(alignment.runs, alignment.ids, strict=True):
                cells = run.results
                rows = {"id": ids[cells["workload"]], "metric": cells["metric"].cat.codes, "value": cells["value"]}
                connection.register("incoming", pa.table(rows))
                connection.execute(f"CREATE TABLE {run.name} AS FROM incoming")
            for task in QUERIES:
                _race(shape, task, partial(in_arrays, alignment, task), partial(in_sql, connection, task))
        with tempfile.TemporaryDirectory() as folder:
            database = Database(Path(folder) / "runs.duckdb")
            with database.writing() as connection:
                for run in alignment.runs:
                    save_run(connection, run)
            with database.reading() as connection:
                sides = (partial(side, connection) for side in (loaded_and_paired, paired_in_store))
                _race(shape, "Pairs from the store", *sides)


if __name__ == "__main__":
    main()
