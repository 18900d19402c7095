"""The selection: which results an analysis looks at. Every analysis, baseline and page takes the same one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run, RunRef
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching import audit
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.definitions import (
    MetricDefinition,
    declared_kinds,
    undefined_for,
    with_definitions,
    with_energy,
)
from silcorr.correlate.matching.filtering import narrowed
from silcorr.correlate.matching.member_filter import ready_to_narrow
from silcorr.correlate.matching.members import find_members, with_inputs_joined
from silcorr.correlate.matching.pairing import Pairs, pair
from silcorr.correlate.matching.rollup import RollUp, roll_up
from silcorr.correlate.matching.rollup_audit import audit_roll_up
from silcorr.correlate.matching.slices import (
    BENCHMARK,
    WEIGHT,
    Weights,
    in_own_keys,
    joined_inputs,
    unused,
    with_weights,
)
from silcorr.correlate.matching.wholes import member_matching


@dataclass(frozen=True)
class Selected:
    """Loaded runs that hold only what a selection chose, and how to pair them.

    With a roll-up, the runs have a workload for each group, so an analysis need not know of it.
    """

    runs: Sequence[Run]
    metrics: Sequence[str] = ()
    """None stands for the analysis's own choice."""
    matching: Matching = field(default_factory=Matching)
    warnings: list[str] = field(default_factory=list)
    headline: str | None = None
    """The metric that leads, where none is named."""
    tolerances: dict[str, str] = field(default_factory=dict)
    """For the metrics that have their own."""
    rolled: RollUp | None = None
    members: "Selected | None" = None
    """The same before the roll-up."""
    kinds: dict[str, str] = field(default_factory=dict)
    """The kinds of metrics that the settings declare, for `kinds.kind_of`."""
    _origin: "tuple[Selection, Sequence[Run], Sequence[str]] | None" = None
    """The selection, its runs and their warnings, if it rolled them up or gave them metrics."""

    def as_stored(self) -> "Selected":
        """The selection as a correction must see it. See `Selection.as_stored`."""
        return self._origin[0].as_stored(*self._origin[1:]) if self._origin else self

    def with_predictions(self, run: Run) -> "Selected | None":
        """The same roll-up of another first run."""
        return self._origin[0].among([run, *self._origin[1][1:]]) if self._origin else None

    @property
    def metric(self) -> str | None:
        """For an analysis of one metric: the first that is named, or the headline."""
        return next(iter(self.metrics), self.headline)

    def pairs(self, metric: str | None = None, measured: int = 1) -> Pairs:
        """The first run beside another: by default the second, on the first metric."""
        return pair(self.runs[0], self.runs[measured], metric or self.metric, self.matching)

    def member_pairs(self, metric: str | None = None) -> Pairs:
        """Like `pairs`, before any roll-up if the members can pair. With weights, each has its share of its group."""
        if self.rolled and not self.rolled.members.can_pair(0, 1):
            return self.pairs(metric)
        pairs = (self.members or self).pairs(metric)
        if not self.rolled or self.rolled.members.weights is None:
            return pairs
        column = self.rolled.columns.get(pairs.conversion.predicted.metric.casefold())
        if column is None:
            raise NotFoundError.among("rolled-up metric", pairs.metric, self.rolled.columns)
        return replace(pairs, weights=self.rolled.weights(column)[self.rolled.members.of_run(0)[pairs.model.rows]])

    def tolerance(self, metric: str) -> str | None:
        """The metric's own tolerance, if it has one."""
        return self.tolerances.get(find_name(metric, self.tolerances) or metric)


def all_of(*conditions: str | None) -> str | None:
    """One condition that holds where all of those that are given do."""
    given = list(dict.fromkeys(text for each in conditions if (text := (each or "").strip())))
    return " and ".join(f"({each})" for each in given) if given[1:] else next(iter(given), None)


