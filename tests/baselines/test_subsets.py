import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silcorr import InputError, NotFoundError, Workspace
from tests.builders import make_run, store

RANDOM = np.random.default_rng(0)
SUITE = pd.DataFrame({"w": [f"w{n}" for n in range(300)], "size": np.arange(300), "unit": ["alu"] * 288 + ["div"] * 12})
MEASURED = RANDOM.lognormal(10, 1, 300)
PREDICTED = MEASURED * RANDOM.lognormal(0.2, 0.05, 300) * np.where(SUITE.unit == "div", 1.5, 1)


def run(name, source, values, only=None, days=0):
    frame = SUITE.assign(cycles=values)
    frame = frame if only is None else frame[frame.w.isin(only)]
    at = datetime.now(UTC) - timedelta(days=days)
    return make_run(name, frame, features=["size", "unit"], metrics=["cycles"], source=source, at=at)


def mape(predicted, measured):
    return 100 * np.abs(predicted / measured - 1).mean()


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    workspace = Workspace(path := tmp_path_factory.mktemp("subsets") / "silcorr.duckdb")
    store(workspace, run("model", "model", PREDICTED, days=6.5), run("rtl", "rtl", MEASURED, days=6.5))
    workspace.pin("main", "model", "rtl")
    return path, [each.key["w"] for each in workspace.suggest("model", "rtl", subset="nightly", budget=20).suggestions]


@pytest.fixture
def team(chosen):
    return Workspace(shutil.copy(chosen[0], "."))


@pytest.fixture
def keys(chosen):
    return chosen[1]


def test_a_subset_heeds_its_cost_keeps_open_gaps_and_states_its_precision(team, cli):
    team.update_worklist("model", "rtl")
    (gap,) = (gap.id for gap in team.worklist().gaps if gap.pairs == 12)
    plan = cli("suggest model rtl --subset cheap --cost cycles --budget 500000 --output keys.csv --json").json
    rows = pd.read_csv("keys.csv").merge(SUITE)
    assert 350_000 < PREDICTED[rows["size"]].sum() == pytest.approx(plan["spent"])
    assert plan["spent"] <= 500_000
    assert plan["subset"]["gaps"][gap] == (rows.unit == "div").sum() >= 2
    assert 1 < plan["subset"]["mape_precision"] < 6


@pytest.mark.parametrize("is_model_full", [True, False])
def test_compare_estimates_the_whole_suite(team, keys, is_model_full):
    truth = MEASURED * 0.9 * np.random.default_rng(1).lognormal(0, 0.02, 300)
    model = run("m", "model", PREDICTED * 1.05, None if is_model_full else keys)
    metric = team.compare(model, run("r", "rtl", truth, keys), subset="nightly").metrics["cycles"]
    found, expected = metric.estimate, mape(PREDICTED * 1.05, truth)
    assert (metric.pairs, metric.only_predicted, found.suite_workloads, found.actual) == (20, 0, 300, None)
    assert found.mape_interval.low < expected < found.mape_interval.high < found.mape_interval.low + 5
    assert found.total_error == pytest.approx(100 * (1.05 * PREDICTED.sum() / truth.sum() - 1), abs=2)
    assert found.geomean_error == pytest.approx(100 * np.expm1(np.log(PREDICTED * 1.05 / truth).mean()), abs=2)


def test_a_subset_needs_no_measurements_and_may_come_from_files(cli, write):
    SUITE.assign(cycles=PREDICTED)[["w", "cycles"]].to_csv("model.csv", index=False)
    assert "Subset first has 30 of the 300" in cli("suggest model.csv --subset first --budget 30 --output keys.csv").out
    pd.read_csv("keys.csv").merge(SUITE.assign(cycles=MEASURED)[["w", "cycles"]]).to_csv("rtl.csv", index=False)
    interval = cli("compare model.csv rtl.csv --subset first --json").json["metrics"]["cycles"]["estimate"][
        "mape_interval"
    ]
    assert interval["low"] < mape(PREDICTED, MEASURED) < interval["high"]


def test_the_gate_misses_only_the_subsets_own_workloads(team, keys):
    whole, short = (
        team.gate("main", "model", run("r", "rtl", MEASURED, own), subset="nightly") for own in (keys, keys[1:])
    )
    assert (whole.verdict, whole.findings) == ("pass", [])
    assert whole.metrics["cycles"].estimate.mape == pytest.approx(mape(PREDICTED, MEASURED))
    assert (short.verdict, short.findings[0].rule, short.findings[0].workloads) == ("fail", "missing", keys[:1])


