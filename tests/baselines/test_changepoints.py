import numpy as np
import pytest

from benchmarks.nightly import change_rates
from silcorr.baselines.trend.changepoints import LevelChange, find_steps


def test_noise_is_quiet_and_planted_steps_are_placed():
    rates = change_rates(200, seed=1)
    assert rates["false alarms"] <= 5
    assert rates["steps placed"] >= 90


@pytest.mark.parametrize("length", [6, 10, 20])
def test_short_series_of_noise_are_quiet_too(length):
    series = np.random.default_rng(length).normal(20, 1, (200, length))
    assert sum(bool(find_steps(values, 0.1)) for values in series) <= 10


def test_a_step_lies_where_least_squares_puts_it():
    series = np.random.default_rng(0).normal(size=60) + 4 * (np.arange(60) >= 23)
    best = min(range(1, 60), key=lambda cut: series[:cut].var() * cut + series[cut:].var() * (60 - cut))
    assert find_steps(series, 0.1) == [LevelChange(best, np.median(series[:best]), np.median(series[best:]))]


@pytest.mark.parametrize(
    ("series", "indices"),
    [
        ([5] * 9, []),
        ([5] * 3 + [9] * 3, [3]),
        ([5] * 4 + [9] * 4 + [5] * 4, [4, 8]),
        ([1] + [9] * 8, []),
        ([1] * 2 + [9] * 8, []),
        ([9] * 8 + [1] * 2, []),
        ([5] * 5 + [90] + [5] * 5, []),
        ([5] * 5 + [90] * 2 + [5] * 5, []),
        ([5] * 5 + [9] * 5 + [70] * 2, [5]),
        ([5] * 5 + [5.05] * 5, []),
        ([5, 5, 9, 9, 9], []),
    ],
)
def test_a_level_must_last_three_nights_on_each_side(series, indices):
    assert [step.index for step in find_steps(np.array(series, dtype=float), 0.1)] == indices


def test_a_large_step_does_not_hide_a_small_one():
    series = np.random.default_rng(0).normal(0, 0.1, 90) + np.repeat([5, 500, 501], 30)
    assert [step.index for step in find_steps(series, 0.1)] == [30, 60]


def test_where_blips_are_common_three_in_a_row_are_no_change():
    series = np.random.default_rng(0).normal(10, 0.5, 30)
    series[[2, 7, 12, 13, 14, 20, 26]] += [30, 15, 20, 30, 45, 25, 35]
    assert find_steps(series, 0.1) == []
