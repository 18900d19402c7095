"""The members of a roll-up: the group of each workload of some aligned runs, and how much it counts there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError, InputError, NotFoundError, listed, quoted
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.correlate.matching.alignment import Alignment, Matching
from silcorr.correlate.matching.wholes import undivided_by

ONE_GROUP = "group", "all"
"""The key of the one group that a weight or a count makes without a roll-up."""
CALLS = "calls"
"""The usual name of how often a workload runs."""
_WIDE = 100  # metrics
_ROUNDING = 0.01  # of weights as they are printed


@dataclass(frozen=True)
class Members:
    """The workloads that are in a group, ordered by group. A member is a position in `ids`."""

    alignment: Alignment
    matching: Matching
    ids: Indices
    groups: Indices
    """Each member's row of `keys`."""
    keys: pd.DataFrame
    weights: Floats | None = None
    """As they are stated. NaN for a member that has none, which some run must then lack. A whole has zero."""
    times: list[Floats] | None = None
    """For each run, how many times over each member counts."""
    inputs: "Members | None" = None
    """Where the groups join a benchmark's inputs: the same members by input, weighed by their input's share."""

    @cached_property
    def starts(self) -> Indices:
        """The first member of each group."""
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    @cached_property
    def held(self) -> list[np.ndarray]:
        """For each run, which members it has."""
        return [self.alignment.rows(run)[self.ids] >= 0 for run in range(len(self.alignment.runs))]

    @cached_property
    def wholes(self) -> list[bool]:
        """For each run, whether it holds whole groups, or whole inputs, where another has their parts."""
        return [
            bool(undivided_by(run, self.matching)) and (self.inputs or self).sum(held).max() <= 1
            for run, held in zip(self.alignment.runs, self.held, strict=True)
        ]

    @cached_property
    def is_part(self) -> np.ndarray:
        """Which members are not wholes."""
        parts = [held for held, is_whole in zip(self.held, self.wholes, strict=True) if not is_whole]
        return np.asarray(np.logical_or.reduce(parts or self.held))

    def can_pair(self, run: int, other: int) -> bool:
        """Whether two runs divide their groups alike."""
        runs = self.alignment.runs
        return undivided_by(runs[run], self.matching) == undivided_by(runs[other], self.matching)

    @cached_property
    def total_weights(self) -> Floats:
        """The whole weight of each group's parts; NaN where it has none, or members without a weight leave it open."""
        known = self.sum(self.is_part if self.weights is None else np.nan_to_num(self.weights))
        if self.weights is not None:
            known = np.where(self.any(np.isnan(self.weights)), np.where(known < 1, 1, np.nan), known)
        return np.where(self.any(self.is_part), known, np.nan)

    def sum(self, values: np.ndarray, factors: Floats | None = None) -> Floats:
        """The sum over each group of a vector or a matrix with a row for each member, times the members' `factors`."""
        if _is_wide(values):
            factors = np.ones(len(values)) if factors is None else factors
            return np.array([np.einsum("i,ij", factors[rows], values[rows]) for rows in self._rows])
        if factors is not None:
            values = values * factors[:, None]
        return np.asarray(np.add.reduceat(values, self.starts, axis=0, dtype=float))

    def any(self, marks: np.ndarray) -> np.ndarray:
        """Whether any member of each group is marked."""
        if _is_wide(marks):
            return np.array([marks[rows].any(axis=0) for rows in self._rows])
        return np.asarray(np.logical_or.reduceat(marks, self.starts, axis=0))

    @cached_property
    def _rows(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), [*self.starts[1:].tolist(), len(self.ids)]))

    def of_run(self, run: int) -> Indices:
        """The member that each workload of a run is, or -1."""
        positions = np.full(self.alignment.count, -1)
        positions[self.ids] = np.arange(len(self.ids))
        return positions[self.alignment.ids[run]]

    def labels(self, members: Indices) -> list[str]:
        """The keys of some members, for people to read."""
        return self.alignment.labels(self.ids[members])

    def group_labels(self, groups: Indices) -> list[str]:
        """The keys of some groups, for people to read."""
        return [text_columns.label(list(self.keys), key) for key in self.keys.take(groups).itertuples(index=False)]


def _is_wide(values: np.ndarray) -> bool:
    """Whether a loop over the groups, each of which fits the cache, is faster than NumPy's `reduceat`."""
    return values.ndim == 2 and values.shape[1] >= _WIDE


