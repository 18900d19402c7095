"""Updates a worklist: searches new runs, measures the known gaps on them, and records what became of each."""

from collections.abc import Container, Sequence
from datetime import UTC, datetime
from typing import Protocol

from duckdb import DuckDBPyConnection

from silcorr.baselines.worklist import store
from silcorr.baselines.worklist.reconciling import ListedGap, Sighting
from silcorr.baselines.worklist.results import (
    FollowedGap,
    GapEvent,
    GapFigures,
    GapMove,
    UpdatedWorklist,
    WorklistScope,
)
from silcorr.baselines.worklist.searching import RunSearch
from silcorr.baselines.worklist.visits import Visit, VisitedRun
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import RunEntry, require_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.correlate.store.withdrawals import Withdrawals

_MOVES = ("opened", "closed", "reopened", "redrawn", "restored")


class Survey(Protocol):
    """What can update a worklist: a search of two runs, or of two traces."""

    @property
    def scope(self) -> WorklistScope: ...

    @property
    def visit(self) -> Visit: ...

    @property
    def options(self) -> GapOptions: ...

    @property
    def too_few(self) -> bool:
        """Whether nothing could have been found."""

    def sightings(self, connection: DuckDBPyConnection, known: Sequence[ListedGap], /) -> list[Sighting]:
        """What it shows of each known gap, and then the new ones."""

    def keep(self, connection: DuckDBPyConnection) -> None:
        """Store whatever its outlines refer to."""


def update_worklist(database: Database, selection: Selection, options: GapOptions, *, newest: bool) -> UpdatedWorklist:
    """Update the worklist of the selection's runs and metric, or start it."""
    with database.reading() as connection:
        entries = [None if isinstance(run, Run) else require_run(connection, run) for run in selection.runs]
    named = (entry.name if entry else run for run, entry in zip(selection.runs, entries, strict=True))
    runs, warnings = load_runs(database, *named)
    selected = selection.among(runs, warnings)
    pairs, design = selected.pairs(), runs[1].info.design or runs[0].info.design
    scope = WorklistScope.of(runs[0].info, pairs.metric, selection, design, entries[1].source if entries[1] else None)
    search = RunSearch.of(selected, scope, visit_of(runs, entries), options)
    with database.writing() as connection:
        result = record_search(connection, search, selection, newest=newest)
    doubts = store.gaps_in_doubt(result.gaps)
    return result.warned([*selected.warnings, *pairs.warnings, *search.found.warnings, *doubts])


def visit_of(runs: Sequence[Run], entries: Sequence[RunEntry | None]) -> Visit:
    """The predictions and the measurements as a worklist remembers them."""
    predicted, measured = map(VisitedRun.of, runs, entries)
    return Visit(predicted=predicted, measured=measured)


def record_search(
    connection: DuckDBPyConnection, search: Survey, selection: Selection | None = None, *, newest: bool = False
) -> UpdatedWorklist:
    """Set a search against its worklist as that is now, so that two writers cannot both open one gap."""
    known = store.among(store.worklists(connection), search.scope)
    if search.too_few:
        gaps = store.load_gaps(connection, worklist=known.id) if known else []
        warning = f"The worklist of {search.scope.metric} was not updated, since there are too few pairs to search."
        return UpdatedWorklist(
            gaps=gaps, scope=search.scope, changes=[], recorded=False, too_few=True, warnings=[warning]
        )
    visits, doubted = _visits(connection, known)
    sound = [visit for number, visit in visits.items() if number not in doubted]
    if known and not newest and search.visit.is_older(sound):
        warning = (
            f"The worklist is left as it is, since its last update, {sound[-1]}, is newer than {search.visit}. If "
            f"these runs are current again, as after a revert, add {flag('--newest')} to "
            f"`{command('worklist update')}`."
        )
        return _updated(connection, known, [], [warning], recorded=False)
    warnings = [] if known else _of_new_list(connection, search.scope)
    worklist = store.save_worklist(connection, known, search.scope, search.options)
    is_repeat = bool(visits) and visits[max(visits)] == search.visit
    update = max(visits) if is_repeat else store.add_visit(connection, worklist.id, search.visit, selection)
    before, sightings = _sighted(connection, search, worklist, doubted)
    moves = []
    # Runs that were measured before say nothing new of the known gaps, but another search may add to them.
    for gap in (gap for gap in sightings if not (gap.known and is_repeat)):
        number, event = _record(
            connection, search, worklist.id, update, gap, before[gap.known.number] if gap.known else None
        )
        if event in _MOVES:
            moves.append(
                GapMove(id=store.gap_id(number), event=event, rule=gap.outline.rule, metric=search.scope.metric)
            )
    return _updated(connection, worklist, moves, warnings, recorded=not is_repeat)


def is_new(connection: DuckDBPyConnection, known: store.StoredList, visit: Visit) -> bool:
    """Whether two runs are neither those of the last update nor older."""
    visits, doubted = _visits(connection, known)
    sound = [each for number, each in visits.items() if number not in doubted]
    return visits[max(visits)] != visit and not visit.is_older(sound)


