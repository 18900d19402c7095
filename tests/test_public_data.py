"""The figures that ../shared/data/README.md states, through the command line."""

import pytest

GEMMINI_KEY = (
    "--key prob.C --key prob.K --key prob.N --key prob.P --key prob.Q --key prob.R --key prob.S --key prob.Hstride "
    "--key prob.Wstride --key mapping.mapping --key arch.mem1_entries --key arch.mem2_entries"
)
PERCENTAGES = ("mape", "median_ape", "p95_ape", "within_tolerance", "bias", "total_error")


def compare_gemmini(cli, path, predicted):
    cli(f"ingest --run rtl --source rtl {GEMMINI_KEY} --metric cycles=target.gemmini_cycle", path)
    cli(f"ingest --run model --source model {GEMMINI_KEY} --metric 'cycles={predicted}'", path)
    return cli("compare model rtl --json").json


@pytest.mark.parametrize(
    ("file", "predicted", "pairs", "percentages", "correlations"),
    [
        ("tuned", "target.cycle", 222, (26.06, 20.43, 66.96, 14.86, -24.09, -31.37), (0.8656, 0.9727, 0.8747)),
        (
            "random",
            "target.edp / target.energy * 1e6",
            1567,
            (61.15, 54.89, 98.18, 7.21, -29.59, -71.01),
            (0.2548, 0.8681, 0.6898),
        ),
    ],
)
def test_gemmini(cli, shared, file, predicted, pairs, percentages, correlations):
    comparison = compare_gemmini(cli, shared / f"data/gemmini/{file}.csv", predicted)
    cycles = comparison["metrics"]["cycles"]
    assert (cycles["pairs"], comparison["warnings"]) == (pairs, [])
    assert [cycles[name] for name in PERCENTAGES] == pytest.approx(percentages, abs=0.005)
    assert [cycles[name] for name in ("pearson", "spearman", "kendall")] == pytest.approx(correlations, abs=0.00005)


def test_gemmini_column_that_copies_the_measurement_is_named(cli, shared):
    comparison = compare_gemmini(cli, shared / "data/gemmini/random.csv", "target.cycle")
    assert "1,567 of 1,567 predictions of cycles are identical" in comparison["warnings"][0]


@pytest.mark.parametrize(
    ("version", "reference", "counts", "mape"),
    [
        ("m3", "mi300a_120cu", [33, 0, 406], 135.44),
        ("m4_final", "mi300a_120cu", [27, 0, 412], 76.07),
        ("m5", "mi300a_120cu", [42, 2, 397], 58.61),
        ("m9.1", "mi300a", [65, 0, 373], 54.91),
    ],
)
def test_mgpusim_needs_no_options(cli, shared, version, reference, counts, mape):
    files = (shared / "data/mgpusim" / f"{name}.csv" for name in (f"sim_results_{version}", reference))
    time = cli("compare --json", *files).json["metrics"]["time"]
    assert [time["pairs"], time["only_predicted"], time["only_measured"]] == counts
    assert time["mape"] == pytest.approx(mape, abs=0.005)


@pytest.mark.parametrize(
    ("version", "mape", "total"), [(1, 19.63, -2.92), (2, 19.07, -1.52), (3, 19.02, -2.55), (4, 20.76, -5.82)]
)
def test_llmservingsim(cli, shared, version, mape, total):
    folder = shared / "data/llmservingsim"
    cli(
        "ingest --run gpu --source silicon --metric 'time:s=first_token_ts - queued_ts' --key",
        "request=replace(request_id, 'bench-', '')",
        folder / "requests.jsonl",
    )
    cli(
        "ingest --run sim --source model --key 'request=request id' --metric time:ns=TTFT",
        folder / f"sim_v{version}.csv",
    )
    time = cli("compare sim gpu --json").json["metrics"]["time"]
    assert (time["pairs"], time["mape"], time["total_error"]) == pytest.approx((300, mape, total), abs=0.005)
