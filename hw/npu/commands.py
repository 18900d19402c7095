"""Programs as text, such as ``gemm 32x16x24 t8x8; relu 4x8x8``, and as arrays with an entry for each command."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.hw.npu.spec import BURST_WORDS, DRAM_ROW_WORDS, LANES, MULTIPLIERS, SLOT_WORDS, TILES, UNIT_OF_OP, Op

Counts: TypeAlias = npt.NDArray[np.int64]

MAX_COMMANDS = 32
MAX_WINDOW = 8
MAX_STRIDE = 4

_OPS = [op.name.lower() for op in Op]
_SIZE = r"[1-9]\d{0,3}"
_COMMAND = (
    rf"^\s*(?P<op>{'|'.join(_OPS)})\s+(?P<a>{_SIZE})x(?P<b>{_SIZE})x(?P<c>{_SIZE})(?:\s+n(?P<n>{_SIZE}))?"
    rf"(?:\s+r(?P<r>{_SIZE}))?(?:\s+s(?P<s>{_SIZE}))?(?:\s+t(?P<t>{'|'.join(TILES)}))?\s*$"
)
_FORMS = (
    "Write gemm MxNxK [tTILE], conv CxHxW nFILTERS rWINDOW [sSTRIDE] [tTILE], add|mul|relu CxHxW or "
    f"maxpool|avgpool CxHxW rWINDOW [sSTRIDE], with whole sizes from 1 to 9999 and a tile of {', '.join(TILES)}"
)


class ProgramError(InputError):
    """A program is misspelt, or asks for more than the NPU can do."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"Workload {row + 1}: {problem}")
        self.row = row
        self.problem = problem


def ceil_div(a: Counts, b: Counts | int) -> Counts:
    """How many pieces of size `b` cover `a`."""
    return -(-a // b)


class Tensor(NamedTuple):
    """One operand of each command, as lines of words. An operand that a command lacks has no lines."""

    lines: Counts
    line_words: Counts

    @property
    def words(self) -> Counts:
        """Its size in a buffer."""
        return self.lines * self.line_words

    @property
    def line_bursts(self) -> Counts:
        """The bursts that move one line. In DRAM, each takes the room of a full one."""
        return ceil_div(self.line_words, BURST_WORDS)

    @property
    def dram_rows(self) -> Counts:
        """The DRAM rows that it touches."""
        return ceil_div(self.lines * self.line_bursts * BURST_WORDS, DRAM_ROW_WORDS)


@dataclass(frozen=True)
class Commands:
    """The commands of some programs, in order. The fields from `op` on are those of block_t in the RTL."""

    lengths: Counts
    """How many commands each program has."""
    op: Counts
    tile: Counts
    channels: Counts
    height: Counts
    width: Counts
    filters: Counts
    window: Counts
    stride: Counts

    @cached_property
    def starts(self) -> Counts:
        """The first command of each program."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def unit(self) -> Counts:
        """A position in UNITS."""
        return np.array(UNIT_OF_OP)[self.op]

    @cached_property
    def on_mac(self) -> Mask:
        """Which commands run on the MAC array."""
        return self.op <= Op.CONV

    @cached_property
    def out_height(self) -> Counts:
        """The lines of one channel of the result."""
        return (self.height - self.window) // self.stride + 1

    @cached_property
    def out_width(self) -> Counts:
        """The words in a line of the result."""
        return (self.width - self.window) // self.stride + 1

    @cached_property
    def terms(self) -> Counts:
        """How many input values go into one result."""
        return self.window**2 * np.where(self.on_mac, self.channels, 1)

    @cached_property
    def tile_words(self) -> Counts:
        """The input words that a full tile reads in a step."""
        return 1 << self.tile

    @cached_property
    def tile_filters(self) -> Counts:
        """The filters of a full tile."""
        return MULTIPLIERS // LANES // self.tile_words

    @cached_property
    def tiles(self) -> Counts:
        """The MAC array's tiles, partial ones included."""
        across = ceil_div(self.out_width, self.tile_words) * ceil_div(self.filters, self.tile_filters)
        return self.out_height * across

    @cached_property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor]:
        """The inputs, the weights or second operand, and the results."""
        inputs = Tensor(self.channels * self.height, self.width)
        binary = (self.op == Op.ADD) | (self.op == Op.MUL)
        weights = Tensor(
            np.where(self.on_mac, self.terms, inputs.lines * binary),
            np.where(self.on_mac, ceil_div(self.filters, LANES), self.width),
        )
        results = Tensor(np.where(self.on_mac, self.filters, self.channels) * self.out_height, self.out_width)
        return inputs, weights, results

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each program's commands."""
        return np.add.reduceat(values, self.starts)


def parse(programs: Sequence[str] | pd.Series) -> Commands:
    """Read programs, and refuse any that the NPU cannot run."""
    split = pc.split_pattern(pc.utf8_lower(pc.utf8_rtrim(pa.array(programs, pa.string()).fill_null(""), "; ")), ";")
    lengths = np.asarray(pc.list_value_length(split), dtype=np.int64)
    texts = pc.list_flatten(split)

    def refuse(wrong: Mask, remedy: str) -> None:
        if wrong.any():
            first = int(wrong.argmax())
            row = int(np.searchsorted(np.cumsum(lengths), first, side="right"))
            raise ProgramError(row, f"the NPU cannot run {quoted(str(texts[first]).strip())}. {remedy}.")

    fields = pc.extract_regex(texts, _COMMAND)
    refuse(np.asarray(fields.is_null()), _FORMS)
    op, tile = (_positions(pc.struct_field(fields, name), known) for name, known in (("op", _OPS), ("t", TILES)))
    a, b, c, n, r, s = (
        np.asarray(pc.utf8_lpad(pc.struct_field(fields, name), 1, "0").cast(pa.int64())) for name in "abcnrs"
    )
    gemm, conv = op == Op.GEMM, op == Op.CONV
    windowed = conv | (op >= Op.MAXPOOL)
    refuse(((n > 0) != conv) | ((r > 0) != windowed) | ((s > 0) & ~windowed) | ((tile >= 0) & ~(gemm | conv)), _FORMS)
    commands = Commands(
        lengths=lengths,
        op=op,
        tile=np.where(tile < 0, TILES.index("8x8"), tile),
        channels=np.where(gemm, c, a),
        height=np.where(gemm, 1, b),
        width=np.where(gemm, ceil_div(a, LANES), c),
        filters=np.where(gemm, b, n),
        window=np.maximum(r, 1),
        stride=np.maximum(s, 1),
    )
    refuse(np.repeat(lengths > MAX_COMMANDS, lengths), f"A program has at most {MAX_COMMANDS} commands")
    refuse((r > MAX_WINDOW) | (s > MAX_STRIDE), f"A window is at most {MAX_WINDOW}, and a stride at most {MAX_STRIDE}")
    refuse(r > np.minimum(b, c), "Its window is larger than its input")
    largest = np.max([tensor.words for tensor in commands.tensors], axis=0)
    refuse(largest > SLOT_WORDS, f"Each tensor must fit {SLOT_WORDS:,} words of {LANES} values, so split the block")
    return commands


def _positions(texts: pa.Array, known: Sequence[str]) -> Counts:
    return np.asarray(pc.index_in(texts, pa.array(known)).fill_null(-1), dtype=np.int64)
