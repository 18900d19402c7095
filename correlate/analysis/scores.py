"""A suite's score: the geometric mean of its groups, and the members behind its error."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.records import Record, finite
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.matching.kinds import IPC
from silcorr.correlate.matching.members import Members
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.rollup import RollUp

_MAX_TYPES = 50
"""A feature with more values names the members, and does not sort them."""
_NAMES_A_TYPE = re.compile(r"(?<!d)(?<!data_)type|kind|class|categor", re.IGNORECASE)


class Geomean(Record):
    """The geometric mean of the groups on each side. It is undefined unless all of their values are positive."""

    predicted: float | None = None
    measured: float | None = None
    error: float | None = None


class ErrorSplit(Record):
    """The error of a sum in three parts that add up to it, each in percent of the measured sum."""

    paired: float
    only_predicted: float
    """From the members that the measurements lack."""
    only_measured: float
    """From the members that the model lacks."""


class GroupScore(Record):
    """One group's rolled-up values, and how much of it they stand on."""

    workload: str
    key: dict[str, str]
    predicted: float
    measured: float
    error: float | None
    """None where the measurement is zero."""
    members: int
    paired: int
    coverage: float | None
    """The percentage of its weight that paired, or without weights, of its members."""
    split: ErrorSplit | None = None
    """For a sum whose members can pair."""


class Contribution(Record):
    """One member's part in the gap between the rolled-up values."""

    workload: str
    group: str
    weight: float | None
    """Its share of the weight that paired in its group."""
    predicted: float | None
    """None, here or for `measured`, where that run lacks the member."""
    measured: float | None
    gap: float
    """What it adds to its group's prediction less measurement: in the metric's unit, or for IPC in CPI."""
    share: float | None
    """The percentage of the sum of all members' gaps."""
    group_share: float | None
    """The percentage of its group's gap."""
    points: float | None
    """Its part of the error of the geometric mean."""


class TypeShare(Record):
    """The members of the sums that share a feature's value. Each figure is a mean over the groups, in percent."""

    value: str | None
    members: int
    predicted_share: float | None
    """Of the predicted sum. None, here or for `measured_share`, where that run does not tell the types apart."""
    measured_share: float | None
    points: float | None
    """Their part of the bias."""


class SuiteScore(Record):
    """What a roll-up adds to a metric's accuracy."""

    geomean: Geomean | None = None
    groups: list[GroupScore] | None = None
    contributions: list[Contribution] | None = None
    """The largest in points first. Empty where the runs divide their groups differently."""
    split: ErrorSplit | None = None
    """The mean of the groups', which adds up to the bias."""
    types: dict[str, list[TypeShare]] | None = None
    """For sums: where the error comes from, by the features of `--by` or else by the members' type."""


def geomean(predicted: Floats, measured: Floats) -> Geomean:
    """The geometric means of some pairs, and the error of the one against the other."""
    if not len(measured) or min(predicted.min(), measured.min()) <= 0:
        return Geomean()
    ours, theirs = np.log(predicted).mean(), np.log(measured).mean()
    return Geomean(predicted=np.exp(ours), measured=np.exp(theirs), error=finite(100 * np.expm1(ours - theirs)))


