import numpy as np
import pandas as pd
import pytest

from tests.builders import make_run, store

NAMES = [f"w{number}" for number in range(12)]
CYCLES = 1e5 * np.arange(1, 13)
MHZ = 1000


def plant(workspace, *, model=1.0, silicon=1.0, mhz=MHZ, boards=(1.0,) * 6, noise=0.0):
    """The RTL has the true cycles of the first eight workloads. The other arguments are faults, as factors."""
    random = np.random.default_rng(0)
    chips = [
        pd.DataFrame(
            {"w": NAMES, "board": f"b{board}", "stepping": f"A{board % 2}", "clock_mhz": mhz, "energy": 2.0}
        ).assign(time=CYCLES * silicon * factor / (np.asarray(mhz) * 1e6) * random.normal(1, noise, 12))
        for board, factor in enumerate(boards)
    ]
    chip = {"metrics": ["time", "energy"], "conditions": ["board", "stepping", "clock_mhz"], "source": "silicon"}
    store(
        workspace,
        make_run(
            "model", {"w": NAMES, "cycles": CYCLES * model, "energy": 1.8}, metrics=["cycles", "energy"], clock_hz=1e9
        ),
        make_run("rtl", {"w": NAMES[:8], "cycles": CYCLES[:8]}, metrics=["cycles"], source="rtl"),
        make_run("chip", pd.concat(chips), **chip),
    )


def only(position, value, otherwise=1.0):
    return np.where(np.arange(12) == position, value, otherwise)


def review(cli, options=""):
    return cli(f"bringup model rtl chip --json {options}").json


@pytest.mark.parametrize(
    ("fault", "part"),
    [
        ({"mhz": 800}, "clock"),
        ({"silicon": only(3, 1.25)}, "rtl_to_silicon"),
        ({"model": only(3, 0.8)}, "model_to_rtl"),
    ],
)
def test_a_planted_fault_lands_in_its_part_alone(cli, workspace, fault, part):
    plant(workspace, **fault)
    found = review(cli)
    (miss,) = (miss for miss in found["workloads"] if miss["workload"] == "w3")
    assert miss["parts"] == pytest.approx({**dict.fromkeys(miss["parts"], 0), part: -20}, abs=1e-9)
    assert (miss["cause"], [lead["kind"] for lead in found["leads"]], found["warnings"]) == (part, [part], [])


def test_faults_together_are_told_apart_under_noise_and_add_up(cli, workspace):
    plant(workspace, model=only(1, 0.7) * only(10, 0.6), silicon=only(2, 1.3), mhz=only(5, 750, MHZ), noise=0.01)
    found = review(cli)
    causes = {miss["workload"]: miss["cause"] for miss in found["workloads"] if miss["cause"]}
    assert causes == {"w1": "model_to_rtl", "w2": "rtl_to_silicon", "w5": "clock", "w10": "model_to_silicon"}
    assert [lead["kind"] for lead in found["leads"]] == ["model_to_silicon", "clock", "rtl_to_silicon", "model_to_rtl"]
    for whole in (found, *found["workloads"]):
        assert sum(whole["parts"].values()) == pytest.approx(whole["error"])
    assert found["noise"] == pytest.approx(1, rel=0.25)
    assert found["error"] == pytest.approx(cli("compare model chip --json").json["metrics"]["time"]["total_error"])


def test_errors_that_cancel_are_still_leads(cli, workspace):
    plant(workspace, model=only(3, 1.3), silicon=only(3, 1.3))
    assert {lead["kind"] for lead in review(cli)["leads"]} == {"model_to_rtl", "rtl_to_silicon"}
    assert review(cli, "--tolerance 40%")["leads"] == []


@pytest.mark.parametrize(("slow", "outliers"), [(1.08, ["b4"]), (1.0, [])])
def test_a_slow_board_is_named(cli, workspace, slow, outliers):
    plant(workspace, boards=(1, 1.004, 0.997, 1, slow, 1.002), noise=0.01)
    boards, steppings = review(cli)["spread"]
    assert [unit["value"] for unit in boards["units"] if unit["outlier"]] == outliers
    assert boards["units"][0]["offset"] == pytest.approx(100 * (slow - 1), abs=1)
    assert {unit["value"] for unit in steppings["units"]} == {"A0", "A1"}


def test_the_planned_clock_can_be_given(cli, workspace):
    plant(workspace)
    assert review(cli, "--clock 1.25GHz")["parts"]["clock"] == pytest.approx(-20)