def test_the_gate_sees_a_model_get_worse_where_nothing_was_measured_tonight(team, keys, write):
    worse = run("m", "model", PREDICTED * np.where(SUITE.w.isin(keys) | (SUITE["size"] >= 50), 1, 1.5))
    tonight = run("r", "rtl", MEASURED, keys)
    result = team.gate("main", worse, tonight, subset="nightly")
    finding = result.findings[0]
    assert result.cause == "model"
    assert (finding.rule, finding.severity, "as estimated" in finding.message) == ("mape_rise", "fail", True)
    write("silcorr.toml", '[[gate.waivers]]\nwhere = "size < 50"\nreason = "known"\nexpires = 2999-01-01')
    assert Workspace().gate("main", worse, tonight, subset="nightly").verdict == "pass"


@pytest.mark.parametrize(
    ("target", "verdict"), [("mape <= 40", "pass"), ("mape <= 10", "fail"), ("max_ape < 900", "unproven")]
)
def test_a_target_is_held_to_the_estimate(team, keys, write, target, verdict):
    write("silcorr.toml", f'[gate]\ntargets = ["{target}"]')
    assert Workspace().gate("main", "model", run("r", "rtl", MEASURED, keys), subset="nightly").verdict == verdict


def test_the_gate_the_trend_and_the_status_give_one_estimate_and_call_it_so(team, keys, cli):
    store(team, *(run(f"r{n}", "rtl", MEASURED * (0.9 if n > 2 else 1), keys, days=6 - n) for n in range(6)))
    gated = [team.gate("main", "model", f"r{n}", subset="nightly").metrics["cycles"].estimate.mape for n in range(6)]
    assert gated[-1] == pytest.approx(mape(PREDICTED, MEASURED * 0.9))
    for selectors in ((), ("source=model", "source=rtl")):
        (series,) = team.trend(*selectors, subset="nightly").series
        assert [point.mape for point in series.points][1:] == pytest.approx(gated)
        assert [(change.index, change.model_part) for change in series.changes] == [(4, 0)]
    (row,) = team.status().designs
    assert (row.score, row.change, row.lost) == pytest.approx((gated[-1], gated[-1] - gated[0], 0))
    for words in ("trend", "status", "baseline log", "compare model r5 --subset nightly"):
        assert "estimate" in cli(words).out
    cli("gate main model r5 --subset nightly --output gate.md", status=1)
    assert "figures are estimates, from 20 of 300 workloads" in Path("gate.md").read_text()


def test_a_full_run_says_how_the_estimates_did(team, keys, cli):
    unseen = np.where(SUITE.w.isin(keys), 1, 0.5)
    store(team, run("even", "rtl", MEASURED * 0.9), run("uneven", "rtl", MEASURED * unseen))
    assert "The intervals held" in cli("compare model even --subset nightly").out
    result = cli("compare model uneven --subset nightly --json").json
    assert result["metrics"]["cycles"]["estimate"]["actual"]["mape"] == pytest.approx(
        mape(PREDICTED, MEASURED * unseen)
    )
    cli(result["warnings"][0].split("`")[1].removeprefix("silcorr"))
    assert team.compare("model", "uneven", subset="nightly").metrics["cycles"].estimate.missed == []


def test_a_subset_of_groups_estimates_the_score(workspace):
    groups = SUITE.assign(benchmark=SUITE["size"] // 5)

    def sliced(name, values, only=range(60)):
        frame = groups.assign(cycles=values)[groups.benchmark.isin(only)]
        return make_run(name, frame, features=["benchmark"], metrics=["cycles"], source=name)

    model = sliced("model", PREDICTED)
    plan = workspace.suggest(model, sliced("rtl", MEASURED), subset="few", budget=10, rollup="benchmark")
    tonight = sliced("rtl", MEASURED / 2, [int(each.key["benchmark"]) for each in plan.suggestions])
    expected = workspace.compare(model, sliced("rtl", MEASURED / 2), rollup="benchmark").metrics["cycles"].geomean.error
    assert workspace.compare(model, tonight, subset="few").metrics["cycles"].estimate.geomean_error == pytest.approx(
        expected
    )


def test_mistakes_are_explained(team):
    with pytest.raises(NotFoundError, match="no subset named 'weekly'"):
        team.compare("model", "rtl", subset="weekly")
    with pytest.raises(InputError, match="stands for other workloads"):
        team.gate("main", "model", "rtl", subset="nightly", where="size < 50")
    with pytest.raises(InputError, match="an estimate needs 5"):
        team.suggest("model", "rtl", subset="tiny", budget=3)
    with pytest.raises(InputError, match="Name the measurements too"):
        team.suggest("model")


def test_a_report_gives_the_estimate_and_lists_only_the_subset(team, keys):
    store(team, run("tonight", "rtl", MEASURED * 0.9, keys))
    review = team.report("model", "tonight", subset="nightly", output="report.md")
    assert review.metrics == team.compare("model", "tonight", subset="nightly").metrics
    assert "from 20 of 300 workloads, the subset nightly" in Path("report.md").read_text()
    assert (len(review.frames()["pairs"]), len(review.frames()["unmatched"])) == (20, 0)
