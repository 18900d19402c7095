import duckdb
import pytest

from tests.builders import make_run, store

pytestmark = pytest.mark.closes_database


@pytest.fixture
def backup(cli, workspace, tmp_path):
    columns = {"w": ["a", "b"], "board": [1, 2], "time": [1 / 3, None]}
    store(workspace, make_run("one", columns, conditions=["board"], tags={"a": "b"}), make_run("two", columns))
    cli("withdraw one --reason late")
    assert cli("backup --output copy --json").json["rows"]["results"] == 4
    return tmp_path / "copy"


def test_a_recovered_database_answers_as_the_original(cli, backup):
    cli("--db new.duckdb load-backup copy")
    for command in ("runs --json", "export one", "export two", "sql 'FROM withdrawals' --json"):
        assert cli(f"--db new.duckdb {command}") == cli(command)


def test_other_engines_see_partitions(backup):
    query = "SELECT run_id, count(*) FROM read_parquet('copy/results/*/*.parquet') GROUP BY 1 ORDER BY 1"
    assert duckdb.sql(query).fetchall() == [(1, 2), (2, 2)]


def test_nothing_is_overwritten(cli, backup):
    assert "not empty" in cli("load-backup copy", status=2).err
    assert "already exists" in cli("backup --output copy", status=2).err
    assert "nothing to back up" in cli("--db typo.duckdb backup --output other", status=2).err


@pytest.mark.parametrize(
    ("file", "spoil", "words"),
    [
        ("results/run_id=2/part-0.parquet", lambda content: content[:-1], "changed since"),
        ("manifest.json", lambda content: content[:50], "not a whole silcorr backup"),
        ("manifest.json", lambda content: content.replace(b'"format_version": 1', b'"format_version": 9'), "Upgrade"),
        ("manifest.json", lambda content: content.replace(b'"schema_version": ', b'"schema_version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_backup_loads_nothing(cli, backup, file, spoil, words):
    (backup / file).write_bytes(spoil((backup / file).read_bytes()))
    assert words in cli("--db new.duckdb load-backup copy", status=2).err
    assert cli("--db new.duckdb runs --json").json["runs"] == []
