"""Explains the move of one side, between two nights, by that side's own counters."""

from collections.abc import Mapping

import numpy as np

from silcorr.baselines.nights import SIDES, SideName
from silcorr.correlate.analysis.families import MIN_FAMILIES, families_of
from silcorr.correlate.analysis.gaps.attribution import Attribution, attribute
from silcorr.correlate.analysis.gaps.counters.consequences import by_statement
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.records import Record
from silcorr.correlate.matching.alignment import Alignment, align
from silcorr.correlate.matching.conversions import TIMING_METRICS, own_name
from silcorr.correlate.matching.pairing import pair_aligned
from silcorr.correlate.matching.selection import Selected

_LISTED = 10
_LEAST_MOVE = 0.01
"""A counter that explains nothing is listed only if it has moved by this share of its total."""
_RESTATES = 0.005
"""A counter whose ratio to the metric varies by less than this is the metric under another name."""


class MovedCounter(Record):
    """A counter of one side that differs between two nights."""

    metric: str
    """The counter's name."""
    side: SideName
    old: float
    """Its total over the workloads that both nights have, as is `new`."""
    new: float
    explains: str
    """The metric that moved."""
    per_event: float | None = None
    """What one more of it adds to that metric. None if it is not shown to be a cause."""
    share: float | None = None
    """The percentage of the metric's move that it accounts for."""


def moved_counters(selected: Selected, metric: str, parts: Mapping[SideName, float]) -> list[MovedCounter]:
    """The counters that moved with a metric, the one that explains most first.

    The runs are the earlier predictions and measurements, then the later. `parts` has each side that moved, with its
    part of the change in MAPE.
    """
    found = [counter for side in parts for counter in _of_side(selected, metric, side)]
    return sorted(found, key=lambda counter: -(counter.share or 0) * abs(parts[counter.side]))


def _of_side(selected: Selected, metric: str, side: SideName) -> list[MovedCounter]:
    if not (read := _read(selected, metric, SIDES.index(side))):
        return []
    target, amounts, counters, families = read
    moves = {name: np.nan_to_num(new - old) for name, (old, new) in counters.items()}
    found = attribute(amounts[0], amounts[1], moves, families)
    found = found if found.per_event else _one_for_one(amounts[1] - amounts[0], moves)
    relative = {name: move / amounts.max(axis=0) for name, move in moves.items()}
    sizes = {name: np.abs(cost * relative[name]).sum() for name, cost in found.per_event.items()}
    shares = {name: 100 * found.explained * size / sum(sizes.values()) for name, size in sizes.items()}
    others = [
        name
        for name, (old, _) in counters.items()
        if name not in shares and np.abs(moves[name]).sum() > _LEAST_MOVE * np.nansum(np.abs(old))
    ]
    others.sort(key=lambda name: -_likeness(relative[name], (amounts[1] - amounts[0]) / amounts.max(axis=0)))
    totals = {name: values[:, np.isfinite(values).all(axis=0)].sum(axis=1) for name, values in counters.items()}
    return [
        MovedCounter(
            metric=name,
            side=side,
            old=totals[name][0],
            new=totals[name][1],
            explains=target,
            per_event=found.per_event.get(name),
            share=shares.get(name),
        )
        for name in [*shares, *others][:_LISTED]
    ]


def _read(selected: Selected, metric: str, side: int) -> tuple[str, Floats, dict[str, Floats], Indices] | None:
    """The side's own metric, its old and new values and those of the counters that moved, and the families."""
    infos = [run.info for run in selected.runs[side::2]]
    # Counters add up to cycles, so those stand for a time or a rate wherever the side has them.
    wanted = ("cycles", "time") if metric in (*TIMING_METRICS, "throughput") else (metric,)
    target = next((name for name in wanted if all(own_name(info, name) for info in infos)), None)
    names = [
        name
        for name, stated in infos[1].metrics.items()
        if name != target and own_name(infos[0], name) and not by_statement(name, stated.unit, target == "energy")
    ]
    if not (target and names):
        return None
    whole = align(selected.runs, selected.matching)
    alignment = Alignment(whole.runs[side::2], whole.names, whole.ids[side::2], whole.count, [])
    try:
        pairs = pair_aligned(alignment, target, selected.matching)
    except IncomparableError:
        return None
    ids = alignment.ids[0][pairs.model.rows]
    is_common = np.all([whole.rows(run)[ids] >= 0 for run in range(4)], axis=0)
    rows = np.flatnonzero(is_common & pairs.is_positive)
    if not _has_moved(amounts := np.array([pairs.predicted[rows], pairs.measured[rows]])):
        return None
    counters = {}
    for name in names:
        values = np.array(
            [alignment.reduce(run, own_name(infos[run], name) or name).values[ids[rows]] for run in (0, 1)]
        )
        if _has_moved(values) and not _restates(values, amounts):
            counters[name] = values
    return target, amounts, counters, families_of(pairs, rows=rows, at_least=MIN_FAMILIES).ids


def _has_moved(values: Floats) -> bool:
    return bool(np.nan_to_num(values[1] - values[0]).any())


def _restates(values: Floats, amounts: Floats) -> bool:
    ratios = values / amounts
    return bool(np.nanstd(ratios) < _RESTATES * abs(np.nanmean(ratios)))


def _one_for_one(move: Floats, moves: Mapping[str, Floats]) -> Attribution:
    """A counter that has moved by exactly as much in every workload needs no test, however few they are."""
    same = [name for name, own in moves.items() if np.allclose(own, move, rtol=1e-9, atol=0)]
    return Attribution({same[0]: 1.0}, 1) if len(same) == 1 else Attribution({}, 0)


def _likeness(ours: Floats, theirs: Floats) -> float:
    return float(abs(ours @ theirs) / np.linalg.norm(ours) / np.linalg.norm(theirs))
