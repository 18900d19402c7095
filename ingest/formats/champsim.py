"""ChampSim's standard output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from silcorr.ingest.formats._file import Event, ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._protocol import Format, Observation

_BANNER = r"^\*\*\* ChampSim Multicore Out-of-Order Simulator"
_PATTERNS = {
    "banner": _BANNER,
    "trace": r"CPU ([0-9]+) runs (.*)",
    "finished": r"(?:Finished|Simulation finished) CPU ([0-9]+) instructions: ([0-9]+) cycles: ([0-9]+) ",
    "completed": r"ChampSim completed all CPUs",
    "section": r"(Total Simulation|Region of Interest) Statistics",
    "result": r"CPU ([0-9]+) cumulative IPC: (\S+) instructions: ([0-9]+) cycles: ([0-9]+)\s",
    "branches": r"CPU ([0-9]+) Branch Prediction Accuracy: (\S+)% MPKI: (\S+)",
    "cache": r"^(?:cpu([0-9]+)->)?(?:cpu([0-9]+)_)?(\w+ [A-Z]+) +((?:ACCESS|REQUESTED):.*)",
    "latency": r"^(?:cpu([0-9]+)->)?(?:cpu([0-9]+)_)?(\w+ AVERAGE MISS) (LATENCY: \S+)",
}


def _read(file: ToolFile) -> Iterator[Observation]:
    events: list[Event] = []
    for event in file.scan(**_PATTERNS):
        if event[0] == "banner" and events:
            yield from _run(events)
            events = []
        events.append(event)
    yield from _run(events)


def _run(events: Iterable[Event]) -> Iterator[Observation]:
    """The cores of one start of the simulator."""
    cores: defaultdict[str, Observation] = defaultdict(Observation)
    finished: dict[str, tuple[float, float, int]] = {}
    reported: list[str] = []
    printed: Counter[str] = Counter()
    complete = in_region = False
    for kind, line, match in events:
        if kind == "trace":
            cores[match[1]].workload = match[2].strip().strip('"').rsplit("/", 1)[-1]
        elif kind == "finished":
            finished[match[1]] = number(match[3]), number(match[2]), line
        elif kind in ("completed", "section"):
            complete, in_region = True, match[0].startswith("Region")
        elif in_region and kind == "result":
            reported.append(match[1])
            cores[match[1]].add_counts(number(match[4]), number(match[3]), line)
            cores[match[1]].add("cumulative IPC", number(match[2]), line=line)
        elif in_region and kind == "branches":
            cores[match[1]].add("Branch Prediction Accuracy", number(match[2]), "%", line)
            cores[match[1]].add("MPKI", number(match[3]), line=line)
        elif in_region and reported:
            # A line that names no core is printed once for each, in the order of their results.
            name = f"{match[3]} {match[4][:3]}"
            core = match[1] or match[2] or reported[min(printed[name], len(reported) - 1)]
            printed[name] += 1
            _add_counters(cores[core], match[3], match[4], line)
    for index in sorted({*cores, *finished}, key=number) or ["0"]:
        yield _finish(cores[index], index, finished.get(index), complete)


def _add_counters(core: Observation, prefix: str, text: str, line: int) -> None:
    for name, value in re.findall(r"\b([A-Z_]{1,40}): +(\S+)", text):
        core.add(f"{prefix} {name}", number(value), line=line)


def _finish(core: Observation, index: str, finished: tuple[float, float, int] | None, complete: bool) -> Observation:
    """Forks rewrite the report, so the line that announces a core's finish stands in for it."""
    core.parts["core"] = index
    if finished:
        core.add_counts(*finished)
    return core if complete and "cycles" in core.values else core.fail()


FORMAT = Format(
    name="champsim",
    description="ChampSim output",
    signature=(_BANNER, r"^ChampSim completed all CPUs"),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    select={"core": "pooled"},
)
