"""Lets the runs of a roll-up divide their groups differently: into operators, into kernels, or not at all."""

from collections.abc import Sequence

from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name, spellings
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.kernels import are_kernels

UNDIVIDED = "(all)"
"""What a workload has for a key by which its run does not divide, as a whole network has for `op`."""


def member_matching(runs: Sequence[Run], matching: Matching, groups: Sequence[str], *, weighted: bool) -> Matching:
    """How to match the members of the groups. Those of runs that divide them differently stay apart.

    To pair on the groups' own names is what a roll-up does anyway, so that does not make repeats of the members.
    """
    if not all(find_name(name, groups) for name in matching.on):
        return matching
    # GPU tools differ in what they state of a launch, and their kernels match all the same.
    names = {} if are_kernels(runs) else spellings([run.info.key for run in runs])
    unshared = [
        name
        for name in names.values()
        if not all(find_name(name, [*run.info.key, *matching.key_defaults]) for run in runs)
    ]
    for run in runs if weighted else ():
        lacked = [name for name in unshared if not find_name(name, run.workloads)]
        if lacked and (others := [name for name in run.info.key if not find_name(name, groups)]):
            raise IncomparableError(
                f"Weighted members must pair, but {run.name!r} has no {listed(lacked)} and is divided by "
                f"{listed(others)}. Ingest it again with the other run's keys, or if it holds the wholes, "
                f"add {flag('--rollup', others[0])}."
            )
    return matching.model_copy(
        update={"on": [], "key_defaults": dict.fromkeys(unshared, UNDIVIDED) | matching.key_defaults}
    )


def undivided_by(run: Run, matching: Matching) -> set[str]:
    """The keys of the other runs that this one lacks. Two runs' members can pair only if these are the same."""
    defaults = matching.key_defaults
    return {name for name in defaults if defaults[name] == UNDIVIDED and not find_name(name, run.workloads)}
