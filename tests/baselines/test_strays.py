import numpy as np
import pytest

from benchmarks.strays import VERDICTS, stray_trials
from silcorr.baselines.gate.side_by_side import FourRuns
from silcorr.correlate.matching.alignment import Matching
from tests.baselines.cases import fired, judge, run_of
from tests.builders import make_run

TRUTH = np.full(8, 100.0)


def measure(repeats, seed):
    return TRUTH * np.random.default_rng(seed).lognormal(0, 0.003, (repeats, 8))


@pytest.mark.parametrize("repeats", [2, 3])
@pytest.mark.parametrize("factor", [0.01, 2, 100])
@pytest.mark.parametrize("night", [0, 1])
@pytest.mark.parametrize(("change", "verdict"), [(1, "pass"), (1.04, "fail")])
def test_a_stray_neither_fails_a_quiet_night_nor_excuses_a_change(repeats, factor, night, change, verdict):
    nights = [measure(repeats, 0), measure(repeats, 1) * change]
    nights[night][0, 0] *= factor
    result = judge((TRUTH, nights[0]), (TRUTH, nights[1]), strict=True)
    assert (result.verdict, {stray.workload for stray in result.strays}) == (verdict, {"w0"})


def test_an_erratic_reference_does_not_hide_the_models_change_in_that_workload():
    new = measure(2, 1)
    new[0, 0] *= 2
    result = judge((TRUTH, measure(2, 0)), (TRUTH * np.where(np.arange(8), 1, 1.3), new))
    assert (result.cause, result.findings[-1].workloads) == ("model", ["w0"])


def test_a_stray_in_a_copy_of_the_baselines_results_lends_no_noise_to_the_rest():
    old = TRUTH * np.random.default_rng(0).lognormal(0, 0.1, (3, 8))
    new, predicted = old.copy(), np.median(old, axis=0)
    new[old[:, 0].argmin(), 0] *= 9
    result = judge((predicted, old), (predicted * np.where(np.arange(8) == 3, 1.07, 1), new))
    assert "w3" in result.findings[-1].workloads


def test_one_extra_repeat_does_not_stop_a_run_from_borrowing_the_others_noise():
    random = np.random.default_rng(3)
    old, new = (100 * random.lognormal(0, 0.05, shape) for shape in ((5, 40), 40))
    extra = make_run("rtl", {"w": [f"w{n % 40}" for n in range(41)], "time": [*new, 900]}, source="rtl")
    predicted = np.full(40, 100.0)
    plain, with_extra = (
        fired(judge((predicted, old), (predicted, tonight), strict=True))
        for tonight in (run_of("rtl", new, "rtl"), extra)
    )
    assert plain == with_extra
    assert "fail" not in plain.values()


@pytest.mark.parametrize("clocks", [(1000, 700), (1000, 1000, 700)])
@pytest.mark.parametrize(("change", "verdict"), [(1, "pass"), (1.04, "fail")])
def test_a_board_at_another_clock_neither_fails_a_night_nor_excuses_one(clocks, change, verdict):
    values = measure(len(clocks), 1) * change * 1000 / np.array(clocks)[:, None]
    columns = {"w": [f"w{n}" for n in range(8)] * len(clocks), "time": values.ravel(), "mhz": np.repeat(clocks, 8)}
    result = judge((TRUTH, measure(3, 0)), (TRUTH, make_run("rtl", columns, conditions=["mhz"], source="rtl")))
    assert (result.verdict, "another clock" in " ".join(result.warnings)) == (verdict, True)


def test_planted_strays_change_no_verdict_but_one_that_lies_on_its_limit():
    """In trial 5, four workloads lie about 1% beyond the gate's limit, and the pooled noise moves by as much."""
    kept = stray_trials(10)[list(VERDICTS)].stack()
    assert set(kept.index[~kept]) <= {(5, "gate")}


@pytest.mark.parametrize("repeats", [2, 3, 5])
@pytest.mark.parametrize("factor", [0.1, 1.3, 10])
def test_a_stray_hardly_moves_the_noise_that_other_workloads_are_judged_by(repeats, factor):
    def deviations(new):
        runs = [run_of("model", truth), run_of("old", old, "rtl"), run_of("model", truth), run_of("new", new, "rtl")]
        return np.sqrt(FourRuns(runs, Matching()).cross("time", [], 0.01).reference.noise.variance[1:])

    truth = np.full(200, 100.0)
    old, new = truth * np.random.default_rng(0).lognormal(0, 0.02, (2, repeats, 200))
    clean = deviations(new)
    new[0, 0] *= factor
    assert deviations(new) == pytest.approx(clean, rel=0.02)
