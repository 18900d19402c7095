"""A recorded night, and the workloads of a gate."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from silcorr.baselines import store
from silcorr.baselines.gate.results import GateResult, WorkloadChange
from silcorr.baselines.nights import Night, Pin
from silcorr.baselines.snapshots import Layout, Snapshot
from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.records import Result, finite
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.store.database import Database
from silcorr.operations.browsing.paged import Paged
from silcorr.seam.requests import Request


class ShownNight(Result):
    """A recorded night, and where its baseline stands now."""

    night: Night
    pin: Pin


class ShowNight(Request[ShownNight]):
    """Give a recorded pin or gate in brief."""

    operation = "night-show"
    id: int

    def execute(self, database: Database) -> ShownNight:
        with database.reading() as connection:
            if not 0 < self.id <= max((night.id for night in store.list_nights(connection, last=1)), default=0):
                raise NotFoundError(f"No night is recorded under the number {self.id}.")
            night = store.load_night(connection, self.id)
            return ShownNight(night=night, pin=store.pins(connection, night.baseline, last=1)[0])


class GateWorkloads(Result):
    """Some of a gate's workloads, each with its error in the baseline and in the gated runs."""

    total: int
    keys: list[dict[str, str]]
    changes: list[WorkloadChange]


class ListGateWorkloads(Request[GateWorkloads], Paged):
    """List the workloads that a recorded gate shares with its baseline, lacks, or adds. The worst come first."""

    operation = "gate-workloads"
    id: int = Field(ge=1, le=2**31)
    metric: str
    status: Literal["common", "missing", "added"]
    finding: int | None = None
    """In their place, those that one finding names. Findings count from 1, and the improvements follow them."""
    matching: Matching = Matching()

    def execute(self, database: Database) -> GateWorkloads:
        with database.reading() as connection:
            verdict = store.load_verdict(connection, self.id)
            pins = store.list_nights(connection, baseline=verdict.baseline.name, kind="pin")
            nights = [[pin for pin in pins if pin.id < self.id][-1], store.load_night(connection, self.id)]
            metric = require_name("metric of this gate", self.metric, [*verdict.metrics, *_metrics_found(verdict)])
            snapshots = [own.get(metric) for _, own in store.with_snapshots(connection, nights, [metric])]
        recorded = _RecordedPairs(snapshots, self.matching)
        finding = None if self.finding is None else verdict.finding(self.finding)
        labels = finding.workloads if finding else recorded.of_status(self.status, verdict, metric)
        stated = {change.workload: change for change in finding.changes} if finding else {}
        shown = labels[self.skip : self.skip + self.limit]
        changes = [stated.get(label) or recorded.change(label) for label in shown]
        return GateWorkloads(total=len(labels), keys=recorded.keys(shown), changes=changes)


def _metrics_found(verdict: GateResult) -> list[str]:
    """A finding may be of a counter that the baseline could not hold."""
    return [finding.metric for finding in verdict.findings if finding.metric]


class _RecordedPairs:
    """The errors of a pin's pairs and of a gate's, by their labels."""

    def __init__(self, snapshots: Sequence[Snapshot | None], matching: Matching) -> None:
        held = [each for each in snapshots if each]
        layout = Layout.of((each.key_set for each in held), matching) if held else Layout({}, 0)
        ids = np.arange(layout.count)
        self._before, self._after = (
            percent_errors(*layout.values(each, ids)) if each else np.full(layout.count, np.nan) for each in snapshots
        )
        self._labels = np.empty(layout.count, dtype=object)
        self._runs = [(each.key_set.as_run(), layout.ids[each.key_set.digest]) for each in held]
        self._ids: dict[str, int] = {}
        for run, own in self._runs:  # the gate's spelling of a workload wins
            self._labels[own] = labels = run.labels(np.arange(len(own)))
            self._ids |= zip(labels, own.tolist(), strict=True)

    def of_status(self, status: str, verdict: GateResult, metric: str) -> list[str]:
        """The labels of those that the verdict counted so.

        A night's record also lacks what a subset leaves out and the groups that lost a member, which are not missing.
        """
        findings = (each for each in verdict.findings if (each.rule, each.metric) == ("missing", metric))
        lost = [label for finding in findings for label in finding.workloads]
        if status == "missing":
            return lost
        was, is_now = ~np.isnan(self._before), ~np.isnan(self._after)
        change = verdict.metrics[require_name("metric of this gate", metric, verdict.metrics)]
        if change.estimate:
            is_now |= self._marked(change.incomplete) & ~self._marked(lost)
        else:
            is_now |= was & ~self._marked(lost)
        chosen = np.flatnonzero(is_now & (was if status == "common" else ~was))
        growth = np.abs(np.nan_to_num(self._after)) - np.abs(np.nan_to_num(self._before))
        return list(self._labels[chosen[np.argsort(-growth[chosen], kind="stable")]])

    def change(self, label: str) -> WorkloadChange:
        """A member of a group has no recorded error."""
        at = self._ids.get(label)
        before, after = (None if at is None else finite(errors[at]) for errors in (self._before, self._after))
        return WorkloadChange(workload=label, before=before, after=after)

    def keys(self, labels: Sequence[str]) -> list[dict[str, str]]:
        """Empty for a workload that is in neither record."""
        wanted, found = self._marked(labels), dict[int | None, dict[str, str]]()
        for run, own in self._runs:
            rows = np.flatnonzero(wanted[own])
            found |= zip(own[rows].tolist(), run.keys(rows), strict=True)
        return [found.get(self._ids.get(label), {}) for label in labels]

    def _marked(self, labels: Sequence[str]) -> Mask:
        return np.isin(np.arange(len(self._labels)), [self._ids[label] for label in labels if label in self._ids])
