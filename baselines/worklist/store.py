"""Stores and loads worklists. A gap's state is what its events leave."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from silcorr.baselines.worklist.results import (
    FollowedGap,
    GapAdvice,
    GapEvent,
    GapFigures,
    WorklistScope,
)
from silcorr.baselines.worklist.visits import Visit
from silcorr.correlate.analysis.gaps.outlines import Outline
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import NotFoundError, quoted
from silcorr.correlate.data.messages import command
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.rows import insert, next_number
from silcorr.correlate.store.withdrawals import Withdrawals

_ORDER = ("reopened", "open", "accepted", "closed")
_CHOSEN = "gap IN (SELECT gap FROM store.gap_outlines WHERE coalesce(worklist = $1, true) AND coalesce(gap = $2, true))"


@dataclass(frozen=True)
class StoredList:
    """One worklist, and the options of its latest search."""

    id: int
    scope: WorklistScope
    options: GapOptions


def worklists(connection: DuckDBPyConnection) -> list[StoredList]:
    """Every worklist, oldest first."""
    return [
        StoredList(number, WorklistScope.model_validate_json(scope), GapOptions.model_validate_json(options))
        for number, scope, options in connection.execute("FROM store.worklists ORDER BY id").fetchall()
    ]


def among(stored: Sequence[StoredList], scope: WorklistScope) -> StoredList | None:
    """The worklist of that scope, or else the only one that it could be."""
    possible = [each for each in stored if each.scope.could_be(scope)]
    possible = [each for each in possible if not each.scope.unlike(scope)] or possible
    return possible[0] if len(possible) == 1 else None


def nearest(stored: Sequence[StoredList], scope: WorklistScope) -> list[str]:
    """In words, what differs between a scope and the nearest worklist of its design and metric, if there is one."""
    differences = [each.scope.unlike(scope) for each in stored]
    alike = [unlike for unlike in differences if not {"design", "metric", "traced"} & {*unlike}]
    words = {"where": "filter", "rollup": "roll-up", "times": "count of calls", "on": "key"}
    return [words.get(field, field) for field in min(alike, key=len, default=[])]


def save_worklist(
    connection: DuckDBPyConnection, known: StoredList | None, scope: WorklistScope, options: GapOptions
) -> StoredList:
    """Start a worklist, or note what a known one has learnt of its scope and options."""
    number, scope = (known.id, known.scope.completed(scope)) if known else (next_number(connection, "worklists"), scope)
    connection.execute("DELETE FROM store.worklists WHERE id = ?", [number])
    insert(connection, "worklists", number, scope.model_dump_json(), options.model_dump_json())
    return StoredList(number, scope, options)


def visits(connection: DuckDBPyConnection, worklist: int) -> dict[int, Visit]:
    """A worklist's updates by their numbers, oldest first."""
    visit = """json_merge_patch(document, '{"selection": null}')"""
    rows = connection.execute(
        f"SELECT id, {visit} FROM store.worklist_updates WHERE worklist = ? ORDER BY id", [worklist]
    )
    return {number: Visit.model_validate_json(document) for number, document in rows.fetchall()}


def add_visit(connection: DuckDBPyConnection, worklist: int, visit: Visit, selection: Selection | None) -> int:
    """Record an update with its selection, by which its gaps' pairs can be found again, and return its number."""
    chosen = selection and selection.model_dump(mode="json", exclude={"runs", "metrics"}, exclude_defaults=True)
    document = json.dumps(visit.model_dump(mode="json") | ({} if chosen is None else {"selection": chosen}))
    number = next_number(connection, "worklist_updates")
    insert(connection, "worklist_updates", number, worklist, document, current_user())
    return number


def outlines(connection: DuckDBPyConnection, worklist: int) -> dict[int, Outline]:
    """The outline in force of each gap of a worklist."""
    query = "SELECT gap, arg_max(document, id) FROM store.gap_outlines WHERE worklist = ? GROUP BY gap ORDER BY gap"
    return {gap: Outline.model_validate_json(text) for gap, text in connection.execute(query, [worklist]).fetchall()}


def add_outline(connection: DuckDBPyConnection, worklist: int, gap: int | None, outline: Outline) -> int:
    """Give a gap an outline, and return its number. With None it is a new gap."""
    gap = gap or next_number(connection, "gap_outlines", "gap")
    insert(
        connection, "gap_outlines", next_number(connection, "gap_outlines"), gap, worklist, outline.model_dump_json()
    )
    return gap


