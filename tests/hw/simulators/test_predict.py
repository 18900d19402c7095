import json
from pathlib import Path

import pytest

from silcorr import Workspace

EACH = {"ingest": {"pattern": r"took (?P<cycles>\d+)"}}
GEM5 = """cat > "$1/stats.txt" <<END
---------- Begin Simulation Statistics ----------
simSeconds 0.00$2 # Number of seconds simulated (Second)
simInsts 1000 # Number of instructions simulated (Count)
system.cpu.numCycles $2 # Number of cpu cycles simulated (Cycle)
---------- End Simulation Statistics   ----------
END
echo "a, b" > "$1/config.txt"
"""


def test_a_batch_runs_once_and_the_run_records_its_setting(cli, core, calls, values):
    found = cli("predict sim w.csv --run p --set memory=100 --set mode=fast --version 7 --json").json
    assert values("p") == {"a": 600, "b": 200, "c": 1250}
    assert (found["processes"], found["totals"]["metrics"], calls()) == (1, {"cycles": 2050}, ["100 512 0.2 fast 4"])
    cli("predict sim w.csv --run q")
    differences = cli("compare p q --json").json["differences"]
    changed = {each["name"].split(".")[-1]: (each["left"], each["right"]) for each in differences}
    assert changed.items() >= {"memory": ("100", "60"), "mode": ("fast", "slow")}.items()
    assert "cache" not in changed


def test_with_reuse_only_what_is_new_is_simulated(cli, core, calls, write, values):
    cli("predict sim w.csv --run some --where 'work >= 100'")
    core(ingest={"key": ["name"], "metric": ["cycles=2 * cycles"]}, batch=1)
    found = cli("predict sim w.csv --run all --reuse --json").json
    assert (found["processes"], found["reused"], "Reused 2 of 3 results" in found["warnings"][0]) == (1, 2, True)
    assert values("all") == {"a": 1000, "b": 800, "c": 1640}
    write("w.csv", "stream,size,loads,work,name\n1,2048,20,50,c\n0,64,0,201,b\n")
    assert cli("predict sim w.csv --run edited --reuse --json").json["processes"] == 1
    assert (values("edited"), len(calls())) == ({"c": 1640, "b": 804}, 3)


def test_a_batch_can_be_split(cli, core, calls, values):
    core(batch=2)
    cli("predict sim w.csv --run p --workers 2")
    assert (len(calls()), values("p")) == (2, {"a": 500, "b": 400, "c": 820})


@pytest.mark.parametrize("edited", ["sim", "extra/cost", "traces/b", "own/b.txt", "core.cfg.in", "helper.sh", "ini"])
def test_a_changed_file_runs_again_what_depends_on_it(cli, declare, write, calls, edited):
    for name in ("extra/cost", "traces/a", "traces/b", "own/a.txt", "own/b.txt", "core.cfg.in", "helper.sh", "ini"):
        write(name, "1")
    write("w.csv", "name,trace\na,traces/a\nb,traces/b\n")
    files = {"inputs": ["extra", "own/{name}.*"], "templates": {"config": "core.cfg.in"}}
    declare("echo took 5", ["{trace}", "{config}", "helper.sh", "--with=ini"], **files, **EACH)
    cli("predict sim w.csv --run p --key name")
    Path(edited).touch()
    assert cli("predict sim w.csv --run q --key name --reuse --json").json["processes"] == 0
    write(edited, Path(edited).read_text() + "\n")
    assert cli("predict sim w.csv --run r --key name --reuse --json").json["processes"] == (1 if "/b" in edited else 2)


def test_an_unnamed_parameter_is_pointed_out(cli, declare, write):
    write("w.csv", "name\na\n")
    declare("echo took 5", ["{name}"], parameters={"width": 4}, **EACH)
    assert "never names them: width" in cli("predict sim w.csv --run p").err


