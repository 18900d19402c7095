import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import numpy as np
import pytest

from silcorr import Workspace
from silcorr.baselines.gate.results import GateResult
from tests.baselines.cases import run_of
from tests.builders import make_run, store
from tests.servers import running

TRUTH = np.linspace(1, 4, 20)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """The baseline `main` of a model that is 10% too high, beside a better model and a worse."""
    workspace = Workspace(path := tmp_path_factory.mktemp("gate") / "silcorr.duckdb")
    models = {"good": 1.1, "better": 1.02, "worse": 1.2}
    store(workspace, run_of("rtl", TRUTH, "rtl"), *(run_of(n, TRUTH * k, version=n) for n, k in models.items()))
    workspace.pin("main", "good", "rtl", author="ci", reason="first")
    return path


@pytest.fixture
def pinned(database):
    return Workspace(shutil.copy(database, "."))


def test_a_report_gives_a_finding_once_while_the_json_also_warns_of_it(cli, pinned, write):
    write("silcorr.toml", "[gate]\nmape_rise = 50\ntotal_error_rise = 50\ntolerance = '1%'\n")
    result = cli("gate main worse rtl --output gate.md --json").json
    (finding,) = result["findings"]
    assert [finding["message"] in warning for warning in result["restated"]] == [True]
    assert result["restated"][0] in result["warnings"]
    assert Path("gate.md").read_text().replace("\\", "").count(finding["message"]) == 1


def test_exit_status_follows_the_verdict(cli, pinned):
    assert cli("gate main good rtl").out.startswith("PASS. Cause: none.")
    assert cli("gate main worse rtl", status=1).out.startswith("FAIL on mape_rise, total_error_rise. Cause: model.")
    assert "no baseline named 'mian'. Choose from: main" in cli("gate mian worse rtl", status=2).err
    assert "no pinned metric named 'energy'" in cli("gate main worse rtl --metric energy", status=2).err


def test_a_verdict_that_noise_leaves_unproven_exits_with_1(cli, workspace, write):
    noisy = TRUTH * np.random.default_rng(0).lognormal(0, 0.3, (2, 3, 20))
    store(workspace, run_of("model", TRUTH), *(run_of(f"n{n}", values, "silicon") for n, values in enumerate(noisy)))
    workspace.pin("main", "model", "n0")
    assert cli("gate main model n1", status=1).out.startswith("UNPROVEN on mape_rise")
    assert workspace.status().designs[0].state == "unproven"
    write("silcorr.toml", "[gate]\nallow_unproven = true")
    assert cli("gate main model n1").out.startswith("PASS with")


def test_the_policy_comes_from_the_settings(cli, pinned, write):
    write("silcorr.toml", "[gate]\nmape_rise = 11\ntotal_error_rise = 11\n")
    assert "The error of 20 of 20 workloads grew" in cli("gate main worse rtl").err
    cli("gate main worse rtl --strict", status=1)
    write("silcorr.toml", '[compare]\ntolerance = "11%"\n[gate]\nmape_rise = 11\ntotal_error_rise = 11\n')
    cli("gate main worse rtl --strict")
    write("silcorr.toml", '[gate.metrics.time]\ntolerance = "15%"')
    assert cli("baseline pin main good rtl --json").json["baseline"]["metrics"]["time"]["within_tolerance"] == 100


def test_the_printed_command_pins_an_improvement(cli, pinned):
    command = next(line for line in cli("gate main better rtl").out.splitlines() if line.startswith("silcorr"))
    cli(command.removeprefix("silcorr"))
    cli("gate main good rtl", status=1)


def test_a_baseline_keeps_who_moved_it_and_why(cli, pinned, monkeypatch):
    monkeypatch.setenv("SILCORR_AUTHOR", "release-job")
    assert "It was good against rtl." in cli("baseline pin main better source=rtl --reason 'new cache model'").out
    cli("baseline pin other worse rtl --author me")
    history = cli("baseline show main --json").json["history"]
    assert [(pin["number"], pin["predicted"]["name"], pin["author"], pin["reason"]) for pin in history] == [
        (1, "good", "ci", "first"),
        (2, "better", "release-job", "new cache model"),
    ]
    assert [(pin["name"], pin["number"]) for pin in cli("baseline list --json").json["baselines"]] == [
        ("main", 2),
        ("other", 1),
    ]
    assert "new cache model" in cli("baseline list").out
    assert "first" in cli("baseline show main").out
    assert list(pinned.sql("SELECT author FROM pins ORDER BY pinned_at")["author"]) == ["ci", "release-job", "me"]


def test_verdicts_are_recorded_unless_asked_not_to(cli, pinned):
    result = pinned.gate("main", "worse", "rtl")
    assert cli("gate main better rtl --no-record --json").json["night"] is None
    assert pinned.verdict(result.night) == result == GateResult.model_validate_json(result.model_dump_json())
    assert [(night["kind"], night["verdict"]) for night in cli("baseline log --json").json["nights"]] == [
        ("pin", None),
        ("gate", "fail"),
    ]
    assert "pinned" not in cli("baseline log main --last 1").out
    assert "No nights" in cli("baseline log --design other").out
    rows = pinned.sql("SELECT predicted, cause, round(mape, 6) FROM nights WHERE verdict = 'fail' AND metric = 'time'")
    assert rows.to_numpy().tolist() == [["worse", "model", 20]]


