"""Where each design stands: its score, how that moved, and its gate."""

from datetime import datetime

import numpy as np
from duckdb import DuckDBPyConnection

from silcorr.baselines import store
from silcorr.baselines.nights import Night, Pin
from silcorr.baselines.snapshots import Layout
from silcorr.baselines.trend.series import TrendOptions, trend
from silcorr.baselines.worklist.results import OUTSTANDING, WorklistScope
from silcorr.baselines.worklist.store import StoredList, load_gaps, visits, worklists
from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.analysis.timeline.following import follow
from silcorr.correlate.analysis.timeline.results import TimelineOptions
from silcorr.correlate.data.errors import IncomparableError, SilcorrError
from silcorr.correlate.data.messages import Message, Said
from silcorr.correlate.data.records import Record, Result, finite
from silcorr.correlate.data.run import Moment, Run
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.conversions import comparable_metrics
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import find_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.designs import latest_pairs, list_designs
from silcorr.correlate.store.loading import load_runs

RECENT_NIGHTS = 30


class NightScore(Record):
    """One night's MAPE, on the workloads that the recent nights share."""

    night: int | None
    at: Moment
    mape: float


class DesignStanding(Record):
    """One baseline of a design, or the newest runs of a design that has none."""

    design: str | None
    baseline: Pin | None = None
    predicted: str | None = None
    """This and `measured` are the runs that are scored: those of the baseline's latest night."""
    measured: str | None = None
    metric: str | None = None
    """The first of their metrics."""
    score: float | None = None
    """Its MAPE, on all of their `pairs`."""
    pairs: int = 0
    is_timeline: bool = False
    """Whether the runs are of intervals, so that each of the `pairs` is a whole workload, as `timeline` follows it."""
    subset: str | None = None
    """The subset that those pairs are, if the score is an estimate of the whole suite's."""
    geomean_error: float | None = None
    """With a roll-up: the error of the suite's score, on the workloads of `trend`."""
    change: float | None = None
    """In points, on the workloads that the two nights share, so that new workloads do not move it."""
    changes: dict[str, float] = {}
    """Likewise for each metric."""
    lost: int = 0
    """How many of the earlier night's pairs the latest lacks, in the metric that lost most."""
    change_from: Moment | None = None
    """The time of the earlier of the two."""
    trend: list[NightScore] = []
    gate: Night | None = None
    """The verdict that stands."""
    repinned: bool = False
    """Whether the baseline has been pinned again since that verdict."""
    partial: bool = False
    """Whether that verdict covers only some of the baseline's metrics or workloads."""
    worklists: list[int] = []
    """The numbers of the worklists whose gaps are its own."""
    open_gaps: int | None = None
    """None where it has no worklist."""
    notes: list[Said] = []
    """What a reader should know before trusting the row."""


class Overview(Result):
    """The designs: those with a failed gate first, then by score, the worst first."""

    designs: list[DesignStanding]


def overview(database: Database, matching: Matching, since: datetime | None = None) -> Overview:
    """A change counts from the last night by `since`, or from the first if all are later. Default: the night before."""
    with database.reading() as connection:
        designs, pins = list_designs(connection), store.current_pins(connection)
    gated = {pin.design for pin in pins}
    rows = [_gated(database, pin, matching, since) for pin in pins]
    rows += [_ungated(database, design, matching) for design in designs if design not in gated]
    with database.reading() as connection:
        rows = [_with_gaps(connection, row) for row in rows]
    rows.sort(key=lambda row: (not (row.gate and row.gate.verdict == "fail"), row.score is None, -(row.score or 0)))
    return Overview(designs=rows)


def _gated(database: Database, pin: Pin, matching: Matching, since: datetime | None) -> DesignStanding:
    with database.reading() as connection:
        gate = store.latest_gate(connection, pin.name)
        verdict = store.load_verdict(connection, gate.id) if gate else None
        nights = store.distinct_nights(connection, pin.name, last=None if since else RECENT_NIGHTS)
        metric = next(iter(nights[-1].accuracy), None) if nights else None
        recorded = store.with_snapshots(connection, nights[-RECENT_NIGHTS:], [metric]) if metric else []
        earlier = sum(night.at <= since for night in nights) if since else len(nights) - 1
        ends = store.with_snapshots(connection, [nights[max(earlier - 1, 0)], nights[-1]]) if nights[1:] else []
    row = DesignStanding(
        design=pin.design,
        baseline=pin,
        gate=gate,
        repinned=bool(verdict and verdict.baseline.number < pin.number),
        partial=bool(verdict and (verdict.unchecked_metrics or verdict.where not in (None, pin.where))),
    )
    if not metric:
        return row.model_copy(update={"notes": ["No night has pairs from runs that are still in use."]})
    latest, followed = nights[-1], trend(recorded, TrendOptions(), matching)
    points = next((each.points for each in followed.series if each.points[-1].night == latest.id), [])
    changes, lost = _changes(ends[0], ends[1], matching) if ends else ({}, 0)
    figures = {
        "predicted": latest.predicted.name,
        "measured": latest.measured.name,
        "metric": metric,
        "score": latest.mape(metric),
        "subset": latest.subset,
        "pairs": latest.accuracy[metric].pairs,
        "geomean_error": points[-1].geomean_error if points and pin.rolls_up else None,
        "change": changes.get(metric),
        "changes": changes,
        "change_from": ends[0][0].at if changes else None,
        "lost": lost,
        "trend": [NightScore(night=each.night, at=each.at, mape=each.mape) for each in points if each.mape is not None],
        "notes": [*_of_other_runs(row, latest), *followed.warnings],
    }
    return row.model_copy(update=figures)