def test_nothing_is_reused_unasked_so_any_change_shows(cli, declare, write, values, monkeypatch):
    write("w.csv", "name\na\n")
    declare("echo took $LATENCY", ["{name}"], **EACH)
    for latency in (100, 200):
        monkeypatch.setenv("LATENCY", str(latency))
        cli(f"predict sim w.csv --run at{latency}")
        assert values(f"at{latency}") == {"a": latency}


@pytest.mark.parametrize("edited", ["sim", "real", "lib/latency.py", "trace"])
def test_an_input_that_changes_midway_stores_nothing_and_spoils_no_result(cli, declare, write, values, edited):
    write("w.csv", "name,trace\na,trace\nb,trace\n")
    texts = {"real": "#!/bin/sh\n# python3 -m lib.latency\n", "lib/latency.py": "", "trace": ""}
    for name, text in texts.items():
        write(name, text)
    rebuild = f"[ -e build ] && rm build && echo '# new' >> {edited}"
    script = f"{rebuild}\ncat real {edited} | grep -c '^# [n]ew' | sed 's/^/took 1/'"
    declare(script, ["{name}", "{trace}"], **EACH)
    original = Path(edited).read_text()
    write("build", "")
    assert f"{edited} changed while" in cli("predict sim w.csv --key name --run p --workers 1", status=2).err
    write(edited, original)
    cli("predict sim w.csv --key name --run p --reuse")
    assert values("p") == {"a": 10, "b": 10}


@pytest.mark.parametrize(
    ("printed", "failure"),
    [
        ("echo 'Simulated exit code not 0! Exit code is 1'", []),
        ("echo 'Simulated exit code not 0! Exit code is 1' > $1/simout.txt", []),
        ("echo '*** FAILED (code 1)' >&2", "*** FAILED ("),
        ("echo 'UVM_ERROR : 1'", ["UVM_ERROR : [1-9]"]),
    ],
)
def test_output_that_means_failure(cli, declare, write, values, printed, failure):
    write("w.csv", "name,size\ngood,200\nbad,500\n")
    script = f"{GEM5}echo 'UVM_ERROR : 0'\n[ $2 = 200 ] || {printed}"
    declare(script, ["{output}/", "{size}"], results="stats.txt", failure=failure)
    (failed,) = cli("predict sim w.csv --key name --run p --json").json["failures"]
    assert (values("p", column="status"), failed["reason"].rstrip(")")[-1]) == (
        {"good": "unknown", "bad": "failed"},
        "1",
    )


def test_output_that_stops_in_a_number_draws_a_warning(cli, declare, write):
    write("w.csv", "name\na\nb\n")
    declare(r"printf 'name,cycles\na,123456\nb,23'", ["{workloads}"])
    assert "the last line has no end" in cli("predict sim w.csv --run p").err


@pytest.mark.parametrize("argument", ["{workloads}", "{name}"])
def test_counters_are_metrics_and_the_design_is_that_of_the_workloads(cli, workspace, declare, write, values, argument):
    write("rtl.csv", "name,size,cycles,loads\na,7,1000,10\n")
    cli("ingest rtl.csv --run rtl --source rtl --design core --key name --feature size --metric cycles --metric loads")
    declare(r"printf 'name,size,width,cycles,loads\na,7,4,900,12\n'", [argument, "{width}"], parameters={"width": 4})
    cli("predict sim rtl --run p")
    assert (values("p", "loads"), values("p", "size"), values("p", "width")) == ({"a": 12}, {}, {})
    assert list(workspace.runs()["design"]) == ["core", "core"]


