"""Says what a roll-up leaves out, and where its groups stand on less than they seem to."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations

import numpy as np

from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.text_columns import find_name, spellings
from silcorr.correlate.matching.kinds import AMOUNT, IPC, PER_CYCLE, PER_INSTRUCTION, PER_TIME
from silcorr.correlate.matching.members import CALLS, Members
from silcorr.correlate.matching.rollup import RollUp, twins

_UNEQUAL_LENGTHS = 1.05
"""The ratio of the longest slice to the shortest beyond which a simulator's overshoot does not explain it."""
_NEEDS = {
    AMOUNT: "slices: a mean over slices is not the amount of a whole run. Compare a rate, such as ipc",
    IPC: f"instructions or cycles, and no {flag('--weight')} is given",
    PER_INSTRUCTION: f"instructions, and no {flag('--weight')} is given",
    PER_CYCLE: "cycles or ipc",
    PER_TIME: "time, cycles or ipc",
}


def audit_roll_up(rolled: RollUp, asked: Sequence[str], headline: str | None, factor: str | None) -> list[str]:
    """Say what the roll-up leaves out. If that is a metric that was `asked` for, or every one, it is refused.

    A metric that serves as the members' `factor`, their weight or their count, is not rolled up itself.
    """
    runs = rolled.members.alignment.runs
    spelled = spellings([run.info.metrics for run in runs])
    stated = [{name.casefold() for name in run.info.metrics} for run in runs]
    common = set.intersection(*stated) | {"time", "cycles"}
    for (run, ours), (other, theirs) in combinations(zip(runs, stated, strict=True), 2):
        common |= ours & theirs if run.info.source != other.info.source else set()
    shared = [name for name in spelled if name in common]
    wanted = [name.casefold() for name in asked if name.casefold() in spelled]
    names = wanted or [name for name in shared if name != (factor or "").casefold()]
    known = [name for name in names if name in rolled.columns]
    problems, lost, doubled = [], set(names) - set(known), twins(runs)
    if twice := [spelled[name] for name in names if name in doubled]:
        problems.append(f"A run has {listed(twice)} twice, in different letter case. To roll it up, rename one.")
    if unknown := [spelled[name] for name in names if name in lost and name not in doubled]:
        problems.append(
            f"It is not known how to roll up {listed(unknown)}. Declare each in silcorr.toml, as in "
            f'[metrics."{unknown[0]}"] kind = "{AMOUNT}", or "{PER_INSTRUCTION}", "{PER_CYCLE}" or "{PER_TIME}". '
            "A name there may hold *."
        )
    for run, own, terms in zip(runs, stated, rolled.terms, strict=True):
        for kind in dict.fromkeys(kind for kind in rolled.kinds if kind not in terms.bases):
            if baseless := [name for name in known if name in own and rolled.kinds[rolled.columns[name]] == kind]:
                lost |= set(baseless)
                needs = _NEEDS.get(kind) or f"{kind.removeprefix('per ')} that is an amount or a rate per instruction"
                shown = listed([spelled[name] for name in baseless])
                problems.append(f"{shown} cannot be rolled up, since {run.name!r} has no {needs}.")
    if problems and (wanted or lost == set(names) or (headline or "").casefold() in lost):
        raise IncomparableError(" ".join(problems))
    kept = [name for name in known if name not in lost]
    warnings = [f"Left out: {each}" for each in problems]
    if rolled.members.weights is None:
        return warnings + _incomplete(rolled, kept, spelled) + _one_sided(rolled.members) + _uncounted(rolled.members)
    return warnings + _partial(rolled, kept, spelled) + _unequal(rolled, kept)


