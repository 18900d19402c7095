"""Reads a run as a sweep: each workload's time and power at each point of its clocks and voltage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.clock_names import clock_column, is_clock, is_voltage, unit_of
from silcorr.correlate.data.errors import InputError, listed, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.repeats import reduce_groups, usable_rows
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.stated_clocks import LEAST_APART, hertz, stated
from silcorr.correlate.data.units import parse_quantity

MAX_POINTS = 1_000_000
"""Of all workloads, with each counted as having as many as any has."""
MAX_CLOCKS = 4


@dataclass(frozen=True)
class PointLayout:
    """Places the rows of a table in arrays with a row for each workload."""

    workloads: Indices
    places: Indices
    count: int

    @classmethod
    def of(cls, workloads: Indices, count: int) -> "PointLayout":
        """Each workload's points keep their order."""
        places = pd.Series(workloads).groupby(workloads).cumcount().to_numpy()
        if count * (places.max() + 1) > MAX_POINTS:
            raise InputError(f"A sweep may have {MAX_POINTS:,} points. Take a part of it with {flag('--where')}.")
        return cls(workloads, places, count)

    def spread(self, values: Floats, fill: float = np.nan) -> Floats:
        """From the table to an array."""
        array = np.full((self.count, self.places.max() + 1, *values.shape[1:]), fill, dtype=float)
        array[self.workloads, self.places] = values
        return array

    def gather(self, array: np.ndarray) -> np.ndarray:
        """From an array to the table."""
        return np.asarray(array[self.workloads, self.places])


@dataclass(frozen=True)
class Points:
    """Where workloads ran, or are to run. Each array has a row for each point of each workload."""

    layout: PointLayout
    text: pd.DataFrame
    """The columns that tell a workload's points apart, as they are spelt."""
    clocks: Floats
    """In the units of their columns."""
    voltages: Floats | None


@dataclass(frozen=True)
class ClockSweep:
    """A run's workloads, without their clocks, and the median of their readings at each point."""

    keys: pd.DataFrame
    clocks: list[str]
    core: int
    """Which clock counts cycles and has the voltage."""
    voltage: str | None
    points: Points
    time: Floats
    power: Floats
    """Like `time`, NaN where there is no usable reading."""
    warnings: list[str]

    @classmethod
    def of(cls, run: Run, over: Sequence[str], voltage: str | None, on: Sequence[str] = ()) -> "ClockSweep":
        """`over` names keys, features or conditions. A workload is known by `on`, or else by the rest of the key."""
        known = [*run.workloads, *run.info.conditions]
        named = list(dict.fromkeys(text_columns.require_name("feature", name, known) for name in over))
        voltage = text_columns.require_name("feature", voltage, known) if voltage else _voltage_among(named, known)
        clocks = [name for name in named if name != voltage]
        if not 0 < len(clocks) <= MAX_CLOCKS:
            raise InputError(f"Name 1 to {MAX_CLOCKS} clocks with {flag('--over')}. The run has {listed(known)}.")
        swept = [*clocks, *([voltage] if voltage and voltage in (*named, *run.info.key) else [])]
        own = [text_columns.require_name("feature", name, run.workloads) for name in on or run.info.key]
        names = [name for name in own if name not in swept]
        rows = np.arange(len(run.results))
        table = pd.DataFrame({name: stated(run, name, rows) for name in (*names, *swept)})
        if not names:
            table["workload"], names = pd.Categorical([run.name] * len(table)), ["workload"]
        ids, first = text_columns.distinct_rows(table)
        table = table.take(first).reset_index(drop=True)
        workloads, leaders = text_columns.distinct_rows(table[names])
        core, volts = clocks.index(clock_column(clocks) or clocks[0]), None
        if voltage:
            volts = reduce_groups(ids, _volts(voltage, stated(run, voltage, rows)), len(table)).values
        points = Points(PointLayout.of(workloads, len(leaders)), table[swept], _clocks(table[clocks]), volts)
        time, power, warnings = _readings(run, ids, table[clocks[core]])
        keys = table[names].take(leaders).reset_index(drop=True)
        return cls(keys, clocks, core, voltage, points, time, power, warnings)

    def asked(self, table: pd.DataFrame) -> Points:
        """The points of a table of canonical text. A row is for the workloads whose key it has, or else for all."""
        if missing := [name for name in self.clocks if not text_columns.find_name(name, table)]:
            raise InputError(f"The points of {flag('--at')} lack {listed(missing)}. They have {listed(list(table))}.")
        wanted = [*self.keys, *self.clocks, *([self.voltage] if self.voltage else [])]
        table = pd.DataFrame({name: table[own] for name in wanted if (own := text_columns.find_name(name, table))})
        table, shared = table.astype(object).drop_duplicates(), [name for name in self.keys if name in table]
        keys = self.keys.astype(object).assign(_row=range(len(self.keys)))
        if not shared and len(keys) * len(table) > MAX_POINTS:
            raise InputError(f"At most {MAX_POINTS:,} points can be predicted. Give {flag('--at')} fewer.")
        both = table.merge(keys, how="left" if shared else "cross", on=shared or None)
        if len(unknown := both[both["_row"].isna()]):
            label = text_columns.label(shared, unknown[shared].iloc[0])
            raise InputError(f"The points of {flag('--at')} name {quoted(label)}, which is not in the sweep.")
        both = both.drop_duplicates(["_row", *(name for name in self.points.text if name in both)])
        workloads, text = both.pop("_row").to_numpy(dtype=int), text_columns.canonical_frame(both)
        clocks, volts = _clocks(text[self.clocks]), None
        if self.voltage:
            if self.voltage not in text:
                usual = self.usual_voltages(workloads, clocks[:, self.core])
                text[self.voltage] = text_columns.canonical(pd.Series(usual).round(6))
            volts = _volts(self.voltage, text[self.voltage])
        return Points(PointLayout.of(workloads, len(self.keys)), text[list(self.points.text)], clocks, volts)

    def usual_voltages(self, workloads: Indices, clocks: Floats) -> Floats:
        """For points that state none: between those that their workloads had at the neighbouring core clocks."""
        points, found = self.points, np.empty(len(clocks))
        usual = pd.Series(points.voltages).groupby([points.layout.workloads, points.clocks[:, self.core]]).median()
        for workload, rows in pd.Series(clocks).groupby(workloads).indices.items():
            found[rows] = np.interp(clocks[rows], usual[workload].index, usual[workload])
        return found