def add_event(connection: DuckDBPyConnection, gap: int, event: GapEvent, advice: GapAdvice | None = None) -> None:
    """Add to a gap's history."""
    documents = event.model_dump_json(exclude_none=True), advice and advice.model_dump_json()
    insert(connection, "gap_events", next_number(connection, "gap_events"), gap, *documents)


def gap_id(number: int) -> str:
    """What a gap is called. A tracker would take a bare number for one of its own."""
    return f"G{number}"


def gap_number(given: str) -> int:
    """The number in an id such as ``G7``, ``g7`` or ``7``."""
    if match := re.fullmatch(r"[Gg#]?([0-9]{1,9})", given.strip()):
        return int(match[1])
    raise NotFoundError(f"{quoted(given)} is not a gap's id, such as G7. `{command('worklist list')}` lists them.")


def require_gap(connection: DuckDBPyConnection, given: str) -> FollowedGap:
    """The gap with that id."""
    for gap in load_gaps(connection, gap=gap_number(given)):
        return gap
    raise NotFoundError(f"There is no gap {quoted(given)}. `{command('worklist list')}` lists them.")


def load_gaps(
    connection: DuckDBPyConnection, *, worklist: int | None = None, gap: int | None = None, brief: bool = False
) -> list[FollowedGap]:
    """The gaps, most pressing first. If `brief`, their histories lack the earlier updates that changed nothing."""
    query = f"""
        SELECT gap, document, CASE WHEN id = max(id) FILTER (advice IS NOT NULL) OVER (PARTITION BY gap) THEN advice END
        FROM store.gap_events WHERE {_CHOSEN}
        QUALIFY NOT $3 OR (document ->> 'event') NOT IN ('measured', 'unmeasured')
            OR id = max(id) OVER (PARTITION BY gap, document ->> 'event')
        ORDER BY id
    """
    histories = defaultdict(list)
    advice: dict[int, GapAdvice] = {}
    for number, document, advised in connection.execute(query, [worklist, gap, brief]).fetchall():
        histories[number].append(GapEvent.model_validate_json(document))
        advice |= {number: GapAdvice.model_validate_json(advised)} if advised else {}
    query = f"SELECT gap, worklist, arg_max(document, id) FROM store.gap_outlines WHERE {_CHOSEN} GROUP BY ALL"
    rows = sorted(connection.execute(query, [worklist, gap]).fetchall())
    scopes, withdrawals = {each.id: each.scope for each in worklists(connection)}, Withdrawals(connection)
    gaps = [
        _followed(
            number,
            Outline.model_validate_json(outline),
            scopes[owner],
            histories[number],
            advice.get(number),
            withdrawals,
        )
        for number, owner, outline in rows
    ]
    return sorted(gaps, key=lambda each: (_ORDER.index(each.status), -(each.recoverable or 0)))


def gaps_in_doubt(gaps: Sequence[FollowedGap]) -> list[str]:
    """A warning, if the figures of any of the gaps rest on withdrawn runs."""
    runs = {name: reason for gap in gaps for name, reason in gap.withdrawn_runs.items()}
    subject = f"The status of {', '.join(gap.id for gap in gaps if gap.withdrawn_runs)}"
    return [f"{text} Update the worklist with sound runs." for text in resting_on(subject, runs)]


def _followed(
    number: int,
    outline: Outline,
    scope: WorklistScope,
    history: list[GapEvent],
    advice: GapAdvice | None,
    withdrawals: Withdrawals,
) -> FollowedGap:
    last, updates = history[-1], [event for event in history if event.update]
    measured = [event for event in updates if event.size is not None][-1]
    reasons = [event.text for event in history if event.event == "accepted"]
    return FollowedGap(
        **{name: getattr(measured, name) for name in GapFigures.model_fields},
        id=gap_id(number),
        kind=outline.kind,
        rule=outline.rule,
        title=outline.title or outline.rule,
        status=last.status,
        owner=last.owner,
        ticket=last.ticket,
        reason=reasons[-1] if last.status == "accepted" else None,
        notes=[event.text or "" for event in history if event.event == "noted"],
        unmeasured=updates[-1].text if updates[-1].event == "unmeasured" else None,
        design=scope.design,
        metric=scope.metric,
        scope=scope,
        advice=advice,
        withdrawn_runs=withdrawals.under(filter(None, (measured.predicted, measured.measured))),
        history=history,
    )
