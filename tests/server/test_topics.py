"""The pages of suites, several models, timelines, costs and tuning, and that no link leads nowhere."""

import html
import re
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import numpy as np
import pandas as pd

from tests import cores
from tests.builders import make_run, store
from tests.server.browsing import MODEL, RTL, SILICON, links, words
from tests.servers import running

SETTINGS = """
[suites.spec]
rollup = "benchmark"
weight = "weight"
[suites.absent]
rollup = "program"
[simulators.core]
command = ["./core-sim", "{workloads}", "{memory}"]
parameters = { memory = { value = 60, min = 40, max = 300 } }
"""


def test_a_suite_is_scored_and_leads_through_its_groups_to_their_members():
    Path("silcorr.toml").write_text(SETTINGS)
    slices = {"benchmark": ["gcc", "gcc", "mcf"], "slice": [1, 2, 1], "weight": [0.75, 0.25, 1]}
    shape = {"key": ["benchmark", "slice"], "features": ["weight"], "metrics": ["cycles"]}
    with running() as server:
        predicted, measured = ({**slices, "cycles": cycles} for cycles in ([100, 500, 800], [100, 100, 400]))
        store(server.workspace, make_run("model", predicted, **shape), make_run("rtl", measured, source="rtl", **shape))
        suites = server.http.get("suites?predicted=model&measured=rtl")
        assert "specmodelcycles400200+100.00%100.00%2" in words(suites)
        assert "absent has no score" in words(suites)
        scored = server.http.get(links(suites)["spec"])
        members = server.http.get(links(server.http.get(links(scored)["gcc"]))["Its members"])
        assert "benchmark=gcc, slice=2500100+400.00%benchmark=gcc, slice=1100100+0.00%" in re.sub(
            "\n", "", words(members)
        )
        member = server.http.get(links(scored)["benchmark=gcc, slice=2"])
        assert re.search(r"model.*500\+400\.00%", words(member))
        store(server.workspace, make_run("exact", measured, **shape))
        ranked = server.http.get("compare?predicted=model&predicted=exact&measured=rtl")
        both = words(server.http.get(links(ranked)["Suites"]))
        assert ("specexactcycles200200" in both, "specmodelcycles400200" in both) == (True, True)
        assert "memory6040 to 300" in words(server.http.get("tuning"))
        refused = server.http.get("calibrate?model=core&measured=rtl")
        assert (refused.status_code, "never runs a simulator" in refused.text) == (400, True)


def test_a_corrections_page_keeps_its_filter_and_gives_raw_figures_for_the_unseen(server):
    sizes = np.arange(1.0, 41)
    model, early = make_run("m", {"w": sizes, "time": sizes}), {"w": sizes[:20], "time": 2 * sizes[:20]}
    store(server.workspace, model, make_run("early", early, source="rtl"))
    server.workspace.fit("m", "early", name="c", method="scale", where="w > 5")
    store(server.workspace, make_run("late", {"w": sizes, "time": np.where(sizes > 20, 1.25, 2) * sizes}, source="rtl"))
    page = server.http.get("correction?name=c")
    assert "15 pairs of m and early, where w > 5." in words(page)
    assert parse_qs(urlsplit(links(page)["15 pairs"]).query)["where"] == ["w > 5"]
    assert "2020.00%60.00%" in words(page)


