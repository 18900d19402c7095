"""Roll-ups against figures that are worked by hand."""

import numpy as np
import pandas as pd
import pytest

from silcorr import IncomparableError, InputError, Workspace
from silcorr.correlate.matching.selection import Selection
from tests.builders import make_run

METRICS = ("ipc", "l2_mpki", "power", "cycles")
# The weights of gcc are 5, 3 and 2, and those of mcf percentages. The RTL lacks gcc's last slice.
MODEL = {
    "benchmark": ["gcc", "gcc", "gcc", "mcf", "mcf"],
    "slice": [1, 2, 3, 1, 2],
    "weight": ["5", "3", "2", "75%", "25%"],
    "ipc": [2, 1, 4, 0.5, 0.25],
    "cycles": [500, 1000, 250, 2000, 4000],
    "l2_mpki": [1, 4, 9, 20, 40],
    "power": [3, 2, 5, 1, 2],
}
RTL = {
    "benchmark": ["mcf", "mcf", "gcc", "gcc"],
    "slice": [2, 1, 1, 2],
    "ipc": [0.2, 0.5, 2.5, 0.5],
    "cycles": [5000, 2000, 400, 2000],
    "l2_mpki": [48, 16, 0, 8],
    "power": [1, 1, 4, 2],
}
BY_WEIGHT = {"rollup": "benchmark", "weight": "weight"}


def slices(name, columns, metrics=METRICS, **stated):
    features = [name for name in ("weight", "language") if name in columns]
    return make_run(name, columns, key=("benchmark", "slice"), metrics=metrics, features=features, **stated)


@pytest.fixture
def runs():
    return slices("model", MODEL), slices("rtl", RTL, source="rtl")


def values(metric):
    return {group.workload: (group.predicted, group.measured) for group in metric.groups}


@pytest.mark.parametrize(
    ("metric", "gcc", "mcf"),
    [
        ("cycles", (5500 / 8, 8000 / 8), (2500, 2750)),
        ("ipc", (8 / 5.5, 1), (1 / 2.5, 1 / 2.75)),
        ("l2_mpki", (17 / 8, 24 / 8), (25, 24)),  # a slice that measures zero counts
        ("power", ((2500 * 3 + 3000 * 2) / 5500, (2000 * 4 + 6000 * 2) / 8000), ((1500 + 1000 * 2) / 2500, 1)),
    ],
)
def test_weighted_values_equal_those_worked_by_hand(workspace, runs, metric, gcc, mcf):
    found = workspace.compare(*runs, **BY_WEIGHT).metrics[metric]
    assert values(found) == {"gcc": pytest.approx(gcc), "mcf": pytest.approx(mcf)}
    predicted, measured = np.sqrt(np.multiply(gcc, mcf))
    assert dict(found.geomean) == pytest.approx(
        {"predicted": predicted, "measured": measured, "error": 100 * (predicted / measured - 1)}
    )
    assert found.mape == pytest.approx(50 * (abs(gcc[0] / gcc[1] - 1) + abs(mcf[0] / mcf[1] - 1)))
    assert [(group.members, group.paired, group.coverage) for group in found.groups] == [(3, 2, 80), (2, 2, 100)]
    assert sum(each.share for each in found.contributions) == pytest.approx(100)
    assert sum(each.points for each in found.contributions) == pytest.approx(found.geomean.error)


@pytest.mark.parametrize("metric", ["cycles", "ipc"])
def test_slices_are_ranked_by_their_share_of_the_weighted_gap(workspace, runs, metric):
    ranked = workspace.compare(*runs, **BY_WEIGHT).metrics[metric].contributions
    gaps = {"gcc, slice=2": -375, "mcf, slice=2": -250, "gcc, slice=1": 62.5, "mcf, slice=1": 0}
    assert [each.workload for each in ranked] == [f"benchmark={name}" for name in gaps]
    assert [each.share for each in ranked] == pytest.approx([100 * gap / -562.5 for gap in gaps.values()])
    assert (ranked[0].weight, ranked[0].group, ranked[0].group_share) == (0.375, "gcc", pytest.approx(120))


def test_the_weight_that_paired_is_told(workspace, runs):
    assert workspace.compare(*runs, **BY_WEIGHT).warnings[:2] == [
        "The weights of gcc (10) do not add up to 1, so each counts as its share of that sum.",
        "Only a part of gcc (80% of its weight) paired. Those members stand for the whole.",
    ]


