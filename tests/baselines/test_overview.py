import numpy as np
import pytest

from silcorr.operations.overview import OverviewOperation
from tests.builders import make_run, store
from tests.server.browsing import links, words
from tests.servers import running


def store_intervals(workspace, predicted, measured):
    def run(name, source, metrics):
        steps = np.arange(len(next(iter(metrics.values()))))
        columns = {"w": "mcf", "interval": steps, **metrics}
        return make_run(name, columns, key=["w", "interval"], metrics=list(metrics), source=source)

    store(workspace, run("model", "model", predicted), run("rtl", "rtl", measured))


def standing(workspace, predicted, measured):
    store_intervals(workspace, predicted, measured)
    return workspace.perform(OverviewOperation()).designs[0]


def test_runs_that_are_sampled_by_cycles_are_scored_on_the_same_work(workspace):
    slow, true = ({"instructions": [120_000 / count] * count, "cycles": 10_000} for count in (30, 20))
    row = standing(workspace, slow, true)
    assert (row.metric, row.score, row.pairs, row.is_timeline) == ("cycles", pytest.approx(50), 1, True)
    assert workspace.status().designs[0].score == pytest.approx(50)


def test_without_a_measure_of_work_their_equal_cycles_are_no_score(workspace):
    row = standing(workspace, {"cycles": [10_000] * 9 + [300]}, {"cycles": [10_000] * 9 + [900]})
    assert row.score is None
    assert "no instructions to align by" in row.notes[0]


def test_intervals_of_equal_work_are_still_paired(workspace):
    assert standing(workspace, {"ipc": [1.1, 2.2]}, {"ipc": [1.0, 2.0]}).score == pytest.approx(10)


def test_the_overviews_figure_for_intervals_leads_to_their_timeline():
    slow, true = ({"instructions": [120_000 / count] * count, "cycles": 10_000} for count in (30, 20))
    with running() as server:
        store_intervals(server.workspace, slow, true)
        assert "+50.0" in words(server.http.get(links(server.http.get("/"))["50.00%"]))


def test_a_verdict_on_older_runs_than_the_pin_s_is_told_from_the_figures(workspace):
    times = {"old": 2.0, "rtl": 1.0, "new": 1.0}
    for name, time in times.items():
        store(workspace, make_run(name, {"w": ["a"], "time": time}, source="rtl" if name == "rtl" else "model"))
    workspace.pin("main", "new", "rtl")
    workspace.gate("main", "old", "rtl")
    (row,) = workspace.perform(OverviewOperation()).designs
    assert (row.gate.verdict, row.score) == ("fail", 0)
    assert row.notes == ["Its gate judged old against rtl, but its figures are of new against rtl."]
    workspace.gate("main", "new", "rtl")
    assert workspace.perform(OverviewOperation()).designs[0].notes == []


def test_a_design_s_rows_name_their_baselines():
    with running() as server:
        store(
            server.workspace, *(make_run(n, {"w": ["a"], "time": 1}, source=n, design="npu") for n in ("model", "rtl"))
        )
        for name in ("main", "release"):
            server.workspace.pin(name, "model", "rtl")
        assert {"npu, baseline main", "npu, baseline release"} <= links(server.http.get("/")).keys()