def _of_other_runs(row: DesignStanding, latest: Night) -> list[str]:
    """Runs that are older than the pinned ones may be gated, and that verdict then stands beside the pin's figures."""
    if not row.gate or row.repinned:
        return []
    judged, scored = (f"{night.predicted.name} against {night.measured.name}" for night in (row.gate, latest))
    return [] if judged == scored else [f"Its gate judged {judged}, but its figures are of {scored}."]


def _changes(earlier: store.Recorded, latest: store.Recorded, matching: Matching) -> tuple[dict[str, float], int]:
    """The change in each metric's MAPE, and the most pairs that any has lost."""
    changes, lost = {}, 0
    for metric, old in earlier[1].items():
        if metric not in latest[0].accuracy:
            continue
        new, shared = latest[1].get(metric), 0
        if new and (old.estimate or new.estimate):
            changes[metric] = (latest[0].mape(metric) or 0) - (earlier[0].mape(metric) or 0)
            shared = len(old.measured) - len(new.estimate.missing if new.estimate else ())
        elif new and old.key_set.suits(new.key_set, matching):
            layout = Layout.of([old.key_set, new.key_set], matching)
            ids = np.intersect1d(layout.ids[old.key_set.digest], layout.ids[new.key_set.digest])
            if shared := len(ids):
                changes[metric] = mape(*layout.values(new, ids)) - mape(*layout.values(old, ids))
        lost = max(lost, len(old.measured) - shared)
    return changes, lost


def _with_gaps(connection: DuckDBPyConnection, row: DesignStanding) -> DesignStanding:
    own = [each.id for each in own_worklists(connection, row.design, row.baseline)]
    gaps = [gap for number in own for gap in load_gaps(connection, worklist=number, brief=True)]
    count = sum(gap.status in OUTSTANDING for gap in gaps)
    return row.model_copy(update={"worklists": own, "open_gaps": count if own else None})


def own_worklists(connection: DuckDBPyConnection, design: str | None, pin: Pin | None) -> list[StoredList]:
    """A design's worklists, or those of them that are a baseline's."""
    found = [each for each in worklists(connection) if each.scope.design == design]
    return [each for each in found if not pin or _owns(connection, pin, each)]


def _owns(connection: DuckDBPyConnection, pin: Pin, worklist: StoredList) -> bool:
    """Whether a worklist has the baseline's scope, and was last measured on one of its nights or on its revision."""
    metric = find_name(worklist.scope.metric, pin.metrics) or worklist.scope.metric
    if not worklist.scope.could_be(WorklistScope.of_pin(pin, metric)):
        return False
    *_, last = visits(connection, worklist.id).values()
    nights = store.list_nights(connection, baseline=pin.name)
    if any(
        (night.predicted.name, night.measured.name) == (last.predicted.name, last.measured.name) for night in nights
    ):
        return True
    theirs = {run.revision for name in last.stored_names if (run := find_run(connection, name))} - {None}
    ours = {nights[-1].predicted.revision, nights[-1].measured.revision} - {None}
    return not theirs or bool(ours & theirs)


def _ungated(database: Database, design: str | None, matching: Matching) -> DesignStanding:
    with database.reading() as connection:
        candidates = latest_pairs(connection, design)
    advice = "To see an accuracy here, ingest predictions and measurements of one revision."
    unscored = []
    for predicted, measured in candidates:
        row = _scored(database, design, predicted.name, measured.name, matching)
        if row.metric:
            return row
        unscored.append(row)
    return unscored[0] if unscored else DesignStanding(design=design, notes=[advice])


def _scored(
    database: Database, design: str | None, predicted: str, measured: str, matching: Matching
) -> DesignStanding:
    row = DesignStanding(design=design, predicted=predicted, measured=measured)
    selection, unfollowed = Selection(runs=[predicted, measured], matching=matching), None
    runs, warnings = load_runs(database, predicted, measured)
    if all(find_name("interval", run.info.key) for run in runs):
        try:
            return _followed(row, runs, selection, warnings)
        except SilcorrError as error:
            unfollowed = Message(f"Its newest runs are of intervals, which cannot be followed. {error.message}")
    try:
        selected = selection.among(runs, warnings)
        pairs = selected.pairs(comparable_metrics(*(run.info for run in selected.runs))[0])
    except IncomparableError as error:
        return row.model_copy(update={"notes": [Message(f"Its newest runs cannot be compared. {error.message}")]})
    if unfollowed and np.mean(pairs.predicted == pairs.measured) > 0.5:  # both are sampled on this very metric
        return row.model_copy(update={"notes": [unfollowed]})
    score = finite(mape(pairs.predicted, pairs.measured))
    notes = selected.warnings + pairs.warnings
    return row.model_copy(update={"metric": pairs.metric, "score": score, "pairs": len(pairs), "notes": notes})


def _followed(row: DesignStanding, runs: list[Run], selection: Selection, warnings: list[str]) -> DesignStanding:
    """Intervals of one number need not hold the same work, and two runs sampled by cycles agree in all their cycles."""
    found = follow(runs, selection, TimelineOptions()).warned(warnings)
    predicted, measured = np.array([(each.predicted, each.measured) for each in found.workloads]).T
    said = f"Its runs are of intervals, so its MAPE is that of whole workloads, over the same {found.along}."
    figures = {"metric": found.metric, "score": finite(mape(predicted, measured)), "pairs": len(found.workloads)}
    return row.model_copy(update=figures | {"is_timeline": True, "notes": [said, *found.warnings]})
