"""Workloads as the GPU models see them: GEMMs, kernels described by their counts, and host copies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from silcorr.correlate.cells import Floats, Indices, find_name
from silcorr.correlate.errors import InputError, NotFoundError, listed, quoted
from silcorr.hw.devices.dtypes import DTYPES, find_dtype
from silcorr.hw.models.columns import choices, dtype_column, numbers, words

_FLOAT32 = DTYPES.index(find_dtype("float32"))
_YES_OR_NO = dict.fromkeys(("yes", "true", "1"), 1) | dict.fromkeys(("no", "false", "0"), 0)
_LARGEST = 1e30  # of any count, so that products of three stay finite
_OPTIONAL = ("threads", "workgroup_size", "vgprs", "lds", "occupancy")

INPUTS = (
    *("m", "n", "k", "dtype", "batch_count", "tile", "flops", "bytes", "working_set", "compression_ratio"),
    *("copy", "syncs", "irregular", *_OPTIONAL),
)
"""The features that the GPU models read."""


class Kind(IntEnum):
    """What a workload is."""

    INVALID = 0
    H2D = 1
    D2H = 2
    GEMM = 3
    COUNTED = 4


@dataclass(frozen=True)
class Kernels:
    """Columns with an entry for each workload. `columns` holds NaN where a workload does not state a value."""

    kind: Indices
    dtype: Indices
    """A position in DTYPES."""
    columns: Mapping[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self.kind)

    def stated(self, name: str, default: Floats | float) -> Floats:
        """An optional column, with the default where a workload does not state it."""
        column = self.columns.get(name, np.full(len(self), np.nan))
        return np.where(np.isnan(column), default, column)

    def take(self, rows: Indices | slice) -> "Kernels":
        """Some of the workloads."""
        return Kernels(self.kind[rows], self.dtype[rows], {name: c[rows] for name, c in self.columns.items()})


def read_kernels(workloads: pd.DataFrame) -> tuple[Kernels, list[str]]:
    """The workloads, and warnings of those that no model can take. A GEMM's counts follow from its shape."""
    m, n, k, flops, size = (numbers(workloads, name) for name in ("m", "n", "k", "flops", "bytes"))
    is_gemm = ~np.isnan(m + n + k)
    copy = choices(workloads, "copy", {"h2d": Kind.H2D, "d2h": Kind.D2H})
    is_counted = ~np.isnan(flops + size)
    kind = np.select([copy > 0, is_gemm, is_counted], [copy, Kind.GEMM, Kind.COUNTED], Kind.INVALID)
    if not kind.any():
        raise InputError(
            "A workload needs the features m, n, k and dtype (a GEMM), or flops and bytes (any kernel). These have "
            f"{listed(list(workloads), 20)}. Name them with --key NAME=COLUMN or --feature NAME=COLUMN."
        )
    dtype, warnings = _dtypes(workloads, kind)
    element, output = (np.array(sizes)[dtype] for sizes in zip(*(each[1:] for each in DTYPES), strict=True))
    batch = numbers(workloads, "batch_count", 1)
    with np.errstate(over="ignore", invalid="ignore"):
        written = batch * output * m * n
        size = np.where(is_gemm, batch * element * k * (m + n) + written, size)
        flops = np.where(copy > 0, 0, np.where(is_gemm, 2 * batch * m * n * k, flops))
    working_set = numbers(workloads, "working_set")
    columns = {
        "m": m,
        "n": n,
        "k": k,
        "batch_count": batch,
        "element": element,
        "output_element": output,
        "flops": flops,
        "bytes": size,
        "working_set": np.where(np.isnan(working_set), size, working_set),
        "compression_ratio": numbers(workloads, "compression_ratio", 1),
        "syncs": numbers(workloads, "syncs", 0),
        "irregular": choices(workloads, "irregular", _YES_OR_NO).astype(float),
        **{name: numbers(workloads, name) for name in _OPTIONAL if find_name(name, workloads)},
        **_tiles(workloads),
    }
    if count := np.count_nonzero(impossible := _impossible(kind, columns)):
        warnings.append(
            f"{count:,} workloads have no prediction, because a size or count is absent or impossible. "
            f"The first has {_describe(workloads, int(impossible.argmax()))}."
        )
    return Kernels(np.where(impossible | (dtype < 0), Kind.INVALID, kind), dtype, columns), warnings


def _dtypes(workloads: pd.DataFrame, kind: Indices) -> tuple[Indices, list[str]]:
    """Each workload's position in DTYPES, or -1. Only a kernel that is no GEMM may go without."""
    codes, spelled = words(workloads, dtype_column(workloads) or "dtype")
    if np.any((codes < 0) & (kind == Kind.GEMM)):
        raise InputError("A GEMM needs the feature dtype. Add it to the workloads, or use --dtype, such as bfloat16.")
    positions, warnings = [], []
    for word in spelled:
        try:
            positions.append(DTYPES.index(find_dtype(word)))
        except NotFoundError as error:
            positions.append(-1)
            warnings.append(f"{error} Its workloads have no prediction.")
    return np.array([*positions, _FLOAT32], dtype=np.int8)[codes], warnings


def _tiles(workloads: pd.DataFrame) -> dict[str, Floats]:
    """The sides of the tiles that the workloads ask for, as in ``128x64`` or ``128x64x32``."""
    codes, spelled = words(workloads, "tile")
    sides = []
    for word in spelled:
        if not (match := re.fullmatch(r"([1-9]\d{0,4}) ?x ?([1-9]\d{0,4})(?: ?x ?([1-9]\d{0,4}))?", word)):
            raise InputError(f"The feature 'tile' is written like 128x64 or 128x64x32, not {quoted(word)}.")
        sides.append([float(side or "nan") for side in match.groups()])
    table = np.array([*sides, [np.nan] * 3]).T
    return {f"tile_{axis}": side[codes] for axis, side in zip("mnk", table, strict=True)} if sides else {}


def _impossible(kind: Indices, columns: Mapping[str, Floats]) -> np.ndarray:
    least = np.minimum.reduce([columns[name] for name in ("m", "n", "k", "batch_count")])
    possible = (kind != Kind.INVALID) & ((kind != Kind.GEMM) | (least >= 1)) & (columns["compression_ratio"] >= 1)
    for name in ("flops", "bytes", "working_set", "syncs"):
        possible &= (columns[name] >= 0) & (columns[name] <= _LARGEST)
    return np.asarray(~possible)


def _describe(workloads: pd.DataFrame, row: int) -> str:
    cells = workloads.iloc[row].dropna()
    return listed(
        [f"{name}={cell:.12g}" if isinstance(cell, float) else f"{name}={cell}" for name, cell in cells.items()], 8
    )
