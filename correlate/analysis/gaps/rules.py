"""Rules that name a regime, such as ``m <= 16 and k > 4096``. A rule's text is also a valid expression."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.terms import sql_name
from silcorr.correlate.data.arrays import Floats, Mask
from silcorr.correlate.data.expressions import ALL_WORKLOADS
from silcorr.correlate.data.items import Mixes

MAX_LEVELS = 200
"""The most names in a list."""

Test = Literal["<=", ">", "in", "not in", "multiple", "not multiple", "is null", "is not null", "has", "has not"]

_PAIRS: list[tuple[Test, Test]] = [
    ("<=", ">"),
    ("in", "not in"),
    ("multiple", "not multiple"),
    ("is null", "is not null"),
    ("has", "has not"),
]
_OPPOSITES = dict(_PAIRS) | {right: left for left, right in _PAIRS}


class Counted(NamedTuple):
    """A counter, and whether the model has the cost of its events wrong or their count."""

    counter: str
    fault: Literal["cost", "count"]


@dataclass(frozen=True)
class Condition:
    """A test of one feature. As in SQL, a missing value passes none but ``is null``; but it has no items."""

    feature: str
    test: Test
    number: float = 0
    levels: tuple[Any, ...] = ()
    """Names, or for a test of items, traits of which a workload must have one."""

    def holds(self, features: pd.DataFrame) -> Mask:
        """Which rows pass."""
        values = features[self.feature].array
        known: Mask = ~np.asarray(values.isna())
        match self.test:
            case "<=":
                return np.asarray(np.asarray(values) <= self.number, dtype=bool)
            case "in":
                return np.asarray(values.isin(self.levels), dtype=bool)
            case "multiple":
                return np.asarray(np.asarray(values) % self.number == 0)
            case "is null":
                return ~known
            case "has" | "has not":
                return np.equal(self.count(features) > 0, self.test == "has")
        return known & ~self.opposite().holds(features)

    def count(self, features: pd.DataFrame) -> Floats:
        """How many of each row's items have one of the traits."""
        mixes = Mixes(features[self.feature])
        return mixes.count(mixes.having(self.levels))

    @property
    def intricacy(self) -> float:
        """How many plain conditions it is worth. Lists and divisors fit by chance more easily, and say less."""
        return 3 if "multiple" in self.test else (3 + max(1, len(self.levels)) + (self.test == "not in")) / 4

    def opposite(self) -> "Condition":
        """The test that the other rows pass."""
        return replace(self, test=_OPPOSITES[self.test])

    def __str__(self) -> str:
        name = spelled(self.feature)
        if self.test in ("has", "has not"):
            return ("not " if self.test == "has not" else "") + self._search_of_items(name)
        levels = _strings(self.levels)
        match self.test:
            case "<=" | ">":
                return f"{name} {self.test} {self.number:.15g}"
            case "in" | "not in" if len(self.levels) > 1:
                return f"{name} {self.test} ({levels})"
            case "in" | "not in":
                return f"{name} {'==' if self.test == 'in' else '!='} {levels}"
            case "multiple" | "not multiple":
                return f"{name} % {self.number:.0f} {'==' if self.test == 'multiple' else '!='} 0"
        return f"{name} {self.test}"

    def _search_of_items(self, name: str) -> str:
        lists: dict[str, list[str]] = {}
        for trait in self.levels:
            lists.setdefault(trait.among(name), []).append(trait.text)
        tests = [
            f"list_has_any({among}, [{_strings(texts)}])" if texts[1:] else f"list_contains({among}, {_strings(texts)})"
            for among, texts in lists.items()
        ]
        return f"({' or '.join(tests)})" if tests[1:] else tests[0]


