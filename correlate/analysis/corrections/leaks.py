"""Finds inputs that were computed from the measurement, such as an achieved FLOP rate or an efficiency.

Such an input makes any validation look superb, and does not exist for a workload that is not yet measured.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.terms import numeric_columns, size_columns
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.progress import checkpoint

_MAX_PAIRS = 1_000
_MAX_KNOWN = 20
_MAX_CLASSIFIERS = 4
_MIN_CLASS_PAIRS = 20
_MIN_VALUES = 8
_RATE_VALUES = 20  # enough for any number of pairs, since a percentage may be rounded to a whole one
_EXACT = 0.01  # the median relative miss that rounding in a file can explain
_SHARPER = 10  # how much better the measurement must be explained with the input than without


def find_leaks(frame: pd.DataFrame, measured: Floats, trusted: Sequence[str]) -> list[str]:
    """The inputs, beyond the `trusted` ones, from which the measurement can be worked out exactly."""
    if frame.empty:
        return []
    rows = sample(len(frame), _MAX_PAIRS, seed=0)
    frame, measured = frame.take(rows), measured[rows]
    found = _search(frame, measured, trusted, rates_only=False)
    for inside in _largest_classes(frame):  # a peak rate, or the bytes of an element, may go with the data type
        found += _search(frame[inside].drop(columns=found), measured[inside], trusted, rates_only=True)
    hidden = find_leaks(frame.drop(columns=found), measured, trusted) if found else []
    return [name for name in frame if name in (*found, *hidden)]


def _largest_classes(frame: pd.DataFrame) -> list[np.ndarray]:
    """For each of the first few categories, which workloads have its commonest value."""
    texts = frame.drop(columns=numeric_columns(frame)).dropna(axis="columns", how="all")
    classes = [(column == column.mode()[0]).to_numpy() for _, column in texts.items()]
    return [inside for inside in classes if _MIN_CLASS_PAIRS <= inside.sum() < len(frame)][:_MAX_CLASSIFIERS]


def _search(frame: pd.DataFrame, measured: Floats, trusted: Sequence[str], *, rates_only: bool) -> list[str]:
    numbers = {name: frame[name].to_numpy() for name in numeric_columns(frame)}
    positive = [name for name, values in numbers.items() if 0 < values.min() < values.max()]
    # Ever more of the other inputs are tried, since another leak among them would explain the measurement too.
    bases, known = [], [PREDICTED]
    for more in (trusted, size_columns(frame), positive):
        known = list(dict.fromkeys([*known, *(name for name in more if name in positive)]))
        bases.append(tuple(known[: min(_MAX_KNOWN, len(frame) // 4 + 1)]))

    def leaks(name: str) -> bool:
        checkpoint()
        given = ~np.isnan(numbers[name])
        others = ([numbers[other][given] for other in basis if other != name] for basis in dict.fromkeys(bases))
        return _leaks(numbers[name][given], measured[given], others, rates_only)

    return [name for name in numbers if name not in (*trusted, PREDICTED) and leaks(name)]


def _leaks(suspect: Floats, measured: Floats, bases: Iterable[list[Floats]], rates_only: bool) -> bool:
    """A leak has as many values as the measurement, less those lost to rounding.

    Whole numbers are mostly sizes, to which a time may well be in proportion, so as copies they need more evidence.
    """
    values, possible = len(np.unique(suspect)), len(np.unique(measured))
    if values < np.clip(0.1 * possible, _MIN_VALUES, _RATE_VALUES):
        return False
    share, exact = (0.1, _EXACT) if np.fmod(suspect, 1).any() else (0.5, _EXACT / 10)
    may_be_copy = not rates_only and values >= share * possible
    for known in bases:
        misses = _misses(suspect, measured, known)
        without = next(misses)
        if without < 1e-9:
            return False
        if next(misses) < min(_EXACT, without / _SHARPER):
            return True
        if may_be_copy and any(miss < min(exact, without / _SHARPER) for miss in misses):
            return True
    return False


def _misses(suspect: Floats, measured: Floats, known: list[Floats]) -> Iterator[float]:
    """How far formulas in the known inputs miss: alone, with the suspect as a rate, then as each kind of copy."""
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
    else:
        yield np.inf
    errors = [((predicted - measured) / base, base) for base in (ones, measured, predicted)]
    for signed, base in [*errors, (np.log(predicted / measured), measured)]:  # the error itself, signed or not
        for error in (signed, np.abs(signed)):
            factor = (suspect @ error) / (suspect @ suspect or 1)
            if factor and abs((power := np.log10(abs(factor))) - np.round(power)) < 1e-3:
                yield float(np.mean(np.abs(factor * suspect - error) * base / measured))


def _typical_residual(columns: Floats, target: Floats) -> float:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    residuals = np.abs(scaled @ np.linalg.lstsq(scaled, target)[0] - target)
    closer = residuals <= np.quantile(residuals, 0.9)  # fit again without the rows that rounding hurt most
    return float(np.median(np.abs(scaled @ np.linalg.lstsq(scaled[closer], target[closer])[0] - target)))
