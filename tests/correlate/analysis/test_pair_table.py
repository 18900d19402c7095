"""The table of pairs, against the same questions put to a frame."""

import numpy as np
import pandas as pd
import pytest

from silcorr.correlate.analysis.classes import classes_of
from silcorr.correlate.analysis.comparison import CompareOptions, summarise
from silcorr.correlate.analysis.pair_table import PairQuery, PairTable
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.pairing import pair
from tests.builders import make_run

RANDOM, COUNT = np.random.default_rng(0), 1_500
FRAME = pd.DataFrame(
    {
        "op": RANDOM.choice(["Gemm", "conv"], COUNT),
        "size": RANDOM.permutation(COUNT),
        "id": [f"k{n}" for n in range(COUNT)],
        "depth": RANDOM.integers(40, size=COUNT),
        "ratio": RANDOM.random(COUNT),
        "dtype": RANDOM.choice(["fp8", "bf16", None], COUNT),
        "predicted": RANDOM.lognormal(size=COUNT),
        "measured": RANDOM.lognormal(size=COUNT),
    }
).assign(
    error=lambda f: 100 * (f.predicted - f.measured) / f.measured,
    workload=lambda f: "op=" + f.op + ", size=" + f["size"].astype(str),
)


@pytest.fixture(scope="module")
def table():
    shape = {"key": ["op", "size"], "features": ["id", "depth", "ratio", "dtype"]}
    predicted = make_run("model", FRAME.assign(time=FRAME.predicted), **shape)
    measured = make_run("rtl", FRAME.assign(time=FRAME.measured)[::-1], source="rtl", **shape)
    return PairTable(pair(predicted, measured), Matching(), {"twice": "2 * size"})


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ({}, FRAME.index >= 0),
        ({"search": "GEMM, size=1"}, FRAME.workload.str.contains("Gemm, size=1")),
        ({"search": " 77  CONV"}, FRAME.workload.str.contains("conv.*77")),
        ({"rule": "size % 7 = 0 and op = 'conv'"}, (FRAME["size"] % 7 == 0) & (FRAME.op == "conv")),
        ({"rule": "twice < 100 and predicted > 1"}, (FRAME["size"] < 50) & (FRAME.predicted > 1)),
        ({"feature": "dtype"}, FRAME["dtype"].isna()),
        ({"feature": "DTYPE", "value": "fp8", "measured_from": 1}, (FRAME["dtype"] == "fp8") & (FRAME.measured >= 1)),
        ({"feature": "size", "value": "10 to 99"}, FRAME["size"].between(10, 99)),
        ({"measured_to": 1, "predicted_from": 0.5}, (FRAME.measured <= 1) & (FRAME.predicted >= 0.5)),
        ({"predicted_to": 0.5}, FRAME.predicted <= 0.5),
    ],
)
def test_filters(table, query, kept):
    found, expected = table.rows(PairQuery(**query, limit=None)), FRAME[kept]
    assert found.figures.workload.tolist() == expected.sort_values("error", key=abs)[::-1].workload.tolist()
    assert (found.matching, found.total) == (len(expected), COUNT)
    assert (found.mape, found.bias) == pytest.approx((expected.error.abs().mean(), expected.error.mean()))


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize("sort", ["workload", "predicted", "measured", "error"])
def test_sorts_and_pages(table, sort, ascending):
    found = table.rows(PairQuery(sort=sort, ascending=ascending, skip=700, limit=90))
    expected = FRAME.sort_values(["op", "size"] if sort == "workload" else sort, ascending=ascending)[700:790]
    pd.testing.assert_frame_equal(found.figures, expected[list(found.figures)].reset_index(drop=True))
    assert found.features["id"].tolist() == expected["id"].tolist()


@pytest.mark.parametrize(("feature", "total"), [("dtype", 3), ("depth", 40), ("ratio", 10), ("id", COUNT)])
def test_classes_are_ranked_and_each_opens_its_own_pairs(table, feature, total):
    ranked = table.classes(feature, 0, 12)
    assert (ranked.total, len(ranked.classes)) == (total, min(total, 12))
    assert [each.mape for each in ranked.classes] == sorted((each.mape for each in ranked.classes), reverse=True)
    assert table.classes(feature, 1, 1).classes == ranked.classes[1:2]
    for each in ranked.classes:
        found = table.rows(PairQuery(feature=feature, value=each.value))
        assert (found.matching, found.mape, found.bias) == pytest.approx((each.pairs, each.mape, each.bias))
        assert each.share == pytest.approx(100 * found.mape * found.matching / FRAME.error.abs().sum())


def test_a_reports_rounded_range_opens_all_of_its_pairs(table):
    for value, inside in classes_of("ratio", table.pairs.feature_text("ratio")):
        assert table.rows(PairQuery(feature="ratio", value=value)).matching == len(inside)


@pytest.mark.parametrize("feature", ["dtype", "depth", "ratio"])
def test_the_classes_are_those_of_a_comparison(table, feature):
    groups = summarise(table.pairs, CompareOptions(by=[feature])).by[feature]
    ranked = table.classes(feature, 0, COUNT).classes
    assert {each.value: each.mape for each in ranked} == pytest.approx({each.value: each.mape for each in groups})


def test_a_rule_may_name_a_metric_that_only_the_measured_run_has():
    predicted = make_run("model", {"w": list("abc"), "time": [1, 2, 3]})
    measured = make_run("rtl", {"w": list("cba"), "time": 2, "Fetch Wait": [5, 0, 1]}, metrics=["time", "Fetch Wait"])
    found = PairTable(pair(predicted, measured), Matching(), {}).rows(PairQuery(rule='"Fetch Wait" > 0'))
    assert sorted(found.figures.workload) == ["a", "c"]


def test_a_perfect_model_has_no_shares_of_error():
    runs = [make_run(name, {"w": list("ab"), "time": [1, 2]}) for name in ("model", "rtl")]
    ranked = PairTable(pair(*runs), Matching(), {}).classes("w", 0, 5)
    assert [(each.value, each.mape, each.share) for each in ranked.classes] == [("a", 0, None), ("b", 0, None)]
