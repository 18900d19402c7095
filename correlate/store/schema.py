"""The schema's version, and the migrations that lead to it.

Each folder of `migrations/` is one version; its SQL files run in order of name. A released folder never changes.
"""

from pathlib import Path

from duckdb import CatalogException, DuckDBPyConnection

from silcorr.correlate.data.errors import StoreError
from silcorr.correlate.data.messages import flag

MIGRATIONS = Path(__file__).parent / "migrations"


def _steps() -> list[Path]:
    return sorted(MIGRATIONS.glob("[0-9]*"))


def latest_version() -> int:
    """The version that this code reads and writes."""
    return len(_steps())


def stored_version(connection: DuckDBPyConnection, path: object) -> int:
    """The file's version: 0 if it is empty. Another program's database, or a newer one, is refused."""
    try:
        ((version,),) = connection.execute("SELECT max(version) FROM store.schema_version").fetchall()
    except CatalogException:
        if not connection.execute("FROM duckdb_tables() WHERE NOT temporary").fetchall():
            return 0
        raise StoreError(
            f"{path} is a DuckDB file, but not silcorr's. Choose another file with {flag('--db')}."
        ) from None
    if version > latest_version():
        raise StoreError(
            f"{path} has schema version {version}, and this silcorr reads up to {latest_version()}. "
            "Upgrade silcorr to open it."
        )
    return int(version)


def migrate(connection: DuckDBPyConnection, path: object) -> None:
    """Bring the schema up to date in one transaction, so that a crash leaves the old version whole."""
    version = stored_version(connection, path)
    if version == latest_version():
        return
    connection.begin()
    advance(connection, version, latest_version())
    connection.commit()


def advance(connection: DuckDBPyConnection, start: int, end: int) -> None:
    """Take the schema from one version to a later one, within the caller's transaction."""
    connection.execute("CREATE SCHEMA IF NOT EXISTS store")
    connection.execute("CREATE TABLE IF NOT EXISTS store.schema_version (version INTEGER NOT NULL)")
    for number, step in enumerate(_steps()[start:end], start=start + 1):
        for script in sorted(step.glob("*.sql")):
            connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO store.schema_version VALUES (?)", [number])


def rebuild(connection: DuckDBPyConnection, version: int) -> None:
    """Take an empty database of the latest version back to an earlier one."""
    if version < latest_version():
        views = connection.execute("SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal")
        for (view,) in views.fetchall():
            connection.execute(f"DROP VIEW {view}")
        connection.execute("DROP SCHEMA store CASCADE")
        advance(connection, 0, version)
