"""Stores and loads subsets."""

from duckdb import DuckDBPyConnection

from silcorr.baselines.snapshots import KeySet
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Moment, Name
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.rows import insert, next_number


class Subset(Record):
    """Some workloads of a suite, each with the number of workloads that it stands for."""

    name: Name
    chosen_at: Moment
    predicted: str
    measured: str | None
    """The last full run of the reference, if there was one."""
    selection: Selection
    """What makes the suite of those runs."""
    members: KeySet
    weights: list[float]


def save_subset(connection: DuckDBPyConnection, subset: Subset) -> None:
    """Store a subset. It takes the place of any that had its name."""
    document = subset.model_dump_json(exclude_defaults=True)
    insert(connection, "subsets", next_number(connection, "subsets"), subset.name, document, current_user())


def load_subset(connection: DuckDBPyConnection, name: str) -> Subset:
    """The subset of that name."""
    stored = dict(connection.execute("SELECT name, arg_max(document, id) FROM store.subsets GROUP BY 1").fetchall())
    if name not in stored:
        unknown = NotFoundError.among("subset", name, sorted(stored))
        raise NotFoundError(f"{unknown} `suggest` chooses one, with {flag('--subset', name)}.")
    return Subset.model_validate_json(stored[name])


def full_runs(connection: DuckDBPyConnection) -> set[str]:
    """The names of the runs that subsets were drawn from."""
    query = "SELECT document ->> 'predicted', document ->> 'measured' FROM store.subsets"
    return {name for names in connection.execute(query).fetchall() for name in names if name}
