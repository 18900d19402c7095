"""Gathers the nights that a trend follows: those that were recorded, or the runs that two selectors choose."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from duckdb import DuckDBPyConnection

from silcorr.baselines import store
from silcorr.baselines.counters import moved_counters
from silcorr.baselines.gate.members import alike, makeup
from silcorr.baselines.nights import Night, Pin, RunPair, SideName
from silcorr.baselines.pinning import corrected
from silcorr.baselines.snapshots import KeySet, Snapshot, take_snapshots
from silcorr.baselines.subsets.estimating import LoadedSubset
from silcorr.baselines.trend.run_pairing import Couple, couple, has_withdrawn
from silcorr.baselines.trend.series import ChangePoint, Trend, TrendOptions, trend
from silcorr.correlate.data.errors import IncomparableError, InputError, SilcorrError, listed, quoted
from silcorr.correlate.data.identity import differences
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.progress import track
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.matching.filtering import meeting
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.catalogue import RunEntry, find_run, list_runs, require_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.correlate.store.runs import load_info
from silcorr.correlate.store.withdrawals import Withdrawals

_BATCH = 20  # pairs of runs in memory at once
_EXPLAINED = 10  # changes of a series whose runs are loaded, to read their counters
_LEAST_PART = 0.1
"""A side with less than this share of a change is taken not to have moved."""

Recorded = Sequence[store.Recorded]


def recorded_trend(database: Database, baseline: str | None, selection: Selection, options: TrendOptions) -> Trend:
    """Follow the nights that were recorded for one baseline, or for each."""
    last = None if options.design or options.split else options.last  # which counts the nights of each series
    with database.reading() as connection:
        if baseline is not None:
            store.require_pins(connection, baseline, last=1)
        names = [baseline] if baseline else store.baseline_names(connection, retired=False)
        nights = [
            night
            for name in names
            for night in store.distinct_nights(connection, name, last=last)
            if options.design in (None, night.design)
        ]
        known = dict.fromkeys(metric for night in nights for metric in night.accuracy)
        metrics = [require_name("recorded metric", metric, known) for metric in selection.metrics]
        recorded: Recorded = store.with_snapshots(connection, nights, metrics or None)
        warnings = [warning for name in names for warning in _left_out(connection, name, nights, options)]
        pins = {name: store.pins(connection, name, last=1)[0] for name in names}
    if selection.rolls_up:
        recorded = _rolled_as_asked(recorded, pins, selection)
    if selection.where and all(pin.where == selection.where for pin in pins.values()):
        selection = selection.model_copy(update={"where": None})  # as the nights were recorded
    if selection.where and (options.subset or any(night.estimates for night in nights)):
        raise InputError(f"A subset's estimates are of its whole suite, so leave out {flag('--where')}.")
    if options.subset is not None:
        recorded = _with_estimates(database, recorded, pins, LoadedSubset.load(database, options.subset), selection)
    if selection.where and recorded:
        recorded = _narrowed(database, recorded, selection.where, selection, pins)
        warnings.insert(0, f"Only the workloads where {selection.where} are taken.")
    chosen: dict[str | None, Selection] = {name: pin.selection(selection) for name, pin in pins.items()}
    return _explained(database, trend(recorded, options, selection.matching), chosen).warned(warnings)


def _with_estimates(
    database: Database, recorded: Recorded, pins: Mapping[str, Pin], loaded: LoadedSubset, asked: Selection
) -> Recorded:
    """The nights, with an estimate for each that has none and whose runs are stored."""
    for pin in pins.values():
        loaded.check_suite(pin.selection(asked), f"baseline {pin.name!r}")
    found = []
    for night, snapshots in track(recorded, "Estimating", len(recorded)):
        with suppress(SilcorrError):  # a night that was gated on files has kept only its pairs
            if not night.estimates:
                predicted, measured = load_runs(database, night.predicted.name, night.measured.name)[0]
                runs = corrected(database, predicted, night.correction)[0], measured
                snapshots = _estimated(snapshots, pins[night.baseline].selection(asked).among(runs), loaded)
        found.append((night, snapshots))
    return found


def _estimated(snapshots: Mapping[str, Snapshot], selected: Selected, loaded: LoadedSubset) -> dict[str, Snapshot]:
    estimator = loaded.beside(selected.runs, selected.matching)
    return {metric: replace(own, estimate=estimator.estimate(metric)) for metric, own in snapshots.items()}


def _explained(database: Database, followed: Trend, selections: Mapping[str | None, Selection]) -> Trend:
    """The trend, with what lies behind each change. `selections` has each baseline's, or under None the selectors'."""
    series, leading = [], dict[tuple[str | None, str | None], str]()
    for each in followed.series:
        selection, changes = selections[each.baseline], [_with_settings(database, change) for change in each.changes]
        if leading.setdefault((each.baseline, each.design), each.metric) == each.metric:
            latest = changes[-_EXPLAINED:]
            changes[-_EXPLAINED:] = [_with_counters(database, change, selection, each.metric) for change in latest]
        series.append(each.model_copy(update={"rolled_up": selection.rolls_up, "changes": changes}))
    return followed.model_copy(update={"series": series})


def _with_settings(database: Database, change: ChangePoint) -> ChangePoint:
    with database.reading() as connection:
        before, after = (load_info(connection, night.predicted.name) for night in (change.before, change.after))
    found = differences(before, after, ()) if before and after else []
    return change.model_copy(update={"settings": [each for each in found if each.kind == "config"]})


def _with_counters(database: Database, change: ChangePoint, selection: Selection, metric: str) -> ChangePoint:
    parts: dict[SideName, float] = {"model": change.model_part, "reference": change.reference_part}
    moved = {side: part for side, part in parts.items() if abs(part) > _LEAST_PART * sum(map(abs, parts.values()))}
    names = [run.name for night in (change.before, change.after) for run in (night.predicted, night.measured)]
    try:
        selected = selection.among(load_runs(database, *names)[0])
    except SilcorrError:  # a night that was gated on files has kept no counters
        return change
    return change.model_copy(update={"moved_counters": moved_counters(selected, metric, moved)})


def _left_out(
    connection: DuckDBPyConnection, baseline: str, shown: Sequence[Night], options: TrendOptions
) -> list[str]:
    """A warning of the nights that are left out for a withdrawn run, within the time that is followed."""
    times = [night.at for night in shown if night.baseline == baseline]
    start = min(times) if options.last and len(times) >= options.last else None
    nights = [
        f"{night.predicted.name} against {night.measured.name}"
        for night in store.withdrawn_nights(connection, baseline)
        if options.design in (None, night.design) and (start is None or night.at >= start)
    ]
    return [f"Nights of baseline {baseline!r} with a withdrawn run are left out: {listed(nights)}."] if nights else []


def _rolled_as_asked(recorded: Recorded, pins: Mapping[str, Pin], selection: Selection) -> Recorded:
    """The nights of the baselines that have the selection's roll-up. A night records too little to make another."""
    suited = [name for name, pin in pins.items() if pin.rolls_up_as(selection)]
    if pins and not suited:
        raise InputError(
            f"Nights are recorded as their baseline was pinned, and {listed(list(pins))} was not pinned with this "
            "roll-up. Give two selectors to roll up stored runs, as in: silcorr trend source=model source=rtl"
        )
    return [(night, snapshots) for night, snapshots in recorded if night.baseline in suited]


