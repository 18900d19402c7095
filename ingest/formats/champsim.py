"""ChampSim's standard output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from silcorr.correlate.data.numbers import COUNT, count, number
from silcorr.ingest.formats import Format, Observation, ToolFile

_BANNER = r"^\*\*\* ChampSim Multicore Out-of-Order Simulator"
_COUNTS = rf"instructions: ({COUNT}) cycles: ({COUNT})"
_CACHE = r"^(?:cpu([0-9]+)->)?(?:cpu([0-9]+)_)?"
_PATTERNS = {
    "banner": _BANNER,
    "trace": r"CPU ([0-9]+) runs (.*?)(?=CPU [0-9]+ runs |$)",  # some versions print no line end after it
    "warm": rf"Warmup complete CPU ([0-9]+) {_COUNTS} ",
    "heartbeat": rf"Heartbeat CPU ([0-9]+) {_COUNTS} ",
    "finished": rf"(?:Finished|Simulation finished) CPU ([0-9]+) {_COUNTS} ",
    "completed": r"ChampSim completed all CPUs",
    "section": r"(Total Simulation|Region of Interest|DRAM) Statistics",
    "result": rf"CPU ([0-9]+) cumulative IPC: (\S+) {_COUNTS}\s",
    "branches": r"CPU ([0-9]+) Branch Prediction Accuracy: (\S+)% MPKI: (\S+)(?: (Average ROB [\w ]+): (\S+))?",
    "branch": r"^(NOT_BRANCH|BRANCH_\w+): (\S+)( \S+%)?",
    "cache": _CACHE + r"(\w+ [A-Z_]+) +((?:ACCESS|REQUESTED):.*)",
    "latency": _CACHE + r"(\w+ AVERAGE MISS) (LATENCY: \S+)",
    "faults": r"^Major fault: (\S+) Minor fault: (\S+)",
    "channel": r"(?i:^ ?channel) ([0-9]+)",
    "memory": r"^ ?(?:Channel [0-9]+ )?([RW]Q )? *((?:ROW_BUFFER|DBUS|AVG[ _]|FULL|REFRESHES).*)",
    "value": r"^(?=.{0,200}[:=] *[0-9])",
}
_PAIR = re.compile(r"\b([A-Z][A-Z_ ]{0,40}): +(\S+)")
_Point = tuple[float, float, int]
"""Cycles, instructions and their line."""


class _Simulation:
    """One start of the simulator."""

    def __init__(self, file: ToolFile) -> None:
        self.file = file
        self.cores: defaultdict[str, Observation] = defaultdict(Observation)
        self.shared = Observation()
        self.finished: dict[str, _Point] = {}
        self.progress: defaultdict[str, list[_Point]] = defaultdict(lambda: [(0, 0, 0)])
        """Each core's counts at the end of its warm-up and at each heartbeat since."""
        self.reported: list[str] = []
        self.printed: Counter[str] = Counter()
        self.complete = False
        self.section = self.channel = self.queue = ""
        self.branching = ""
        """The core whose branches are being listed."""

    def note(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "trace":
            self.cores[match[1]].workload = re.sub(r'^"(.*)"$', r"\1", match[2].strip()).rsplit("/", 1)[-1]
        elif kind in ("warm", "heartbeat", "finished"):
            self._note_progress(kind, match[1], (count(match[3]), count(match[2]), line))
        elif kind in ("completed", "section"):
            self.complete, self.section = True, match[0].split()[0]
        elif self.section in ("Region", "DRAM") and kind == "value":
            self.file.ledger.expect(line)
        elif self.section == "DRAM" and kind in ("channel", "memory"):
            self._note_memory(kind, line, match)
        elif self.section in ("Region", "DRAM"):
            self._note_report(kind, line, match)
        elif kind == "result":  # of the whole simulation, in which a core goes on past its region of interest
            self.file.ledger.settle([line])

    def _note_progress(self, kind: str, core: str, point: _Point) -> None:
        if kind == "warm":
            self.progress[core] = [point]
        elif kind == "heartbeat" and core not in self.finished:
            self.progress[core].append(point)
        elif kind == "finished" and core not in self.finished:
            self.finished[core] = point
            self.file.ledger.settle([point[2]])

    def _note_report(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "result":
            self.reported.append(match[1])
            core = self.cores[match[1]]
            core.add_counts(count(match[4]), count(match[3]), line)
            core.add("cumulative IPC", number(match[2]), line=line)
            self.file.check(line, "IPC", core.get("cumulative IPC"), core.get("ipc"), slack=0.005)
        elif kind == "branches":
            self.branching = match[1]
            self.cores[match[1]].add("Branch Prediction Accuracy", number(match[2]), "%", line)
            self.cores[match[1]].add("MPKI", number(match[3]), line=line)
            self.cores[match[1]].add(match[4] or "", number(match[5] or ""), line=line)
        elif kind == "branch" and self.branching:  # older versions print a count and a percentage
            self.cores[self.branching].add(match[1] + ("" if match[3] else " MPKI"), number(match[2]), line=line)
        elif kind == "faults" and self.reported:
            self.cores[self.reported[-1]].add("Major fault", number(match[1]), line=line)
            self.cores[self.reported[-1]].add("Minor fault", number(match[2]), line=line)
        elif kind in ("cache", "latency") and self.reported:
            self._note_cache(line, *match.groups())

    def _note_cache(self, line: int, user: str | None, owner: str | None, name: str, text: str) -> None:
        """A line that names no core is printed once for each, in the order of their results."""
        which = f"{name} {text[:3]}"
        core = self.cores[user or owner or self.reported[min(self.printed[which], len(self.reported) - 1)]]
        self.printed[which] += not (user or owner)
        prefix = f"cpu{owner}_{name}" if user and owner and user != owner else name
        # A core's own cache may have a line for each core that could use it, without saying which.
        add = core.accumulate if owner and not user and text.startswith("ACCESS") else core.add
        for counter, value in _PAIR.findall(text):
            add(f"{prefix} {counter}", number(value), line=line)

    def _note_memory(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "channel":
            self.channel, self.queue = f"channel {match[1]} ", ""
            return
        self.queue = match[1] or self.queue
        for counter, value in _PAIR.findall(match[2]):
            queue = self.queue if counter.startswith(("ROW", "FULL")) else ""
            self.shared.add(f"DRAM {self.channel}{queue}{counter}", number(value), line=line)

    def observations(self) -> Iterator[Observation]:
        for index in sorted({*self.cores, *self.finished}, key=number) or ["0"]:
            core = self.cores[index]
            core.parts["core"] = index
            if index in self.finished and "cycles" not in core.values:  # forks rewrite the report
                core.add_counts(*self.finished[index])
            core.include(self.shared)
            if not (self.complete and "cycles" in core.values):
                core.fail()
            if self.file.by_interval():
                self.file.ledger.settle([*core.lines.values(), *core.merged])
                yield from _intervals(core, self.progress[index])
            else:
                yield core


def _intervals(core: Observation, progress: list[_Point]) -> Iterator[Observation]:
    """The stretches between heartbeats, from the end of the warm-up to that of the region of interest."""
    end = progress[0][0] + core.get("cycles"), progress[0][1] + core.get("instructions"), core.lines.get("cycles", 0)
    points = [progress[0], *(point for point in progress[1:] if progress[0][1] < point[1] < end[1]), end]
    for index, (before, after) in enumerate(pairwise(points), 1):
        interval = Observation(core.workload, key={"interval": str(index)}, parts=dict(core.parts))
        interval.add_counts(after[0] - before[0], after[1] - before[1], after[2])
        yield interval.fail(core.problem) if core.problem else interval


def _read(file: ToolFile) -> Iterator[Observation]:
    run, begun = _Simulation(file), False
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "banner" and begun:
            yield from run.observations()
            run = _Simulation(file)
        begun |= kind != "value"
        run.note(kind, line, match)
    yield from run.observations()


FORMAT = Format(
    name="champsim",
    description="ChampSim output",
    signature=(_BANNER, r"^ChampSim completed all CPUs"),
    keywords=("ChampSim",),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    select={"core": "pooled", "interval": "total"},
    data=(r"CPU \S+ cumulative IPC:", r"(?:Finished|Simulation finished) CPU "),
)
