"""Gathers what the gate needs from the store, and records its verdict."""

from datetime import UTC, datetime

from duckdb import DuckDBPyConnection

from silcorr.baselines import store
from silcorr.baselines.gate.checker import GateInput, GateOptions
from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.gate.verdict import gate
from silcorr.baselines.nights import RunPair
from silcorr.baselines.pinning import corrected
from silcorr.baselines.subsets.estimating import LoadedSubset
from silcorr.baselines.worklist.gating import WorklistOutcome, has_a_part, look_ahead
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import RunEntry, require_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs

_PARTIAL = "This gate checked only a part of the baseline, so it is not recorded: a trend would take it for the whole."
_NO_WORKLIST = "Reopened gaps were not checked, since a subset has too few workloads to show them."
_OTHER_GROUPS = "The baseline was not pinned with this roll-up, so this gate is not recorded. Pin it so to follow it."


def gate_runs(
    database: Database,
    baseline: str,
    asked: Selection,
    options: GateOptions,
    *,
    record: bool,
    subset: str | None = None,
) -> GateResult:
    """The verdict on the predictions and measurements that are asked for."""
    with database.reading() as connection:
        (pin,) = store.require_pins(connection, baseline, last=1)
        pin.require_in_use("gated against")
        found = [run.info if isinstance(run, Run) else require_run(connection, run) for run in asked.runs]
    resolved = [run if isinstance(run, Run) else entry.name for run, entry in zip(asked.runs, found, strict=True)]
    runs, _ = load_runs(database, pin.predicted.name, pin.measured.name, *resolved)
    runs[0], _ = corrected(database, runs[0], pin.correction)
    runs[2], applied = corrected(database, runs[2], pin.correction)
    pair = store.PairIdentity.of(runs[2:], [run.id if isinstance(run, RunEntry) else None for run in found])
    with database.reading() as connection:
        # A pair that is gated again has the past that it had at first, and so the same verdict.
        earlier = store.first_recorded(connection, pin.name, pair)
        nights = store.distinct_nights(connection, pin.name, last=options.policy.history, before=earlier)
        tonight = _dated(connection, pin.name, RunPair.of(*found), pair, earlier)
        past = store.with_snapshots(connection, nights, list(pin.metrics))
        follows_gaps = has_a_part(connection, options.policy)
    warnings = [f"These two runs are not new: they were first recorded as night {earlier}."] if earlier else []
    # Many teams measure once and predict nightly, so the pinned measurements may be of any age.
    made = {run.name: run.at for run in found if isinstance(run, RunEntry) and run.name != pin.measured.name}
    selection = pin.selection(asked)
    warnings += pin.outdated(asked)
    loaded = LoadedSubset.load(database, subset) if subset is not None else None
    if loaded:
        loaded.check_suite(selection, f"baseline {pin.name!r}")
    selected = selection.among(runs, warnings + applied)
    entries = [run if isinstance(run, RunEntry) else None for run in found]
    will_record = record and selection.where == pin.where and pin.rolls_up_as(selection)
    gaps = WorklistOutcome()
    if follows_gaps and loaded:
        gaps = WorklistOutcome(warnings=[_NO_WORKLIST] if options.policy.fail_on_reopened else [])
    elif follows_gaps:
        gaps = look_ahead(database, pin, selection, runs[2:], entries, options.policy, will_record=will_record)
    result, snapshots = gate(
        GateInput(pin, tonight, selected, past, datetime.now(UTC), made, gaps.reopened, loaded), options
    )
    result = result.warned(gaps.warnings)
    if selection.where != pin.where:
        result = result.model_copy(update={"where": selection.where}).warned([_PARTIAL] if record else [])
    elif not pin.rolls_up_as(selection):
        result = result.warned([_OTHER_GROUPS] if record else [])
    elif record:
        with database.writing() as connection:
            moves, doubts = gaps.record(connection, result.findings)
            result = result.model_copy(update={"worklist": moves}).warned(doubts)
            result = result.model_copy(update={"night": store.record(connection, result, pair, snapshots)})
    # What is withdrawn may be restored, so it is no part of the record.
    with database.reading() as connection:
        return store.with_withdrawals(connection, result)


def _dated(
    connection: DuckDBPyConnection, baseline: str, pair: RunPair, identity: store.PairIdentity, earlier: int | None
) -> RunPair:
    """Files count as made now, unless they are an old night's.

    Files that are written over each night may come back to old values, as when a change is reverted. They are new.
    """
    if earlier is None or None not in (identity.predicted_id, identity.measured_id):
        return pair
    latest = store.latest_gate(connection, baseline)
    if latest and (latest.predicted.name, latest.measured.name) == (pair.predicted.name, pair.measured.name):
        return pair
    return pair.model_copy(update={"at": store.load_night(connection, earlier).at})