def test_summing_kernels_equals_ingesting_the_sums(workspace):
    random = np.random.default_rng(0)
    tables = []
    for _ in range(2):
        table = pd.DataFrame({"app": np.arange(60) % 7, "launch": range(60), "time": random.uniform(1, 9, 60)})
        table["instructions"], table["cycles"], table["energy"] = random.integers(1, 900, (3, 60))
        table["bytes"] = random.integers(0, 3, 60)
        tables.append(table)

    def runs(tables, key):
        for table, source in zip(tables, ("model", "silicon"), strict=True):
            rates = table.assign(ipc=table.instructions / table.cycles, power=table.energy / table.time)
            rates["cpi"] = 1 / rates["ipc"]
            yield make_run(source, rates, key=key, metrics=list(rates)[2:], source=source)

    rolled = workspace.compare(*runs(tables, ["app", "launch"]), rollup="app").frame()
    summed = workspace.compare(*runs([table.groupby("app", as_index=False).sum() for table in tables], ["app"])).frame()
    assert len(summed) == 8
    pd.testing.assert_frame_equal(rolled, summed)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (["5", "-3", "2", "1", "1"], "The weight of benchmark=gcc, slice=2 is '-3'"),
        (["5", "heavy", "2", "1", "1"], "is 'heavy'"),
        (["5", "inf", "2", "1", "1"], "is 'inf'"),
        (["5", None, "2", "1", "1"], "1 workloads have no weight, such as benchmark=gcc, slice=2"),
        (["5", "3", "2", "0", "0"], "Every weight of mcf is zero"),
    ],
)
def test_weights_that_make_no_sense_are_refused(workspace, runs, weights, message):
    with pytest.raises(InputError, match=message):
        workspace.compare(slices("model", MODEL | {"weight": weights}), runs[1], **BY_WEIGHT)


def test_the_weight_may_be_the_measured_runs_or_a_metric_or_an_expression(workspace, runs):
    bare = slices("model", {name: column for name, column in MODEL.items() if name != "weight"})
    rtl = RTL | {"weight": [0.25, 0.75, 0.5, 0.3]}
    as_metric = make_run("rtl", rtl, key=("benchmark", "slice"), metrics=("ipc", "weight"), source="rtl")
    expected = workspace.compare(*runs, **BY_WEIGHT).metrics["ipc"].geomean.error
    for measured, weight in ((slices("rtl", rtl, source="rtl"), "weight"), (as_metric, "Weight")):
        found = workspace.compare(bare, measured, rollup="benchmark", weight=weight).metrics["ipc"]
        assert (found.geomean.error, found.groups[0].coverage) == (pytest.approx(expected), pytest.approx(80))
    by_slice = workspace.compare(*runs, rollup="benchmark", weight="slice * 2").metrics["cycles"]
    assert values(by_slice)["gcc"] == pytest.approx((2500 / 3, 4400 / 3))


def test_each_metric_has_its_own_members(workspace, runs):
    rtl = slices("rtl", RTL | {"l2_mpki": [48, 16, 3, np.nan]}, source="rtl")
    metrics = workspace.compare(runs[0], rtl, **BY_WEIGHT).metrics
    assert (values(metrics["l2_mpki"])["gcc"], metrics["l2_mpki"].groups[0].coverage) == ((1, 3), 50)
    assert metrics["cycles"].groups[0].coverage == 80


def test_cycles_and_time_share_their_members(workspace):
    model = slices("model", MODEL, ["cycles"], clock_hz=1e9)
    chip = slices("chip", RTL | {"time": np.array(RTL["cycles"]) / 1e9}, ["time"], source="silicon")
    assert values(workspace.compare(model, chip, **BY_WEIGHT).metrics["time"])["gcc"] == pytest.approx((687.5e-9, 1e-6))


def test_rates_do_not_depend_on_how_long_a_slice_is(workspace, runs):
    lengths = np.array([1, 4, 1, 2, 1])
    model = MODEL | {"cycles": MODEL["cycles"] * lengths, "instructions": 1000 * lengths}
    found = workspace.compare(slices("model", model, (*METRICS, "instructions")), runs[1], **BY_WEIGHT)
    equal = workspace.compare(*runs, **BY_WEIGHT)
    for name in ("ipc", "l2_mpki", "power"):
        assert found.metrics[name].geomean.error == pytest.approx(equal.metrics[name].geomean.error)
    assert any("gcc, mcf differ in their number of instructions" in warning for warning in found.warnings)


