"""The gate's part in the worklist: it updates it with each night that it records, and may fail on a reopened gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from silcorr.baselines.gate.policy import GatePolicy
from silcorr.baselines.gate.results import Check, Finding
from silcorr.baselines.nights import Pin
from silcorr.baselines.store import baseline_names, pins
from silcorr.baselines.worklist import store
from silcorr.baselines.worklist.results import FollowedGap, GapMove, WorklistScope
from silcorr.baselines.worklist.searching import RunSearch
from silcorr.baselines.worklist.updating import foresee, is_new, recalled, record_search, visit_of
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.data.errors import SilcorrError, listed, quoted
from silcorr.correlate.data.messages import command
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import RunEntry
from silcorr.correlate.store.database import Database

_NOT_CHECKED = "Reopened gaps were not checked, since this baseline has no worklist that is older than these runs."


@dataclass
class WorklistOutcome:
    """What a gate's new runs mean for the worklists."""

    searches: list[RunSearch] = field(default_factory=list)
    """Those to record."""
    selection: Selection | None = None
    reopened: dict[str, list[FollowedGap]] = field(default_factory=dict)
    """For each metric whose worklist the policy asks to check."""
    warnings: list[str] = field(default_factory=list)

    def record(self, connection: DuckDBPyConnection, findings: Sequence[Finding]) -> tuple[list[GapMove], list[str]]:
        """Update the worklists, and say what changed. A group that has lost its faulty member would pass for mended."""
        lacking = {each.metric for each in findings if (each.rule, each.severity) == ("missing_members", "fail")}
        skipped = [search.scope.metric for search in self.searches if search.scope.metric in lacking]
        updates = [
            record_search(connection, each, self.selection)
            for each in self.searches
            if each.scope.metric not in skipped
        ]
        doubts = [f"The worklist of {metric} was not updated, since some groups lack members." for metric in skipped]
        doubts += [warning for update in updates if update.recorded for warning in update.warnings]
        return [move for update in updates for move in update.changes], doubts


def has_a_part(connection: DuckDBPyConnection, policy: GatePolicy) -> bool:
    """Whether a worklist is kept or asked for. If not, the gate need not look ahead."""
    return policy.fail_on_reopened or isinstance(policy.worklist, list) or bool(store.worklists(connection))


def look_ahead(
    database: Database,
    pin: Pin,
    selection: Selection,
    runs: Sequence[Run],
    entries: Sequence[RunEntry | None],
    policy: GatePolicy,
    *,
    will_record: bool,
) -> WorklistOutcome:
    """Search the gated metrics that have a worklist.

    The gate's own rules report runs that do not pair, so here nothing that the user can put right is an error.
    """
    tonight = WorklistOutcome(selection=selection)
    checks, updates = policy.fail_on_reopened, will_record and bool(policy.worklist)
    if not (checks or updates):
        return tonight
    design, source = runs[1].info.design or runs[0].info.design or pin.design, entries[1].source if entries[1] else None
    whole = selection.model_copy(update={"where": pin.where})
    gated = [name for name in pin.metrics if find_name(name, selection.metrics or [name])]
    scopes = [WorklistScope.of(runs[0].info, name, whole, design, source) for name in gated]
    with database.reading() as connection:
        kept = list(_kept(connection, pin, scopes, policy, tonight.warnings)) if pin.rolls_up_as(selection) else []
    for scope, known in kept:
        if not (known or updates):
            continue
        visit, gaps, search = visit_of(runs, entries), None, None
        with database.reading() as connection:
            is_unseen = not known or is_new(connection, known, visit)
        if is_unseen:
            try:
                search = RunSearch.of(selection.among(runs), scope, visit, _options(known, selection))
            except SilcorrError as error:
                tonight.warnings.append(f"The worklist of {scope.metric} could not be updated. {error.message}")
        tonight.searches += [search] if search and updates else []
        if checks and known:
            with database.reading() as connection:
                gaps = foresee(connection, known, search) if search else recalled(connection, known, visit)
        if gaps is not None:
            counted = [gap for gap in gaps if selection.where == pin.where or not gap.unmeasured]
            tonight.reopened[scope.metric] = [gap for gap in counted if gap.status == "reopened"]
    tonight.warnings += [_NOT_CHECKED] if checks and not (tonight.reopened or tonight.searches) else []
    return tonight


def _kept(
    connection: DuckDBPyConnection, pin: Pin, scopes: Sequence[WorklistScope], policy: GatePolicy, warnings: list[str]
) -> Iterator[tuple[WorklistScope, store.StoredList | None]]:
    """The worklists that this baseline's gate keeps. One that it is to start comes with None."""
    named = policy.worklist if isinstance(policy.worklist, list) else None
    if unknown := [name for name in named or () if name not in baseline_names(connection)]:
        warnings.append(f"The policy's worklist names {listed(unknown)}, but there is no such baseline.")
    if named is not None and pin.name not in named:
        return
    worklists = store.worklists(connection)
    remedy = "In silcorr.toml, list the baselines that keep worklists: [gate] worklist = [NAME, ...]."
    for scope in scopes:
        is_leading = scope.metric == next(iter(pin.metrics))
        if known := store.among(worklists, scope):
            if (keeper := _keeper(connection, known, named)) in (None, pin.name):
                yield scope, known
            else:
                warnings.append(f"The worklist of {scope.metric} follows the baseline {keeper!r}, not this. {remedy}")
        elif is_leading and (named or policy.fail_on_reopened):
            yield scope, None
        elif is_leading and (unlike := store.nearest(worklists, scope)):
            warnings.append(f"The worklist was not updated, since it has another {listed(unlike)}. {remedy}")


def _keeper(connection: DuckDBPyConnection, known: store.StoredList, named: Sequence[str] | None) -> str | None:
    """The oldest baseline in use that the worklist suits. Two would close and reopen a gap by turns."""
    query = (
        "SELECT baseline FROM store.nights WHERE coalesce(baseline IN $1::VARCHAR[], true) GROUP BY 1 ORDER BY min(id)"
    )
    for (name,) in connection.execute(query, [named]).fetchall():
        (pin,) = pins(connection, name, last=1)
        metric = find_name(known.scope.metric, pin.metrics)
        if metric and not pin.retired and known.scope.could_be(WorklistScope.of_pin(pin, metric)):
            return str(name)
    return None


def _options(known: store.StoredList | None, selection: Selection) -> GapOptions:
    """Those of the worklist's last search, with the features that the settings derive today."""
    options = known.options if known else GapOptions()
    features = options.features.model_copy(update={"derived": options.features.derived | selection.derived})
    return options.model_copy(update={"features": features})


def reopened_finding(check: Check, gaps: Sequence[FollowedGap]) -> Finding | None:
    """The failure for the reopened gaps of one metric."""

    def described(gap: FollowedGap) -> str:
        size = "not measured in these runs" if gap.unmeasured or gap.size is None else f"{gap.size:.1f}%"
        return f"{gap.id}, {quoted(gap.title)} ({size}{f', owned by {gap.owner}' if gap.owner else ''})"

    if not gaps:
        return None
    return Finding(
        **dict(check),
        severity="fail",
        message=(
            f"Reopened: {listed([described(gap) for gap in gaps])}. A new pin does not close a gap: mend it, or run "
            f"`{command('worklist accept', gaps[0].id, '--reason', 'TEXT')}`."
        ),
        gaps=[gap.id for gap in gaps],
    )
