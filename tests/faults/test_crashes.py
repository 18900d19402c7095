"""Whatever happens to a writer, the database opens, earlier runs are whole, and no partial one shows."""

import os
import shutil
import time

import duckdb
import numpy as np
import pandas as pd
import pytest

from silcorr import Workspace
from silcorr.correlate.store import schema
from tests.builders import make_run, store
from tests.faults import victims

KILLS = int(os.environ.get("SILCORR_TEST_KILLS", "34"))  # for each of three kinds of work
ROWS = 20_000
REWRITE = """
CREATE TABLE store.moved AS FROM store.results;
DELETE FROM store.results;
INSERT INTO store.results FROM store.moved;
"""


@pytest.fixture
def fresh(tmp_path):
    """Makes a folder with a copy of a database of two runs."""
    values = np.random.default_rng(0).uniform(1, 2, ROWS)
    runs = [make_run(name, {"w": range(2000), "time": values[:2000] * by}) for name, by in (("model", 1), ("rtl", 2))]
    store(Workspace("original.duckdb"), *runs)
    pd.DataFrame({"kernel": range(ROWS), "time_us": values}).to_csv("big.csv", index=False)
    (shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations") / "9999").mkdir()
    (tmp_path / "migrations/9999/rewrite.sql").write_text(REWRITE)

    def fresh():
        shutil.rmtree(tmp_path / "work", ignore_errors=True)
        (tmp_path / "work").mkdir()
        shutil.copy("original.duckdb", "work/silcorr.duckdb")
        return tmp_path / "work"

    return fresh


def contents(folder):
    """Each table's number of rows, and a digest of the results."""
    with duckdb.connect(folder / "silcorr.duckdb", read_only=True) as connection:
        tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        counts = {table: connection.execute(f"SELECT count(*) FROM store.{table}").fetchone() for (table,) in tables}
        return counts, connection.execute("SELECT sum(hash(run_id, workload, value)) FROM store.results").fetchone()


@pytest.mark.parametrize("work", [victims.ingest, victims.fit, victims.migrate])
def test_kill_at_seeded_moments(processes, fresh, work, monkeypatch):
    def attempt(seconds):
        folder, (started, starting) = fresh(), processes.Pipe()
        victim = processes.Process(target=victims.announced, args=(work, folder, starting))
        victim.start()
        assert started.poll(120)
        start = time.perf_counter()
        victim.join(seconds)
        took = time.perf_counter() - start
        victim.kill()
        victim.join()
        return folder, took, victim.exitcode

    before = contents(fresh())
    folder, duration, status = attempt(120)
    after = contents(folder)
    assert (status, after != before) == (0, True)
    if work is victims.migrate:
        monkeypatch.setattr(schema, "MIGRATIONS", folder.parent / "migrations")
    statuses = set()
    # The square root crowds the moments toward the end, where the writing is.
    for share in [0, *np.sqrt(np.random.default_rng(0).uniform(size=KILLS - 1))]:
        folder, _, status = attempt(share * duration)
        statuses.add(status)
        assert contents(folder) in (before, after)
        assert {"model", "rtl"} <= set(Workspace(folder / "silcorr.duckdb").runs()["name"])
    assert -9 in statuses


@pytest.mark.parametrize("limit", [4_000, 100_000])
def test_a_full_disk(finished, fresh, limit):
    before, folder = contents(fresh()), fresh()
    arguments = ["ingest", "../big.csv", "--run", "new", "--source", "rtl"]
    assert finished((folder, arguments, limit)) == [2]
    assert "could not be read or written" in (folder / "stderr.txt").read_text()
    assert contents(folder) == before
    assert finished((folder, arguments)) == [0]


def test_eight_writers_at_once_on_a_new_file(finished, write, tmp_path, workspace):
    file = write("a.csv", "kernel,cycles\na,1\nb,2\n")
    calls = [(tmp_path, ["ingest", file, "--run", f"r{number}", "--source", "rtl"]) for number in range(8)]
    assert finished(*calls) == [0] * 8
    assert workspace.query("SELECT count(DISTINCT run), count(*) FROM results").rows == [[8, 16]]
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "silcorr.duckdb", "stderr.txt"}
