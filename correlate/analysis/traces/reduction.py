"""Streams the aligned instructions through DuckDB, which counts them by their neighbours and their missing cycles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.analysis.traces.alignment import Stretch
from silcorr.correlate.analysis.traces.decoding import DecodedTrace
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.sql import scratch_connection

WINDOW = ("third_before", "second_before", "before", "node", "after", "second_after")
"""The instructions round one that decide its context, and the contexts of the one before and the one after it."""
FEW_VALUES = 16
"""A fact with more values is a quantity. It describes its own instruction, and is not kept for the neighbours."""
FACT = "fact:"
"""Starts the name of a user's column among ours."""
_CENTRE = WINDOW.index("node")
_PART = 2**18
_LONG_WAIT = 4
_NOWHERE = -1


class AlignedPart(NamedTuple):
    """Part of a stretch: each instruction's site and cost on each side."""

    predicted_sites: Indices
    measured_sites: Indices
    predicted: Indices
    measured: Indices
    is_start: bool
    """Whether the stretch starts here. The first instruction's cost is then not that of aligned work, and is 0."""


@dataclass(frozen=True)
class Aligned:
    """One workload's two traces, and their common stretches."""

    predicted: DecodedTrace
    measured: DecodedTrace
    stretches: Sequence[Stretch]

    def parts(self, lag: int = 0) -> Iterator[AlignedPart]:
        """With a lag of 1, each instruction is given the cost that the model charges to the next."""
        ours, theirs = self.predicted.trace, self.measured.trace
        for i, j, length in self.stretches:
            for start in range(0, length, _PART):
                stop = min(start + _PART, length)
                measured = theirs.costs.read(j + start, j + stop)
                low, high = max(start, 1, 1 - lag), min(stop, length - lag)
                predicted = measured.copy()  # at the ends, where the lag leads out of the stretch
                predicted[low - start : high - start] = ours.costs.read(i + low + lag, i + high + lag)
                if start == 0:
                    predicted[0] = measured[0] = 0
                sites = ours.order.read(i + start, i + stop), theirs.order.read(j + start, j + stop)
                yield AlignedPart(*sites, predicted, measured, start == 0)

    def cycles(self) -> tuple[int, int]:
        """The predicted and the measured cycles within the stretches."""
        traces = self.predicted.trace, self.measured.trace
        if all(list(self.stretches) == [(0, 0, each.instructions)] for each in traces):
            return traces[0].cycles, traces[1].cycles
        sums = [(int(each.predicted.sum()), int(each.measured.sum())) for each in self.parts()]
        return sum(ours for ours, _ in sums), sum(theirs for _, theirs in sums)


def find_lag(workloads: Sequence[Aligned]) -> int:
    """By how many instructions the model charges every wait later, as when it stamps issue and not retirement.

    The ends of a stretch are left out, since a lag would hide what is wrong there.
    """

    def gross(lag: int) -> int:
        parts = (part for workload in workloads for part in islice(workload.parts(lag), 2))
        return sum(int(np.abs(part.measured - part.predicted)[2:-1].sum()) for part in parts)

    sizes = {0: gross(0) / 2, 1: gross(1), -1: gross(-1)}  # a lag must explain over half of the differences
    return min(sizes, key=sizes.__getitem__)


@dataclass(frozen=True)
class ReducedTrace:
    """A workload's aligned instructions, without their order."""

    nodes: pd.DataFrame
    """A row for each pair of sites that were aligned: `predicted_site`, `measured_site`, and both sides' facts."""
    counts: pd.DataFrame
    """For each `WINDOW` of nodes and each value of `missing`: the `events`, and their `measured` cycles."""


def reduce(aligned: Aligned, lag: int) -> ReducedTrace:
    """Count one workload. Node -1 stands beyond the ends of a stretch."""
    nodes = _Nodes(aligned)
    schema = pa.schema([(name, pa.int32()) for name in (*WINDOW, "missing", "measured")])
    with scratch_connection() as connection:
        connection.register("retired", pa.RecordBatchReader.from_batches(schema, _windows(aligned, lag, nodes, schema)))
        counts = connection.sql("""
            SELECT * EXCLUDE (measured), count(*) AS events, sum(measured)::BIGINT AS measured
            FROM retired WHERE node >= 0 AND before >= 0 GROUP BY ALL ORDER BY ALL
        """).df()
    return ReducedTrace(nodes.frame(), counts)


