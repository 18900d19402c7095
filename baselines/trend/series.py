"""Accuracy over many nights, on one fixed set of workloads, with its change points."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from silcorr.baselines.cause import split_change
from silcorr.baselines.counters import MovedCounter
from silcorr.baselines.nights import Cause, Night, RunPair, Verdict, nights_in_doubt
from silcorr.baselines.snapshots import Layout, Snapshot
from silcorr.baselines.trend.changepoints import MIN_NIGHTS, LevelChange, find_steps
from silcorr.correlate.analysis.accuracy import Accuracy, Tolerance, accuracy, mape, percent_errors
from silcorr.correlate.analysis.sampling.estimation import FULL, Estimate, SuiteFigures
from silcorr.correlate.analysis.scores import geomean
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.identity import Difference
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record, Result, finite
from silcorr.correlate.matching.alignment import Matching

_LEAST_SHARE = 0.25
"""A night that would cut the fixed set below this share of the first night's workloads gets no figure."""


class TrendOptions(Record):
    """Which nights to follow, and how."""

    design: str | None = None
    last: int | None = Field(None, ge=1, le=10**9)
    """How many of the latest nights of each series to take."""
    split: list[str] = []
    """Tags whose values get separate series."""
    subset: str | None = None
    """Estimate from this subset the nights that have no estimate yet."""
    min_change: float = Field(0.1, ge=0, allow_inf_nan=False)
    """The smallest change in MAPE to report, in points."""
    tolerance: Tolerance = Tolerance()
    tolerances: dict[str, Tolerance] = {}
    """For the metrics that have their own, by their names in lower case."""


class TrendPoint(Accuracy, RunPair):
    """One night's accuracy on the fixed workloads. Its figures are None if it lacks some of them."""

    version: str | None
    revision: str | None
    all_pairs: int
    all_mape: float | None
    """On all of the night's pairs."""
    geomean_error: float | None = None
    """Of the geometric mean of the fixed workloads: a suite's score, where they are its groups."""
    estimate: Estimate | None = None
    """What a subset says of the whole suite. Unless its `actual` is known, the point's figures are those."""
    night: int | None = None
    verdict: Verdict | None = None
    cause: Cause | None = None


class ChangePoint(Record):
    """A lasting step in MAPE."""

    index: int
    """The position in `points` of the first night after the step."""
    before: TrendPoint
    after: TrendPoint
    mape_before: float
    """The median of the nights since the previous change; `mape_after` is that of those until the next."""
    mape_after: float
    model_part: float
    """Of the change between the two nights, in points. The reference's part is the rest."""
    reference_part: float
    settings: list[Difference] = []
    """What the two nights' predictions were configured with differently, such as a simulator's parameters."""
    moved_counters: list[MovedCounter] = []
    """As in a gate's verdict. Only the latest changes of a baseline's or a model's first metric have them."""


class VersionScore(Record):
    """The nights of one model version on one design revision."""

    version: str | None
    revision: str | None
    nights: int
    mape: float
    """Of the latest."""


class Series(Record):
    """One metric of one baseline, or of one model against one source."""

    title: str
    baseline: str | None
    design: str | None
    metric: str
    workloads: int
    """The size of the fixed set, or where nights are estimated from a subset, of the whole suite."""
    lost: int = 0
    """How many of the first night's workloads are not in it, because some night lacks them."""
    points: list[TrendPoint]
    changes: list[ChangePoint]
    enough_history: bool
    """Whether there are nights enough to look for changes."""
    matrix: list[VersionScore]
    rolled_up: bool = False
    """Whether its workloads are groups, so that `geomean_error` is a suite's score."""


class Trend(Result):
    """Accuracy over time."""

    series: list[Series]

    def frame(self) -> pd.DataFrame:
        """A row for each point."""
        names = {"predicted", "measured"}
        return pd.DataFrame(
            {"series": s.title, "metric": s.metric, **dict(p), **{name: getattr(p, name).name for name in names}}
            for s in self.series
            for p in s.points
        )


