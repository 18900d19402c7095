import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silcorr.correlate.analysis.sampling.plan import MeasurementPlan
from tests.builders import make_run, store
from tests.planted import holds

SIZES = [2**power for power in range(2, 12)]
GRID = pd.DataFrame(itertools.product(SIZES, SIZES, ["bf16", "fp8"]), columns=["m", "k", "dtype"])
GRID["cycles"] = GRID.m * GRID.k
IS_MEASURED = ((GRID.dtype == "bf16") & ((GRID.m > 32) | (GRID.k <= 64))).to_numpy()


def run(name, rows, **stated):
    return make_run(name, rows, key=["m", "k", "dtype"], metrics=["cycles"], **stated)


@pytest.fixture(autouse=True)
def _runs(workspace):
    rtl = GRID.assign(cycles=GRID.cycles * 1.2 + 30 * GRID.k)[IS_MEASURED]
    store(workspace, run("model", GRID), run("measured-only", GRID[IS_MEASURED]), run("rtl", rtl, source="rtl"))


def chosen(plan):
    return pd.DataFrame([each["key"] for each in plan["suggestions"]]).astype({"m": int, "k": int})


def test_regions_hold_candidates_and_no_measurement(cli):
    plan = cli("suggest model rtl --json").json
    assert [region["rule"] for region in plan["unmeasured"]] == ["dtype != 'bf16'", "m <= 32 and k > 64"]
    for region in plan["unmeasured"]:
        inside = holds(region["rule"], GRID)
        assert (region["candidates"], inside[IS_MEASURED].any()) == (inside.sum(), False)
    assert plan["candidates"] == (~IS_MEASURED).sum()
    assert MeasurementPlan.model_validate(plan).model_dump(mode="json") == plan


def test_suggestions_are_new_distinct_and_reach_each_region(cli):
    keys = chosen(cli("suggest model rtl --budget 12 --output next.csv --json").json)
    assert len(keys.drop_duplicates()) == 12
    assert keys.merge(GRID[IS_MEASURED]).empty
    assert holds("dtype == 'fp8'", keys).any()
    assert holds("m <= 32 and k > 64", keys).any()
    assert pd.read_csv("next.csv").to_dict() == keys.to_dict()


def test_cost_favours_cheap_workloads_within_the_budget(cli):
    plan = cli("suggest model rtl --cost 'cycles / 1000' --budget 20 --json").json
    keys = chosen(plan)
    assert plan["spent"] == pytest.approx((keys.m * keys.k).sum() / 1000)
    assert 15 < plan["spent"] <= 20
    assert "buys nothing: the cheapest candidate costs 16" in cli("suggest model rtl --cost cycles --budget 2").err


def test_without_candidates_the_combinations_never_measured_are_shown(cli):
    plan = cli("suggest measured-only rtl --json").json
    assert (plan["suggestions"], [region["rule"] for region in plan["unmeasured"]]) == ([], ["m <= 32 and k > 64"])
    assert (plan["spans"][0]["low"], plan["spans"][0]["high"], plan["spans"][0]["values"]) == (4, 2048, 10)
    assert "No candidate is left to choose" in cli("suggest measured-only rtl").out


def test_candidates_come_from_a_run_or_a_plain_table(cli, write):
    assert cli("suggest measured-only rtl --candidates model --json").json["candidates"] == (~IS_MEASURED).sum()
    write("list.csv", "DTYPE,M,K,hours\nbf16,64,64,1\nbf16,65,64,1\nbf16,4,2048,1\nbf16,4,1024,9\n")
    plan = cli("suggest measured-only rtl --candidates list.csv --cost hours --budget 5 --json").json
    assert plan["candidates"] == 3
    assert chosen(plan)[["m", "k"]].to_numpy().tolist() in ([[4, 2048], [65, 64]], [[65, 64], [4, 2048]])


@pytest.mark.parametrize("option", ["--ignore dtype", "--feature m --feature k"])
def test_features_can_be_left_out(cli, option):
    assert "dtype" not in str(cli(f"suggest model rtl {option} --json").json["unmeasured"])


def test_the_seed_draws_within_strata_that_span_the_candidates(workspace):
    many = pd.DataFrame({"m": np.arange(5000, 9000), "k": 8, "dtype": "bf16"})
    first, second = (workspace.suggest("model", "rtl", candidates=many, budget=4, seed=seed) for seed in (0, 1))
    assert first.suggestions != second.suggestions
    assert sorted((int(each.key["m"]) // 1000, each.weight) for each in first.suggestions) == [
        (n, 1000) for n in (5, 6, 7, 8)
    ]


def test_report(cli):
    assert "Measure 10 of the 120 candidates" in cli("suggest model rtl --output plan.md").out
    assert "m &lt;= 32 and k &gt; 64" in Path("plan.md").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cost cycles", "say how much may be spent with --budget"),
        ("--budget 0", "budget must be greater than 0"),
        ("--cost 'm - 4' --budget 9", "A cost must be a number above zero, but --cost gives 0"),
        ("--cost dtype --budget 9", "A cost must be a number above zero"),
        ("--candidates short.csv", "The candidates lack dtype"),
        ("--candidates words.csv", "'big'"),
        ("--candidates nothing", "nothing"),
        ("--output plan.txt", "must end in"),
    ],
)
def test_mistakes_are_explained(cli, write, options, message):
    write("short.csv", "m,k\n1,2\n")
    write("words.csv", "m,k,dtype\nbig,2,fp8\n")
    assert message in cli(f"suggest model rtl {options}", status=2).err
