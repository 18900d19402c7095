"""Traces of kernels and operators."""

import json

import numpy as np
import pytest

from tests.ingest.tool_files import read, read_fixture, read_text


def busy(reading):
    """The microseconds of all calls."""
    return 1e6 * np.dot(list(map(float, reading.column("calls", "time"))), reading.values("time"))


def test_a_real_trace_gives_its_kernels_alone(shared):
    reading = read(shared / "samples" / "pytorch_trace" / "mi250_minitoy_train.json.gz")
    assert (sum(map(int, reading.column("calls", "time"))), busy(reading)) == (14, pytest.approx(110.881))
    assert "the copies (gpu_memcpy) were not stored" in reading.warnings


def test_kernels_come_before_operators_which_give_their_own_time():
    kernels = read_fixture("chrome_trace.json")
    assert (kernels.column("grid", "time"), kernels.values("time"), busy(kernels)) == (["8x2x1"], [40e-6], 80)
    assert read_fixture("chrome_trace.json", select="events=cpu_op").values("time") == [20e-6, 80e-6]


@pytest.mark.parametrize("seed", range(10))
def test_events_that_nest_or_overlap_add_up_to_the_time_that_each_thread_is_busy(seed):
    chance, events, covered = np.random.default_rng(seed), [], np.zeros((2, 300), dtype=bool)
    for thread, start, length in chance.integers([0, 0, 1], [2, 200, 40], (25, 3)).tolist():
        events.append({"ph": "X", "name": f"op{length % 4}", "tid": thread, "ts": start, "dur": length})
        covered[thread, start : start + length] = True
    assert busy(read_text(json.dumps(events))) == pytest.approx(covered.sum())


def test_an_event_that_never_ends_is_failed():
    events = [("B", "a", 0), ("B", "b", 2), ("E", "", 5), ("E", "", 10), ("B", "c", 20)]
    reading = read_text(json.dumps([{"ph": phase, "name": name, "ts": at} for phase, name, at in events]))
    assert (reading.values("time")[:2], reading.statuses("time")[2]) == ([3e-6, 7e-6], "failed")


def test_onnx_runtime_s_inferences_are_repeats():
    events = []
    for start, slowness in ((0, 9), (1000, 1), (2000, 1)):
        nodes = [("conv_fence_before", 1, 1), ("conv_kernel_time", 2, 20 * slowness), ("loop_kernel_time", 300, 50)]
        nodes += [("add_kernel_time", 310, 5), ("add_kernel_time", 320, 5)]
        events += [{"cat": "Node", "ph": "X", "name": name, "ts": start + at, "dur": dur} for name, at, dur in nodes]
        events.append({"cat": "Session", "ph": "X", "name": "model_run", "ts": start, "dur": 400})
    frame = read_text(json.dumps(events)).frame
    typical = frame.groupby(["operator", "calls"], observed=True)["value"].median()
    assert typical.to_dict() == {("conv", "1"): 20e-6, ("loop", "1"): 40e-6, ("add", "2"): 5e-6}


def test_a_trace_s_calls_are_what_times_takes(workspace, write):
    events = [{"ph": "X", "name": name, "ts": 100 * at, "dur": 10} for at, name in enumerate("aaab")]
    model = write("model.csv", "workload,operator,time_us\nnet,a,20\nnet,b,10\n")
    compared = workspace.compare(model, write("net.json", json.dumps(events)), rollup="workload", times="calls")
    assert compared.metrics["time"].mape == pytest.approx(75)


def test_nsight_compute_s_text_gives_what_its_csv_does():
    reading = read_fixture("ncu_text.txt")
    assert (reading.values("time"), reading.values("cycles")) == ([15.25e-6, 1.5e-3], [21_000])
    assert (reading.column("grid", "time"), reading.warnings) == (["64x2x1", "32"], "")


def test_a_kernel_s_tables_never_go_to_the_kernel_before():
    launch = "{}, Context 1, Stream 7\nSection: A\n-------- -- ---\nDuration us {}\n-------- -- ---\n"
    heads = ["a() (1, 1, 1)x(32, 1, 1)", "b()\n  (2, 1, 1)x(32, 1, 1)", "c() of no shape"]
    reading = read_text("".join(map(launch.format, heads, (100, 200, 300))))
    assert (reading.column("kernel", "time"), reading.values("time")) == (["a()", "b()"], [1e-4, 2e-4])
    assert "1 line not stored" in reading.warnings
