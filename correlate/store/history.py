"""One workload's results across the runs that have it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.store.catalogue import RunEntry, entries, selector_condition

_KEY_NAMES = "CAST(lower(info -> 'key') AS JSON)::VARCHAR[]"

# The range lets DuckDB skip the blocks of all other runs, so the time does not grow with the database.
_READINGS = """
WITH chosen AS (
    SELECT id, name, json_array_length(info, 'key') AS key_size FROM store.runs WHERE id IN $ids
), found AS (
    SELECT run_id, position, r.name AS run
    FROM store.cells c JOIN chosen r ON r.id = c.run_id
    WHERE run_id BETWEEN $low AND $high AND kind = 'key' AND value IN $values AND [lower(c.name), value] IN $cells
    GROUP BY run_id, position, r.name, key_size
    HAVING count(*) = key_size
), own AS (
    SELECT run, metric, CASE WHEN status IN ('ok', 'unknown') THEN value END AS usable
    FROM store.results x JOIN found f ON f.run_id = x.run_id AND f.position = x.workload
    WHERE x.run_id BETWEEN $low AND $high
)
SELECT run, metric, unit, median(usable), stddev_samp(usable), count(usable), count(*) - count(usable)
FROM own JOIN (FROM metrics WHERE run IN $names) USING (run, metric)
GROUP BY run, metric, unit
ORDER BY metric
"""


class HistoryValue(Record):
    """One metric of the workload in one run."""

    run: RunEntry
    metric: str
    unit: str
    value: float | None
    """The median of the usable repeats."""
    spread: float | None
    """Their standard deviation."""
    repeats: int
    unusable: int
    """The results that failed or are missing."""


class History(Result):
    """What a stretch of runs holds of one workload."""

    readings: list[HistoryValue]
    """Oldest first."""
    searched: int
    has_older: bool


def workload_history(
    connection: DuckDBPyConnection,
    key: Mapping[str, str],
    matching: Matching,
    selector: str | None,
    *,
    last: int,
    skip: int = 0,
) -> History:
    """Search the newest runs whose keys have these names. Withdrawn runs are left out, and aliases are followed."""
    defaults = {name.lower(): _spellings(name, value, matching) for name, value in matching.key_defaults.items()}
    wanted = defaults | {name.lower(): _spellings(name, value, matching) for name, value in key.items()}
    needed = [name for name in wanted if wanted[name] != defaults.get(name)]
    condition, values = selector_condition(selector)
    condition += f" AND withdrawn IS NULL AND list_has_all(?, {_KEY_NAMES}) AND list_has_all({_KEY_NAMES}, ?)"
    found = entries(connection, condition, [*values, list(wanted), needed], last=last + 1, skip=skip)
    runs = {run.name: run for run in found[-last:]}
    order = {name: position for position, name in enumerate(runs)}
    rows = sorted(_rows(connection, runs, wanted), key=lambda row: order[row[0]]) if runs else []
    readings = [
        HistoryValue(**dict(zip(HistoryValue.model_fields, (runs[run], *rest), strict=True))) for run, *rest in rows
    ]
    return History(readings=readings, searched=len(runs), has_older=len(found) > last)


def _spellings(name: str, value: str, matching: Matching) -> set[str]:
    """Every value of a key that stands for the same workloads as this one."""
    value = text_columns.canonical(pd.Series([value])).astype("str").fillna("").iloc[0]
    final = matching.renamed(name)
    latest = final.get(value, value)
    return {latest, *(old for old, new in final.items() if new == latest)}


def _rows(connection: DuckDBPyConnection, runs: Mapping[str, RunEntry], wanted: Mapping[str, set[str]]) -> list[Any]:
    ids = [run.id for run in runs.values()]
    pairs = [[name, value] for name, values in wanted.items() for value in values]
    parameters = {"ids": ids, "low": min(ids), "high": max(ids), "names": list(runs), "cells": pairs}
    return connection.execute(_READINGS, {**parameters, "values": [value for _, value in pairs]}).fetchall()