@dataclass(frozen=True)
class _Track:
    """What the nights of one series have in common."""

    baseline: str | None
    design: str | None
    metric: str
    labels: tuple[str, ...]

    @classmethod
    def of(cls, pair: RunPair, metric: str, split: Sequence[str]) -> "_Track":
        tags = pair.predicted.tags | pair.measured.tags
        labels = [f"{tag}={tags[tag]}" for tag in split if tag in tags]
        if isinstance(pair, Night):
            return cls(pair.baseline, pair.design, metric, (f"baseline {pair.baseline}", *labels))
        return cls(
            None, pair.design, metric, (f"{pair.predicted.model or 'model'} against {pair.measured.source}", *labels)
        )

    @property
    def title(self) -> str:
        return f"{self.metric}{f' of {self.design}' if self.design else ''}, {', '.join(self.labels)}"


def trend(nights: Iterable[tuple[RunPair, Mapping[str, Snapshot]]], options: TrendOptions, matching: Matching) -> Trend:
    """The series of some nights, which are given oldest first."""
    tracks, empty = defaultdict(list), []
    for pair, snapshots in nights:
        empty += [] if snapshots else [pair.predicted.name]
        for metric, snapshot in snapshots.items():
            tracks[_Track.of(pair, metric, options.split)].append((pair, snapshot))
    warnings = [f"Nights with no pairs are left out: {listed(empty)}."] if empty else []
    series = [
        _series(track, own[-(options.last or len(own)) :], options, matching, warnings) for track, own in tracks.items()
    ]
    shown = {(point.night, point.predicted.name, point.measured.name): point for own in series for point in own.points}
    return Trend(series=series, warnings=nights_in_doubt(list(shown.values())) + warnings)


def _series(
    track: _Track,
    nights: Sequence[tuple[RunPair, Snapshot]],
    options: TrendOptions,
    matching: Matching,
    warnings: list[str],
) -> Series:
    latest = nights[-1][1]
    tolerance = options.tolerances.get(track.metric.casefold(), options.tolerance)
    tolerance.check(track.metric, latest.unit)
    suited = [night for night in nights if night[1].key_set.suits(latest.key_set, matching)]
    if len(suited) < len(nights):
        warnings.append(
            f"{track.title}: {len(nights) - len(suited):,} of the nights have other key names, and are left out. "
            "To keep them, give the new parameter's old value under [key_defaults] in silcorr.toml."
        )
    layout = Layout.of((snapshot.key_set for _, snapshot in suited), matching)
    ids: Indices
    if estimates := [snapshot.estimate for _, snapshot in suited if snapshot.estimate]:
        ids, count, lost = np.arange(layout.count), estimates[-1].suite_workloads, 0
        points = [_suite_point(*night, count) for night in suited]
    else:
        ids = _fixed_workloads(layout)
        points = [_point(*night, layout.values(night[1], ids), track.metric, tolerance) for night in suited]
        count, lost = len(ids), int(np.count_nonzero(~np.isin(layout.ids[suited[0][1].key_set.digest], ids)))
        warnings += [f"{track.title}: {doubt}" for doubt in _losses(layout, ids, suited[0][1], latest)]
    whole = [index for index, point in enumerate(points) if point.mape is not None]
    if len(whole) < len(points):
        warnings.append(
            f"{track.title}: {len(points) - len(whole):,} of the nights lack some of the {count:,} fixed "
            f"workloads, and have no figure: {listed([p.predicted.name for p in points if p.mape is None])}. "
            "If workloads were renamed, list them under [aliases] in silcorr.toml; if they were replaced, use "
            f"{flag('--last')}."
        )
    changes = []
    for step in find_steps(np.array([points[index].mape for index in whole]), options.min_change):
        last, first = whole[step.index - 1], whole[step.index]
        values = np.array([layout.values(suited[index][1], ids) for index in (last, first)])
        changes.append(_change(step, first, points[last], points[first], values))
    return Series(
        title=track.title,
        baseline=track.baseline,
        design=track.design,
        metric=track.metric,
        workloads=count,
        lost=lost,
        points=points,
        changes=changes,
        enough_history=len(whole) >= 2 * MIN_NIGHTS,
        matrix=_matrix(points),
    )


