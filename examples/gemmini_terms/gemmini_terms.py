"""A feature plug-in: counts of work on the Gemmini accelerator, parsed from a Timeloop mapping.

A mapping is a loop nest from outer to inner, such as
``L3[WIO] K48 - L2[WI] N1 K16X - L1[O] C48 P16 C16X - L0[W] P8``. The loops of L3 step through tiles in DRAM,
and the others make up one tile on the chip. The batch size N is taken to be 1.
"""

import re
from collections import defaultdict
from math import ceil, prod

import pandas as pd

from silcorr import InputError

ARRAY = 16  # rows and columns of the systolic array
BURST = 64  # one-byte elements in a DMA request


class GemminiTerms:
    """Names that start with ``work.`` become the terms of an additive correction."""

    name = "gemmini"
    needs = ("mapping.mapping", "prob.Hstride", "prob.Wstride")

    def derive(self, workloads: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame([work_terms(*row) for row in workloads.itertuples(index=False)])


def work_terms(mapping: str, height_stride: float, width_stride: float) -> dict[str, float]:
    """The instructions and DMA requests of the tiled convolution that the mapping describes."""
    levels = str(mapping).split(" - ")
    if len(levels) != 4:
        raise InputError(f"{mapping!r} is not a Gemmini mapping, which has four levels joined by ' - '.")
    tiles = prod(extents(levels[0]).values())
    tile = extents(" ".join(levels[1:]))
    channels, filters, window, pixels = tile["C"], tile["K"], tile["R"] * tile["S"], tile["P"] * tile["Q"]
    input_pixels = ((tile["Q"] - 1) * height_stride + tile["S"]) * ((tile["P"] - 1) * width_stride + tile["R"])
    weight_blocks = ceil(channels / ARRAY) * ceil(filters / ARRAY) * window
    return {
        "work.tiles": tiles,
        "work.array_rows": tiles * weight_blocks * pixels,
        "work.matmuls": tiles * weight_blocks * tile["Q"] * ceil(tile["P"] / ARRAY),
        "work.input_requests": tiles * input_pixels * ceil(channels / BURST),
        "work.weight_requests": tiles * channels * window * ceil(filters / BURST),
        "work.output_requests": tiles * pixels * ceil(filters / ARRAY),
        # Double buffering hides neither the first tile's loads nor the last tile's stores.
        "work.first_load": channels * (input_pixels + filters * window),
        "work.last_store": filters * pixels,
    }


def extents(loops: str) -> dict[str, int]:
    """How many values of each dimension some loops cover."""
    found: dict[str, int] = defaultdict(lambda: 1)
    for dimension, factor in re.findall(r" ([NCKPQRS])(\d+)", loops):
        found[dimension] *= int(factor)
    return found
