"""Times a Triton matrix product over a cube of sizes, with each of several tiles."""

import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any, Self

import pandas as pd
from pydantic import Field, model_validator

from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.hw.landscape.sweep import MAX_CELLS
from silcorr.hw.microbench.gpu import BEYOND_CACHES, TorchTarget
from silcorr.hw.microbench.timing import Work, shuffled_repeats

TILES = ("64x64x32", "64x128x32", "128x64x32", "128x128x32", "128x256x32", "256x128x32")
_SIDES = {str(2**power) for power in range(4, 10)}
_CHECKED_SHAPE = (144, 80, 48)  # partial tiles on each axis, yet multiples of 16, which Triton compiles apart
_ALIGNMENT = 256  # elements; Triton compiles a slower kernel for a matrix that is not aligned


class TileSweep(Record):
    """The sizes and tiles to time. m, n and k each take every multiple of `step` up to `largest`."""

    step: int = Field(128, gt=0)
    largest: int = Field(4096, gt=0, le=32768)
    tiles: list[str] = list(TILES)
    repeats: int = Field(1, gt=0, le=100)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        for tile in self.tiles:
            if len(sides := tile.split("x")) != 3 or not _SIDES.issuperset(sides):
                raise ValueError(f"a tile is MxNxK, each a power of two from 16 to 512, not {quoted(tile)}")
        if not 0 < len(self.tiles) * (self.largest // self.step) ** 3 <= MAX_CELLS:
            raise ValueError(f"{flag('--step')} and {flag('--largest')} must give from 1 to {MAX_CELLS:,} cases")
        return self

    def cases(self) -> list[tuple[int, int, int, str]]:
        """Each m, n, k and tile."""
        sizes = range(self.step, self.largest + 1, self.step)
        return list(itertools.product(sizes, sizes, sizes, self.tiles))


def measure_tiles(target: TorchTarget, sweep: TileSweep) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row for each repeat, with `dtype`, `m`, `n`, `k`, `tile` and `time`; and the conditions."""
    multiply, version = _load_kernel(target)
    cases = sweep.cases()
    with target.active():
        # Each matrix is a view of one of these, since drawing new values would take longer than the product.
        elements = max(max(sweep.largest, *_CHECKED_SHAPE) ** 2, BEYOND_CACHES * target.is_gpu)
        buffers = [target.tensor(elements) for _ in range(3)]

        def prepare(case: tuple[int, int, int, str]) -> Work:
            matrices, sides = operands(buffers, *case[:3]), _sides(case[3])
            return lambda: multiply(*next(matrices), sides)

        for tile in sweep.tiles:
            _check(multiply, tile, *next(operands(buffers, *_CHECKED_SHAPE)))
        timed = shuffled_repeats(cases, prepare, target.cold_timer(), repeats=sweep.repeats, seed=sweep.seed)
    frame = pd.DataFrame(cases, columns=["m", "n", "k", "tile"]).take(timed["case"])
    return frame.assign(dtype=target.dtype, time=timed["time"].to_numpy()), target.conditions() | {"triton": version}


def operands(buffers: list[Any], m: int, n: int, k: int) -> Iterator[tuple[Any, ...]]:
    """A, B and C for call after call. Each moves on through its buffer, so that no call finds it in the cache."""

    def views(buffer: Any, rows: int, columns: int) -> Iterator[Any]:
        size = rows * columns
        for start in itertools.cycle(range(0, len(buffer) - size + 1, size + -size % _ALIGNMENT)):
            yield buffer[start : start + size].view(rows, columns)

    return zip(*map(views, buffers, (m, k, m), (k, n, n)), strict=True)


def _sides(tile: str) -> tuple[int, ...]:
    return tuple(map(int, tile.split("x")))


def _load_kernel(target: TorchTarget) -> tuple[Callable[..., None], str]:
    if target.is_gpu == (os.environ.get("TRITON_INTERPRET") == "1"):
        raise InputError(
            f"Use a GPU without TRITON_INTERPRET, or check the kernel with {flag('--torch')} cpu and that set to 1."
        )
    if target.dtype == "float64":
        raise InputError(
            f"The Triton kernel adds in float32. Choose bfloat16, float16 or float32 with {flag('--dtype')}."
        )
    try:
        import triton
    except ImportError as error:
        raise InputError("This needs Triton. Install it with: pip install triton") from error
    from silcorr.hw.landscape.triton_gemm import multiply

    return multiply, triton.__version__


def _check(multiply: Callable[..., None], tile: str, a: Any, b: Any, c: Any) -> None:
    """Refuse to time a tile that does not fit the GPU or gives a wrong product."""
    from triton.runtime.errors import OutOfResources

    c.zero_()
    try:
        multiply(a, b, c, _sides(tile))
    except OutOfResources as error:
        raise InputError(
            f"The tile {tile} does not fit this GPU ({error}). Choose others with {flag('--tile')}."
        ) from error
    expected = a.float() @ b.float()
    if not (c.float() - expected).abs().max() <= 0.02 * expected.abs().max():
        raise InputError(
            f"With the tile {tile}, this Triton gives a wrong product. "
            f"Try another {flag('--dtype')} or {flag('--tile')}."
        )