def test_the_settings_that_were_tried_are_ranked(server):
    sizes = np.arange(1, 21)
    store(server.workspace, make_run("rtl", {"w": sizes, "time": sizes}, source="rtl"))
    for memory, factor in ((60, 0.5), (90, 1.01), (120, 1.2)):
        config = {"memory": str(memory), "width": "4"}
        store(server.workspace, make_run(f"m{memory}", {"w": sizes, "time": sizes * factor}, config=config))
    for source in ("model", "rtl"):  # newer, but of another kind of workload
        store(server.workspace, make_run(f"{source}-bytes", {"size": [1], "time": 1}, key=["size"], source=source))
    for name in ("parts-1", "parts-2"):  # which no measurement pairs with
        store(server.workspace, make_run(name, {"w": [1], "step": [1], "time": 1}, key=["w", "step"]))
    offered = links(server.http.get("tuning"))
    assert "Rank 2 runs" not in offered
    ranked = server.http.get(address := offered["Rank 3 runs"])
    assert "m90 is closest to rtl" in words(ranked)
    assert "memory9012060" in words(ranked)
    assert "width" not in words(ranked)
    assert "predicted=m90&" in links(ranked)["Workloads"]
    assert "m120 misses the time of rtl by 20.00%" in words(server.http.get(links(ranked)["Explore m120"]))
    assert "takes one “Predicted”" in server.http.get(address.replace("compare", "pairs")).text


def test_a_built_in_model_is_calibrated_on_no_device_but_a_built_in_one(server):
    gemms = pd.MultiIndex.from_product([[1024, 4096, 8192]] * 3, names=["m", "n", "k"]).to_frame(index=False)
    gemms = gemms.assign(dtype="bfloat16", time=2 * gemms.prod(axis="columns") / 500e12)
    store(server.workspace, make_run("gpu", gemms, key=["m", "n", "k"], features=["dtype"], source="silicon"))
    asked = {"model": "roofline", "measured": "gpu"}
    expected = server.workspace.calibrate("roofline", "gpu", device="h100")
    assert f"{expected.validated.mape:.2f}%" in words(server.http.get("calibrate", params={**asked, "device": "h100"}))
    Path("own.toml").write_text("secret")
    assert "no built-in device" in server.http.get("calibrate", params={**asked, "device": "own.toml"}).text


def test_costs_and_timelines(server):
    store(server.workspace, *cores.runs(*cores.story(count=60, counters=4)))
    assert re.search(
        r"(29|30|31) cycles are missing for each L2 miss",
        words(server.http.get("costs?predicted=model&measured=rtl&metric=cycles")),
    )
    steps = pd.DataFrame({"w": "mcf", "interval": range(40), "instructions": 1000, "cycles": 1000})
    slow = steps.assign(cycles=np.where(steps.interval.between(10, 19), 1500, 1000))
    slow, steps = (pd.concat([each, steps.assign(w="it's")]) for each in (slow, steps))
    shape = {"key": ["w", "interval"], "metrics": ["instructions", "cycles"]}
    store(server.workspace, make_run("slow", slow, **shape), make_run("true", steps, source="rtl", **shape))
    timeline = server.http.get("timeline?predicted=slow&measured=true")
    assert re.search(r"10,000.*20,000.*\+50\.0", words(timeline))
    alone = server.http.get(links(timeline)["it's"])
    assert "No stretch of slow leaves true" in words(alone)
    assert links(alone)["it's"] == links(timeline)["it's"]


def test_one_link_of_each_kind_on_each_page_leads_to_a_page(team):
    start = team.http.build_request("GET", "bringup", params={"model": MODEL, "rtl": RTL, "silicon": SILICON})
    waiting, seen = [f"{team.url}/", str(start.url)], set()
    while waiting:
        response = team.http.get(address := waiting.pop(), follow_redirects=True)
        # These runs have no intervals, which the timeline says.
        assert response.status_code == 200 or "/timeline?" in address, address
        for target in re.findall(r'<a [^>]*?href="([^"]*)"', response.text):
            parts = urlsplit(urljoin(str(response.url), html.unescape(target)))
            asked = parse_qs(parts.query)
            telling = asked.keys() & {"name", "rule", "feature", "status", "predicted"}
            kind = parts.path, frozenset([*telling, *asked.get("night", ())])  # a night is a pin or a gate
            waiting += [] if kind in seen else [parts.geturl()]
            seen.add(kind)
    assert {"/gate-workloads", "/workload", "/correction", "/classes", "/pairs.csv"} < {path for path, _ in seen}
