"""The status of each design over a period: where it stands, what happened, and what nobody has checked."""

from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from duckdb import DuckDBPyConnection

from silcorr.baselines import store
from silcorr.baselines.gate.policy import GatePolicy
from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.nights import Night, RunLabel
from silcorr.baselines.status.overview import DesignStanding, overview
from silcorr.baselines.subsets.store import full_runs
from silcorr.baselines.worklist.results import OUTSTANDING, FollowedGap, GapStatus
from silcorr.baselines.worklist.store import load_gaps, visits, worklists
from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import Moment
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.store.catalogue import entries
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.withdrawals import Withdrawals

Health = Literal["failing", "worse", "in doubt", "not checked", "stale", "unproven", "partly checked", "passing"]
"""The worst first."""
_FRESH = timedelta(days=7)
"""A gate on older runs is stale, however long the period is."""


class OpenGap(Record):
    """An open or reopened gap of the worklist, in brief."""

    id: str
    rule: str
    title: str
    status: GapStatus
    metric: str
    pairs: int | None
    bias: float | None
    recoverable: float | None
    owner: str | None
    ticket: str | None


class DesignStatus(DesignStanding):
    """A standing, with what happened in the period."""

    state: Health
    """docs/status.md says what each means."""
    worse: dict[str, float]
    """The `changes` that are rises beyond the gate's threshold and its noise, whatever was pinned or waived."""
    failures: list[str]
    """What the standing gate failed on."""
    nights_gated: int
    nights_failed: int
    pins: int
    """How often the baseline was moved in the period. Each move accepts the errors of its day."""
    gaps: list[OpenGap]
    gaps_opened: list[str]
    """Ids, as in `gaps_closed`. A gap that was reopened counts as opened."""
    gaps_closed: list[str]
    accepted_gaps: int
    withdrawn_runs: dict[str, str]
    """Those under its score, its gate, its baseline or its gaps, with their reasons."""
    unchecked: list[str]


class Status(Result):
    """The designs from `since` to `at`: by state, then by the rise in error, then by score."""

    since: Moment
    at: Moment
    designs: list[DesignStatus]


def status(database: Database, matching: Matching, since: datetime, policy: GatePolicy) -> Status:
    """A night belongs to the period by its runs' time, and a pin or a gap's change by when it was recorded."""
    standings, now = overview(database, matching, since).designs, datetime.now(UTC)
    with database.reading() as connection:
        period = _Period(connection, since, max(since, now - _FRESH), policy)
        designs = sorted(map(period.of, standings), key=_gravity)
        retired = store.current_pins(connection, retired=True)
        every_gap = load_gaps(connection, brief=True)
        stored = connection.execute("SELECT DISTINCT design FROM store.run_states WHERE design IS NOT NULL ORDER BY 1")
        gone = [design for (design,) in stored.fetchall() if all(design != row.design for row in designs)]
    warnings = [f"Not reported, since all of their runs are withdrawn: {listed(gone, 20)}."] if gone else []
    warnings += [
        f"Baseline {pin.name!r} is not reported, since {pin.retired.author} retired it: {pin.retired.reason}"
        for pin in retired
        if pin.retired and pin.retired.at > since
    ]
    shown = {gap.id for row in designs for gap in row.gaps}
    if others := [gap.id for gap in every_gap if gap.status in OUTSTANDING and gap.id not in shown]:
        warnings.append(f"Open gaps that were measured for none of these baselines: {listed(others, 20)}.")
    return Status(since=since, at=now, designs=designs, warnings=warnings)


def _gravity(row: DesignStatus) -> tuple[int, float]:
    return get_args(Health).index(row.state), -max(row.worse.values(), default=0)


