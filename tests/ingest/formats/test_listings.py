"""Lines of names and values: any simulator's own, and those of the tools that we know."""

import pytest

from silcorr.correlate.data.errors import InputError
from tests.ingest.tool_files import read, read_edited, read_fixture, read_text, text_of


def test_a_private_simulator_gives_nested_names_units_and_its_verdict():
    reading = read_fixture("name_value.txt")
    assert (reading.labels, reading.values("cycles"), reading.statuses("cycles")) == (["fir"], [12_000], ["ok"])
    assert (reading.values("stats.l2.hit rate"), reading.values("stats.l2.latency")) == ([97.5], [12e-9])
    assert (reading.values("time"), reading.values("power.energy")) == ([], [2.5e-6])
    assert "'stats.total_cycles' was read as the workload's cycles" in reading.warnings
    assert read_edited("name_value.txt", "PASS", "FAILED (timeout)").statuses("cycles") == ["failed"]


@pytest.mark.parametrize(
    ("text", "warning", "option", "value"),
    [
        ("time = 5\nhits = 2\n", "has no unit of time", "time:ms=time (no unit)", 0.005),
        ("sim_time = 5 ms\ntotal_time = 9 s\n", "time could be any of sim_time, total_time", "time=sim_time", 0.005),
        ("Elapsed time: 9 s\nCPU time: 8 s\nroi: 5 ms\n", "", "time=roi", 0.005),
    ],
)
def test_a_time_that_is_in_doubt_is_left_to_the_user(text, warning, option, value):
    assert (read_text(text).values("time"), warning in read_text(text).warnings) == ([], True)
    assert read_text(text, format="name_value", metric=option).values("time") == [value]


def test_names_that_return_are_refused_unless_they_are_of_another_workload():
    dumps = "cycles: 100\nmisses: 1\ncycles: 250\nmisses: 3\n"
    with pytest.raises(InputError, match="line 3 starts the same names again"):
        read_text(dumps)
    assert read_text(dumps, select="dump=last").values("cycles") == [250]
    sizes = read_text("kernel: a\nsize: 1\ncycles: 10\nkernel: a\nsize: 2\ncycles: 30\n")
    assert (sizes.labels, sizes.values("cycles")) == (["workload=a, size=1", "workload=a, size=2"], [10, 30])


def test_a_line_for_each_size_is_not_taken_for_one_workload():
    with pytest.raises(InputError, match="--pattern"):
        read_text("Time (ms) for 64x64: 1.5\nTime (ms) for 128x128: 6.5\n")


def test_a_line_that_gives_no_number_is_reported():
    assert "line 3: 1 line not stored" in read_text("cycles = 5\nhits = 2\nmisses = 3 of 4\nreads = 1\n").warnings


def test_in_a_folder_such_lines_count_only_where_nothing_else_does(write):
    for name, text in {"a/stats.txt": "cycles = 5\n", "b/stats.txt": "cycles = 7\n", "c/stats.txt": ""}.items():
        write(f"sweep/{name}", text)
    write("sweep/a/config.json", '{"cores": 2}')
    assert read("sweep").statuses("cycles") == ["unknown", "unknown", "failed"]
    write("sweep/results.csv", "kernel,cycles\nx,9\n")
    assert read("sweep").values("cycles") == [9]


def test_sniper_and_dramsim3_add_up_only_what_can_be_added():
    sniper, dram = read_fixture("sniper.out"), read_fixture("dramsim3.txt")
    assert [sniper.values(name) for name in ("cycles", "instructions", "time", "ipc")] == [[6000], [12000], [3e-6], [2]]
    assert sniper.values("Cache Summary.Cache L2.num cache misses") == [60]
    assert sniper.values("core1.Cache Summary.Cache L2.miss rate") == [10]
    lost = read_edited("sniper.out", "40 |         20", "40 |")
    assert lost.statuses("Cache Summary.Cache L2.num cache misses") == ["missing"]
    assert read_fixture("sniper.out", select="core=all").values("cycles") == [6000, 5900]
    assert [dram.values(name) for name in ("cycles", "num_reads_done", "power", "energy")] == [[8000], [170], [0.6], []]
    assert dram.values("channel1.average_read_latency") == [55.25]
    assert read_fixture("dramsim3.txt", select="channel=1").values("num_reads_done") == [70]


def test_ramulator_keeps_its_channels_apart():
    reading = read_fixture("ramulator2.txt")
    assert (reading.values("cycles"), reading.values("MemorySystem.Controller#2.row_hits")) == ([9000], [30])


def test_toplev_gives_each_core_and_prefers_its_own_summary():
    reading = read_fixture("toplev.txt")
    assert (reading.values("Backend_Bound"), reading.values("ipc"), reading.warnings) == ([60, 20], [1.25], "")
    timed = "".join(f"{at} RET  Retiring  % Slots  {v}\n" for at, v in (("1.000000000", 10), ("SUMMARY", 30)))
    assert (read_text(timed).values("Retiring"), read_text(timed, select="interval=all").values("Retiring")) == (
        [30],
        [10],
    )
    assert len(read_text(text_of("toplev.txt") * 2).values("Backend_Bound")) == 4


def test_toplev_s_appended_runs_may_show_other_nodes():
    version, node = "# 4.8-full-perf on a processor\n", "FE  {}_Bound  % Slots  {}\n"
    text = version + node.format("Backend", 70) + version + node.format("Frontend", 40) + node.format("Backend", 30)
    assert read_text(text, select="run=last").frame["value"].tolist() == [40, 30]


def test_toplev_gives_figures_without_an_area_and_refuses_a_column_for_each_core():
    more = "C1 Info.System  DRAM_BW_Use  GB/sec  4.25\nC1 CPU utilization  CPUs  0.75\nC1 Minor faults  Count  31\n"
    reading = read_text(text_of("toplev.txt") + more)
    assert (reading.values("DRAM_BW_Use"), reading.values("CPU utilization")) == ([4.25], [0.75])
    assert reading.values("Minor faults") == [31]
    with pytest.raises(InputError, match="without --columns"):
        read_text("       C0    C1\nFE  Frontend_Bound  40.0  10.0  % Slots\n")
