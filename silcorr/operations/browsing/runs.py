"""What the fields of a form offer, and what a run holds."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from duckdb import DuckDBPyConnection
from pydantic import Field

from silcorr.baselines import store
from silcorr.correlate.analysis.scaling.sweep import swept_clocks
from silcorr.correlate.data.records import Record, Result, finite
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.matching.conversions import TIMING_METRICS
from silcorr.correlate.store.catalogue import RunEntry, UseChange, entries, find_run, require_run, withdrawal_history
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.designs import counterparts
from silcorr.correlate.store.loading import select
from silcorr.correlate.store.traces import has_profile
from silcorr.operations._selecting import SelectingRequest
from silcorr.operations.browsing.paged import Paged
from silcorr.seam.requests import Request

_OFFERED_RUNS, _OFFERED_NAMES = 50, 200
_METRIC_COLUMNS = 6


class Choices(Result):
    """What the fields of a form offer."""

    predicted: list[str]
    """The newest runs of models, as `measured` is of the other sources."""
    measured: list[str]
    baselines: list[str]
    metrics: list[str]
    features: list[str]


class ListChoices(Request[Choices]):
    """Name the newest runs, the baselines, and the metrics and features of some runs, or else of the newest."""

    operation = "choices"
    runs: list[str] = Field([], max_length=100)

    def execute(self, database: Database) -> Choices:
        with database.reading() as connection:
            predicted, measured = (
                entries(connection, f"withdrawn IS NULL AND source {sign} 'model'", [], last=_OFFERED_RUNS)[::-1]
                for sign in ("=", "<>")
            )
            chosen = [run for name in self.runs if (run := find_run(connection, name))] or predicted[:1] + measured[:1]
            infos = descriptions(connection, chosen)
            return Choices(
                predicted=[run.name for run in predicted],
                measured=[run.name for run in measured],
                baselines=store.baseline_names(connection, retired=False),
                metrics=list(dict.fromkeys(name for info in infos for name in info.metrics))[:_OFFERED_NAMES],
                features=list(dict.fromkeys(n for info in infos for n in info.key + info.features))[:_OFFERED_NAMES],
            )


class Descriptions(Result):
    """Everything about some runs but their rows."""

    runs: list[RunInfo]


class DescribeRuns(Request[Descriptions]):
    """Give what some stored runs state."""

    operation = "describe-runs"
    runs: list[str] = Field(max_length=1_000)

    def execute(self, database: Database) -> Descriptions:
        with database.reading() as connection:
            return Descriptions(runs=descriptions(connection, [require_run(connection, run) for run in self.runs]))


class WorkloadValues(Record):
    """A workload, with the median of its usable repeats for some metrics."""

    workload: str
    key: dict[str, str]
    values: dict[str, float | None]


class RunContents(Result):
    """A run, and a stretch of its workloads."""

    run: RunEntry
    info: RunInfo
    selected: int
    """How many workloads the selection takes."""
    workloads: list[WorkloadValues]
    is_traced: bool = False
    """Whether `trace` stored a profile with it."""
    swept: list[str] = []
    """The clocks over which `scaling` can fit it."""
    counterparts: list[RunEntry] = []
    """The newest run of each other source that shares its design, its key and a metric, the newest first."""
    withdrawals: list[UseChange] = []


class ShowRun(SelectingRequest[RunContents], Paged):
    """Describe a stored run, and give some of its workloads with a few metrics."""

    operation = "show-run"
    roles = ("run",)
    first: str | None = None
    """A metric to give before the usual ones."""
    sort: str | None = None
    """The metric that orders the workloads. Those without a value come last."""
    ascending: bool = False
    status: Literal["failed", "missing"] | None = None
    """Only the workloads with such a result, of any metric."""

    def execute(self, database: Database) -> RunContents:
        selected = select(database, self.selection)
        (run,) = selected.runs
        with database.reading() as connection:
            entry = require_run(connection, run.name)
            is_traced, withdrawals = has_profile(connection, entry), withdrawal_history(connection, entry)
            others = counterparts(connection, entry)
            infos = descriptions(connection, others)
        first, sort = (name and require_name("metric", name, run.info.metrics) for name in (self.first, self.sort))
        names = sorted(run.info.metrics, key=lambda name: (name != first, name.casefold() not in TIMING_METRICS))
        medians = {name: reduce_metric(run, name).values for name in names[:_METRIC_COLUMNS]}
        rows = np.arange(len(run.workloads))
        if self.status:
            rows = np.unique(run.results["workload"][run.results["status"] == self.status])
        if sort:
            values = reduce_metric(run, sort).values[rows]
            rows = rows[np.argsort(values if self.ascending else -values, kind="stable")]
        count, rows = len(rows), rows[self.skip : self.skip + self.limit]
        workloads = [
            WorkloadValues(workload=label, key=key, values={name: finite(own[row]) for name, own in medians.items()})
            for row, label, key in zip(rows, run.labels(rows), run.keys(rows), strict=True)
        ]
        return RunContents(
            run=entry,
            info=run.info,
            selected=count,
            workloads=workloads,
            is_traced=is_traced,
            swept=swept_clocks(run),
            counterparts=[other for other, info in zip(others, infos, strict=True) if _kinds(info) & _kinds(run.info)],
            withdrawals=withdrawals,
            warnings=selected.warnings,
        )


def _kinds(run: RunInfo) -> set[str]:
    """Its metrics, with cycles and time as one."""
    return {"time" if name == "cycles" else name.casefold() for name in run.metrics}


def descriptions(connection: DuckDBPyConnection, runs: Sequence[RunEntry]) -> list[RunInfo]:
    """Everything about some runs but their rows."""
    rows = connection.execute("SELECT id, info FROM store.runs WHERE id IN ?", [[run.id for run in runs]])
    documents = dict(rows.fetchall())
    return [RunInfo.model_validate_json(documents[run.id]) for run in runs]
