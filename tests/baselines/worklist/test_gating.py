import pytest

from silcorr import Workspace
from silcorr.baselines.worklist import searching
from tests.baselines.worklist.cases import FRAME, model, moves, rtl, statuses
from tests.builders import store

STRICT = "[gate]\nfail_on_reopened = true\nmape_rise = 50\ntotal_error_rise = 50\n"


def test_a_gate_searches_nothing_where_no_worklist_is_kept(pinned, monkeypatch):
    monkeypatch.setattr(searching, "diagnose", lambda *_: pytest.fail("it searched"))
    result = pinned.gate("main", "relapsed", "rtl")
    assert (result.verdict, result.warnings, pinned.worklist().gaps) == ("pass", [], [])


def test_a_recorded_gate_updates_the_worklist_and_by_default_passes_a_reopened_gap(closed):
    result = closed.gate("main", "relapsed", "rtl")
    assert (result.verdict, moves(result.worklist)) == ("pass", {"G1": "reopened"})
    assert statuses(closed.worklist()) == {"G1": "reopened"}


def test_the_policy_can_leave_the_worklist_alone(closed, write):
    write("silcorr.toml", "[gate]\nworklist = false")
    Workspace().gate("main", "relapsed", "rtl")
    assert statuses(closed.worklist()) == {"G1": "closed"}


def test_a_reopened_gap_fails_the_gate_until_it_is_accepted(closed, cli, write):
    write("silcorr.toml", STRICT)
    (finding,) = cli("gate main relapsed rtl --no-record --json", status=1).json["findings"]
    assert (finding["rule"], finding["gaps"]) == ("reopened_gap", ["G1"])
    assert statuses(closed.worklist()) == {"G1": "closed"}
    text = " ".join(cli("gate main relapsed rtl", status=1).out.split())
    assert text.startswith("FAIL on reopened_gap.")
    assert "owned by ann" in text
    assert "baseline pin" not in text
    cli("gate main relapsed rtl", status=1)
    cli("gate main mended rtl --no-record")  # an earlier night keeps its verdict
    cli("worklist accept G1 --reason 'until the next release'")
    cli("gate main relapsed rtl")


def test_a_reopened_gap_still_fails_when_the_runs_cannot_be_searched(closed, write):
    closed.update_worklist("relapsed", "rtl", feature="dtype")
    write("silcorr.toml", STRICT)
    result = Workspace().gate("main", model("bare", 1.2, features=[]), "rtl")
    assert [finding.gaps for finding in result.findings] == [["G1"]]
    assert any("could not be updated" in warning for warning in result.warnings)


def test_a_second_baseline_does_not_close_the_gaps_of_the_first(opened, write):
    store(opened, model("model-b", revision="B"), rtl("rtl-b", revision="B"))
    opened.pin("b", "model-b", "rtl-b")
    assert any("follows the baseline 'main'" in text for text in opened.gate("b", "model-b", "rtl-b").warnings)
    assert statuses(opened.worklist()) == {"G1": "open"}
    write("silcorr.toml", '[gate]\nworklist = ["b"]')
    assert moves(Workspace().gate("b", "model-b", "rtl-b").worklist) == {"G1": "closed"}


def test_a_baseline_of_other_workloads_leaves_the_worklist_and_says_so(opened):
    opened.pin("main", "broken", "rtl", where="w <> 'w0'")
    assert "it has another filter" in str(opened.gate("main", "mended", "rtl").warnings)
    assert statuses(opened.worklist()) == {"G1": "open"}


def test_a_named_baseline_starts_its_worklist_with_the_features_of_the_settings(pinned, write):
    write("silcorr.toml", '[gate]\nworklist = ["main", "mian"]\n[features]\narea = "rows * columns"')
    frame = FRAME.assign(rows=range(1, 91), columns=[1 + row * 7 % 10 for row in range(90)])
    frame = frame.assign(ideal=frame.ideal.where(frame.rows * frame["columns"] <= 256, frame.ideal * 1.3))
    result = Workspace().gate("main", model("sized", frame=frame, features=["rows", "columns"]), "rtl")
    assert [move.rule.split()[0] for move in result.worklist] == ["area"]
    assert any("names mian, but there is no such baseline" in warning for warning in result.warnings)


def test_a_corrected_baseline_has_its_own_gaps_which_rest_on_the_stored_run(pinned, write):
    write("silcorr.toml", '[gate]\nworklist = ["main"]')
    pinned.fit("mended", "rtl", name="k", method="scale")
    pinned.pin("main", "broken", "rtl", correction="k")
    Workspace().gate("main", "relapsed", "rtl")
    pinned.withdraw("relapsed", reason="bad")
    (gap,) = pinned.worklist().gaps
    assert (gap.scope.correction, gap.withdrawn_runs) == ("k", {"relapsed": "bad"})
    assert moves(Workspace().gate("main", "mended", "rtl").worklist) == {"G1": "closed"}
