"""The linear algebra that several methods share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.protocol import CorrectionModel
from silcorr.correlate.analysis.corrections.terms import Term, matrix
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.progress import checkpoint

_REWEIGHTINGS = 15
_PAIRS_PER_TERM = 8
_MAX_TERMS = 20


def design(terms: Sequence[Term], frame: pd.DataFrame) -> Floats:
    """A column for each term, in which an undefined value adds nothing."""
    values = matrix(terms, frame)
    values[np.isnan(values)] = 0
    return values


def weighted_sum(model: CorrectionModel, frame: pd.DataFrame) -> Floats:
    """The sum of a model's terms, each times its coefficient."""
    return design(model.terms, frame) @ model.weights()


def sum_formula(terms: Sequence[Term], weights: Floats, frame: pd.DataFrame) -> str:
    """`weighted_sum` as SQL."""
    parts = []
    for term, weight in zip(terms, weights, strict=True):
        is_nullable = not term.is_flag and any(frame[name].hasnans for name in (*term.columns, *term.over))
        factor = f" * coalesce({term}, 0)" if is_nullable else f" * {term}" if term.columns else ""
        parts.append(f"{'-' if weight < 0 else '+'} {abs(weight):.9g}{factor}")
    return " ".join(parts).removeprefix("+ ")


def least_mape(columns: Floats, measured: Floats, *, non_negative: bool) -> Floats:
    """The weights whose sum of columns has the least mean relative error, by reweighted least squares."""
    from scipy.optimize import nnls

    relative = columns / measured[:, None]
    scales = np.abs(relative).mean(axis=0)
    scales[scales == 0] = 1
    relative /= scales
    roots = np.ones(len(measured))
    for _ in range(_REWEIGHTINGS):
        checkpoint()
        weighted = relative * roots[:, None]
        weights = nnls(weighted, roots, maxiter=10_000)[0] if non_negative else np.linalg.lstsq(weighted, roots)[0]
        roots = np.maximum(np.abs(relative @ weights - 1), 1e-4) ** -0.5
    return np.asarray(weights / scales)


def select_forward(columns: Floats, target: Floats, given: int, *, non_negative: bool = False) -> list[int]:
    """The first `given` columns, then the most telling other one for as long as it earns its place.

    That is decided by the extended Bayesian information criterion (Chen and Chen, 2008), which allows for the
    number of candidates. A column that the chosen ones already span is never chosen. The earlier wins a tie.
    """
    rows, candidates = columns.shape
    lengths = np.linalg.norm(columns, axis=0)
    rest, residual = columns / np.where(lengths > 0, lengths, 1), target.copy()
    needed = 1 - np.exp(-(np.log(rows) + 2 * np.log(candidates)) / rows)
    chosen: list[int] = []
    for step in range(given + min(_MAX_TERMS, rows // _PAIRS_PER_TERM)):
        checkpoint()
        spare, overlap = np.einsum("ij,ij->j", rest, rest), residual @ rest
        usable = (spare > 1e-10) & ((overlap > 0) | (step < given) | (not non_negative))
        gains = np.where(usable, overlap**2 / np.maximum(spare, 1e-10), 0)
        best = step if step < given else int(np.argmax(gains >= gains.max() * (1 - 1e-6)))
        if step >= given and gains[best] <= max(needed * (residual @ residual), 1e-12 * rows):
            break
        if usable[best]:
            chosen.append(best)
            direction = rest[:, best] / np.sqrt(spare[best])
            residual -= direction * (direction @ residual)
            rest -= np.outer(direction @ rest, direction).T
    return chosen
