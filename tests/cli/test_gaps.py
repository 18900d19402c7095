import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks import datasets
from tests.builders import make_run, store
from tests.planted import SIZES, runs, workloads

W = workloads(300)
SKINNY, FP8 = (W.m <= 16) & (W.k > 512), W.dtype == "fp8"
BOTH = ["m <= 16 and k > 512", "dtype == 'fp8'"]


@pytest.fixture
def stored(workspace):
    store(workspace, *runs(W, W.ideal * np.where(SKINNY, 1.5, 1) * np.where(FP8, 1.08, 1), W.ideal))


def rules(cli, options=""):
    return [gap["rule"] for gap in cli(f"gaps model rtl --json {options}").json["gaps"]]


def test_terminal_says_what_to_fix(cli, stored):
    out = cli("gaps model rtl").out
    assert "2 gaps in 300 pairs of time" in out
    assert "1. m <= 16 and k > 512\n- To fix, along with the other gaps: multiply by 0.66" in out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", BOTH),
        ("--limit 1", BOTH[:1]),
        ("--min-bias 15", BOTH[:1]),
        ("--fdr 1e-200", []),
        ("--ignore 'dt*' --min-bias 4", BOTH[:1]),
        ("--feature DTYPE", BOTH[1:]),
    ],
)
def test_options_choose_the_gaps(cli, stored, options, expected):
    assert rules(cli, options) == expected


def test_seed_chooses_the_halves(cli, stored):
    first, again, other = (cli(f"gaps model rtl --json --seed {seed}").json["gaps"] for seed in (0, 0, 1))
    assert first == again
    assert first[0]["confirmation"] != other[0]["confirmation"]


def test_derived_features_come_from_the_settings(cli, workspace, write):
    store(workspace, *runs(W, W.ideal * np.where(W.m > 4 * W.n, 1.3, 1), W.ideal))
    write("silcorr.toml", "[features]\naspect = 'm / n'\n")
    assert rules(cli) == ["aspect > 4"]
    assert cli("report model rtl --output r.json --json").json["worklist"]["gaps"][0]["rule"] == "aspect > 4"


def test_since_lists_what_closed(cli, workspace, stored):
    store(workspace, make_run("v2", W.assign(time=W.ideal * np.where(FP8, 1.08, 1)), features=[*SIZES, "dtype"]))
    assert "Gaps: 1 closed, 1 open." in cli("gaps v2 rtl --since model").out


def test_each_gap_comes_as_markdown_for_a_tracker(cli, stored):
    cli("gaps model rtl --output gaps.md")
    text = Path("gaps.md").read_text()
    assert "````\n## model: time is off by +5" in text
    assert all(f"\n```\n{rule}\n```\n" in text for rule in BOTH)


def test_report_has_the_worklist_and_the_correction(cli, stored):
    assert cli("report model rtl --output plain.json --json").json["correction"] is None
    cli("fit model rtl --name first --method log-linear")
    cli("fit model rtl --name second --method scale")
    assert cli("report model rtl --output latest.json --json").json["correction"]["correction"]["name"] == "second"
    cli("report model rtl --correction first --output report.md")
    text = Path("report.md").read_text()
    assert all(part in text for part in ("## What to fix", BOTH[0], "## Raw against corrected time", "first", "SHAP"))
    assert [gap["rule"] for gap in json.loads(Path("plain.json").read_text())["worklist"]["gaps"]] == BOTH


def test_page_draws_its_charts_and_keeps_names_as_text(cli, workspace, browser):
    name = "<img src=x onerror=alert(1)>"
    store(workspace, *runs(W.assign(dtype=W.dtype.replace("fp8", name)), W.ideal * np.where(FP8, 1.3, 1), W.ideal))
    cli("gaps model rtl --output gaps.html")
    page = browser.new_page()
    page.goto(Path("gaps.html").resolve().as_uri())
    page.locator(".chart.drawn").nth(1).wait_for()
    assert page.locator("img").count() == 0
    assert f"Gap 1: dtype == '{name}'" in page.locator("h3").all_inner_texts()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--feature size", "There is no feature named 'size'"),
        ("--ignore size", "There is no feature named 'size'"),
        ("--group size", "There is no feature named 'size'"),
        ("--fdr 5", "fdr must be less than 1"),
        ("--since v0", "v0"),
        ("--output gaps.txt", "must end in .html, .md, .xlsx or .json"),
    ],
)
def test_mistakes_are_explained(cli, stored, options, message):
    assert message in cli(f"gaps model rtl {options}", status=2).err


def test_mgpusim_is_too_slow_on_streaming_kernels(cli, shared):
    folder = shared / "data/mgpusim"
    gap = cli("gaps --json", folder / "sim_results_m9.1.csv", folder / "mi300a.csv").json["gaps"][0]
    assert (gap["features"], "'relu'" in gap["rule"], gap["bias"] > 50) == (["kernel_name"], True, True)


def test_roofline_lacks_the_launch_cost_of_a_b200(workspace, shared):
    data = datasets.gemm("b200_rc20")
    common = workspace.gaps(*data.ingest(workspace, "b200", data.folds() == 0), limit=2).gaps[0]
    assert (common.common, 1.5e-6 < common.fix.fixed_cost < 3e-6) == (True, True)


def test_few_pairs_get_leads_and_no_denial_of_what_the_charts_show(cli, shared):
    files = shared / "data/mgpusim/sim_results_m5.csv", shared / "data/mgpusim/mi300a_120cu.csv"
    out = " ".join(cli("gaps", *files).out.split())
    assert all(part in out for part in ("varies with kernel_name", "With only 42 pairs", "'atax'"))
    assert "no clear link" not in out


def test_advice_asks_for_features_only_where_the_error_follows_none(cli, workspace):
    store(workspace, *runs(W, W.ideal, W.ideal, noise=0.15))
    assert "The error shows no clear link with m, n, k, batch, dtype." in " ".join(cli("gaps model rtl").out.split())


@pytest.mark.parametrize(
    ("wrong", "options", "feature"),
    [
        (W.m > 0, "", None),
        (W.m > 4 * W.n, "", "aspect"),
        (W.ideal > 1e-5, "--feature predicted", "predicted"),
        (W.k > 512, "--feature misses", "misses"),
    ],
)
def test_every_rule_works_in_where(cli, workspace, write, wrong, options, feature):
    frame = W.assign(time=W.ideal * np.where(wrong, 1.3, 1), misses=W.k / 3)
    store(workspace, make_run("model", frame, metrics=["time", "misses"], features=SIZES), runs(W, W.ideal, W.ideal)[1])
    write("silcorr.toml", "[features]\naspect = 'm / n'\n")
    (gap,) = cli(f"gaps model rtl --json {options}").json["gaps"]
    chosen = cli("compare model rtl --json --where", gap["rule"]).json["metrics"]["time"]
    assert gap["features"] == ([feature] if feature else [])
    assert (chosen["pairs"], chosen["bias"]) == (gap["pairs"], pytest.approx(gap["bias"]))
