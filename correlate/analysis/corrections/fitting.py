"""Fits a correction to the pairs of two runs."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import accuracy, mape, percent_errors
from silcorr.correlate.analysis.copies import CopySets, copies_among
from silcorr.correlate.analysis.corrections.correction import (
    Candidate,
    ClassFit,
    Correction,
    ErrorCurves,
    FitOptions,
    Part,
)
from silcorr.correlate.analysis.corrections.explaining import explain
from silcorr.correlate.analysis.corrections.methods import METHODS
from silcorr.correlate.analysis.corrections.methods.per_item import PerItem
from silcorr.correlate.analysis.corrections.protocol import CorrectionMethod, CorrectionModel
from silcorr.correlate.analysis.corrections.screening import Screening
from silcorr.correlate.analysis.corrections.training import Trained, class_rows
from silcorr.correlate.analysis.corrections.trust import MIN_CALIBRATION, Bands, Extent
from silcorr.correlate.analysis.corrections.validation import TrainingSet, Validation, validate
from silcorr.correlate.analysis.families import MIN_FAMILIES, Families, families_of
from silcorr.correlate.analysis.splits import assign_folds
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, NotFoundError, listed
from silcorr.correlate.data.executors import map_items, one_thread
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.items import stated_items
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run, RunInfo
from silcorr.correlate.matching.pairing import Pairs

MIN_PAIRS = MIN_CALIBRATION + 1
MIN_GROUPS = 3
MAX_CLASSES = 200
_FEW_PAIRS, _FEW_GROUPS = 30, 10
"""With fewer, a validated MAPE is uncertain by a quarter of itself or more."""


@dataclass(frozen=True)
class MemberFit:
    """A correction of single workloads, and what it gave for them when their families were held out."""

    correction: Correction
    warnings: list[str]
    rows: Indices
    """The predicted run's workloads that trained it."""
    held_out: Floats


def fit_correction(
    pairs: Pairs, options: FitOptions, executor: Executor | None = None, *, explained: bool = False
) -> tuple[Correction, list[str]]:
    """Validate, choose and fit a correction. The order of the runs' rows and the executor do not change it."""
    found = fit_members(pairs, options, executor, explained=explained)
    return found.correction, found.warnings + _cautions(found.correction, pairs)


def fit_members(
    pairs: Pairs, options: FitOptions, executor: Executor | None, *, explained: bool, families: Indices | None = None
) -> MemberFit:
    """Like `fit_correction`. `families` may give that of each predicted workload, or -1 to leave it out."""
    run, methods = _with_items(pairs), _methods(options.method)
    if methods[1:] and not run.info.items:
        methods = [method for method in methods if method.name != PerItem.name]
    require_raw(run.info)
    options.tolerance.check(pairs.metric, pairs.unit)
    # A correction is in the predicted run's own metric, whatever a clock has made of that.
    metric, factor = pairs.conversion.predicted.metric, pairs.conversion.predicted.factor
    chosen = _trainable(pairs, families)
    predicted, measured = pairs.predicted[chosen], pairs.measured[chosen]
    sets, rows = copies_among(pairs, chosen), pairs.model.rows[chosen]
    screening = Screening(
        run, metric, rows, predicted / factor, measured / factor, options, sets.serial if sets else ()
    )
    held = _families(pairs, chosen, screening, options.group, sets) if families is None else _given(families[rows])
    groups = held.ids
    _check_classes(screening)
    inputs = replace(screening.recipe.select(screening.frame), families=groups)
    problem = TrainingSet(
        inputs, measured / factor, screening.per, groups, assign_folds(groups, options.seed), options.seed
    )
    with one_thread():
        validation = validate(problem, methods, executor)
    (trained,) = map_items(problem.train, [METHODS.get(validation.method)], None, "Fitting")
    pooled, parts = _parts(trained, screening, problem, validation.held_out)
    members, held_out = class_rows(inputs.frame, screening.per), validation.held_out * factor
    correction = Correction(
        name=options.name,
        method=validation.method,
        metric=metric,
        unit=run.info.metrics[metric].unit,
        raw=accuracy(predicted, measured, options.tolerance),
        validated=accuracy(held_out, measured, options.tolerance),
        tolerance=options.tolerance,
        formula=trained.pooled.formula,
        coefficients=trained.pooled.coefficients,
        interval_factors=pooled.bands.factors if pooled.bands else [],
        per=screening.per,
        classes={
            value: ClassFit(pairs=len(members[value]), formula=model.formula, coefficients=model.coefficients)
            for value, model in trained.classes.items()
        },
        candidates=_candidates(methods, validation, problem.measured),
        group=options.group,
        groups=held.count,
        families=held.used(),
        copies=sets.copies if sets and not options.group else None,
        folds=problem.folds.max() + 1,
        seed=options.seed,
        inputs=screening.recipe.inputs,
        dropped=screening.dropped,
        curves=error_curves(predicted, held_out, measured),
        explanation=explain(trained, inputs, options.seed) if explained else None,
        predicted=pairs.model.run.info,
        measured=pairs.reference.run.info,
        recipe=screening.recipe,
        pooled=pooled,
        parts=parts,
        trained_on=run.workloads[run.info.key].take(pairs.model.rows[chosen]).reset_index(drop=True),
    )
    warnings = screening.warnings + (_about_copies(sets, groups, options) if families is None else [])
    return MemberFit(correction, warnings + _about_inputs(correction, pairs, list(members)), rows, held_out)