class _Period:
    """What is recorded of all designs. A gate counts only if its runs are newer than `fresh_from`."""

    def __init__(
        self, connection: DuckDBPyConnection, since: datetime, fresh_from: datetime, policy: GatePolicy
    ) -> None:
        self._connection, self._since, self._fresh_from = connection, since, fresh_from
        self._policy, self._nights = policy, store.list_nights(connection)
        self._withdrawals = Withdrawals(connection)

    def of(self, row: DesignStanding) -> DesignStatus:
        own = [night for night in self._nights if row.baseline and night.baseline == row.baseline.name]
        if not any(night.at > self._since for night in own):  # then nothing is known of a change
            row = row.model_copy(update={"change": None, "changes": {}, "change_from": None})
        gaps = [gap for each in row.worklists for gap in load_gaps(self._connection, worklist=each, brief=True)]
        gates = [night for night in own if night.kind == "gate" and night.at > self._since and not night.withdrawn]
        verdict = store.load_verdict(self._connection, row.gate.id) if row.gate else None
        withdrawn = self._withdrawals.under(filter(None, [row.predicted, row.measured]))
        for each in (row.baseline, row.gate, *gaps):
            withdrawn |= each.withdrawn_runs if each else {}
        is_stale = bool(row.gate and row.gate.at <= self._fresh_from)
        unchecked = list(self._unchecked(row, verdict, is_stale=is_stale))
        worse, outcome = self._worse(row, verdict), row.gate.verdict if row.gate and not row.gate.withdrawn else None
        holds: dict[Health, object] = {
            "failing": outcome == "fail",
            "worse": worse,
            "in doubt": withdrawn,
            "not checked": not row.gate,
            "stale": is_stale,
            "unproven": outcome == "unproven",
            "partly checked": unchecked,
        }
        history = store.pins(self._connection, row.baseline.name) if row.baseline else []
        return DesignStatus(
            **dict(row),
            state=next((state for state in get_args(Health) if holds.get(state)), "passing"),
            worse=worse,
            failures=[each.message for each in verdict.findings if each.severity == "fail"] if verdict else [],
            nights_gated=len(_pairs(gates)),
            nights_failed=len(_pairs([night for night in gates if night.verdict == "fail"])),
            pins=sum(pin.number > 1 and pin.pinned_at > self._since for pin in history),
            gaps=[OpenGap(**g.model_dump(include={*OpenGap.model_fields})) for g in gaps if g.status in OUTSTANDING],
            gaps_opened=_moved(gaps, ("opened", "reopened"), self._since),
            gaps_closed=_moved([gap for gap in gaps if gap.status == "closed"], ("closed",), self._since),
            accepted_gaps=sum(gap.status == "accepted" for gap in gaps),
            withdrawn_runs=withdrawn,
            unchecked=[*unchecked, *self._unfollowed(row, gaps)],
        )

    def _worse(self, row: DesignStanding, verdict: GateResult | None) -> dict[str, float]:
        noise = {each.metric: each.noise for each in (verdict.findings if verdict else ()) if each.rule == "mape_rise"}
        return {
            metric: change
            for metric, change in row.changes.items()
            if round(change, 9) > max(self._policy.thresholds(metric, Tolerance()).mape_rise, noise.get(metric) or 0)
        }

    def _unchecked(self, row: DesignStanding, verdict: GateResult | None, *, is_stale: bool) -> Iterator[str]:
        """What no gate vouches for."""
        if not row.baseline:
            yield "It has no baseline, so nothing follows its error or notices if that grows."
        elif not verdict:
            yield "No gate has been run against its baseline."
        else:
            yield from [f"No runs newer than {verdict.at:%Y-%m-%d} have been gated."] if is_stale else []
            yield from ["The baseline has been pinned again since its gate."] if row.repinned else []
            yield from _left_out(verdict)
            if row.lost and not any(metric.missing for metric in verdict.metrics.values()):
                yield f"{row.lost:,} of the workloads that it had before are no longer in its runs."
            seen = {run.name for night in self._nights for run in (night.predicted, night.measured)}
            seen |= full_runs(self._connection)
            newest = [name for run in (verdict.predicted, verdict.measured) for name in self._newest_like(run)]
            if ungated := [name for name in dict.fromkeys(newest) if name not in seen]:
                yield f"The newest results have not been gated: {listed(ungated)}."

    def _newest_like(self, run: RunLabel) -> Iterator[str]:
        """The newest run of its kind: of any revision, and of its own."""
        alike = "source = ? AND design IS NOT DISTINCT FROM ? AND model IS NOT DISTINCT FROM ?"
        condition = f"withdrawn IS NULL AND NOT corrected AND {alike} AND (? OR revision IS NOT DISTINCT FROM ?)"
        for is_any in (True, False):
            values = [run.source, run.design, run.model, is_any, run.revision]
            yield from (each.name for each in entries(self._connection, condition, values, last=1))

    def _unfollowed(self, row: DesignStanding, gaps: Sequence[FollowedGap]) -> Iterator[str]:
        """What the count of open gaps does not cover."""
        if row.open_gaps is None:
            yield "It has no worklist, so its gaps are not counted."
        for each in worklists(self._connection):
            if each.id in row.worklists:
                *_, last = visits(self._connection, each.id).values()
                if (last.predicted.name, last.measured.name) != (row.predicted, row.measured):
                    yield f"The gaps in {each.scope.metric} were last measured on other runs, {last}."
        if unmeasured := [gap.id for gap in gaps if gap.unmeasured]:
            yield f"The worklist's last update could not measure {listed(unmeasured)}."


def _left_out(verdict: GateResult) -> Iterator[str]:
    """What a gate's verdict does not cover."""
    if verdict.unchecked_metrics:
        yield f"The gate did not check {listed(verdict.unchecked_metrics)}."
    if verdict.where not in (None, verdict.baseline.where):
        yield f"The gate checked only the workloads where {verdict.where}."
    if missing := max((metric.missing for metric in verdict.metrics.values()), default=0):
        yield f"The gated runs lack {missing:,} of the baseline's workloads."
    yield from (finding.message for finding in verdict.doubts)
    if waived := [finding.title for finding in verdict.findings if finding.severity == "waived"]:
        yield f"A waiver excuses what the gate found in: {listed(waived)}."


def _pairs(nights: Sequence[Night]) -> set[tuple[str, str, datetime]]:
    """Runs that were gated twice are one night."""
    return {(night.predicted.name, night.measured.name, night.at) for night in nights}


def _moved(gaps: Sequence[FollowedGap], events: Container[str], since: datetime) -> list[str]:
    return [gap.id for gap in gaps if any(each.event in events and each.at > since for each in gap.history)]
