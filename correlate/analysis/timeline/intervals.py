"""Puts a run's rows in order, as the intervals of its workloads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import floats
from silcorr.correlate.data.run import Run

TOOLS = ("gem5", "perf_stat", "perf_stat_csv", "champsim")
"""The formats that have intervals to select."""
_OWN_KEY = "workload"


class NoIntervalsError(InputError):
    """A run has no feature that orders its rows."""


@dataclass(frozen=True)
class Intervals:
    """A run's rows, by workload and then in order."""

    run: Run
    name: str
    """The feature that orders them."""
    rows: Indices
    """Of the run's `workloads` frame, which has one for each interval."""
    owners: Indices
    """The workload of each of `rows`, rising."""
    stamps: Floats
    """The number of each of `rows`. If the labels hold no one number, their rank."""
    key: list[str]
    """What identifies a workload. Empty if the run is all one."""
    ranked: bool
    """Whether `stamps` are only ranks."""

    @classmethod
    def of(cls, run: Run, names: Sequence[str], on: Sequence[str]) -> "Intervals":
        """Order a run by the first of `names` that it has. `on` takes the place of its key."""
        name = next(filter(None, (text_columns.find_name(each, run.workloads) for each in names)), None)
        if name is None:
            raise NoIntervalsError(_no_intervals(run, names))
        wanted = [own for each in on if (own := text_columns.find_name(each, run.workloads))] if on else run.info.key
        key = [each for each in wanted if not text_columns.find_name(each, names)]
        if lacking := run.labels(np.flatnonzero(run.workloads[name].isna())[:1]):
            raise InputError(f"In {run.name!r}, {lacking[0]} has no {name}. Give every row one.")
        column = run.workloads[name].cat.remove_unused_categories()
        labels = pd.Series(column.cat.categories.astype("str"))
        numbers = _numbers(labels)
        stamps = (_ranks(labels, run, name) if numbers is None else numbers)[column.cat.codes]
        owners = text_columns.distinct_rows(run.workloads[key])[0]
        rows = np.lexsort((stamps, owners))
        found = cls(run, name, rows, owners[rows], stamps[rows], key, ranked=numbers is None)
        found._check()
        return found

    @cached_property
    def starts(self) -> Indices:
        """The first position of each workload, and then the end."""
        return np.append(np.flatnonzero(np.diff(self.owners, prepend=-1)), len(self.rows))

    @cached_property
    def follows(self) -> np.ndarray:
        """For each position but the first, whether it continues the workload of the one before."""
        return np.asarray(np.diff(self.owners) == 0)

    def whole(self) -> Run:
        """A run with no results, and a row for each workload with the features that are constant within all."""
        frame, firsts = self.run.workloads, self.rows[self.starts[:-1]]
        others = [name for name in frame if name not in (*self.key, self.name)]
        constant = [n for n in others if not np.diff(frame[n].cat.codes.to_numpy()[self.rows])[self.follows].any()]
        workloads = frame[self.key + constant].take(firsts).reset_index(drop=True)
        if not self.key:
            workloads = workloads.drop(columns=text_columns.find_name(_OWN_KEY, constant) or [])
            workloads.insert(0, _OWN_KEY, text_columns.canonical(pd.Series(["the run"])))
        keyed = self.run.rekeyed(self.key or [_OWN_KEY], workloads)
        return keyed.restated(metrics={}).model_copy(update={"results": self.run.results.iloc[:0]})

    def label(self, position: int) -> str:
        """An interval, for a message."""
        row = self.run.workloads.iloc[self.rows[position]]
        within = f" of {text_columns.label(self.key, row[self.key])}" if self.key else ""
        return f"{self.name} {row[self.name]}{within}"

    def _check(self) -> None:
        run = self.run
        if len(twins := np.flatnonzero(self.follows & (np.diff(self.stamps) == 0))):
            raise InputError(
                f"Run {run.name!r} has {self.label(int(twins[0]))} twice. "
                f"Name with {flag('--on')} all that tells its workloads apart, among {listed(run.info.key)}."
            )
        if not self.follows.any():
            advice = (
                f" If one of {listed(self.key)} changes with each interval, name only the others with {flag('--on')}."
            )
            raise InputError(
                f"No workload of {run.name!r} has more than one {self.name}, so there is nothing to follow."
                + (advice if len(self.rows) > 1 else f" {_remedy(run, self.name)}")
            )


def _numbers(labels: pd.Series) -> Floats | None:
    """The number in each of labels such as ``10``, ``dump10`` and ``10,000``, if the rest of them is the same."""
    if labels.str.fullmatch(text_columns.NUMBER).all():
        return np.asarray(labels.astype(float))
    parts = labels.str.replace(r"(?<=\d)[,_' ](?=\d{3}(?!\d))", "", regex=True).str.extract(r"^(\D*)([\d.]+)(\D*)$")
    numbers = floats(parts[1])
    return None if np.isnan(numbers).any() or parts[0].nunique() > 1 or parts[2].nunique() > 1 else numbers


def _ranks(labels: pd.Series, run: Run, name: str) -> Floats:
    """The order of labels that differ only in their numbers, as ``12:00:05`` does. Others have no known order."""
    patterns = labels.str.replace(r"[0-9]+(?:\.[0-9]+)?", "0", regex=True)
    is_usual = patterns == patterns.mode().iloc[0]
    if not is_usual.all():
        raise InputError(
            f"In {run.name!r}, the {name} {labels[~is_usual].iloc[0]!r} is not written like "
            f"{labels[is_usual].iloc[0]!r}, so the order of the intervals is unknown. Give every row a number."
        )
    padded = labels.map(lambda text: re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), text))
    return np.asarray(padded.rank())


def _no_intervals(run: Run, names: Sequence[str]) -> str:
    return (
        f"Run {run.name!r} has no feature {' or '.join(map(repr, names))} to order its intervals by. It has "
        f"{listed(list(run.workloads), 10)}. {_remedy(run, names[0])}"
    )


def _remedy(run: Run, name: str) -> str:
    if run.info.format in TOOLS:
        return f"For a row for each interval, ingest its files with {flag('--select', 'interval=all')}."
    return (
        f"Name the right one with {flag('--interval')}, which may be given once for each run, or ingest it with "
        f"{flag('--key', name)} among its keys. The files of gem5, perf and ChampSim need "
        f"{flag('--select', 'interval=all')}."
    )
