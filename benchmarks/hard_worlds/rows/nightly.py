"""The verdicts of `gate`, which noise may withhold, and the changes that `trend` finds."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.hard_worlds import Row, Sample
from benchmarks.nightly import STRICT, gate_input, run_of
from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.gate.verdict import gate
from silcorr.baselines.snapshots import Snapshot, take_snapshots
from silcorr.baselines.trend.changepoints import find_steps
from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.matching.selection import Selected

_WORSE = 0.03
_NIGHTS = 30
_REPEATS = 3


def _worse(errors: Floats) -> Floats:
    """Log errors that are each further from zero."""
    return errors + np.where(errors < 0, -_WORSE, _WORSE)


@cache
def _snapshot(size: int) -> Snapshot:
    return take_snapshots(Selected([run_of(name, "model", np.ones(size)) for name in "ab"]))[0]["time"]


def _gated(sample: Sample, repeats: int, worse: str = "") -> GateResult:
    """Tonight's verdict after as many quiet nights as the gate looks at. `worse` is the side that has drawn away."""
    errors = sample.errors()
    predicted, drift = sample.cycles * np.exp(errors), np.exp(_worse(errors) - errors)
    truth = sample.cycles / drift if worse == "reference" else sample.cycles
    runs = [
        run_of("old model", "model", predicted),
        run_of("old chip", "silicon", sample.measure(sample.cycles, repeats)),
        run_of("model", "model", predicted * drift if worse == "model" else predicted),
        run_of("chip", "silicon", sample.measure(truth, repeats)),
    ]
    case = gate_input(runs)
    snapshot = _snapshot(len(sample))
    nights = [np.median(sample.measure(sample.cycles, repeats), axis=0) for _ in range(STRICT.policy.history)]
    night = case.baseline.as_night(0)
    past = [(night, {"time": replace(snapshot, measured=own)}) for own in nights]
    return gate(replace(case, past=past), STRICT)[0]


def _fails(sample: Sample, worse: str = "") -> bool | None:
    found = _gated(sample, _REPEATS, worse).verdict
    return None if found == "unproven" else found == "fail"


def _is_green(sample: Sample) -> bool | None:
    result = _gated(sample, _REPEATS, "reference")
    return None if result.verdict != "fail" and result.doubts else result.verdict == "pass"


def _blames(sample: Sample) -> bool:
    result = _gated(sample, repeats=1)
    return result.verdict == "fail" or result.cause != "none"


def _changes(sample: Sample, *, has_step: bool) -> bool:
    errors = sample.errors()
    models = [_worse(errors) if has_step and night >= _NIGHTS // 2 else errors for night in range(_NIGHTS)]
    series = [mape(sample.cycles * np.exp(own), sample.measure(sample.cycles)[0]) for own in models]
    found = find_steps(np.array(series), 0.1)
    return any(abs(step.index - _NIGHTS // 2) <= 2 for step in found) if has_step else bool(found)


ROWS = [
    Row("`gate`: a quiet night fails", "false finding", _fails),
    Row("`gate`: a quiet night without repeats fails, or names a cause", "false finding", _blames),
    Row("`gate`: a reference that has drawn 3 points away is green", "false finding", _is_green),
    Row("`gate`: a model that is 3 points worse fails", "true finding", partial(_fails, worse="model")),
    Row("`trend`: a change in 30 quiet nights", "false finding", partial(_changes, has_step=False)),
    Row("`trend`: a step of 3 points, within two nights", "true finding", partial(_changes, has_step=True)),
]
