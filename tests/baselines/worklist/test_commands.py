import shutil
from pathlib import Path

import duckdb
import pytest

from silcorr import Workspace
from silcorr.correlate.store import schema
from tests.baselines.worklist.cases import FRAME, model, moves, rtl, statuses
from tests.builders import store
from tests.servers import running

MARKUP = "<img src=x> | [a](b) `c` @all"


def test_a_team_assigns_notes_and_accepts(opened, cli):
    assert cli("worklist assign g1 bob --author ann").out.startswith("G1 is open. Owner: bob. Ticket: https://")
    cli("worklist note 1 'The rounding is not modelled.'")
    cli("worklist accept G1 --reason later")
    assert [gap["id"] for gap in cli("worklist list --owner BOB --status accepted --json").json["gaps"]] == ["G1"]
    assert cli("worklist list --status open --json").json["gaps"] == []
    gap = cli("worklist accept G1 --revoke --reason now --json").json
    assert (gap["status"], gap["notes"]) == ("open", ["The rounding is not modelled."])
    assert [each["event"] for each in gap["history"]][2:] == ["assigned", "noted", "accepted", "revoked"]
    assert "bob" in cli("sql 'SELECT owner FROM worklist'").out


def test_nobody_owns_the_gaps_without_an_owner(opened, cli):
    assert cli("worklist list --owner nobody --json").json["gaps"] == []
    assert cli("worklist assign G1 Nobody --json").json["owner"] is None
    assert [gap["id"] for gap in cli("worklist list --owner nobody --json").json["gaps"]] == ["G1"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("list --status done", "error: status must be 'open', 'closed', 'reopened' or 'accepted' (found 'done')"),
        ("show G9", "There is no gap 'G9'. `silcorr worklist list`"),
        ("assign fp8 ann", "'fp8' is not a gap's id, such as G7"),
        ("accept G1 --reason ' '", "reason"),
        ("accept G1 --reason why", "G1 is closed"),
        ("accept G1 --revoke --reason why", "no acceptance to take back"),
        ("list --design gpu", "Choose from: npu"),
    ],
)
def test_mistakes_are_explained(closed, cli, command, message):
    assert message in cli(f"worklist {command}", status=2).err


def test_markup_in_names_stays_text_in_markdown(workspace):
    marked = FRAME.assign(ideal=FRAME.ideal.where(FRAME.dtype != "fp8", FRAME.ideal * 1.2))
    marked = marked.assign(dtype=FRAME.dtype.replace("fp8", f"```{MARKUP}"))
    workspace.update_worklist(model(MARKUP, frame=marked), rtl())
    workspace.assign_gap("G1", MARKUP, ticket=MARKUP, author=MARKUP)
    workspace.note_gap("G1", f"first\n# {MARKUP}")
    workspace.accept_gap("G1", reason=MARKUP)
    workspace.worklist(output="gaps.md")
    before, rule, after = Path("gaps.md").read_text().split("\n````\n")
    assert rule == f"dtype == '```{MARKUP}'"
    assert not [raw for raw in ("<img", "[a]", "`c`", " @all", "\n# ") if raw in before + after]
    assert r"first \# &lt;img src=x&gt; \| \[a\](b) \`c\` \@all |" in after


def test_a_recovered_backup_carries_on_with_the_same_gaps(closed):
    closed.backup(output="backup")
    (recovered := Workspace("new.duckdb")).load_backup("backup")
    assert recovered.worklist().gaps == closed.worklist().gaps
    (gap,) = recovered.update_worklist("relapsed", "rtl").gaps
    assert (gap.id, gap.status, gap.owner) == ("G1", "reopened", "ann")


@pytest.mark.closes_database
def test_a_database_and_a_backup_of_schema_1_gain_a_worklist(workspace, monkeypatch):
    shutil.copytree(schema.MIGRATIONS / "0001", "first/0001")
    store(Workspace("today.duckdb"), rtl(), model("broken", 1.2))
    with monkeypatch.context() as old:
        old.setattr(schema, "MIGRATIONS", Path("first"))
        with duckdb.connect("silcorr.duckdb") as first:
            schema.migrate(first, "first")
            first.execute("ATTACH 'today.duckdb'")
            for table in ("runs", "cells", "results"):
                first.execute(
                    f"INSERT INTO store.{table} SELECT COLUMNS(lambda c: c <> 'author') FROM today.store.{table}"
                )
        assert "gap_events" not in workspace.backup(output="backup").rows
    (recovered := Workspace("new.duckdb")).load_backup("backup")
    assert recovered.worklist().gaps == []
    assert statuses(Workspace().update_worklist("broken", "rtl")) == {"G1": "open"}


@pytest.mark.closes_database
def test_a_server_keeps_one_worklist_for_updates_and_gates(opened):
    with running(shutil.copy("silcorr.duckdb", "team.duckdb")) as server:
        remote = server.workspace
        assert moves(remote.update_worklist(model("unstored"), "rtl").changes) == {"G1": "closed"}
        assert moves(remote.gate("main", "relapsed", "rtl").worklist) == {"G1": "reopened"}
        assert remote.accept_gap("G1", reason="later", author="bob").history[-1].author == "bob"
        assert statuses(remote.worklist()) == {"G1": "accepted"}