def _incomplete(rolled: RollUp, names: Sequence[str], spelled: Mapping[str, str]) -> list[str]:
    """A warning for each run of the sums that a failed member leaves without a value."""
    members, warnings = rolled.members, []
    for number, run in enumerate(members.alignment.runs):
        stated = {name.casefold() for name in run.info.metrics}
        own = [name for name in names if name in stated]
        failed = rolled.failed(number)[:, [rolled.columns[name] for name in own]]
        if len(lost := np.flatnonzero(failed.any(axis=1))):
            metrics = listed([spelled[name] for name, marks in zip(own, failed.T, strict=True) if marks.any()], 3)
            warnings.append(
                f"In {run.name!r}, the {metrics} of {listed(members.group_labels(np.unique(members.groups[lost])), 3)} "
                f"is incomplete, and so has no value: {len(lost):,} members failed or are missing, such as "
                f"{members.labels(lost[:1])[0]}."
            )
    return warnings


def _one_sided(members: Members) -> list[str]:
    """Warnings of the members that are in one run's sums and not in another's."""
    runs, warnings = members.alignment.runs, []
    for ours, theirs in permutations(range(len(runs)), 2):
        run, other = runs[ours], runs[theirs]
        if members.can_pair(ours, theirs):
            alone = members.held[ours] & ~members.held[theirs] & members.any(members.held[theirs])[members.groups]
            if len(rows := np.flatnonzero(alone)):
                warnings.append(
                    f"The sums of {run.name!r} include {len(rows):,} members that {other.name!r} lacks, such as "
                    f"{members.labels(rows[:1])[0]}."
                )
        elif ours < theirs and not (members.wholes[ours] or members.wholes[theirs]):
            warnings.append(
                f"{run.name!r} adds up its workloads by {', '.join(run.info.key)}, and {other.name!r} by "
                f"{', '.join(other.info.key)}. Their members cannot pair, so check that both cover the same work."
            )
    return list(dict.fromkeys(warnings))


def _uncounted(members: Members) -> list[str]:
    """A warning that a run says how often its members are called, though each is added once."""
    for run in members.alignment.runs if members.times is None else ():
        name = find_name(CALLS, run.cells)
        if name and (run.workloads[name].dropna() != "1").any():
            return [
                f"Each member counts once, though {run.name!r} has {name}. To count those, add {flag('--times', name)}."
            ]
    return []


def _partial(rolled: RollUp, names: Sequence[str], spelled: Mapping[str, str]) -> list[str]:
    """A warning of the groups that stand on a part of their members."""
    members, columns = rolled.members, np.array([rolled.columns[name] for name in names], dtype=int)
    covered = rolled.covered(columns)
    holders = sum(members.any(usable)[:, columns].astype(int) for usable in rolled.usable)
    is_partial = (holders > 1) & ~(covered > 1 - 1e-9)
    if not is_partial.any():
        return []
    least = np.where(is_partial, np.nan_to_num(covered, nan=1), 2).min(axis=1)
    groups = np.argsort(least, kind="stable")[: is_partial.any(axis=1).sum()]
    parts = [
        f"{label} ({f'{np.floor(1000 * share + 1e-6) / 10:g}%' if share < 1 else 'an unknown part'} of its weight)"
        for label, share in zip(members.group_labels(groups), least[groups], strict=True)
    ]
    affected = [spelled[name] for name, marks in zip(names, is_partial.T, strict=True) if marks.any()]
    scope = f" in {listed(affected, 3)}" if len(affected) < len(names) else ""
    return [f"Only a part of {listed(parts)} paired{scope}. Those members stand for the whole."]


def _unequal(rolled: RollUp, names: Sequence[str]) -> list[str]:
    """A warning that a weighted mean of amounts favours long members."""
    members, lengths = rolled.members, rolled.lengths
    if lengths is None or all(rolled.kinds[rolled.columns[n]] != AMOUNT for n in names):
        return []
    longest, shortest = (extreme.reduceat(lengths, members.starts) for extreme in (np.fmax, np.fmin))
    if not len(groups := np.flatnonzero(longest > _UNEQUAL_LENGTHS * shortest)):
        return []
    return [
        f"The members of {listed(members.group_labels(groups), 3)} differ in their number of instructions. A weighted "
        "mean of an amount, such as cycles, then favours the long ones. IPC and other rates do not."
    ]