def test_templates_switches_and_the_environment(cli, declare, write, values, calls):
    write("w.csv", "name,size\na,3\n")
    write("core.json.in", '{"cycles": {width}{size}, "note": "{{kept}}"}')
    parameters = {"width": 4, "fast": {"value": True, "on": "--fast", "off": ""}}
    stated = {"templates": {"config": "core.json.in"}, "environment": {"W": "w{width}"}, "parameters": parameters}
    declare('cp "$1" "$W-$#-${1##*/}"; cat "$1"', ["{config}", "{fast}"], ingest={"metric": "cycles"}, **stated)
    cli("predict sim w.csv --run p --key name")
    write("tuned.toml", "width = 7\nfast = true")
    cli("predict sim w.csv --run q --key name --parameters tuned.toml --set fast=off")
    assert (values("p"), values("q")) == ({"a": 43}, {"a": 73})
    assert json.loads(Path("w7-1-core.json").read_text()) == {"cycles": 73, "note": "{kept}"}
    assert Path("w4-2-core.json").exists()


def test_a_tool_s_folder_is_read_and_commands_run_beside_the_settings(cli, declare, write, values, monkeypatch):
    write("deep/w.csv", "name,size\na,200\nb,500\nc,200\n")
    declare(GEM5, ["{output}/", "{size}"], results="stats.txt")
    monkeypatch.chdir("deep")
    assert cli("predict sim w.csv --run p --key name --json").json["processes"] == 2
    assert values("p", "ipc") == {"a": 5, "b": 2, "c": 5}


def test_one_process_may_give_several_workloads_or_repeats(cli, declare, write, values):
    write("w.csv", "app,kernel\nx,k1\nx,k2\ny,k2\n")
    script = r'printf "kernel,cycles\nk2,${#1}0\nk1,7\nk1,9\nk1,20\n"'
    declare(script, ["{app}"], ingest={"key": "kernel", "metric": "cycles"})
    assert cli("predict sim w.csv --run p --key app --key kernel --json").json["totals"]["metrics"] == {"cycles": 29}
    write("apps.csv", "app\nx\n")
    assert "several results for the workload x" in cli("predict sim apps.csv --run q", status=2).err


def test_a_workload_s_text_stays_one_argument(cli, declare, write, values):
    names = ["two words", "$(touch hit); `touch hit`", "it's {output}", "*", 'a"b|c']
    write("w.csv", "name\n" + "\n".join('"' + name.replace('"', '""') + '"' for name in names))
    declare('echo "took $#$(printf %s "$1" | wc -c | tr -d " ")"', ["{name}"], **EACH)
    cli("predict sim w.csv --run p --key name")
    assert values("p") == {name: int(f"1{len(name)}") for name in names}
    assert not Path("hit").exists()


def test_failures_keep_their_logs_and_are_never_replayed(cli, declare, write, values, calls):
    write("w.csv", "name\nok\ncrash\nhang\nmute\nnoise\n")
    cases = "crash) echo took 1; echo 'bad trace' >&2; exit 3;; hang) sleep 60;; mute) ;; noise) echo hello;;"
    declare(f"[ -e mended ] && exec echo took 6\ncase $1 in {cases} *) echo took 5;; esac", ["{name}"], **EACH)
    found = cli("predict sim w.csv --run p --timeout 1s --json").json
    failures = {each["workload"]: each for each in found["failures"]}
    assert values("p", column="status") == dict.fromkeys(failures, "failed") | {"ok": "ok"}
    assert failures["crash"]["reason"] == "it exited with status 3, saying: bad trace"
    assert "time limit of 1 s" in failures["hang"]["reason"]
    assert (Path(failures["crash"]["log"]).read_text(), found["failed"]) == ("bad trace\n", 4)
    write("mended", "")
    assert cli("predict sim w.csv --run again --reuse --json").json["processes"] == 4
    assert values("again") == {"ok": 5, "crash": 6, "hang": 6, "mute": 6, "noise": 6}


def test_retry_gives_a_failure_a_second_attempt(cli, declare, write, values, calls):
    write("w.csv", "name\nok\nflaky\n")
    declare("[ $1 = flaky ] && mkdir tried && exit 1\necho took 5", ["{name}"], **EACH)
    cli("predict sim w.csv --run p --retry")
    assert (values("p"), sorted(calls())) == ({"ok": 5, "flaky": 5}, ["flaky", "flaky", "ok"])


