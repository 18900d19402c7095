"""The formats of profilers and benchmark harnesses."""

import pytest

from silcorr.correlate.data.errors import InputError
from tests.ingest.tool_files import read_edited, read_fixture, read_text, text_of


def test_ncu_details_are_read_in_each_row_s_own_unit():
    reading = read_fixture("ncu.csv")
    assert reading.values("time") == [2.5e-6, 5e-6, 4e-6]
    assert reading.values("cycles") == [3125, 6250, 5000]
    assert reading.values("Shared Memory") == [1.5, 1500, 1500]
    assert (reading.values("Memory Throughput")[0], reading.values("Memory Throughput (bytes)")[0]) == (40, 12.5e9)
    assert reading.run.info.metrics["instructions"].scope == "warp"
    assert reading.column("launch", "time") == ["1", "1", "2"]
    assert "launches may be missing" in read_edited("ncu.csv", "sum = 3", "==ERROR== LaunchFailed").warnings


def test_ncu_raw_page_takes_units_from_its_second_row_and_the_decimal_mark_from_the_file():
    reading = read_fixture("ncu.raw.csv")
    assert reading.labels == ["kernel=axpy, grid=64, block=128, launch=1"]
    assert [reading.values(name) for name in ("time", "cycles", "thread_instructions")] == [[5e-6], [6250], [61440]]
    assert read_edited("ncu.raw.csv", "5,00", "5", decimal="comma").values("cycles") == [6250]
    assert read_fixture("ncu.raw.csv", decimal="point").statuses("time") == ["missing"]


def test_the_decimal_mark_is_that_of_the_rows_however_much_stands_above_them():
    assert read_text("a line of output\n" * 5000 + text_of("ncu.raw.csv")).values("cycles") == [6250]
    assert read_text("sums;1,5;2,5;\n" + text_of("ncu.csv")).values("cycles") == [3125, 6250, 5000]


def test_a_tool_s_csv_may_have_been_saved_from_a_spreadsheet():
    saved = "Name;Duration (ns);GrdX;CorrId;Bytes (MB);Strm\nfill;700;1;11;2,000;7\n"
    assert (read_text(saved).values("time"), read_text(saved).values("Bytes (MB)")) == ([7e-7], [2e6])


def test_nsys_summary_gives_the_average_and_leaves_the_host_s_calls_out():
    reading = read_fixture("nsys.csv")
    assert reading.column("function", "time") == ["axpy", "reduce"]
    assert reading.values("time") == [4.5e-6, 2.5e-6]
    assert "launch" not in reading.run.info.key
    old = "Time(%),Total Time (ns),Instances,Average,Minimum,Maximum,Name\n100.0,900,3,300.0,200,400,fill\n"
    assert read_text(old).values("time") == [3e-7]


def test_nsys_trace_gives_each_operation_and_selects_a_device():
    assert read_fixture("nsys.trace.csv").values("time") == [7e-7, 5e-6, 4e-6]
    second = read_fixture("nsys.trace.csv", select="device=1")
    assert (second.values("time"), second.column("launch", "time")) == ([4e-6], ["1"])
    assert read_fixture("nsys.trace.csv", where="kernel NOT LIKE '[CUDA%'").values("time") == [5e-6, 4e-6]


def test_rocprof_subtracts_timestamps_exactly_and_counts_the_grid_in_workgroups():
    reading = read_fixture("rocprof_v1.csv")
    assert (reading.values("time"), reading.values("FETCH_SIZE")) == ([2501e-9], [2560])
    assert reading.column("grid", "time") == ["32"]
    statistics = read_fixture("rocprof_v1.stats.csv")
    assert (statistics.column("function", "time"), statistics.values("time")) == (["fill"], [2e-6])


def test_rocprofv3_counts_launches_in_the_order_of_dispatch_and_adds_up_instances():
    trace = read_fixture("rocprofv3.csv")
    assert (trace.values("time"), trace.column("grid", "time")) == ([9e-7, 7e-7], ["10x2x1"] * 2)
    counters = read_fixture("rocprofv3.counters.csv")
    assert (counters.values("SQ_WAVES"), counters.values("WRITE_SIZE")) == ([20], [5120])
    newer = read_text('"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs"\n"fill",2,8,4.0,100,3\n')
    assert (newer.run.info.format, newer.values("time")) == ("rocprofv3", [4e-9])


