"""Finds inputs that were computed from the measurement, such as an achieved FLOP rate or an efficiency.

Such an input makes any validation look superb, and does not exist for a workload that is not yet measured.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from silcorr.correlate.cells import Floats
from silcorr.correlate.corrections.regression import sample
from silcorr.correlate.corrections.terms import PREDICTED, numeric_columns, size_columns

_MAX_PAIRS = 1_000
_MIN_VALUES = 8
_EXACT = 0.01  # the median relative miss that rounding in a file can explain
_SHARPER = 10  # how much better the measurement must be explained with the input than without


def find_leaks(frame: pd.DataFrame, measured: Floats, trusted: Sequence[str]) -> list[str]:
    """The inputs, beyond the `trusted` ones, from which the measurement can be worked out exactly."""
    rows = sample(len(frame), _MAX_PAIRS, seed=0)
    frame, measured = frame.take(rows), measured[rows]
    frame = frame[numeric_columns(frame)]
    found = []
    for name in frame:
        given = np.flatnonzero(frame[name].notna())
        suspect = frame[name].to_numpy()[given]
        if name not in (*trusted, PREDICTED) and _is_as_varied(suspect, measured[given]):
            others = frame.drop(columns=name).take(given).dropna(axis=1)
            found += [name] if _leaks(suspect, measured[given], others, trusted) else []
    hidden = find_leaks(frame.drop(columns=found), measured, trusted) if found else []
    return [name for name in frame if name in (*found, *hidden)]


def _is_as_varied(suspect: Floats, measured: Floats) -> bool:
    """A leak has about as many values as the measurement, less those lost to rounding. A size has few."""
    share = 0.1 if np.fmod(suspect, 1).any() else 0.5
    return len(np.unique(suspect)) >= max(_MIN_VALUES, share * len(np.unique(measured)))


def _leaks(suspect: Floats, measured: Floats, others: pd.DataFrame, trusted: Sequence[str]) -> bool:
    """Tries ever more of the other inputs, since another leak among them would explain the measurement too."""
    known = [name for name in others if name in trusted]
    for names in dict.fromkeys((tuple(known), (*known, *size_columns(others)), tuple(others))):
        without, *with_suspect = _misses(suspect, measured, others[list(dict.fromkeys([PREDICTED, *names]))])
        if without < 1e-9:
            return False
        if min(with_suspect) < min(_EXACT, without / _SHARPER):
            return True
    return False


def _misses(suspect: Floats, measured: Floats, others: pd.DataFrame) -> Iterator[float]:
    """How far formulas in the other inputs miss the measurement: alone, then for each way to use the suspect."""
    predicted = others[PREDICTED].to_numpy()
    usable = others.loc[:, (others > 0).all() & (others.max() > others.min())].iloc[:, : min(30, len(others) // 4)]
    sizes = [usable[name].to_numpy() for name in usable if name != PREDICTED][:4]
    ones = np.ones(len(others))
    logs = np.column_stack([ones, np.log(usable)])
    volumes = np.column_stack([ones, *(np.prod(group, axis=0) for n in (1, 2, 3) for group in combinations(sizes, n))])

    def miss(target: Floats) -> float:
        """As a power law, such as 2mnk, or as a sum of areas and volumes, such as a count of bytes."""
        misses = [_typical_residual(logs, np.log(target))]
        if len(target) >= 4 * volumes.shape[1]:
            misses.append(_typical_residual(volumes / target[:, None], ones))
        return min(misses)

    yield miss(measured)
    if (is_positive := suspect > 0).mean() > 0.9:  # a rate may be rounded to zero
        rate = np.where(is_positive, suspect, suspect[is_positive].min())
        yield miss(measured * rate)
        yield _typical_residual(logs, np.log(measured / rate))  # no sums: a time is often a size times one
    for base in (ones, measured, predicted):  # the error itself, as a difference or a share, signed or not
        for error in ((predicted - measured) / base, np.abs(predicted - measured) / base):
            factor = (suspect @ error) / max(suspect @ suspect, 1e-300)
            if factor and abs((power := np.log10(abs(factor))) - round(power)) < 1e-3:
                yield float(np.mean(np.abs(factor * suspect - error) * base / measured))
    yield np.inf


def _typical_residual(columns: Floats, target: Floats) -> float:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    residuals = np.abs(scaled @ np.linalg.lstsq(scaled, target)[0] - target)
    closer = residuals <= np.quantile(residuals, 0.9)  # fit again without the rows that rounding hurt most
    return float(np.median(np.abs(scaled @ np.linalg.lstsq(scaled[closer], target[closer])[0] - target)))
