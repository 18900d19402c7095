"""Finds copies: one workload that is listed several times, under an id, a board or any other label.

Copies share their error. With one in training and another held out, a validation only tests memory. A label is known
by what it does and never by its name: workloads that differ in nothing else get the same prediction.

A label that changes the error, such as a data type which the model ignores, may be a real feature. It makes copies
only if there are many sets, and they share much of the rest of the error. Where an id is all that tells rows apart,
their measurements must agree too.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.distributions import f_tail
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices, row_ids
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.items import stated_items
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.matching.pairing import Pairs

_SAME_PREDICTION = 0.02  # a simulator with a random seed does not repeat itself exactly
_SAME_MEASUREMENT = 0.05
_MIN_COPIED = 0.05  # the share of workloads that have a copy
_MIN_SETS = 3
_MANY_SETS = 20
_SHARED = 0.5  # the share of the errors' variance that copies have in common
_SIZE_LIKE = 0.05  # the share of the variance in the predictions' ranks that a column explains
_NEIGHBOURS = 5_000
_PATTERNS = 8
_EFFECT_P_VALUE = 1e-3
_BINS = 8


class Copies(Record):
    """Workloads that differ only in columns which do not change the prediction."""

    columns: list[str]
    workloads: int
    distinct: int
    """How many workloads are left when each set of copies counts as one."""

    def __str__(self) -> str:
        return (
            f"The {self.workloads:,} workloads are copies of {self.distinct:,}: they differ only in "
            f"{listed(self.columns)}, and get the same prediction."
        )


@dataclass(frozen=True)
class CopySets:
    """Which rows of a table of workloads are copies of each other."""

    copies: Copies
    ids: Indices
    """For each row, the number of its set. Sets are numbered in the order of their first rows."""
    idle: list[str]
    """The labels that show no effect on the error either."""
    serial: list[str]
    """The idle labels that have another value for each row."""

    def splitting(self, groups: Indices) -> list[str]:
        """A warning if the user's own groups part some copies."""
        if len(pd.MultiIndex.from_arrays([self.ids, groups]).unique()) == self.copies.distinct:
            return []
        return [f"{self.copies} {flag('--group')} parts them, so what is held out says nothing about new workloads."]


def copies_among(pairs: Pairs, rows: Indices) -> CopySets | None:
    """The copies among some pairs, in the order of `rows`. The predicted run describes them."""
    predicted, measured = (np.where(own[rows] > 0, own[rows], np.nan) for own in (pairs.predicted, pairs.measured))
    columns = {name: pairs.feature_text(name).take(rows).array for name in pairs.model.run.workloads}
    return find_copies(
        pd.DataFrame(columns),
        predicted,
        measured,
        stated_items(columns, pairs.model.run, pairs.reference.run),
    )


def find_copies(
    workloads: pd.DataFrame, predicted: Floats, measured: Floats, items: Sequence[str] = ()
) -> CopySets | None:
    """The copies among rows of canonical text. A prediction or a measurement is positive or NaN.

    Columns of `items` are never labels.
    """
    if len(workloads) <= _MIN_SETS:
        return None
    table = _Table(workloads, np.log(predicted), np.log(predicted / measured))
    candidates = (labels for labels in table.candidates() if not set(labels) & set(items))
    found = [sets for labels in candidates if (sets := table.sets(labels))]
    return min(found, key=lambda sets: (sets.copies.distinct, len(sets.copies.columns)), default=None)


def shared_variance(errors: Floats, ids: Indices) -> float:
    """The share of the errors' variance that rows with one id have in common: the intraclass correlation."""
    grouped = pd.Series(errors).groupby(ids)
    spare, total = len(errors) - grouped.ngroups, errors.var(ddof=1) if len(errors) > 1 else 0
    if not spare or total < 1e-18:
        return 0.0
    return float(max(0, 1 - ((errors - grouped.transform("mean")) ** 2).sum() / spare / total))


