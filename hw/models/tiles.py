"""Chooses each GEMM's tile as a tuned library would: the one that the model finds fastest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from silcorr.correlate.data.arrays import Floats
from silcorr.hw.models.base import TILE_CODE, Timing
from silcorr.hw.models.kernels import Kernels


class Tile(NamedTuple):
    """The block of the output that one core owns. A library may swap the operands, so sides go by the output's."""

    long: Floats | float
    """Along the longer side of the output."""
    short: Floats | float
    step_bytes: Floats | float
    """What one step along K takes from each row of an operand."""
    cores: Floats | float = 1
    """How many cores work as one, side by side: two in Blackwell's two-SM mode."""


class Schedule(NamedTuple):
    """The time of some GEMMs with one tile. The details are worked out only for the tile that wins."""

    time: Floats
    details: Callable[[], Timing]


Scheduler = Callable[[Tile, Floats, Floats], Schedule]
"""Takes a tile, how many of them cover each GEMM, and the steps along K."""


def fastest(gemms: Kernels, candidates: Sequence[Tile], schedule: Scheduler) -> Timing:
    """The timing of each GEMM with its own tile if it names one, and else with the best of the candidates."""
    long, short = np.maximum(gemms["m"], gemms["n"]), np.minimum(gemms["m"], gemms["n"])
    row_bytes, swapped = gemms["k"] * gemms.dtype.input_bytes, gemms["n"] > gemms["m"]

    def attempt(tile: Tile) -> Schedule:
        tiles = np.ceil(long / (tile.long * tile.cores)) * np.ceil(short / tile.short) * tile.cores
        return schedule(tile, tiles * gemms["batch_count"], np.ceil(row_bytes / tile.step_bytes))

    times = np.array([attempt(candidate).time for candidate in candidates])
    winner = np.where(np.isnan(times), np.inf, times).argmin(axis=0)
    best = Tile(*np.array(candidates, dtype=float).T.take(winner, axis=1))
    if "tile_m" in gemms:
        m, n, k = (gemms[f"tile_{axis}"] for axis in "mnk")
        named = np.array([*np.where(swapped, [n, m], [m, n]), k * gemms.dtype.input_bytes, np.where(m > 0, 1, np.nan)])
        return attempt(Tile(*np.where(np.isnan(named), np.array(best), named))).details()
    timing = attempt(best).details()
    code = np.where(swapped, best.short * TILE_CODE + best.long, best.long * TILE_CODE + best.short)
    return Timing(timing.time, timing.stages, {"tile": code, **timing.descriptors})


def last_wave(tiles: Floats, waves: Floats, slots: Floats | float) -> Floats:
    """The share of the device's slots for tiles that the last wave fills."""
    return np.round(tiles / slots - waves + 1, 3)
