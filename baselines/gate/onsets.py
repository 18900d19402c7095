"""Finds what has begun since the baseline and no error shows: lost results, and values that left or reached zero."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from silcorr.baselines.gate.policy import Rule
from silcorr.baselines.gate.results import Severity
from silcorr.baselines.gate.side_by_side import (
    NEW_MEASURED,
    NEW_PREDICTED,
    OLD_MEASURED,
    OLD_PREDICTED,
    MetricOfFourRuns,
)
from silcorr.baselines.nights import SIDES, SideName
from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.data.arrays import Indices, Mask

_OLD, _NEW = slice(NEW_PREDICTED), slice(NEW_PREDICTED, None)
_MOST = 0.5
"""A side that lost no repeats, and now loses more than this share of one workload's, fails without a test."""


@dataclass(frozen=True)
class Onset:
    """What has begun, and in which workloads, the worst first."""

    severity: Severity
    message: str
    ids: Indices
    sides: list[SideName]


def missing(sides: MetricOfFourRuns, chosen: Mask) -> Onset | None:
    """The baseline's pairs that are pairs no longer, the largest first."""
    lost = np.flatnonzero(chosen & sides.pinned & ~sides.paired)
    if not len(lost):
        return None
    sizes = np.abs(sides.values[OLD_MEASURED])
    share = 100 * sizes[lost].sum() / sizes[sides.pinned].sum()
    unpredicted = np.isnan(sides.values[NEW_PREDICTED, lost]).sum()
    unmeasured = (np.nan_to_num(sides.values[NEW_MEASURED, lost]) == 0).sum()
    message = (
        f"Missing or failed: {len(lost):,} of the baseline's {sides.pinned.sum():,} workloads, with {share:.1f}% of "
        f"its measured total ({unpredicted:,} without a prediction, {unmeasured:,} without a measurement)."
    )
    at_fault = list(compress(SIDES, (unpredicted, unmeasured)))
    return Onset("fail", message, lost[np.argsort(-sizes[lost], kind="stable")], at_fault)


def fallen_to_zero(sides: MetricOfFourRuns, chosen: Mask, tolerance: Tolerance) -> Onset | None:
    """The predictions that have become zero, and miss by more than the tolerance.

    A zero errs by only 100%, so it could hide among many workloads, or even pass for an improvement.
    """
    ids = sides.common[chosen[sides.common]]
    before, after, measured = sides.values[[OLD_PREDICTED, NEW_PREDICTED, NEW_MEASURED]][:, ids]
    fallen = (before != 0) & (after == 0) & (np.abs(measured) > tolerance.allowance(measured))
    if not fallen.any():
        return None
    message = (
        f"The prediction has become zero, and the measurement has not: {fallen.sum():,} of {len(ids):,} workloads."
    )
    return Onset("fail", message, ids[fallen][np.argsort(-np.abs(measured[fallen]), kind="stable")], ["model"])


def applicable(sides: MetricOfFourRuns) -> list[Rule]:
    """Those of these rules that have something to look at."""
    applies: dict[Rule, object] = {
        "failing_repeats": (sides.attempts[_NEW] > 1).any(),
        "zero_prediction": (sides.values[NEW_PREDICTED] == 0).any(),
        "zero_counter": (sides.values[_OLD] == 0).any(),
    }
    return [rule for rule in applies if applies[rule]]


def left_zero(sides: MetricOfFourRuns, chosen: Mask, tolerance: Tolerance) -> Onset | None:
    """The values that were zero, and now lie beyond all of the baseline's readings.

    It is a failure if the two sides have drawn apart, and now differ by more than the tolerance.
    """
    old, new = sides.values[_OLD], sides.values[_NEW]
    alive = (old == 0) & (np.abs(new) > sides.farthest[_OLD]) & chosen
    ids = np.flatnonzero(alive.any(axis=0))
    if not len(ids):
        return None
    before, after = (np.nan_to_num(np.abs(predicted - measured)[ids]) for predicted, measured in (old, new))
    is_worse = (after > before) & (after > tolerance.allowance(new[1, ids]))
    counts = " and ".join(
        f"{count:,} in the {side}" for side, count in zip(SIDES, alive.sum(axis=1), strict=True) if count
    )
    outcome = (
        f"In {is_worse.sum():,} the model and the reference have drawn apart."
        if is_worse.any()
        else "The model and the reference have not drawn apart."
    )
    message = (
        f"Zero in the baseline, but up to {np.abs(new[alive]).max():,.6g} now: {len(ids):,} of "
        f"{np.isfinite(old).any(axis=0).sum():,} workloads ({counts}). {outcome}"
    )
    at_fault = list(compress(SIDES, alive.any(axis=1)))
    return Onset("fail" if is_worse.any() else "warn", message, ids[np.lexsort((-after, ~is_worse))], at_fault)


def failing_repeats(sides: MetricOfFourRuns, chosen: Mask, significance: float) -> Onset | None:
    """The workloads that still have a value, but lose more of their repeats than they did.

    It is a failure if chance cannot explain it, or if a side that lost none now loses most of a workload's.
    It is a warning if a side that lost none now loses any.
    """
    among = np.flatnonzero(chosen & np.isfinite(sides.values).all(axis=0))
    tried, failed = sides.attempts[:, among], sides.failures[:, among]
    shares = failed / tried
    growth, sentences, is_failure = np.zeros(len(among)), {}, False
    for old, side in enumerate(SIDES):
        new = old + NEW_PREDICTED
        grown = shares[new] > shares[old]
        if not grown.any():
            continue
        # Fisher's exact test, of the whole run and of each workload. The four tests share the significance.
        totals = _chance(tried[[old, new]].sum(axis=1), failed[[old, new]].sum(axis=1))
        singles = _chance(tried[[old, new]][:, grown], failed[[old, new]][:, grown])
        was_sound = not failed[old].any()
        is_real = min(totals, singles * len(among)) < significance / 4 or (was_sound and shares[new].max() > _MOST)
        if is_real or was_sound:
            is_failure |= bool(is_real)
            growth = np.maximum(growth, shares[new] - shares[old])
            sentences[side] = (
                f"{failed[new].sum():,} of the {side}'s {tried[new].sum():,} results are failed or missing, against "
                f"{failed[old].sum():,} of {tried[old].sum():,} in the baseline."
            )
    if not sentences:
        return None
    ids = among[np.argsort(-growth, kind="stable")[: np.count_nonzero(growth)]]
    message = f"Repeats have begun to fail in {len(ids):,} of {len(among):,} workloads. {' '.join(sentences.values())}"
    return Onset("fail" if is_failure else "warn", message, ids, list(sentences))


def _chance(tried: Indices, failed: Indices) -> float:
    """That so many failures fall on the new side, if both fail alike. Of several columns, the least."""
    from scipy.stats import hypergeom

    cases = np.unique(np.column_stack([failed[1] - 1, tried.sum(axis=0), failed.sum(axis=0), tried[1]]), axis=0)
    return float(hypergeom.sf(*cases.T).min())