@pytest.mark.parametrize(
    ("chip", "stated"),
    [({"time": 2e-6}, {"clock_hz": 5e8}), ({"cycles": 1000}, {"clock_hz": 5e8}), ({"time": 2e-6, "cycles": 1000}, {})],
)
def test_other_ways_to_state_the_achieved_clock(workspace, chip, stated):
    model = make_run("model", {"w": ["a"], "time": 1e-6}, clock_hz=1e9)
    rtl = make_run("rtl", {"w": ["a"], "time": 1e-5}, source="rtl", clock_hz=1e8)
    found = workspace.bringup(
        model, rtl, make_run("chip", {"w": ["a"], **chip}, metrics=list(chip), source="silicon", **stated)
    )
    assert (found.error, found.parts.clock, found.achieved_clock_hz) == pytest.approx((-50, -50, 5e8))


def test_without_clocks(cli, write):
    cycles, time = write("c.csv", "kernel,cycles\na,90\n"), write("t.csv", "kernel,time_us\na,1\n")
    found = cli("bringup --json", cycles, cycles, write("s.csv", "kernel,cycles\na,100\n")).json
    assert (found["metric"], found["parts"]["rtl_to_silicon"]) == ("cycles", -10)
    assert "No planned clock" in found["warnings"][0]
    assert "--clock" in cli("bringup", cycles, cycles, time, status=2).err


@pytest.mark.parametrize(
    ("target", "met", "missed"),
    [
        ("time <= 1.2ms", True, 0),
        ("time < 1050us", False, 2),
        ("time < 1050us where w = 'w0'", True, 0),
        ("total energy <= 20J", False, 0),
        ("energy >= 2000 mJ", True, 0),
    ],
)
def test_targets(cli, workspace, target, met, missed):
    plant(workspace)
    found = review(cli, f'--target "{target}"')
    assert (found["targets"][0]["met"], found["targets"][0]["missed"], bool(found["leads"])) == (met, missed, not met)
    assert found["accuracy"]["energy"]["bias"] == pytest.approx(-10)


@pytest.mark.parametrize("target", ["time", "time <= 2", "time <= 2J", "speed > 2", "time < 1s where w = 'none'"])
def test_a_target_that_checks_nothing_is_refused(cli, workspace, target):
    plant(workspace)
    cli("bringup model rtl chip --target", target, status=2)


def test_the_page(cli, workspace, browser, tmp_path):
    plant(
        workspace, model=only(1, 0.7) * only(10, 0.6), silicon=only(2, 1.3), mhz=930, boards=(1, 1, 1, 1.1), noise=0.01
    )
    assert "What to look into" in cli("bringup model rtl chip --target 'time <= 1ms' --output b.html").out
    page = browser.new_page()
    page.goto((tmp_path / "b.html").as_uri())
    page.wait_for_function("document.querySelectorAll('.chart.drawn').length == 2")
    assert "board=b3 stands apart" in page.inner_text("main")


def test_workloads_pooled_by_on_are_not_called_left_out(cli, workspace):
    chip = {"w": ["a", "a"], "board": [1, 2], "time": [1.0, 1.1]}
    store(
        workspace,
        make_run("model", {"w": ["a"], "time": 1.2}),
        make_run("rtl", {"w": ["a"], "time": 1.3}, source="rtl"),
        make_run("chip", chip, key=["w", "board"], source="silicon"),
    )
    assert not any("left out" in warning for warning in review(cli, "--on w")["warnings"])


def test_the_largest_part_goes_by_size(cli, workspace):
    plant(workspace, model=only(6, 1.3) * only(7, 0.7375), mhz=980)
    found = review(cli)
    assert (found["largest_part"], found["parts"]["model_to_rtl"]) == ("model_to_rtl", pytest.approx(0, abs=1e-9))
    assert "Model to RTL, +0.0 points, from misses in both directions of 5.3" in " ".join(
        cli("bringup model rtl chip").out.split()
    )


def test_a_stray_of_two_readings_hides_only_its_own_workload_and_is_no_all_clear(cli, workspace):
    plant(workspace, model=only(3, 0.8), boards=(1, only(5, 2)), noise=0.002)
    found = review(cli)
    assert {miss["workload"]: miss["cause"] for miss in found["workloads"] if miss["cause"]} == {"w3": "model_to_rtl"}
    assert found["undecided"] == ["w5"]
    assert "too noisy to judge: 1 workload" in " ".join(cli("bringup model rtl chip").out.split())


