"""A beam search for the rules that best suit a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.mixes import ItemSearch
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, MAX_LEVELS, Condition, Rule, round_between
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.items import is_items
from silcorr.correlate.data.progress import checkpoint

MAX_CONDITIONS = 3
SHORT_LIST = 6
_BEAM = 6
_PASSES = 3
_MAX_POWER = 12


class Objective(Protocol):
    """What a search looks for: a value for each row, and the worth of a set of rows."""

    @property
    def values(self) -> Floats: ...

    def gains(self, sums: Floats, counts: Floats) -> Floats:
        """The worth of sets of rows, from the sum of each one's values and its size. Zero rules a set out."""


class Contrast:
    """Looks for the rows whose values differ most from the rest, and for no fewer than `fewest` of them."""

    def __init__(self, values: Floats, fewest: int) -> None:
        self.values = values - values.mean()
        self._fewest = fewest

    def gains(self, sums: Floats, counts: Floats) -> Floats:
        """How much of the sum of squares goes when a set of rows gets its own mean."""
        rest = len(self.values) - counts
        allowed = (counts >= self._fewest) & (rest >= self._fewest)
        return np.where(allowed, sums**2 * len(self.values) / np.maximum(counts * rest, 1), 0)


class _Axis(ABC):
    """One way to cut on a feature. Rows have codes from 0 up, and -1 where the feature is missing."""

    _most_excluded: int | None = None
    """How many codes a condition may leave out."""

    def __init__(self, feature: str, codes: Indices) -> None:
        self.feature = feature
        self._codes = codes.astype(np.intp) + 1

    def cuts(self, rows: Indices, target: Objective) -> Iterator[tuple[float, Condition]]:
        """The best conditions to put on `rows`, with their gains: one for each side of a cut."""
        checkpoint()
        codes = self._codes[rows]
        sums, counts = np.bincount(codes, target.values[rows])[1:], np.bincount(codes)[1:]
        present = np.flatnonzero(counts)
        if len(present) < 2:
            return
        for order, most in self._orders(present, sums, counts):
            head = np.cumsum(sums[order[:most]]), np.cumsum(counts[order[:most]])
            for is_head, side in ((True, head), (False, (sums.sum() - head[0], counts.sum() - head[1]))):
                gains = target.gains(*side)[: None if is_head else self._most_excluded]
                if gains.any():
                    best = int(gains.argmax())
                    condition = self._condition(order, best)
                    yield float(gains[best]), condition if is_head else condition.opposite()

    def _orders(self, present: Indices, sums: np.ndarray, counts: Indices) -> list[tuple[Indices, int]]:
        """Orders of the codes, each with how many of its beginnings are candidates."""
        return [(present, len(present) - 1)]

    @abstractmethod
    def _condition(self, order: Indices, last: int) -> Condition:
        """The condition that the codes up to `order[last]` pass."""


class _Threshold(_Axis):
    def __init__(self, feature: str, values: pd.Series) -> None:
        codes, self._values = pd.factorize(values.to_numpy(), sort=True)
        self._on_grid = len(self._values) <= len(values) / 3
        super().__init__(feature, codes)

    def _condition(self, order: Indices, last: int) -> Condition:
        low, high = self._values[order[last : last + 2]]
        return Condition(self.feature, "<=", round_between(low, high, on_grid=self._on_grid))


class _Multiple(_Axis):
    """Cuts by the largest power of two that divides a whole number."""

    def __init__(self, feature: str, values: pd.Series) -> None:
        powers = (values.to_numpy()[:, None] % 2.0 ** np.arange(1, _MAX_POWER + 1) == 0).sum(axis=1)
        super().__init__(feature, np.where(values.isna(), -1, powers))

    def _condition(self, order: Indices, last: int) -> Condition:
        return Condition(self.feature, "not multiple", 2.0 ** (order[last] + 1))


class _Missing(_Axis):
    def __init__(self, feature: str, values: pd.Series) -> None:
        super().__init__(feature, values.notna().to_numpy(dtype=int))

    def _condition(self, order: Indices, last: int) -> Condition:
        return Condition(self.feature, "is null")


class _Levels(_Axis):
    _most_excluded = 1

    def __init__(self, feature: str, values: pd.Series, population: pd.Series, longest: int) -> None:
        codes, self._levels = pd.factorize(values, sort=True)
        # A name that one row has says nothing about any other row.
        self._recurs = population.value_counts().reindex(self._levels).to_numpy() > 1
        self._longest = longest
        super().__init__(feature, codes)

    def _orders(self, present: Indices, sums: np.ndarray, counts: Indices) -> list[tuple[Indices, int]]:
        recurring = present[self._recurs[present]]
        ranked = recurring[np.argsort(sums[recurring] / counts[recurring], kind="stable")]
        most = min(self._longest, len(present) - 1)
        # A long list may gain a little more than a short one, and yet not be worth its price.
        lengths = dict.fromkeys((most, min(most, SHORT_LIST)))
        return [(order, length) for order in (ranked, ranked[::-1]) for length in lengths]

    def _condition(self, order: Indices, last: int) -> Condition:
        return Condition(self.feature, "in", levels=tuple(sorted(self._levels[order[: last + 1]])))


