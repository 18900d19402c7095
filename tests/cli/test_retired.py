"""Retiring a baseline, and who is recorded for each write."""

import numpy as np
import pytest

from silcorr import ConflictError
from silcorr.operations.overview import OverviewOperation
from tests.builders import make_run, store

SIZES = np.arange(1, 61)


@pytest.fixture
def pinned(workspace):
    for name, source, factor in (("model", "model", 1), ("rtl", "rtl", np.where(SIZES <= 20, 1.25, 1))):
        store(workspace, make_run(name, {"size": SIZES, "time": SIZES * factor * 1e-6}, key=["size"], source=source))
    workspace.pin("old", "model", "rtl")
    workspace.pin("new", "model", "rtl")
    return workspace


def followed(workspace):
    """The baselines of the overview, the status and the list."""
    rows = workspace.perform(OverviewOperation()).designs, workspace.status().designs
    lists = [*([row.baseline for row in own] for own in rows), workspace.baselines().baselines]
    return {tuple(sorted(pin.name for pin in pins if pin)) for pins in lists}


def test_a_retired_baseline_is_not_followed_gated_or_pinned_until_it_is_back(cli, pinned):
    assert "Say why" in cli("baseline retire old --reason ' '", status=2).err
    assert "Choose from: old" in cli("baseline retire olde --reason why", status=2).err
    for _ in range(2):
        assert "is retired, by ada: taped out" in cli("baseline retire old --reason 'taped out' --author ada").out
    assert followed(pinned) == {("new",)}
    assert {each.baseline for each in pinned.trend().series} == {"new"}
    assert pinned.trend(baseline="old").series
    assert "ada retired it: taped out" in pinned.status().warnings[0]
    for words in ("gate old model rtl", "gate old model rtl --no-record", "baseline pin old model rtl"):
        assert "`silcorr baseline reinstate old`" in cli(words, status=2).err
    with pytest.raises(ConflictError, match=r"workspace.reinstate_baseline\('old'\)"):
        pinned.gate("old", "model", "rtl")
    cli("backup --output backup")
    cli("--db copy.duckdb load-backup backup")
    assert [pin["name"] for pin in cli("--db copy.duckdb baseline list --json").json["retired"]] == ["old"]
    back = pinned.reinstate_baseline("old", author="bo")
    assert [(each.author, each.reason) for each in back.retirements] == [("ada", "taped out"), ("bo", None)]
    assert followed(pinned) == {("new", "old")}
    assert pinned.gate("old", "model", "rtl").verdict == "pass"


def test_the_worklist_passes_to_the_baseline_that_is_left(pinned):
    pinned.update_worklist("model", "rtl")
    store(
        pinned, make_run("mended", {"size": SIZES, "time": SIZES * np.where(SIZES <= 20, 1.25e-6, 1e-6)}, key=["size"])
    )
    assert pinned.gate("new", "mended", "rtl").worklist == []
    pinned.retire_baseline("old", reason="taped out")
    assert [move.event for move in pinned.gate("new", "mended", "rtl").worklist] == ["closed"]


def test_every_write_records_who_made_it(cli, pinned, monkeypatch, write):
    monkeypatch.setenv("SILCORR_AUTHOR", "ci")
    cli("ingest --run a --source rtl --author ada", write("a.csv", "name,cycles\na,1\n"))
    for words in (
        "merge a --run copy",
        "withdraw a --reason wrong --author bo",
        "reinstate a",
        "fit model rtl --name fix --method scale",
        "suggest model rtl --subset few --budget 10",
        "worklist update model rtl --author cy",
        "gate old model rtl",
    ):
        cli(words)
    expected = {
        "runs WHERE name IN ('a', 'copy')": ["ada", "ci"],
        "withdrawals": ["bo", "ci"],
        "corrections": ["ci"],
        "store.subsets": ["ci"],
        "store.worklist_updates": ["cy"],
        "worklist_history": ["cy"],
    }
    assert {rows: sorted(pinned.sql(f"SELECT author FROM {rows}").author) for rows in expected} == expected
    assert pinned.nights("old").nights[-1].author == "ci"
    assert "printable" in cli("reinstate a --author", "a\nb", status=2).err
