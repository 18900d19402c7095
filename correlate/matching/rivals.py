"""Several models against one reference, on the results that all of them have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from silcorr.correlate.data.errors import IncomparableError, InputError, listed
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.conversions import own_name
from silcorr.correlate.matching.matrices import medians
from silcorr.correlate.matching.selection import Selected, Selection


def rivals(selection: Selection, runs: Sequence[Run], warnings: Sequence[str] = ()) -> list[Selected]:
    """Each of the runs beside the last. A result or a weighted member that one model lacks is missing in all."""
    if len(runs) == 2:
        return [selection.among(runs, warnings)]
    if twice := [name for name, count in Counter(run.name for run in runs[:-1]).items() if count > 1]:
        raise InputError(f"{twice[0]!r} is among the models twice. Name each model once, and the measurements last.")
    members = selection.members_among(runs, warnings)
    is_summed = selection.rolls_up and not selection.weighed_by  # so each model adds up all of its own members
    models, lacking = (members.runs[:-1], []) if is_summed else _common(members.runs, members.matching)
    notes = members.warnings + lacking
    each = [selection.rolled_up(replace(members, runs=[run, members.runs[-1]], warnings=notes)) for run in models]
    if not selection.rolls_up:
        return each
    models, lacking = _common([*(own.runs[0] for own in each), each[0].runs[1]], each[0].matching)
    return [
        selection.traced(replace(own, runs=[run, own.runs[1]], warnings=own.warnings + lacking), [given, runs[-1]])
        for own, run, given in zip(each, models, runs[:-1], strict=True)
    ]


def _common(runs: Sequence[Run], matching: Matching) -> tuple[list[Run], list[str]]:
    """The models, with each result marked missing that is usable in only some of them. The last run is measured."""
    *models, measured = runs
    alignment = align(runs, matching)
    shared = [name for name in measured.info.metrics if all(own_name(run.info, name) for run in models)]
    names = [[own_name(run.info, name) or name for name in shared] for run in runs]
    *usable, wanted = (
        np.isfinite(medians(run, ids, alignment.count, own))
        for run, ids, own in zip(runs, alignment.ids, names, strict=True)
    )
    uneven = wanted & np.any(usable, axis=0) & ~np.all(usable, axis=0)
    if not uneven.any():
        return models, []
    lacks = [
        f"{run.name!r} lacks {len(lost):,}, such as {alignment.labels(lost[:1])[0]}"
        for run, own in zip(models, usable, strict=True)
        if len(lost := np.flatnonzero((uneven & ~own).any(axis=1)))
    ]
    if not (wanted & np.all(usable, axis=0)).any():
        raise IncomparableError(f"No measured workload has a result from every model: {'; '.join(lacks)}.")
    masked = []
    for run, ids, own in zip(models, alignment.ids, names, strict=False):
        metrics = run.results["metric"].array
        hidden = np.zeros((alignment.count, len(metrics.categories) + 1), dtype=bool)  # one more for those it lacks
        np.logical_or.at(hidden.T, metrics.categories.get_indexer(own), uneven.T)
        status = run.results["status"].mask(hidden[ids[run.results["workload"]], metrics.codes], "missing")
        masked.append(run.model_copy(update={"results": run.results.assign(status=status)}))
    return masked, [f"Only the workloads that every model has a result for are scored: {listed(lacks, 10)}."]