class _Items:
    """Cuts by whether a row has any of some items."""

    def __init__(self, values: pd.Series, longest: int) -> None:
        self.search, self._longest = ItemSearch(values), longest
        self.feature = self.search.feature

    def cuts(self, rows: Indices, target: Objective) -> Iterator[tuple[float, Condition]]:
        return self.search.present(rows, target.values, target.gains, self._longest)


def _axes(name: str, values: pd.Series, population: pd.Series, longest: int) -> Iterator[_Axis | _Items]:
    if is_items(values):
        yield _Items(values, longest)
    elif values.dtype == float:
        yield _Threshold(name, values)
    elif population.nunique() <= len(population) / 2:
        yield _Levels(name, values, population, longest)
    if values.isna().any():
        yield _Missing(name, values)
    if is_size(values):
        yield _Multiple(name, values)


def is_size(values: pd.Series) -> bool:
    """Whether a feature is whole numbers with enough values for multiples and periods to mean something."""
    return bool(values.dtype == float and (values.dropna() % 1 == 0).all() and values.nunique() >= 8)


class RuleSearch:
    """Searches one table of features, for any target. The rules are meant for the rows of `population`."""

    def __init__(
        self, features: pd.DataFrame, population: pd.DataFrame | None = None, longest: int = MAX_LEVELS
    ) -> None:
        self._features = features
        whole = features if population is None else population
        self._axes = [axis for name, values in features.items() for axis in _axes(name, values, whole[name], longest)]
        self._masks: dict[Condition, Mask] = {}

    def best(self, target: Objective) -> list[Rule]:
        """The best rule of each length, and the same without any long list of names, which fits anything."""
        found = self._best(target, self._axes)
        if listed := {rule.features[0] for rule in found if len(rule.listed) > SHORT_LIST}:
            found += self._best(target, [axis for axis in self._axes if axis.feature not in listed])
        return list(dict.fromkeys(found))

    def _best(self, target: Objective, axes: list[_Axis | _Items]) -> list[Rule]:
        beam, found = [EVERYWHERE], []
        for _ in range(MAX_CONDITIONS):
            gains = {rule: gain for parent in beam for gain, rule in self._narrowed(parent, target, axes)}
            beam = sorted(gains, key=lambda rule: -round(gains[rule], 9))[:_BEAM]
            found += [self._refined(rule, target, axes) for rule in beam[:1]]
            if beam and len(beam[0].listed) > SHORT_LIST:
                found += [rule for rule in beam if len(rule.listed) <= SHORT_LIST][:1]
        return found

    def counted(self, residuals: Floats, predicted: Floats) -> list[Rule]:
        """Lists of items for which one cost of each would explain the log `residuals` of some predictions."""
        searches = [axis.search for axis in self._axes if isinstance(axis, _Items)]
        return [Rule((found,)) for search in searches for found in search.counted(residuals, predicted)]

    def settled(self, rule: Rule, target: Objective) -> Rule:
        """The rule with its conditions cut again, on the same features, where they best suit the target."""
        axes = [axis for axis in self._axes if axis.feature in rule.features]
        return self._refined(rule, target, axes)

    def _narrowed(self, rule: Rule, target: Objective, axes: list[_Axis | _Items]) -> list[tuple[float, Rule]]:
        rows, order = np.flatnonzero(self._mask(rule)), list(self._features)
        listed = {condition.feature for condition in rule.conditions if condition.test in ("in", "not in")}
        cuts = (cut for axis in axes if axis.feature not in listed for cut in axis.cuts(rows, target))
        return [(gain, rule.adding(condition, order)) for gain, condition in cuts]

    def _refined(self, rule: Rule, target: Objective, axes: list[_Axis | _Items]) -> Rule:
        """Replace each condition in turn with the best that goes with the others, which it was chosen without."""
        for _ in range(_PASSES):
            before = rule
            for condition in before.conditions:
                others = Rule(tuple(other for other in rule.conditions if other != condition))
                options = self._narrowed(others, target, axes)
                rule = max(options, key=lambda option: round(option[0], 9), default=(0, rule))[1]
            if rule == before:
                break
        return rule

    def _mask(self, rule: Rule) -> Mask:
        inside = np.ones(len(self._features), dtype=bool)
        for condition in rule.conditions:
            if condition not in self._masks:
                self._masks[condition] = condition.holds(self._features)
            inside &= self._masks[condition]
        return inside
