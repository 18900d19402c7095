"""What a release stored opens whole with today's code, and its commands and JSON keys still work."""

import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from silcorr.routing import RoutingTable

ROOT = Path(__file__).parents[2]

# One commit for each released version of a stored format. HEAD keeps this test exercised between releases.
COMMITS = ["HEAD"]


def build_with(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {commit} is not in this checkout")
    (code := folder / "code").mkdir()
    subprocess.run(["tar", "-x"], cwd=code, input=archive.stdout, check=True)
    script = [sys.executable, code / "tests/releases/build_everything.py"]
    done = subprocess.run(
        script, cwd=folder, env={**os.environ, "PYTHONPATH": str(code)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def assert_keeps(now, then, place):
    """Today's answer may have more keys than the release's, but no fewer and no other values."""
    if isinstance(then, dict):
        for key in then.keys() - {"warnings", "models"}:
            assert_keeps(now[key], then[key], f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for ours, theirs in zip(now, then, strict=True):
            assert_keeps(ours, theirs, f"{place}[]")
    else:
        assert now == (pytest.approx(then, rel=1e-6) if isinstance(then, float) else then), place


@pytest.mark.parametrize("commit", COMMITS)
def test_everything_stored_opens(cli, tmp_path, commit):
    build_with(commit, tmp_path)
    with duckdb.connect("silcorr.duckdb", read_only=True) as connection:
        tables = [name for (name,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()]
        assert [table for table in tables if not connection.execute(f"FROM store.{table} LIMIT 1").fetchall()] == []
    cli("--db recovered.duckdb recover backup")
    for database in ("silcorr.duckdb", "recovered.duckdb"):
        for command, then in json.loads(Path("answers.json").read_text()).items():
            assert_keeps(cli(f"--db {database} {command} --json").json, then, command)
    assert RoutingTable.load("routes.json").lookup(m=384, n=128, k=128).time == pytest.approx(3.057e-6, rel=1e-3)
