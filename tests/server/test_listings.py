"""A count in a ranking or in a bring-up review leads to just the workloads that it counts."""

import re

import numpy as np
import pytest

from tests.builders import make_run, store
from tests.server.browsing import MARKUP, SILICON, links, words

SIZES = np.arange(1, 251)


def timed(name, factors=1, source="model"):
    return make_run(name, {"w": [f"w{size}x" for size in SIZES], "time": SIZES * factors}, source=source)


def listed(server, address):
    """The sizes on a page and on those that follow it."""
    page = server.http.get(address)
    own = [int(size) for size in re.findall(r"w(\d+)x", words(page))]
    return own + (listed(server, links(page)["Next"]) if "Next" in links(page) else [])


def test_the_workloads_that_improved_and_regressed(server):
    new = np.select([SIZES <= 130, SIZES <= 137], [1.02, 1.5], 1.1)
    store(server.workspace, timed("old", 1.1), timed("<new>", new), timed("rtl", source="rtl"))
    ranked = links(server.http.get("compare", params={"predicted": ["old", "<new>"], "measured": "rtl"}))
    assert sorted(listed(server, ranked["130"])) == list(range(1, 131))
    assert sorted(listed(server, ranked["7"])) == list(range(131, 138))
    assert sorted(listed(server, ranked["250"])) == list(SIZES)
    assert "7 of 250 workloads regressed from old to <new>." in words(server.http.get(ranked["7"]))
    assert server.http.get(ranked["7"].replace("against=old", "against=other")).status_code == 404
    assert server.http.get(ranked["7"] + "&page=0").status_code == 400


def test_the_workloads_of_each_lead(server):
    """Workloads 101 to 120 are in both leads, though each has only one largest part."""
    silicon = np.where((SIZES > 100) & (SIZES <= 130), 1.5, 1)
    runs = timed("model", np.where(SIZES <= 120, 0.7, 1)), timed("rtl", source="rtl"), timed("chip", silicon, "silicon")
    store(server.workspace, *runs)
    review = links(server.http.get("bringup?model=model&rtl=rtl&silicon=chip"))
    assert sorted(listed(server, review["120 workloads"])) == list(range(1, 121))
    assert sorted(listed(server, review["30 workloads"])) == list(range(101, 131))
    assert sorted(listed(server, review["190 more"])) == list(SIZES)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"search": "RTL gated"}, ["ungated-rtl"]),
        ({"search": "ungated", "selector": "revision=B"}, ["not-yet-built"]),
        ({"search": f"silicon {MARKUP.split()[-1]}={MARKUP.split()[0]}"}, [SILICON]),
        ({"search": "un%ed"}, []),
    ],
)
def test_runs_are_searched_by_words(team, cli, asked, expected):
    shown = links(team.http.get("runs", params=asked))
    assert [name for name in team.names() if name in shown] == expected
    found = cli(f"--db {team.url} runs --json --search", *asked.values()).json["runs"]
    assert [run["name"] for run in found] == expected


def test_the_overview_gives_each_baseline_its_own_gaps_and_opens_just_those(server):
    workspace, sizes = server.workspace, np.arange(1, 61)
    for name, revision, error in (("a", "A", 1.3), ("b", "B", 0.7), ("unstated", None, 1)):
        for source, factor in (("model", error), ("rtl", 1)):
            stated = {"source": source, "design": "npu", "revision": revision}
            store(workspace, make_run(f"{source}-{name}", {"w": sizes, "time": sizes * factor}, **stated))
        workspace.pin(name, f"model-{name}", f"rtl-{name}", where="w > 1" if name == "b" else None)
    workspace.update_worklist("model-a", "rtl-a")
    workspace.update_worklist("model-b", "rtl-b", where="w > 1")
    assert {row.baseline.name: row.open_gaps for row in workspace.status().designs} == {
        "a": 1,
        "b": 1,
        "unstated": None,
    }
    assert [gap.id for gap in workspace.worklist(baseline="b").gaps] == ["G2"]
    assert "1 gap: 1 open" in words(server.http.get(links(server.http.get("/"))["1"]))


def test_a_gates_tables_name_every_rule_that_found_a_workload_or_a_side(server):
    sizes = np.arange(1.0, 31)
    for name, source, times in (("old", "model", sizes), ("rtl", "rtl", sizes), ("new", "model", 1.2 * sizes + 1)):
        store(server.workspace, make_run(name, {"w": sizes, "time": times}, source=source))
    store(server.workspace, make_run("fewer", {"w": sizes[1:], "time": sizes[1:]}, source="rtl"))
    server.workspace.pin("main", "old", "rtl")
    page = words(server.http.get("gate", params={"night": server.workspace.gate("main", "new", "fewer").night}))
    assert "+23.33%total_error_rise, workload_error" in page
    assert "referenceno, but see missing" in page