@dataclass(frozen=True)
class MemberValues:
    """One metric of a roll-up's members. A matrix has a row for the predictions and one for the measurements."""

    rolled: RollUp
    column: int
    """The predictions' in the roll-up."""
    counts: np.ndarray
    """Whether each member is in that side's value, of a group that both sides have a value for."""
    shares: Floats
    values: Floats
    """Zero where the member does not count. IPC stands as its inverse."""
    can_pair: bool

    @classmethod
    def of(cls, rolled: RollUp, pairs: Pairs) -> "MemberValues":
        """Those behind rolled-up `pairs`, which are of the roll-up's first two runs."""
        members = rolled.members
        readings = pairs.conversion.predicted, pairs.conversion.measured
        places = [(run, rolled.columns[own.metric.casefold()]) for run, own in enumerate(readings)]
        shares = np.array([rolled.shares(*place) for place in places])
        has_pair = members.sum(shares.T).min(axis=1)[members.groups] > 0
        counts = np.array([rolled.counted[run][:, column] for run, column in places]) & has_pair
        stated = np.array([rolled.terms[run].values[:, column] for run, column in places])
        values = np.where(counts, stated * [[own.factor] for own in readings], 0)
        return cls(rolled, places[0][1], counts, shares, values, members.can_pair(0, 1))

    @property
    def kind(self) -> str:
        """The metric's."""
        return self.rolled.kinds[self.column]

    @cached_property
    def totals(self) -> Floats:
        """Each group's value."""
        return self.rolled.members.sum((self.shares * self.values).T).T

    @cached_property
    def gaps(self) -> Floats:
        """What each member adds to its group's prediction less measurement."""
        # Where the sides weigh a member differently, as they do by time, it counts by how far it is from its group.
        centre = 0 if self.rolled.is_summed(self.kind) else self.totals[1, self.rolled.members.groups]
        return np.asarray(np.subtract(*(self.counts * self.shares * (self.values - centre))))

    def shown(self, values: Floats) -> Floats:
        """Some values, or totals, as the metric is stated."""
        return 1 / values if self.kind == IPC else values


def suite_score(rolled: RollUp, pairs: Pairs, listed: int, by: Sequence[str] = ()) -> SuiteScore:
    """The score of rolled-up `pairs`, with up to `listed` contributions. `by` names features of the members."""
    found, score = MemberValues.of(rolled, pairs), geomean(pairs.predicted, pairs.measured)
    with np.errstate(all="ignore"):
        groups = _groups(found)
        contributions = _contributions(found, score, len(pairs), listed) if found.can_pair else []
        names = by or (_type_feature(rolled.members) if rolled.is_summed(found.kind) else [])
        types = {name: _by_type(found, name) for name in names} or None
    splits = [dict(group.split) for group in groups if group.split]
    split = ErrorSplit(**pd.DataFrame(splits).mean()) if splits else None
    return SuiteScore(geomean=score, groups=groups, contributions=contributions, split=split, types=types)


def _groups(found: MemberValues) -> list[GroupScore]:
    members, (ours, theirs) = found.rolled.members, found.counts
    totals = found.shown(found.totals)
    errors, keys = percent_errors(*totals), members.keys.to_dict("records")
    parts = members.sum(members.is_part)
    paired = members.sum(members.is_part & (ours & theirs if found.can_pair else ours | theirs))
    covered = paired / parts if members.weights is None else found.rolled.covered(np.array([found.column]))[:, 0]
    kinds = {"paired": ours & theirs, "only_predicted": ours & ~theirs, "only_measured": theirs & ~ours}
    points = {name: 100 * members.sum(found.gaps * marks) / totals[1] for name, marks in kinds.items()}
    splits = found.can_pair and found.rolled.is_summed(found.kind)
    return [
        GroupScore(
            workload=text_columns.label(list(keys[group]), keys[group].values()),
            key=keys[group],
            predicted=totals[0, group],
            measured=totals[1, group],
            error=finite(errors[group]),
            members=int(parts[group]),
            paired=int(paired[group]),
            coverage=finite(100 * covered[group]),
            split=ErrorSplit(**{n: own[group] for n, own in points.items()}) if splits and totals[1, group] else None,
        )
        for group in np.flatnonzero(members.any(ours))
    ]


