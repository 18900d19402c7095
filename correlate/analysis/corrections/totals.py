"""Fits a correction of members that minimises the error of their groups' totals."""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import accuracy, mape
from silcorr.correlate.analysis.corrections import fitting
from silcorr.correlate.analysis.corrections.correction import (
    Candidate,
    Correction,
    Dropped,
    FitOptions,
    HeldOutTotal,
    Part,
)
from silcorr.correlate.analysis.corrections.fitting import MemberFit
from silcorr.correlate.analysis.corrections.methods.loglinear import LogLinear, log_linear_model
from silcorr.correlate.analysis.corrections.methods.simple import Scale, scale_model
from silcorr.correlate.analysis.corrections.protocol import CorrectionModel
from silcorr.correlate.analysis.corrections.terms import Term
from silcorr.correlate.analysis.corrections.total_inputs import MeasuredTotals, Types
from silcorr.correlate.analysis.corrections.trust import MIN_CALIBRATION, error_bound
from silcorr.correlate.analysis.corrections.type_factors import Sums, fit_factors
from silcorr.correlate.analysis.corrections.validation import NONE, Scores
from silcorr.correlate.analysis.families import MIN_FAMILIES, Families, families_of
from silcorr.correlate.analysis.splits import folds_in_turn
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.messages import flag
from silcorr.correlate.matching.selection import Selected

PER_TYPE = "per-type"
MIN_TOTALS = 3
"""And two families, so that one can be predicted from the other."""
_MAX_FOLDS = 20
"""Up to so many families are each held out alone."""
_MAX_LISTED = 1_000


def fit_totals(
    selected: Selected, options: FitOptions, wholes: Selected | None = None, executor: Executor | None = None
) -> tuple[Correction, list[str]]:
    """Validate, choose and fit a correction of a roll-up. With `wholes`, those are the totals to meet.

    The candidates are the raw model, factors that are fitted to the totals, and a correction that is fitted to the
    members, where all of those were measured.
    """
    parts = MeasuredTotals.of(selected)
    totals = MeasuredTotals.of(wholes) if wholes else parts
    if wholes and not parts.has_measured_members:
        raise InputError(f"No members are measured beside the wholes. Leave out {flag('--wholes')}.")
    fitting.require_raw(totals.run.info)
    options.tolerance.check(totals.pairs.metric, totals.pairs.unit)
    method = options.method if options.method == PER_TYPE else fitting.method_named(options.method)
    families = _families(totals, options.group)
    types = Types.of(totals, families.ids, options, fitted=method in ("auto", PER_TYPE))
    factors = _Factors(totals, parts, families, types)
    tried = {NONE: totals.predicted}
    if method in ("auto", PER_TYPE, Scale.name):
        tried[factors.name] = factors.held_out()
    members = _by_members(totals, families, options, method, executor)
    if members:
        tried[f"{members.correction.method}, on the members"] = totals.with_values(members.rows, members.held_out)
    chosen, held_out = _choose(tried, totals.measured, families.ids) if method == "auto" else list(tried.items())[-1]
    described = _validated(totals, families, held_out, options) | {
        "candidates": [Candidate(method=name, mape=mape(own, totals.measured)) for name, own in tried.items()],
        "chosen": chosen,
        "wholes": wholes.runs[1].name if wholes else None,
        "measured": parts.stored.runs[1].info,
    }
    if members and chosen not in (NONE, factors.name):
        correction, warnings = members.correction.model_copy(update=described), members.warnings
    else:
        correction, warnings = Correction(**factors.fields(chosen, options), **described), types.warnings
    return correction, [
        *(wholes.warnings + totals.pairs.warnings if wholes else ()),
        *warnings,
        *_cautions(correction, totals),
    ]


