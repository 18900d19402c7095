"""Matches the workloads of several runs by key. Position never matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import Field

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices, Mask, first_rows, row_ids
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.repeats import Reduced, reduce_metric
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.kernels import KERNEL, OWN_KEYS, are_kernels, match_kernels


class Matching(Record):
    """How the workloads and metrics of different runs are matched."""

    on: list[str] = []
    """The names to pair on, where the runs' keys have different names."""
    aliases: dict[str, dict[str, str]] = {}
    """For a key name: old values, and the value that each now goes by."""
    key_defaults: dict[str, str] = {}
    """For a key name that older runs lack: the value that their workloads had."""
    clock_hz: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The clock between cycles and time, in place of the one that the runs state."""
    allow_mismatch: bool = False
    """Compare runs of unlike designs."""

    def renamed(self, key: str) -> dict[str, str]:
        """The old values of a key, each with the one at the end of its chain of aliases."""
        aliases, final = self.aliases.get(text_columns.find_name(key, self.aliases) or key, {}), {}
        for old, new in aliases.items():
            seen = {old}
            while new in aliases and aliases[new] != new:
                if new in seen:
                    raise IncomparableError(f"The aliases of {old!r} go round in a circle. Remove one of them.")
                seen.add(new)
                new = aliases[new]
            final[old] = new
        return final

    def in_latest_names(self, key: str, column: pd.Series) -> pd.Series:
        """A key's column, with each old value replaced by the one that it now goes by."""
        if not (renamed := self.renamed(key)):
            return column
        text = column.astype("str")
        return text.map(renamed).fillna(text).astype("str")


@dataclass(frozen=True)
class Alignment:
    """Runs whose workloads are numbered alike: one id for each distinct key in any of them."""

    runs: Sequence[Run]
    names: list[str]
    ids: list[Indices]
    """For each run, the id of each of its workloads."""
    count: int
    warnings: list[str]

    def rows(self, run: int) -> Indices:
        """For each id, the workload of that run, or -1 where the run lacks it."""
        return self._rows[run]

    @cached_property
    def _rows(self) -> list[Indices]:
        found = [first_rows(ids, self.count) for ids in self.ids]
        for rows in found:
            rows.setflags(write=False)
        return found

    def shared(self, left: int = 0, right: int = 1) -> Mask:
        """The ids that two of the runs both have."""
        return (self.rows(left) >= 0) & (self.rows(right) >= 0)

    def pools(self, run: int) -> bool:
        """Whether some workloads of that run share an id."""
        return int(np.count_nonzero(self.rows(run) >= 0)) < len(self.ids[run])

    def reduce(self, run: int, metric: str) -> Reduced:
        """A metric of that run, with an entry for each id."""
        return reduce_metric(self.runs[run], metric, self.ids[run], self.count)

    def feature_names(self) -> list[str]:
        """The features of any of the runs, each in the first run's spelling."""
        return list(text_columns.spellings([run.cells for run in self.runs]).values())

    def feature(self, name: str, runs: Sequence[int] | None = None) -> pd.Series:
        """A feature of each id as canonical text, from the first of `runs`, or of all, that states it."""
        text = pd.Series(None, index=pd.RangeIndex(self.count), dtype="str")
        for run in range(len(self.runs)) if runs is None else runs:
            if own := text_columns.find_name(name, self.runs[run].cells):
                column = self.runs[run].cells[own]
                rows = np.full(self.count, -1)
                stated = np.flatnonzero(column.notna())
                rows[self.ids[run][stated]] = stated
                text = text.fillna(pd.Series(column.array.take(rows, allow_fill=True)).astype("str"))
        return text_columns.canonical(text)

    def holds(self, condition: Expression, runs: Sequence[int] | None = None) -> Mask:
        """The ids whose features meet a condition. `runs` is as for `feature`."""
        columns = {name: self.feature(name, runs) for name in condition.columns}
        return condition.holds(pd.DataFrame(columns, index=pd.RangeIndex(self.count)))

    def labels(self, ids: Indices, runs: Sequence[int] | None = None) -> list[str]:
        """The keys of some ids, as the first of `runs`, or of all, that has each spells them."""
        labels = np.empty(len(ids), dtype=object)
        for run in reversed(range(len(self.runs)) if runs is None else runs):
            rows = self.rows(run)[ids]
            labels[rows >= 0] = self.runs[run].labels(rows[rows >= 0])
        return list(labels)


