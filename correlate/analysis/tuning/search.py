"""Tunes a costly model within a budget of runs: screen the parameters, search, then probe around the best.

The surrogate learns every workload's residual rather than their total, which is known as optimising a composite
function. When a descent stalls, one parameter is moved far and held there while the others adjust. A setting that
loses any training workload's result is ruled out.
"""

from collections.abc import Iterable
from itertools import cycle, zip_longest

import numpy as np

from silcorr.correlate.analysis.tuning.proposals import Proposer
from silcorr.correlate.analysis.tuning.space import along
from silcorr.correlate.analysis.tuning.trials import Trials
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.executors import one_thread

_SCREEN_STEP = 0.35  # of a parameter's range
_PROBE_STEP = 0.1
_DARING = (0.0, 1.0, 0.3, 3.0)
_PATIENCE = 4  # rounds without a gain, after which a descent has stalled
_GAIN = 0.05  # of the loss
_DETOUR_GAIN = 0.1  # a detour goes on only while each round gains this much
_REGIONS = 6  # of a parameter's range, to each of which one detour is enough


def search(trials: Trials, seed: int = 0, at_once: int = 1) -> Proposer:
    """Spend the budget. The search runs `at_once` settings at a time. Returns the surrogate of all the runs."""
    proposer, count = Proposer(trials, seed), len(trials.axes)
    trials.run([np.array([axis.place(axis.start) for axis in trials.axes])])
    _screen(trials)
    probes = min(count, trials.left // 3)
    _explore(proposer, at_once, keep=probes + min(4, trials.left // 8) + 1)
    trials.run(_probes(trials), trials.left - 1)
    _explore(proposer, at_once, keep=1)
    trials.run([_tidied(trials)])
    _explore(proposer, at_once, keep=0)
    with one_thread():
        proposer.update(learn=True)
    return proposer


def _screen(trials: Trials) -> None:
    """Change each parameter alone, widely. One that seems idle may be hidden by a maximum, so try its ends too."""
    start, limit = trials.points[0], max(trials.budget // 2, min(len(trials.axes), trials.left - 1))
    lines = [
        along(start, i, [axis.beside(start[i], _SCREEN_STEP * (1 if start[i] < 0.5 else -1))])
        if axis.ordered
        else along(start, i, axis.places[axis.places != start[i]])
        for i, axis in enumerate(trials.axes)
    ]
    limit -= trials.run(_interleaved(lines), limit)
    unseen = [i for i in range(len(start)) if trials.seems_idle(i) or not trials.contrasts(i)]
    trials.run((along(start, i, [float(start[i] >= 0.5 or start[i] == 0)])[0] for i in unseen), limit)


def _explore(proposer: Proposer, at_once: int, keep: int) -> None:
    """Descend from the best setting, and take a detour whenever that stalls, until `keep` runs are left."""
    trials, taken = proposer.trials, set[tuple[int, int]]()
    _descend(proposer, at_once, keep, trials.points[trials.best])
    while trials.left > keep:
        before, left = min(trials.losses), trials.left
        with one_thread():
            proposer.update()
            ways = {_region(trials, index, point): point for index, point in proposer.detours()}
        if way := next((way for way in ways if way not in taken), None):
            taken.add(way)
            _descend(proposer, at_once, keep, ways[way], held=way[0])
        if not way or min(trials.losses) < before * (1 - _GAIN):
            taken.clear()
            _descend(proposer, at_once, keep, trials.points[trials.best])
        if not way and trials.left == left:
            return


def _region(trials: Trials, index: int, point: Floats) -> tuple[int, int]:
    axis = trials.axes[index]
    return index, round(point[index] * (_REGIONS if axis.ordered else len(axis.levels) - 1))


def _descend(proposer: Proposer, at_once: int, keep: int, point: Floats, held: int | None = None) -> None:
    """Run the surrogate's proposals from a point, until they stop gaining or `keep` runs are left."""
    trials, darings, stalled = proposer.trials, cycle(_DARING), 0
    lowest, gain, patience = (min(trials.losses), _GAIN, _PATIENCE) if held is None else (np.inf, _DETOUR_GAIN, 1)
    while trials.left > keep and stalled < patience:
        with one_thread():
            proposer.update()
            ranked = [proposer.propose(next(darings), point, held) for _ in range(min(at_once, trials.left - keep))]
        if not (count := trials.run(_interleaved(each[:20] for each in ranked), len(ranked))):
            return
        run = len(trials.losses) - count + int(np.argmin(trials.losses[-count:]))
        stalled = 0 if trials.losses[run] < lowest * (1 - gain) else stalled + 1
        if trials.losses[run] < lowest:
            point, lowest = trials.points[run], trials.losses[run]


def _interleaved(lists: Iterable[Floats]) -> list[Floats]:
    """The first point of each list, then the second of each, and so on."""
    return [point for rank in zip_longest(*lists) for point in rank if point is not None]


def _probes(trials: Trials) -> list[Floats]:
    """Change each parameter alone at the best setting, which shows what it does there."""
    best, points = trials.points[trials.best], []
    for i, axis in enumerate(trials.axes):
        way = 1 if best[i] < 0.5 else -1
        if trials.seems_idle(i):
            points += [*along(best, i, [0, 1])]
        else:
            points += [*along(best, i, [axis.beside(best[i], way * _PROBE_STEP)])]
    return points


def _tidied(trials: Trials) -> Floats:
    """The best setting, with the parameters that did nothing back at their old values."""
    idle = [trials.seems_idle(index) for index in range(len(trials.axes))]
    return np.where(idle, trials.points[0], trials.points[trials.best])
