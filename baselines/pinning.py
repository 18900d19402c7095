"""Pins a baseline: pairs the two runs, keeps them, and says what the gate will no longer check."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from silcorr.baselines import store
from silcorr.baselines.gate.members import makeup
from silcorr.baselines.gate.policy import GatePolicy
from silcorr.baselines.nights import Pin, Pinned, RunPair
from silcorr.baselines.snapshots import Snapshot, take_snapshots
from silcorr.correlate.analysis.accuracy import Accuracy, Tolerance, accuracy
from silcorr.correlate.analysis.corrections.applying import apply_correction
from silcorr.correlate.analysis.scores import geomean
from silcorr.correlate.data.authors import acting_as
from silcorr.correlate.data.errors import ConflictError, IncomparableError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import USABLE, CorrectionRef, Name, Run, RunInfo, RunRef
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.catalogue import require_run
from silcorr.correlate.store.corrections import load_correction
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.correlate.store.runs import save_run
from silcorr.correlate.store.withdrawals import Withdrawals


class PinOrder(Record):
    """Which baseline to move, who moves it and why."""

    name: Name
    author: Name
    reason: str | None = None
    correction: str | None = None
    policy: GatePolicy = GatePolicy()
    tolerance: Tolerance = Tolerance()
    """Where the policy gives none."""
    dry_run: bool = False


def pin_baseline(database: Database, selection: Selection, order: PinOrder) -> Pinned:
    """Move a baseline to the selection's predictions and measurements, or make it."""
    runs, warnings = load_runs(database, *selection.runs)
    correction = _correction(database, order.correction, runs, warnings)
    predicted, applied = corrected(database, runs[0], correction)
    selected = selection.among([predicted, runs[1]], warnings + applied)
    snapshots, paired = take_snapshots(selected)
    warnings = selected.warnings + paired
    with database.writing() as connection, acting_as(order.author):
        if (alike := find_name(order.name, store.baseline_names(connection))) not in (None, order.name):
            raise ConflictError(f"There is a baseline {alike!r}. Spell it so to move it, or choose an unlike name.")
        previous = next(iter(store.pins(connection, order.name, last=1)), None)
        if previous:
            previous.require_in_use("pinned")
        number = previous.number + 1 if previous else 1
        kept = keep_runs(connection, selection.runs, runs, f"{order.name}.{number}", warnings)
        entries = [require_run(connection, name) for name in kept]
        pin = Pin(
            **RunPair.of(*entries).pair_fields(),
            **Pin.remembered(selection),
            **order.model_dump(include={"name", "author", "reason"}),
            number=number,
            pinned_at=datetime.now(UTC),
            correction=correction,
            metrics={name: _accuracy(order, selected, name, snapshot) for name, snapshot in snapshots.items()},
            **_scores(selected, snapshots),
        )
        store.record(connection, pin, store.PairIdentity.of([predicted, runs[1]], [e.id for e in entries]), snapshots)
        pin = pin.model_copy(update={"withdrawn_runs": Withdrawals(connection).under(kept, correction)})
        if order.dry_run:
            connection.rollback()
            connection.begin()
    warnings += pin.doubts()
    return Pinned(
        baseline=pin,
        previous=previous,
        dry_run=order.dry_run,
        warnings=warnings + (_losses(previous, pin) if previous else []),
    )


def corrected(database: Database, run: Run, correction: CorrectionRef | None) -> tuple[Run, list[str]]:
    """Predictions as a baseline with that correction judges them, and warnings."""
    own = run.info.correction
    if own == correction or not run.results["status"].isin(USABLE).any():
        return run, []
    if own or not correction:
        raise IncomparableError(
            f"Run {run.name!r} was made by a correction that the baseline does not include. "
            "Give the uncorrected predictions, or pin the baseline with that correction."
        )
    with database.reading() as connection:
        stored = load_correction(connection, correction.label)
    return apply_correction(stored, run, run.name)


def _correction(
    database: Database, asked: str | None, runs: Sequence[Run], warnings: list[str]
) -> CorrectionRef | None:
    """The correction that was asked for, or else the one that made the predicted run."""
    own = runs[0].info.correction
    if not (label := asked or (own and own.label)):
        return None
    with database.reading() as connection:
        stored = load_correction(connection, label)
    if stored.measured.name == runs[1].name:
        warnings.append(
            f"{stored.label} was fitted on {runs[1].name!r}, so this baseline's accuracy is flattered, and "
            "new measurements may seem worse. If you can, pin measurements that it has not seen."
        )
    return stored.ref


def _scores(selected: Selected, snapshots: Mapping[str, Snapshot]) -> dict[str, Any]:
    """The fields of a pin that has a roll-up."""
    if not (rolled := selected.rolled):
        return {}
    return {
        "geomeans": {name: geomean(own.predicted, own.measured) for name, own in snapshots.items()},
        "members": {name: sum(count for count, _ in makeup(rolled, name).values()) for name in snapshots},
    }


def _accuracy(order: PinOrder, selected: Selected, metric: str, snapshot: Snapshot) -> Accuracy:
    tolerance = order.policy.thresholds(metric, order.tolerance, selected.tolerance(metric)).tolerance
    tolerance.check(metric, snapshot.unit)
    return accuracy(snapshot.predicted, snapshot.measured, tolerance)


def keep_runs(
    connection: DuckDBPyConnection, given: Sequence[RunRef], runs: Sequence[Run], prefix: str, warnings: list[str]
) -> list[str]:
    """The names of the runs. A file is stored first, since a baseline or a subset must outlive it."""
    kept = []
    for role, reference, run in zip(("predicted", "measured"), given, runs, strict=False):
        kept.append(run.name if isinstance(reference, str) else f"{prefix}.{role}")
        if isinstance(reference, Run):
            info = RunInfo.checked(**{**dict(run.info), "name": kept[-1]})
            save_run(connection, run.model_copy(update={"info": info}))
            warnings.append(f"{run.name} is stored as run {kept[-1]!r}, so that it can be used again.")
    return kept


def _losses(previous: Pin, pin: Pin) -> list[str]:
    """Warnings of what the gate checked before this pin and no longer will."""
    warnings = []
    for metric, before in previous.metrics.items():
        if (pairs := pin.metrics[metric].pairs if metric in pin.metrics else 0) < before.pairs:
            warnings.append(f"The baseline had {before.pairs:,} pairs of {metric}, and now has {pairs:,}.")
        elif metric in pin.members and pin.members[metric] < (members := previous.members.get(metric, 0)):
            warnings.append(
                f"The baseline's groups had {members:,} members in {metric}, and now have {pin.members[metric]:,}."
            )
    if previous.design != pin.design:
        warnings.append(f"The baseline was of the design {previous.design!r}, and is now of {pin.design!r}.")
    if previous.where and previous.where != pin.where:
        taken = f"those where {pin.where}" if pin.where else "all"
        warnings.append(f"The baseline took only the workloads where {previous.where}, and now takes {taken}.")
    if previous.rolls_up and not pin.rolls_up:
        warnings.append(
            f"The baseline no longer has a roll-up. Give its options or its {flag('--suite')} again to keep it."
        )
    if previous.correction and not pin.correction:
        warnings.append(
            f"The baseline no longer includes {previous.correction.name!r}. {flag('--correction')} would keep it."
        )
    return warnings
