"""What it takes to find a followed gap's workloads again."""

from duckdb import DuckDBPyConnection

from silcorr.baselines.worklist.store import gap_number, require_gap
from silcorr.correlate.analysis.gaps.outlines import Outline


def require_outline(connection: DuckDBPyConnection, given: str) -> Outline:
    """The outline in force of the gap with that id."""
    query = "SELECT arg_max(document, id) FROM store.gap_outlines WHERE gap = ?"
    ((document,),) = connection.execute(query, [gap_number(require_gap(connection, given).id)]).fetchall()
    return Outline.model_validate_json(document)