def find_members(
    alignment: Alignment, rollup: Sequence[str], weight: str | None, matching: Matching, times: str | None = None
) -> tuple[Members, list[str]]:
    """Group the workloads by the `rollup` features, and weigh or count them. What makes no sense is refused."""
    known = alignment.feature_names()
    names = dict.fromkeys(text_columns.require_name("feature to roll up by", name, known) for name in rollup)
    columns = {name: matching.in_latest_names(name, alignment.feature(name)) for name in names}
    frame = text_columns.canonical_frame(pd.DataFrame(columns or {ONE_GROUP[0]: [ONE_GROUP[1]] * alignment.count}))
    stated = frame.notna().all(axis=1).to_numpy()
    if not stated.any():
        raise InputError(f"No workload states {', '.join(frame)}, so there is nothing to roll up by.")
    warnings = []
    if len(loose := np.flatnonzero(~stated)):
        warnings.append(
            f"Left out {len(loose):,} workloads that do not state {', '.join(frame)}: "
            f"{'; '.join(alignment.labels(loose[:3]))}."
        )
    ids = np.flatnonzero(stated)
    groups, first = text_columns.distinct_rows(frame.take(ids))
    order = np.argsort(groups, kind="stable")
    members = Members(alignment, matching, ids[order], groups[order], frame.take(ids[first]).reset_index(drop=True))
    if weight:
        members = replace(members, weights=_weights(members, weight, warnings))
        return members, warnings + _check_totals(members)
    _check_sums(members, list(names))
    return replace(members, times=_times(members, times, warnings) if times else None), warnings


def with_inputs_joined(members: Members, name: str, inputs: Mapping[str, tuple[str, float]]) -> Members:
    """Weighted members regrouped, by the benchmark and the share of it that `inputs` gives the values of a key."""
    own = members.keys[name].astype("str")
    if members.weights is None or not own.isin(list(inputs)).any():
        return members
    benchmarks, shares = zip(*(inputs.get(value, (value, 1.0)) for value in own), strict=True)
    keys = text_columns.canonical_frame(members.keys.assign(**{name: benchmarks}))
    joined, first = text_columns.distinct_rows(keys)
    by_benchmark = np.argsort(joined, kind="stable")
    places = by_benchmark.argsort()[members.groups]
    order = np.argsort(places, kind="stable")
    ordered = replace(members, ids=members.ids[order])
    share = np.array(shares)[members.groups]
    input_keys = members.keys.take(by_benchmark).reset_index(drop=True)
    return replace(
        ordered,
        groups=joined[members.groups][order],
        keys=keys.take(first).reset_index(drop=True),
        weights=np.nan_to_num(share * members.weights / members.total_weights[members.groups])[order],
        inputs=replace(ordered, groups=places[order], keys=input_keys, weights=share[order]),
    )


def parse_weights(text: pd.Series) -> Floats:
    """Weights that are written as numbers or as percentages. Any other text gives NaN."""
    parts = text.astype("str").str.extract(rf"^\s*({text_columns.NUMBER})\s*(%?)\s*$")
    return np.asarray(parts[0].astype(float).to_numpy() / np.where(parts[1] == "%", 100, 1))


def _check_sums(members: Members, names: Sequence[str]) -> None:
    """Refuse sums that would be short of some workloads, or in which parts might be taken for repeats."""
    alignment = members.alignment
    for number, run in enumerate(alignment.runs):
        lacked = [name for name in names if not text_columns.find_name(name, run.workloads)]
        described = np.any([alignment.rows(other) >= 0 for other in range(len(alignment.runs)) if other != number], 0)
        if lacked and len(lost := np.flatnonzero((alignment.rows(number) >= 0) & ~described)):
            raise IncomparableError(
                f"{run.name!r} has no {lacked[0]}, so {len(lost):,} workloads that only it has would be in no sum, "
                f"such as {alignment.labels(lost[:1])[0]}. Ingest it again with {lacked[0]} as a key or a feature."
            )
        others = [name for name in run.info.key if not text_columns.find_name(name, members.matching.on)]
        if members.matching.on and others and alignment.pools(number):
            raise IncomparableError(
                f"Some workloads of {run.name!r} differ only in {listed(others)}. If they are parts to add up, leave "
                f"out {flag('--on')}. If they are repeats, ingest the run again without that key."
            )


