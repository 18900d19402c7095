"""Stores and loads nights: pins, verdicts, and the values that were paired."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.nights import Night, Pin
from silcorr.baselines.snapshots import KeySet, Snapshot
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import InputError, NotFoundError, StoreError
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.correlate.store.catalogue import UseChange
from silcorr.correlate.store.database import now
from silcorr.correlate.store.rows import insert, insert_many, next_number
from silcorr.correlate.store.withdrawals import Withdrawals

FORMAT_VERSION = 1
_BATCH_ROWS = 120_000
# Of two nights with one time, as when both use the same measurements, the one whose runs came later is the newer.
_NEWEST_FIRST = "made_at DESC, greatest(predicted_id, measured_id) DESC, least(predicted_id, measured_id) DESC, id DESC"

Recorded = tuple[Night, dict[str, Snapshot]]


@dataclass(frozen=True)
class PairIdentity:
    """Which two runs a night is of."""

    predicted_id: int | None
    """None for a run that is not stored."""
    measured_id: int | None
    digest: str

    @classmethod
    def of(cls, runs: Sequence[Run], ids: Sequence[int | None]) -> "PairIdentity":
        """The values count as well as the names, since a file or a correction may change under one name."""
        digest = hashlib.sha256()
        for run in runs:
            digest.update(run.name.encode() + b"\0" + run.results["value"].to_numpy().tobytes())
        return cls(ids[0], ids[1], digest.hexdigest())


def record(
    connection: DuckDBPyConnection, outcome: Pin | GateResult, pair: PairIdentity, snapshots: Mapping[str, Snapshot]
) -> int:
    """Record a pin or a verdict with its pairs, and return the night's number."""
    number = next_number(connection, "nights")
    night = outcome.as_night(number).model_copy(update={"author": current_user()})
    made_at = night.at.replace(tzinfo=None)
    row = [number, night.baseline, night.kind, night.design, made_at, now(), pair.predicted_id, pair.measured_id]
    row += [pair.digest, FORMAT_VERSION, night.model_dump_json(exclude={"withdrawn", "withdrawn_runs"})]
    insert(connection, "nights", *row)
    insert(connection, "night_documents", number, outcome.model_dump_json())
    if snapshots:
        _record_snapshots(connection, number, snapshots)
    return number


def list_nights(
    connection: DuckDBPyConnection,
    *,
    baseline: str | None = None,
    design: str | None = None,
    kind: str | None = None,
    last: int | None = None,
) -> list[Night]:
    """The nights in the order in which they were recorded: all that match, or the `last` of them."""
    given = {name: value for name, value in {"baseline": baseline, "design": design, "kind": kind}.items() if value}
    condition = " AND ".join(["true", *(f"{name} = ?" for name in given)])
    return _nights(connection, f"WHERE {condition} ORDER BY id DESC LIMIT ?", [*given.values(), last])


def distinct_nights(
    connection: DuckDBPyConnection, baseline: str, *, last: int | None, before: int | None = None
) -> list[Night]:
    """One night for each pair of runs that is not withdrawn, oldest first: its latest whole gate, or else its pin."""
    clauses = f"""
        WHERE baseline = ? AND NOT withdrawn AND coalesce(id < ?, true)
        QUALIFY row_number() OVER (
            PARTITION BY pair ORDER BY kind = 'gate' DESC, len(json_keys(summary, 'accuracy')) DESC, id DESC
        ) = 1
        ORDER BY {_NEWEST_FIRST} LIMIT ?
    """
    return _nights(connection, clauses, [baseline, before, last])


def withdrawn_nights(connection: DuckDBPyConnection, baseline: str) -> list[Night]:
    """One night for each pair of runs that `distinct_nights` leaves out, oldest first."""
    clauses = f"""
        WHERE baseline = ? AND withdrawn QUALIFY row_number() OVER (PARTITION BY pair ORDER BY id DESC) = 1
        ORDER BY {_NEWEST_FIRST}
    """
    return _nights(connection, clauses, [baseline])


def latest_gate(connection: DuckDBPyConnection, baseline: str) -> Night | None:
    """The verdict that stands on the newest runs, however lately older ones were gated.

    Those runs may have been gated more than once. A gate of some metrics overrules no failure of another metric.
    """
    gates = "baseline = $1 AND kind = 'gate'"
    newest = f"SELECT pair FROM store.nights WHERE {gates} ORDER BY {_NEWEST_FIRST} LIMIT 1"
    standing: list[Night] = []
    for night in reversed(_nights(connection, f"WHERE {gates} AND pair = ({newest}) ORDER BY id DESC", [baseline])):
        if not any(set(night.accuracy) <= set(later.accuracy) for later in standing):
            standing.append(night)
    return max(
        standing,
        key=lambda night: (night.verdict == "fail", night.verdict != "pass", len(night.accuracy)),
        default=None,
    )


def load_night(connection: DuckDBPyConnection, number: int) -> Night:
    """A night that is known to be recorded."""
    return _nights(connection, "WHERE id = ?", [number])[0]


