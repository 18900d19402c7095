"""The client's side of an operation: it reads files and settings, and sends requests to a database or a server."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeGuard, TypeVar

import pandas as pd

from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.data.errors import InputError, NotObviousError
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run, RunRef, Source
from silcorr.ingest.options import Assignments, IngestOptions
from silcorr.seam.remote import RemoteBackend
from silcorr.seam.requests import Answer, Backend, FindRun, LocalBackend, Request
from silcorr.settings import Settings

RunLike: TypeAlias = str | Path | pd.DataFrame | Run
"""A run's name, a selector such as ``source=rtl,revision=B``, a file, or a frame."""

Names: TypeAlias = str | Sequence[str] | None
File: TypeAlias = str | Path | None
Assigned: TypeAlias = Mapping[str, str | float] | Sequence[str] | None
"""What an option such as `--set` gives: ``{"cores": 160}`` or ``["cores=160"]``."""

Value = TypeVar("Value")


def names(given: Names) -> list[str]:
    """One name or several as a list."""
    return [given] if isinstance(given, str) else list(given or ())


class _Assignments(Record):
    values: Assignments


def assignments(option: str, given: Assigned) -> dict[str, str]:
    """The values of an option such as `--set` by name, as text."""
    text = {name: str(value) for name, value in given.items()} if isinstance(given, Mapping) else given
    return _Assignments.checked(flag(option), values=text or {}).values


def locate(db: File) -> Path | str:
    """The database's file, or its server's URL: `db`, then ``$SILCORR_DB``, then ``silcorr.duckdb``."""
    location = db or os.environ.get("SILCORR_DB") or "silcorr.duckdb"
    return location if isinstance(location, str) and "://" in location else Path(location).expanduser()


def local_file(db: File, verb: str) -> Path:
    """Like `locate`, for a command that must run where the file is."""
    if isinstance(location := locate(db), Path):
        return location
    raise InputError(
        f"`{command(verb)}` runs on the server's machine. Give {flag('--db')} the database's file, not a URL."
    )


def open_backend(db: File) -> Backend:
    """The backend for a file or a URL."""
    location = locate(db)
    return LocalBackend(location) if isinstance(location, Path) else RemoteBackend(location)


@dataclass(frozen=True)
class Client:
    """Serves one operation, and gathers the warnings that arise on this side."""

    backend: Backend
    settings: Settings
    reads_files: bool = True
    """False on a server, where a stranger chooses the runs' names."""
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.warnings.extend(self.settings.warnings)

    def send(self, request: Request[Answer]) -> Answer:
        """The answer to a request, with the warnings so far before its own."""
        return self.backend.send(request).warned(self.warnings)

    def noting(self, outcome: tuple[Value, list[str]]) -> Value:
        """A value that came with warnings, which are kept for the answer."""
        self.warnings.extend(outcome[1])
        return outcome[0]

    def is_run(self, given: RunLike) -> TypeGuard[RunRef]:
        """Whether this is a run or a reference to one, and so not a file or a frame. A stored run's name wins."""
        if not isinstance(given, str):
            return isinstance(given, Run)
        return not (self.reads_files and os.path.exists(given)) or self.has_run(given)  # noqa: PTH110

    def has_run(self, reference: str) -> bool:
        """Whether a name or a selector finds a stored run."""
        return self.backend.send(FindRun(reference=reference)).exists

    def reference(self, given: RunLike, source: Source) -> RunRef:
        """A run in the form to send. A file or a frame is read as coming from `source`."""
        if self.is_run(given):
            return given
        try:
            return self.noting(self.read(given, IngestOptions(source=source)))
        except NotObviousError as error:
            advice = (
                f"Ingest it first, with options{f' such as: {flag(*error.suggestion)}' if error.suggestion else '.'}"
            )
            raise NotObviousError(f"{error.message}\n{advice}", error.suggestion) from error

    def read(self, given: RunLike, options: IngestOptions, name: str | None = None) -> tuple[Run, list[str]]:
        """A file or a frame as a checked run that is not stored, and warnings. By default it is named after that."""
        from silcorr.ingest.pipeline import read_run  # work on stored runs need not wait for the readers

        if isinstance(given, pd.DataFrame):
            return read_run(given, name or f"{options.source} frame", options, self.settings.checks)
        return read_run([str(given)], name or str(given)[-200:].strip(), options, self.settings.checks)

    def optional(self, given: RunLike | None, source: Source) -> RunRef | None:
        """Like `reference`, for a run that may be left out."""
        return None if given is None else self.reference(given, source)

    def tolerance(self, given: str | None = None) -> Tolerance:
        """The tolerance that was given, or else that of the settings."""
        return Tolerance.parse(str(self.settings.compare.tolerance if given is None else given))
