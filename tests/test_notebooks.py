"""Results in Python: how they display, their frames, and the words of their messages."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silcorr import SilcorrError

NOTEBOOK = Path(__file__).parents[1] / "examples" / "correlation.ipynb"
SIZES = np.arange(1, 121)
MEASURED = pd.DataFrame({"size": SIZES, "kind": np.where(SIZES % 2, "odd", "<b>even</b>"), "cycles": 100.0 * SIZES})
PREDICTED = MEASURED.assign(cycles=MEASURED.cycles * np.where(SIZES > 80, 0.5, 1.01))


def test_the_example_notebook_runs_and_draws_offline(browser, write, monkeypatch):
    names = ("nbclient", "nbformat", "ipykernel")
    nbclient, nbformat, _ = (pytest.importorskip(name, reason="Jupyter is not installed") for name in names)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, timeout=300, kernel_name="python3")
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    results = [data for data in shown if 'class="silcorr"' in data.get("text/html", "")]
    assert len(results) >= 3
    assert max(len(data["text/plain"]) for data in results) < 500
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    html = "<meta charset=utf-8><table id=theirs></table>" + "".join(data["text/html"] for data in results)
    page.set_default_timeout(120_000)
    page.goto(Path(write("notebook.html", html)).absolute().as_uri())
    page.wait_for_function("!document.querySelector('.chart:not(.drawn)')")
    assert (page.locator(".chart .scatterlayer .point").count() > 100, faults) == (True, [])
    assert page.evaluate("[getComputedStyle(theirs).borderCollapse, typeof Plotly]") == ["separate", "undefined"]


def test_a_result_gives_each_table_and_the_pairs_of_the_runs_that_it_saw(workspace):
    options = {"key": "size", "feature": "kind", "metric": "cycles"}
    workspace.ingest(PREDICTED[1:], run="v1", source="model", **options)
    workspace.ingest(MEASURED, run="rtl", source="rtl", **options)
    result = workspace.report("source=model", "rtl", by="kind", where="size <= 110")
    workspace.ingest(MEASURED, run="v2", source="model", **options)
    frames = result.frames()
    pairs = frames["pairs"].loc["cycles"]
    assert pairs["size"].tolist() == list(range(2, 111))
    assert pairs["error"].abs().mean() == pytest.approx(frames["metrics"].loc["cycles", "mape"])
    assert frames["unmatched"].values.tolist() == [["cycles", "1", "only_measured"]]
    assert frames["metrics.by"].loc["cycles", "kind"]["pairs"].tolist() == [55, 54]
    assert frames["metrics.worst"]["error"].tolist() == [-50] * 10
    assert "size > 80" in frames["worklist.gaps"]["rule"].tolist()
    assert (len(frames["worklist.changes"]), "rule" in frames["worklist.changes"]) == (0, True)
    assert repr(result).startswith(
        "Review(warnings=<1 items>, predicted='v1', measured='rtl', metrics={'cycles': <MAPE"
    )
    assert len(repr(result)) == len(str(result)) < 500
    assert "&lt;b&gt;even" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)) == result
    assert "<table" in workspace.list_runs()._repr_html_()


@pytest.mark.parametrize(
    ("metric", "name"),
    [("score", "score"), ("time:ms=score", "time"), (["z=score", "cycles"], "z"), ("time_us", "time")],
)
def test_frames_take_keys_and_metrics(workspace, metric, name):
    measured = pd.DataFrame({"foo": [7, 8], "bar": "x", "score": [2.0, 4.0], "time_us": [2.0, 4.0], "cycles": [1, 2]})
    predicted = measured.assign(score=[3.0, 4.0], time_us=[3.0, 4.0])[::-1]
    found = workspace.compare(predicted, measured, key="foo", metric=metric, by="bar").metrics[name]
    assert (found.mape, found.worst[0].key) == (pytest.approx(25), {"foo": "7"})


def test_a_landscape_displays_its_maps_and_a_query_its_first_rows(workspace):
    shapes = pd.MultiIndex.from_product([SIZES[:12], SIZES[:12], [64]], names=list("mnk")).to_frame(index=False)
    workspace.ingest(shapes.assign(time_us=shapes.m * shapes.n + 9), run="chip", source="silicon")
    assert "Heat maps" in workspace.landscape("chip", axis=["m", "n"])._repr_html_()
    assert "Heat maps" in workspace.route("chip", axis=["m", "n"])._repr_html_()
    rows = workspace.query("SELECT value FROM results")
    assert (rows._repr_html_().count("<td"), len(rows.frames()["rows"])) == (100, 144)
    assert "And 44 more" in rows._repr_html_()


def test_the_pairs_of_a_roll_up_are_its_groups(workspace):
    result = workspace.report(PREDICTED, MEASURED, key="size", rollup="kind", output="r.html")
    totals = result.frames()["pairs"].set_index("workload")["measured"]
    assert totals.to_dict() == MEASURED.groupby("kind").cycles.sum().to_dict()


def test_a_keyed_frame_keeps_its_repeats_and_its_failures(workspace):
    measured = pd.DataFrame(
        {"foo": [1, 1, 2], "board": list("aba"), "status": ["pass", "pass", "fail"], "v": [1, 3, 9]}
    )
    found = workspace.compare(pd.DataFrame({"foo": [1, 2], "v": [3, 3]}), measured, key="foo", metric="v").metrics["v"]
    assert (found.pairs, found.excluded, found.mape) == (1, 1, 50)


def test_messages_speak_of_keywords_in_python_and_of_flags_on_the_command_line(workspace, cli):
    workspace.ingest(PREDICTED, run="a", source="model", design="x", key="size", metric="cycles")
    workspace.ingest(MEASURED, run="try --on b", source="rtl", design="y", key="size", metric="cycles")
    with pytest.raises(SilcorrError, match=r"'try --on b'.* Add `allow_mismatch=True` to compare them anyway"):
        workspace.compare("a", "try --on b")
    assert "Add --allow-mismatch to" in cli("compare a 'try --on b'", status=2).err
    with pytest.raises(SilcorrError, match=r"`key=` names .* with `on=`\."):
        workspace.compare("a", "a", key="size")


def test_views_and_left_out_metrics_advise_in_the_words_of_python(workspace, cli):
    assert "Run `workspace.gate()`" in workspace.trend()._repr_html_()
    assert "Run `silcorr gate`" in cli("trend").out
    for name, source, own in (("a", "model", "cycles"), ("b", "rtl", "time_ns")):
        frame = pd.DataFrame({"workload": ["x", "y"], own: [10, 20], "instructions": [5, 6]})
        workspace.ingest(frame, run=name, source=source)
    assert any("such as `clock='1.2GHz'`" in warning for warning in workspace.compare("a", "b").warnings)