def _stated(members: Members, given: str, what: str) -> list[Floats | None]:
    """Each member's weight or count, as each run states it: in a feature, a metric, or an expression of features."""
    alignment, features = members.alignment, members.alignment.feature_names()
    runs = range(len(alignment.runs))
    as_metric = [text_columns.find_name(given, run.info.metrics) for run in alignment.runs]
    try:
        is_metric = any(as_metric) and not text_columns.find_name(given, features)
        expression = Expression(given, (given,)) if is_metric else Expression.parse(given, features)
    except NotFoundError as error:
        remedy = f"Ingest it with {flag('--feature')}."
        raise InputError(f"The {what} is no feature of the runs. {error.message} {remedy}") from error

    def of(run: int) -> Floats | None:
        if expression.sql:
            columns = {name: alignment.feature(name, [run, *runs]) for name in expression.columns}
            text = expression.evaluate_text(pd.DataFrame(columns, index=pd.RangeIndex(alignment.count)))
        elif name := text_columns.find_name(expression.columns[0], alignment.runs[run].workloads):
            text = alignment.feature(name, [run])
        elif name := as_metric[run]:
            text = pd.Series(alignment.reduce(run, name).values)
        else:
            return None
        text = text.take(members.ids).where(members.held[run])
        numbers = parse_weights(text)
        if len(wrong := np.flatnonzero(text.notna().to_numpy() & ~((numbers >= 0) & np.isfinite(numbers)))):
            raise InputError(
                f"The {what} of {members.labels(wrong[:1])[0]} is {quoted(text.iloc[wrong[0]])}. "
                f"A {what} is a number, and is not negative."
            )
        return numbers

    return list(map(of, runs))


def _first_stated(members: Members, stated: Sequence[Floats | None], what: str) -> tuple[Floats, str | None]:
    """Each member's number from the first run that states it, and how the runs disagree, if they do."""
    numbers, conflict = np.full(len(members.ids), np.nan), None
    for own in (each for each in stated if each is not None):
        if len(unlike := np.flatnonzero(np.abs(own - numbers) > _ROUNDING * np.maximum(own, numbers))):
            conflict = (
                f"The runs disagree about the {what}s of {len(unlike):,} workloads, such as {numbers[unlike[0]]:g} and "
                f"{own[unlike[0]]:g} for {members.labels(unlike[:1])[0]}."
            )
        numbers = np.where(np.isnan(numbers), own, numbers)
    return numbers, conflict


def _weights(members: Members, weight: str, warnings: list[str]) -> Floats:
    """Each member's weight, from the first run that states it."""
    weights, conflict = _first_stated(members, _stated(members, weight, "weight"), "weight")
    warnings += [f"{conflict} The first run's are used."] if conflict else []
    everywhere = np.all([held for held, whole in zip(members.held, members.wholes, strict=True) if not whole], axis=0)
    if len(lacking := np.flatnonzero(np.isnan(weights) & everywhere)):
        raise InputError(
            f"{len(lacking):,} workloads have no {weight}, such as {members.labels(lacking[:1])[0]}. "
            f"State their weights, or leave them out with {flag('--where')}."
        )
    return np.where(members.is_part, weights, 0)


def _times(members: Members, times: str, warnings: list[str]) -> list[Floats]:
    """Each run's own counts, or else those of a run that is divided alike. With neither, a member counts once."""
    stated = _stated(members, times, "count")
    first, conflict = _first_stated(members, stated, "count")
    warnings += [f"{conflict} Each run's own are used."] if conflict else []
    counts = []
    for number, (run, own) in enumerate(zip(members.alignment.runs, stated, strict=True)):
        counted = [other for other, theirs in enumerate(stated) if theirs is not None and np.isfinite(theirs).any()]
        if counted and not any(members.can_pair(number, other) for other in counted):
            own = np.ones(len(first))
        counts.append(first if own is None else own)
        if len(lacking := np.flatnonzero(members.held[number] & np.isnan(counts[-1]))):
            raise InputError(
                f"{len(lacking):,} workloads of {run.name!r} have no {times}, such as "
                f"{members.labels(lacking[:1])[0]}. Ingest it again with a count for each."
            )
    return counts


def _check_totals(members: Members) -> list[str]:
    totals = members.total_weights
    if len(empty := np.flatnonzero(totals == 0)):
        raise InputError(
            f"Every weight of {listed(members.group_labels(empty), 3)} is zero. "
            f"State the weights, or leave such groups out with {flag('--where')}."
        )
    odd = np.flatnonzero((np.abs(totals - 1) > _ROUNDING) & (np.abs(totals / 100 - 1) > _ROUNDING))
    if not len(odd):
        return []
    sums = [f"{label} ({total:.4g})" for label, total in zip(members.group_labels(odd), totals[odd], strict=True)]
    return [f"The weights of {listed(sums)} do not add up to 1, so each counts as its share of that sum."]