def test_rocprof_s_statistics_keep_kernels_that_are_named_like_calls():
    kernels = ["MATRIX_MUL", "CopyRowToColumn", "ncclDevKernel_Generic"]
    others = ["hipMemcpy", "CopyHostToDevice", "MEMORY_COPY_HOST_TO_DEVICE", "HIP_API", "ncclAllReduce"]
    rows = "".join(f"{name},2,8,4,10\n" for name in kernels + others)
    assert read_text("Name,Calls,TotalDurationNs,AverageNs,Percentage\n" + rows).column("kernel", "time") == kernels


def test_perf_takes_no_list_of_cpus_for_a_workload():
    assert "CPU" not in read_edited("perf_stat.txt", "./sort 1000", "CPU(s) 0-3").labels[0]


def test_perf_takes_the_decimal_mark_from_the_block_and_weighs_the_kinds_of_core():
    reading = read_fixture("perf_stat.txt")
    assert reading.labels == ["./sort 1000"]
    assert [reading.values(name) for name in ("time", "cycles", "energy")] == [[0.2505], [0.998e9], [3.5]]
    assert read_fixture("perf_stat.txt", select="pmu=busiest").values("ipc") == [2]
    assert (reading.values("page-faults"), reading.values("task-clock")) == ([162032], [0.25])
    assert reading.statuses("branch-misses") == ["missing"]
    assert read_fixture("perf_stat.txt", select="pmu=cpu_atom").values("cycles") == [9e8]
    for space in ("\u202f", "\u00a0", " ", "'"):
        spaced = read_edited("perf_stat.txt", "1.000.000.000", f"1{space}000{space}000")
        assert spaced.values("cpu_core/cycles/") == [1e6]


def test_perf_s_intervals_have_no_elapsed_line_but_never_print_three_decimals():
    text = "#  time  counts unit events\n  1.000100000  162.032  page-faults\n"
    assert read_text(text).values("page-faults") == [162032]


def test_perf_does_not_pass_user_cycles_for_cycles():
    text = " Performance counter stats for 'ls':\n\n  1,200  cycles:u\n\n  0.5 seconds time elapsed\n"
    assert "cycles" not in read_text(text).run.info.metrics
    assert "--metric cycles=cycles:u" in read_text(text).warnings
    assert read_text(text, format="perf_stat", metric="cycles=cycles:u").values("cycles") == [1200]


def test_perf_reads_the_unit_where_old_versions_put_it():
    text = " Performance counter stats for 'ls':\n\n  2.500000  task-clock (msec)\n\n  0.5 seconds time elapsed\n"
    assert read_text(text).values("task-clock") == [0.0025]


def test_perf_fails_a_program_that_a_signal_ended():
    assert read_text("./sort: Segmentation fault\n" + text_of("perf_stat.txt")).statuses("time") == ["failed"]


def test_perf_csv_tells_a_decimal_comma_from_the_separator():
    reading = read_fixture("perf_stat_csv.csv")
    assert [reading.values(name) for name in ("task-clock", "cycles", "ipc")] == [[0.2505], [1e6], [1.5]]
    assert reading.values("cpu/event=0x3c,umask=0x1/") == [77]
    assert reading.statuses("branches") == ["missing"]
    assert "time" not in reading.run.info.metrics


@pytest.mark.parametrize(
    ("name", "faults", "time"),
    [
        ("perf_stat.intervals.txt", 75, 0.154537081),
        ("perf_stat_csv.intervals.csv", 75, 0.151735194),
        ("perf_stat_csv.json", 74, 0.058115974),
    ],
)
def test_perf_s_own_output_adds_up_over_intervals(name, faults, time):
    reading = read_fixture(name)
    assert (reading.values("page-faults"), reading.values("time")) == ([faults], [pytest.approx(time)])
    appended = text_of(name) + "".join(line for line in text_of(name).splitlines(True) if "started on" not in line)
    assert read_text(appended).values("page-faults") == [faults, faults]


@pytest.mark.parametrize(
    ("lines", "cycles"),
    [
        (["CPU0,10,,cycles,5,100.00,,", "CPU1,20,,cycles,5,100.00,,"], [30]),
        (["S0-D0-C0,2,10,,cycles,5,100.00,,", "S0-D0-C1,2,20,,cycles,5,100.00,,"], [30]),
        (["10\t\tcycles\t5\t100.00", "20\t\tcycles\t5\t100.00"], [10, 20]),
        (['{"counter-value" : "10,000000", "unit" : "", "event" : "cycles", "pcnt-running" : 100,00}'], [10]),
    ],
)
def test_perf_csv_adds_up_cpus_but_not_appended_runs(lines, cycles):
    assert read_text("\n".join(lines) + "\n").values("cycles") == cycles


