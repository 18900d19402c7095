import numpy as np
import pytest

from silcorr import IncomparableError, InputError
from silcorr.correlate.analysis.comparison import CompareOptions, compare
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.selection import Selected
from tests.builders import make_run

ABC = {"w": ["a", "b", "c"]}


def model(columns, **stated):
    return make_run("model", columns, **stated)


def rtl(columns, **stated):
    return make_run("rtl", columns, source="rtl", **stated)


def compared(predicted, measured, by=(), metrics=(), **matching):
    return compare(Selected([predicted, measured], metrics, Matching(**matching)), CompareOptions(by=by))


def test_pairs_by_key_in_any_order_of_rows_and_names():
    random = np.random.default_rng(0)
    m, n = np.divmod(np.arange(500), 25)
    time, order = random.uniform(1, 9, 500), random.permutation(500)
    predicted = model({"m": m, "n": n, "time": time * 1.25}, key=["m", "n"])
    measured = rtl({"N": n[order] * 1.0, "M": [f" {v} " for v in m[order]], "time": time[order]}, key=["N", "M"])
    time = compared(predicted, measured).metrics["time"]
    assert (time.pairs, time.bias, time.max_ape) == pytest.approx((500, 25, 25))


def test_text_keys_keep_their_spelling():
    result = compared(model({"w": ["1.10", "2.0", "x"], "time": [1, 2, 3]}), rtl({"w": ["1.1", "2", "X"], "time": 4}))
    time = result.metrics["time"]
    assert (time.pairs, time.unmatched.only_predicted) == (1, ["1.10", "x"])
    assert "were not paired: '1.10' and '1.1', 'x' and 'X'" in result.warnings[0]


def test_counts_coverage_and_noise():
    predicted = model({"w": list("abcdp"), "time": [11, 5, np.nan, 5, 5]})
    statuses = ["ok", "unknown", "ok", "failed", "failed", "ok", "ok", "ok"]
    measured = rtl({"w": list("aaaabcdm"), "time": [9, 10, 11, 500, 5, 30, 0, 60], "status": statuses})
    result = compared(predicted, measured)
    time = result.metrics["time"]
    assert (time.pairs, time.excluded, time.only_predicted, time.only_measured) == (1, 3, 1, 1)
    assert (time.mape, time.noise.percent, time.coverage.by_count, time.coverage.by_share) == pytest.approx(
        (10, 100 * np.log([9, 10, 11]).std(ddof=1), 20, 10)
    )
    assert "3 workloads that both runs have are excluded" in result.warnings[0]


def test_by_feature_sorts_numbers_and_keeps_the_unknown_apart():
    predicted = model({**ABC, "size": [128, 16, None], "time": [11, 12, 13]}, features=["size"])
    result = compared(predicted, rtl({**ABC, "size": [1, 16, 3], "time": 10}, features=["size"]), by=["SIZE"])
    groups = result.metrics["time"].by["SIZE"]
    assert [(group.value, round(group.mape)) for group in groups] == [("16", 20), ("128", 10), (None, 30)]
    assert "disagree about the features size (1 workloads)" in result.warnings[0]


def test_by_a_feature_with_very_many_values():
    columns = {"w": [f"w{n}" for n in range(2000)], "size": np.arange(2000), "time": 1}
    runs = model(columns, features=["size"]), rtl({**columns, "time": 2})
    groups = compared(*runs, by=["size"]).metrics["time"].by["size"]
    assert [(group.value, group.pairs) for group in groups[:2]] == [("0 to 199", 200), ("200 to 399", 200)]
    with pytest.raises(InputError, match="coarser feature"):
        compared(*runs, by=["w"])


def test_no_pairs_shows_both_sides_and_the_nearest_matches():
    with pytest.raises(IncomparableError, match=r"(?s)'model': gemm_64.*'rtl': relu; gemm-64.*gemm_64  ~  gemm-64"):
        compared(model({"w": ["gemm_64"], "time": 1}), rtl({"w": ["relu", "gemm-64"], "time": 1}))


def test_no_usable_pairs_is_an_error_too():
    with pytest.raises(IncomparableError, match="failed or missing"):
        compared(model({**ABC, "time": 1}), rtl({**ABC, "time": 1, "status": "failed"}))


def test_unlike_key_names_offer_on_which_warns_of_what_it_folds():
    runs = model({"w": ["a"], "time": 3}), rtl({"w": ["a", "a"], "try": [1, 2], "time": [1, 3]}, key=["w", "try"])
    with pytest.raises(IncomparableError, match="add --on w"):
        compared(*runs)
    result = compared(*runs, on=["W"])
    assert result.metrics["time"].mape == 50
    assert "count as repeats" in result.warnings[0]


def test_aliases_chain_and_key_defaults_fill_in():
    old = model({"w": ["first"], "time": 3})
    new = rtl({"w": ["third", "third"], "dtype": ["fp16", "fp8"], "time": [2, 1]}, key=["w", "dtype"])
    result = compared(old, new, aliases={"w": {"first": "second", "second": "third"}}, key_defaults={"dtype": "fp16"})
    assert (result.metrics["time"].mape, result.metrics["time"].only_measured) == (50, 1)


