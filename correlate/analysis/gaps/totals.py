"""The overall error that gaps are ranked by. Under a roll-up the members are searched, and the error is the groups'."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.analysis.gaps.rules import Rule
from silcorr.correlate.analysis.gaps.terms import FittedTerms, PairSample
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.matching.pairing import Pairs

_BEAM = 6
_RISE = 100  # what a rise in MAPE counts for in the cost of an order


class MapeGain(NamedTuple):
    """A gap's place in a ranking, in points of overall MAPE."""

    recoverable: float
    """The fall from mending it once those above it are mended."""
    left: float


@dataclass(frozen=True)
class ReportedPairs:
    """The pairs whose MAPE is reported, and what each of the searched pairs is of them."""

    pairs: Pairs
    ids: Indices
    """For each searched pair: itself or its group, or -1 if that is no pair."""
    weights: Floats

    @classmethod
    def of(cls, pairs: Pairs, searched: Pairs) -> "ReportedPairs":
        """The searched pairs are the same ones, or their members."""
        if searched is pairs:
            return cls(pairs, np.arange(len(pairs)), np.ones(len(pairs)))
        groups, members = (
            pd.MultiIndex.from_arrays([each.feature_text(name).astype("str") for name in pairs.model.key])
            for each in (pairs, searched)
        )
        weights = np.ones(len(searched)) if searched.weights is None else searched.weights
        return cls(pairs, groups.get_indexer(members), weights)

    def mended(self, rows: Indices, sample: PairSample, mended: Floats) -> tuple[Floats, Floats]:
        """The predictions and measurements of what some `rows` are part of, had their `sample` been so mended."""
        touched, ids = np.unique(self.ids[rows], return_inverse=True)
        old, new = (np.bincount(ids, self.weights[rows] * sample.spent(each)) for each in (sample.predicted, mended))
        kept = (touched >= 0) & (old > 0)
        return self.pairs.predicted[touched[kept]] * sample.spent(new[kept] / old[kept]), self.pairs.measured[
            touched[kept]
        ]

    def left(self, rows: Indices, sample: PairSample, fitted: FittedTerms) -> float:
        """The overall MAPE with some terms mended. The rows stand for all pairs that have positive values."""
        predicted, measured = self.pairs.predicted, self.pairs.measured
        errors = 100 * np.abs(predicted / measured - 1) / len(measured)
        before, after = (mape(*self.mended(rows, sample, each)) for each in (sample.predicted, fitted.mended(sample)))
        return float(errors.sum() - errors[self.pairs.is_positive].sum() * (1 - after / before if before else 0))

    def ranked(
        self, rows: Indices, sample: PairSample, fitted: FittedTerms, rules: Sequence[Rule]
    ) -> dict[Rule, MapeGain]:
        """The order that brings the MAPE down soonest, and if it can be helped, never up again on the way.

        Gaps that hide each other may leave no such order. One that raises the MAPE is then worth nothing.
        """
        start = mape(self.pairs.predicted, self.pairs.measured)
        left = cache(lambda mended: self.left(rows, sample, fitted.within(mended)))

        def path(order: tuple[Rule, ...]) -> Floats:
            return np.array([start, *(left(frozenset(order[: place + 1])) for place in range(len(order)))])

        def cost(order: tuple[Rule, ...]) -> float:
            return float(path(order).sum() + _RISE * np.diff(path(order)).clip(0).sum())

        beam: list[tuple[Rule, ...]] = [()]
        for _ in rules:
            longer = sorted(((*order, rule) for order in beam for rule in rules if rule not in order), key=cost)
            beam = list({frozenset(order): order for order in reversed(longer)}.values())
            beam = sorted(beam, key=cost)[:_BEAM]
        falls = -np.diff(np.minimum.accumulate(lefts := path(beam[0])))
        return {
            rule: MapeGain(abs(float(f)), float(then)) for rule, f, then in zip(beam[0], falls, lefts[1:], strict=True)
        }
