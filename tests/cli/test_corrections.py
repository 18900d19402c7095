import json
from pathlib import Path

import duckdb
import numpy as np
import pytest

from silcorr.correlate.analysis.corrections.methods import METHODS
from silcorr.correlate.analysis.corrections.protocol import CorrectionModel
from silcorr.correlate.data.run import CorrectionRef
from tests.builders import make_run, store
from tests.correlate.analysis.corrections.planted import measured_run, model_run, noise, shapes

FIT = "fit model early --name c --method scale --json"


@pytest.fixture
def frame(workspace):
    """A model of 100 workloads, of which `early` measures the first 60 and `rtl` all."""
    frame = shapes(100)
    measured = frame["predicted"] * 1.5 * frame["k"] ** 0.05 * noise(100)
    runs = measured_run(frame[:60], measured[:60], "early", revision="A"), measured_run(frame, measured)
    store(workspace, model_run(frame, version="1"), *runs)
    return frame.assign(measured=measured)


def test_fit_apply_and_compare_give_the_unseen_workloads_apart(cli, workspace, frame):
    fitted = cli(FIT).json
    assert fitted["raw"]["mape"] == pytest.approx(cli("compare model early --json").json["metrics"]["time"]["mape"])
    assert fitted["validated"]["mape"] < fitted["raw"]["mape"] / 5
    assert "Corrected by c@1 (scale)" in cli("apply c model --run fixed").out
    rows = workspace.export("fixed")
    assert rows["value"].to_numpy() == pytest.approx(fitted["coefficients"][0]["value"] * frame["predicted"].to_numpy())
    unseen, rows, frame = cli("compare fixed rtl --json").json["unseen"], rows[60:], frame[60:]
    assert (unseen["pairs"], unseen["trained_on"]) == (40, 60)
    assert unseen["mape"] == pytest.approx(100 * (rows["value"] / frame["measured"] - 1).abs().mean())
    assert unseen["raw"]["mape"] == pytest.approx(100 * (frame["predicted"] / frame["measured"] - 1).abs().mean())
    assert unseen["interval_coverage"] == 100 * frame["measured"].between(rows["low"], rows["high"]).mean()
    shown = cli("compare fixed rtl")
    assert "Unseen workloads, which did not train c@1" in shown.out
    assert "60 of 100 workloads were in the training of c@1" in shown.err
    assert "60 of 100 workloads were in the training of c@1" in cli("report fixed rtl --output r.md").err
    assert "Unseen workloads, which did not train" in Path("r.md").read_text()
    assert "None is unseen" in cli("compare fixed early").err


def test_a_corrected_run_on_new_workloads_alone_gets_no_warning(cli, workspace, frame):
    store(workspace, measured_run(frame[60:], frame["measured"][60:], "late"))
    cli(FIT)
    cli("apply c model --run fixed")
    assert cli("compare fixed late --json").json["warnings"] == []


def test_a_run_whose_correction_is_stored_elsewhere_is_doubted(cli, workspace, frame):
    store(workspace, model_run(frame, "alien", correction=CorrectionRef(name="x", version=2)))
    assert "corrected by x@2, which is not stored here" in cli("compare alien rtl").err


def test_versions_are_kept_listed_and_chosen(cli, workspace, frame):
    receipts = [cli(command).json for command in (FIT, FIT, FIT.replace("scale", "none"))]
    assert [(r["version"], r["created"]) for r in receipts] == [(1, True), (1, False), (2, True)]
    assert workspace.corrections()["method"].tolist() == ["scale", "none"]
    assert workspace.sql("SELECT max(version) AS latest FROM corrections")["latest"][0] == 2
    assert "c@2" in cli("corrections list").out
    assert cli("corrections show c@1 --json").json["validated"] == receipts[0]["validated"]
    assert cli("apply c model --run latest --json").json["method"] == "none"
    assert cli("apply c@1 model --run first --json").json["method"] == "scale"
    assert cli("apply c@1 model --run first --json").json["created"] is False
    assert "has no version '3'. It has 2, 1." in cli("apply c@3 model --run x", status=2).err


@pytest.mark.closes_database
def test_a_newer_format_is_refused(cli, frame):
    cli(FIT)
    with duckdb.connect("silcorr.duckdb") as connection:
        connection.execute("UPDATE store.corrections SET format_version = 2")
    assert "Upgrade silcorr" in cli("apply c model --run fixed", status=2).err


def test_another_version_or_revision_warns(cli, workspace, frame):
    known = frame[:60].drop(columns="measured")
    same, other = (
        model_run(known, "same", version="1", tags={"night": "2"}),
        model_run(known, "other", version="2", revision="B"),
    )
    store(workspace, same, other, measured_run(known, frame["measured"][:60], "respun", revision="B"))
    cli(FIT)
    assert cli("apply c same --run a --json").json["warnings"] == []
    assert "in version: 1 against 2, revision: A against B." in cli("apply c other --run b").err
    assert "c@1 was fitted to 'early', unlike 'respun' in revision: A against B." in cli("compare a respun").err


