"""One workload through the runs."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from silcorr.baselines.trend.run_pairing import Couple, couple
from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.data.errors import IncomparableError, NotFoundError, quoted
from silcorr.correlate.data.metrics import metric_name
from silcorr.correlate.data.records import Record, Result, finite
from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.conversions import conversion
from silcorr.correlate.matching.pairing import is_pair
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import RunEntry, find_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.history import History, HistoryValue, workload_history
from silcorr.operations.browsing.paged import Paged
from silcorr.operations.browsing.runs import descriptions
from silcorr.seam.requests import Request

_PARTNERS = 10_000
"""How many of the newest runs are searched for the partners of those that a selector keeps."""


class HistoryPoint(Record):
    """The workload's value in one run, and its error against the run that goes with that."""

    reading: HistoryValue
    """Converted, if the run has cycles where time is wanted or the reverse."""
    clock_hz: float | None = None
    """The clock that converted it."""
    predicted: str | None = None
    measured: str | None = None
    error: float | None = None


class WorkloadHistory(Result):
    """A workload's history, and one of its metrics with the errors."""

    key: dict[str, str]
    history: History
    metric: str | None
    """The one that was asked for, if any run can give it, and else the usual one."""
    points: list[HistoryPoint]
    """Oldest first."""


class ShowHistory(Request[WorkloadHistory], Paged):
    """Give one workload's results in the newest runs that could have it.

    It is named by its key, or else by the label that an analysis of the selection gives it.
    """

    operation = "workload-history"
    key: dict[str, str] = {}
    label: str = Field("", max_length=10_000)
    member: bool = False
    """Whether the label is of a member of a roll-up, and not of a group."""
    selection: Selection = Selection()
    selector: str | None = None
    metric: str = ""

    def execute(self, database: Database) -> WorkloadHistory:
        with database.reading() as connection:
            stored = [find_run(connection, run) for run in self.selection.runs if isinstance(run, str)]
            keys = [info.key for info in descriptions(connection, [run for run in stored if run])]
            groups = [] if self.member else self.selection.groups
            key = self.key or _key_of(self.label, [groups, self.selection.matching.on, *keys])
            matching = self.selection.matching
            history = workload_history(connection, key, matching, self.selector, last=self.limit, skip=self.skip)
            pool = workload_history(connection, key, matching, None, last=_PARTNERS) if self.selector else history
            known = [*pool.readings, *history.readings]
            couples = _couples(list({each.run.id: each.run for each in known}.values()), stored)
            shown = dict.fromkeys(each.run.name for each in history.readings)
            couples = [both for both in couples if any(run.name in shown for run in both)]
            runs = list({run.id: run for both in couples for run in both}.values())
            infos = {info.name: info for info in descriptions(connection, runs)}
        described = [(infos[ours.name], infos[theirs.name]) for ours, theirs in couples]
        names = list(dict.fromkeys(each.metric for each in history.readings))
        wanted = find_name(self.metric, names) or metric_name(self.metric)
        for metric in [wanted] * bool(wanted) + [name for name in ("time", "cycles") if name in names] + names[:1]:
            points = {each.run.name: HistoryPoint(reading=each) for each in known if each.metric == metric}
            points |= _paired(known, described, metric, matching.clock_hz)
            if found := [points[name] for name in shown if name in points]:
                return WorkloadHistory(key=key, history=history, metric=metric, points=found)
        return WorkloadHistory(key=key, history=history, metric=None, points=[])


def _couples(runs: list[RunEntry], chosen: Sequence[RunEntry | None]) -> list[Couple]:
    """Runs of one design and revision, matched by their times. The best match is last, but for the chosen two."""
    runs.sort(key=lambda run: (run.at, run.id))
    couples = couple([r for r in runs if r.source == "model"], [r for r in runs if r.source != "model"], ())
    couples.sort(key=lambda both: (not both[0].corrected, -abs(both[0].at - both[1].at)))
    own = [run for run in chosen if run]
    return [*couples, (own[0], own[1])] if len(own) == 2 else couples


def _paired(
    readings: Sequence[HistoryValue], couples: Sequence[tuple[RunInfo, RunInfo]], metric: str, clock_hz: float | None
) -> dict[str, HistoryPoint]:
    """Each run's point, as its last couple that can be compared gives it."""
    stored, points = {(each.run.name, each.metric): each for each in readings}, {}
    for predicted, measured in couples:
        try:
            how = conversion(predicted, measured, metric, clock_hz)
        except IncomparableError:
            continue
        sides = (predicted, how.predicted), (measured, how.measured)
        both = [(own, read) for run, read in sides if (own := stored.get((run.name, read.metric)))]
        values = np.array([[np.nan if own.value is None else own.value * read.factor] for own, read in both])
        if len(both) < 2 or not is_pair(values[0], values[1])[0]:
            continue
        error = finite(percent_errors(values[0], values[1])[0])
        for (own, read), (value,) in zip(both, values, strict=True):
            spread = own.spread and own.spread * read.factor
            converted = {"metric": metric, "unit": how.unit, "value": float(value), "spread": spread}
            points[own.run.name] = HistoryPoint(
                reading=own.model_copy(update=converted),
                clock_hz=how.clock_hz if own.metric != how.metric else None,
                predicted=predicted.name,
                measured=measured.name,
                error=error,
            )
    return points


def _key_of(label: str, candidates: Sequence[Sequence[str]]) -> dict[str, str]:
    """Undo `text_columns.label`, with the longest list of names that fits."""
    for names in sorted(filter(None, candidates), key=len, reverse=True):
        rest, values = f", {label}", []
        for name in reversed(names if names[1:] else ()):
            rest, mark, value = rest.rpartition(f", {name}=")
            values += [value] if mark else []
        if len(names) == 1 or (len(values) == len(names) and not rest):
            return dict(zip(names, values[::-1] or [label], strict=True))
    raise NotFoundError(f"No run of this selection has a workload named {quoted(label)}. Choose one on a run's page.")
