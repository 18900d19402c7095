"""Two runs that count cycles, each at a clock of its own, compared in time."""

import numpy as np
import pytest

from silcorr.correlate.analysis.gaps.counters.readings import read_counters
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.pairing import pair
from tests.builders import make_run, store

CYCLES = np.geomspace(1e3, 1e5, 40).round()
KEYS = {"benchmark": np.arange(40) // 4, "slice": np.arange(40)}


@pytest.fixture(scope="module")
def runs():
    """The model lacks 5 us in each workload, which is 5,000 of its cycles."""
    shape = {"key": list(KEYS), "metrics": ["cycles"]}
    return (
        make_run("model", KEYS | {"cycles": CYCLES}, clock_hz=1e9, **shape),
        make_run("rtl", KEYS | {"cycles": 2 * (CYCLES + 5_000)}, clock_hz=2e9, source="rtl", **shape),
    )


def test_a_correction_does_what_its_validation_said(workspace, runs):
    store(workspace, *runs)
    fitted = workspace.fit("model", "rtl", name="launch", metric="time", method="affine")
    assert [each.value for each in fitted.coefficients] == pytest.approx([5_000, 1])
    assert workspace.apply("launch", "model", run="fixed").out_of_domain == 0
    assert workspace.compare("fixed", "rtl", metric="time").metrics["time"].mape == pytest.approx(0, abs=1e-6)


def test_the_groups_of_a_roll_up_have_the_values_that_were_scored(workspace, runs):
    found = workspace.compare(*runs, metric="time", rollup="benchmark").metrics["time"]
    assert [group.predicted for group in found.groups] == pytest.approx(CYCLES.reshape(10, 4).sum(axis=1) / 1e9)
    assert np.mean([abs(group.error) for group in found.groups]) == pytest.approx(found.mape)


def test_counters_are_timed_by_their_own_sides_clock(runs):
    pairs = pair(*runs, "time")
    assert read_counters(pairs, np.arange(40), Matching()).time == pytest.approx(
        np.array([pairs.predicted, pairs.measured])
    )