def test_a_simulator_that_gives_nothing_stores_nothing_and_is_tried_again(cli, core, monkeypatch):
    monkeypatch.setenv("CRASH_ABOVE", "0")
    assert "saying: latency too long. The log is" in cli("predict sim w.csv --run p", status=2).err
    monkeypatch.delenv("CRASH_ABOVE")
    assert cli("predict sim w.csv --run p --json").json["created"]


def test_results_under_other_keys_are_not_taken_by_position(cli, declare, write):
    write("w.csv", "name\na\nb\n")
    declare(r"printf 'name,cycles\nx,1\ny,2\n'", ["{workloads}"], ingest={"key": "name", "metric": "cycles"})
    assert "no usable result for it, but has x" in cli("predict sim w.csv --run p", status=2).err


def test_the_python_method_takes_a_stored_run(core):
    workspace = Workspace()
    workspace.predict("sim", "w.csv", run="p")
    again = workspace.predict("sim", "p", run="q", overrides={"memory": "2x"})
    assert (again.parameters["memory"], again.totals.metrics["cycles"]) == (120, 2740)


def test_a_sweep(cli, core, calls, monkeypatch):
    monkeypatch.setenv("CRASH_ABOVE", "200")
    options = "--vary memory=60,120,300 --vary mode=slow,fast --target 'total cycles < 1500'"
    found = cli(f"sweep-parameters sim w.csv {options} --json").json
    points = [(p["totals"]["metrics"]["cycles"], p["meets_targets"]) for p in found["points"]]
    assert points == [(1720, False), (1370, True), (2740, False), (2390, False)]
    assert found["points"][1]["speedup"] == pytest.approx(1720 / 1370)
    assert [each["memory"] for each in found["failed"]] == ["300", "300"]
    assert ("failed" in cli(f"sweep-parameters sim w.csv {options}").out, len(calls())) == (True, 12)
    assert "mean misses" in cli("sweep-parameters sim w.csv --vary cache=256 --metric misses").out


def test_targets_and_two_designs(cli, core, calls, write):
    assert "meet 1 of 2" in cli("targets sim w.csv --target 'total cycles <= 1720' --target 'misses < 9'", status=1).out
    found = cli("compare-designs sim w.csv --set mode=fast --json").json
    assert (found["speedup"], found["faster"]) == (pytest.approx(1720 / 1370), 3)
    assert [(each["left"], each["right"]) for each in found["differences"]] == [("fast", "slow")]
    found = cli(f"compare-designs sim w.csv --baseline {write('old.toml', 'memory = 120')} --json").json
    assert (found["speedup"], len(calls())) == (pytest.approx(2740 / 1720), 5)
    assert "memory is a whole number" in cli("sweep-parameters sim w.csv --vary memory=1", status=2).err
    assert len(calls()) == 5


def test_a_total_of_a_rate_is_the_same_on_a_simulator_as_on_its_run(cli, declare, write):
    write("w.csv", "name,took\na,1\nb,3\n")
    pattern = r"took (?P<cycles>\d+) at (?P<rate>\d+)"
    metrics = ["cycles=cycles", "traffic:B/s=rate", "l2_mpki=rate"]
    declare("echo took $1 at ${1}0", ["{took}"], ingest={"pattern": pattern, "metric": metrics})
    cli("predict sim w.csv --run p")
    for asked in ("sim w.csv --reuse", "p"):
        found = cli(f"targets {asked} --target 'total traffic >= 30B/s' --json", status=1).json
        assert found["targets"][0]["value"] == 25
        assert "does not add up" in cli(f"targets {asked} --target 'total l2_mpki >= 40'", status=2).err


