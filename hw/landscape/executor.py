"""Runs the pieces of a plan with NumPy."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Kernel = Callable[[NDArray[Any], NDArray[Any], str | None], NDArray[Any]]
"""Multiplies two matrices with a variant, such as a tile shape. The variant is None if the plan has none."""


class Piece(NamedTuple):
    """One call of a plan. The first three fields have an entry for each axis."""

    start: dict[str, int]
    size: dict[str, int]
    padded: dict[str, int]
    """The measured shape to run, filled up with zeros."""
    variant: str | None


def execute(pieces: Iterable[Piece], a: NDArray[Any], b: NDArray[Any], kernel: Kernel | None) -> NDArray[Any]:
    """The product of `a` and `b`. Of the pieces that share an output, the one that starts at k = 0 must come first."""
    product = np.empty((a.shape[0], b.shape[1]), dtype=np.result_type(a, b))
    for number, (start, size, padded, variant) in enumerate(pieces):
        m, n, k = (slice(start[name], start[name] + size[name]) if name in size else slice(None) for name in "mnk")
        left, right, out = a[m, k], b[k, n], product[m, n]
        if padded != size:
            left, right = _pad(left, padded.get("m"), padded.get("k")), _pad(right, padded.get("k"), padded.get("n"))
        if not kernel and not k.start and out.shape == (left.shape[0], right.shape[1]):
            np.matmul(left, right, out=out)
            continue
        part = (kernel(left, right, variant) if kernel else left @ right)[: out.shape[0], : out.shape[1]]
        if number == 0 and part.dtype != product.dtype:  # a kernel may give int32 for int8, which must not wrap
            product = np.empty_like(product, dtype=part.dtype)
        if k.start:
            product[m, n] += part
        else:
            product[m, n] = part
    return product


def _pad(matrix: NDArray[Any], rows: int | None, columns: int | None) -> NDArray[Any]:
    shape = (rows or matrix.shape[0], columns or matrix.shape[1])
    if shape == matrix.shape:
        return matrix
    padded = np.zeros(shape, dtype=matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded
