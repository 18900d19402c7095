"""The paired values of a night, kept so that noise and trends need not load and pair its runs again."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.records import Frame, Record
from silcorr.correlate.data.run import Run, RunInfo
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.conversions import comparable_metrics
from silcorr.correlate.matching.pairing import align_audited, pair_aligned
from silcorr.correlate.matching.selection import Selected


class KeySet(Record):
    """The keys of a night's pairs, as its runs spelled them. Most nights share one."""

    keys: Frame

    @classmethod
    def of(cls, run: Run, rows: Indices, names: Sequence[str]) -> "KeySet":
        """Some workloads of a run, by the names that they were paired on."""
        columns = [own for name in names if (own := find_name(name, run.workloads))]
        return cls(keys=run.workloads[columns].take(rows).reset_index(drop=True))

    @cached_property
    def digest(self) -> str:
        """What equal key sets have in common."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def suits(self, other: "KeySet", matching: Matching) -> bool:
        """Whether the two have the same key names, but for those with a default."""
        ours, theirs, optional = (
            {name.casefold() for name in names} for names in (self.keys, other.keys, matching.key_defaults)
        )
        return ours ^ theirs <= optional

    def as_run(self) -> Run:
        """A run of these workloads with no results, for `align`."""
        info = RunInfo(name="recorded pairs", source="model", key=list(self.keys), metrics={})
        return Run(
            info=info, workloads=self.keys, results=pd.DataFrame(columns=["workload", "metric", "value", "status"])
        )


class KeySets:
    """The key sets of one run. Metrics that have the same pairs share one, and so its digest."""

    def __init__(self, run: Run, names: Sequence[str]) -> None:
        self._run, self._names = run, names
        self._made: dict[bytes, KeySet] = {}

    def of(self, rows: Indices) -> KeySet:
        """The keys of some workloads."""
        if (chosen := rows.astype(np.int32).tobytes()) not in self._made:
            self._made[chosen] = KeySet.of(self._run, rows, self._names)
        return self._made[chosen]


@dataclass(frozen=True)
class Snapshot:
    """The pairs of one metric on one night, in base units."""

    key_set: KeySet
    unit: str
    predicted: Floats
    measured: Floats
    estimate: Estimate | None = None
    """Of the whole suite, if the night has a subset."""

    def take(self, kept: np.ndarray, keys: KeySet | None = None) -> "Snapshot | None":
        """Only the marked pairs, whose `keys` may be at hand already. None if there are none."""
        keys = keys or KeySet(keys=self.key_set.keys[kept].reset_index(drop=True))
        return Snapshot(keys, self.unit, self.predicted[kept], self.measured[kept]) if kept.any() else None

    def without(self, labels: Sequence[str]) -> "Snapshot | None":
        """The pairs but those of some workloads."""
        if not labels:
            return self
        return self.take(~np.isin(self.key_set.as_run().labels(np.arange(len(self.measured))), labels))


def take_snapshots(selected: Selected) -> tuple[dict[str, Snapshot], list[str]]:
    """The pairs of the named metrics, or else of all that can be compared, and warnings."""
    (predicted, measured), metrics, matching = selected.runs, selected.metrics, selected.matching
    alignment, warnings = align_audited(predicted, measured, matching)
    snapshots, refusals, key_sets = {}, [], KeySets(predicted, alignment.names)
    headline = [selected.headline] if selected.headline else []
    for metric in metrics or dict.fromkeys(headline + comparable_metrics(predicted.info, measured.info)):
        try:
            pairs = pair_aligned(alignment, metric, matching)
        except IncomparableError as refusal:
            if metric in headline:
                raise
            refusals.append(refusal)
            continue
        snapshots[pairs.metric] = Snapshot(key_sets.of(pairs.model.rows), pairs.unit, pairs.predicted, pairs.measured)
        warnings += pairs.warnings
    if refusals and (metrics or not snapshots):
        raise refusals[0]
    return snapshots, warnings + [f"Left out: {refusal.message}" for refusal in refusals]


@dataclass(frozen=True)
class Layout:
    """The workloads of many nights, numbered alike under today's aliases and defaults."""

    ids: dict[str, Indices]
    """For each key set's digest, the id of each of its workloads."""
    count: int

    @classmethod
    def of(cls, key_sets: Iterable[KeySet], matching: Matching) -> "Layout":
        """Align each distinct key set once, however many nights share it."""
        distinct = {key_set.digest: key_set for key_set in key_sets}
        if len(distinct) == 1 and not matching.aliases:
            ((digest, only),) = distinct.items()
            return cls({digest: np.arange(len(only.keys))}, len(only.keys))
        alignment = align([key_set.as_run() for key_set in distinct.values()], matching.model_copy(update={"on": []}))
        return cls(dict(zip(distinct, alignment.ids, strict=True)), alignment.count)

    def values(self, snapshot: Snapshot, ids: Indices) -> tuple[Floats, Floats]:
        """A night's predictions and measurements of some workloads; NaN where it had no such pair."""
        spread = np.full((2, self.count), np.nan)
        spread[:, self.ids[snapshot.key_set.digest]] = snapshot.predicted, snapshot.measured
        return spread[0, ids], spread[1, ids]
