"""Finds each slice of a table of weights among a run's workloads, however the run spells it.

``gcc_166_1234_0.0421``, ``gcc_166/simpoint_1234`` and the two cells ``gcc_166`` and ``1234`` are one slice.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.filtering import with_workloads

BENCHMARK, SLICE, WEIGHT, INSTRUCTIONS = "benchmark", "slice", "weight", "insts"
_WHOLE = ""
"""In place of a slice, for a workload that is a whole benchmark."""
_NAMES_A_SLICE = (SLICE, "point", "simpoint", "interval", "checkpoint")
# A weight in a name is one word, so that the 0 of 0.25 is not taken for slice 0.
_WORD = re.compile(r"\d(?:\.\d+)?e-\d+|0\.\d+|1\.0+(?!\d)|\d+|[^\W\d_]+")

Words = tuple[str, ...]
Slice = tuple[str, str]


class Benchmark(Record):
    """The slices that stand for one benchmark."""

    points: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]]
    """The weight of each slice."""
    insts: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The instructions of the whole benchmark."""


Weights = dict[str, Benchmark]


def with_weights(run: Run, weights: Weights) -> tuple[Run, list[str]]:
    """The run with the keys `benchmark` and `slice` and the feature `weight`, and warnings.

    A slice that the run lacks, of a benchmark that it has, becomes a workload without results. A run that names whole
    benchmarks gets the key `benchmark` alone.
    """
    columns, found = _best_reading(run, _Finder(weights))
    warnings = []
    if unlisted := [row for row, each in enumerate(found) if each is None]:
        warnings.append(
            f"Left out {len(unlisted):,} workloads of {run.name!r} that the weights do not list: "
            f"{'; '.join(run.labels(unlisted[:3]))}."
        )
        run = with_workloads(run, pd.Series(found).notna().to_numpy())
    added = (BENCHMARK, SLICE, WEIGHT, INSTRUCTIONS)
    spent = {name for name in run.workloads if text_columns.find_name(name, added)} | {columns[1]}
    others = [name for name in run.info.key if name not in (*spent, *columns)]
    features = [name for name in run.workloads if name not in (*spent, *others)]
    key = [*others, BENCHMARK, SLICE]
    frame = run.workloads[others + features].astype("str")
    frame[[BENCHMARK, SLICE]] = [each for each in found if each]
    if (frame[SLICE] == _WHOLE).all() and not frame.duplicated(key).any():
        return run.rekeyed(key[:-1], text_columns.canonical_frame(frame.drop(columns=SLICE))), warnings
    if len(twins := frame.index[frame.duplicated(key, keep=False)]):
        first = frame.loc[twins[0]]
        names = run.labels(twins[(frame.loc[twins, key] == first[key]).all(axis=1)])
        raise InputError(
            f"In {run.name!r}, {listed(names, 2)} all seem to be slice {first[SLICE]} of {first[BENCHMARK]}. "
            f"Ingest it with the keys {BENCHMARK} and {SLICE}, by {flag('--key')} or {flag('--path-pattern')}."
        )
    table = pd.DataFrame(
        [(name, point, weight, each.insts) for name, each in weights.items() for point, weight in each.points.items()],
        columns=added,
    ).dropna(axis=1, how="all")
    whole = frame.groupby(key[:-1], sort=False)
    alike = [name for name in features if whole[name].nunique().max() <= 1]
    joined = {name: benchmark for name, (benchmark, _) in joined_inputs(weights).items()}
    siblings = [
        (name, other) for name in weights for other in weights if joined.get(name, name) == joined.get(other, other)
    ]
    present = frame.drop_duplicates(key[:-1])[key[:-1] + alike]
    inputs = present.merge(pd.DataFrame(siblings, columns=[BENCHMARK, 0])).drop(columns=BENCHMARK)
    expected = pd.concat([present, inputs.rename(columns={0: BENCHMARK})]).merge(table[[BENCHMARK, SLICE]])
    frame = pd.concat([frame, expected]).drop_duplicates(key).merge(table, on=[BENCHMARK, SLICE], how="left")
    return run.rekeyed(key, text_columns.canonical_frame(frame)), warnings


def joined_inputs(weights: Weights) -> dict[str, tuple[str, float]]:
    """For each of several inputs of one benchmark, that benchmark and the input's share of its instructions.

    Inputs share the name before the first underscore, as ``gcc_166`` and ``gcc_200`` do, and state their `insts`.
    """
    benchmarks: dict[str, dict[str, float]] = defaultdict(dict)
    for name, each in weights.items():
        benchmarks[name.partition("_")[0]][name] = each.insts or 0
    return {
        name: (benchmark, insts / sum(inputs.values()))
        for benchmark, inputs in benchmarks.items()
        if benchmark and len(inputs) > 1 and all(inputs.values())
        for name, insts in inputs.items()
    }


