"""Ranks several models by their error against one reference."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.analysis.comparison import CompareOptions, Comparison, RankedModel, compare
from silcorr.correlate.analysis.contests import RankedWorkload, Standings, change_of, contests
from silcorr.correlate.analysis.families import Families, families_of
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.alignment import align
from silcorr.correlate.matching.conversions import comparable_metrics
from silcorr.correlate.matching.selection import Selected


def rank(each: Sequence[Selected], options: CompareOptions) -> tuple[Selected, Comparison]:
    """The model with the lowest MAPE in the leading metric, and its comparison, which holds the others'."""
    if len(each) == 1:
        return each[0], compare(each[0], options)
    lead = _leading_metric(each)
    each = [replace(selected, headline=lead) for selected in each]
    names, compared = [own.runs[0].name for own in each], [compare(own, options) for own in each]
    shared = {name.casefold() for name in compared[0].metrics if all(find_name(name, c.metrics) for c in compared)}
    uneven = sorted({name for own in compared for name in own.metrics if name.casefold() not in shared})
    metrics = [{name: m for name, m in own.metrics.items() if name.casefold() in shared} for own in compared]
    rows, predicted, measured, found = _side_by_side(each, lead, options.group)
    errors = np.array([percent_errors(own, measured) for own in predicted])
    mapes, versus = np.abs(errors).mean(axis=1), contests(names, np.abs(errors), found.ids, options.seed)
    order = np.argsort(mapes, kind="stable")
    models = [
        RankedModel(
            run=names[model],
            rank=1 + np.count_nonzero(mapes < mapes[model] - 1e-9),
            metrics=metrics[model],
            versus=sorted(versus[names[model]], key=lambda contest: -contest.difference),
        )
        for model in order
    ]
    best, wanted, among = order[0], options.listed, options.listed.among(names, np.abs(errors))
    by_spread = np.argsort(-np.ptp(np.abs(errors[:, among]), axis=0), kind="stable")  # so that no two pages overlap
    shown = among[by_spread[wanted.skip : wanted.skip + wanted.limit]]
    run = each[0].runs[0]
    workloads = [
        _standing(label, key, names, predicted[:, pair], measured[pair], errors[:, pair])
        for pair, label, key in zip(shown, run.labels(rows[shown]), run.keys(rows[shown]), strict=True)
    ]
    standings = Standings(
        metric=next(iter(metrics[best])), runs=names, pairs=len(rows), families=found.used(), workloads=workloads
    )
    warnings = _warnings(names, compared) + [f"Left out, since not every model has it: {listed(uneven)}."] * bool(
        uneven
    )
    update = {"metrics": metrics[best], "models": models, "standings": standings, "warnings": warnings}
    return each[best], compared[best].model_copy(update=update)


def _leading_metric(each: Sequence[Selected]) -> str:
    """The one that is asked for, or else the first that all models share with the reference. Timing comes first."""
    if each[0].metric:
        return each[0].metric
    first, *others = (comparable_metrics(own.runs[0].info, own.runs[1].info) for own in each)
    common = [name for name in first if all(find_name(name, own) for own in others)]
    clocked = [name for name in ("time", "cycles") if all({"time", "cycles"} & set(own) for own in (first, *others))]
    if not common + clocked:
        has = (f"{own.runs[0].name!r} has {listed(names)}" for own, names in zip(each, (first, *others), strict=True))
        raise IncomparableError(f"The models share no measured metric: {'; '.join(has)}.")
    return (common + clocked)[0]


def _side_by_side(
    each: Sequence[Selected], metric: str, group: Sequence[str]
) -> tuple[np.ndarray, Floats, Floats, Families]:
    """For the workloads that pair in all: the first model's rows, each model's predictions, and the measurements.

    The families are the fewest that any of the models has.
    """
    alignment = align([own.runs[0] for own in each], each[0].matching)
    predicted, measured = np.full((len(each), alignment.count), np.nan), np.full(alignment.count, np.nan)
    paired = []
    for model, selected in enumerate(each):
        pairs = selected.pairs(metric)
        ids = alignment.ids[model][pairs.model.rows]
        predicted[model, ids], measured[ids] = pairs.predicted, pairs.measured
        paired.append((pairs, ids))
    common = np.isfinite(predicted).all(axis=0)
    if not common.any():
        raise IncomparableError(f"No workload pairs on {metric} in every model. Compare fewer of them.")
    found = [families_of(pairs, group, np.argsort(ids)[common[np.sort(ids)]]) for pairs, ids in paired]
    return alignment.rows(0)[common], predicted[:, common], measured[common], min(found, key=lambda own: own.count)


def _standing(
    label: str, key: dict[str, str], names: Sequence[str], predicted: Floats, measured: float, errors: Floats
) -> RankedWorkload:
    return RankedWorkload(
        workload=label,
        key=key,
        measured=measured,
        predicted=dict(zip(names, predicted.tolist(), strict=True)),
        errors=dict(zip(names, errors.tolist(), strict=True)),
        changes={name: change_of(*both) for name, both in zip(names[1:], pairwise(errors), strict=True)},
    )


def _warnings(names: Sequence[str], compared: Sequence[Comparison]) -> list[str]:
    """What is said of only some of the models says which, unless it names them itself."""
    said: dict[str, list[str]] = {}
    for name, comparison in zip(names, compared, strict=True):
        for warning in comparison.warnings:
            said.setdefault(warning, []).append(name)
    return [
        warning if len(of) == len(names) or repr(of[0]) in warning else f"For {listed(of)}: {warning}"
        for warning, of in said.items()
    ]