class _Table:
    """Workloads with the logs of their predictions and of their errors."""

    def __init__(self, workloads: pd.DataFrame, predicted: Floats, errors: Floats) -> None:
        self._workloads, self._predicted, self._errors = workloads, predicted, errors
        self._is_serial = cache(lambda name: bool(workloads[name].is_unique))
        self._may_be_label = cache(self._leaves_prediction)

    def candidates(self) -> Iterator[list[str]]:
        """Sets of columns that may be labels: those in which the closest workloads most often differ."""
        order = np.lexsort([self._errors, self._predicted])
        close = np.flatnonzero(np.diff(self._predicted[order]) <= _SAME_PREDICTION)
        close = close[:: 1 + len(close) // _NEIGHBOURS]
        codes = [column.cat.codes.to_numpy() for _, column in self._workloads.items()]
        differs = np.column_stack([column[order[close]] != column[order[close + 1]] for column in codes])
        counts = Counter(frozenset(np.flatnonzero(row).tolist()) for row in differs)
        common = [pattern for pattern, _ in counts.most_common(_PATTERNS)]
        unions = [frozenset().union(*common[:count]) for count in range(2, len(common) + 1)]
        singles = [frozenset([column]) for pattern in common[:1] for column in sorted(pattern)[:_PATTERNS]]
        for pattern in dict.fromkeys([*common, *unions, *singles]):
            names = list(self._workloads.columns[sorted(pattern)])
            if names and all(map(self._may_be_label, names)):
                yield names

    def _leaves_prediction(self, name: str) -> bool:
        """Sizes go with the prediction, even if another column, such as their product, settles it. Labels do not."""
        rows = sample(len(self._predicted), _NEIGHBOURS, seed=0)
        ranks = pd.Series(self._predicted[rows]).rank()
        ranks = (ranks - ranks.mean()).fillna(0).to_numpy()
        effect = _effect(self._workloads[name].take(rows), ranks)
        return effect is None or bool(effect.var() < _SIZE_LIKE * ranks.var()) or self._is_serial(name)

    def sets(self, labels: list[str]) -> CopySets | None:
        """The sets of copies, if these columns are labels."""
        ids = text_columns.distinct_rows(self._workloads.drop(columns=labels))[0]
        if not (is_described := self._is_copied(ids) and self._has_one_prediction(ids)):
            # What tells the workloads apart may not have been ingested. Then only their results can show copies.
            if not any(map(self._is_serial, labels)):
                return None
            codes, values = pd.factorize(
                np.where(np.isnan(self._predicted), 1e3 + np.arange(len(ids)), self._predicted)
            )
            ids = row_ids([(ids, len(ids)), (codes, len(values))], len(ids))[0]
            if not self._is_copied(ids):
                return None
        known = np.flatnonzero(np.isfinite(self._errors))
        rows = known[np.bincount(ids[known], minlength=ids.max() + 1)[ids[known]] > 1]
        errors = self._errors[rows]
        within = errors - pd.Series(errors).groupby(ids[rows]).transform("mean").to_numpy()
        if not is_described and not (
            np.abs(within).sum() < _SAME_MEASUREMENT * len(rows) and shared_variance(errors, ids[rows]) >= _SHARED
        ):
            return None
        effects = {name: _effect(self._workloads[name].take(rows), within) for name in labels}
        idle = [name for name in labels if effects[name] is None]
        if acting := [effect for effect in effects.values() if effect is not None]:
            # This is a real feature that the model ignores, unless the errors are mostly shared in spite of it.
            rest = errors - max(acting, key=np.var)
            is_common = ids.max() + 1 >= _MANY_SETS and len(rows) >= len(known) / 4
            if not is_common or shared_variance(rest, ids[rows]) < _SHARED:
                return None
        copies = Copies(columns=labels, workloads=len(ids), distinct=ids.max() + 1)
        return CopySets(copies, ids, idle, [name for name in idle if self._is_serial(name)])

    def _is_copied(self, ids: Indices) -> bool:
        sizes = np.bincount(ids)
        return len(sizes) >= _MIN_SETS and sizes[sizes > 1].sum() >= _MIN_COPIED * len(ids)

    def _has_one_prediction(self, ids: Indices) -> bool:
        """Whether nine sets in ten have, to within a small part of what sets differ by."""
        sets = pd.Series(self._predicted).groupby(ids).agg(["min", "max", "count"])
        spreads = (sets["max"] - sets["min"])[sets["count"] > 1]
        return bool(spreads.quantile(0.9) <= min(2 * _SAME_PREDICTION, sets["min"].std() / 10) + 1e-12)


def _effect(label: pd.Series, within: Floats) -> Floats | None:
    """What a label adds to each of some centred values, if that is beyond chance by an analysis of variance."""
    values, levels = text_columns.typed(label), label.cat.codes.to_numpy()
    if values.dtype == float and values.nunique() > max(len(values) / 3, _BINS):
        levels = pd.qcut(values, _BINS, labels=False, duplicates="drop").fillna(-1).to_numpy()
    count = len(np.unique(levels))
    if not 1 < count <= len(levels) / 2:
        return None
    effect = pd.Series(within).groupby(levels).transform("mean").to_numpy()
    # Taking out each set's mean used up to half of the degrees of freedom.
    spare = max(len(levels) / 2 - count + 1, 1)
    ratio = (effect @ effect / (count - 1)) / (((within - effect) ** 2).sum() / spare + 1e-18)
    return effect if f_tail(ratio, count - 1, spare) < _EFFECT_P_VALUE else None
