"""Rolls workloads up into groups: slices into benchmarks by weight, or kernels into applications by sum.

Every rolled-up value is sum(b * x) / sum(b), where the basis b depends on the metric's kind. Only an amount without
weights is a plain sum. Weighted members are samples, so those that pair stand for their group. Without weights, each
run adds up all of its own members, and has no value for a group in which one of them failed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices, first_rows
from silcorr.correlate.data.run import STATUS, Run
from silcorr.correlate.matching.conversions import TIMING_METRICS, own_name
from silcorr.correlate.matching.kinds import AMOUNT, IPC, PER_CYCLE, PER_INSTRUCTION, PER_TIME, kind_of
from silcorr.correlate.matching.matrices import Matrix
from silcorr.correlate.matching.members import Members

MAX_REPEATS = 30
"""The most readings that a group is given, which is enough to know its noise."""


@dataclass(frozen=True)
class Terms:
    """What one run adds up. Each matrix has a row for each member and a column for each metric."""

    values: Floats
    """NaN where there is none. IPC stands as its inverse."""
    bases: dict[str, Floats]
    """For each kind that the run can roll up, the basis of each member."""


@dataclass(frozen=True)
class RollUp:
    """Some runs' members, and those of them that count for each metric."""

    members: Members
    columns: dict[str, int]
    """The column of each metric of known kind, by its name in lower case."""
    kinds: list[str]
    """Of each column."""
    matrices: list[Matrix]

    @cached_property
    def terms(self) -> list[Terms]:
        """For each run."""
        return [self._terms(run, matrix.medians) for run, matrix in enumerate(self.matrices)]

    @cached_property
    def usable(self) -> list[np.ndarray]:
        """For each run, whether each member has a value and a basis for each metric."""
        marks = []
        for terms in self.terms:
            marks.append(own := np.isfinite(terms.values))
            for kind, chosen in self._by_kind.items():
                own[~(terms.bases.get(kind, np.full(len(own), np.nan)) >= 0)] &= ~chosen
        return marks

    @cached_property
    def paired(self) -> np.ndarray:
        """For each metric, the members that are usable in every run that has any of their group."""
        members = self.members
        paired = np.logical_or.reduce(self.usable)
        for run, usable in enumerate(self.usable):
            paired &= self._matched(run) | ~members.any(usable)[members.groups]
        clocked = [self.columns[name] for name in ("time", "cycles") if name in self.columns]
        if len(clocked) == 2 and any(len({"time", "cycles"} & set(run.info.metrics)) == 1 for run in self._runs):
            both = paired[:, clocked]  # a clock turns one into the other, so they are one metric
            paired[:, clocked] = both & (both | ~members.any(both)[members.groups]).all(axis=1, keepdims=True)
        return np.asarray(paired)

    def _matched(self, run: int) -> np.ndarray:
        """The members that a run has a value for. A whole and a part match each other if they are of one input."""
        members, usable = self.members, self.usable[run]
        if not any(members.wholes):
            return usable
        inputs = members.inputs or members
        undivided = ~inputs.any(members.is_part)[inputs.groups, None]  # the whole of a benchmark with several inputs
        across = inputs.any(usable)[inputs.groups] | undivided | members.any(usable & undivided)[members.groups]
        return np.where(members.is_part[:, None] == members.wholes[run], across, usable)

    def failed(self, run: int) -> np.ndarray:
        """For each metric, the members that a run has, and would count, but has no usable value for."""
        members = self.members
        needed = members.held[run] if members.times is None else members.held[run] & (members.times[run] > 0)
        return np.asarray(needed[:, None] & ~self.usable[run])

    @cached_property
    def counted(self) -> list[np.ndarray]:
        """For each run and metric, the members that its groups' values are made of."""
        members = self.members
        if members.weights is not None:
            return [usable & self.paired for usable in self.usable]
        return [usable & ~members.any(self.failed(run))[members.groups] for run, usable in enumerate(self.usable)]

    def short(self, run: int, metric: str) -> np.ndarray:
        """For each of a run's groups, whether its sum lacks a member that is some work in another run."""
        members, lacked = self.members, np.zeros(len(self.members.ids), dtype=bool)
        for other, terms in enumerate(self.terms):
            if members.weights is None and members.can_pair(run, other):
                column = self.column_of(other, metric)
                is_work = True if column is None else terms.values[:, column] != 0
                lacked |= members.held[other] & ~members.held[run] & is_work
        return np.asarray(members.any(lacked)[self.groups_of(run)])

    def column_of(self, run: int, metric: str) -> int | None:
        """The column of a run's metric, or of the one that a clock would turn into it."""
        return self.columns.get((own_name(self._runs[run].info, metric) or "").casefold())

    def usable_for(self, run: int, metric: str) -> np.ndarray:
        """Which members have a usable value of a metric in a run, or of the one that a clock would turn into it."""
        column = self.column_of(run, metric)
        return np.zeros(len(self.members.ids), dtype=bool) if column is None else self.usable[run][:, column]

    def covered(self, columns: Indices | slice) -> Floats:
        """For each group and each of some metrics, the part of its weight that paired, or else of its members."""
        members = self.members
        weights = members.is_part.astype(float) if members.weights is None else np.nan_to_num(members.weights)
        return members.sum(self.paired[:, columns], weights) / members.total_weights[:, None]

    def weights(self, column: int) -> Floats:
        """Each member's share of the weight that counts in its group for a metric, and after those a zero."""
        stated = 1 if self.members.weights is None else np.nan_to_num(self.members.weights)
        return np.append(self._as_shares(self._standing(self.paired)[:, column] * stated), 0)

    def shares(self, run: int, column: int) -> Floats:
        """What each member's value of a metric is multiplied by, to add up to its group's."""
        kind = self.kinds[column]
        basis = self._standing(self.counted[run])[:, column] * np.nan_to_num(self.terms[run].bases.get(kind, 0.0))
        return basis if self.is_summed(kind) else self._as_shares(basis)

    def _as_shares(self, amounts: Floats) -> Floats:
        totals = self.members.sum(amounts)[self.members.groups]
        return np.divide(amounts, totals, out=np.zeros(len(amounts)), where=totals > 0)

    def _standing(self, counts: np.ndarray) -> np.ndarray:
        """How many times its weight each member counts for: the slices that pair stand for their own input."""
        members, inputs = self.members, self.members.inputs
        if inputs is None or members.weights is None:
            return counts
        paired = inputs.sum(self.paired, members.weights)
        factors = np.divide(inputs.sum(members.weights)[:, None], paired, out=np.ones_like(paired), where=paired > 0)
        return np.asarray(counts * np.where(members.is_part[:, None], factors[inputs.groups], 1))

    def is_summed(self, kind: str) -> bool:
        """Whether metrics of a kind are summed, not averaged."""
        return kind == AMOUNT and self.members.weights is None

    def groups_of(self, run: int) -> Indices:
        """The groups in which a run has a result, which are the workloads of its rolled-up run."""
        own = self.members.of_run(run)
        has_results = np.zeros(len(own), dtype=bool)
        has_results[self._runs[run].results["workload"].to_numpy()] = True
        return np.unique(self.members.groups[own[has_results & (own >= 0)]])

    def run(self, number: int) -> Run:
        """A run with a workload for each group of which it has a member."""
        run, members, groups = self._runs[number], self.members, self.groups_of(number)
        metrics = {
            name: metric
            for name, metric in run.info.metrics.items()
            if name.casefold() in self.columns and self.kinds[self.columns[name.casefold()]] in self.terms[number].bases
        }
        rows = self._as_read if self._stands_alone(number) else self._as_rolled
        results, conditions = rows(number, groups, list(metrics))
        workloads = pd.concat(
            [members.keys.take(groups).reset_index(drop=True), self._features(number, groups)], axis=1
        )
        rolled = run.rekeyed(list(members.keys), text_columns.canonical_frame(workloads))
        rolled = rolled.restated(conditions=list(conditions), metrics=metrics)
        return rolled.model_copy(update={"results": results, "conditions": conditions})

    def _stands_alone(self, run: int) -> bool:
        """Whether each of a run's workloads is the whole of its group, once over."""
        members, held = self.members, self.members.held[run]
        is_once = members.times is None or (members.times[run][held] == 1).all()
        shares = members.inputs.weights if members.inputs else None
        return bool(members.wholes[run] and is_once and (shares is None or (shares[held] == 1).all()))

    def _as_read(self, number: int, groups: Indices, metrics: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The results and conditions of a run that holds the wholes, which keep their repeats, boards and clocks."""
        run = self._runs[number]
        own = self.members.of_run(number)[run.results["workload"]]
        kept = (own >= 0) & run.results["metric"].isin(metrics).to_numpy()
        workloads = groups.searchsorted(self.members.groups[own[kept]]).astype(np.int32)
        return run.results[kept].assign(workload=workloads).reset_index(drop=True), run.conditions

    def _as_rolled(self, number: int, groups: Indices, metrics: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        layers = self._repeats(number)[:, groups][:, :, [self.columns[name.casefold()] for name in metrics]]
        first = np.zeros(layers.shape, dtype=bool)
        first[0] = True
        layer, workload, metric = np.nonzero(first | np.isfinite(layers))
        values = layers[layer, workload, metric]
        results = {
            "workload": workload.astype(np.int32),
            "metric": pd.Categorical.from_codes(metric, pd.Index(metrics, dtype="str")),
            "value": values,
            "status": pd.Categorical.from_codes(np.isnan(values) * STATUS.categories.get_loc("missing"), dtype=STATUS),
        }
        conditions = self._conditions(number, groups)
        if len(conditions.columns):
            results["condition"] = results["workload"]
        return pd.DataFrame(results), conditions

    @property
    def _runs(self) -> Sequence[Run]:
        return self.members.alignment.runs

    @cached_property
    def _by_kind(self) -> dict[str, np.ndarray]:
        kinds = np.array(self.kinds)
        return {kind: kinds == kind for kind in dict.fromkeys(self.kinds)}

    def _rolled(self, run: int, terms: Terms) -> Floats:
        """A row for each group. The most common kind is taken with the whole matrix, so that none of it is copied."""
        counts = self._standing(self.counted[run])
        values = np.where(self.counted[run], terms.values, 0)
        values *= 1 if self.members.inputs is None else counts
        rolled = np.full((len(self.members.keys), len(self.kinds)), np.nan)
        for kind, basis in terms.bases.items():
            chosen = self._by_kind[kind]
            taken = slice(None) if chosen.mean() > 0.5 else chosen
            sums, totals = (self.members.sum(each[:, taken], np.nan_to_num(basis)) for each in (values, counts))
            with np.errstate(all="ignore"):
                means = np.where(totals > 0, sums if self.is_summed(kind) else sums / totals, np.nan)
                rolled[:, chosen] = (1 / means if kind == IPC else means)[:, chosen[taken]]
        return rolled

    def _repeats(self, run: int) -> Floats:
        """The groups' values, as several readings where their members have repeats, so that their noise is known.

        The first readings of the members make the group's first, and so on, for as many as all of them have.
        These are then moved together, so that their median is what the members' medians give.
        """
        central = self._rolled(run, self.terms[run])
        layers: list[Floats] = []
        for layer, has in self.matrices[run].layers(MAX_REPEATS):
            if not layers:
                repeated = has & self.counted[run]
            whole = self.members.any(repeated) & ~self.members.any(repeated & ~has)
            layers.append(np.where(whole, self._rolled(run, self._terms(run, layer)), np.nan))
        if not layers:
            return central[None]
        stacked = np.array(layers)
        stacked[0] = np.where(np.isfinite(stacked).any(axis=0), stacked[0], 0)
        return np.asarray(stacked - np.nanmedian(stacked, axis=0) + central)

    def _terms(self, run: int, values: Floats) -> Terms:
        values = values.copy()
        if self._runs[run].info.source != "model":
            for name in set(TIMING_METRICS) & set(self.columns):
                column = self.columns[name]
                values[values[:, column] == 0, column] = np.nan  # nothing was measured
                idle = self._idle(run, name)
                for empty in (column, self.columns.get("energy", column)):
                    values[idle & np.isnan(values[:, empty]), empty] = 0
        with np.errstate(all="ignore"):
            bases = {kind: basis for kind in self._by_kind if (basis := self._basis(run, kind, values)) is not None}
            for column, kind in enumerate(self.kinds):
                if kind == IPC:
                    values[:, column] = np.where(values[:, column] > 0, 1 / values[:, column], np.nan)
                if kind != AMOUNT and kind in bases:  # a rate of no events, or over no time, is not missing
                    values[(bases[kind] == 0) & self.members.held[run], column] = 0
        return Terms(values, {kind: np.where(np.isinf(basis), np.nan, basis) for kind, basis in bases.items()})

    def _idle(self, run: int, metric: str) -> np.ndarray:
        """The members of a sum that measure zero where a model predicts zero too, as a network's inputs do."""
        idle, source = np.zeros(len(self.members.ids), dtype=bool), self._runs[run]
        own = text_columns.find_name(metric, source.info.metrics)
        if self.members.weights is not None or not own or metric not in ("time", "cycles"):
            return idle
        for other, matrix in enumerate(self.matrices):
            if self._runs[other].info.source == "model" and (column := self.column_of(other, metric)) is not None:
                idle |= matrix.medians[:, column] == 0
        results = source.results
        zeros = self.members.of_run(run)[results["workload"][(results["value"] == 0) & (results["metric"] == own)]]
        return np.asarray(idle & np.isin(np.arange(len(idle)), zeros))

    def _basis(self, run: int, kind: str, values: Floats) -> Floats | None:
        """How much of what a metric is a rate of each member stands for, or None if the run does not tell."""
        members = self.members
        if members.wholes[run] and members.weights is not None and kind == AMOUNT:
            return None  # a mean over slices is not the amount of the whole program
        if self._stands_alone(run):
            return np.ones(len(values))
        weights = members.inputs.weights if members.inputs and members.wholes[run] else members.weights
        basis = self._basis_once(run, kind, values, weights)
        return basis if basis is None or members.times is None else basis * members.times[run]

    def _basis_once(self, run: int, kind: str, values: Floats, weights: Floats | None) -> Floats | None:
        stated = {name.casefold() for name in self._runs[run].info.metrics}
        telling = stated & {*TIMING_METRICS, "instructions", "energy", "power", kind.removeprefix("per ")}
        own = {name: values[:, self.columns[name]] for name in telling if name in self.columns}
        cpi = 1 / own["ipc"] if "ipc" in own else own.get("cpi")
        lengths = own.get("instructions", own["cycles"] / cpi if "cycles" in own and cpi is not None else None)
        if lengths is None:
            lengths = weights if self.members.wholes[run] else self.lengths
        instructions = lengths if weights is None else weights
        # A weight is a share of the instructions, so a member's amounts count by their weight for each instruction.
        scale = np.ones(len(values)) if weights is None else weights if lengths is None else weights / lengths
        if kind == AMOUNT:
            return scale if weights is None else weights
        if kind in (IPC, PER_INSTRUCTION):
            return instructions
        if kind == PER_TIME and "time" in own:
            return scale * own["time"]
        if kind in (PER_TIME, PER_CYCLE):
            if cpi is not None and instructions is not None and (weights is not None or "cycles" not in own):
                return instructions * cpi
            length = own.get("cycles", own.get("time"))
            if length is None and "energy" in own and "power" in own:
                length = own["energy"] / own["power"]
            return None if length is None else scale * length
        if (name := kind.removeprefix("per ")) not in own:
            return None
        if self.kinds[self.columns[name]] == PER_INSTRUCTION:
            return None if instructions is None else instructions * own[name]
        return scale * own[name] if self.kinds[self.columns[name]] == AMOUNT else None

    @cached_property
    def lengths(self) -> Floats | None:
        """Each member's instructions, from the first run that counts them."""
        if "instructions" not in self.columns:
            return None
        counted = np.array([matrix.medians[:, self.columns["instructions"]] for matrix in self.matrices])
        return np.asarray(counted[np.isfinite(counted).argmax(axis=0), np.arange(counted.shape[1])])

    def _features(self, run: int, groups: Indices) -> pd.DataFrame:
        """The run's features in which the members of no group differ."""
        workloads, own = self._runs[run].workloads, self.members.of_run(run)
        others = [name for name in workloads if not text_columns.find_name(name, self.members.keys)]
        return _constant(workloads.loc[own >= 0, others], self.members.groups[own[own >= 0]], groups)

    def _conditions(self, run: int, groups: Indices) -> pd.DataFrame:
        """The conditions in which the results of no group differ."""
        source = self._runs[run]
        if not source.info.conditions:
            return pd.DataFrame()
        stated = source.results[["workload", "condition"]].drop_duplicates()
        own = self.members.of_run(run)[stated["workload"]]
        rows = source.conditions.take(stated["condition"][own >= 0])
        constant = _constant(rows, self.members.groups[own[own >= 0]], groups)
        return constant if len(constant.columns) else pd.DataFrame()


def _constant(frame: pd.DataFrame, owners: Indices, groups: Indices) -> pd.DataFrame:
    """The columns that have one value within each group, with a row for each of `groups`."""
    first = first_rows(owners, max(owners.max(initial=0), groups.max(initial=0)) + 1)
    codes = {name: column.array.codes for name, column in frame.items()}
    names = [name for name, own in codes.items() if np.array_equal(own, own[first[owners]])]
    return frame[names].take(first[groups]).reset_index(drop=True)


def roll_up(members: Members, declared: Mapping[str, str]) -> RollUp:
    """Prepare every metric whose kind is known or `declared`."""
    runs = members.alignment.runs
    stated = {name.casefold(): (name, metric) for run in reversed(runs) for name, metric in run.info.metrics.items()}
    kinds = {folded: kind_of(name, metric, declared) for folded, (name, metric) in stated.items()}
    doubled = twins(runs)
    known = {name: kind for name, kind in kinds.items() if kind and name not in doubled}
    columns = {name: column for column, name in enumerate(known)}
    matrices = [
        Matrix.of(run, members.of_run(number), len(members.ids), list(known)) for number, run in enumerate(runs)
    ]
    return RollUp(members, columns, list(known.values()), matrices)


def twins(runs: Sequence[Run]) -> set[str]:
    """The names, in lower case, that one run has for two metrics. A roll-up cannot tell those apart."""
    counts = (Counter(map(str.casefold, run.info.metrics)) for run in runs)
    return {name for own in counts for name, count in own.items() if count > 1}
