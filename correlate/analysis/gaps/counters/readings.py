"""Every counter of two runs as a matrix, and the amounts that turn a rate into a count."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.conversions import conversion
from silcorr.correlate.matching.matrices import Matrix
from silcorr.correlate.matching.pairing import Pairs

_INSTRUCTIONS = re.compile(r"((sim|num|n|committed|retired) )?(instructions|insts?|instrs?|insns?)( retired| any)*")
_VARIED = 0.2  # a count has at least so many distinct values for each workload in which it is not zero
_WIDEST = 10  # events in a cycle


def words(name: str) -> str:
    """A name as lower-case words, however it was joined: ``L2.missRate`` is ``l2 miss rate``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("/", " per ").replace("%", " percent ")
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


@dataclass(frozen=True)
class CounterReadings:
    """Some pairs' counters. Arrays have the predicted side first, then a row for each pair. NaN is no result."""

    names: list[str]
    metrics: list[Metric]
    values: Floats
    """With a column for each counter."""
    clocks_hz: Floats
    """A column with each side's, or NaN."""
    stated_instructions: Floats | None
    """From a feature of the workloads."""
    incomparable: dict[str, str]

    @cached_property
    def columns(self) -> dict[str, int]:
        """By name in lower case."""
        return {name.casefold(): column for column, name in enumerate(self.names)}

    @cached_property
    def sides(self) -> np.ndarray:
        """Whether each side has each counter."""
        return np.asarray(np.isfinite(self.values).any(axis=1))

    def get(self, name: str) -> Floats:
        """One metric of both sides, where it is positive."""
        if name not in self.columns:
            return np.full(self.values.shape[:2], np.nan)
        values = self.values[:, :, self.columns[name]]
        return np.where(values > 0, values, np.nan)

    @cached_property
    def instructions(self) -> Floats:
        """Each workload's length. One side's stands in for the other's."""
        named = [self.get(name.casefold()) for name in self.names if _INSTRUCTIONS.fullmatch(words(name))]
        own = _first(self.get("instructions"), self._clocked / self._stated_cpi, *named)
        return _first(own, own[::-1], np.nan if self.stated_instructions is None else self.stated_instructions)

    @cached_property
    def cycles(self) -> Floats:
        """As stated, or else from the time or the CPI."""
        return _first(self._clocked, self._stated_cpi * self.instructions)

    @cached_property
    def cpi(self) -> Floats:
        """As stated, or else from cycles and instructions."""
        return _first(self._stated_cpi, self.cycles / self.instructions)

    @cached_property
    def time(self) -> Floats:
        """As stated, or else from cycles or from energy."""
        return _first(self.get("time"), self.cycles / self.clocks_hz, self.get("energy") / self.get("power"))

    @property
    def _stated_cpi(self) -> Floats:
        return _first(self.get("cpi"), 1 / self.get("ipc"))

    @property
    def _clocked(self) -> Floats:
        return _first(self.get("cycles"), self.get("time") * self.clocks_hz)


def read_counters(pairs: Pairs, rows: Indices, matching: Matching) -> CounterReadings:
    """The metrics that either run has, for some of the pairs."""
    runs = pairs.model.run, pairs.reference.run
    stated = [{name.casefold(): (name, metric) for name, metric in run.info.metrics.items()} for run in runs]
    known, incomparable = stated[1] | stated[0], {}
    for folded in stated[0]:
        if folded in stated[1] and stated[0][folded][1] != stated[1][folded][1]:
            try:
                conversion(runs[0].info, runs[1].info, known[folded][0], matching.clock_hz)
            except IncomparableError as error:
                incomparable[known.pop(folded)[0]] = str(error)
    columns = [known[folded] for folded in sorted(known)]
    names = [name for name, _ in columns]
    alignment = align(runs, matching)
    places = np.full(alignment.count, -1)
    places[alignment.ids[0][pairs.model.rows[rows]]] = np.arange(len(rows))
    values = [
        Matrix.of(run, places[ids], len(rows), names).medians for run, ids in zip(runs, alignment.ids, strict=True)
    ]
    lengths = pairs.features([name for name in pairs.feature_names() if _INSTRUCTIONS.fullmatch(words(name))])
    lengths = lengths.select_dtypes(float).take(rows)
    clocks = (matching.clock_hz or own.info.clock_hz or other.info.clock_hz for own, other in (runs, runs[::-1]))
    readings = CounterReadings(
        names,
        [metric for _, metric in columns],
        np.array(values),
        np.array([[clock or np.nan] for clock in clocks]),
        lengths.where(lengths > 0).to_numpy()[:, 0] if len(lengths.columns) else None,
        incomparable,
    )
    return _with_features(readings, pairs, rows)


def _with_features(readings: CounterReadings, pairs: Pairs, rows: Indices) -> CounterReadings:
    """A counter whose name says nothing, such as ``muls``, is read as a feature. Its values give it away."""
    found: dict[str, tuple[str, Floats]] = {}
    for number, side in enumerate((pairs.model, pairs.reference)):
        for name in side.run.info.features:
            column = text_columns.typed(side.run.workloads[name].take(side.rows[rows]))
            if column.dtype == float and _could_count(values := column.to_numpy(), readings.cycles[number]):
                found.setdefault(name.casefold(), (name, np.full((2, len(rows)), np.nan)))[1][number] = values
    known = readings.values.copy()
    for folded in found.keys() & readings.columns.keys():
        own = known[:, :, readings.columns[folded]]
        own[:] = _first(own, found.pop(folded)[1])
    return replace(
        readings,
        names=[*readings.names, *(name for name, _ in found.values())],
        metrics=[*readings.metrics, *(Metric(unit="") for _ in found)],
        values=np.dstack([known, *(values for _, values in found.values())]),
    )


def _could_count(values: Floats, cycles: Floats) -> bool:
    """Whole numbers that vary freely, and that a core could count in the time."""
    known = values[np.isfinite(values)]
    is_varied = len(np.unique(known)) > max(np.count_nonzero(known) * _VARIED, 2)
    return bool(
        is_varied and (known >= 0).all() and not np.fmod(known, 1).any() and not (values > _WIDEST * cycles).any()
    )


def _first(values: Floats, *others: Floats | float) -> Floats:
    """In each place, the first that is known."""
    for other in others:
        values = np.where(np.isnan(values), other, values)
    return values