def _contributions(found: MemberValues, score: Geomean, groups: int, listed: int) -> list[Contribution]:
    members, gaps = found.rolled.members, found.gaps
    points = gaps * _points_per_gap(found.totals, score, groups, is_inverse=found.kind == IPC)[members.groups]
    sizes = np.abs(points if score.error is not None else gaps / found.totals[1, members.groups])
    ranked = np.flatnonzero(found.counts.any(axis=0))
    ranked = ranked[np.argsort(-sizes[ranked], kind="stable")[:listed]]
    group_shares = 100 * gaps / _unless_rounding(members.sum(gaps), members.sum(np.abs(gaps)))[members.groups]
    total_shares = 100 * gaps / _unless_rounding(gaps.sum(), np.abs(gaps).sum())
    shown, weights = np.where(found.counts, found.shown(found.values), np.nan), found.rolled.weights(found.column)
    labels = zip(members.labels(ranked), members.group_labels(members.groups[ranked]), strict=True)
    return [
        Contribution(
            workload=label,
            group=group,
            weight=None if members.weights is None else weights[member],
            predicted=finite(shown[0, member]),
            measured=finite(shown[1, member]),
            gap=gaps[member],
            share=finite(total_shares[member]),
            group_share=finite(group_shares[member]),
            points=finite(points[member]),
        )
        for member, (label, group) in zip(ranked, labels, strict=True)
    ]


def _type_feature(members: Members) -> list[str]:
    """The feature of text that sorts the members into types: one that is so named, or else the coarsest."""
    found = []
    for name in members.alignment.feature_names():
        stated = (run.workloads[own] for run in members.alignment.runs if (own := find_name(name, run.workloads)))
        if all(
            len(column.cat.categories) <= _MAX_TYPES and text_columns.typed(column).dtype != float for column in stated
        ):
            values = members.alignment.feature(name).take(members.ids)
            if values.groupby(members.groups).nunique().max() > 1 and values.nunique() < values.count():
                found.append((not _NAMES_A_TYPE.search(name), values.nunique(), name))
    return [name for *_, name in sorted(found)[:1]]


def _by_type(found: MemberValues, name: str) -> list[TypeShare]:
    members = found.rolled.members
    name = text_columns.require_name("feature", name, members.alignment.feature_names())
    values = members.alignment.feature(name).take(members.ids).astype("str").to_numpy()
    totals = found.totals[:, members.groups]
    scale = 100 / np.count_nonzero(found.totals[1])
    shares = np.where(totals != 0, scale * found.shares * found.values / totals, 0)
    points = np.where(totals[1] != 0, scale * found.gaps / totals[1], 0)
    # The mean CPI and the mean IPC move in opposite ways, each as a share of its own measurement.
    points = -points * np.nan_to_num(totals[1] / totals[0]) if found.kind == IPC else points
    table = pd.DataFrame({"members": 1, "predicted_share": shares[0], "measured_share": shares[1], "points": points})
    is_typed = found.counts & (pd.notna(values) | found.can_pair)
    sums = table[is_typed.any(axis=0)].groupby(values[is_typed.any(axis=0)], dropna=False).sum()
    sums.loc[:, ["predicted_share", "measured_share"]] *= np.where(is_typed.any(axis=1), 1, np.nan)
    sums["points"] *= 1 if is_typed.any(axis=1).all() else np.nan
    sizes = sums["points"].abs().fillna(sums[["predicted_share", "measured_share"]].max(axis=1))
    return [
        TypeShare(
            value=value if isinstance(value, str) else None,
            members=int(row.pop("members")),
            **{column: finite(figure) for column, figure in row.items()},
        )
        for value, row in sums.iloc[np.argsort(-sizes.to_numpy(), kind="stable")].iterrows()
    ]


def _points_per_gap(totals: Floats, score: Geomean, groups: int, *, is_inverse: bool) -> Floats:
    """For each group, what a unit of its gap adds to the score's error, so that the parts add up to that exactly.

    The score's log ratio is the mean of the groups', and each of those is its gap over its logarithmic mean.
    """
    if score.error is None:
        return np.full(totals.shape[1], np.nan)
    ratio = totals[0] / totals[1]
    slopes = np.where(np.abs(ratio - 1) < 1e-9, 1, np.log(ratio) / (ratio - 1)) / totals[1]
    scale = score.error / np.log1p(score.error / 100) if score.error else 100
    return np.asarray((-scale if is_inverse else scale) * slopes / groups)


def _unless_rounding(net: Floats, gross: Floats) -> Floats:
    """Gaps that cancel have no shares."""
    return np.where(np.abs(net) > 1e-9 * gross, net, np.nan)