def in_own_keys(stored: Run, runs: Sequence[Run], weights: Weights, matching: Matching) -> list[Run]:
    """Runs that have their weights, with the keys of `stored` again, which the first of them was made from.

    The first has its stored features too. Workloads that it lacks have no such key, and are left out.
    """
    found = _best_reading(stored, _Finder(weights))[1]
    origins = np.flatnonzero([each is not None for each in found])
    alignment = align([with_weights(stored, weights)[0], *runs], matching)
    respelled = []
    for number, run in enumerate(runs, 1):
        rows = alignment.rows(0)[alignment.ids[number]]
        kept = (rows >= 0) & (rows < len(origins))
        names = list(stored.workloads) if number == 1 else stored.info.key
        own = stored.workloads[names].take(origins[rows[kept]]).reset_index(drop=True)
        others = [name for name in run.workloads if number > 1 and not text_columns.find_name(name, stored.workloads)]
        listed_run = with_workloads(run, kept)
        respelled.append(listed_run.rekeyed(stored.info.key, pd.concat([own, listed_run.workloads[others]], axis=1)))
    return respelled


def unused(runs: Sequence[Run], weights: Weights) -> list[str]:
    """A warning of the benchmarks that none of the runs has, once they have their weights."""
    present = {name for run in runs for name in run.workloads[BENCHMARK].cat.categories}
    absent = [name for name in weights if name not in present]
    return [f"No run has {len(absent):,} of the weights' {len(weights):,} benchmarks: {listed(absent)}."] * bool(absent)


def _words(text: str) -> Words:
    return tuple(word.lstrip("0") or "0" for word in _WORD.findall(text.casefold()))


class _Finder:
    """Reads a benchmark's name, and the first number after it as the slice. The longest name that fits is taken."""

    def __init__(self, weights: Weights) -> None:
        self.names = list(weights)
        self._benchmarks = {_words(name): name for name in weights}
        self._wholes = {_words(name): name for name, _ in joined_inputs(weights).values()} | self._benchmarks
        self._slices = {name: {_words(point): point for point in each.points} for name, each in weights.items()}
        if len(self._benchmarks) < len(weights) or any(len(self._slices[n]) < len(weights[n].points) for n in weights):
            raise InputError("Two names in the weights differ only in letter case or punctuation. Rename one of them.")

    def in_one(self, text: str) -> Slice | None:
        """From one cell."""
        return next(filter(None, (self.of(name, rest) for name, rest in self._named(_words(text)))), None)

    def as_whole(self, text: str) -> Slice | None:
        """From a cell that names a benchmark, or one of its inputs, and no more."""
        return (name, _WHOLE) if (name := self._wholes.get(_words(text))) else None

    def in_two(self, benchmark: str, point: str) -> Slice | None:
        """From a cell for each."""
        names = (name for name, rest in self._named(_words(benchmark)) if not rest)
        return next((self.of(name, _words(point)) for name in names), None)

    def of(self, benchmark: str, words: Words) -> Slice | None:
        """The slice that the words begin with, but for words such as ``simpoint`` before it."""
        for start, word in enumerate(words):
            for end in range(len(words), start, -1):
                if (point := self._slices[benchmark].get(words[start:end])) is not None:
                    return benchmark, point
            if not word.isalpha():
                break
        return None

    def _named(self, words: Words) -> Iterator[tuple[str, Words]]:
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length + 1):
                if (name := self._benchmarks.get(words[start : start + length])) is not None:
                    yield name, words[start + length :]


def _best_reading(run: Run, finder: _Finder) -> tuple[tuple[str | None, str], list[Slice | None]]:
    """The columns of the benchmark and of the slice in which most workloads are found, and what is found."""
    described = [name for name in run.info.features if text_columns.find_name(name, (BENCHMARK, *_NAMES_A_SLICE))]
    names = [name for name in run.info.key + described if name.casefold() != WEIGHT]
    cells = {name: run.workloads[name].astype("str").fillna("").tolist() for name in names}
    readings: dict[tuple[str | None, str], list[Slice | None]] = {}
    for benchmark, point in product(names, names):
        if benchmark == point:
            readings[benchmark, point] = [finder.in_one(text) for text in cells[point]]
        else:
            readings[benchmark, point] = list(map(finder.in_two, cells[benchmark], cells[point]))
    if len(finder.names) == 1 and len(run.info.key) == 1 and not any(map(any, readings.values())):
        readings = {(None, name): [finder.of(finder.names[0], _words(text)) for text in cells[name]] for name in names}

    def merit(columns: tuple[str | None, str]) -> tuple[int, bool, bool]:
        return (
            len(set(filter(None, readings[columns]))),
            columns[1] in run.info.key,
            columns[1].casefold() in _NAMES_A_SLICE,
        )

    best = max(readings, key=merit, default=None)
    for name in run.info.key:
        wholes = list(map(finder.as_whole, cells.get(name, ())))
        if len(set(filter(None, wholes))) > (merit(best)[0] if best else 0) and not any(
            text_columns.find_name(other, _NAMES_A_SLICE) for other in run.info.key
        ):
            return (name, name), wholes
    if best is None or not any(readings[best]):
        raise InputError(
            f"No workload of {run.name!r}, such as {run.labels([0])[0]}, is a slice that the weights list. A "
            f"key must hold its benchmark ({listed(finder.names, 3)}) and then its slice, which for SimPoint is the "
            "first number of a line of the .simpoints file."
        )
    return best, readings[best]
