import itertools
from functools import cache

import numpy as np
import pytest

from silcorr.hw.devices.dtypes import find_dtype
from silcorr.hw.landscape.overheads import Overheads, Prices
from silcorr.hw.landscape.pricing import price_padding, price_plan
from silcorr.hw.landscape.program import WHOLE, solve

PRICES = [
    Prices(),
    Prices(pad_bandwidth=5e3),
    Prices(accumulate_bandwidth=1e3),
    Prices(pad_bandwidth=2e4, accumulate_bandwidth=1e4, overhead=0.05),
]


def random_grid(seed):
    """One to three axes, even or not, with holes in half of the seeds."""
    random = np.random.default_rng(seed)
    names = list(random.permutation(list("mnk"))[: 1 + seed % 3])
    counts = random.integers(2, 6 if len(names) == 3 else 9, len(names))
    sizes = [
        np.arange(1.0, count + 1) * 2 if random.random() < 0.5 else np.sort(random.permutation(14)[:count] + 1.0)
        for count in counts
    ]
    times = np.prod(np.meshgrid(*sizes, indexing="ij"), axis=0) ** 0.9 * random.lognormal(0, 0.6, counts)
    if seed % 2:
        times.flat[random.permutation(times.size)[: times.size // 4]] = np.nan
    return names, sizes, times / np.nanmedian(times)


def brute_force(names, sizes, times, prices):
    """Tries every larger shape and every cut, with 2 bytes an element and 7 for a dimension that is no axis."""
    cells = itertools.product(*(own.tolist() for own in sizes))
    measured = {shape: time for shape, time in zip(cells, times.flat, strict=True) if np.isfinite(time)}

    def matrices(shape):
        m, n, k = (dict(zip(names, shape, strict=True)).get(name, 7) for name in "mnk")
        return (m, k), (k, n), (m, n)

    def padding(shape, padded):
        changed = [(a, b) for a, b in zip(matrices(shape), matrices(padded), strict=True) if a != b]
        moved = sum(2 * (a[0] * a[1] + b[0] * b[1]) for a, b in changed)
        return moved / (prices.pad_bandwidth or np.inf) + prices.overhead * bool(changed)

    @cache
    def best(shape):
        options = [t + padding(shape, to) for to, t in measured.items() if min(np.subtract(to, shape)) >= 0]
        for axis, own in enumerate(sizes):
            m, n = matrices(shape)[2]
            join = (names[axis] == "k") * (6 * m * n / (prices.accumulate_bandwidth or np.inf) + prices.overhead)
            for cut in own[own < shape[axis]]:
                rest = shape[axis] - cut
                head, tail, rounded = ((*shape[:axis], s, *shape[axis + 1 :]) for s in (cut, rest, own[own >= rest][0]))
                if rounded != shape:
                    options.append(best(head) + best(rounded) + padding(tail, rounded) + join)
        return min(options, default=np.inf)

    found = np.array([best(shape) for shape in itertools.product(*(own.tolist() for own in sizes))])
    return np.where(np.isinf(found), np.nan, found).reshape(times.shape)


@pytest.mark.parametrize("prices", PRICES)
def test_agrees_with_brute_force_and_never_slows_a_shape(prices):
    splits = 0
    for seed in range(36):
        names, sizes, times = random_grid(seed)
        overheads = Overheads(prices, names, {name: 7 for name in "mnk" if name not in names}, find_dtype("fp16"))
        choices = solve(sizes, times, overheads)
        padded, routed = (price(sizes, times, choices, overheads) for price in (price_padding, price_plan))
        np.testing.assert_allclose(routed, brute_force(names, sizes, times, prices), rtol=1e-9)
        measured = np.isfinite(times)
        assert (routed <= padded)[measured].all()
        assert (padded <= times)[measured].all()
        splits += np.count_nonzero(choices.axis != WHOLE)
    assert splits > 200


def test_free_padding_leaves_no_size_slower_than_a_larger_one():
    _, sizes, times = random_grid(2)
    choices = solve(sizes, times, Overheads())
    for price in (price_padding, price_plan):
        routed = price(sizes, times, choices, Overheads())
        assert all((np.diff(routed, axis=axis) >= -1e-12).all() for axis in range(3))


@pytest.mark.parametrize("times", [np.ones(32), np.arange(1, 33) * 0.1, np.arange(1, 33) * 1e-6 / 3])
def test_a_tie_leaves_the_shape_alone(times):
    choices = solve([np.arange(1.0, 33)], times, Overheads())
    assert (choices.axis == WHOLE).all()
    assert (choices.target == np.arange(32)).all()


def test_microseconds_are_planned_well_beside_minutes():
    choices = solve([np.array([1.0, 2, 3, 1e9])], np.array([1e-6, 2.002e-6, 3.01e-6, 100]), Overheads())
    assert choices.axis.tolist() == [WHOLE, 0, 0, WHOLE]