def _narrowed(
    database: Database, recorded: Recorded, where: str, selection: Selection, pins: Mapping[str, Pin]
) -> Recorded:
    """A night records keys alone, so each set of keys gets its features from the latest runs that had it.

    A group was recorded whole, so only its key can choose it.
    """
    latest = {each.key_set.digest: (night, each.key_set) for night, all_ in recorded for each in all_.values()}
    chosen = {}
    for digest, (night, key_set) in latest.items():
        with database.reading() as connection:
            stored = [run.name for run in (night.predicted, night.measured) if find_run(connection, run.name)]
        stored = [] if pins[night.baseline].rolls_up else stored
        matching = selection.matching.model_copy(update={"on": list(key_set.keys)})
        kept = meeting([*load_runs(database, *stored)[0], key_set.as_run()], where, matching)[-1]
        chosen[digest] = kept, KeySet(keys=key_set.keys[kept].reset_index(drop=True))
    if not any(kept.any() for kept, _ in chosen.values()):
        raise InputError(f"No recorded workload meets {quoted(where)}. Widen the condition.")

    return [
        (night, {m: part for m, whole in snapshots.items() if (part := whole.take(*chosen[whole.key_set.digest]))})
        for night, snapshots in recorded
    ]


def selected_trend(database: Database, selection: Selection, options: TrendOptions) -> Trend:
    """Follow the runs that the selection's two selectors choose."""
    selectors = [run for run in selection.runs if isinstance(run, str)]
    if len(selectors) != len(selection.runs):
        raise InputError("A trend follows stored runs. Ingest the files, and give selectors such as source=rtl.")
    with database.reading() as connection:
        predicted, measured = (_chosen(connection, selector, options.design) for selector in selectors)
    found = couple(predicted, measured, options.split)
    couples = [runs for runs in found if not has_withdrawn(runs)]
    if not couples:
        raise IncomparableError(
            f"No run of {selectors[0]!r} has the design and revision of a run of {selectors[1]!r}. "
            f"`{command('runs')}` lists what each states."
        )
    coupled = {run.id for runs in found for run in runs}
    alone = [run.name for run in (*predicted, *measured) if run.id not in coupled and not run.withdrawn]
    warnings = [f"No run on the other side has the design and revision of {listed(alone)}."] if alone else []
    if withdrawn := [f"{runs[0].name} against {runs[1].name}" for runs in found if has_withdrawn(runs)]:
        warnings.append(f"Nights with a withdrawn run are left out: {listed(withdrawn)}.")
    couples.sort(key=lambda runs: (RunPair.of(*runs).at, runs[0].at, runs[1].at))
    loaded = LoadedSubset.load(database, options.subset) if options.subset is not None else None
    selection = loaded.selection(selection) if loaded else selection
    pairs, nights, makeups, refusals = [], [], [], []
    latest: list[str] = []
    for pair, runs in track(_loaded(database, couples), "Pairing runs", len(couples)):
        try:
            selected = selection.among(runs)
            snapshots, paired = take_snapshots(selected)
        except (IncomparableError, InputError) as refusal:
            refusals.append(refusal)
        else:
            pairs.append(pair)
            nights.append(_estimated(snapshots, selected, loaded) if loaded else snapshots)
            makeups += [{metric: makeup(selected.rolled, metric) for metric in snapshots}] if selected.rolled else []
            latest = selected.warnings + paired
    if not nights:
        raise refusals[0]
    if refusals:
        warnings.append(f"Left out {len(refusals):,} of the pairs of runs. The first: {refusals[0].message}")
    if makeups and not loaded:
        nights, unlike = alike(nights, makeups)
        warnings += unlike
    followed = trend(zip(pairs, nights, strict=True), options, selection.matching)
    # Most nights repeat the same warnings, so the latest night's stand for all.
    return _explained(database, followed, {None: selection}).warned(warnings + latest)


def _chosen(connection: DuckDBPyConnection, reference: str, design: str | None) -> list[RunEntry]:
    latest = require_run(connection, reference)
    if latest.name == reference:  # a run that is named is wanted, even if it is withdrawn
        runs = [latest.model_copy(update={"withdrawn": None})]
    else:
        runs = [run for run in list_runs(connection, reference) if not run.corrected]
    return [run for run in runs if not design or run.design in (None, design)]


def _loaded(database: Database, couples: list[Couple]) -> Iterator[tuple[RunPair, tuple[Run, Run]]]:
    for start in range(0, len(couples), _BATCH):
        batch = couples[start : start + _BATCH]
        loaded, _ = load_runs(database, *{entry.name for entries in batch for entry in entries})
        runs = {run.name: run for run in loaded}
        with database.reading() as connection:
            withdrawals = Withdrawals(connection)
            doubts = [withdrawals.under(entry.name for entry in entries) for entries in batch]
        for (ours, theirs), withdrawn in zip(batch, doubts, strict=True):
            pair = RunPair.of(ours, theirs).model_copy(update={"withdrawn_runs": withdrawn})
            yield pair, (runs[ours.name], runs[theirs.name])
