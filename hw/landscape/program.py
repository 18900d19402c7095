"""The pad-and-split dynamic program.

    padded[x] = min over y >= x of time[y]
    best[x]   = min(padded[x], best[head] + best[rest] over every cut of every axis)

A rest that is no measured size is rounded up to one. Times are held as whole ticks, with the choice that gave them
in the low bits, so one vectorised minimum yields both the best time and its choice, and ties go to the plainer choice.
Ticks are rounded up and only a gain of whole ticks counts, so no shape is made slower.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from silcorr.correlate.cells import Floats, Indices
from silcorr.hw.landscape.overheads import Overheads

WHOLE = -1
"""In place of an axis, for a shape that is not split."""

_LONGEST = 2**52  # the ticks of the longest measured time
_NEVER = 2**60  # three of these can be added without overflow

Ticks = NDArray[np.int64]


@dataclass(frozen=True)
class Choices:
    """What to do at each cell of a grid. Cells are numbered in C order."""

    target: Indices
    """The cell to run if the shape is not split: itself, or a larger one."""
    axis: Indices
    """The axis to split along, or WHOLE."""
    cut: Indices
    """The position on that axis of the first piece's size."""


class _Clock:
    """Converts seconds to ticks, leaving enough low bits clear for any cell's number."""

    def __init__(self, times: Floats) -> None:
        self._bits = times.size.bit_length()
        self._rate = (_LONGEST >> self._bits) / np.fmax.reduce(times, axis=None)
        self.choice_mask = (1 << self._bits) - 1

    def ticks(self, seconds: Any) -> Ticks:
        whole: Ticks = np.ceil(np.fmin(seconds * self._rate, _NEVER >> self._bits)).astype(np.int64)
        return whole << self._bits


def solve(sizes: Sequence[Floats], times: Floats, overheads: Overheads) -> Choices:
    """The fastest way to run each cell of a grid. `times` has NaN in its holes."""
    clock = _Clock(times)
    padded = _pad(sizes, times, overheads, clock)
    best = padded & ~clock.choice_mask
    axes, cuts = np.full(times.size, WHOLE), np.zeros(times.size, dtype=np.int64)
    cells = np.arange(times.size).reshape(times.shape)
    lines = [np.moveaxis(cells, axis, 0).reshape(len(own), -1) for axis, own in enumerate(sizes)]
    # Each pass settles whole lines along one axis. A gain there unsettles the lines that cross it.
    unsettled = np.ones((len(sizes), times.size), dtype=bool)
    for axis in itertools.cycle(range(len(sizes))):
        if not unsettled.any():
            break
        chosen = lines[axis].compress(unsettled[axis].reshape(times.shape).any(axis).ravel(), axis=1)
        costs = None if overheads.prices.are_free else partial(_costs, overheads, clock, sizes, axis, chosen[0])
        won = _split(sizes[axis], best.take(chosen), costs, clock.choice_mask).ravel()
        gains = np.flatnonzero((won & clock.choice_mask) > 0)
        gained, won = chosen.take(gains), won[gains]
        best[gained], axes[gained], cuts[gained] = won & ~clock.choice_mask, axis, (won & clock.choice_mask) - 1
        for others in unsettled:
            others[gained] = True
        unsettled[axis] = False
    return Choices(padded & clock.choice_mask, axes, cuts)


def _pad(sizes: Sequence[Floats], times: Floats, overheads: Overheads, clock: _Clock) -> Ticks:
    """The best unsplit time of each cell, with the cell to run in its low bits."""
    cells = np.arange(times.size).reshape(times.shape)
    if overheads.prices.are_free:
        return _suffix_minimum(clock.ticks(times) | cells, range(len(sizes))).ravel()
    # For one set of padded axes the price is a term of the source plus a term of the target.
    best = clock.ticks(times) | cells
    for count in range(1, len(sizes) + 1):
        for axes in itertools.combinations(range(len(sizes)), count):
            copy = overheads.copy(axes, np.ix_(*sizes))
            reached = _suffix_minimum(clock.ticks(times + copy) | cells, axes)
            best = np.minimum(best, reached + clock.ticks(copy + overheads.prices.overhead))
    return best.ravel()


def _suffix_minimum(ticks: Ticks, axes: Sequence[int]) -> Ticks:
    backwards = np.flip(ticks)
    for axis in axes:
        np.minimum.accumulate(backwards, axis=axis, out=backwards)
    return ticks


def _split(sizes: Floats, lines: Ticks, costs: Callable[[int], Ticks] | None, choice_mask: int) -> Ticks:
    """The best time along each column of `lines`, with 1 + the cut in its low bits where a split gains."""
    # Row 0 is an empty piece, so that the cut after nothing is the choice to leave a shape as it is.
    edges = np.append(0, sizes)
    rests = np.vstack([np.zeros_like(lines[:1]), lines])
    tags = np.append(0, choice_mask + 2 + np.arange(len(sizes)))[:, None]  # one tick, so that a split must gain two
    heads, won = rests + tags, rests.copy()
    clear = np.array(~choice_mask)
    # On multiples of one step every rest is measured, and the later cuts mirror the earlier ones.
    is_lattice = bool((np.diff(edges) == sizes[0]).all())
    for row in range(2, len(edges)):
        if is_lattice:
            options = heads[: row // 2 + 1] + rests[row : (row - 1) // 2 : -1]
        else:
            options = heads[:row] + rests[np.searchsorted(edges, edges[row] - edges[:row])]
        if costs:
            options[1:] += costs(row - 1)[: len(options) - 1]
        np.bitwise_and(np.minimum.reduce(options, 0, out=won[row]), clear, out=rests[row])
        if not is_lattice or 2 * row < len(edges):
            np.add(rests[row], tags[row], out=heads[row])
    return won[1:]


def _costs(
    overheads: Overheads, clock: _Clock, sizes: Sequence[Floats], axis: int, lines: Indices, position: int
) -> Ticks:
    """The price of each cut (a row) of one size, on each of some lines (a column), given by a cell of theirs."""
    mesh = [own[index] for own, index in zip(sizes, np.unravel_index(lines, [len(s) for s in sizes]), strict=True)]
    rest = (sizes[axis][position] - sizes[axis][:position])[:, None]
    padded = sizes[axis][np.searchsorted(sizes[axis], rest)]
    return clock.ticks(overheads.join(axis, mesh) + overheads.round_up(axis, mesh, rest, padded))