def test_gbench_takes_repetitions_as_repeats_and_aggregates_as_counters():
    reading = read_fixture("gbench.json")
    assert reading.column("workload", "time") == ["copy/64", "copy/64", "hash", "open"]
    assert reading.values("time")[:3] == pytest.approx([2e-6, 2.1e-6, 4e-8])
    assert reading.statuses("time") == ["unknown", "unknown", "unknown", "failed"]
    assert (reading.values("real_time_cv"), reading.values("throughput")) == ([0.03], [3.2e7, 3e7])
    assert "energy" not in reading.run.info.metrics
    with pytest.raises(InputError, match="nested too deeply"):
        read_edited("gbench.json", '"N"', "[" * 100_000)


def test_mlperf_gives_each_scenario_s_headline():
    stream = read_fixture("mlperf.txt")
    assert (stream.values("time"), stream.statuses("time")) == ([0.0076], ["ok"])
    assert read_edited("mlperf.txt", " * Early stopping 90.0th percentile estimate: 7600000").values("time") == [0.0075]
    assert "qsl_rng_seed" not in stream.run.info.metrics
    headline = "90.0th percentile latency (ns) : 7500000"
    text = text_of("mlperf.txt").replace("Early stopping 90.0th percentile estimate: 7600000", "Run successful.")
    server = read_text(text.replace(headline, "Completed samples per second    : 16.20"))
    assert (server.values("throughput"), server.values("time")) == ([16.2], [])
    assert read_edited("mlperf.txt", ": VALID", ": INVALID").statuses("time") == ["failed"]


def test_tenstorrent_gives_each_device_or_the_slowest():
    reading = read_fixture("tenstorrent.csv")
    assert reading.labels[0] == "workload=Matmul, inputs=32x64 BFLOAT16, launch=1, device=0"
    assert reading.values("time") == [4e-6, 4.2e-6, 1e-6]
    assert reading.statuses("PM IDEAL [ns]") == ["unknown", "unknown", "missing"]
    assert read_fixture("tenstorrent.csv", select="device=slowest").values("time") == [4.2e-6, 1e-6]


@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        ("ncu.csv", '"usecond","4.0'),
        ("nsys.trace.csv", "2100,40"),
        ("rocprof_v1.csv", "2.5000"),
        ("rocprofv3.csv", "5000,59"),
        ("perf_stat.txt", "tma_retiring\n"),
        ("perf_stat_csv.csv", "1500000,,instr"),
        ("gbench.json", '"hash_mean"'),
        ("mlperf.txt", "7100"),
        ("tenstorrent.csv", "1400,10"),
    ],
)
def test_a_cut_off_file_has_a_failed_result(name, last_words):
    assert read_text("".join(text_of(name).partition(last_words)[:2])).tally.failed == ["output"]


def test_likwid_gives_each_thread_of_a_region_and_the_socket_s_power_once():
    reading = read_fixture("likwid.txt")
    assert reading.labels == ["workload=solve, core=0", "workload=solve, core=4"]
    assert (reading.values("time"), reading.values("ipc")) == ([2.1, 2.1], [1.5, 0.5])
    assert (reading.values("CAS_COUNT_RD"), reading.values("power")) == ([500, 0], [40])


@pytest.mark.parametrize(
    ("region", "metric", "time"), [("0.001249", "0.0012", 1.249e-3), ("0.000012", "1.249e-05", 1.249e-5)]
)
def test_likwid_gives_its_more_exact_time_and_the_cycles_of_its_own_cpi(region, metric, time):
    events = "Event,Counter,Core 3\nACTUAL_CPU_CLOCK,FIXC1,520\nCPU_CLOCKS_UNHALTED,PMC1,500\n"
    reading = read_text(
        f"Region Info,Core 3,\nRDTSC Runtime [s],{region},\n{events}Metric,Core 3,\nRuntime (RDTSC) [s],{metric},\n"
    )
    assert (reading.values("time"), reading.values("cycles")) == ([time], [500])