def foresee(connection: DuckDBPyConnection, known: store.StoredList, search: RunSearch) -> list[FollowedGap]:
    """The known gaps as a search of new runs would leave them."""
    before, sightings = _sighted(connection, search, known, _visits(connection, known)[1])
    return [
        before[gap.known.number].model_copy(update={**dict(gap.figures), "status": gap.status, "unmeasured": gap.doubt})
        for gap in sightings
        if gap.known
    ]


def recalled(connection: DuckDBPyConnection, known: store.StoredList, visit: Visit) -> list[FollowedGap] | None:
    """The gaps without a search: as these runs left them, or for new runs as they stand. None for other old runs."""
    gaps, visits = store.load_gaps(connection, worklist=known.id), store.visits(connection, known.id)
    if is_new(connection, known, visit):
        return [gap.model_copy(update={"unmeasured": "These runs could not be searched."}) for gap in gaps]
    update = max((number for number, each in visits.items() if each == visit), default=None)
    if update is None:
        return None
    return gaps if update == max(visits) else [_as_of(gap, update) for gap in gaps]


def _as_of(gap: FollowedGap, update: int) -> FollowedGap:
    """A gap as an earlier update left it, unless it has been accepted since."""
    event = next((event for event in gap.history if event.update == update), None)
    if event is None or gap.status == "accepted":
        return gap if event else gap.model_copy(update={"status": "closed"})
    figures = {name: getattr(event, name) for name in (*GapFigures.model_fields, "status")}
    return gap.model_copy(update={**figures, "unmeasured": event.text if event.event == "unmeasured" else None})


def _visits(connection: DuckDBPyConnection, known: store.StoredList | None) -> tuple[dict[int, Visit], set[int]]:
    """A worklist's updates, and the numbers of those that rest on withdrawn runs."""
    visits, withdrawals = store.visits(connection, known.id) if known else {}, Withdrawals(connection)
    return visits, {number for number, visit in visits.items() if withdrawals.under(visit.stored_names)}


def _of_new_list(connection: DuckDBPyConnection, scope: WorklistScope) -> list[str]:
    """A warning, if the user may have meant to update a worklist that is there."""
    nearest = store.nearest(store.worklists(connection), scope)
    return [f"This starts another worklist, since the nearest one has another {listed(nearest)}."] if nearest else []


def _sighted(
    connection: DuckDBPyConnection, search: Survey, worklist: store.StoredList, doubted: Container[int | None]
) -> tuple[dict[int, FollowedGap], list[Sighting]]:
    """The known gaps by their numbers, and what the search shows of them and of new ones."""
    before = {store.gap_number(gap.id): gap for gap in store.load_gaps(connection, worklist=worklist.id)}
    outlines = store.outlines(connection, worklist.id)
    known = [ListedGap.after(number, outline, before[number].history, doubted) for number, outline in outlines.items()]
    return before, search.sightings(connection, known)


def _record(
    connection: DuckDBPyConnection, search: Survey, worklist: int, update: int, gap: Sighting, was: FollowedGap | None
) -> tuple[int, str]:
    """Store what became of a gap, and return its number and the event."""
    if gap.known and gap.outline == gap.known.outline:
        number = gap.known.number
    else:
        search.keep(connection)
        number = store.add_outline(connection, worklist, gap.known.number if gap.known else None, gap.outline)
    event, text = _event(gap, was)
    entry = GapEvent(
        **dict(gap.figures),
        at=datetime.now(UTC),
        event=event,
        status=gap.status,
        owner=was.owner if was else None,
        ticket=was.ticket if was else None,
        author=current_user(),
        text=text,
        update=update,
    )
    store.add_event(connection, number, entry, gap.advice)
    return number, event


def _event(gap: Sighting, was: FollowedGap | None) -> tuple[str, str | None]:
    if not (was and gap.known):
        return "opened", None
    if gap.doubt:
        return "unmeasured", gap.doubt
    redrawn = f"Its rule was: {was.rule}" if gap.outline.rule != was.rule else None
    if gap.status == was.status:
        return ("redrawn", redrawn) if redrawn else ("measured", None)
    if gap.status == "reopened" and was.status == "accepted":
        return (
            "reopened",
            f"It has grown well beyond the {gap.known.mark.value:.1f}% that was accepted. {redrawn or ''}".strip(),
        )
    if gap.status in ("closed", "reopened"):
        return gap.status, redrawn
    return "restored", f"It is {gap.status} again, since the runs that made it {was.status} are withdrawn."


def _updated(
    connection: DuckDBPyConnection,
    known: store.StoredList,
    moves: list[GapMove],
    warnings: list[str],
    *,
    recorded: bool,
) -> UpdatedWorklist:
    gaps = store.load_gaps(connection, worklist=known.id)
    unmeasured = [gap.id for gap in gaps if gap.unmeasured]
    doubts = [f"These runs could not judge {listed(unmeasured, 20)}, so no status changed there."] if unmeasured else []
    warnings = [*warnings, *(doubts if recorded else [])]
    return UpdatedWorklist(gaps=gaps, scope=known.scope, changes=moves, recorded=recorded, warnings=warnings)
