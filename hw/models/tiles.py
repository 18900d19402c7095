"""Chooses each GEMM's tile as a tuned library would: the one that the model finds fastest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from silcorr.correlate.cells import Floats
from silcorr.hw.models.base import Timing
from silcorr.hw.models.kernels import Kernels


class Tile(NamedTuple):
    """The block of the output that one core owns, and how far it moves along K in a step."""

    m: Floats
    n: Floats
    k: Floats
    cores: Floats
    """How many cores work as one, each on a tile of this size: two in Blackwell's two-SM mode."""

    def covering(self, gemms: Kernels) -> Floats:
        """How many tiles cover each GEMM."""
        across = np.ceil(gemms["m"] / (self.m * self.cores)) * self.cores
        return np.asarray(across * np.ceil(gemms["n"] / self.n) * gemms["batch_count"])


def fastest(gemms: Kernels, candidates: Floats, schedule: Callable[[Tile], Timing]) -> Timing:
    """The timing of each GEMM with its own tile if it names one, and else with the best of the candidates.

    A candidate is a row of m, n, the bytes of an operand's row in one step, and cores. Its first side lies along
    the longer side of the output, since a library may swap the operands.
    """
    swapped = gemms["n"] > gemms["m"]

    def tile(long: Floats, short: Floats, step_bytes: Floats, cores: Floats) -> Tile:
        return Tile(
            np.where(swapped, short, long), np.where(swapped, long, short), step_bytes / gemms["element"], cores
        )

    times = np.array([schedule(tile(*candidate)).time for candidate in candidates])
    best = tile(*candidates[times.argmin(axis=0)].T)
    if "tile_m" in gemms:
        sides = (gemms.stated(f"tile_{axis}", side) for axis, side in zip("mnk", best, strict=False))
        best = Tile(next(sides), next(sides), next(sides), np.where(np.isnan(gemms["tile_m"]), best.cores, 1))
    timing = schedule(best)
    return Timing(timing.time, timing.stages, {"tile_m": best.m, "tile_n": best.n, **timing.descriptors})
