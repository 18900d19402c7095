"""What a fit to totals learns from: a roll-up's members, and the types that may have a factor of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections import fitting
from silcorr.correlate.analysis.corrections.correction import FitOptions
from silcorr.correlate.analysis.corrections.recipe import Recipe
from silcorr.correlate.analysis.corrections.screening import matches
from silcorr.correlate.analysis.corrections.terms import Term
from silcorr.correlate.analysis.corrections.trust import Extent
from silcorr.correlate.analysis.corrections.type_factors import Sums
from silcorr.correlate.analysis.scores import MemberValues
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.features import PREDICTED, Kind, derive, kind_of, read_columns
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.kinds import IPC
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.selection import Selected

_MAX_TYPES = 50
"""A feature with more values names its members, and is no type unless `--per` says so."""
_REACH = 10
"""A factor is trusted for members up to so many times as long as the longest that it was fitted to."""


@dataclass(frozen=True)
class MeasuredTotals:
    """The groups with a positive prediction and measurement, in the order of their keys, and their members."""

    pairs: Pairs
    chosen: Indices
    """Those groups among the `pairs`."""
    stored: Selected
    """The members, as the predicted run stores them."""
    rows: Indices
    """The stored workload that each member is."""
    groups: Indices
    shares: Floats
    """What each member's value is multiplied by in its total."""
    amounts: Floats
    """What each member adds to its predicted total. IPC adds up as its inverse."""
    measured_amounts: Floats
    """NaN for a member that was not measured."""
    is_inverse: bool

    @classmethod
    def of(cls, selected: Selected) -> "MeasuredTotals":
        """Those of a selection that rolls up."""
        assert selected.rolled
        pairs, members = selected.pairs(), selected.rolled.members
        found, chosen = MemberValues.of(selected.rolled, pairs), fitting.positive_pairs(pairs)
        places = np.full(len(members.keys), -1)
        places[selected.rolled.groups_of(0)[pairs.model.rows[chosen]]] = np.arange(len(chosen))
        own = members.of_run(0)
        rows = np.flatnonzero((own >= 0) & found.counts[0, own] & (places[members.groups[own]] >= 0))
        own = own[rows]
        amounts = (found.shares * found.values)[:, own]
        measured = np.where(found.counts[1, own], amounts[1], np.nan)
        groups, shares = places[members.groups[own]], found.shares[0, own]
        return cls(pairs, chosen, selected.as_stored(), rows, groups, shares, amounts[0], measured, found.kind == IPC)

    @property
    def run(self) -> Run:
        """The predicted run."""
        return self.stored.runs[0]

    @property
    def predicted(self) -> Floats:
        """Each total."""
        return self.pairs.predicted[self.chosen]

    @property
    def measured(self) -> Floats:
        """Each total."""
        return self.pairs.measured[self.chosen]

    @property
    def has_measured_members(self) -> bool:
        """Whether the measurements are of more than the wholes."""
        return bool(np.isfinite(self.measured_amounts).any())

    def shown(self, values: Floats) -> Floats:
        """From values as they add up to values as the metric states them, or back."""
        return 1 / values if self.is_inverse else values

    def with_values(self, rows: Indices, values: Floats) -> Floats:
        """The predicted totals, if some of the stored workloads had other values."""
        stated = np.full(len(self.run.workloads), np.nan)
        stated[rows] = self.shown(values)
        amounts = np.where(np.isnan(stated[self.rows]), self.amounts, self.shares * stated[self.rows])
        return self.shown(np.bincount(self.groups, amounts, len(self.chosen)).astype(float))

    def described_by(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        """Each total's values of some features."""
        return list(zip(*(self.pairs.feature_text(name).take(self.chosen) for name in names), strict=True))


@dataclass(frozen=True)
class Types:
    """The values of the members' features that get a factor, and how a correction reads them."""

    recipe: Recipe
    terms: list[Term]
    """One that picks out each type."""
    typical_size: float | None
    """The prediction whose size has the factor 1. None if there is one factor for all."""
    domain: dict[str, Extent]
    ignored: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, totals: MeasuredTotals, families: Indices, options: FitOptions, *, fitted: bool) -> "Types":
        """A type is a value of a feature of text that several families have, so that it can be validated."""
        run, metric = totals.run, totals.pairs.conversion.predicted.metric
        text_columns.require_name("stored metric to correct", metric, run.info.metrics)
        features = [name for name in run.workloads if name.casefold() != PREDICTED and name not in run.info.items]
        kinds: dict[str, Kind | None] = {n: "text" if matches(n, options.per or "") else None for n in features}
        derived = derive(read_columns(run, metric, kinds), run, options.features)
        frame = derived.frame.take(totals.rows)
        known = [name for name in frame if name != PREDICTED]
        for pattern in options.ignore:
            if not any(matches(name, pattern) for name in [*known, *run.info.metrics]):
                raise NotFoundError.among("feature", pattern, known)
        per = options.per and text_columns.require_name("feature of the predicted run", options.per, known)
        ignored = [name for name in known if matches(name, *options.ignore)]
        sizes = {name: frame[name].nunique(dropna=False) for name in known if name not in ignored}
        weights = np.abs(totals.amounts) / totals.shown(totals.predicted)[totals.groups]
        terms = [
            Term(kind="equals", columns=(name,), level=level)
            for name, size in sizes.items()
            if size > 1 and kind_of(frame[name]) == "text" and (name == per or (fitted and size <= _MAX_TYPES))
            for level in _shared_values(frame[name], families[totals.groups], weights)
        ]
        inputs = [PREDICTED, *dict.fromkeys(term.columns[0] for term in terms)]
        is_derived = not set(inputs) <= {PREDICTED, *features}
        recipe = Recipe(
            metric=metric,
            reads={n: kind_of(frame[n]) for n in features if n in inputs or (is_derived and n in derived.reads)},
            plugins=derived.plugins if is_derived else [],
            expressions=derived.expressions if is_derived else {},
            inputs=inputs,
        )
        constants = [name for name in features if sizes.get(name) == 1]
        domain = {name: Extent.of(frame[name]) for name in (*inputs, *constants)}
        domain[PREDICTED] = Extent(low=0, high=_REACH * frame[PREDICTED].max())
        unused = f"{per} has no factors, since it is not text, or few of its values are in more than one family."
        typical = 10 ** np.average(_decades(frame), weights=weights) if fitted else None
        return cls(
            recipe, terms, typical, domain, ignored, derived.warnings + [unused] * bool(per and per not in inputs)
        )

    def sums(self, totals: MeasuredTotals) -> Sums:
        """Some totals, with the types of their members."""
        frame = self.recipe.frame(totals.run).take(totals.rows)
        types = np.full((len(self.recipe.inputs) - 1, len(frame)), len(self.terms))
        for number, term in enumerate(self.terms):
            types[self.recipe.inputs.index(term.columns[0]) - 1, term.values(frame) > 0] = number
        measured = totals.shown(totals.measured)
        decades = _decades(frame) - np.log10(self.typical_size) if self.typical_size else np.zeros(len(frame))
        return Sums(totals.groups, types, len(self.terms), decades, totals.amounts, totals.measured_amounts, measured)


def _decades(frame: pd.DataFrame) -> Floats:
    return np.asarray(np.log10(frame[PREDICTED].where(frame[PREDICTED] > 0, 1)))


def _shared_values(column: pd.Series, families: Indices, weights: Floats) -> list[str]:
    """The values that several families have. None, unless those make up most of the totals."""
    members = pd.DataFrame({"value": column.array, "family": families, "weight": weights}).query("weight > 0")
    values = members.groupby("value", observed=True).agg(families=("family", "nunique"), weight=("weight", "sum"))
    shared = values[values["families"] > 1]
    return list(shared.index) if shared["weight"].sum() > weights.sum() / 2 else []
