"""Follows each workload of two runs through its intervals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from silcorr.correlate.analysis.timeline.columns import Columns, how_read
from silcorr.correlate.analysis.timeline.counters import differing, error_of
from silcorr.correlate.analysis.timeline.curves import Cells, running
from silcorr.correlate.analysis.timeline.holes import IntervalAmounts
from silcorr.correlate.analysis.timeline.intervals import Intervals
from silcorr.correlate.analysis.timeline.results import (
    Divergence,
    FollowedWorkload,
    Progress,
    Timeline,
    TimelineOptions,
)
from silcorr.correlate.analysis.timeline.stretches import MIN_CELLS, find_stretches
from silcorr.correlate.analysis.timeline.workloads import CommonWorkload, common_workloads
from silcorr.correlate.data.errors import IncomparableError, InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import metric_name
from silcorr.correlate.data.run import Run, RunInfo
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.conversions import TIMING_METRICS, Conversion, conversion, has_metric
from silcorr.correlate.matching.definitions import declared_kinds, with_definitions
from silcorr.correlate.matching.kinds import AMOUNT, PER_INSTRUCTION, kind_of
from silcorr.correlate.matching.selection import Selection

MAX_DRAWN = 20
_POINTS = 400
_CLOCKS = r"(?:sim|cur|final)?_?(?:ticks?|time(?:stamp)?)(?:[ _(].*)?"
_NAMED_AS_RATE = re.compile(r"rate|ratio|avg|average|mean|pct|percent|%|util|(?<![a-z])per(?![a-z])|/.", re.IGNORECASE)
_UNEQUAL = 0.01
"""Sides whose total work differs by more than this share are warned of."""


@dataclass(frozen=True)
class _Followed:
    workload: CommonWorkload
    cells: Cells
    lined_up: Cells
    stretches: list[tuple[float, float]]

    def totals(self, start: float, end: float) -> tuple[float, float]:
        predicted, measured = self.lined_up.amounts(self.lined_up.between(start, end))
        return float(predicted.sum()), float(measured.sum())

    def gross_gap(self) -> float:
        """The sizes of the gaps of each stretch, and of all the rest as one."""
        gaps = [np.subtract(*self.totals(*stretch)) for stretch in self.stretches]
        return float(np.abs(gaps).sum() + abs(np.subtract(*self.lined_up.spent).sum() - sum(gaps)))

    @property
    def importance(self) -> float:
        """With a weight, a gap counts by that for each unit of work."""
        return 1 if self.workload.weight is None else self.workload.weight / float(self.cells.edges[-1])


def follow(runs: Sequence[Run], selection: Selection, options: TimelineOptions) -> Timeline:
    """Align the intervals of two runs by the work done, and find where the first leaves the second."""
    along, warnings, sides = metric_name(options.along), [], []
    for run in runs:
        run, undefined = with_definitions(run, selection.definitions, [*selection.metrics, along])
        sides.append(Columns(Intervals.of(run, options.interval, selection.matching.on), options.cumulative))
        warnings += undefined
    pairs, unfollowed = common_workloads([side.intervals for side in sides], selection, options.interval, warnings)
    infos, how = _followed_metric(sides, selection, along, warnings)
    if options.tolerance.unit != "%":
        raise InputError(f"A timeline's tolerance is a percentage, such as 5%, and not {options.tolerance}.")
    counters = _counters([side.intervals.run.info for side in sides], selection, [along, how.metric], warnings)
    model, reference = (
        _amounts(side, along, reading.metric, reading.factor, counters)
        for side, reading in zip(sides, (how.predicted, how.measured), strict=True)
    )
    warnings += [*how.warnings, *how_read(sides), *(warning for side in sides for warning in side.warnings)]
    tolerance, found, empty = options.tolerance.amount / 100, [], []
    for workload in pairs:
        ours, theirs = model.curve(workload.predicted), reference.curve(workload.measured)
        if ours and theirs and (cells := Cells(ours, theirs)).spent[1].sum() > 0:
            found.append(_Followed(workload, cells, *find_stretches(cells, tolerance, len(pairs))))
        else:
            empty.append(workload.label)
    if not found:
        raise IncomparableError(f"No workload has intervals with usable {along} and {how.metric} on both sides.")
    warnings += [f"Left out {listed(empty)}: one side has no usable interval."] * bool(empty)
    divergences = _divergences(found, list(counters), tolerance)
    return Timeline(
        predicted=runs[0].info,
        measured=runs[1].info,
        metric=how.metric,
        unit=how.unit,
        along=find_name(along, infos[1].metrics) or along,
        tolerance=options.tolerance,
        divergences=divergences,
        workloads=_workloads(found, divergences, (model, reference)),
        unfollowed=unfollowed + empty,
        counters=list(counters),
    ).warned([*warnings, *model.warnings(), *reference.warnings(), *_doubts(found, along)])


def _followed_metric(
    sides: Sequence[Columns], selection: Selection, along: str, warnings: list[str]
) -> tuple[list[RunInfo], Conversion]:
    """The metric that was asked for, then cycles, then time, then a clock that orders the intervals of both runs."""
    stamps = {side.intervals.name.casefold() for side in sides}
    is_clock = len(stamps) == 1 and re.fullmatch(_CLOCKS, min(stamps)) is not None
    infos = [side.described(along, is_clock) for side in sides]
    for info in infos:
        if not find_name(along, info.metrics):
            raise IncomparableError(
                f"Run {info.name!r} has no {along} to align by. Name a measure of the work done with "
                f"{flag('--along')}, or ingest its column with {flag('--metric', f'{along}=COLUMN')}. "
                f"It has {listed(list(info.metrics), 20)}."
            )
    asked = metric_name(next(iter(selection.metrics), selection.headline or ""))
    if asked.casefold() in ("ipc", "cpi"):
        warnings.append(f"Followed cycles in place of {asked}: a positive error means that the model takes more.")
        asked = "cycles"
    both = [name for name in ("cycles", "time", *stamps) if all(find_name(name, info.metrics) for info in infos)]
    both += ["time"] * all(has_metric(info, "time") for info in infos)
    metric = asked or next((name for name in both if name != along.casefold()), None)
    if metric is None or metric.casefold() == along.casefold():
        raise IncomparableError(
            f"Name with {flag('--metric')} what the runs spend on their {along}, such as cycles or energy."
        )
    conversion(infos[0], infos[1], along, selection.matching.clock_hz)  # refuses unlike units
    how = conversion(infos[0], infos[1], metric, selection.matching.clock_hz)
    if _kind(how.metric, infos[0], selection) != AMOUNT:
        raise IncomparableError(f"A timeline follows an amount that adds up, such as cycles, and {metric} is a rate.")
    return infos, how


def _kind(name: str, info: RunInfo, selection: Selection) -> str | None:
    """Intervals hold counts, unless a metric is known, declared or named to be something else."""
    kind = kind_of(name, info.metrics[name], declared_kinds(selection.definitions))
    return kind or (None if _NAMED_AS_RATE.search(f"{name} {info.metrics[name].unit}") else AMOUNT)


def _counters(infos: Sequence[RunInfo], selection: Selection, used: list[str], warnings: list[str]) -> dict[str, bool]:
    """The other metrics of both runs, each with whether it is a rate per instruction."""
    spent, theirs = {name.casefold() for name in (*used, *TIMING_METRICS)}, {n.casefold() for n in infos[1].metrics}
    counters, others = {}, []
    for name in (name for name in infos[0].metrics if name.casefold() in theirs - spent):
        kind = _kind(name, infos[0], selection)
        try:
            conversion(infos[0], infos[1], name, None)
        except IncomparableError as refusal:
            warnings.append(f"Left out: {refusal.message}")
            continue
        if kind == AMOUNT or (kind == PER_INSTRUCTION and used[0] == "instructions"):
            counters[name] = kind == PER_INSTRUCTION
        else:
            others.append(name)
    warnings += [f"Rates do not add up over intervals, so these are not compared: {listed(others)}."] * bool(others)
    shared = theirs & {name.casefold() for name in infos[0].metrics}
    alone = {info.name: [n for n in info.metrics if n.casefold() not in shared | spent] for info in infos}
    if all(alone.values()):  # they may be the same counters under other names
        sides = " and ".join(f"only {run!r} has {listed(names)}" for run, names in alone.items())
        warnings.append(f"Some counters are not compared: {sides}. Give those that mean the same one name.")
    return counters


def _amounts(side: Columns, along: str, metric: str, factor: float, counters: dict[str, bool]) -> IntervalAmounts:
    stamped, rates = (side.is_stamp(along), side.is_stamp(metric)), list(counters.values())
    if stamped[0]:  # whether the other column is a running total decides how stamps are read
        spent, work = side.amounts(metric), side.amounts(along)
    else:
        work, spent = side.amounts(along), side.amounts(metric)
    counts = side.counters(list(counters), rates) if counters else np.empty((len(work), 0))
    counts[:, rates] *= work[:, None] / [1000 if "pki" in n.casefold() else 1 for n in counters if counters[n]]
    totals = [name in side.totalled or is_stamp for name, is_stamp in zip((along, metric), stamped, strict=True)]
    return IntervalAmounts(
        side.intervals, work, np.column_stack([spent * factor, counts]), totals[0], totals[1], stamped
    )


def _divergences(found: Sequence[_Followed], counters: list[str], tolerance: float) -> list[Divergence]:
    gross = [each.gross_gap() for each in found]
    whole = sum(each.importance * own for each, own in zip(found, gross, strict=True))
    divergences = []
    for each, own in zip(found, gross, strict=True):
        named = differing(each.lined_up, each.stretches, counters, tolerance)
        for (start, end), differ in zip(each.stretches, named, strict=True):
            predicted, measured = each.totals(start, end)
            is_counted = each.cells.edges[-1] % 1 == 0 and end - start > 100
            divergences.append(
                Divergence(
                    workload=each.workload.label,
                    start=round(start) if is_counted else start,
                    end=round(end) if is_counted else end,
                    predicted=predicted,
                    measured=measured,
                    gap=predicted - measured,
                    error=error_of(predicted, measured),
                    share=100 * abs(predicted - measured) * each.importance / (whole or 1),
                    workload_share=100 * abs(predicted - measured) / (own or 1),
                    counters=differ,
                )
            )
    return sorted(divergences, key=lambda each: (-each.share, each.workload, each.start))


def _workloads(
    found: Sequence[_Followed], divergences: Sequence[Divergence], sides: Sequence[IntervalAmounts]
) -> list[FollowedWorkload]:
    ranks = {each.workload: rank for rank, each in reversed(list(enumerate(divergences)))}

    def order(each: _Followed) -> tuple[int, float, str]:
        predicted, measured = (own.sum() for own in each.cells.spent)
        return ranks.get(each.workload.label, len(divergences)), -abs(predicted / measured - 1), each.workload.label

    workloads = []
    for rank, each in enumerate(sorted(found, key=order)):
        cells, workload = each.cells, each.workload
        predicted, measured = map(running, cells.spent)
        judged = np.diff(cells.edges)[np.add(*cells.spent) > 0].sum()
        workloads.append(
            FollowedWorkload(
                workload=workload.label,
                key=workload.key,
                weight=workload.weight,
                predicted_work=cells.model.work[-1],
                measured_work=cells.reference.work[-1],
                predicted_intervals=np.diff(sides[0].intervals.starts)[workload.predicted],
                measured_intervals=np.diff(sides[1].intervals.starts)[workload.measured],
                coverage=100 * judged / cells.reference.work[-1],
                predicted=predicted[-1],
                measured=measured[-1],
                error=error_of(predicted[-1], measured[-1]),
                progress=_progress(each.lined_up) if rank < MAX_DRAWN else None,
            )
        )
    return workloads


def _progress(cells: Cells) -> Progress:
    kept = np.unique(np.linspace(0, len(cells.edges) - 1, _POINTS + 1).round().astype(int))
    predicted, measured = (running(own)[kept].tolist() for own in cells.spent)
    return Progress(work=cells.edges[kept].tolist(), predicted=predicted, measured=measured)


def _doubts(found: Sequence[_Followed], along: str) -> list[str]:
    unequal, moved, short = [], [], []
    for each in found:
        label, ours, theirs = each.workload.label, each.cells.model.work, each.cells.reference.work
        if abs(ours[-1] / theirs[-1] - 1) > _UNEQUAL:
            unequal.append(f"{label} ({ours[-1]:,.0f} predicted, {theirs[-1]:,.0f} measured)")
        if each.lined_up is not each.cells:
            moved.append(f"{label} (by up to {np.abs(each.lined_up.model.work - ours).max():,.0f})")
        if len(each.cells.edges) <= MIN_CELLS:
            short.append(label)
    said = {
        f"The two sides did unequal work, and only the {along} that both did are compared: ": unequal,
        f"The model meets the same phases at another count of {along}, so it was moved to line them up: ": moved,
        f"Fewer than {MIN_CELLS} intervals cannot show their noise, so only the tolerance judges ": short,
    }
    return [f"{text}{listed(labels, 3)}." for text, labels in said.items() if labels]