def first_recorded(connection: DuckDBPyConnection, baseline: str, pair: PairIdentity) -> int | None:
    """The night on which a baseline first saw the pair, if it has."""
    query = "SELECT min(id) FROM store.nights WHERE baseline = ? AND pair = ?"
    number: int | None = connection.execute(query, [baseline, pair.digest]).fetchall()[0][0]
    return number


def with_snapshots(
    connection: DuckDBPyConnection, nights: Sequence[Night], metrics: Sequence[str] | None = None
) -> list[Recorded]:
    """The nights, each with its pairs of those metrics, or of all."""
    if not nights:
        return []
    ids = [night.id for night in nights]
    condition = "night BETWEEN $1 AND $2 AND night IN (SELECT unnest($3)) AND ($4::VARCHAR[] IS NULL OR metric IN $4)"
    values = [min(ids), max(ids), ids, None if metrics is None else list(metrics)]
    query = f"SELECT night, metric, unit, key_set FROM store.night_metrics WHERE {condition}"
    table = connection.sql(query, params=values).to_arrow_table()
    key_sets = load_key_sets(connection, set(table["key_set"].unique().to_pylist()))
    found: dict[int, dict[str, Snapshot]] = defaultdict(dict)
    described = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
    pairs = _pairs(connection, table, [len(key_sets[digest].keys) for *_, digest in described])
    estimates = {night.id: night.estimates for night in nights}
    for (night, metric, unit, digest), (predicted, measured) in zip(described, pairs, strict=True):
        found[night][metric] = Snapshot(key_sets[digest], unit, predicted, measured, estimates[night].get(metric))
    return [
        (night, {name: found[night.id][name] for name in night.accuracy if name in found[night.id]}) for night in nights
    ]


def _pairs(connection: DuckDBPyConnection, chosen: pa.Table, sizes: list[int]) -> list[Floats]:
    """The predictions and measurements of each chosen night and metric, written straight to their places."""
    if not sizes:
        return []
    ends, nights = np.cumsum(sizes), chosen["night"].to_numpy()
    values = np.full((2, ends[-1]), np.nan)
    connection.register("chosen", chosen.select(["night", "metric"]).append_column("start", pa.array(ends - sizes)))
    # The range lets DuckDB skip the blocks of all other nights.
    query = """
        SELECT start + position, predicted, measured FROM store.night_pairs JOIN chosen USING (night, metric)
        WHERE night BETWEEN ? AND ?
    """
    for batch in connection.sql(query, params=[int(nights.min()), int(nights.max())]).to_arrow_reader(_BATCH_ROWS):
        for side, column in zip(values, batch.columns[1:], strict=True):
            side[batch[0].to_numpy()] = column.to_numpy()
    connection.unregister("chosen")
    if np.isnan(values).any():
        raise StoreError("A night lacks some of its pairs: the database was changed. Recover a backup.")
    return np.split(values, ends[:-1], axis=1)


def baseline_names(connection: DuckDBPyConnection, *, retired: bool | None = None) -> list[str]:
    """The names of the baselines, in order: of all, or of those that are `retired` or are not."""
    query = """
        SELECT DISTINCT baseline FROM store.nights
        LEFT JOIN (SELECT baseline, arg_max_null(reason, id) AS why FROM store.retirements GROUP BY 1) USING (baseline)
        WHERE coalesce((why IS NOT NULL) = ?::BOOLEAN, true) ORDER BY 1
    """
    return [name for (name,) in connection.execute(query, [retired]).fetchall()]


def pins(connection: DuckDBPyConnection, name: str, *, last: int | None = None) -> list[Pin]:
    """The pins of a baseline, oldest first; none if there is no such baseline."""
    nights = list_nights(connection, baseline=name, kind="pin", last=last) if name else []
    retired = next((change for change in retirements(connection, name)[-1:] if change.reason), None)
    return [
        Pin.model_validate_json(_document(connection, night)).model_copy(
            update={"withdrawn_runs": night.withdrawn_runs, "retired": retired}
        )
        for night in nights
    ]


def require_pins(connection: DuckDBPyConnection, name: str, *, last: int | None = None) -> list[Pin]:
    """Like `pins`, but finding none is an error."""
    if found := pins(connection, name, last=last):
        return found
    unknown = NotFoundError.among("baseline", name, baseline_names(connection))
    raise NotFoundError(f"{unknown} `{command('baseline pin')}` makes one.")


def current_pins(connection: DuckDBPyConnection, *, retired: bool = False) -> list[Pin]:
    """Where each baseline in use stands, or else each retired one."""
    return [pin for name in baseline_names(connection, retired=retired) for pin in pins(connection, name, last=1)]


def retirements(connection: DuckDBPyConnection, name: str) -> list[UseChange]:
    """Each time that a baseline was retired or reinstated, oldest first."""
    query = "SELECT made_at, author, reason FROM store.retirements WHERE baseline = ? ORDER BY id"
    rows = connection.execute(query, [name]).fetchall()
    return [UseChange(at=at, author=author, reason=reason) for at, author, reason in rows]


