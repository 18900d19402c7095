import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

from silcorr.baselines.signoff.proof import ClassPairs
from silcorr.correlate.analysis.accuracy import Tolerance

SIZES = {"good": 40, "bad": 40, "near": 12, "few": 3, "absent": 4, "unseen": 6}
ERRORS = {"good": 0.01, "bad": 0.2, "near": 0.045}
ASK = "signoff model.csv rtl.csv --by kind --target 'mape <= 5'"


@pytest.fixture
def tables(workspace):
    random = np.random.default_rng(1)
    kinds = pd.Series([kind for kind, count in SIZES.items() for _ in range(count)])
    keys = pd.DataFrame({"kind": kinds, "size": np.arange(len(kinds)) + 1})
    rtl = keys.assign(cycles=np.round(random.uniform(1e4, 2e4, len(keys))))
    errors = kinds.map(ERRORS).fillna(0.01) * random.uniform(0.3, 1.7, len(keys))
    tables = {"model": keys.assign(cycles=np.round(rtl.cycles * (1 + errors)))[kinds != "absent"]}
    tables["rtl"] = rtl[kinds != "unseen"]
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    return tables


def by_value(outcome):
    return {each["value"]: each for each in outcome.json["classes"]}


def test_each_class_gets_its_verdict_and_its_share(cli, tables):
    found = by_value(cli(f"{ASK} --json", status=1))
    assert {value: each["verdict"] for value, each in found.items()} == {
        "good": "pass",
        "bad": "fail",
        "near": "unproven",
        "few": "unproven",
        "absent": "unmodelled",
        "unseen": "unproven",
    }
    shares = 100 * tables["rtl"].groupby("kind").cycles.sum() / tables["rtl"].cycles.sum()
    assert {value: each["share"] for value, each in found.items()} == pytest.approx({**shares, "unseen": 0})
    assert (found["absent"]["unmodelled"], found["unseen"]["unmeasured"], found["few"]["more"]) == (4, 6, 7)
    (proof,) = found["near"]["targets"]
    assert proof["low"] < 5 < proof["high"]


def test_it_passes_only_when_every_class_passes_or_is_waived(cli, write, tables):
    waivers = " ".join(f"--waive '{kind}=not this release'" for kind in SIZES if kind not in ("good", "bad"))
    assert "NOT SIGNED OFF" in cli(f"{ASK} {waivers}", status=1).out
    assert "not this release" in cli(f"{ASK} {waivers} --waive kind:bad=known").out
    assert "kind:bad" in cli(f"{ASK} --waive bda=known", status=2).err
    suite = "[suites.s]\nwhere = \"kind in ('good', 'bad')\"\nby = 'kind'\ntargets = ['mape <= 5']\n"
    for year, status in ((2099, 0), (2020, 1)):
        write("silcorr.toml", f"{suite}waivers = [{{ value = 'bad', reason = 'known', expires = {year}-01-01 }}]")
        assert ("expired" in cli("signoff model.csv rtl.csv --suite s", status=status).err) == bool(status)


@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [("model", "FAILED", "unmodelled"), ("rtl", "FAILED", "unproven"), ("rtl", 0, "unproven")],
)
def test_one_lost_result_keeps_a_class_from_passing(cli, tables, name, value, verdict):
    table = tables[name].astype({"cycles": object})
    table.loc[0, "cycles"] = value
    table.to_csv(f"{name}.csv", index=False)
    assert by_value(cli(f"{ASK} --json", status=1))["good"]["verdict"] == verdict


def test_a_corrected_run_is_judged_on_what_did_not_train_it(cli, workspace, tables):
    workspace.ingest("model.csv", run="model", source="model")
    workspace.fit("model", "rtl.csv", name="fix", method="scale", where="kind = 'good' and size <= 37")
    workspace.apply("fix", "model", run="fixed")
    good = by_value(cli("signoff fixed rtl.csv --by kind --target 'mape <= 5' --json", status=1))["good"]
    assert (good["verdict"], good["pairs"], good["trained_on"]) == ("unproven", 3, 37)