class Selection(Record):
    """The runs, their metrics and workloads, how they are paired, and how they are rolled up."""

    runs: list[RunRef] = []
    """In the order that the analysis gives them."""
    metrics: list[str] = []
    where: str | None = None
    """A condition on the workloads' features, before any roll-up."""
    matching: Matching = Matching()
    rollup: list[str] = []
    """The features whose values make the groups."""
    weight: str | None = None
    """A feature, or an expression of features: each workload's share of its group's instructions."""
    times: str | None = None
    """A feature, or an expression of features: how many times over each workload counts in its group's sum."""
    weights: Weights = {}
    """From the client's files. They give the runs the keys `benchmark` and `slice`, and the feature `weight`."""
    weights_from: list[str] = []
    """Those files, if the command named them. They are only shown."""
    definitions: dict[str, MetricDefinition] = {}
    derived: dict[str, str] = {}
    """The ``[features]`` section of the settings, which `where` may use."""
    suite: str | None = None
    """The name of the suite that these came from."""
    headline: str | None = None
    tolerances: dict[str, str] = {}

    @property
    def rolls_up(self) -> bool:
        """Whether workloads are taken together as groups."""
        return bool(self.rollup or self.weight or self.weights or self.times)

    @property
    def groups(self) -> list[str]:
        """The features that are rolled up by."""
        return self.rollup or ([BENCHMARK] if self.weights else [])

    @property
    def weighed_by(self) -> str | None:
        """The weight, if there is one."""
        return self.weight or (WEIGHT if self.weights else None)

    def among(self, runs: Sequence[Run], warnings: Sequence[str] = ()) -> Selected:
        """Apply the selection to loaded runs. Weighted groups are made of the members that pair in all of these."""
        return self.traced(self.rolled_up(self.members_among(runs, warnings)), runs, warnings)

    def traced(self, selected: Selected, runs: Sequence[Run], warnings: Sequence[str] = ()) -> Selected:
        """What this selection made of some runs, with the way back to them that a correction needs."""
        is_changed = self.rolls_up or self.definitions
        return replace(selected, _origin=(self, runs, warnings)) if is_changed else selected

    def members_among(self, runs: Sequence[Run], warnings: Sequence[str] = ()) -> Selected:
        """Apply all of the selection but its roll-up."""
        notes = list(warnings)
        runs, matching = self._narrowed(runs, notes)
        chosen = self._with_energy([self._defined(run, notes) for run in self._with_energy(runs, notes)], notes)
        kinds = declared_kinds(self.definitions)
        return Selected(chosen, self.metrics, matching, notes, self.headline, self.tolerances, kinds=kinds)

    def as_stored(self, runs: Sequence[Run], warnings: Sequence[str] = ()) -> Selected:
        """The chosen workloads with no roll-up, and with the first run's keys, features and metrics as it stores them.

        A correction is applied to a stored run, workload by workload, so it can learn from nothing else.
        """
        notes = list(warnings)
        chosen, matching = self._narrowed(runs, notes)
        if self.weights:
            chosen = in_own_keys(runs[0], chosen, self.weights, matching)
            matching = matching.model_copy(update={"on": []})
        chosen[1:] = [self._defined(run, notes) for run in chosen[1:]]
        return Selected(chosen, self.metrics, matching, notes, self.headline, self.tolerances)

    def _narrowed(self, runs: Sequence[Run], notes: list[str]) -> tuple[list[Run], Matching]:
        """The runs with their weights and with only the workloads that meet the condition, and how those match."""
        matching, weighted = self.matching, bool(self.weighed_by)
        if self.times and weighted:
            raise InputError(f"A group is a weighted mean or a sum. Give weights or {flag('--times')}, not both.")
        if self.weights:
            runs, unlisted = zip(*(with_weights(run, self.weights) for run in runs), strict=True)
            notes += [note for own in unlisted for note in own] + ([] if self.where else unused(runs, self.weights))
        if self.rolls_up:
            matching = member_matching(runs, matching, self.groups, weighted=weighted)
        if self.where:
            total = max(len(run.cells) for run in runs)
            runs = self._meeting(self.where, runs, matching)
            count = max(len(run.cells) for run in runs)
            notes.append(f"Only the workloads where {self.where} are taken: {count:,} of {total:,}.")
        return list(runs), matching

    def _meeting(self, where: str, runs: Sequence[Run], matching: Matching) -> list[Run]:
        metric = next(iter(self.metrics), self.headline)
        if not self.rolls_up:
            return narrowed(runs, where, matching, self.derived, metric)
        ready = ready_to_narrow(runs, where, matching, self.groups, weighted=bool(self.weighed_by))
        return [
            kept.model_copy(update={"workloads": kept.cells[list(run.cells)]})
            for run, kept in zip(runs, narrowed(ready, where, matching, self.derived, metric), strict=True)
        ]

    def _with_energy(self, runs: list[Run], notes: list[str]) -> list[Run]:
        """A definition may read the energy or give the power, so this is tried before the definitions and after."""
        is_wanted = self.definitions or not self.metrics or find_name("energy", self.metrics)
        if find_name("energy", self.definitions) or not is_wanted:
            return runs
        runs, derived = with_energy(runs, self.matching.clock_hz)
        notes += derived
        return runs

    def _defined(self, run: Run, notes: list[str]) -> Run:
        run, undefined = with_definitions(run, self.definitions, [*self.metrics, self.headline or ""])
        notes += undefined + undefined_for(run, self.definitions)
        return run

    def rolled_up(self, members: Selected) -> Selected:
        """Apply the roll-up, if there is one, to what `members_among` gave."""
        if not self.rolls_up:
            return members
        alignment = align(members.runs, members.matching)
        grouped, doubts = find_members(alignment, self.groups, self.weighed_by, members.matching, self.times)
        notes = members.warnings + alignment.warnings + doubts
        if (
            len(members.runs) == 2
            and grouped.can_pair(0, 1)
            and (self.weighed_by or np.logical_and(*grouped.held).any())
        ):
            notes += audit.check_keys(alignment)
        if self.weights and not self.weight and (name := find_name(BENCHMARK, grouped.keys)):
            grouped = with_inputs_joined(grouped, name, joined_inputs(self.weights))
        rolled = roll_up(grouped, declared_kinds(self.definitions))
        notes += audit_roll_up(rolled, self.metrics, self.headline, self.weighed_by or self.times)
        return replace(
            members,
            runs=[rolled.run(number) for number in range(len(members.runs))],
            matching=self.matching.model_copy(update={"on": []}),
            warnings=notes,
            rolled=rolled,
            members=members,
        )