def test_a_kind_is_declared_and_never_guessed(workspace, write):
    model = slices(
        "model",
        MODEL | {"loads": [10, 0, 1, 1, 1], "hit_rate": [0.5, np.nan, 1, 1, 1], "full": MODEL["power"]},
        ("cycles", "loads", "hit_rate", "full"),
    )
    rtl = slices(
        "rtl",
        RTL | {"loads": [1, 1, 10, 50], "hit_rate": [1, 1, 0.2, 0.6], "full": RTL["power"]},
        ("cycles", "loads", "hit_rate", "full"),
        source="rtl",
    )
    undeclared = workspace.compare(model, rtl, **BY_WEIGHT)
    assert list(undeclared.metrics) == ["cycles"]
    assert any("not known how to roll up loads, hit_rate, full" in warning for warning in undeclared.warnings)
    with pytest.raises(IncomparableError, match="not known how to roll up hit_rate"):
        workspace.compare(model, rtl, metric="hit_rate", **BY_WEIGHT)
    write("silcorr.toml", '[metrics]\n"lo*".kind = "amount"\nhit_rate.kind = "per loads"\nfull.kind = "Per-Cycle"')
    metrics = Workspace().compare(model, rtl, **BY_WEIGHT).metrics
    assert values(metrics["hit_rate"])["gcc"] == pytest.approx((0.5, (10 + 90) / (50 + 150)))
    assert values(metrics["full"])["gcc"] == pytest.approx((13500 / 5500, 2.5))


def test_counters_that_differ_only_in_case_are_not_added_together(workspace):
    metrics = ("cycles", "l2_mpki", "L2_mpki")
    runs = [
        slices(name, own | {"L2_mpki": own["power"]}, metrics, source=name)
        for name, own in (("model", MODEL), ("rtl", RTL))
    ]
    found = workspace.compare(*runs, **BY_WEIGHT)
    assert list(found.metrics) == ["cycles"]
    assert any("has L2_mpki twice, in different letter case" in warning for warning in found.warnings)
    with pytest.raises(IncomparableError, match="twice, in different letter case"):
        workspace.compare(*runs, metric="l2_mpki", **BY_WEIGHT)


def test_a_rate_is_not_averaged_without_what_it_is_a_rate_of(workspace):
    with pytest.raises(IncomparableError, match="ipc cannot be rolled up, since 'model' has no instructions or cycles"):
        workspace.compare(
            slices("model", MODEL, ["ipc"]), slices("rtl", RTL, ["ipc"], source="rtl"), rollup="benchmark"
        )


def test_groups_keep_their_noise_and_the_features_that_their_members_share():
    table = pd.DataFrame(MODEL | {"language": list("cccff")})
    repeats = pd.concat([table.assign(cycles=table.cycles * factor) for factor in (0.98, 1, 1.05)])
    selected = Selection(**BY_WEIGHT | {"rollup": ["benchmark"]}).among(
        [slices("model", table), slices("rtl", repeats, source="rtl")]
    )
    pairs = selected.pairs("cycles")
    assert pairs.measured == pytest.approx([600, 2500])
    assert pairs.reference.reduced.spread / pairs.measured == pytest.approx([np.std([0.98, 1, 1.05], ddof=1)] * 2)
    assert pairs.features().to_dict("list") == {"benchmark": ["gcc", "mcf"], "language": ["c", "f"]}
    assert selected.member_pairs("cycles").weights == pytest.approx([0.5, 0.3, 0.2, 0.75, 0.25])


def test_hundreds_of_counters_equal_the_pandas_script(workspace, write):
    from benchmarks.peers.rollup_script import roll_up
    from benchmarks.rollups import tables

    model, rtl = tables(60, 120)
    rtl = rtl.assign(events7=rtl["events7"].where(rtl["slice"] % 4 > 0))
    write("silcorr.toml", '[metrics."*"]\nkind = "amount"')
    metrics = list(rtl)[2:]
    found = Workspace().compare(slices("model", model, metrics), slices("rtl", rtl, metrics, source="rtl"), **BY_WEIGHT)
    predicted, measured = roll_up(model, rtl)
    expected = 100 * (predicted / measured - 1).abs().mean()
    assert {each.metric: each.score for each in found.scorecard} == pytest.approx(expected.to_dict())
    assert [each.metric for each in found.scorecard] == [
        "ipc",
        *expected.drop("ipc").sort_values(ascending=False).index,
    ]


def test_a_slice_that_no_run_has_counts_against_its_benchmark(workspace, write):
    write("w.json", '{"gcc": {"1": 0.4, "2": 0.2, "9": 0.4}, "mcf": {"1": 0.75, "2": 0.25}, "lbm": {"1": 1}}')
    found = workspace.compare(slices("model", MODEL), slices("rtl", RTL, source="rtl"), weights="w.json")
    assert [group.coverage for group in found.metrics["ipc"].groups] == pytest.approx([60, 100])
    assert found.warnings[:2] == [
        "Left out 1 workloads of 'model' that the weights do not list: benchmark=gcc, slice=3.",
        "No run has 1 of the weights' 3 benchmarks: lbm.",
    ]