def test_runs_that_were_gated_before_are_named_as_such(cli, pinned):
    assert "not new" not in cli("gate main better rtl").err
    assert "first recorded as night 2" in cli("gate main better rtl").err


def test_files_can_be_pinned_and_gated(cli, write):
    write("rtl.csv", "kernel,cycles\na,100\nb,200\n")
    write("model.csv", "kernel,cycles\na,101\nb,203\n")
    assert "stored as run 'main.1.predicted'" in cli("baseline pin main model.csv rtl.csv").err
    write("model.csv", "kernel,cycles\nb,260\na,101\n")
    assert cli("gate main model.csv rtl.csv --json", status=1).json["cause"] == "model"
    assert [point["mape"] for point in cli("trend --json").json["series"][0]["points"]] == pytest.approx([1.25, 15.5])
    assert len(cli("runs --json").json["runs"]) == 2


def test_a_baseline_remembers_how_its_runs_were_paired(cli, workspace):
    columns = {"w": ["a"], "seed": [1], "cycles": [1e9], "energy": [1.0]}
    model = make_run("model", columns, key=["w", "seed"], metrics=["cycles", "energy"], design="a")
    board = make_run("board", {"w": ["a"], "time": [1.0], "energy": [1.0]}, metrics=["time", "energy"], design="b")
    store(workspace, model, board)
    options = "--metric time --on w --clock '1 GHz' --allow-mismatch"
    cli(f"baseline pin main model board {options}")
    result = cli("gate main model board --json").json
    assert (list(result["metrics"]), result["pin_command"]) == (
        ["time"],
        f"silcorr baseline pin main model board {options}",
    )
    assert cli("gate main model board --clock 2GHz --json").json["metrics"]["time"]["after"]["bias"] == -50


def test_a_pin_that_checks_less_says_so(cli, pinned):
    store(pinned, run_of("partial", TRUTH[:5]))
    assert "had 20 pairs of time, and now has 5" in cli("baseline pin main partial rtl").err


def test_a_baselines_correction_is_applied_to_new_predictions(cli, pinned):
    pinned.fit("good", "rtl", name="fix", method="scale")
    pinned.apply("fix", "good", run="fixed")
    assert "does not include" in cli("gate main fixed rtl", status=2).err
    cli("gate main better rtl")
    for predicted in ("good --correction fix", "fixed"):
        assert pinned.baseline("main").baseline.correction is None
        assert "accuracy is flattered" in cli(f"baseline pin main {predicted} rtl").err
        result = cli("gate main better rtl --json", status=1).json
        assert result["metrics"]["time"]["after"]["bias"] == pytest.approx(100 * (1.02 / 1.1 - 1))
        assert "--correction fix@1" in result["pin_command"]
        assert cli("gate main fixed rtl --json").json["cause"] == "none"
        assert "no longer includes 'fix'" in cli("baseline pin main good rtl").err


def test_recorded_nights_show_the_noise_until_they_are_withdrawn(cli, workspace, write):
    noisy = TRUTH * np.random.default_rng(0).lognormal(0, 0.05, (8, 20))
    store(workspace, run_of("model", TRUTH), *(run_of(f"n{n}", values, "silicon") for n, values in enumerate(noisy)))
    workspace.pin("main", "model", "n0")
    verdicts = [workspace.gate("main", "model", f"n{n}", strict=True).verdict for n in (1, 2, 3, 4, 5, 6, 1)]
    assert verdicts == ["fail"] * 5 + ["pass", "fail"]  # gated again, a pair has the past that it had
    cli("gate main model n7 --strict --no-record")
    cli("--settings", write("short.toml", "[gate]\nhistory = 0"), "gate", "main", "model", "n7", "--strict", status=1)
    for name in ("n2", "n3"):
        workspace.withdraw(name, reason="fan failure")
    cli("gate main model n7 --strict", status=1)


