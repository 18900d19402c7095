"""Finds the set of columns that explains some errors. Counters go together, so one may be of no use without another."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from silcorr.correlate.analysis.gaps.regression import ROUNDING, Estimates, RobustFit, estimate, robust_fit, sizes_of
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.progress import checkpoint

MAX_TERMS = 10
_PAIRS_A_TERM = 4
TERM_PRICE = 6
"""In deviance. A counter also pays what the best of as many useless ones would win by chance."""
_SHARE_PRICE = 0.04  # for each pair: a term must take about 2% off the error that is left
_BEAM = 6
_SHORTLIST = 120
_ROUNDS = 4

Chosen = tuple[int, ...]


@dataclass(frozen=True)
class SetSearch:
    """Relative errors, and a column for each thing that may explain them."""

    errors: Floats
    columns: Floats
    families: Indices
    doubts: Floats
    """What each column pays on top of the usual price, in deviance. Of several that fit alike, the cheapest wins."""
    false_rate: float = 0.05
    held: Chosen = ()
    """The columns that are in every set, and are neither priced nor tested."""
    untested: Chosen = ()
    """Columns that stay in a set without proof, so that no other is credited with what they would explain."""
    is_possible: Callable[[Chosen, Floats], bool] = lambda *_: True
    """Whether some columns can have these coefficients."""
    _fits: dict[Chosen, RobustFit] = field(default_factory=dict, init=False)

    def on(self, rows: np.ndarray) -> "SetSearch":
        """The same search in some of the pairs."""
        return replace(self, errors=self.errors[rows], columns=self.columns[rows], families=self.families[rows])

    def fit(self, chosen: Chosen) -> RobustFit:
        """The fit of some columns, followed by the held ones."""
        if chosen not in self._fits:
            columns = self.columns[:, chosen + self.held]
            fitted = robust_fit(columns / (sizes := sizes_of(columns)), self.errors)
            self._fits[chosen] = replace(fitted, coefficients=fitted.coefficients / sizes)
        return self._fits[chosen]

    def estimates(self, chosen: Chosen) -> Estimates:
        """The same fit, with standard errors."""
        return estimate(self.columns[:, chosen + self.held], self.errors, self.families)

    def p_values(self, chosen: Chosen) -> Floats:
        """For each chosen column, with Bonferroni's adjustment for all that could have been chosen."""
        count = self.columns.shape[1] - len(self.held)
        return np.asarray(np.minimum(self.estimates(chosen).p_values()[: len(chosen)] * count, 1))

    def confirmed(self, allowed: np.ndarray) -> Chosen:
        """The best set of the `allowed` columns, without those that the families do not bear out."""
        chosen = self.best(allowed)
        while (is_tested := ~np.isin(chosen, self.untested)).any():
            if (p_values := self.p_values(chosen) * is_tested).max() <= self.false_rate:
                break
            chosen = without(chosen, chosen[p_values.argmax()])
        return chosen

    def best(self, allowed: np.ndarray) -> Chosen:
        """The set with the least deviance and price. Least squares proposes sets, and a robust fit judges them."""
        count = len(self.errors)
        prices = max(TERM_PRICE + 2 * np.log(len(allowed)), _SHARE_PRICE * count) + self.doubts

        def score(chosen: Chosen) -> float:
            fitted = self.fit(chosen)
            is_possible = self.is_possible(chosen, fitted.coefficients[: len(chosen)])
            return fitted.deviance + prices[list(chosen)].sum() if is_possible else np.inf

        best: Chosen = ()
        # An error in a few workloads looks like stray readings until it is explained, so all count alike at first.
        weights = np.ones(count)
        for turn in range(_ROUNDS):
            better = min([best, *_Beam(self, allowed, best, weights, prices).proposals()], key=score)
            if turn and better == best:
                break
            best, weights = better, self.fit(better).weights
        return best

    def rivals(self, chosen: Chosen, column: int, allowed: np.ndarray, slack: float) -> dict[int, float]:
        """The columns that fit within `slack` of deviance in the place of a chosen one, each with its coefficient."""
        others, fitted = without(chosen, column), self.fit(chosen)
        beam = _Beam(self, allowed, others, fitted.weights, self.doubts)
        swaps = {other: (*others, other) for other in beam.shortlist[len(others) :][: 2 * _BEAM] if other != column}
        return {
            other: float(values[-1])
            for other, swapped in swaps.items()
            if self.fit(swapped).deviance <= fitted.deviance + slack
            and self.is_possible(swapped, values := self.fit(swapped).coefficients[: len(swapped)])
        }


def without(chosen: Chosen, column: int) -> Chosen:
    """The other columns."""
    return tuple(each for each in chosen if each != column)


