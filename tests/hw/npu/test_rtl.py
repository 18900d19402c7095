"""The design, simulated for real. Expected counts are worked out from docs/npu.md."""

import subprocess
from dataclasses import replace

import pandas as pd
import pytest

from silcorr.hw.npu import recorded
from silcorr.hw.npu.build import harness, rtl_digest, rtl_files
from silcorr.hw.npu.driver import compile_jobs
from silcorr.hw.npu.simulator import run_jobs, simulate
from silcorr.hw.npu.spec import COUNTERS, REVISIONS, TILES

pytestmark = pytest.mark.usefixtures("verilator")


def counters(*programs, revision="A"):
    results = simulate(programs, revision)
    assert results["failure"].isna().all(), results[["program", "failure"]]
    return results.to_dict("records")


@pytest.mark.parametrize("shadow", [0, 1])
def test_the_design_is_clean_under_every_lint_warning(shadow):
    command = ["verilator", "--lint-only", "-Wall", "--assert", f"-GShadowAccumulators=1'b{shadow}", *rtl_files()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not any("lint_off" in file.read_text() for file in rtl_files())


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_sample_of_the_recorded_results_comes_out_again(revision):
    """In another order and with other operands, neither of which may matter."""
    shipped = recorded.load(revision)
    sample = shipped.sample(200, random_state=0).reset_index(drop=True)
    again = simulate(list(sample["program"]), revision, seed=1)
    pd.testing.assert_frame_equal(again[list(COUNTERS)], sample[list(COUNTERS)])
    assert shipped.attrs["rtl"] == rtl_digest(), "the RTL has changed: record its results again"


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_smallest_and_largest_blocks_compute_what_numpy_does(revision):
    on_mac = ["gemm 1x1x1", "gemm 128x128x128", "gemm 4x4096x1", "conv 2x12x21 n19 r8 s4", "conv 3x5x20 n5 r2 s3"]
    others = ["add 1x1x1", "mul 4x32x32", "relu 1x4096x1", "relu 1x1x4096"]
    others += [
        f"{op} {shape}" for op in ("maxpool", "avgpool") for shape in ("1x1x9 r1", "2x12x12 r8 s4", "1x64x64 r2")
    ]
    blocks = [*(f"{block} t{tile}" for block in on_mac for tile in TILES), *others]
    assert len(counters(*blocks, "; ".join(blocks), "; ".join(others[::-1] * 3), revision=revision)) == len(blocks) + 2


def test_a_partial_tile_takes_as_many_steps_as_a_full_one():
    full, partial = counters("gemm 16x16x20", "gemm 17x17x20")
    assert (full["mac_steps"], partial["mac_steps"]) == (2 * 2 * 20, 3 * 3 * 20)


@pytest.mark.parametrize(("shape", "best"), [("4x48x32", "4x16"), ("48x4x32", "16x4"), ("24x24x32", "8x8")])
def test_each_tile_is_the_fastest_for_some_shape(shape, best):
    cycles = {tile: counters(f"gemm {shape} t{tile}")[0]["cycles"] for tile in TILES}
    assert all(cycles[best] < cycles[other] for other in TILES if other != best)


def test_revision_b_hides_every_drain_but_the_last():
    (a,), (b,) = (counters("gemm 32x32x40", revision=revision) for revision in "AB")
    assert (a["stall.drain"], b["stall.drain"]) == (16 * (16 + 2), 16 + 2)
    assert a["cycles"] - b["cycles"] == 15 * (16 + 2)


def test_short_lines_expose_the_latency_and_more_rows():
    wide, narrow = counters("relu 1x8x32", "relu 1x64x4")
    assert wide["dma_words"] == narrow["dma_words"] == 2 * 256
    assert (wide["row_misses"], narrow["row_misses"]) == (2, 8)
    assert (wide["stall.row"], narrow["stall.row"]) == (2 * 20, 8 * 20)
    assert (wide["stall.latency"], narrow["stall.latency"]) == (2 * 14, 2 * (14 + 31 * 10))
    stalls = sum(narrow[name] - wide[name] for name in ("stall.row", "stall.latency"))
    assert narrow["cycles"] - wide["cycles"] == stalls


def test_only_a_small_mean_waits_for_the_divider():
    small, large, maximum = counters("avgpool 1x8x8 r2 s2", "avgpool 1x8x8 r4 s4", "maxpool 1x8x8 r2 s2")
    assert (small["stall.divider"], large["stall.divider"], maximum["stall.divider"]) == (15 * 6, 0, 0)


def test_a_stride_of_two_makes_the_tall_tile_conflict_with_itself():
    tall, square = counters("conv 5x1x7 n4 r1 s2 t16x4", "conv 5x1x7 n4 r1 s2 t8x8")
    assert (tall["stall.bank"], square["stall.bank"]) == (tall["mac_steps"], 0)


def test_commands_overlap_and_then_contend():
    block = "gemm 32x32x64 t16x4"
    one, three = counters(block, "; ".join([block] * 3))
    assert three["cycles"] < 0.85 * 3 * one["cycles"]
    assert (one["stall.bank"], one["stall.slot"]) == (0, 0)
    assert three["stall.bank"] > 0


def test_the_queue_waits_for_a_slot_behind_a_long_computation():
    (result,) = counters("maxpool 1x16x16 r8; relu 1x1x1; relu 1x1x1")
    assert result["stall.slot"] > 9 * 9 * 64 - 200


def test_failures_are_told_apart_and_do_not_disturb_the_next_workload():
    (good,) = compile_jobs(["gemm 8x8x8; avgpool 1x4x4 r2"], seed=0)
    never_closed = replace(good, commands=good.commands[:0])
    cut_short = replace(good, dram=good.dram[:300], expected=good.expected[:300])
    one_bit_off = replace(good, expected=good.expected.copy())
    one_bit_off.expected[512, 0] ^= 1
    outcomes = run_jobs(harness("A"), [good, never_closed, good, cut_short, good, one_bit_off], max_cycles=5_000)
    assert [outcome.get("failure") for outcome in outcomes[1::2]] == [
        "did not finish within the cycle limit",
        "failed an assertion",
        "computed values that differ from NumPy's",
    ]
    assert outcomes[0] == outcomes[2] == outcomes[4]
    assert outcomes[0]["mac_steps"] == 8
