"""Finds the steps in a series of nightly figures. docs/trends.md gives the method."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from silcorr.baselines.noise import critical, spread_of_steps
from silcorr.correlate.data.arrays import Floats

MIN_NIGHTS = 3
"""How many nights a level must last, on each side of a change."""
_WINDOW = 2 * MIN_NIGHTS - 1
_FALSE_ALARMS = 0.02
"""The chance that a series of plain noise is given a change."""
_MANY_BLIPS = 0.1
"""Where this share of the nights are blips, they are the series' noise, and a level must last twice as long."""
_BLIP = 3.0
"""A night that lies more standard deviations than this from its neighbours' median counts as lying that far."""


@dataclass(frozen=True)
class LevelChange:
    """A lasting change of level, from the median of the nights before it to that of the nights after."""

    index: int
    """The first night of the new level."""
    before: float
    after: float


def find_steps(series: Floats, min_change: float) -> list[LevelChange]:
    """The steps of at least `min_change` that noise does not explain."""
    if len(series) < 2 * MIN_NIGHTS:
        return []
    import ruptures

    sigma = max(np.sqrt(spread_of_steps(np.diff(series)[:, None]).pooled() / 2), min_change / 10, 1e-9)
    # The running median keeps a step sharp, and loses any level that lasts less than MIN_NIGHTS.
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(series, MIN_NIGHTS - 1, "reflect"), _WINDOW), 1)
    clipped = np.clip(series, smooth - _BLIP * sigma, smooth + _BLIP * sigma)
    are_rare = np.count_nonzero(clipped != series) < max(MIN_NIGHTS, _MANY_BLIPS * len(series))
    scores = ((clipped if are_rare else series) - np.median(series)) / sigma
    edges = [0, *ruptures.KernelCPD("linear", min_size=1).fit_predict(scores, pen=2 * np.log(len(series)))]
    edges = _prune(scores, _without_short_ends(edges), min_change / sigma, MIN_NIGHTS if are_rare else 2 * MIN_NIGHTS)
    levels = [float(np.median(series[start:end])) for start, end in pairwise(edges)]
    return [LevelChange(int(index), *pair) for index, pair in zip(edges[1:-1], pairwise(levels), strict=True)]


def _without_short_ends(edges: list[int]) -> list[int]:
    """Set aside levels at either end that are too short to tell from a blip, rather than misplace their step."""
    long = np.flatnonzero(np.diff(edges) >= MIN_NIGHTS)
    return edges[long[0] : long[-1] + 2] if len(long) else [edges[0], edges[-1]]


def _prune(scores: Floats, edges: list[int], smallest: float, briefest: int) -> list[int]:
    """Remove the weakest doubtful edge until none is left: too small, too brief, or within the noise."""
    while len(edges) > 2:
        parts = [scores[start:end] for start, end in pairwise(edges)]
        sizes, rises = np.diff(edges), np.abs(np.diff([part.mean() for part in parts]))
        dof = sizes.sum() - len(parts)
        deviation = np.sqrt(sum(part.var() * len(part) for part in parts) / dof)
        strength = rises / np.sqrt(1 / sizes[1:] + 1 / sizes[:-1])
        doubtful = (rises < smallest) | (np.minimum(sizes[1:], sizes[:-1]) < briefest)
        doubtful |= strength < deviation * critical(_FALSE_ALARMS / 2 / len(scores), dof)
        if not doubtful.any():
            break
        del edges[1 + int(np.argmin(np.where(doubtful, strength, np.inf)))]
    return edges