def _strings(texts: Iterable[str]) -> str:
    return ", ".join("'" + text.replace("'", "''") + "'" for text in texts)


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold. With none, the rule is the one for an error that all workloads share."""

    conditions: tuple[Condition, ...] = ()
    unless: tuple["Rule", ...] = ()
    """Regimes that are left out. The search proposes none: see `FittedTerms.without_cancelling`."""
    event: Counted | None = None
    """If the gap is of a counter. Conditions then say where a miscount costs something, if that is not everywhere."""

    @property
    def is_regime(self) -> bool:
        """Whether the rule sets some workloads apart by their features, and by nothing else."""
        return bool(self.conditions or self.unless) and not self.event

    def holds(self, features: pd.DataFrame) -> Mask:
        """Which rows are in the regime."""
        inside = np.ones(len(features), dtype=bool)
        for condition in self.conditions:
            inside &= condition.holds(features)
        for other in self.unless:
            inside &= ~other.holds(features)
        return inside

    @property
    def features(self) -> list[str]:
        """The features that the rule tests."""
        return list(dict.fromkeys(each.feature for rule in (self, *self.unless) for each in rule.conditions))

    @property
    def listed(self) -> list[tuple[str, Any]]:
        """The feature and each name, if the rule is only a list of names or of items' traits."""
        is_list = len(self.conditions) == 1 and self.conditions[0].test in ("in", "has")
        return [(cut.feature, level) for cut in self.conditions for level in cut.levels] if is_list else []

    @property
    def lists_items(self) -> bool:
        """Whether the rule is only a list of items' traits."""
        return bool(self.listed) and self.conditions[0].test == "has"

    def listing(self, names: Iterable[Any]) -> "Rule":
        """A list like this one, of other names."""
        return Rule((replace(self.conditions[0], levels=tuple(sorted(names))),))

    def without(self, position: int) -> "Rule":
        """The wider rule that lacks one condition."""
        return Rule(self.conditions[:position] + self.conditions[position + 1 :])

    def tightened(self) -> "Rule":
        """The same regime, without a bound that another one implies."""

        def is_implied(own: Condition) -> bool:
            bounds = [each.number for each in self.conditions if (each.feature, each.test) == (own.feature, own.test)]
            return own.test in ("<=", ">") and own.number != (min(bounds) if own.test == "<=" else max(bounds))

        return replace(self, conditions=tuple(each for each in self.conditions if not is_implied(each)))

    def adding(self, condition: Condition, order: list[str]) -> "Rule":
        """The narrower rule, with its features in the given order and lower bounds before upper ones."""
        conditions = {*self.conditions, condition}
        return Rule(tuple(sorted(conditions, key=lambda c: (order.index(c.feature), c.test != ">", str(c)))))

    def __str__(self) -> str:
        tests = [*map(str, self.conditions), *(f"not ({rule})" for rule in self.unless)]
        if self.event:
            tests.append(f"{spelled(self.event.counter)} {'>' if self.event.fault == 'cost' else '>='} 0")
        return " and ".join(tests) or ALL_WORKLOADS


EVERYWHERE = Rule()


def outside_of(rules: list[Rule], features: pd.DataFrame) -> Rule:
    """The plainest rule for the rows that meet none of these."""
    nullable = {name for rule in rules for name in rule.features if features[name].hasnans}
    if not nullable and all(len(rule.conditions) == 1 for rule in rules):
        rest = Rule(tuple(rule.conditions[0].opposite() for rule in rules))
        if len(rest.features) == 1 and all(rule.conditions[0].test in ("in", "not in") for rule in rules):
            names = tuple(sorted(features[rest.features[0]][rest.holds(features)].unique()))
            return Rule((Condition(rest.features[0], "in", levels=names),)) if len(names) <= MAX_LEVELS else rest
        return rest

    def never_null(rule: Rule) -> Rule:
        """In SQL, the opposite of a test that meets a missing value is not true either."""
        tested = {each.feature for each in rule.conditions if "null" not in each.test and "has" not in each.test}
        return Rule((*rule.conditions, *(Condition(name, "is not null") for name in sorted(tested & nullable))))

    return Rule(unless=tuple(map(never_null, rules)))


def spelled(name: str) -> str:
    """A feature's name as an expression spells it. Dots need no quotes."""
    return name if all(sql_name(part) == part for part in name.split(".")) else sql_name(name)


def overlap(left: Mask, right: Mask) -> float:
    """How alike two regimes are, from 0 to 1 (the Jaccard index)."""
    return float((left & right).sum() / max((left | right).sum(), 1))


def round_between(low: float, high: float, *, on_grid: bool) -> float:
    """The plainest threshold in [low, high). A power of two is plainest, then a grid's value."""
    power = 2.0 ** np.ceil(np.log2(low)) if low >= 1 else np.inf
    if power < high:
        return float(power)
    if on_grid and float(low).is_integer():
        return float(low)
    for digits in range(-15, 16):
        rounded = round(float(np.ceil(low * 10.0**digits) / 10.0**digits), max(digits, 0))
        if low <= rounded < high:
            return rounded + 0.0
    return float(low)
