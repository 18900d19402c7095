"""Chooses what a timeline follows, and reads it from each run as the amounts of each interval."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.timeline.intervals import Intervals
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric
from silcorr.correlate.data.numbers import floats
from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.matching.matrices import Matrix

_AS_FEATURES = {
    "cycles": r"(?:cpu|core|m|num|end|total)?[ _.]?(?:cycle|cyc)s?",
    "instructions": r"(?:num|total|retired|committed)?[ _.]?(?:instructions?|instr?s?|m?instret|icount)",
}
_DIVIDED = (("cycles", "ipc"), ("instructions", "cpi"))
_FEWEST_RISES = 5


@dataclass
class Columns:
    """One run's values, in the order of its intervals."""

    intervals: Intervals
    cumulative: bool | None
    """What the user states."""
    warnings: list[str] = field(default_factory=list)
    totalled: list[str] = field(default_factory=list)
    """The columns that were read as running totals."""

    def described(self, along: str, stamp_is_clock: bool) -> RunInfo:
        """The run's description, with the metrics that its features or its IPC stand for."""
        info = self.intervals.run.info
        names = [name for name in (along, "instructions", "cycles") if self._feature(name)]
        has = {name.casefold() for name in (*info.metrics, *names)}
        names += ["instructions", "cycles"] if has & {"ipc", "cpi"} and has & {"instructions", "cycles"} else []
        names += [self.intervals.name] * stamp_is_clock
        lacking = [name for name in names if not text_columns.find_name(name, info.metrics)]
        added = {name: Metric(unit=CANONICAL_UNITS.get(name, "")) for name in lacking}
        return info.model_copy(update={"metrics": info.metrics | added})

    def amounts(self, name: str) -> Floats:
        """Each interval's own amount of the work or of the followed metric. NaN where it is unknown."""
        values = self._stated(name)
        if values is None:
            return self._through_ipc(name)
        is_stamp = self.is_stamp(name)
        if not is_stamp and not self._is_total(name, values):
            self._refuse(values < 0, f"{name} is negative", "An interval's amounts cannot be.")
            return values
        if not is_stamp:
            self.totalled.append(name)
        steps = self._steps(values)
        self._refuse(
            steps < 0,
            f"the running total of {name} falls",
            "If the counters were reset there, ingest each interval's own amounts, or each part as a workload.",
        )
        return self._between_stamps(steps) if is_stamp else steps

    def is_stamp(self, name: str) -> bool:
        """Whether a metric is read from the feature that orders the intervals."""
        is_stored = text_columns.find_name(name, self.intervals.run.info.metrics)
        return not is_stored and self._feature(name) == self.intervals.name

    def counters(self, names: Sequence[str], rates: Sequence[bool]) -> Floats:
        """A column for each counter. Beside running totals, one that never falls is a running total too."""
        values = self._metrics(names)
        if not self.totalled:
            return values
        steps = self._steps(values)
        return np.where((steps < 0).any(axis=0) | np.array(rates, dtype=bool), values, steps)

    def _metrics(self, names: Sequence[str]) -> Floats:
        run = self.intervals.run
        matrix = Matrix.of(run, np.arange(len(run.workloads)), len(run.workloads), names)
        if len(matrix.repeated):
            self.warnings.append(
                f"Some intervals of {run.name!r} have several rows, and their medians are taken. If those are of "
                "different workloads or cores, ingest it with a key that tells them apart."
            )
        return matrix.medians[self.intervals.rows]

    def _feature(self, name: str) -> str | None:
        pattern = _AS_FEATURES.get(name, re.escape(name))
        features = [self.intervals.name, *self.intervals.run.workloads]
        found = (each for each in features if each not in self.intervals.key)
        return next((each for each in found if re.fullmatch(pattern, each, re.IGNORECASE)), None)

    def _stated(self, name: str) -> Floats | None:
        if text_columns.find_name(name, self.intervals.run.info.metrics):
            return self._metrics([name])[:, 0]
        if (feature := self._feature(name)) is None:
            return None
        if feature == self.intervals.name:
            if self.intervals.ranked:
                raise InputError(
                    f"In {self.intervals.run.name!r}, {self.intervals.label(0)} is not one number, so it cannot "
                    f"measure the {name}. Write that column as plain numbers."
                )
            return self.intervals.stamps
        return np.asarray(floats(self.intervals.run.workloads[feature])[self.intervals.rows])

    def _through_ipc(self, name: str) -> Floats:
        other = "cycles" if name == "instructions" else "instructions"
        rate = "ipc" if text_columns.find_name("ipc", self.intervals.run.info.metrics) else "cpi"
        self.warnings.append(
            f"Worked out the {name} of {self.intervals.run.name!r} from its {other} and its {rate}, "
            "which is taken to be each interval's own."
        )
        with np.errstate(all="ignore"):
            values = self.amounts(other) * self._metrics([rate])[:, 0] ** (-1 if (name, rate) in _DIVIDED else 1)
        return np.where(np.isfinite(values), values, np.nan)

    def _steps(self, totals: Floats) -> Floats:
        """The rise since the last known total of the same workload, or since zero."""
        known = pd.DataFrame(totals).groupby(self.intervals.owners).ffill().fillna(0).to_numpy()
        before = np.roll(known, 1, axis=0)
        before[self.intervals.starts[:-1]] = 0
        return np.asarray(totals - before.reshape(totals.shape))

    def _between_stamps(self, steps: Floats) -> Floats:
        """Beside each interval's own amounts, a stamp may be its start, and the first need not count from zero."""
        if self.totalled:
            return steps
        steps = steps.copy()
        for start, end in zip(self.intervals.starts, self.intervals.starts[1:], strict=False):
            if end - start > 1 and steps[start] == 0 and self._does_work_at(start):
                steps[start:end] = np.append(steps[start + 1 : end], steps[end - 1])
            elif end - start > 1 and steps[start] > 4 * steps[start + 1 : end].max():
                steps[start] = steps[start + 1]
        return steps

    def _does_work_at(self, position: int) -> bool:
        results = self.intervals.run.results
        return bool((results["value"][results["workload"] == self.intervals.rows[position]] > 0).any())

    def _is_total(self, name: str, values: Floats) -> bool:
        """Running totals rise at nearly every step, and end far above their start."""
        known = ~np.isnan(values)
        owners, values = self.intervals.owners[known], values[known]
        steps = np.diff(values)[np.diff(owners) == 0]
        if self.cumulative is False or not len(steps):
            return False
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        ends = pd.Series(values[values > 0]).groupby(owners[values > 0])
        grows = rises >= _FEWEST_RISES and ends.max().sum() >= 4 * ends.first().sum()
        mostly_rises = rises >= len(steps) / 2 and falls <= len(steps) / 10
        if self.cumulative:
            return bool(mostly_rises or (grows and not falls))
        if rises == len(steps) > 1 and not grows:
            self.warnings.append(
                f"In {self.intervals.run.name!r}, {name} rises at every interval, and was read as each interval's "
                f"own. If it is a running total, add {flag('--cumulative')}."
            )
        return bool(grows and mostly_rises)

    def _refuse(self, wrong: np.ndarray, what: str, remedy: str) -> None:
        if wrong.any():
            place = self.intervals.label(int(np.argmax(wrong)))
            raise InputError(f"In {self.intervals.run.name!r}, {what} at {place}. {remedy}")


def how_read(sides: Sequence[Columns]) -> list[str]:
    """Say which columns were read otherwise than the user stated. `--cumulative` with no running total is refused."""
    totalled = {side.intervals.run.name: list(dict.fromkeys(side.totalled)) for side in sides}
    if not sides[0].cumulative:
        return [
            (
                f"Read {listed(names)} of {run!r} as running totals, since they keep rising. "
                f"Confirm that with {flag('--cumulative')}, or deny it with {flag('--per-interval')}."
            )
            for run, names in totalled.items()
            if names
        ]
    if not any(totalled.values()):
        raise InputError(
            f"Neither {' nor '.join(map(repr, totalled))} holds running totals: their values do not keep rising. "
            f"Leave out {flag('--cumulative')}."
        )
    return [
        f"Read {run!r} as each interval's own amounts, since they do not keep rising."
        for run in totalled
        if not totalled[run]
    ]
