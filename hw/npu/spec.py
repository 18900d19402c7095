"""The design's constants, as docs/npu.md specifies them and rtl/npu_pkg.sv implements them."""

from enum import IntEnum

DESIGN = "npu"
CLOCK_HZ = 1e9  # nominal: the design has not been synthesised

REVISIONS = {"A": {"ShadowAccumulators": 0}, "B": {"ShadowAccumulators": 1}}
"""The parameters of npu_top for each revision."""

LANES = 4
MULTIPLIERS = 64
BANKS = 4
SLOT_WORDS = 4096
BURST_WORDS = 16
DRAM_ROW_WORDS = 256

TILES = ("4x16", "8x8", "16x4")
"""A tile's position here is the log2 of its input words."""

UNITS = ("mac", "vector", "pool")

COUNTERS = {
    "cycles": "cycles",
    "dma_words": "",
    "row_misses": "",
    "mac_steps": "",
    **{f"stall.{cause}": "cycles" for cause in ("latency", "row", "drain", "divider", "bank", "slot")},
}
"""Names and units, in the order of npu_top's counters_o."""


class Op(IntEnum):
    """The operations, numbered as op_e is."""

    GEMM = 0
    CONV = 1
    ADD = 2
    MUL = 3
    RELU = 4
    MAXPOOL = 5
    AVGPOOL = 6


UNIT_OF_OP = (0, 0, 1, 1, 1, 2, 2)
"""For each operation, a position in UNITS."""