def _families(totals: MeasuredTotals, group: list[str]) -> Families:
    if len(totals.chosen) < MIN_TOTALS:
        raise InputError(
            f"Too few totals: {len(totals.chosen)} with positive values, and a correction needs {MIN_TOTALS} to be "
            "validated. Measure more, or fit the members without a roll-up."
        )
    families = families_of(totals.pairs, group, totals.chosen, at_least=MIN_FAMILIES)
    if families.count < 2:
        raise InputError(
            f"The totals are all of one family by {listed(list(families.by))}, so none can be held out. "
            f"Choose a finer {flag('--group')}."
        )
    return families


@dataclass(frozen=True)
class _Factors:
    """One factor, or one for each type."""

    totals: MeasuredTotals
    parts: MeasuredTotals
    families: Families
    types: Types

    @property
    def name(self) -> str:
        return PER_TYPE if self.types.terms or self.types.typical_size else Scale.name

    def logs(self, left_out: Indices) -> Floats:
        """The factors that are fitted without some families."""
        sums = self._sums.only(~np.isin(self.families.ids, left_out))
        if not self.parts.has_measured_members:
            return fit_factors(sums)
        return fit_factors(sums, self._sums_of_parts.only(~np.isin(self._families_of_parts, left_out)))

    def held_out(self) -> Floats:
        """Each total, as it is corrected by a fit to the other families."""
        sums, values = self._sums, np.empty(len(self.families.ids))
        for rows in folds_in_turn(self.families.ids, _MAX_FOLDS):
            values[rows] = sums.add_up(sums.corrected(self.logs(self.families.ids[rows])))[rows]
        return self.totals.shown(values)

    @cached_property
    def _sums(self) -> Sums:
        return self.types.sums(self.totals)

    @cached_property
    def _sums_of_parts(self) -> Sums:
        return self.types.sums(self.parts)

    @cached_property
    def _families_of_parts(self) -> Indices:
        """The family of each group whose members were measured, or -1 if no total is of it."""
        names = list(self.families.by) if self.families.named else []
        if not names or not set(names) <= set(self.parts.pairs.feature_names()):
            names = self.totals.pairs.model.key
        known = dict(zip(self.totals.described_by(names), self.families.ids, strict=True))
        return np.array([known.get(values, -1) for values in self.parts.described_by(names)])

    def fields(self, chosen: str, options: FitOptions) -> dict[str, Any]:
        """What a correction holds of the fit to all the totals."""
        types, run = self.types, self.totals.run
        method, model, factors = NONE, CorrectionModel(formula=PREDICTED), {}
        if chosen != NONE:
            logs = self.logs(np.empty(0, dtype=int)) * (-1 if self.totals.is_inverse else 1)
            method, model = Scale.name, scale_model(float(np.exp(logs[0])))
        if chosen == PER_TYPE:
            method, model = LogLinear.name, _per_type(types, logs)
            names = ["all", *(f"{term.columns[0]} = {term.level}" for term in types.terms), "each tenfold of size"]
            factors = dict(zip(names, np.exp(logs), strict=True))
        return {
            "name": options.name,
            "method": method,
            "metric": types.recipe.metric,
            "unit": run.info.metrics[types.recipe.metric].unit,
            "formula": model.formula,
            "coefficients": model.coefficients,
            "factors": factors,
            "per": None,
            "classes": {},
            "seed": options.seed,
            "inputs": types.recipe.inputs,
            "dropped": [Dropped(feature=name, reason="ignored") for name in types.ignored],
            "predicted": run.info,
            "recipe": types.recipe,
            "pooled": Part(model=model, bands=None, domain=types.domain),
            "parts": {},
        }


def _per_type(types: Types, logs: Floats) -> CorrectionModel:
    """The factors as a log-linear model, whose terms pick out the types."""
    terms = [Term.of(), *types.terms, Term(columns=(PREDICTED,), log=True)]
    exponent = logs[-1] / np.log(10)
    logs = np.array([logs[0] - exponent * np.log(types.typical_size or 1), *logs[1:-1], exponent])
    return log_linear_model(terms, logs, [(None, None)] * len(terms), pd.DataFrame(columns=[PREDICTED]))


