"""A run's page leads to the analyses that can be made of it, and to no others."""

import numpy as np
import pytest

from tests import traces
from tests.builders import make_run, store
from tests.server.browsing import links, words
from tests.servers import running

NAMES, MHZ = list("abcdef"), np.arange(600, 1300, 100)
CYCLES = 1e5 * np.arange(1, 7)
OFFERS = ("Sign-off", "Bring-up", "How it scales", "Where its traces")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    counted, chip = {"metrics": ["cycles"], "design": "d"}, {"source": "silicon", "design": "d"}
    with running(folder / "lab.duckdb") as server:
        store(
            server.workspace,
            make_run("model", {"w": NAMES, "cycles": CYCLES}, clock_hz=1e9, **counted),
            make_run("rtl", {"w": NAMES, "cycles": 1.1 * CYCLES}, source="rtl", **counted),
            *(make_run(f"at {hz:g}", {"w": NAMES, "time": CYCLES / hz}, clock_hz=hz, **chip) for hz in (9e8, 9.1e8)),
            make_run("swept", {"w": "a", "core_mhz": MHZ, "time": 5 + 1e3 / MHZ}, key=["w", "core_mhz"], **chip),
            make_run("steady", {"w": "a", "mhz": [900, 901], "time": 1.0}, conditions=["mhz"], source="silicon"),
        )
        code = traces.program(0, 500)
        traces.save(folder / "model.trace", code, 1)
        traces.save(folder / "rtl.trace", code, 1 + (code.kind == "load"))
        server.workspace.trace(folder / "model.trace", folder / "rtl.trace", run="traced")
        yield server


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("model", ["Sign-off"]),
        ("rtl", ["Sign-off"]),
        ("at 9e+08", ["Sign-off", "Bring-up"]),
        ("swept", ["How it scales"]),
        ("steady", []),
        ("traced", ["Where its traces"]),
    ],
)
def test_a_run_offers_what_can_be_made_of_it(lab, run, expected):
    found = links(lab.http.get("run", params={"name": run}))
    offered = {start: to for start in OFFERS for said, to in found.items() if said.startswith(start)}
    assert list(offered) == expected
    for start, address in offered.items():
        rest = {"Sign-off": "&target=mape<=50", "Bring-up": "&model=model&rtl=rtl"}.get(start, "")
        assert "Choose " not in words(lab.http.get(address + rest))


def test_the_page_of_a_sweep_stores_nothing(lab):
    assert "1 workload over core_mhz" in words(lab.http.get("scaling?measured=swept&over=core_mhz&run=new"))
    assert "new" not in lab.names()


def test_every_link_of_a_review_of_several_boards_and_of_the_menus_last_page_works(lab):
    review = lab.http.get("bringup", params={"model": "model", "rtl": "rtl", "silicon": ["at 9e+08", "at 9.1e+08"]})
    found = links(review)
    assert {"Model against at 9e+08", "RTL against at 9.1e+08"} <= found.keys()
    every = {to for page in (found, links(lab.http.get("more"))) for to in page.values() if not to.startswith("#")}
    assert [to for to in every if lab.http.get(to).status_code != 200] == []


def test_a_sweeps_long_tables_unfold(lab, monkeypatch):
    monkeypatch.setattr("silcorr.reports.views.scaling._PAGE_ROWS", 0)
    assert "All 1 (1 more)" in words(lab.http.get("scaling?measured=swept&over=core_mhz"))