def test_one_of_two_boards_at_another_clock_changes_no_cause(workspace):
    simulated = {"w": ["a", "b"], "time": [1.0, 2.0]}
    chip = {"w": ["a", "b"] * 2, "time": [1, 2.4, 1 / 0.7, 2.4 / 0.7], "board": [1, 1, 2, 2], "ghz": [1, 1, 0.7, 0.7]}
    found = workspace.bringup(
        make_run("model", simulated, clock_hz=1e9),
        make_run("rtl", simulated, source="rtl"),
        make_run("chip", chip, conditions=["board", "ghz"], source="silicon"),
    )
    assert {miss.workload: miss.cause for miss in found.workloads} == {"a": None, "b": "rtl_to_silicon"}
    assert ["board=2"] in [lead.examples for lead in found.leads]


@pytest.mark.parametrize("runs", ["rtl model chip", "model chip rtl", "model model chip", "chip rtl model"])
def test_runs_in_the_wrong_roles_are_pointed_out(cli, workspace, runs):
    plant(workspace)
    assert "Their order is model, RTL, silicon" in cli(f"bringup {runs} --clock 1GHz").err


KERNELS = {"w": ["ok", "miss", "c", "d", "e"], "time": np.array([100.0, 100, 50, 60, 20])}


def on_boards(workspace, boards, model=1.0, metrics=("time",), conditions=("board", "clock_mhz"), **options):
    """The RTL is right. Each board is its clock in MHz, and the factor by which it is slower."""
    chip = pd.concat(
        pd.DataFrame(KERNELS | {"time": KERNELS["time"] * factor, "board": number, "clock_mhz": mhz, "net": "n"})
        for number, (mhz, factor) in enumerate(boards, 1)
    )
    chip = chip.assign(cycles=chip["time"] * chip["clock_mhz"] * 1e6, energy=chip["time"])
    return workspace.bringup(
        make_run("model", KERNELS | {"time": KERNELS["time"] * model}, clock_hz=1e9),
        make_run("rtl", KERNELS, source="rtl"),
        make_run("chip", chip, metrics=list(metrics), conditions=list(conditions), features=["net"], source="silicon"),
        **options,
    )


def causes(found):
    return {miss.workload: miss.cause for miss in found.workloads if miss.cause}


@pytest.mark.parametrize("mhz", [800, 1250])
def test_no_one_is_blamed_for_what_the_clock_could_explain(workspace, mhz):
    shares = np.array([0, 0.5, 1.08, -0.5, 1.5])
    found = on_boards(workspace, [(mhz, 1 + shares * (1000 / mhz - 1))])
    assert causes(found) == {"miss": "clock", "c": "clock", "d": "rtl_to_silicon", "e": "clock"}
    assert [miss.workload for miss in found.workloads if "rtl_to_silicon" in miss.leads] in (["d", "e"], ["e", "d"])
    (healthy,) = (miss for miss in found.workloads if miss.workload == "ok")
    assert healthy.range_at_planned_clock == pytest.approx(sorted([100, mhz / 10]))


@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("stray", [0.5, 2])
def test_a_board_at_another_clock_shows_which_of_two_readings_strays(workspace, share, stray):
    boards = [(1000, 1.001), (1000, np.array([1, stray, 1, 1, 1])), (800, 1 + share / 4)]
    found = on_boards(workspace, boards, model=np.array([1, 0.8, 1, 1, 1]))
    assert (causes(found), found.largest_part, found.undecided) == ({"miss": "model_to_rtl"}, "model_to_rtl", [])
    assert [(s.workload, s.conditions["board"]) for s in found.strays if s.kind == "stray"] == [("miss", "2")]


def test_erratic_silicon_hides_no_miss_of_the_model(workspace):
    found = on_boards(workspace, [(1000, 1), (1000, np.array([1, 2, 1, 1, 1]))], model=np.array([1, 0.8, 1, 1, 1]))
    assert (causes(found), found.largest_part) == ({"miss": "model_to_rtl"}, "model_to_rtl")


def test_each_board_has_its_own_cycles_over_time(workspace):
    found = on_boards(workspace, [(1000, 1), (1000, 1), (800, 1.25)], metrics=["time", "cycles"], conditions=["board"])
    clocks = {unit.value: (unit.clock_hz, unit.outlier) for unit in found.spread[0].units}
    assert clocks == {"1": (1e9, False), "2": (1e9, False), "3": (8e8, True)}


