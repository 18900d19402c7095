"""Finds the steps in a series of nightly figures. docs/trends.md gives the method."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from silcorr.baselines.noise import critical, spread_of_steps
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.noise import MAD_TO_SIGMA

MIN_NIGHTS = 3
"""How many nights a level must last, on each side of a change."""
_FALSE_ALARMS = 0.02
"""The chance that a series of plain noise is given a change."""
_MANY_BLIPS = 0.1
"""Where this share of the nights are blips, they are the series' noise, and a level must last twice as long."""
_BLIP = 3.0
"""A night that lies more standard deviations than this from its neighbours' median counts as lying that far."""
_ALIKE = 0.1
"""Large errors that differ by less than this share are at one level."""


@dataclass(frozen=True)
class LevelChange:
    """A lasting change of level, from the median of the nights before it to that of the nights after."""

    index: int
    """The first night of the new level."""
    before: float
    after: float
    size: float
    """The same change without what was stray."""


def find_steps(series: Floats, min_change: float, strays: Floats | float = 0) -> list[LevelChange]:
    """The steps of at least `min_change` that neither noise explains, nor each night's part that is due to `strays`."""
    if len(series) < 2 * MIN_NIGHTS:
        return []
    import ruptures

    steady = series - strays
    sigma = max(np.sqrt(spread_of_steps(np.diff(steady)[:, None]).pooled() / 2), min_change / 10, 1e-9)
    # The running median keeps a step sharp, and loses any level that lasts less than MIN_NIGHTS.
    smooth = np.median(_windows(steady, MIN_NIGHTS), axis=1)
    clipped = np.clip(steady, smooth - _BLIP * sigma, smooth + _BLIP * sigma)
    are_rare = np.count_nonzero(clipped != series) < max(MIN_NIGHTS, _MANY_BLIPS * len(series))
    scores = ((clipped if are_rare else steady) - np.median(steady)) / sigma
    edges = [0, *ruptures.KernelCPD("linear", min_size=1).fit_predict(scores, pen=2 * np.log(len(series)))]
    edges = _prune(scores, _without_short_ends(edges), min_change / sigma, MIN_NIGHTS if are_rare else 2 * MIN_NIGHTS)
    levels = [np.median([series[start:end], steady[start:end]], axis=1).tolist() for start, end in pairwise(edges)]
    return [
        LevelChange(int(index), old[0], new[0], new[1] - old[1])
        for index, (old, new) in zip(edges[1:-1], pairwise(levels), strict=True)
    ]


def stray_parts(errors: Floats, min_change: float) -> Floats:
    """How much of each absolute error is stray, from a row of them for each night. Nearly all parts are zero.

    A reading that its workload does not keep up for MIN_NIGHTS may move the night's mean by no more than a blip. It
    still counts that much, so it is a change when such readings become common.
    """
    parts = np.zeros(errors.shape)
    if len(errors) < 2 * MIN_NIGHTS:
        return parts
    sigmas = MAD_TO_SIGMA * np.median(np.abs(np.diff(errors, axis=0)), axis=0) / np.sqrt(2)
    limit = _BLIP * max(float(np.linalg.norm(sigmas)), min_change * errors.shape[1])
    for workload in np.flatnonzero(np.ptp(errors, axis=0) > limit):
        own = errors[:, workload]
        lasts = np.isclose(_windows(own, MIN_NIGHTS), own[:, None], _ALIKE, limit).sum(axis=1) >= MIN_NIGHTS
        usual = np.median(_windows(own, 2 * MIN_NIGHTS), axis=1)
        parts[:, workload] = np.where(lasts, 0, own - np.clip(own, usual - limit, usual + limit))
    return parts


def _windows(series: Floats, nights: int) -> Floats:
    """A row for each night, with the neighbours among which a level of so many nights is the majority."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(series, nights - 1, "reflect"), 2 * nights - 1)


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