@pytest.mark.parametrize(
    ("factor", "words"),
    [(1, "not copies"), (1000, "near 1,000"), (0.0007, "near 1,000"), (1 / 32, "per warp"), (1.3, None), (3, None)],
)
def test_telltale_ratios(factor, words):
    values = np.array([1.0, 2, 3])
    warnings = compared(model({**ABC, "time": values * factor}), rtl({**ABC, "time": values})).warnings
    assert words in warnings[0] if words else not warnings


def test_stated_differences_are_shown():
    predicted = model({**ABC, "time": 1}, revision="A", clock_hz=1e9, tags={"cache": "warm"}, config={"l2": "1M"})
    measured = rtl({**ABC, "time": 2}, revision="B", clock_hz=8e8, tags={"cache": "cold"}, config={"l2": "2M"})
    assert compared(predicted, measured).warnings == [
        "'model' and 'rtl' differ in revision: A against B, clock: 1 GHz against 800 MHz, "
        "tag cache: warm against cold, config l2: 1M against 2M."
    ]


def test_unlike_designs_need_permission():
    runs = model({**ABC, "time": 1}, design="2060"), rtl({**ABC, "time": 2}, design="2080")
    with pytest.raises(IncomparableError, match="--allow-mismatch"):
        compared(*runs)
    assert "design: 2060 against 2080" in compared(*runs, allow_mismatch=True).warnings[0]


def test_swapped_runs_are_noticed():
    assert "swapped" in compared(rtl({**ABC, "time": 1}), model({**ABC, "time": 2})).warnings[0]


@pytest.mark.parametrize(
    ("own", "other", "given", "bias", "words"),
    [
        (1e9, None, None, 0, "at 1 GHz, the clock of 'model'"),
        (None, 2e9, None, -50, "at 2 GHz, the clock of 'rtl'"),
        (1e9, None, 5e8, 100, "at 500 MHz, the clock given"),
    ],
)
@pytest.mark.parametrize("metric", ["time", "cycles"])
def test_cycles_meet_time_through_a_named_clock(own, other, given, bias, words, metric):
    predicted = model({**ABC, "cycles": 1000}, metrics=["cycles"], clock_hz=own)
    result = compared(predicted, rtl({**ABC, "time": 1e-6}, clock_hz=other), metrics=[metric], clock_hz=given)
    assert result.metrics[metric].bias == pytest.approx(bias, abs=1e-9)
    assert any(words in warning for warning in result.warnings)


def test_each_run_is_converted_at_its_own_clock():
    runs = model({**ABC, "cycles": 1000}, metrics=["cycles"], clock_hz=1e9), rtl({**ABC, "time": 1e-6}, clock_hz=2e9)
    metrics = compared(*runs, metrics=["time", "cycles"]).metrics
    assert (metrics["time"].bias, metrics["cycles"].bias) == pytest.approx((0, -50), abs=1e-9)


def test_cycles_do_not_meet_time_without_a_clock():
    with pytest.raises(IncomparableError, match="--clock"):
        compared(model({**ABC, "cycles": 1000}, metrics=["cycles"]), rtl({**ABC, "time": 1e-6}))


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [(Metric(scope="warp"), Metric(scope="thread"), "per warp"), (Metric(unit="B/s"), Metric(), "no stated unit")],
)
def test_unlike_counts_are_never_compared(left, right, words):
    columns = {**ABC, "time": [1, 2, 3], "x": 1}
    runs = model(columns, metrics={"time": Metric(), "x": left}), rtl(columns, metrics={"time": Metric(), "x": right})
    assert list(compared(*runs).metrics) == ["time"]
    assert words in compared(*runs).warnings[-1]
    with pytest.raises(IncomparableError, match=words):
        compared(*runs, metrics=["x"])


def test_counters_that_differ_only_in_case_keep_their_own_scores():
    metrics = ["Miss", "miss"]
    ours, theirs = (ABC | {"Miss": own, "miss": [100, 200, 300]} for own in ([1, 2, 3], [2, 4, 6]))
    found = compared(model(ours, metrics=metrics), rtl(theirs, metrics=metrics))
    assert {each.metric: each.score for each in found.scorecard} == {"Miss": 50, "miss": 0}


def test_of_very_many_counters_only_the_canonical_are_compared_unasked():
    columns = {"time": 1, **{f"counter{number}": 1 for number in range(60)}}
    runs = model({**ABC, **columns}, metrics=list(columns)), rtl({**ABC, **columns, "time": 2}, metrics=list(columns))
    assert (list(compared(*runs).metrics), "1 of the 61" in compared(*runs).warnings[0]) == (["time"], True)
    assert list(compared(*runs, metrics=["counter7"]).metrics) == ["counter7"]


def test_workloads_that_are_pooled_bear_the_name_of_their_group():
    predicted = model({"w": ["a", "a", "b", "b"], "size": [1, 2, 1, 2], "time": 2}, key=["w", "size"])
    time = compared(predicted, rtl({"w": ["a"], "time": 1}), on=["w"]).metrics["time"]
    assert [(miss.workload, miss.key) for miss in time.worst] == [("a", {"w": "a"})]
    assert time.unmatched.only_predicted == ["b"]
