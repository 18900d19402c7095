import numpy as np
import pytest

from silcorr.baselines.cause import split_change
from tests.baselines.cases import judge, run_of

TRUTH = np.linspace(1, 5, 100)


def test_the_parts_are_the_means_of_the_crossed_differences():
    # MAPE: old on old 10, new on old 50, old on new 12, new on new 20.
    old, new = (np.array([110.0]), np.array([100.0])), (np.array([150.0]), np.array([125.0]))
    assert split_change(old, new) == pytest.approx(((40 + 8) / 2, (2 - 30) / 2))


def test_the_parts_add_up():
    values = np.random.default_rng(0).lognormal(size=(4, 50))
    change = judge(values[:2], values[2:]).metrics["time"]
    assert change.model.part + change.reference.part == pytest.approx(change.after.mape - change.before.mape)


@pytest.mark.parametrize(
    ("model", "reference", "cause"),
    [(1, 1, "none"), (1 + 2e-16, 1, "none"), (1 + 1e-9, 1, "model"), (1, 0.999, "reference"), (2, 2, "both")],
)
def test_without_noise_any_difference_is_a_move_whatever_the_verdict(model, reference, cause):
    result = judge((TRUTH, TRUTH), (TRUTH * model, TRUTH * reference))
    assert (result.verdict, result.cause) == ("pass", cause)


@pytest.mark.parametrize(
    ("factor", "cause"),
    [
        (1, "none"),
        (1.01, "reference"),
        (np.where(np.arange(100) == 7, 1.15, 1), "reference"),
        (1 + 0.02 * (-1) ** np.arange(100), "reference"),
    ],
    ids=["noise alone", "all shifted", "one far out", "scattered"],
)
def test_with_noise_a_side_must_move_beyond_it(factor, cause):
    old, new = TRUTH * np.random.default_rng(0).lognormal(0, 0.02, (2, 5, 100))
    assert judge((TRUTH, old), (TRUTH, new * factor)).cause == cause


def test_what_each_side_states_differently_is_shown():
    old = run_of("a", TRUTH, version="1", config={"l2": "1MB"}), run_of("b", TRUTH, "rtl", tags={"board": "3"})
    new = run_of("c", TRUTH, version="2", config={"l2": "2MB"}), run_of("d", TRUTH, "rtl", tags={"board": "7"})
    differences = judge(old, new).differences
    assert list(map(str, differences.model)) == ["version: 1 against 2", "config l2: 1MB against 2MB"]
    assert list(map(str, differences.reference)) == ["tag board: 3 against 7"]
