"""Prices a plan's choices on a set of times, which need not be those that it was made from."""

from collections.abc import Sequence

import numpy as np

from silcorr.correlate.data.arrays import Floats
from silcorr.hw.landscape.overheads import Overheads
from silcorr.hw.landscape.program import WHOLE, RouteChoices, sizes_at


def price_padding(sizes: Sequence[Floats], times: Floats, choices: RouteChoices, overheads: Overheads) -> Floats:
    """The time of each cell if it is padded but never split. NaN where its target has no time."""
    own, target = (sizes_at(sizes, cells) for cells in (np.arange(times.size), choices.target))
    seconds = times.take(choices.target)
    padded_sets = sum((to > size) << axis for axis, (size, to) in enumerate(zip(own, target, strict=True)))
    for padded_set in range(1, 1 << len(sizes)):
        axes = [axis for axis in range(len(sizes)) if padded_set >> axis & 1]
        price = overheads.copy(axes, own) + overheads.copy(axes, target) + overheads.prices.overhead
        seconds += (padded_sets == padded_set) * price
    return seconds.reshape(times.shape)


def price_plan(sizes: Sequence[Floats], times: Floats, choices: RouteChoices, overheads: Overheads) -> Floats:
    """The time of each cell under the whole plan. NaN where a piece has no time."""
    seconds = price_padding(sizes, times, choices, overheads).ravel()
    heads, rests, extra = np.zeros(times.size, dtype=int), np.zeros(times.size, dtype=int), np.zeros(times.size)
    for axis, own in enumerate(sizes):
        cells = np.flatnonzero(choices.axis == axis)
        mesh, position = sizes_at(sizes, cells), np.unravel_index(cells, times.shape)[axis]
        rest = mesh[axis] - own[choices.cut[cells]]
        rounded = np.searchsorted(own, rest)
        stride = int(np.prod(times.shape[axis + 1 :]))
        heads[cells], rests[cells] = (cells + (piece - position) * stride for piece in (choices.cut[cells], rounded))
        extra[cells] = overheads.join(axis, mesh) + overheads.round_up(axis, mesh, rest, own[rounded])
    # A piece lies nearer to the grid's origin than its whole, so cells are priced outward from there.
    split = np.flatnonzero(choices.axis != WHOLE)
    distance = np.sum(np.unravel_index(split, times.shape), axis=0)
    for cells in np.split(split[np.argsort(distance)], np.cumsum(np.bincount(distance))):
        seconds[cells] = seconds[heads[cells]] + seconds[rests[cells]] + extra[cells]
    return seconds.reshape(times.shape)