def test_junit_and_markdown_keep_users_text_as_text(cli, workspace, write):
    name = "<b>a|b</b> & \x01]]>"
    runs = {"rtl": [1, 1, 1], "old": [1, 1, 1], "new": [2, 1.5, np.nan]}
    store(workspace, *(make_run(run, {"w": [name, "x", "y"], "time": values}) for run, values in runs.items()))
    workspace.pin("main", "old", "rtl")
    write("silcorr.toml", '[[gate.waivers]]\nworkloads = ["y"]\nreason = "<i>why</i>"\nexpires = 2999-01-01')
    cli("gate main new rtl --junit out/gate.xml --markdown out/summary --output out/gate.html", status=1)
    (suite,) = ElementTree.parse("out/gate.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["4", "2", "0", "1"]
    assert {case.get("name"): [part.tag for part in case] for case in suite.iter("testcase")} == {
        "missing (time)": ["skipped", "system-out"],
        "mape_rise (time)": ["failure"],
        "total_error_rise (time)": ["failure"],
        "workload_error (time)": ["system-out"],
    }
    assert "Workloads: <b>a|b</b> & \\u0001]]>, x." in suite.find("*/failure").text
    markdown = Path("out/summary").read_text()
    assert markdown.startswith("# Gate main: fail")
    assert "| &lt;b&gt;a\\|b&lt;/b&gt;" in markdown
    assert "<i>" not in markdown + Path("out/gate.html").read_text()


def test_a_server_judges_by_the_clients_policy(database, write):
    write("silcorr.toml", '[[gate.waivers]]\nwhere = "size >= 0"\nreason = "known"\nexpires = 2999-01-01')
    with running(shutil.copy(database, "team.duckdb")) as server:
        remote = server.workspace
        result = remote.gate("main", "worse", "rtl")
        assert (result.verdict, result.findings[0].severity) == ("pass", "waived")
        assert remote.pin("main", "worse", "rtl").baseline.number == 2
        assert [point.verdict for point in remote.trend().series[0].points] == [None, "pass"]


@pytest.mark.closes_database
def test_a_night_in_a_newer_format_is_refused(cli, pinned):
    with duckdb.connect("silcorr.duckdb") as connection:
        connection.execute("UPDATE store.nights SET format_version = 2")
    assert "Upgrade silcorr" in cli("gate main good rtl", status=2).err


def test_llmservingsim_regresses_at_version_4(cli, shared):
    folder = shared / "data/llmservingsim"
    key = shlex.quote("request=replace(request_id, 'bench-', '')")
    cli(
        f"ingest --run gpu --source silicon --metric 'time:s=first_token_ts - queued_ts' --key {key}",
        folder / "requests.jsonl",
    )
    for version in (1, 2, 3, 4):
        options = f"--run v{version} --source model --key 'request=request id' --metric time:ns=TTFT"
        cli(f"ingest {options}", folder / f"sim_v{version}.csv")
    outcomes = []
    for version, status in ((2, 0), (3, 0), (4, 1)):
        cli(f"baseline pin main v{version - 1} gpu")
        result = cli(f"gate main v{version} gpu --json", status=status).json
        outcomes.append((result["verdict"], result["cause"], len(result["findings"][-1]["workloads"])))
    assert outcomes == [("pass", "model", 71), ("pass", "model", 5), ("fail", "model", 115)]


def test_a_new_library_on_h200_is_the_references_change(workspace, shared):
    options = {"key": ["m", "n", "k"], "where": "gemm_dtype = 'bfloat16'"}
    old, new = (shared / f"data/gpu-gemm/h200_{release}.parquet" for release in ("rc10", "rc20"))
    roofline = "time:s=greatest(2.0 * m * n * k / 989e12, 2.0 * (m * k + k * n + m * n) / 4.8e12)"
    workspace.ingest(old, run="roofline", source="model", metric=roofline, **options)
    for run, path in (("rc10", old), ("rc20", new)):
        workspace.ingest(path, run=run, source="silicon", metric="time:ms=latency", **options)
    workspace.pin("main", "roofline", "rc10")
    result = workspace.gate("main", "roofline", "rc20")
    change = result.metrics["time"]
    assert (result.cause, change.model.part, change.after.mape) == ("reference", 0, pytest.approx(50.42, abs=0.005))


def test_mgpusim_moved_on_both_sides(cli, shared):
    folder = shared / "data/mgpusim"
    cli("baseline pin main", folder / "sim_results_m5.csv", folder / "mi300a_120cu.csv")
    result = cli("gate main --json", folder / "sim_results_m9.1.csv", folder / "mi300a.csv", status=1).json
    assert (result["cause"], result["findings"][0]["rule"], result["metrics"]["time"]["missing"]) == (
        "both",
        "missing",
        20,
    )


def test_one_stale_run_fails_the_age_limit_unless_it_is_the_pinned_measurement():
    Path("silcorr.toml").write_text("[gate]\nmax_age_hours = 30\n")
    workspace, old = Workspace(), {"at": "2020-01-01"}
    predicted = [run_of("stale-model", [1.0, 2.0], **old), run_of("model", [1.0, 2.0])]
    store(workspace, *predicted, *(run_of(name, [1.1, 2.1], "rtl", **old) for name in ("pinned-rtl", "stale-rtl")))
    store(workspace, run_of("rtl", [1.1, 2.1], "rtl"))
    workspace.pin("main", "stale-model", "pinned-rtl")
    pairs = [("model", "rtl"), ("model", "pinned-rtl"), ("model", "stale-rtl"), ("stale-model", "rtl")]
    assert [workspace.gate("main", *pair).verdict for pair in pairs] == ["pass", "pass", "fail", "fail"]
