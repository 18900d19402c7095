"""Finds inputs that were computed from the measurement, such as an achieved FLOP rate or an efficiency.

Such an input makes any validation look superb, and does not exist for a workload that is not yet measured.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from silcorr.correlate.cells import Floats
from silcorr.correlate.corrections.regression import sample
from silcorr.correlate.corrections.terms import PREDICTED, numeric_columns, size_columns

_MAX_PAIRS = 1_000
_MAX_KNOWN = 20
_MIN_VALUES = 8
_EXACT = 0.01  # the median relative miss that rounding in a file can explain
_SHARPER = 10  # how much better the measurement must be explained with the input than without


def find_leaks(frame: pd.DataFrame, measured: Floats, trusted: Sequence[str]) -> list[str]:
    """The inputs, beyond the `trusted` ones, from which the measurement can be worked out exactly."""
    rows = sample(len(frame), _MAX_PAIRS, seed=0)
    frame, measured = frame.take(rows), measured[rows]
    numbers = {name: frame[name].to_numpy() for name in numeric_columns(frame)}
    positive = [name for name, values in numbers.items() if 0 < values.min() < values.max()]
    # Ever more of the other inputs are tried, since another leak among them would explain the measurement too.
    bases, known = [], [PREDICTED]
    for more in (trusted, size_columns(frame), positive):
        known = list(dict.fromkeys([*known, *(name for name in more if name in positive)]))
        bases.append(tuple(known[: min(_MAX_KNOWN, len(frame) // 4 + 1)]))

    def leaks(name: str) -> bool:
        given = ~np.isnan(numbers[name])
        others = ([numbers[other][given] for other in basis if other != name] for basis in dict.fromkeys(bases))
        return _leaks(numbers[name][given], measured[given], others)

    found = [name for name in numbers if name not in (*trusted, PREDICTED) and leaks(name)]
    hidden = find_leaks(frame.drop(columns=found), measured, trusted) if found else []
    return [name for name in numbers if name in (*found, *hidden)]


def _leaks(suspect: Floats, measured: Floats, bases: Iterable[list[Floats]]) -> bool:
    """Whole numbers are mostly sizes, to which a time may well be in proportion, so they need more evidence."""
    is_whole = not np.fmod(suspect, 1).any()
    share, exact = (0.5, _EXACT / 10) if is_whole else (0.1, _EXACT)
    if len(np.unique(suspect)) < max(_MIN_VALUES, share * len(np.unique(measured))):
        return False  # a leak has as many values as the measurement, less those lost to rounding
    for known in bases:
        misses = _misses(suspect, measured, known)
        without = next(misses)
        if without < 1e-9:
            return False
        if any(miss < min(exact, without / _SHARPER) for miss in misses):
            return True
    return False


def _misses(suspect: Floats, measured: Floats, known: list[Floats]) -> Iterator[float]:
    """How far formulas in the prediction and other known inputs miss: alone, then for each way to use the suspect."""
    predicted, sizes, ones = known[0], known[1:5], np.ones(len(measured))
    logs = np.column_stack([ones, *np.log(known)])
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
            factor = (suspect @ error) / (suspect @ suspect or 1)
            if factor and abs((power := np.log10(abs(factor))) - np.round(power)) < 1e-3:
                yield float(np.mean(np.abs(factor * suspect - error) * base / measured))


def _typical_residual(columns: Floats, target: Floats) -> float:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    residuals = np.abs(scaled @ np.linalg.lstsq(scaled, target)[0] - target)
    closer = residuals <= np.quantile(residuals, 0.9)  # fit again without the rows that rounding hurt most
    return float(np.median(np.abs(scaled @ np.linalg.lstsq(scaled[closer], target[closer])[0] - target)))