def require_raw(run: RunInfo) -> None:
    """Refuse a run that is corrected already: its errors on the training workloads are not real."""
    if run.correction:
        raise InputError(f"Run {run.name!r} is corrected already. Use the raw run, {listed(run.parents)}.")


def _with_items(pairs: Pairs) -> Run:
    """The predicted run, in which a column holds items if either run says so."""
    run = pairs.model.run
    return run.restated(items=stated_items(run.workloads, run, pairs.reference.run))


def method_named(name: str) -> str:
    """A method's own spelling of its name, or ``auto``."""
    methods = _methods(name)
    return "auto" if methods[1:] else methods[0].name


def _methods(name: str) -> list[CorrectionMethod]:
    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    methods = [method for method in METHODS.all() if bare(name) in ("auto", bare(method.name))]
    if not methods:
        raise NotFoundError.among("method", name, ["auto", *(method.name for method in METHODS.all())])
    return methods


def positive_pairs(pairs: Pairs) -> Indices:
    """The pairs with positive values, in the order of their keys."""
    keys = pairs.model.run.workloads[pairs.model.run.info.key].take(pairs.model.rows)
    order = np.lexsort([key.cat.categories.argsort().argsort()[key.cat.codes] for _, key in keys.items()])
    return np.asarray(order[pairs.is_positive[order]])


def _trainable(pairs: Pairs, families: Indices | None) -> Indices:
    chosen = positive_pairs(pairs)
    if families is not None:
        chosen = chosen[families[pairs.model.rows[chosen]] >= 0]
    if len(chosen) < MIN_PAIRS:
        raise InputError(
            f"Too few pairs: {len(chosen)} with positive values, and a correction needs {MIN_PAIRS} to be "
            "validated. Measure more workloads."
        )
    return chosen


def _families(pairs: Pairs, chosen: Indices, screening: Screening, names: list[str], sets: CopySets | None) -> Families:
    """Those that are named, or else found. Classes that are fitted apart are not held out, since each is to be used."""
    if names:
        return Families(_named_groups(pairs, chosen, screening.frame, names), names, named=True)
    found = families_of(pairs, rows=chosen, at_least=MIN_FAMILIES)
    if screening.per and pd.Series(found.ids).groupby(screening.frame[screening.per]).nunique().max() == 1:
        return Families(sets.ids, ["copies"]) if sets else Families(np.arange(len(chosen)))
    return found


def _given(families: Indices) -> Families:
    ids, distinct = pd.factorize(families)
    if len(distinct) < MIN_GROUPS:
        raise InputError(f"Too few families: the members have {len(distinct)}, and validation needs {MIN_GROUPS}.")
    return Families(ids)


def _named_groups(pairs: Pairs, chosen: Indices, derived: pd.DataFrame, names: list[str]) -> Indices:
    known = list(dict.fromkeys([*pairs.feature_names(), *derived]))
    columns = {}
    for name in (text_columns.require_name("feature", name, known) for name in names):
        is_own = name in pairs.feature_names()
        columns[name] = (pairs.feature_text(name).take(chosen) if is_own else derived[name]).array
    groups, first = text_columns.distinct_rows(text_columns.canonical_frame(pd.DataFrame(columns)))
    if len(first) < MIN_GROUPS:
        raise InputError(
            f"Too few groups: the pairs have {len(first)} by {listed(names)}, and validation needs {MIN_GROUPS}. "
            f"Choose a finer {flag('--group')}."
        )
    return groups