def test_cycles_are_corrected_against_time_through_the_clock(cli, workspace):
    cycles, names = np.arange(1, 21) * 1000.0, [f"w{number}" for number in range(20)]
    model = make_run("model", {"w": names, "cycles": cycles}, metrics=["cycles"], clock_hz=1e9)
    store(workspace, model, make_run("chip", {"w": names, "time": (2 * cycles + 500) / 1e9}, source="silicon"))
    fitted = cli("fit model chip --name c --method affine --json").json
    assert (fitted["metric"], fitted["formula"]) == ("cycles", "500 + 2 * predicted")
    cli("apply c model --run fixed")
    compared = cli("compare fixed chip --json").json
    assert (compared["metrics"]["time"]["mape"], compared["unseen"]["trained_on"]) == (pytest.approx(0, abs=1e-6), 20)


def test_stages_are_found_by_name_or_given_as_terms(cli, workspace):
    frame = shapes(60).assign(
        **{"stage.a": lambda f: f["m"], "stage.b": lambda f: f["n"], "time": lambda f: f[["m", "n"]].max(axis=1)}
    )
    seconds = {name: {"unit": "s"} for name in ("time", "stage.a", "stage.b")}
    model = make_run("model", frame, features=["m", "n"], metrics=seconds)
    store(workspace, model, measured_run(frame, np.maximum(2 * frame["m"], 3 * frame["n"])))
    for terms, names in (("", ["stage.a", "stage.b"]), ("--term m --term n", ["m", "n"])):
        found = cli(f"fit model rtl --name c --method per-stage --json {terms}").json["coefficients"][:2]
        assert [(each["name"], round(each["value"], 3)) for each in found] == list(zip(names, (2, 3), strict=True))


def test_options_reach_the_fit(cli, write, frame):
    write("silcorr.toml", '[features]\nwide = "n > m"\nband = "floor(log2(k))"\n')
    fitted = cli(f"{FIT} --per wide --group band --ignore dtype --tolerance 50% --seed 3").json
    assert (list(fitted["classes"]), fitted["groups"], fitted["seed"]) == (["0", "1"], 7, 3)
    assert fitted["validated"]["within_tolerance"] == 100
    assert {"feature": "dtype", "reason": "ignored"} in fitted["dropped"]
    assert "any other" in cli("corrections show c").out


def test_auto_is_the_same_in_worker_processes(cli, frame):
    assert cli("fit model early --name c --json").json["method"] == "log-linear"
    assert "Already stored as c@1" in cli("fit model early --name c --workers 2").out


def test_files_need_no_ingest(cli, write):
    for name, factor in (("model.csv", 1), ("chip.csv", 2)):
        write(name, "kernel,time_us\n" + "".join(f"k{size},{size * factor}\n" for size in range(1, 21)))
    assert cli("fit model.csv chip.csv --name c --method scale --json").json["formula"] == "2 * predicted"
    cli("apply c model.csv --run fixed")
    assert cli("compare fixed chip.csv --json").json["unseen"]["trained_on"] == 20


def test_a_plug_in_method_is_fitted_stored_and_applied(cli, workspace, frame, monkeypatch):
    class Constant:
        name = "constant"

        def fit(self, inputs, measured, seed):
            return CorrectionModel(formula=str(measured.max()), parameters={"value": measured.max()})

        def predict(self, model, inputs):
            return np.full(len(inputs), model.parameters["value"])

    monkeypatch.setitem(METHODS._plugins, "constant", Constant())
    cli("fit model rtl --name c --method constant")
    cli("apply c model --run fixed")
    assert workspace.export("fixed")["value"].to_numpy() == pytest.approx(frame["measured"].max())


def test_show_and_export_write_files(cli, frame):
    formula = cli("fit model rtl --name c --method loglinear --json").json["formula"]
    assert "95% interval" in cli("corrections show c --output c.html").out
    assert all(title in Path("c.html").read_text() for title in ("Raw against corrected", "SHAP dependence"))
    cli("corrections export c --output c.json")
    assert json.loads(Path("c.json").read_text()) == cli("corrections export c").json
    assert cli("corrections export c").json["model"]["formula"] == formula


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit model rtl --name a@1", "a correction's name has no @"),
        ("fit model rtl --name c --method forest", "There is no method named 'forest'"),
        ("fit model rtl --name c --group layer", "There is no feature named 'layer'"),
        ("fit model rtl --name c --per layer", "named 'layer'"),
        ("fit model rtl --name c --per k --ignore k", "'k' is dropped from the inputs (ignored)"),
        ("fit model rtl --name c --tolerance 3cycles", "does not suit time"),
        ("apply c model --run fixed", "There is no correction named 'c'"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(cli, frame, command, message):
    assert message in cli(command, status=2).err
    assert "No corrections" in cli("corrections list").out