def _losses(layout: Layout, fixed: Indices, first: Snapshot, latest: Snapshot) -> Iterator[str]:
    """What the fixed set leaves out."""
    if len(fixed) < len(latest.measured) / 2:
        yield (
            f"only {len(fixed):,} of the latest night's {len(latest.measured):,} workloads are followed, since other "
            f"nights lack the rest. Withdraw a partial night's run, or use {flag('--last')}."
        )
    if len(lost := np.flatnonzero(~np.isin(layout.ids[first.key_set.digest], fixed))):
        errors = np.abs(percent_errors(first.predicted, first.measured))[lost]
        names = first.key_set.as_run().labels(lost[np.argsort(-errors, kind="stable")])
        yield (
            f"later nights lack {listed(names)}, so no night's figure covers them. "
            f"Their MAPE was {errors.mean():,.2f}% on the first night."
        )


def _fixed_workloads(layout: Layout) -> Indices:
    """The workloads that all nights have, but for nights so broken that they would leave next to none."""
    first, *others = layout.ids.values()
    fixed = np.unique(first)
    for ids in others:
        shared = fixed[np.isin(fixed, ids)]
        fixed = shared if len(shared) >= _LEAST_SHARE * len(first) else fixed
    return fixed


def _point(
    pair: RunPair, snapshot: Snapshot, values: tuple[Floats, Floats], metric: str, tolerance: Tolerance
) -> TrendPoint:
    present = int(np.count_nonzero(np.isfinite(values[1])))
    is_whole = present == len(values[1])
    # The fixed workloads are among the night's pairs, so if they are as many, they are those that it scored.
    scored = pair.accuracy.get(metric) if isinstance(pair, Night) else None
    known = scored if scored and scored.pairs == len(snapshot.measured) == present else None
    figures = accuracy(*values, tolerance, known) if is_whole else Accuracy(pairs=present)
    return _described(pair, snapshot, dict(figures) | {"geomean_error": geomean(*values).error if is_whole else None})


def _suite_point(pair: RunPair, snapshot: Snapshot, suite: int) -> TrendPoint:
    """Among nights that have a subset: the estimate, or a full night's own figures."""
    figures = {}
    if snapshot.estimate:
        figures = snapshot.estimate.best.model_dump(include=set(SuiteFigures.model_fields))
    elif len(snapshot.measured) >= FULL * suite:
        figures = dict(SuiteFigures.of(snapshot.predicted, snapshot.measured))
    return _described(pair, snapshot, figures | {"pairs": len(snapshot.measured), "estimate": snapshot.estimate})


def _described(pair: RunPair, snapshot: Snapshot, figures: dict[str, Any]) -> TrendPoint:
    if isinstance(pair, Night):
        figures |= {"night": pair.id, "verdict": pair.verdict, "cause": pair.cause}
    return TrendPoint(
        **pair.pair_fields(),
        **figures,
        version=pair.predicted.version,
        revision=pair.measured.revision or pair.predicted.revision,
        all_pairs=len(snapshot.measured),
        all_mape=finite(mape(snapshot.predicted, snapshot.measured)),
    )


def _change(step: LevelChange, index: int, before: TrendPoint, after: TrendPoint, values: Floats) -> ChangePoint:
    """`values` has each of the two nights' predictions and measurements."""
    old, new = values[:, :, np.isfinite(values).all(axis=(0, 1))]
    parts = np.array(split_change((old[0], old[1]), (new[0], new[1])) if old.size else (0, 0))
    if before.estimate or after.estimate:  # the sample shows whose change it was, and the estimates how large
        change = (after.mape or 0) - (before.mape or 0)
        parts = change * (np.abs(parts) / np.abs(parts).sum() if parts.any() else np.array([1, 0]))
    return ChangePoint(
        index=index,
        before=before,
        after=after,
        mape_before=step.before,
        mape_after=step.after,
        model_part=parts[0],
        reference_part=parts[1],
    )


def _matrix(points: Sequence[TrendPoint]) -> list[VersionScore]:
    cells = defaultdict(list)
    for point in points:
        if point.mape is not None:
            cells[point.version, point.revision].append(point.mape)
    return [VersionScore(version=v, revision=r, nights=len(own), mape=own[-1]) for (v, r), own in cells.items()]
