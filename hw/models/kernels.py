"""Workloads as the GPU models see them: GEMMs, kernels described by their counts, and host copies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, NotFoundError, listed, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.text_columns import find_name
from silcorr.hw.devices.dtypes import DTYPES, Dtype, find_dtype
from silcorr.hw.models.columns import choices, describe, dtype_column, numbers, words

_DEFAULTS = {
    **dict.fromkeys(("m", "n", "k", "flops", "bytes", "working_set"), np.nan),
    "batch_count": 1,
    "compression_ratio": 1,
    "syncs": 0,
}
_OPTIONAL = ("threads", "workgroup_size", "vgprs", "lds", "occupancy")
_YES_OR_NO = dict.fromkeys(("yes", "true", "1"), 1) | dict.fromkeys(("no", "false", "0"), 0)
_LARGEST = 1e30  # of any count, so that products of them stay finite
_CHUNK = 16_384  # workloads at a time, so that a model's temporaries stay in the processor's cache

INPUTS = (*_DEFAULTS, *_OPTIONAL, "dtype", "tile", "copy", "irregular")
"""The features that the GPU models read."""


class Kind(IntEnum):
    """What a workload is."""

    H2D = 1
    D2H = 2
    GEMM = 3
    COUNTED = 4


@dataclass(frozen=True)
class Kernels:
    """Some workloads of one kind and one dtype. A column holds NaN where a workload does not state a value."""

    kind: Kind
    dtype: Dtype
    rows: Indices
    """Where they are among all the workloads."""
    columns: Mapping[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self["bytes"])

    def stated(self, name: str, default: Floats | float) -> Floats:
        """An optional column, with the default where a workload does not state it."""
        column = self.columns.get(name, np.full(len(self), np.nan))
        return np.where(np.isnan(column), default, column)


def read_kernels(workloads: pd.DataFrame) -> tuple[Iterator[Kernels], list[str]]:
    """The workloads in chunks, and warnings of those that are left out because no model can take them."""
    columns = {name: numbers(workloads, name, default) for name, default in _DEFAULTS.items()}
    columns |= {name: numbers(workloads, name) for name in _OPTIONAL if find_name(name, workloads)}
    tiles, unread = _tiles(workloads)
    columns |= tiles
    if find_name("irregular", workloads):
        columns["irregular"] = choices(workloads, "irregular", _YES_OR_NO).astype(float)
    kinds, possible = _kinds(workloads, columns)
    dtypes, warnings = _dtypes(workloads, kinds)
    if count := np.count_nonzero(~possible):
        warnings.append(
            f"{count:,} workloads have no prediction, because a size or count is absent or impossible. "
            f"The first has {describe(workloads, int(possible.argmin()))}."
        )
    return _chunks((kinds * len(DTYPES) + dtypes) * (possible & (dtypes >= 0)), columns), unread + warnings


def _kinds(workloads: pd.DataFrame, columns: Mapping[str, Floats]) -> tuple[Indices, np.ndarray]:
    """Each workload's kind, or 0, and whether its numbers are possible for that kind."""

    def given(*names: str) -> np.ndarray:
        return np.asarray(np.logical_and.reduce([~np.isnan(columns[name]) for name in names]))

    def within(low: float, *names: str) -> np.ndarray:
        """Also true where a value is absent."""
        stated = [columns[name] for name in names if find_name(name, workloads)]
        return np.asarray(~np.logical_or.reduce([(c < low) | (c > _LARGEST) for c in stated], initial=False))

    copy = choices(workloads, "copy", {"h2d": Kind.H2D, "d2h": Kind.D2H})
    found = [copy > 0, given("m", "n", "k"), given("flops", "bytes")]
    kinds = np.select(found, [copy, np.int8(Kind.GEMM), np.int8(Kind.COUNTED)], np.int8(0))
    if not kinds.any():
        raise InputError(
            "A workload needs the features m, n, k and dtype (a GEMM), or flops and bytes (any kernel). "
            f"These have {listed(list(workloads), 20)}. Name them with {flag('--key', 'NAME=COLUMN')} or "
            f"{flag('--feature', 'NAME=COLUMN')}."
        )
    counts = (kinds > 0) & given("bytes") & within(0, "flops", "bytes")
    possible = np.where(kinds == Kind.GEMM, within(1, "m", "n", "k", "batch_count"), counts)
    return kinds, possible & within(0, "working_set", "syncs") & within(1, "compression_ratio")


def _dtypes(workloads: pd.DataFrame, kinds: Indices) -> tuple[Indices, list[str]]:
    """Each workload's position in DTYPES, or -1. Only a kernel that is no GEMM may go without: it is in float32."""
    codes, spelled = words(workloads, dtype_column(workloads) or "dtype")
    if np.any((codes < 0) & (kinds == Kind.GEMM)):
        raise InputError(
            f"A GEMM needs the feature dtype. Add it to the workloads, or use {flag('--dtype')}, such as bfloat16."
        )
    positions, warnings = [], []
    for word in [*spelled, "float32"]:
        try:
            positions.append(DTYPES.index(find_dtype(word)))
        except NotFoundError as error:
            positions.append(-1)
            warnings.append(f"{error.message} Its workloads have no prediction.")
    return np.array(positions, dtype=np.int8).take(codes), warnings


def _tiles(workloads: pd.DataFrame) -> tuple[dict[str, Floats], list[str]]:
    """The sides of the tiles that the workloads ask for, as in ``128x64`` or ``128x64x32``, and a warning of others."""
    codes, spelled = words(workloads, "tile")
    matches = [re.fullmatch(r"([1-9]\d{0,4}) ?x ?([1-9]\d{0,4})(?: ?x ?([1-9]\d{0,4}))?", word) for word in spelled]
    sides = np.array([match.groups("nan") if match else ["nan"] * 3 for match in [*matches, None]], dtype=float).T
    unread = [quoted(word) for word, match in zip(spelled, matches, strict=True) if not match]
    warnings = [f"A tile is written like 128x64 or 128x64x32, so these are ignored: {listed(unread)}."] * bool(unread)
    return {f"tile_{axis}": side[codes] for axis, side in zip("mnk", sides, strict=True) if spelled}, warnings


def _chunks(classes: Indices, columns: Mapping[str, Floats]) -> Iterator[Kernels]:
    """A class is a kind and a dtype in one number, and 0 for workloads to leave out."""
    for each in (int(each) for each in pd.unique(classes) if each):
        kind, dtype = Kind(each // len(DTYPES)), DTYPES[each % len(DTYPES)]
        members = np.flatnonzero(classes == each)
        for start in range(0, len(members), _CHUNK):
            rows = members[start : start + _CHUNK]
            yield Kernels(kind, dtype, rows, _with_counts(kind, dtype, {name: c[rows] for name, c in columns.items()}))


def _with_counts(kind: Kind, dtype: Dtype, columns: dict[str, Floats]) -> dict[str, Floats]:
    """A GEMM's counts follow from its shape, and a working set defaults to the bytes moved."""
    if kind == Kind.GEMM:
        m, n, k, batch = (columns[name] for name in ("m", "n", "k", "batch_count"))
        columns["flops"] = 2 * batch * m * n * k
        columns["bytes"] = batch * (dtype.input_bytes * k * (m + n) + dtype.output_bytes * m * n)
    elif kind != Kind.COUNTED:
        columns["flops"] = np.zeros(len(columns["bytes"]))
    stated = columns["working_set"]
    return columns | {"working_set": np.where(np.isnan(stated), columns["bytes"], stated)}
