"""Rows that sum up other rows. Whatever their label, they show by being the sum or a mean of those.

Each row is set against the rows above it, those since the last summary, and all the others. A match that could
well be chance counts only under a label such as `Overall`, or in the last row, and there it only earns a warning.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.blocks import BLOCK

LABEL = r"(?i)(?:(?:grand |sub-?)?totals?|average|(?:geo|geometric|harmonic|arithmetic|[gha])[-_. ]*mean):?"
"""Labels that name nothing but a summary."""
SUSPECT_LABEL = (
    rf"{LABEL}|(?:overall|summary|aggregate)(?:[: ].*)?|(?:median|average|mean|total) of .*"
    r"|all (?:kernels|workloads|benchmarks|tests|layers)"
)
_HINT = re.compile(r"(?i)\b((sub)?totals?|overall|all|sum|summary|aggregate|average|avg|(geo|[gha])?mean)\b")
_KERNELS = ("sum", "mean", "avg", "all")
_RELATIONS = ("sum", "mean", "geometric mean", "harmonic mean")

_COLUMNS = 4  # of metrics that are looked at
_SMALL = 50_000  # rows; in a larger table only the first and the last rows of each file are tried
_TAIL = 4  # rows at the end, where summaries gather
_MAX_PASSES = 50
# A row's chance of fitting by coincidence, over all the places that were tried, decides what becomes of it.
_DOUBTFUL = 0.05  # below this it earns a warning
_CERTAIN = 1e-4  # and below this it is left out
_MIDPOINT_ODDS = 50  # the mean of only two rows is this much likelier by design, as in a series of sizes
_SIGNIFICANT = 10  # a fit counts only if its rounding is this many times finer than the rows' own spread


@dataclass(frozen=True)
class SummaryRow:
    """A row whose values are made of other rows' values."""

    row: int
    key: str
    label: str
    relation: str
    is_certain: bool


def find_summaries(keys: pd.DataFrame, values: Sequence[Floats], files: Indices) -> list[SummaryRow]:
    """The summary rows of each file, and of each group of rows that differ in one key."""
    if not len(values) or keys.select_dtypes("str").columns.empty:
        return []
    found = {summary.row: summary for summary in _SummarySearch(keys, values, files).summaries()}
    if 2 <= len(keys.columns) <= 4 and len(keys) <= _SMALL and keys.columns.is_unique:
        for name in keys.select_dtypes("str"):
            others = [files, *(keys[other] for other in keys if other != name)]
            groups = keys.groupby(others, sort=False, dropna=False).ngroup().to_numpy()
            found = {s.row: s for s in _SummarySearch(keys[[name]], values, groups).summaries() if s.is_certain} | found
    return [found[row] for row in sorted(found)]


class _SummarySearch:
    """The rows in order of their groups."""

    def __init__(self, keys: pd.DataFrame, values: Sequence[Floats], groups: Indices) -> None:
        is_one = len(groups) > 0 and groups.min() == groups.max()
        self._order = np.arange(len(groups), dtype=np.int32) if is_one else np.argsort(groups, kind="stable")
        self._keys, self._groups = keys, groups
        self._certain: set[int] = set()
        finite = (np.where(np.isfinite(v), v, np.nan) if np.isinf(v).any() else v for v in values[:_COLUMNS])
        self._values = [v if is_one else v[self._order] for v in finite]
        starts = np.zeros(1, dtype=int) if is_one else np.flatnonzero(np.diff(groups[self._order], prepend=-1))
        ends = np.append(starts[1:], len(groups))
        rows = np.arange(len(groups)) if len(groups) <= _SMALL else _outermost(starts, ends)
        group = starts.searchsorted(rows, side="right") - 1
        tried = (ends - starts)[group] > 2
        self._rows, self._first, self._end = rows[tried], starts[group[tried]], ends[group[tried]]
        self._count = len(starts)

    def summaries(self) -> Iterator[SummaryRow]:
        """Each pass takes the first summary of each group, which then no longer counts among the others."""
        counted = np.ones(len(self._order), dtype=bool)
        for _ in range(_MAX_PASSES if len(self._rows) else 0):
            ends = np.append(0, np.flatnonzero(~counted) + 1)
            after_summary = ends[ends.searchsorted(self._rows + 1, side="right") - 1]
            spans = [(self._first, self._rows), (self._first, self._end)]
            spans += [] if counted.all() else [(np.maximum(after_summary, self._first), self._rows)]
            found: dict[int, SummaryRow] = {}
            for at, match in sorted(self._matches(counted, spans), key=lambda item: item[0]):
                if self._first[at] not in found and (summary := self._judged(at, *match)):
                    found[self._first[at]], counted[self._rows[at]] = summary, False
                    self._certain |= {self._rows[at]} if summary.is_certain else set()
            if not found:
                return
            yield from found.values()

    def _matches(
        self, counted: np.ndarray, spans: list[tuple[Indices, Indices]]
    ) -> Iterator[tuple[int, tuple[str, float, int, bool]]]:
        """For each row that fits: its relation, the chance of that, how many rows it sums up, and if most agree."""
        compared = np.array([_compare(np.where(counted, v, np.nan), self._rows, spans) for v in self._values])
        for relations, chances, counts in compared.transpose(1, 2, 0, 3):
            for at in np.flatnonzero((chances <= 1).any(axis=0)):
                best = chances[:, at].argmin()
                agree = 2 * (chances[:, at] <= 1).sum() >= (counts[:, at] > 0).sum()
                yield int(at), (_RELATIONS[int(relations[best, at])], chances[best, at], int(counts[best, at]), agree)

    def _judged(self, at: int, relation: str, chance: float, others: int, agree: bool) -> SummaryRow | None:
        row, first, end = self._rows[at], self._first[at], self._end[at]
        original = int(self._order[row])
        if not (odd := self._odd_label(original)):
            return None
        key, label, is_hint = odd
        is_hint = is_hint or (agree and row - 1 in self._certain)
        places = 1 if row in (first, end - 1) else _TAIL if end - row <= _TAIL else end - first
        is_last_sum = relation == "sum" and row == end - 1
        chance *= places * self._count * (1 if others > 2 or is_last_sum else _MIDPOINT_ODDS)
        is_usual = others > 2 and self._count == 1 and (row == end - 1 or (row == first and relation == "sum"))
        if is_hint or (agree and (is_usual or chance < _DOUBTFUL)) or (relation == "sum" and chance < _CERTAIN):
            return SummaryRow(original, key, label, relation, is_hint or (agree and others > 2 and chance < _CERTAIN))
        return None

    def _odd_label(self, row: int) -> tuple[str, str, bool] | None:
        """The row's key that is unlike the other rows', and whether it hints at a summary, as an empty one does."""
        cells = [(name, cells[row], is_lone[row]) for name, cells, is_lone in self._labels]
        for name, label, _ in cells:
            if _HINT.search(label) and label not in _KERNELS:
                return name, label, True
        lone = [(name, label) for name, label, is_lone in cells if is_lone]
        is_blank = any(not label for _, label, _ in cells)
        return (*lone[0], is_blank) if lone else (cells[0][0], cells[0][1], True) if is_blank else None

    @cached_property
    def _labels(self) -> list[tuple[str, np.ndarray, np.ndarray]]:
        """Each key's text, and where it is of no family such as `layer1`, `layer2` within its group."""
        labels = []
        for name, column in self._keys.select_dtypes("str").items():
            stems = column.fillna("").str.replace(r"[\W\d]+", "", regex=True)
            is_lone = ~pd.DataFrame({"group": self._groups, "stem": stems}).duplicated(keep=False) & stems.ne("")
            labels.append((str(name), column.fillna("").to_numpy(), is_lone.to_numpy()))
        return labels