def _by_members(
    totals: MeasuredTotals, families: Families, options: FitOptions, method: str, executor: Executor | None
) -> MemberFit | None:
    """The correction of the measured members, if one is asked for or can be a candidate."""

    def fit() -> MemberFit:
        known = np.full(len(totals.run.workloads), -1)
        known[totals.rows] = families.ids[totals.groups]
        own = options.model_copy(update={"group": []})
        return fitting.fit_members(
            totals.stored.pairs(totals.pairs.metric), own, executor, explained=True, families=known
        )

    if method in (NONE, PER_TYPE, Scale.name):
        return None
    if method != "auto":
        if not totals.has_measured_members:
            raise InputError(
                f"The method {method} learns from measured members, and these totals are measured whole. "
                f"Leave out {flag('--method')}."
            )
        return fit()
    if np.isfinite(totals.measured_amounts[totals.amounts != 0]).all():
        with suppress(InputError):  # too few members or families
            found = fit()
            return found if found.correction.method != NONE else None
    return None


def _choose(tried: dict[str, Floats], measured: Floats, families: Indices) -> tuple[str, Floats]:
    """The candidate to use, and each family's totals by the one that the other families would choose."""

    def choice(rows: np.ndarray) -> str:
        scores = Scores.of({name: values[rows] for name, values in tried.items()}, measured[rows], families[rows])
        raw, factors, *others = tried
        simple = min(raw, factors, key=lambda name: scores.errors[name].mean())
        return next((name for name in others if scores.helps(name, simple)), simple)

    chosen, held_out = choice(np.ones(len(measured), dtype=bool)), tried[NONE].copy()
    for rows in folds_in_turn(families, _MAX_FOLDS) if chosen != NONE else ():
        held_out[rows] = tried[choice(~rows)][rows]
    return chosen, held_out


def _validated(totals: MeasuredTotals, families: Families, held_out: Floats, options: FitOptions) -> dict[str, Any]:
    """What a correction says of the totals that it was validated on."""
    raw, measured, run = totals.predicted, totals.measured, totals.run
    keys = run.workloads[run.info.key].take(totals.rows).reset_index(drop=True)
    misses = np.abs(np.log(held_out / measured))
    worst = np.argsort(-misses, kind="stable")[:_MAX_LISTED]
    in_own_unit = np.array([raw, held_out, measured])[:, worst] / totals.pairs.conversion.predicted.factor
    return {
        "raw": accuracy(raw, measured, options.tolerance),
        "validated": accuracy(held_out, measured, options.tolerance),
        "tolerance": options.tolerance,
        "interval_factors": [float(np.exp(error_bound(misses, families.ids)))],
        "group": options.group,
        "groups": families.count,
        "families": families.used(),
        "copies": None,
        "folds": min(families.count, _MAX_FOLDS),
        "curves": fitting.error_curves(raw, held_out, measured),
        "totals": [
            HeldOutTotal(workload=label, raw=values[0], corrected=values[1], measured=values[2])
            for label, values in zip(totals.pairs.labels(totals.chosen[worst]), in_own_unit.T, strict=True)
        ],
        "trained_on": keys,
        "fixed_keys": [name for name, column in keys.items() if column.nunique() == 1],
    }


def _cautions(correction: Correction, totals: MeasuredTotals) -> list[str]:
    warnings = []
    if left_out := len(totals.pairs) - len(totals.chosen):
        warnings.append(f"{left_out:,} totals are left out, because a value is zero or negative.")
    if correction.groups < MIN_CALIBRATION:
        warnings.append(
            f"With only {correction.groups} families, the interval is widened to allow for that, and takes the errors "
            "to be normal. More families would narrow it."
        )
    if (correction.validated.mape or 0) > (correction.raw.mape or 0):
        warnings.append("This correction makes unseen totals worse than the raw model.")
    return warnings
