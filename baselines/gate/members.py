"""Follows the members of rolled-up groups. A group's value looks whole when a member is lost, so that is checked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from silcorr.baselines.gate.results import Check, Finding
from silcorr.baselines.gate.side_by_side import FourRuns
from silcorr.baselines.nights import SIDES
from silcorr.baselines.snapshots import Snapshot
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.matching.rollup import RollUp

Makeup = dict[str, tuple[int, float]]
"""For each group, by its label: how many members count, and their stated weight, or in a sum how many pair."""


@dataclass(frozen=True)
class AtGroups:
    """What a waiver covers among the groups. One that is about members covers none."""

    groups: FourRuns
    members: FourRuns

    @property
    def count(self) -> int:
        """How many groups there are."""
        return self.groups.count

    def named(self, label: str) -> Mask:
        """The groups that go by that label."""
        return self.groups.named(label)

    def where(self, condition: str, owner: str) -> Mask:
        """The groups that meet a condition."""
        self.members.where(condition, owner)  # refuses one that suits neither
        try:
            return self.groups.where(condition, owner)
        except InputError:
            return np.zeros(self.count, dtype=bool)


@dataclass(frozen=True)
class Membership:
    """The members of the gate's four runs, by their positions in the roll-up."""

    rolled: RollUp
    runs: FourRuns

    @property
    def count(self) -> int:
        """How many members there are."""
        return len(self.rolled.members.ids)

    def named(self, label: str) -> Mask:
        """The members that go by that label, or whose group does."""
        members = self.rolled.members
        is_group = np.array(members.group_labels(np.arange(len(members.keys)))) == label.strip()
        return np.asarray(self.runs.named(label)[members.ids] | is_group[members.groups])

    def where(self, condition: str, owner: str) -> Mask:
        """The members that meet a condition."""
        return self.runs.where(condition, owner)[self.rolled.members.ids]

    def changes(self, metric: str) -> tuple[Mask, Mask]:
        """The baseline's members that no longer count, and those that count only now, in groups that both nights have.

        A weighted member counts if it pairs. A member of a sum counts on each side by itself.
        """
        members = self.rolled.members
        usable = np.array([self.rolled.usable_for(run, metric) for run in range(4)])
        present = np.all([members.any(marks) for marks in usable], axis=0)[members.groups]
        pinned, tonight = _counting(self.rolled, usable[:2], (0, 1)), _counting(self.rolled, usable[2:], (2, 3))
        return (pinned & ~tonight).any(axis=0) & present, (tonight & ~pinned).any(axis=0) & present

    def about_added(self, added: Mask) -> list[str]:
        """A warning of the members that the baseline lacks."""
        effect = "are in tonight's sums" if self.rolled.members.weights is None else "are left out"
        warning = f"Members of {listed(self.groups_of(added))} that the baseline lacks {effect}."
        return [f"{warning} Pin these runs to gate them too."] if added.any() else []

    def groups_of(self, chosen: Mask) -> list[str]:
        """The labels of the groups of some members."""
        return self.rolled.members.group_labels(np.unique(self.rolled.members.groups[chosen]))

    def missing(self, check: Check, chosen: Mask) -> Finding | None:
        """The finding on the chosen members that are lost."""
        members = self.rolled.members
        lost = chosen & self.changes(check.metric or "")[0]
        if not lost.any():
            return None
        weights = np.ones(self.count) if members.weights is None else np.nan_to_num(members.weights)
        shares = weights / np.maximum(members.sum(weights), np.finfo(float).tiny)[members.groups]
        by_group = members.sum(np.where(lost, shares, 0))
        groups = np.argsort(-by_group, kind="stable")[: len(np.unique(members.groups[lost]))]
        measure = "members" if members.weights is None else "weight"
        parts = [
            f"{label} ({100 * share:.1f}% of its {measure})"
            for label, share in zip(members.group_labels(groups), by_group[groups], strict=True)
        ]
        usable = [self.rolled.usable_for(run, check.metric or "")[lost] for run in range(4)]
        lacking = [(usable[side] & ~usable[side + 2]).any() for side in (0, 1)]
        ordered = np.flatnonzero(lost)[np.argsort(-shares[lost], kind="stable")]
        effect = "The other rules compare these groups without them, on both nights."
        return Finding(
            **dict(check),
            severity="fail",
            message=f"Missing or failed: {len(ordered):,} of the baseline's members, in {listed(parts)}. "
            + ("Tonight's sums of these groups are short of them." if members.weights is None else effect),
            workloads=members.alignment.labels(members.ids[ordered]),
            sides=list(compress(SIDES, lacking)),
        )


def _counting(rolled: RollUp, usable: Mask, runs: tuple[int, int]) -> Mask:
    """Of each side's usable members, those that count."""
    is_paired = rolled.members.weights is not None and rolled.members.can_pair(*runs)
    return usable & usable.all(axis=0) if is_paired else usable


def makeup(rolled: RollUp, metric: str) -> Makeup:
    """What each group of a roll-up of two runs is made of."""
    members = rolled.members
    sides = _counting(rolled, np.array([rolled.usable_for(run, metric) for run in (0, 1)]), (0, 1))
    counts = sides.any(axis=0) & members.is_part
    weights = members.sum(sides[0] & sides[1] if members.weights is None else np.where(counts, members.weights, 0))
    groups = np.flatnonzero(members.any(sides.T).all(axis=1))
    made_of = zip(members.sum(counts)[groups].astype(int).tolist(), weights[groups].round(9).tolist(), strict=True)
    return dict(zip(members.group_labels(groups), made_of, strict=True))


def alike(
    nights: Sequence[Mapping[str, Snapshot]], makeups: Sequence[Mapping[str, Makeup]]
) -> tuple[list[dict[str, Snapshot]], list[str]]:
    """The nights without the groups that are not made as on most nights, which would pass for a change of accuracy."""
    seen: dict[tuple[str, str], Counter[tuple[int, float]]] = defaultdict(Counter)
    for night in makeups:
        for metric, groups in night.items():
            for label, made_of in groups.items():
                seen[metric, label][made_of] += 1
    usual = {group: max(counts, key=lambda made_of: (counts[made_of], made_of)) for group, counts in seen.items()}
    kept, unlike = [], dict[str, None]()
    for snapshots, night in zip(nights, makeups, strict=True):
        odd = {m: [label for label, own in groups.items() if own != usual[m, label]] for m, groups in night.items()}
        unlike |= dict.fromkeys(label for labels in odd.values() for label in labels)
        kept.append({m: rest for m, whole in snapshots.items() if (rest := whole.without(odd[m]))})
    warning = f"Other members of {listed(list(unlike))} paired on some nights, and those nights count as lacking them."
    return kept, [warning] if unlike else []
