from pathlib import Path

import pandas as pd
import pytest

from silcorr.hw.npu import build

needs_verilator = pytest.mark.usefixtures("verilator")


def cycles(workspace, run):
    return workspace.export(run).query("metric == 'cycles'").reset_index(drop=True)


@pytest.fixture
def no_verilator(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    build.verilator_version.cache_clear()


@needs_verilator
def test_seeded_workloads_on_several_processes_give_the_recorded_results(cli, workspace):
    stored = cli(
        "simulate --run live --revision b --count 120 --workers 2 --tag commit=1f3a --at 2026-03-05 --json"
    ).json
    assert (stored["workloads"], stored["failed"], stored["warnings"]) == (120, 0, [])
    cli("simulate --run shipped --revision B --count 120 --recorded")
    pd.testing.assert_frame_equal(workspace.export("live"), workspace.export("shipped"))
    live = workspace.list_runs("source=rtl,design=npu,revision=B,commit=1f3a").runs[0]
    assert (live.name, live.at.day, live.clock_hz) == ("live", 5, 1e9)
    assert live.tags["simulator"].startswith("Verilator 5")


@needs_verilator
def test_the_seed_and_the_revision_change_the_results(workspace):
    for name, options in {"a": {}, "b": {"revision": "B"}, "other": {"seed": 1}}.items():
        workspace.simulate(run=name, count=7, **options)
    a, b, other = (cycles(workspace, name) for name in ("a", "b", "other"))
    on_mac = a["tile"] != "none"
    assert b["value"][on_mac].sum() < a["value"][on_mac].sum()
    assert b["value"][~on_mac].equals(a["value"][~on_mac])
    assert not set(a["program"]) & set(other["program"])


@needs_verilator
def test_workloads_come_from_a_file_a_frame_or_a_run(cli, workspace, write):
    write("sizes.csv", "M;N;K;tile\n4;48;32;4x16\n4;48;32;16x4\n4.0;48;32;16x4\n")
    assert cli("simulate sizes.csv --run file --json").json["key"] == ["m", "n", "k", "tile"]
    cli("simulate file --run again")
    workspace.simulate(pd.DataFrame({"program": ["gemm 4x48x32 t4x16", "gemm 4x48x32 t16x4"]}), run="frame")
    wide, tall = cycles(workspace, "file")["value"]
    assert wide < tall
    assert list(cycles(workspace, "again")["value"]) == list(cycles(workspace, "frame")["value"]) == [wide, tall]


@needs_verilator
def test_a_hang_is_a_failed_result_with_no_value(cli, workspace, write):
    write("programs.csv", "program\nrelu 1x1x1\ngemm 64x64x64\n")
    outcome = cli("simulate programs.csv --run rtl --max-cycles 1000")
    assert "1 of 2 workloads did not finish within the cycle limit, such as 'gemm 64x64x64'" in outcome.err
    results = cycles(workspace, "rtl")
    assert list(results["status"]) == ["ok", "failed"]
    assert list(results["value"].isna()) == [False, True]


@needs_verilator
def test_waveforms_show_the_same_cycles(cli, workspace):
    import pywellen

    cli("simulate --run rtl --count 2 --waves 'my waves'")
    assert sorted(path.name for path in Path("my waves").iterdir()) == ["0.fst", "0.vcd", "1.fst", "1.vcd"]
    for suffix in ("vcd", "fst"):
        waves = pywellen.Waveform(f"my waves/1.{suffix}")
        start, done = (
            next(time for time, value in waves[f"TOP.{name}"].tv if value == 1) for name in ("start_i", "done_o")
        )
        # start_i rises half a period before the edge that samples it, and done_o a whole one.
        assert ((done + 1000) - (start + 500)) / 1000 == cycles(workspace, "rtl")["value"][1]


def test_the_two_sides_of_the_split_make_up_the_whole(cli, workspace, no_verilator):
    for name, split in {"all": "", "training": "--split training", "held-out": "--split held-out"}.items():
        cli(f"simulate --recorded --count 500 --run {name} {split}")
    everything, training, held_out = (
        set(cycles(workspace, name)["program"]) for name in ("all", "training", "held-out")
    )
    assert training | held_out == everything
    assert len(training) + len(held_out) == 500
    assert 80 < len(held_out) < 120


def test_without_verilator_the_message_says_how_to_get_it(cli, no_verilator):
    error = cli("simulate --run rtl", status=2).err
    assert "needs verilator and make on the PATH" in error
    assert "sudo apt-get install verilator" in error
    assert "--recorded" in error


@needs_verilator
def test_a_second_build_is_the_cached_one():
    first = build.harness("A")
    built = first.stat().st_mtime_ns
    assert build.harness("A").stat().st_mtime_ns == built
    assert build.harness("B") != first


@pytest.mark.parametrize("command", ["simulate", "predict npu"])
def test_a_batch_is_not_taken_for_one_product(cli, write, command):
    write("batches.csv", "m,n,k,batch_count\n8,8,8,1\n8,8,8,16\n")
    assert "no batch_count but 1" in cli(f"{command} batches.csv --run r", status=2).err


def test_revision_b_is_blamed_on_the_reference_and_a_correction_from_a_warns(cli):
    for revision in "AB":
        cli(f"simulate --recorded --count 300 --revision {revision} --run rtl-{revision}")
        cli(f"predict npu rtl-{revision} --revision {revision} --run model-{revision}")
    cli("baseline pin npu model-A rtl-A --metric cycles")
    assert cli("gate npu model-B rtl-B --json", status=1).json["cause"] == "reference"
    cli("fit model-A rtl-A --name on-a --method scale")
    assert "revision" in cli("apply on-a model-B --run carried").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bad.csv", "bad.csv, line 3: the NPU cannot run 'gemm 8x8x-1'"),
        ("empty.csv", "no workloads to simulate"),
        ("absent.csv", "no run named 'absent.csv'"),
        ("--revision C", "no revision named 'C'. Choose from: A, B"),
        ("--split test", "'training' or 'held-out'"),
        ("--count 2000000", "less than or equal to 1000000"),
        ("--count 101 --waves waves", "at most 100 workloads"),
        ("--recorded --count 6000", "Only 5,600 workloads are recorded"),
        ("--recorded --seed 1", "only the workloads of seed 0"),
        ("--recorded --waves waves", "need a simulation"),
        ("--recorded --max-cycles 10", "need a simulation"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(cli, workspace, write, arguments, message):
    write("bad.csv", "m,n,k\n8,8,8\n8,8,-1\n")
    write("empty.csv", "m,n,k\n")
    assert message in cli(f"simulate --run rtl {arguments}", status=2).err
    assert workspace.runs().empty
