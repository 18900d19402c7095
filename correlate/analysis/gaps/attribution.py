"""Explains a difference between two arrays by a few counters, as for one side of a gate that has moved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from silcorr.correlate.analysis.gaps.regression import sizes_of
from silcorr.correlate.analysis.gaps.sets import SetSearch
from silcorr.correlate.analysis.splits import folds_in_turn
from silcorr.correlate.data.arrays import Floats, Indices


@dataclass(frozen=True)
class Attribution:
    """The counters that account for a difference."""

    per_event: dict[str, float]
    """What one of each counter adds, with the counter that moves the most first."""
    explained: float
    """The share of the difference that goes in families which neither chose nor fitted the counters."""


def attribute(before: Floats, after: Floats, counters: Mapping[str, Floats], families: Indices) -> Attribution:
    """Explain ``after - before``, of positive amounts such as cycles, as a sum of counters times their costs.

    Each counter has a value for each workload, which may be its own change. One with missing values is left out.
    """
    names = [name for name, values in counters.items() if np.isfinite(values).all() and values.any()]
    totals = np.maximum(before, after)
    errors = (after - before) / totals
    if not names or not errors.any():
        return Attribution({}, 0)
    columns = np.column_stack([counters[name] / totals for name in names])
    search, allowed = SetSearch(errors, columns, families, np.zeros(len(names))), np.ones(len(names), dtype=bool)
    if not (chosen := search.confirmed(allowed)):
        return Attribution({}, 0)
    left = errors.copy()
    for held_out in folds_in_turn(families):
        others = search.on(~held_out)
        own = others.confirmed(allowed)
        left[held_out] -= columns[held_out][:, own] @ others.fit(own).coefficients
    values = search.estimates(chosen).values
    order = np.argsort(-np.abs(values) * sizes_of(columns[:, chosen]))
    explained = max(1 - float(np.abs(left).sum() / np.abs(errors).sum()), 0)
    return Attribution({names[chosen[place]]: float(values[place]) for place in order}, explained)