def swept_clocks(run: Run) -> list[str]:
    """The clocks over which a run can be fitted: those at which some workload ran at several settings."""
    named = [name for name in (*run.info.key, *run.info.conditions) if is_clock(name)]
    try:
        sweep = ClockSweep.of(run, named, None) if named else None
    except InputError:
        return []
    if sweep is None:
        return []
    usable = np.isfinite(sweep.time)
    clocks = pd.DataFrame(np.log(sweep.points.clocks[usable])).groupby(sweep.points.layout.workloads[usable])
    is_swept = (clocks.max() - clocks.min()).max() > LEAST_APART
    return [name for name, swept in zip(sweep.clocks, is_swept, strict=True) if swept]


def _clocks(text: pd.DataFrame) -> Floats:
    """Columns of clocks as numbers. A cell with a unit is brought to the unit in its column's name, or to hertz."""
    columns = []
    for name, column in text.items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(dtype=float, copy=True)
        if (spelt := np.isnan(numbers) & column.notna().to_numpy()).any():
            own = column[spelt].cat.remove_unused_categories()
            numbers[spelt] = hertz("the sweep", name, own) / parse_quantity(f"1{unit_of(name) or 'Hz'}")[0]
        columns.append(_positive(name, column, numbers))
    return np.column_stack(columns)


def _volts(name: str, column: pd.Series) -> Floats:
    """A column of voltages as numbers. Only their ratios matter, so bare numbers may be in any one unit."""
    text = column.astype("str").str.lower()
    numbers = pd.to_numeric(text.str.rstrip("mv "), errors="coerce") / np.where(text.str.endswith("mv"), 1000, 1)
    return _positive(name, column, numbers.to_numpy(dtype=float))


def _positive(name: str, column: pd.Series, numbers: Floats) -> Floats:
    if (wrong := ~(np.isfinite(numbers) & (numbers > 0))).any():
        cell = column[wrong].iloc[0]
        found = quoted(cell) if isinstance(cell, str) else "empty"
        raise InputError(f"{name} is {found} at some points. Give each a positive number, or leave those out.")
    return numbers


def _voltage_among(named: list[str], known: list[str]) -> str | None:
    found = [name for name in named if is_voltage(name)] or [name for name in known if is_voltage(name)]
    if found[1:]:
        raise InputError(f"The run has the voltages {listed(found)}. Name the core's with {flag('--voltage')}.")
    return next(iter(found), None)


def _readings(run: Run, ids: Indices, core: pd.Series) -> tuple[Floats, Floats, list[str]]:
    """Each point's time and power, from cycles and energy where need be."""

    def medians(metric: str) -> Floats:
        rows = usable_rows(run, metric)
        rows = rows[run.results["value"].to_numpy()[rows] > 0]
        return reduce_groups(ids[rows], run.results["value"].to_numpy()[rows], len(core)).values

    metrics, warnings = run.info.metrics, []
    time, power = medians("time"), medians("power")
    if "time" not in metrics and "cycles" in metrics:
        time = medians("cycles") / hertz(run.name, str(core.name), core)
        warnings.append(f"Time is cycles over {core.name}.")
    if np.isnan(time).all():
        raise InputError(f"Run {run.name!r} has no usable time or cycles. It has {listed(list(metrics))}.")
    if "power" not in metrics and "energy" in metrics:
        power = medians("energy") / time
        warnings.append("Power is energy over time.")
    for name, values in (("time", time), ("power", power)):
        if (lost := np.count_nonzero(np.isnan(values))) and (lost < len(values) or name in metrics):
            warnings.append(f"{lost:,} of the {len(values):,} points have no usable {name}, and are not fitted.")
    return time, power, warnings
