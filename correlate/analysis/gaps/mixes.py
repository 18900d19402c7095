"""Searches a column of items for the few whose presence, or whose number, goes with the errors."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.rules import MAX_LEVELS, Condition
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.items import Mixes

Gains = Callable[[Floats, Floats], Floats]
"""The worth of sets of rows, from the sum of each one's values and its size."""

_TIE = 1 - 1e-9


class ItemSearch:
    """Builds lists of traits greedily. A trait must win more than the best of as many useless ones would by chance."""

    def __init__(self, column: pd.Series) -> None:
        mixes = Mixes(column)
        self.feature = str(column.name)
        self._traits, self._counts = mixes.recurring()
        self._presence = self._counts.sign().tocsr()
        self._holders = self._presence.T.tocsr()
        self._chance = 2 * np.log(max(len(self._traits), 2))
        # A word may hold the wrong items and some right ones, so lists of single items are tried too.
        is_single = np.array([mixes.having([trait]).sum() == 1 for trait in self._traits], dtype=bool)
        self._choices = [np.ones(len(self._traits), dtype=bool), *([] if is_single.all() else [is_single])]

    def present(self, rows: Indices, values: Floats, gains: Gains, longest: int) -> Iterator[tuple[float, Condition]]:
        """For each sign of the values, the traits whose presence best sets some of `rows` apart, with the gain."""
        is_open = np.zeros(len(values), dtype=bool)
        is_open[rows] = True
        for sign in (1, -1):
            for allowed in self._choices:
                gain, chosen = self._union(is_open, sign * values, gains, allowed, longest)
                if chosen:
                    yield gain, self._condition(chosen)

    def counted(self, residuals: Floats, predicted: Floats) -> Iterator[Condition]:
        """For each sign, the traits for which one cost of each occurrence best explains the log `residuals`."""
        shares = self._counts.multiply(1 / predicted[:, None]).tocsc()
        rows, target = len(residuals), residuals - residuals.mean()
        totals, squares, pulls = shares.sum(axis=0), shares.power(2).sum(axis=0), shares.T @ target
        for sign in (1, -1):
            chosen: list[int] = []
            column, gain = np.zeros(rows), 0.0
            while self._traits and len(chosen) < MAX_LEVELS:
                spread = column @ column + 2 * (shares.T @ column) + squares - (column.sum() + totals) ** 2 / rows
                pull = np.maximum(sign * (column @ target + pulls), 0)
                found = np.where(spread > 1e-9 * squares, pull**2 / np.maximum(spread, 1e-300), 0)
                found[chosen] = 0
                best = int(np.argmax(found >= found.max() * _TIE))
                if found[best] - gain <= self._price(target, found[best]):
                    break
                chosen.append(best)
                column, gain = column + shares[:, [best]].toarray()[:, 0], found[best]
            if chosen:
                yield self._condition(chosen)

    def p_value(self, errors: pd.Series) -> float:
        """Of the trait whose rows differ most from the rest in the errors' ranks, adjusted for all traits."""
        from scipy import stats

        ranks, sizes = (errors.rank() - (len(errors) + 1) / 2).to_numpy(), self._holders.sum(axis=1)
        variances = ranks @ ranks * sizes * (len(ranks) - sizes) / max(len(ranks) * (len(ranks) - 1), 1)
        scores = (self._holders @ ranks) ** 2 / np.maximum(variances, 1e-9)
        return float(stats.chi2.sf(scores.max(initial=0), 1) * max(len(scores), 1))

    def _union(
        self, is_open: np.ndarray, values: Floats, gains: Gains, allowed: np.ndarray, longest: int
    ) -> tuple[float, list[int]]:
        """Add the trait that wins most until none earns its place, then drop those that later ones made needless."""
        sums, counts = self._holders @ (values * is_open), self._holders @ is_open.astype(float)
        chosen: list[int] = []
        covers, total, size, gain = np.zeros(len(values), dtype=int), 0.0, 0, 0.0
        while self._traits and len(chosen) < longest:
            found = np.where(allowed & (total + sums > 0) & (counts > 0), gains(total + sums, size + counts), 0)
            best = int(np.argmax(found >= found.max() * _TIE))
            if found[best] - gain <= self._price(values, found[best]):
                break
            rows = self._rows(best, is_open)
            new = rows[covers[rows] == 0]
            taken = self._presence[new].T
            sums, counts = sums - taken @ values[new], counts - taken @ np.ones(len(new))
            total, size, gain = total + values[new].sum(), size + len(new), found[best]
            covers[rows] += 1
            chosen.append(best)
        for trait in chosen[:-1]:
            rows = self._rows(trait, is_open)
            own = rows[covers[rows] == 1]
            without = float(gains(np.array([total - values[own].sum()]), np.array([size - len(own)], dtype=float))[0])
            if gain - without <= self._price(values, gain):
                total, size, gain = total - values[own].sum(), size - len(own), without
                covers[rows] -= 1
                chosen.remove(trait)
        return gain, chosen

    def _rows(self, trait: int, is_open: np.ndarray) -> Indices:
        rows = self._holders.indices[self._holders.indptr[trait] : self._holders.indptr[trait + 1]]
        return np.asarray(rows[is_open[rows]])

    def _price(self, values: Floats, gain: float) -> float:
        """What the best useless trait would win of the sum of squares that a gain leaves."""
        return float(self._chance * max(values @ values - gain, 1e-6 * gain) / len(values))

    def _condition(self, chosen: list[int]) -> Condition:
        return Condition(self.feature, "has", levels=tuple(sorted(self._traits[number] for number in chosen)))
