"""Stores, lists and loads the versions of corrections."""

import json
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection

from silcorr.correlate.analysis.corrections.correction import FORMAT_VERSION, Correction, CorrectionInfo
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import NotFoundError, StoreError, listed
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import Moment, RunInfo
from silcorr.correlate.store.database import now
from silcorr.correlate.store.withdrawals import Withdrawals

_DOCUMENTS = {
    "info": set(CorrectionInfo.model_fields) - {"version"},
    "models": {"recipe", "pooled", "parts"},
    "training": {"trained_on"},
}


class CorrectionEntry(Record):
    """A version of a correction, as the catalogue lists it."""

    name: str
    version: int
    stored_at: Moment
    method: str
    metric: str
    predicted: str
    measured: str
    pairs: int
    raw_mape: float | None
    validated_mape: float | None
    author: str | None = None
    withdrawn_runs: dict[str, str] = {}
    """The withdrawn runs that it rests on, with their reasons."""


class CorrectionList(Result):
    """Every version of every correction, oldest first."""

    corrections: list[CorrectionEntry]

    def frame(self) -> pd.DataFrame:
        """A row for each version."""
        return pd.DataFrame([dict(entry) for entry in self.corrections], columns=list(CorrectionEntry.model_fields))


def save_correction(connection: DuckDBPyConnection, correction: Correction) -> tuple[int, bool]:
    """Store the next version, unless the latest is this very correction. Gives the version, and whether it is new."""
    documents = {column: correction.model_dump_json(include=fields) for column, fields in _DOCUMENTS.items()}
    latest = connection.execute(
        "SELECT version, info = ? AND models = ? AND training = ? FROM store.corrections WHERE name = ? "
        "ORDER BY version DESC LIMIT 1",
        [*documents.values(), correction.name],
    ).fetchone()
    version, is_same = latest or (0, False)
    if is_same:
        return version, False
    row = {
        **correction.model_dump(include={"name", "method", "metric"}),
        "version": version + 1,
        "stored_at": now(),
        "author": current_user(),
        "predicted": correction.predicted.name,
        "measured": correction.measured.name,
        "pairs": correction.raw.pairs,
        "raw_mape": correction.raw.mape,
        "validated_mape": correction.validated.mape,
        "format_version": FORMAT_VERSION,
        **documents,
    }
    query = f"INSERT INTO store.corrections ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    connection.execute(query, list(row.values()))
    return version + 1, True


def list_corrections(connection: DuckDBPyConnection) -> list[CorrectionEntry]:
    """Every version of every correction, oldest first."""
    names = [name for name in CorrectionEntry.model_fields if name != "withdrawn_runs"]
    rows = connection.execute(f"SELECT {', '.join(names)} FROM store.corrections ORDER BY stored_at, version")
    entries = [dict(zip(names, row, strict=True)) for row in rows.fetchall()]
    withdrawals = Withdrawals(connection)
    return [
        CorrectionEntry(**entry, withdrawn_runs=withdrawals.under([entry["predicted"], entry["measured"]]))
        for entry in entries
    ]


def load_correction(connection: DuckDBPyConnection, reference: str) -> Correction:
    """The correction that ``NAME@VERSION`` names, or the latest version of ``NAME``."""
    return Correction(**_fields(connection, reference, *_DOCUMENTS))


def load_info(connection: DuckDBPyConnection, reference: str) -> CorrectionInfo:
    """The description alone, without reading the models."""
    return CorrectionInfo(**_fields(connection, reference, "info"))


def fitted_on(connection: DuckDBPyConnection, predicted: RunInfo, measured: RunInfo) -> CorrectionInfo | None:
    """The latest correction that was fitted on these two runs. A file may have changed since, so all must match."""
    latest = connection.execute(
        "SELECT name || '@' || version FROM store.corrections WHERE predicted = ? AND measured = ? "
        "ORDER BY stored_at DESC LIMIT 1",
        [predicted.name, measured.name],
    ).fetchone()
    info = load_info(connection, latest[0]) if latest else None
    return info if info and (info.predicted, info.measured) == (predicted, measured) else None


def load_training_keys(connection: DuckDBPyConnection, reference: str) -> pd.DataFrame:
    """The keys of the workloads that trained a correction."""
    return pd.DataFrame(_fields(connection, reference, "training")["trained_on"])


def _fields(connection: DuckDBPyConnection, reference: str, *documents: str) -> dict[str, Any]:
    name, version = _resolve(connection, reference)
    query = f"SELECT format_version, {', '.join(documents)} FROM store.corrections WHERE name = ? AND version = ?"
    ((format_version, *texts),) = connection.execute(query, [name, version]).fetchall()
    if format_version > FORMAT_VERSION:
        raise StoreError(
            f"The correction {name}@{version} has format {format_version}, and this silcorr reads up to "
            f"{FORMAT_VERSION}. Upgrade silcorr to use it."
        )
    return {"version": version} | {field: value for text in texts for field, value in json.loads(text).items()}


def _resolve(connection: DuckDBPyConnection, reference: str) -> tuple[str, int]:
    name, at, wanted = reference.strip().partition("@")
    query = "SELECT version FROM store.corrections WHERE name = ? ORDER BY version DESC"
    versions = [str(version) for (version,) in connection.execute(query, [name]).fetchall()]
    if not versions:
        raise NotFoundError.among("correction", name, dict.fromkeys(e.name for e in list_corrections(connection)))
    if at and wanted not in versions:
        raise NotFoundError(f"The correction {name!r} has no version {wanted!r}. It has {listed(versions)}.")
    return name, int(wanted or versions[0])
