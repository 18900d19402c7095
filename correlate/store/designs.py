"""The designs that the stored runs describe."""

from duckdb import DuckDBPyConnection

from silcorr.correlate.store.catalogue import RunEntry, entries

_IN_USE = "withdrawn IS NULL AND NOT corrected AND design IS NOT DISTINCT FROM ?"
_KINDS = 3


def list_designs(connection: DuckDBPyConnection) -> list[str | None]:
    """The designs of the runs that are not withdrawn, newest first. The runs that state none count as one: None."""
    query = "SELECT design FROM store.run_states WHERE withdrawn IS NULL GROUP BY 1 ORDER BY max(made_at) DESC, 1"
    return [design for (design,) in connection.execute(query).fetchall()]


def latest_pairs(connection: DuckDBPyConnection, design: str | None) -> list[tuple[RunEntry, RunEntry]]:
    """A design's newest predictions and measurements, of one revision wherever both state theirs. The best is first.

    A design may have several kinds of workload, so each side offers its newest run for each list of key names.
    """
    return [
        (predicted, measured)
        for measured in _newest(connection, "source <> 'model'", [design])
        for predicted in _newest(
            connection, "source = 'model' AND coalesce(revision = ?, true)", [design, measured.revision]
        )
    ]


def counterparts(connection: DuckDBPyConnection, run: RunEntry) -> list[RunEntry]:
    """The newest run of each other source that is of a run's design and revision, and has its key's names."""
    query = f"""
        WITH keys AS (SELECT id, list_sort(lower(info ->> 'key')::JSON::VARCHAR[]) AS names FROM store.runs)
        SELECT id FROM store.run_states JOIN keys USING (id)
        WHERE {_IN_USE} AND source <> ? AND coalesce(revision = ?, true)
            AND names = (SELECT names FROM keys WHERE id = ?)
        QUALIFY row_number() OVER (PARTITION BY source ORDER BY made_at DESC, id DESC) = 1
    """
    found = connection.execute(query, [run.design, run.source, run.revision, run.id]).fetchall()
    return entries(connection, "list_contains(?, id)", [[own for (own,) in found]])[::-1]


def _newest(connection: DuckDBPyConnection, condition: str, values: list[str | None]) -> list[RunEntry]:
    """Runs of intervals come last: a timeline compares them, and their pairs say little."""
    keys = "SELECT id, lower(json_extract(info, 'key')::VARCHAR) AS names FROM store.runs"
    query = f"""
        SELECT id FROM store.run_states JOIN ({keys}) USING (id) WHERE {_IN_USE} AND {condition}
        QUALIFY row_number() OVER (PARTITION BY names ORDER BY made_at DESC, id DESC) = 1
        ORDER BY contains(names, '"interval"'), made_at DESC, id DESC LIMIT {_KINDS}
    """
    return [entries(connection, "id = ?", [own])[0] for (own,) in connection.execute(query, values).fetchall()]
