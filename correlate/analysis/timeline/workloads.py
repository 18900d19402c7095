"""Applies a selection to whole workloads, so that their intervals are never paired or filtered by number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.timeline.intervals import Intervals
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.members import find_members
from silcorr.correlate.matching.pairing import align_audited
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.matching.slices import WEIGHT


@dataclass(frozen=True)
class CommonWorkload:
    """A workload that both runs have."""

    label: str
    key: dict[str, str]
    predicted: int
    measured: int
    """Its number among that run's `Intervals`, as `predicted` is."""
    weight: float | None
    """Its share of its group's weight."""


def common_workloads(
    sides: Sequence[Intervals], selection: Selection, interval: Sequence[str], warnings: list[str]
) -> tuple[list[CommonWorkload], list[str]]:
    """The chosen workloads that both runs have, and the labels of those that one has."""
    runs = [_numbered(side.whole()) for side in sides]
    on = [name for name in selection.matching.on if not text_columns.find_name(name, interval)]
    if not all(side.key for side in sides) and all(len(run.workloads) == 1 for run in runs):
        named = runs[0] if sides[0].key else runs[1]
        runs = [run.rekeyed(named.info.key, named.workloads) for run in runs]
    matching = selection.matching.model_copy(update={"on": on})
    plain = {"matching": matching, "definitions": {}, "metrics": [], "headline": None}
    selected = selection.model_copy(update=plain).members_among(runs)
    try:
        alignment, doubts = align_audited(selected.runs[0], selected.runs[1], matching)
    except IncomparableError as error:
        advice = f"\nEach run holds one workload. To take them as the same, add {flag('--on', interval[0])}."
        is_single = all(len(run.workloads) == 1 for run in runs) and all(side.key for side in sides)
        raise IncomparableError(f"{error.message}{advice * is_single}") from error
    warnings += selected.warnings + doubts
    numbers = np.full((2, alignment.count), -1)
    for own, run, ids in zip(numbers, selected.runs, alignment.ids, strict=True):
        places = ids[run.results["workload"]]
        if len(np.unique(places)) < len(places):
            raise IncomparableError(f"Two workloads of {run.name!r} go by one name, so their intervals would mix.")
        own[places] = run.results["value"]
    weights = np.full(alignment.count, np.nan)
    if weight := selection.weight or (WEIGHT if selection.weights else None):
        members, doubts = find_members(alignment, selection.groups, weight, matching)
        stated = np.nan_to_num(members.weights if members.weights is not None else 0)
        stated = stated * (numbers[:, members.ids] >= 0).all(axis=0)
        weights[:], totals = 0, members.sum(stated)
        weights[members.ids] = stated / np.where(totals > 0, totals, 1)[members.groups]
        warnings += doubts
    elif selection.rollup:
        warnings.append("A timeline follows each workload by itself, so a roll-up without weights changes nothing.")
    alone = alignment.labels(np.flatnonzero((numbers >= 0).sum(axis=0) == 1))
    warnings += [f"Only one of the runs has {listed(alone)}."] * bool(alone)
    shared = np.flatnonzero((numbers >= 0).all(axis=0))
    keys = selected.runs[0].keys(alignment.rows(0)[shared])
    return [
        CommonWorkload(label, key, int(numbers[0, id_]), int(numbers[1, id_]), float(weights[id_]) if weight else None)
        for id_, label, key in zip(shared, alignment.labels(shared), keys, strict=True)
    ], alone


def _numbered(run: Run) -> Run:
    """Each workload's one result is its number, which so survives whatever the selection leaves out or adds."""
    numbers = np.arange(len(run.workloads), dtype=np.int32)
    return run.model_copy(update={"results": pd.DataFrame({"workload": numbers, "value": numbers})})
