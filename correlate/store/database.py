"""Connections to the database file.

A DuckDB writer excludes every other process, so the file is held only for the length of one transaction,
and whoever finds it held waits. A server holds it for good with `Database.held`.
"""

import errno
import json
import logging
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import duckdb
from duckdb import DuckDBPyConnection

from silcorr.correlate.data.errors import StoreError
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.progress import last_checkpoint, notice
from silcorr.correlate.data.sql import connect
from silcorr.correlate.store import schema

WAIT_SECONDS = 120.0

_log = logging.getLogger("silcorr")

_REMEDY = (
    f"Check {flag('--db')} and the disk. If the file is damaged, `{command('load-backup')}` a backup into a new one."
)


def now() -> datetime:
    """The time as the database stores it: UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class Database:
    """One database file. It is created by the first write, and reads as empty until then."""

    def __init__(self, path: Path) -> None:
        # DuckDB would open a data file as a database in memory, and what we wrote to it would vanish.
        if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz"):
            raise StoreError(f"{path} is named like a data file. Give {flag('--db')} a name that ends in .duckdb.")
        self.path = path.absolute()
        self._held: DuckDBPyConnection | None = None
        self._writer = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[DuckDBPyConnection]:
        """A read-only transaction."""
        with (
            self._explained(),
            closing(self._held.cursor() if self._held else self._open_to_read()) as connection,
        ):
            connection.execute("BEGIN TRANSACTION READ ONLY")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[DuckDBPyConnection]:
        """A transaction that commits if the block ends well, and otherwise leaves no trace."""
        with (
            self._writer,
            self._explained(),
            closing(self._held.cursor() if self._held else self._open_to_write()) as connection,
        ):
            connection.begin()
            yield connection
            last_checkpoint()
            connection.commit()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the file open, so that many threads can use it without opening it each time."""
        with self._explained():
            self._held = self._open_to_write()
        try:
            yield
        finally:
            self._held.close()
            self._held = None

    def _open_to_read(self) -> DuckDBPyConnection:
        if not self.path.exists():
            empty = connect()
            schema.migrate(empty, self.path)
            return empty
        return self._open_if_current(read_only=True) or self._open_to_write()

    def _open_to_write(self) -> DuckDBPyConnection:
        if not self.path.exists():
            self._create()
        if connection := self._open_if_current(read_only=False):
            return connection
        self._migrate()
        return self._wait_for(read_only=False)

    def _open_if_current(self, *, read_only: bool) -> DuckDBPyConnection | None:
        with ExitStack() as unless_kept:
            connection = unless_kept.enter_context(self._wait_for(read_only=read_only))
            if schema.stored_version(connection, self.path) == schema.latest_version():
                unless_kept.pop_all()
                return connection
        return None

    def _migrate(self) -> None:
        """Bring the schema up to date, after keeping a copy that the older release can still open."""
        # Closing any handle of the file would give up DuckDB's lock, so ours outlasts the connection.
        with self.path.open("rb") as content, self._wait_for(read_only=False) as connection:
            version = schema.stored_version(connection, self.path)
            if 0 < version < schema.latest_version():
                connection.execute("CHECKPOINT")
                copy = self._keep_copy(content, version)
                _log.warning(f"Migrating {self.path} from schema {version}. A copy of it as it was is kept in {copy}.")
            schema.migrate(connection, self.path)

    def _keep_copy(self, content: BinaryIO, version: int) -> Path:
        copy = self.path.with_stem(f"{self.path.stem}.schema{version}-{now():%Y%m%d-%H%M%S}")
        try:
            with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".silcorr-") as folder:
                with (draft := Path(folder) / copy.name).open("wb") as written:
                    shutil.copyfileobj(content, written)
                    written.flush()
                    os.fsync(written.fileno())
                shutil.copymode(self.path, draft)
                return draft.replace(copy)
        except OSError as error:
            raise StoreError(
                f"{self.path} must be migrated, but no copy can be kept beside it, so it was left as it is: {error}"
            ) from error

    def _create(self) -> None:
        """Make the file aside and link it into place, so that no crash or rival writer can leave half of one."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".silcorr-") as folder:
            with closing(connect(draft := Path(folder) / "new.duckdb")) as connection:
                schema.migrate(connection, draft)
            # If a rival was first, or this file system has no links, opening the path does the rest.
            with suppress(OSError):
                self.path.hardlink_to(draft)

    def _wait_for(self, *, read_only: bool) -> DuckDBPyConnection:
        start, told, next_check = time.monotonic(), False, 0.1
        while True:
            try:
                return connect(self.path, read_only=read_only)
            except duckdb.Error as error:
                if (waited := time.monotonic() - start) > WAIT_SECONDS:
                    raise StoreError(
                        f"{self.path} has been held by another process for {WAIT_SECONDS:g} seconds. "
                        f"Close that program, or if it is `{command('serve')}`, give its URL as {flag('--db')}.\n"
                        f"{error}"
                    ) from error
                if waited > next_check:
                    next_check = 2 * waited
                    if not _is_worth_waiting_for(self.path, read_only):
                        raise StoreError(
                            f"{self.path} cannot be opened, and was left as it is: {error}\n{_REMEDY}"
                        ) from error
            if not told and (told := waited > 2):
                notice(f"Waiting for {self.path}, which another process holds.")
            time.sleep(random.uniform(0.01, 0.1))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (
            duckdb.IOException,
            duckdb.TransactionException,
            duckdb.FatalException,
            duckdb.SerializationException,
        ) as error:
            raise StoreError(f"{self.path} could not be read or written: {error}\n{_REMEDY}") from error


def _is_worth_waiting_for(path: Path, read_only: bool) -> bool:
    """Whether the file is sound but held. `connect` raises one exception for both, but ATTACH can give the errno."""
    quoted = str(path).replace("'", "''")
    with closing(duckdb.connect(config={"errors_as_json": True})) as probe:
        try:
            probe.execute(f"ATTACH '{quoted}' AS probed (TYPE duckdb, READ_ONLY {read_only})")
        except duckdb.ResourceInUseException:  # by this process
            return True
        except duckdb.Error as error:
            fields = json.loads(str(error)[str(error).index("{") :])
            return fields.get("errno") == str(errno.EAGAIN) or sys.platform == "win32"  # which gives no errno
    return True
