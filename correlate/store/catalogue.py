"""Lists runs, finds one by name or selector, and withdraws and restores them."""

from typing import Any

from duckdb import DuckDBPyConnection

from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Moment, Source
from silcorr.correlate.store.database import now

_SELECTOR_FIELDS = ("source", "design", "revision", "model", "version", "format")


class RunEntry(Record):
    """A stored run, as the catalogue lists it."""

    id: int
    name: str
    source: Source
    design: str | None
    revision: str | None
    model: str | None
    version: str | None
    at: Moment
    """When the results were made, or else when they were stored."""
    stored_at: Moment
    clock_hz: float | None
    format: str | None
    corrected: bool
    tags: dict[str, str]
    workloads: int
    results: int
    failed: int
    missing: int
    withdrawn: str | None
    """The reason, if the run is withdrawn."""
    author: str | None = None
    """Who stored it, unless an older release did."""


class UseChange(Record):
    """A run or a baseline was set aside, or was put back in use."""

    at: Moment
    author: str | None
    reason: str | None
    """Why it was set aside. None where it was put back."""


def list_runs(connection: DuckDBPyConnection, selector: str | None = None) -> list[RunEntry]:
    """The runs, oldest first, withdrawn and corrected ones included. `selector` is like ``source=rtl,board=7``."""
    return entries(connection, *selector_condition(selector))


def run_names(connection: DuckDBPyConnection) -> set[str]:
    """Those of all runs."""
    return {name for (name,) in connection.execute("SELECT name FROM store.runs").fetchall()}


def selectable_runs(connection: DuckDBPyConnection, selector: str, *, last: int | None = None) -> list[RunEntry]:
    """The runs that a selector can choose, oldest first: neither withdrawn nor corrected."""
    condition, values = selector_condition(selector)
    return entries(connection, f"{condition} AND withdrawn IS NULL AND NOT corrected", values, last=last)


def find_run(connection: DuckDBPyConnection, reference: str) -> RunEntry | None:
    """The run of that name, or else the latest that the selector chooses."""
    found = entries(connection, "name = ?", [reference])
    if not found and is_selector(reference):
        found = selectable_runs(connection, reference, last=1)
    return found[-1] if found else None


def require_run(connection: DuckDBPyConnection, reference: str) -> RunEntry:
    """Like `find_run`, but finding none is an error."""
    if entry := find_run(connection, reference):
        return entry
    if is_selector(reference):
        raise NotFoundError(
            f"No run matches {reference!r}. A selector takes {', '.join(_SELECTOR_FIELDS)} and tags, and skips "
            f"withdrawn and corrected runs. `{command('runs')}` lists them all."
        )
    raise NotFoundError.among("run", reference, (entry.name for entry in reversed(list_runs(connection))))


def set_withdrawn(connection: DuckDBPyConnection, name: str, reason: str | None) -> RunEntry:
    """Withdraw the run of that name with a reason, or restore it with None."""
    if reason is not None and not reason.strip():
        raise InputError(f"Say why the run is withdrawn, with {flag('--reason')}.")
    found = entries(connection, "name = ?", [name])
    if not found:
        raise NotFoundError.among("run", name, (entry.name for entry in reversed(list_runs(connection))))
    if found[0].withdrawn != reason:
        connection.execute(
            "INSERT INTO store.withdrawals SELECT count(*) + 1, ?, ?, ?, ? FROM store.withdrawals",
            [found[0].id, now(), reason, current_user()],
        )
    return found[0].model_copy(update={"withdrawn": reason})


def withdrawal_history(connection: DuckDBPyConnection, run: RunEntry) -> list[UseChange]:
    """Each time that a run was withdrawn or restored, oldest first."""
    query = "SELECT made_at, author, reason FROM store.withdrawals WHERE run_id = ? ORDER BY id"
    rows = connection.execute(query, [run.id]).fetchall()
    return [UseChange(at=at, author=author, reason=reason) for at, author, reason in rows]


def is_selector(text: str) -> bool:
    """Whether the text has the form ``name=value,name=value``."""
    return all("=" in part for part in text.split(","))


def selector_condition(selector: str | None) -> tuple[str, list[Any]]:
    """A selector as an SQL condition on `store.run_states`, and the values of its parameters."""
    if selector and not is_selector(selector):
        raise InputError(f"{selector!r} is not a selector. Write it like source=rtl,revision=B.")
    clauses, values = ["true"], []
    for part in selector.split(",") if selector else ():
        name, value = (word.strip() for word in part.split("=", 1))
        if name.lower() in _SELECTOR_FIELDS:
            clauses.append(f"{name.lower()} = ?")
            values.append(value.lower() if name.lower() == "source" else value)
        else:
            clauses.append("tags[?] = ?")
            values += [name.removeprefix("tag."), value]
    return " AND ".join(clauses), values


def search_condition(search: str | None) -> tuple[str, list[Any]]:
    """Likewise for the runs that have each of some words, in any letter case, in their name, tags or other fields."""
    tags = "array_to_string(list_transform(map_entries(tags), lambda tag: tag.key || '=' || tag.value), ' ')"
    text, words = f"concat_ws(' ', name, {', '.join(_SELECTOR_FIELDS)}, {tags})", (search or "").split()
    return " AND ".join(["true", *[f"contains(lower({text}), lower(?))"] * len(words)]), words


def entries(
    connection: DuckDBPyConnection, condition: str, values: list[Any], *, last: int | None = None, skip: int = 0
) -> list[RunEntry]:
    """The runs that meet an SQL condition, oldest first: the `last` newest, after skipping the `skip` newest."""
    names = list(RunEntry.model_fields)
    columns = ", ".join("made_at" if name == "at" else name for name in names)
    query = f"SELECT {columns} FROM store.run_states WHERE {condition} ORDER BY made_at DESC, id DESC LIMIT ? OFFSET ?"
    rows = connection.execute(query, [*values, last, skip]).fetchall()
    return [RunEntry(**dict(zip(names, row, strict=True))) for row in reversed(rows)]