def _windows(aligned: Aligned, lag: int, nodes: "_Nodes", schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    gap = np.full(_CENTRE, _NOWHERE, dtype=np.int32)
    held: list[tuple[Indices, ...]] = []
    count = 0
    for part in chain(aligned.parts(lag), [None]):
        if part is None or part.is_start:
            held.append((gap,) * 4)
        if part:
            held.append((*nodes.number(part), _settled(part.measured - part.predicted), part.measured))
            count += len(part.measured)
        if part is None or count >= _PART:
            exact, coarse, *costs = columns = [np.concatenate(each) for each in zip(*held, strict=True)]
            rows = len(exact) - len(WINDOW) + 1
            if rows > 0:
                around = [(exact if k == _CENTRE else coarse)[k : k + rows] for k in range(len(WINDOW))]
                yield pa.record_batch([*around, *(each[_CENTRE : _CENTRE + rows] for each in costs)], schema)
                held, count = [tuple(each[rows:] for each in columns)], 0


def _settled(missing: Indices) -> Indices:
    """Cancel each long wait that one side charges to an instruction and the other to the next, such as a cache miss.

    Such waits come and go, so no rule could follow them. Short ones meet by chance, and are left to the rules.
    """
    long = np.flatnonzero(np.abs(missing[:-1]) >= _LONG_WAIT)
    firsts = long[4 * np.abs(missing[long] + missing[long + 1]) <= np.abs(missing[long])]
    places = np.arange(len(firsts))
    chain_start = np.maximum.accumulate(np.where(np.diff(firsts, prepend=-2) > 1, places, 0))
    firsts = firsts[(places - chain_start) % 2 == 0]
    missing[firsts + 1] += missing[firsts]
    missing[firsts] = 0
    return missing


@dataclass
class _Nodes:
    """Numbers the pairs of sites as they are met."""

    aligned: Aligned
    numbers: dict[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._facts = [_facts(each) for each in (self.aligned.predicted, self.aligned.measured)]
        self._coarse = [
            _coarse_sites(*each)
            for each in zip((self.aligned.predicted, self.aligned.measured), self._facts, strict=True)
        ]

    def number(self, part: AlignedPart) -> tuple[Indices, Indices]:
        """Each instruction's node, and the node that stands for it as a neighbour."""
        ids, keys = pd.factorize(part.predicted_sites.astype(np.int64) << 32 | part.measured_sites)
        coarse = self._coarse[0][keys >> 32] << 32 | self._coarse[1][keys & 0xFFFFFFFF]
        exact = self._numbered(keys).take(ids)
        return exact, exact if (coarse == keys).all() else self._numbered(coarse).take(ids)

    def _numbered(self, keys: Indices) -> Indices:
        return np.array([self.numbers.setdefault(key, len(self.numbers)) for key in keys.tolist()], dtype=np.int32)

    def frame(self) -> pd.DataFrame:
        ours, theirs = np.divmod(np.array(list(self.numbers), dtype=np.int64), 2**32)
        facts = self._facts[0].take(ours).reset_index(drop=True), self._facts[1].take(theirs).reset_index(drop=True)
        own = facts[0].rename(columns=lambda name: f"predicted_{name}" if name in facts[1] else name)
        sites = pd.DataFrame({"predicted_site": ours, "measured_site": theirs})
        return pd.concat([sites, facts[1].add_prefix(FACT), own.add_prefix(FACT)], axis=1)


def _facts(program: DecodedTrace) -> pd.DataFrame:
    return program.trace.sites[program.trace.facts]


def _coarse_sites(program: DecodedTrace, facts: pd.DataFrame) -> Indices:
    """For each site, the first that differs from it only in quantities."""
    few = [name for name in facts if facts[name].nunique() <= FEW_VALUES]
    sites = program.trace.sites[["pc", "encoding", "instruction", *few]].assign(row=np.arange(len(facts)))
    return np.asarray(sites.groupby(list(sites)[:-1], dropna=False)["row"].transform("min"), dtype=np.int64)