@pytest.mark.parametrize("lost", ["exit 1", "echo took 0"])
def test_a_failed_or_zero_result_meets_no_target_and_is_no_speed_up(cli, declare, write, lost):
    write("w.csv", "name\na\nb\n")
    script = f"case $1$2 in b2) {lost};; *) echo took 5;; esac"
    declare(script, ["{name}", "{width}"], parameters={"width": 1}, **EACH)
    assert "meet 0 of 1" in cli("targets sim w.csv --set width=2 --target 'total cycles < 100'", status=1).out
    assert cli("sweep-parameters sim w.csv --vary width=2 --json").json["failed"] == [{"width": "2"}]
    found = cli("compare-designs sim w.csv --set width=2 --json").json
    assert (found["speedup"], found["workloads"], "left out" in " ".join(found["warnings"])) == (1, 1, True)


def test_sensitivity(cli, core):
    found = cli("sensitivity sim w.csv --json").json
    effects = {each["name"]: each for each in found["parameters"]}
    assert effects["memory"]["elasticity"] == pytest.approx(1020 / 1720)
    assert (effects["cache"]["tried"], found["no_effect"]) == ([256, 1024], ["spare"])
    assert found["choices"] == [{"name": "mode", "value": "fast", "change": pytest.approx(-35000 / 1720)}]
    assert "mean misses on sim depends most on cache" in cli("sensitivity sim w.csv --metric misses").out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sim w.csv --set memory=1.5", "memory is a whole number from 40 to 300, not '1.5'"),
        ("sim w.csv --set prefetch=nan", "prefetch is a number from 0.0 to 1.0"),
        ("sim w.csv --set cache=100", "cache is one of 256, 512, 1024, 2048"),
        ("sim w.csv --set memroy=50", "Choose from: memory"),
        ("sim w.csv --parameters w.csv", "not a file of parameters"),
        ("sim w.csv --timeout soon", "written like 90s"),
        ("sim w.csv --device b200", "takes no --device"),
        ("stage w.csv --device b200 --retry", "takes no --retry"),
        ("smi w.csv", "Choose from: sim"),
    ],
)
def test_mistaken_options_start_nothing(cli, core, calls, command, message):
    assert message in cli(f"predict {command} --run p", status=2).err
    assert not calls()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"command": "./sim {workloads}"}, "a list of words"),
        ({"command": ["./absent"]}, "./absent is not there"),
        ({"command": ["./{name}"]}, "Only a parameter may choose the program"),
        ({"command": ["./sim", "{trace}"]}, "uses {trace}, which is neither"),
        ({"command": ["./sim", "{workloads}", "{name}"]}, "uses both"),
        ({"inputs": ["*.trace"]}, "matches no file"),
        ({"templates": {"config": "absent.in"}}, "the template cannot be read"),
        ({"ingest": "gem5"}, "no recipe named 'gem5'"),
        ({"parameters": {"memory": {"value": 1, "min": 2, "max": 3}}}, "must lie from min to max"),
        ({"parameters": {"memory": {"value": 1, "choices": [2, 3]}}}, "include the value"),
        ({"parameters": {"output": 1}}, "cannot name a parameter"),
        ({"cache": "w.csv"}, "name another folder with `cache`"),
    ],
)
def test_mistaken_declarations_start_nothing(cli, core, calls, changes, message):
    core(**changes)
    assert message in cli("predict sim w.csv --run p", status=2).err
    assert not calls()


def test_a_simulator_cannot_take_a_model_s_name(cli, core, write, calls):
    write("silcorr.toml", Path("silcorr.toml").read_text().replace("simulators.sim", "simulators.Stage"))
    assert "is a model's name" in cli("predict stage w.csv --device b200 --run p", status=2).err
    assert not calls()


def test_a_trend_names_the_parameter_that_changed(cli, core):
    cli("predict sim w.csv --run truth")
    for day, memory in enumerate([60] * 3 + [90] * 3, 1):
        cli(f"predict sim w.csv --run n{day} --set memory={memory} --at 2026-01-0{day} --tag job=nightly")
    assert "Its settings changed: memory from 60 to 90." in " ".join(cli("trend job=nightly truth").out.split())
