"""The pad-and-split dynamic program.

    padded[x] = min over y >= x of time[y]
    best[x]   = min(padded[x], best[head] + best[rest] over every cut of every axis)

A rest that is no measured size is rounded up to one. Times are held as whole ticks, with the choice that gave them
in the low bits, so one vectorised minimum yields both the best time and its choice, and ties go to the plainer choice.
Ticks are rounded up and only a gain of whole ticks counts, so no shape is made slower.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.hw.landscape.overheads import Overheads

WHOLE = -1
"""In place of an axis, for a shape that is not split."""

_LONGEST = 2**52  # the ticks of the longest measured time
_NEVER = 2**60  # three of these can be added without overflow

Ticks = NDArray[np.int64]


@dataclass(frozen=True)
class RouteChoices:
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
        scaled = np.asarray(seconds * self._rate)
        whole: Ticks = np.ceil(np.fmin(scaled, _NEVER >> self._bits, out=scaled), out=scaled).astype(np.int64)
        whole <<= self._bits
        return whole


class _Lines:
    """The lines of a grid along one axis, and which of them may still gain from a split."""

    def __init__(self, shape: tuple[int, ...], axis: int) -> None:
        cells = np.arange(math.prod(shape)).reshape(shape)
        self._cells = np.moveaxis(cells, axis, 0).reshape(shape[axis], -1)
        self._stride = math.prod(shape[axis + 1 :])
        self.unsettled = np.ones(self._cells.shape[1], dtype=bool)

    def unsettled_cells(self) -> Indices:
        """A column for each unsettled line."""
        return self._cells if self.unsettled.all() else self._cells.compress(self.unsettled, axis=1)

    def unsettle(self, cells: Indices) -> None:
        """Mark the lines through some cells."""
        steps = cells // self._stride
        self.unsettled[cells - (steps - steps // len(self._cells)) * self._stride] = True


def solve(sizes: Sequence[Floats], times: Floats, overheads: Overheads) -> RouteChoices:
    """The fastest way to run each cell of a grid. `times` has NaN in its holes."""
    clock = _Clock(times)
    padded, mask = _pad(sizes, times, overheads, clock), clock.choice_mask
    best = padded & ~mask
    axes, cuts = np.full(times.size, WHOLE, dtype=np.int8), np.zeros(times.size, dtype=np.int32)
    lines = [_Lines(times.shape, axis) for axis in range(times.ndim)]
    is_priced = not overheads.prices.are_free
    # Each pass settles whole lines along one axis. A gain there unsettles the lines that cross it.
    for axis in itertools.cycle(range(times.ndim)):
        if not any(own.unsettled.any() for own in lines):
            break
        cells = lines[axis].unsettled_cells()
        costs = partial(_costs, overheads, clock, sizes, axis, cells[0]) if is_priced else None
        settled, chosen = _split(sizes[axis], best.take(cells), costs, mask)
        gains = np.flatnonzero(chosen > 0)
        gained = cells.take(gains)
        best[gained], axes[gained], cuts[gained] = settled.take(gains), axis, chosen.take(gains) - 1
        for own in lines:
            own.unsettle(gained)
        lines[axis].unsettled[:] = False
    return RouteChoices(padded & mask, axes, cuts)


def sizes_at(sizes: Sequence[Floats], cells: Indices) -> list[Floats]:
    """For each axis, the sizes of some cells."""
    positions = np.unravel_index(cells, [len(own) for own in sizes])
    return [own[position] for own, position in zip(sizes, positions, strict=True)]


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
    for axis in axes:  # slab by slab, which is three times as fast as `np.minimum.accumulate`
        for larger, own in itertools.pairwise(np.moveaxis(ticks[..., None], axis, 0)[::-1]):
            np.minimum(own, larger, out=own)
    return ticks


def _split(sizes: Floats, lines: Ticks, costs: Callable[[int], Ticks] | None, mask: int) -> tuple[Ticks, Ticks]:
    """The best times down each column of `lines`, and for each 1 + its cut, or 0 where no split gains."""
    # On multiples of one step every rest is measured, and the later cuts mirror the earlier ones.
    is_lattice = bool((sizes == sizes[0] * np.arange(1, len(sizes) + 1)).all())
    edges = np.concatenate([[0], sizes])
    # Head 0 is an empty piece, so that the cut after nothing is the choice to leave a shape as it is.
    heads = np.zeros((1 + len(sizes) // 2 if is_lattice else len(sizes), lines.shape[1]), dtype=np.int64)
    won, clear = np.empty_like(lines), np.array(~mask)
    for row, (own, winner) in enumerate(zip(lines, won, strict=True)):
        if is_lattice:
            options = heads[: (row + 3) // 2] + lines[row::-1][: (row + 3) // 2]
        else:
            options = heads[: row + 1] + lines[np.searchsorted(sizes, sizes[row] - edges[: row + 1])]
        if costs:
            options[1:] += costs(row)[: len(options) - 1]
        np.bitwise_and(np.minimum.reduce(options, 0, None, winner), clear, own)
        if row + 1 < len(heads):
            np.add(own, (mask + 1) + (row + 1), heads[row + 1])  # the tick keeps rounding from passing for a gain
    return lines, np.bitwise_and(won, mask, won)


def _costs(
    overheads: Overheads, clock: _Clock, sizes: Sequence[Floats], axis: int, lines: Indices, position: int
) -> Ticks:
    """The price of each cut (a row) of one size, on each of some lines (a column), given by a cell of theirs."""
    mesh = sizes_at(sizes, lines)
    rest = (sizes[axis][position] - sizes[axis][:position])[:, None]
    padded = sizes[axis][np.searchsorted(sizes[axis], rest)]
    return clock.ticks(overheads.join(axis, mesh) + overheads.round_up(axis, mesh, rest, padded))
