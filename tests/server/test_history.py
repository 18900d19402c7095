"""A workload's history shows the error that led to it."""

import pytest

from tests.builders import make_run, store
from tests.server.browsing import links, words
from tests.servers import running


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Undated runs. By their order, m1 goes with r1 and m2 with r2."""
    folder = tmp_path_factory.mktemp("history")
    (folder / "silcorr.toml").write_text('[metrics.squared]\nexpression = "time * time"\n')
    with running(folder / "team.duckdb", settings=folder / "silcorr.toml") as server:
        for name, time in {"m1": 1.1, "m2": 1.2, "r1": 1.0, "r2": 2.0}.items():
            source = "model" if name.startswith("m") else "rtl"
            store(server.workspace, make_run(name, {"w": ["a"], "time": time}, source=source, design="timed"))
        cycles = make_run("counted", {"w": ["a"], "cycles": 3e9}, metrics=["cycles"], design="clocked", clock_hz=2e9)
        store(server.workspace, cycles, make_run("chip", {"w": ["a"], "time": 1}, source="silicon", design="clocked"))
        yield server


def errors(server, **asked):
    points = server.http.get("workload", params={"key.w": "a", "download": "json", **asked}).json()["points"]
    return {each["reading"]["run"]["name"]: (each["measured"], each["error"]) for each in points if each["error"]}


@pytest.mark.parametrize(
    ("asked", "measured", "error"),
    [
        ({"predicted": "counted"}, "chip", 50),
        ({"predicted": "counted", "metric": "cycles", "clock": "1GHz"}, "chip", 200),
        ({"predicted": "m2"}, "r1", 20),
        ({"predicted": "r2"}, "r1", 100),
    ],
)
def test_the_error_that_was_clicked_is_in_the_history(nights, asked, measured, error):
    history = nights.http.get(links(nights.http.get("pairs", params={**asked, "measured": measured}))["a"])
    assert words(history).count(f"+{error}.00%") == 3  # above the chart, and in the row of each run
    narrowed = errors(nights, **asked, measured=measured, selector="source=model" if error != 100 else "source=rtl")
    assert narrowed[asked["predicted"]] == (measured, pytest.approx(error))


def test_a_selector_hides_runs_and_not_their_partners_errors(nights):
    expected = {"m1": ("r1", pytest.approx(10)), "m2": ("r2", pytest.approx(-40))}
    assert errors(nights, selector="source=model,design=timed") == expected


def test_the_error_in_a_metric_that_no_run_stores_is_shown(nights):
    history = words(nights.http.get("workload?key.w=a&predicted=m2&measured=r1&metric=squared"))
    assert "+44.00%" in history
    assert "No run stores 'squared'" in history
