"""What a format is, and what it gives."""

import math
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from silcorr.correlate.data.metrics import metric_name, metric_unit
from silcorr.correlate.data.run import Status
from silcorr.ingest.formats._file import ToolFile

CUT_OFF = "the file is cut off"


@dataclass
class Observation:
    """The values of one workload from one run of it."""

    workload: str | None = None
    """As the file names it. With None, the name comes from the options or from the file's path."""
    _: KW_ONLY
    status: Status = "unknown"
    """``ok`` only on the tool's own verdict."""
    key: dict[str, str] = field(default_factory=dict)
    """The rest of the key, such as a layer."""
    variant: dict[str, str] = field(default_factory=dict)
    """What joins the key if it differs between observations of one workload, and is otherwise a condition."""
    conditions: dict[str, str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)
    """What describes the workload beside its key, such as how often an operator is called."""
    parts: dict[str, str] = field(default_factory=dict)
    """Which of the file's cores or devices this is, for ``--select``."""
    series: str = "run"
    """What the file's observations of one workload are called. ``--select`` numbers them from 1."""
    problem: str | None = None
    refusal: str | None = None
    """Why the file cannot be read without an option, if this observation is among those that are kept."""
    values: MutableMapping[str, float] = field(default_factory=dict)
    """By metric, in base units."""
    lines: MutableMapping[str, int] = field(default_factory=dict)
    """The line of each value, in the same order; 0 where there is none."""
    details: dict[str, tuple[str, str, str | None]] = field(default_factory=dict)
    """The name, base unit and scope of each value that states either."""
    merged: list[int] = field(default_factory=list)
    """Further lines that went into the values."""
    lost: list[int] = field(default_factory=list)
    """The lines of values that lost to an earlier, different one. They are reported."""

    def add(self, metric: str, value: float, unit: str = "", line: int = 0, *, scope: str | None = None) -> None:
        """Add a value in the unit that the tool prints. NaN is a missing value, and a metric's first value holds.

        A different value from another line is reported as not stored. Use `accumulate` for values that add up.
        """
        name = metric_name(metric)
        if name and name not in self.values:
            known = metric_unit(name, unit)
            self.values[name], self.lines[name] = known.to_base(value), line
            if unit or scope:
                self.details[name] = name, known.base, scope
        elif name and line and line != self.lines.get(name):
            same = math.isnan(value) or metric_unit(name, unit).to_base(value) == self.values[name]
            (self.merged if same else self.lost).append(line)

    def accumulate(self, metric: str, value: float, unit: str = "", line: int = 0) -> None:
        """Add one part of a value, such as one thread's or one hardware instance's count."""
        name = metric_name(metric)
        if name in self.values:
            self.values[name] += metric_unit(name, unit).to_base(value)
            self.merged.append(line)
        else:
            self.add(name, value, unit, line)

    def add_counts(self, cycles: float, instructions: float, line: int = 0, *, scope: str | None = None) -> None:
        """Add `cycles`, `instructions` and `ipc`, which is their ratio since tools print it rounded."""
        self.add("cycles", cycles, line=line)
        self.add("instructions", instructions, line=line, scope=scope)
        self.add("ipc", ratio(instructions, cycles), line=line, scope=scope)

    def add_ipc(self, *, scope: str | None = None) -> None:
        """Add `ipc`, if `cycles` and `instructions` have both been added."""
        if "cycles" in self.values and "instructions" in self.values:
            self.add("ipc", ratio(self.get("instructions"), self.get("cycles")), line=self.lines["cycles"], scope=scope)

    def include(self, other: "Observation") -> None:
        """Add the values that several observations share, such as those of all cores."""
        self.values.update(other.values)
        self.lines.update(other.lines)
        self.details |= other.details
        self.merged += other.merged
        self.lost += other.lost

    def get(self, *metrics: str) -> float:
        """The value of the first of these metrics that has been added, or NaN."""
        for name in metrics:
            if name in self.values:
                return self.values[name]
        return math.nan

    def promote(self, metric: str, *counters: str, scope: str | None = None) -> None:
        """Give the first of these counters that has been added a second name, such as `time`."""
        counter = next((name for name in counters if name in self.values), None)
        if counter and metric not in self.values:
            self.add(metric, self.values[counter], line=self.lines[counter], scope=scope)

    def fail(self, problem: str = CUT_OFF) -> "Observation":
        """Mark every value as failed, and say why. The first reason holds."""
        self.status, self.problem = "failed", self.problem or problem
        return self


@dataclass(frozen=True, kw_only=True)
class Format:
    """A tool's output, and how to read it."""

    name: str
    description: str
    signature: str | Sequence[str]
    """A regular expression that is found only in such files, or several. ``^`` and ``$`` match at each line."""
    keywords: Sequence[str] = ()
    """Words of which each such file holds one. They spare other files the search for the signature."""
    confirm: Callable[[ToolFile], bool] | None = None
    """For a layout that other files resemble: a test that a file must pass too, unless the format is named."""
    read: Callable[[ToolFile], Iterable[Observation]]
    metrics: Sequence[str] = ("time",)
    """The canonical metrics that it can give. A failure without values is stored under the first."""
    select: Mapping[str, str] = field(default_factory=dict)
    """The default of ``--select`` for each part that a file may hold several of."""
    magic: tuple[bytes, ...] = ()
    """How a binary file of this format starts."""
    data: Sequence[str] = ()
    """Loose patterns for the lines that hold results. Such a line is reported if no value cites it."""


def ratio(above: float, below: float) -> float:
    """The quotient, or NaN where there is none."""
    return above / below if below else math.nan
