"""On a filled database no link is dead, and each count opens just its rows."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from tests import cores
from tests.builders import make_run, store
from tests.server.browsing import words
from tests.server.crawling import Crawl, links_in, name_of, parameters
from tests.servers import running

SETTINGS = """
[suites.large]
where = "size > 30"
[suites.unsuited]
rollup = "layer"
[gate.classes.small]
baseline = "main"
where = "size <= 10"
tolerance = "0.5us"
"""
STARTS = (
    "/",
    "/compare?predicted=model&predicted=worse&measured=rtl",
    "/signoff?predicted=model&measured=rtl&by=unit&target=mape<=5",
    "/bringup?model=model&rtl=rtl&silicon=chip",
    "/speedup?old_predicted=model&old_measured=rtl&new_predicted=model&new_measured=chip",
)
"""The overview, and the pages that only a form leads to."""
SIZES = np.arange(1, 106)
SHAPES = pd.DataFrame({"w": [f"w{size}" for size in SIZES], "size": SIZES, "unit": np.where(SIZES % 5, "alu", "div")})
TRUTH = 1e-6 * SIZES
MODEL = TRUTH * np.where(SIZES % 5, 1, 0.7)


def timed(name, times, source="model", kept=SIZES > 0, days=0, **stated):
    at = datetime.now(UTC) - timedelta(days=days)
    frame = SHAPES.assign(time=times)[kept]
    return make_run(name, frame, features=["size", "unit"], source=source, design="npu", at=at, **stated)


def fill_plain(workspace):
    """Nights of stored runs, of files and of a subset, a correction, and a withdrawn run."""
    worse = MODEL * np.where(SIZES <= 24, 1.6, 1)
    store(
        workspace,
        timed("model", MODEL, days=3),
        timed("rtl", TRUTH, "rtl", days=3),
        timed("worse", np.where(SIZES == 50, 0, worse), kept=SIZES % 13 > 0, days=2),
        timed("chip", TRUTH * np.where(SIZES > 70, 1.3, 1.1), "silicon", days=2),
    )
    workspace.pin("main", "model", "rtl", where="size <> 77")
    workspace.update_worklist("model", "rtl", where="size <> 77")
    workspace.gate("main", "worse", "rtl")
    workspace.fit("worse", "rtl", name="scaled", method="scale", where="size > 5")
    plan = workspace.suggest("model", "rtl", subset="nightly", budget=12, where="size <> 77")
    chosen = [each.key["w"] for each in plan.suggestions]
    store(workspace, timed("tonight", TRUTH, "rtl", SHAPES.w.isin(chosen[1:]), days=1))
    workspace.gate("main", "model", "tonight", subset="nightly")
    workspace.pin("files", "model", "rtl")
    SHAPES[["w"]].assign(time_s=worse * 2).to_csv("night.csv", index=False)
    workspace.gate("files", "night.csv", "rtl")
    workspace.update_worklist("night.csv", "chip")
    workspace.withdraw("worse", reason="a bad build")


def fill_weighted(workspace):
    """A suite whose weights only the client has, with a wrong cost, a wrong count, and a member that is lost."""
    counts = cores.slices(count=48, counters=4)
    is_wrong = np.random.default_rng(0).random(48) < 0.5
    own = counts.assign(mispredicts=(counts.mispredicts * np.where(is_wrong, 0.5, 1)).round())
    model, rtl = cores.timed(own, l2_misses=60), cores.timed(counts, 0.002)
    metrics = ["cycles", "instructions", *cores.CYCLES]
    for name, table, source in (("core", model, "model"), ("core-rtl", rtl, "rtl"), ("lossy", model[1:], "model")):
        store(
            workspace, make_run(name, table, key=["benchmark", "slice"], metrics=metrics, source=source, design="cpu")
        )
    points = {"insts": 1e9, "points": dict(zip("0123", (0.4, 0.3, 0.2, 0.1), strict=True))}
    Path("weights.json").write_text(json.dumps(dict.fromkeys(counts.benchmark, points)))
    workspace.pin("spec", "core", "core-rtl", weights="weights.json", metric="cycles")
    workspace.update_worklist("core", "core-rtl", weights="weights.json", metric="cycles")
    workspace.gate("spec", "lossy", "core-rtl")
    Path("weights.json").unlink()


def test_no_link_is_dead_and_each_count_opens_its_rows():
    Path("silcorr.toml").write_text(SETTINGS)
    with running() as server:
        fill_plain(server.workspace)
        fill_weighted(server.workspace)
        crawl = Crawl(server, *STARTS)
        for night in (each.id for each in server.workspace.nights().nights if each.kind == "gate"):
            verdict, (address, page) = server.workspace.verdict(night), crawl.pages[f"/gate?night={night}"]
            opened = [to for to, _ in links_in(address, page) if "finding=" in to]
            listed = [[re.search(">([^<]+)<", row)[1] for row in crawl.rows(to)] for to in opened]
            assert listed == [each.workloads for each in verdict.findings + verdict.improvements if each.workloads]
        figures = [(to, said) for to, said in links_in(*crawl.pages["/"]) if re.fullmatch(r"[\d.]+%", said)]
        assert [said in words(server.http.get(to)) for to, said in figures] == [True] * 3
    assert crawl.faults == []
    filters = {name for address in crawl.counts for name in parameters(address)}
    assert {"gap", "trained", "charged", "miscounted", "rule", "feature", "subset", "rival", "suite"} <= filters
    assert {"gate-workloads", "changes", "misses", "choices", "worklist"} <= set(map(name_of, crawl.counts))
    assert {"report", "costs", "workload", "correction", "pairs.csv", "pin"} <= set(map(name_of, crawl.pages))