def _outermost(starts: Indices, ends: Indices) -> Indices:
    """The first row of each group, and its last few."""
    return np.union1d(starts, np.maximum(ends[:, None] - np.arange(1, _TAIL + 1), starts[:, None]))


def _compare(values: Floats, rows: Indices, spans: list[tuple[Indices, Indices]]) -> list[list[np.ndarray]]:
    """For each span and row: the relation that fits best, its chance (above 1 if none fits), and the rows counted."""
    own, results = values[rows], []
    with np.errstate(all="ignore"):
        edges = np.unique(np.concatenate([[0, len(values)], rows, *(edge for span in spans for edge in span)]))
        between = _sums_between(values, edges)
        running = np.pad(np.cumsum(between, axis=1, dtype=np.longdouble), ((0, 0), (1, 0)))
        last_digit = _last_digit(own)
        usual = min(1.0, float(np.median(np.nan_to_num(_last_digit(values[:1000]), nan=1))))
        rounding = np.minimum(last_digit, np.where(np.abs(own) < 100 * last_digit, usual, 1)) / 2
        for start, stop in spans:
            moments = running[:, edges.searchsorted(stop)] - running[:, edges.searchsorted(start)]
            moments -= np.array(list(_terms(own))) * (rows < stop)
            count, total, squares, positives, logs, inverses = moments.astype(float)
            spread = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
            means = np.where(positives == count, [np.exp(logs / count), count / inverses], np.nan)
            slack = np.array([rounding + (usual < 1) * usual * np.sqrt(count) / 2, *[rounding] * 3]) + 1e-9 * abs(own)
            scale = np.array([np.minimum(abs(own), abs(total)), *[spread] * 3])
            fits = (
                (abs(own - np.array([total, total / count, *means])) <= slack)
                & (slack < scale / _SIGNIFICANT)
                & (count > 1)
            )
            chances = np.where(fits, np.minimum(np.maximum(2 * slack, last_digit) / scale, 1), 2)
            results.append([chances.argmin(axis=0), chances.min(axis=0), np.where(np.isfinite(own), count, 0)])
    return results


def _sums_between(values: Floats, edges: Indices) -> Floats:
    """Each term's sum from each edge to the next."""
    sums = np.zeros((6, len(edges) - 1))
    for start in range(0, len(values), BLOCK):
        first, last = edges.searchsorted(start, side="right") - 1, edges[:-1].searchsorted(start + BLOCK)
        own = np.maximum(edges[first:last] - start, 0)
        sums[:, first:last] += [np.add.reduceat(term, own) for term in _terms(values[start : start + BLOCK])]
    return sums


def _terms(values: Floats) -> Iterator[Floats]:
    """What each value adds to the count, the sum and the sum of squares, and to those behind the other means."""
    is_known, is_positive = ~np.isnan(values), values > 0
    known, positive = np.where(is_known, values, 0), np.where(is_positive, values, 1)
    yield from (is_known.astype(float), known, np.minimum(known**2, np.finfo(float).max))
    yield from (is_positive.astype(float), np.log(positive), is_positive / positive)


def _last_digit(values: Floats) -> Floats:
    """The place of each value's last digit that is not zero: 10 for 650, and 0.01 for 2.25."""
    places = 10 ** (np.floor(np.log10(np.abs(values)))[:, None] - np.arange(13))
    scaled = values[:, None] / places
    is_whole = np.abs(scaled - scaled.round()) <= 1e-14 * np.abs(scaled)
    is_whole[:, -1] = True
    return np.asarray(places[np.arange(len(values)), is_whole.argmax(axis=1)])