def set_retired(connection: DuckDBPyConnection, name: str, reason: str | None) -> None:
    """Retire a baseline with a reason, or reinstate it with None."""
    if reason is not None and not reason.strip():
        raise InputError(f"Say why the baseline is retired, with {flag('--reason')}.")
    (pin,) = require_pins(connection, name, last=1)
    if (pin.retired and pin.retired.reason) != reason:
        insert(connection, "retirements", next_number(connection, "retirements"), name, now(), reason, current_user())


def load_verdict(connection: DuckDBPyConnection, number: int) -> GateResult:
    """The verdict that was recorded under that number."""
    found = _nights(connection, "WHERE id = ? AND kind = 'gate'", [number])
    if not found:
        raise NotFoundError(f"No verdict is recorded as night {number}. `{command('baseline log')}` lists them.")
    result = GateResult.model_validate_json(_document(connection, found[0]))
    return with_withdrawals(connection, result.model_copy(update={"night": number}))


def with_withdrawals(connection: DuckDBPyConnection, result: GateResult) -> GateResult:
    """A verdict that names the withdrawn runs under it and under its pin, as they are now."""
    withdrawals, pin = Withdrawals(connection), result.baseline
    pinned = withdrawals.under([pin.predicted.name, pin.measured.name], pin.correction)
    runs = withdrawals.under([result.predicted.name, result.measured.name]) | pinned
    update = {"withdrawn_runs": runs, "baseline": pin.model_copy(update={"withdrawn_runs": pinned})}
    return result.model_copy(update=update).restating(resting_on("This verdict", runs))


def _nights(connection: DuckDBPyConnection, clauses: str, values: list[Any]) -> list[Night]:
    """The nights that the clauses choose, in the reverse of their order."""
    rows = connection.execute(f"SELECT format_version, withdrawn, summary FROM store.night_states {clauses}", values)
    nights = []
    for version, withdrawn, summary in reversed(rows.fetchall()):
        if version > FORMAT_VERSION:
            raise StoreError(
                f"A night is recorded in format {version}, and this silcorr reads up to {FORMAT_VERSION}. "
                "Upgrade silcorr to read it."
            )
        nights.append(Night.model_validate_json(summary).model_copy(update={"withdrawn": withdrawn}))
    return _traced(connection, nights)


def _traced(connection: DuckDBPyConnection, nights: list[Night]) -> list[Night]:
    """The nights, each with the withdrawn runs under it. A gate also rests on the last pin before it."""
    if not (nights and (withdrawals := Withdrawals(connection))):
        return nights
    query = """
        SELECT gate.id, [pin.summary ->> '$.predicted.name', pin.summary ->> '$.measured.name']
        FROM store.nights gate ASOF JOIN (FROM store.nights WHERE kind = 'pin') pin
            ON gate.baseline = pin.baseline AND gate.id >= pin.id
        WHERE gate.id BETWEEN ? AND ?
    """
    ids = [night.id for night in nights]
    pinned = dict(connection.execute(query, [min(ids), max(ids)]).fetchall())
    runs = (withdrawals.under([n.predicted.name, n.measured.name, *pinned.get(n.id, [])], n.correction) for n in nights)
    return [night.model_copy(update={"withdrawn_runs": own}) for night, own in zip(nights, runs, strict=True)]


def _document(connection: DuckDBPyConnection, night: Night) -> str:
    query = "SELECT document FROM store.night_documents WHERE night = ?"
    return str(connection.execute(query, [night.id]).fetchall()[0][0])


def load_key_sets(connection: DuckDBPyConnection, digests: set[str]) -> dict[str, KeySet]:
    """Some key sets by their digests."""
    rows = connection.execute("SELECT digest, document FROM store.key_sets WHERE digest IN ?", [sorted(digests)])
    return {digest: KeySet.model_validate_json(document) for digest, document in rows.fetchall()}


def keep_key_set(connection: DuckDBPyConnection, keys: KeySet) -> None:
    """Store a key set, unless it is there."""
    if not connection.execute("SELECT 1 FROM store.key_sets WHERE digest = ?", [keys.digest]).fetchall():
        insert(connection, "key_sets", keys.digest, keys.model_dump_json())


def _record_snapshots(connection: DuckDBPyConnection, night: int, snapshots: Mapping[str, Snapshot]) -> None:
    each, names = list(snapshots.values()), pa.array(list(snapshots))
    for keys in {own.key_set.digest: own.key_set for own in each}.values():
        keep_key_set(connection, keys)
    sizes = [len(own.measured) for own in each]
    metrics = {"metric": names, "unit": [own.unit for own in each], "key_set": [own.key_set.digest for own in each]}
    pairs = {
        "metric": pa.DictionaryArray.from_arrays(np.arange(len(each), dtype=np.int32).repeat(sizes), names),
        "position": np.concatenate([np.arange(size, dtype=np.int32) for size in sizes]),
        "predicted": np.concatenate([own.predicted for own in each]),
        "measured": np.concatenate([own.measured for own in each]),
    }
    insert_many(connection, "night_metrics", pa.table(metrics), "night", night)
    insert_many(connection, "night_pairs", pa.table(pairs), "night", night)