@pytest.mark.parametrize("target", ["time <= 101s", "total energy <= 331J"])
def test_targets_are_held_to_the_readings_of_the_table(workspace, target):
    found = on_boards(workspace, [(1000, 1), (700, 1 / 0.7)], metrics=["time", "energy"], target=target)
    assert found.targets[0].met


def test_a_sum_of_throttled_kernels_keeps_its_clock(workspace):
    mhz = np.array([700, 800, 1000, 900, 750])
    assert causes(on_boards(workspace, [(mhz, 1000 / mhz)], rollup="net")) == {"n": "clock"}


@pytest.mark.parametrize("simulated", [1, 2])
def test_an_operator_that_was_not_simulated_counts_and_is_not_the_chips_fault(workspace, simulated):
    chip = pd.DataFrame({"net": "B", "op": ["gemm", "transpose"], "time": [20.0, 15]})
    runs = {"model": chip[:simulated], "rtl": chip[:1], "silicon": chip}
    made = (make_run(name, own, key=["net", "op"], source=name, clock_hz=1e9) for name, own in runs.items())
    found = workspace.bringup(*made, rollup="net", target="time <= 25s")
    assert (found.targets[0].met, found.workloads[0].silicon, found.parts.rtl_to_silicon) == (False, 35, 0)


def test_the_planned_clock_may_be_a_column_of_the_model(workspace):
    model, chip = ({"w": ["a"], "core_mhz": mhz, "time": 1000 / mhz} for mhz in (1000, 800))
    runs = (make_run(name, own, conditions=["core_mhz"]) for name, own in (("m", model), ("r", model), ("c", chip)))
    assert causes(workspace.bringup(*runs)) == {"a": "clock"}


BOARDS = {"a": (950, 1.0), "b": (948, 1.01), "c": (951, 1.2), "d": (800, 1.0)}


def board_frame(board):
    mhz, slower = BOARDS[board]
    times = CYCLES * slower * only(3, 1.25) / (mhz * 1e6)
    return pd.DataFrame({"w": NAMES, "board": board, "clock_mhz": mhz, "core_mhz": mhz, "time": times})


@pytest.mark.parametrize(
    "stated",
    [
        lambda board: {"clock_hz": BOARDS[board][0] * 1e6},
        lambda board: {"clock_hz": BOARDS[board][0] * 1e6, "tags": {"board": board}},
        lambda board: {"features": ["board", "clock_mhz"]},
        lambda board: {"a": {"clock_hz": 950e6}, "b": {"features": ["core_mhz"]}}.get(
            board, {"conditions": ["clock_mhz"]}
        ),
    ],
)
def test_boards_in_runs_of_their_own_are_reviewed_as_in_one_run(cli, workspace, stated):
    plant(workspace)
    every = pd.concat(map(board_frame, BOARDS))
    store(workspace, make_run("all", every, conditions=["board", "clock_mhz"], source="silicon"))
    store(workspace, *(make_run(board, board_frame(board), source="silicon", **stated(board)) for board in BOARDS))
    whole, apart = workspace.bringup("model", "rtl", "all"), workspace.bringup("model", "rtl", *BOARDS)
    assert dict(apart.parts) == pytest.approx(dict(whole.parts))
    assert apart.parts.clock < -4
    assert [each.units for each in apart.spread] == [each.units for each in whole.spread]
    assert {unit.value for unit in apart.spread[0].units if unit.outlier} >= {"d"}
    assert [board["name"] for board in cli("bringup model rtl a b c d --json").json["boards"]] == list(BOARDS)


def test_boards_merge_at_unlike_clocks_but_not_with_unlike_timings(cli, workspace):
    plant(workspace)
    for board, (mhz, _) in BOARDS.items():
        frame, stated = board_frame(board), {"source": "silicon", "tags": {"board": board}}
        counted = frame.assign(cycles=frame.time * mhz * 1e6)
        store(workspace, make_run(board, frame, clock_hz=mhz * 1e6, **stated))
        store(
            workspace, make_run(f"{board}2", counted, metrics=["time", "cycles"], clock_hz=(mhz + 40) * 1e6, **stated)
        )
    assert "unlike clocks" in cli("merge a b c d --run all").err
    parts = [
        dict(workspace.bringup("model", "rtl", runs).parts) for runs in ("all", ["a2", "b2", "c2", "d2"], [*BOARDS])
    ]
    assert parts[:2] == [pytest.approx(parts[2])] * 2
    assert "'a' has time and 'b2' has time, cycles" in cli("bringup model rtl a b2", status=2).err
    assert "merged twice" in cli("bringup model rtl a a", status=2).err