def align(runs: Sequence[Run], matching: Matching) -> Alignment:
    """Number the workloads of the runs by key. GPU kernels match in any tool's spelling."""
    by_kernel = are_kernels(runs) and (not matching.on or text_columns.find_name(KERNEL, matching.on) is not None)
    names = _names(runs, matching, by_kernel)
    exact = [name for name in names if not (by_kernel and name.casefold() in OWN_KEYS)]
    sizes = [len(run.cells) for run in runs]
    codes = (text_columns.shared_codes([_key_column(run, name, matching) for run in runs]) for name in exact)
    ids, count = row_ids(codes, sum(sizes))
    per_run = np.split(ids, np.cumsum(sizes)[:-1])
    warnings: list[str] = []
    if by_kernel:
        ids, count, warnings = match_kernels(runs, names, per_run, matching.renamed(KERNEL), pool=bool(matching.on))
        per_run = np.split(ids, np.cumsum(sizes)[:-1])
    if matching.on or matching.aliases:
        for run, own in zip(runs, per_run, strict=True):
            shared = np.flatnonzero(np.bincount(own, minlength=count)[own] > 1)
            if len(shared):
                example = " and ".join(run.labels(shared[own[shared] == own[shared[0]]][:2]))
                warnings.append(
                    f"{len(shared):,} workloads of {run.name!r} cannot be told apart by {', '.join(names)}, "
                    f"such as {example}. They count as repeats of each other."
                )
    return Alignment(runs, names, per_run, count, warnings)


def _names(runs: Sequence[Run], matching: Matching, by_kernel: bool) -> list[str]:
    def has(known: Sequence[str], name: str) -> bool:
        return text_columns.find_name(name, [*known, *matching.key_defaults]) is not None

    for name in matching.on:
        for run in runs:
            if not has(list(run.cells), name):
                raise IncomparableError(
                    f"Run {run.name!r} has no key or feature {name!r} to pair on. It has {', '.join(run.cells)}."
                )
    names = list(text_columns.spellings([run.info.key for run in runs]).values())
    if by_kernel and not matching.on:  # GPU tools differ in what they state of a launch
        return [n for n in names if n.casefold() in OWN_KEYS or all(has(run.info.key, n) for run in runs)]
    if matching.on or all(has(run.info.key, name) for run in runs for name in names):
        return matching.on or names
    common = [name for name in names if all(has(list(run.cells), name) for run in runs)]
    remedy = (
        "To pair on the names that they share, add " + flag(*(word for name in common for word in ("--on", name)))
        if common
        else (
            f"They share no name for {flag('--on')} to use. "
            f"Ingest one again with {flag('--key', 'NAME=COLUMN')} to rename its key"
        )
    )
    shared = (run.cells[[name for name in run.cells if text_columns.find_name(name, common)]] for run in runs)
    has_wholes = any(all(has(common, name) for name in run.info.key) for run in runs)
    if has_wholes and any(keys.duplicated().any() for keys in shared):
        rollup = flag(*(word for name in common for word in ("--rollup", name)))
        remedy = f"If one has the parts of the other's wholes, add {rollup}. Otherwise they would be repeats. {remedy}"
    keys = "; ".join(dict.fromkeys(f"{run.name!r} has {', '.join(run.info.key)}" for run in runs))
    raise IncomparableError(f"The runs' keys have different names: {keys}. {remedy}.")


def _key_column(run: Run, name: str, matching: Matching) -> pd.Series:
    """One part of a run's key as it is paired: with its default if the run lacks it, and under its latest names."""
    if own := text_columns.find_name(name, run.cells):
        column = run.cells[own]
    else:
        default = matching.key_defaults[text_columns.require_name("key", name, matching.key_defaults)]
        column = text_columns.canonical(pd.Series([default])).repeat(len(run.cells))
    return matching.in_latest_names(name, column)
