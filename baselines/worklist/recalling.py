"""What it takes to find a followed gap's workloads again."""

from duckdb import DuckDBPyConnection

from silcorr.baselines.store import current_pins
from silcorr.baselines.worklist.results import WorklistScope
from silcorr.baselines.worklist.store import gap_number, require_gap
from silcorr.correlate.analysis.gaps.outlines import Outline
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.selection import Selection


def require_outline(connection: DuckDBPyConnection, given: str) -> Outline:
    """The outline in force of the gap with that id."""
    query = "SELECT arg_max(document, id) FROM store.gap_outlines WHERE gap = ?"
    ((document,),) = connection.execute(query, [gap_number(require_gap(connection, given).id)]).fetchall()
    return Outline.model_validate_json(document)


def selection_of(connection: DuckDBPyConnection, given: str) -> Selection:
    """That of the update which last measured a gap.

    An older update recorded none. Then it is that of a baseline that keeps the worklist, or what its scope states.
    """
    gap = require_gap(connection, given)
    update = [event.update for event in gap.history if event.update and event.size is not None][-1]
    query = "SELECT document -> 'selection' FROM store.worklist_updates WHERE id = ?"
    ((document,),) = connection.execute(query, [update]).fetchall()
    if document:
        return Selection.model_validate_json(document)
    scope = gap.scope
    pins = (pin for pin in current_pins(connection) if scope.could_be(WorklistScope.of_pin(pin, scope.metric)))
    stated = scope.model_dump(include={"where", "rollup", "weight", "times"})
    return next((pin.selection(Selection()) for pin in pins), Selection(**stated, matching=Matching(on=scope.on)))