def _about_copies(sets: CopySets | None, groups: Indices, options: FitOptions) -> list[str]:
    if not sets or options.group:
        return sets.splitting(groups) if sets else []
    return [f"{sets.copies} Copies were kept together in one group, so the validated figures are for new workloads."]


def _check_classes(screening: Screening) -> None:
    if screening.per and screening.frame[screening.per].nunique() > MAX_CLASSES:
        raise InputError(
            f"{screening.per!r} has more than {MAX_CLASSES} values. Choose a coarser feature for {flag('--per')}."
        )


def _parts(
    trained: Trained, screening: Screening, problem: TrainingSet, held_out: Floats
) -> tuple[Part, dict[str, Part]]:
    """The models with their intervals and domains. Constants count: nothing is known of their other values."""
    constants = [dropped.feature for dropped in screening.dropped if dropped.reason == "constant"]
    described = screening.frame[screening.recipe.inputs + constants]

    def part(model: CorrectionModel, rows: Indices) -> Part:
        is_enough = len(rows) >= MIN_CALIBRATION and len(np.unique(problem.groups[rows])) >= MIN_GROUPS
        own = rows if is_enough else slice(None)
        bands = Bands.calibrate(
            problem.inputs.predicted[own], held_out[own], problem.measured[own], problem.groups[own]
        )
        return Part(model=model, bands=bands, domain={name: Extent.of(c) for name, c in described.take(rows).items()})

    members = class_rows(described, trained.per)
    parts = {value: part(model, members[value]) for value, model in trained.classes.items()}
    return part(trained.pooled, np.arange(len(held_out))), parts


def _candidates(methods: list[CorrectionMethod], validation: Validation, measured: Floats) -> list[Candidate]:
    figures = {name: mape(values, measured) for name, values in validation.tried.items()}
    return [Candidate(method=m.name, mape=figures.get(m.name), skipped=validation.skipped.get(m.name)) for m in methods]


def error_curves(raw: Floats, held_out: Floats, measured: Floats) -> ErrorCurves:
    """The percentiles of the errors before and after a correction."""
    before, after = (np.percentile(np.abs(percent_errors(own, measured)), np.arange(101)) for own in (raw, held_out))
    return ErrorCurves(raw=list(before), validated=list(after))


def _cautions(correction: Correction, pairs: Pairs) -> list[str]:
    raw, validated, warnings = correction.raw, correction.validated, []
    if raw.pairs < len(pairs):
        warnings.append(f"{len(pairs) - raw.pairs:,} pairs are left out, because a value is zero or negative.")
    if raw.pairs < _FEW_PAIRS or correction.groups < _FEW_GROUPS:
        warnings.append(
            f"With only {raw.pairs:,} pairs in {correction.groups:,} groups, the validated figures and the "
            "intervals are rough. Measure more workloads before relying on them."
        )
    if (validated.mape or 0) > (raw.mape or 0):
        warnings.append(
            f"This correction makes unseen workloads worse than the raw model. Try {flag('--method', 'auto')}."
        )
    return warnings


def _about_inputs(correction: Correction, pairs: Pairs, classes: list[str]) -> list[str]:
    warnings = []
    if small := [value for value in classes if value not in correction.classes]:
        warnings.append(
            f"Too few pairs for a correction of their own: {correction.per} = {listed(small)}. These get the "
            "correction of all classes, and count as outside its domain."
        )
    if thin := [value for value, fit in correction.classes.items() if fit.pairs < MIN_CALIBRATION]:
        warnings.append(
            f"Too few pairs for an interval of their own: {correction.per} = {listed(thin)}. These get the "
            "interval of all classes, and count as outside the domain."
        )
    if correction.per and text_columns.find_name(correction.per, correction.group) and len(correction.group) == 1:
        warnings.append(f"Validation holds out whole classes of {correction.per}, so it never tests their own fits.")
    if excess := [dropped.feature for dropped in correction.dropped if dropped.reason == "too many"]:
        warnings.append(
            f"The run has too many columns, so {listed(excess)} are left out. Choose with {flag('--keep')}."
        )
    late = [name for name in pairs.feature_names() if name not in pairs.model.run.workloads]
    if late and correction.inputs == [PREDICTED]:
        warnings.append(f"Only the measured run has {listed(late)}. A correction reads the predicted run's features.")
    return warnings