def test_the_record_holds_gaps_owners_and_hashes_on_two_pages(cli, workspace, tables, browser, tmp_path):
    assert cli(f"{ASK} --json", status=1).json["gaps"] is None
    workspace.update_worklist("model.csv", "rtl.csv")
    workspace.assign_gap("G1", "ann")
    result = cli(f"{ASK} --output record.xlsx --json", status=1).json
    cells = {cell for sheet in openpyxl.load_workbook("record.xlsx") for row in sheet.values for cell in row}
    assert {"G1", "ann", "unmodelled", result["measured"]["files"][0]["sha256"]} <= cells
    cli(f"{ASK} --target 'abs(bias) < 3' --output record.html", status=1)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "record.html").as_uri())
        assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 2


@pytest.mark.parametrize("target", ["max_ape <= 9", "pearson > 0.9", "mape = 5"])
def test_a_target_that_no_sample_proves_is_refused(cli, tables, target):
    assert "p95_ape" in cli("signoff model.csv rtl.csv --target", target, status=2).err


def evidence(errors, families=None):
    return ClassPairs(
        100 + errors, np.full(len(errors), 100.0), np.arange(len(errors)) if families is None else families, Tolerance()
    )


def test_shares_and_quantiles_agree_with_scipy():
    errors = np.random.default_rng(0).normal(0, 4, 200)
    share = evidence(errors).prove("within_tolerance >= 50")
    exact = stats.binomtest(int((np.abs(errors) <= 5).sum()), 200).proportion_ci()
    assert (share.low, share.high) == pytest.approx(100 * np.array(exact))
    for figure, part in (("median_ape", 0.5), ("p95_ape", 0.95)):
        proof = evidence(errors).prove(f"{figure} <= 50")
        assert (proof.low, proof.high) == pytest.approx(
            stats.quantile_test(np.abs(errors), p=part).confidence_interval()
        )


def test_negative_values_have_no_score_to_prove():
    measured = -np.arange(100.0, 140)
    predicted = measured * np.random.default_rng(0).normal(1.01, 0.01, 40)
    proof = ClassPairs(predicted, measured, np.arange(40), Tolerance()).prove("abs(geomean_error) < 5")
    assert (proof.verdict, proof.figure, proof.high) == ("unproven", None, None)


def test_copies_prove_no_more_than_their_originals():
    errors = np.random.default_rng(0).normal(0, 2, 10)
    assert evidence(np.repeat(errors, 20)).prove("p95_ape <= 9").verdict == "pass"
    proof = evidence(np.repeat(errors, 20), np.repeat(np.arange(10), 20)).prove("p95_ape <= 9")
    assert (proof.verdict, proof.high) == ("unproven", None)


def test_the_advised_number_of_measurements_settles_it():
    random = np.random.default_rng(2)
    errors = random.normal(0, 5, 30)
    errors *= 4.4 / np.abs(errors).mean()
    proof = evidence(errors).prove("mape <= 5")
    assert proof.verdict == "unproven"
    assert evidence(np.tile(errors, -(-proof.more // 30) + 1)).prove("mape <= 5").verdict == "pass"
    assert evidence(np.tile(errors, 2)).prove("mape <= 5").verdict == "unproven"


def test_a_total_that_two_long_workloads_make_is_as_uncertain_as_they_are():
    """They agree by chance, while the errors at large spread by 10%."""
    errors, measured = (
        np.append(np.random.default_rng(0).normal(0, 0.1, 30), [0, 0]),
        np.append(np.ones(30), [500, 500]),
    )
    proof = ClassPairs(measured * (1 + errors), measured, np.arange(32), Tolerance()).prove("abs(total_error) <= 5")
    assert (proof.verdict, proof.high > 10) == ("unproven", True)