class _Beam:
    """Grows the best few sets of each size by one column, and the very best by two as well, in least squares."""

    def __init__(self, search: SetSearch, allowed: np.ndarray, start: Chosen, weights: Floats, prices: Floats) -> None:
        roots = np.sqrt(weights)
        columns, errors = search.columns * roots[:, None], search.errors * roots
        lengths = np.linalg.norm(columns, axis=0)
        columns = columns / np.where(lengths > 0, lengths, 1)
        held = np.linalg.qr(columns[:, search.held])[0]
        known = np.linalg.qr(columns[:, search.held + start])[0]
        free = 1 - ((known.T @ columns) ** 2).sum(axis=0)
        gains = ((errors - known @ (known.T @ errors)) @ columns) ** 2 / np.maximum(free, 1e-9)
        order = np.argsort(-gains, kind="stable")
        self.shortlist = [*start, *order[(allowed & (free > 1e-9) & (lengths > 0))[order]][:_SHORTLIST].tolist()]
        columns, errors = (each - held @ (held.T @ each) for each in (columns[:, self.shortlist], errors))
        self._gram, self._pulls, self._total = columns.T @ columns, columns.T @ errors, errors @ errors
        self._search, self._lengths, self._prices = search, lengths[self.shortlist], prices[self.shortlist]

    def proposals(self) -> Iterator[Chosen]:
        """The best two sets of each size, until larger ones have stopped paying."""
        most = min(MAX_TERMS, max(len(self._search.errors) // _PAIRS_A_TERM, 1), len(self.shortlist))
        scores: list[dict[Chosen, float]] = [{(): float(self._score(self._total, 0))}, *({} for _ in range(most + 2))]
        bests: list[float] = []
        for size in range(most + 1):
            checkpoint()
            beam = self._leading(scores[size])
            yield from (tuple(sorted(self.shortlist[place] for place in places)) for places in beam[:2] if places)
            bests.append(scores[size][beam[0]] if beam else np.inf)
            if size - np.argmin(bests) > 2 or size == most:
                return
            for rank, places in enumerate(beam):
                for grown, score in self._grown(places, by_pairs=rank == 0):
                    scores[len(grown)][tuple(sorted(grown))] = score

    def _leading(self, scores: Mapping[Chosen, float]) -> list[Chosen]:
        """The best possible sets. Those that differ only by twin columns fit alike, and count once."""
        found: dict[float, Chosen] = {}
        for places in sorted(scores, key=scores.__getitem__):
            at = list(places)
            values = np.linalg.solve(self._gram[np.ix_(at, at)], self._pulls[at]) / self._lengths[at]
            if self._search.is_possible(tuple(self.shortlist[place] for place in at), values):
                found.setdefault(round(scores[places] - self._prices[at].sum(), 2), places)
            if len(found) == _BEAM:
                break
        return list(found.values())

    def _grown(self, places: Chosen, *, by_pairs: bool) -> Iterator[tuple[Chosen, float]]:
        at = list(places)
        known = np.linalg.solve(self._gram[np.ix_(at, at)], np.column_stack([self._gram[at], self._pulls[at]]))
        free = self._gram.diagonal() - (self._gram[at] * known[:, :-1]).sum(axis=0)
        pulls, left = self._pulls - self._pulls[at] @ known[:, :-1], self._total - self._pulls[at] @ known[:, -1]
        paid, new = self._prices[at].sum(), np.flatnonzero(free > 1e-7)
        free, pulls, prices = free[new], pulls[new], self._prices[new]
        scores = self._score(left - pulls**2 / free, paid + prices)
        for best in np.argsort(scores, kind="stable")[: 2 * _BEAM]:
            yield (*places, int(new[best])), scores[best]
        if by_pairs:
            first, second = np.triu_indices(len(new), 1)
            shared = (self._gram - self._gram[at].T @ known[:, :-1])[new[first], new[second]]
            along = shared / free[first]
            rest = free[second] - along * shared
            gains = pulls[first] ** 2 / free[first] + (pulls[second] - along * pulls[first]) ** 2 / rest.clip(1e-7)
            scores = np.where(rest > 1e-7, self._score(left - gains, paid + prices[first] + prices[second]), np.inf)
            for best in np.argsort(scores)[: min(2 * _BEAM, int((rest > 1e-7).sum()))]:
                yield (*places, int(new[first[best]]), int(new[second[best]])), scores[best]

    def _score(self, squares: Floats, prices: Floats | float) -> Floats:
        count = len(self._search.errors)
        return np.asarray(count * np.log(np.maximum(squares, 0) / count + ROUNDING**2) + prices)
