"""What the outputs of ``perf stat`` share: counts of events, how they add up, and the canonical metrics."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from silcorr.correlate.data.errors import NotFoundError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import ungrouped
from silcorr.ingest.formats._file import ROUNDING, ToolFile
from silcorr.ingest.formats._protocol import Observation, ratio

ELAPSED = "seconds time elapsed"
METRICS = ("time", "cycles", "instructions", "ipc", "energy")
SELECT = {"pmu": "combined", "interval": "total"}
INTERVAL = r"[0-9]{1,12}\.[0-9]{9}"
AGGREGATE = r"[SN][0-9]+(?:-[A-Z][A-Z0-9]*)*"  # a socket, a die, a core or a node, followed by its number of CPUs
THREAD = r".{0,64}-[0-9]+"  # any name, and an ID
# perf prints the program's name and the C library's words for the signal that ended it.
KILLED = re.compile(
    r".{1,4096}: (Hangup|Interrupt|Quit|Illegal instruction|Trace/breakpoint trap|Aborted|Bus error|Killed|Terminated"
    r"|(?:Floating[ -]point|Arithmetic) exception|User defined signal [12]|Segmentation fault|Broken pipe|Alarm clock"
    r"|Stack fault|(?:CPU time|File size) limit exceeded|(?:Virtual|Profiling) timer expired|I/O possible"
    r"|Power failure|Bad system call|(?:Real-time|Unknown) signal [0-9]+)(?: \(core dumped\))?\s*$"
)
_PART_OF_CYCLES = re.compile(r"(?:cpu-)?cycles:[a-zA-Z]+")
_CORE_PMU = r"cpu\w*|armv[0-9]\w*|apple_\w+"
_ON_PMU = (
    re.compile(rf"(?P<pmu>{_CORE_PMU})/(?P<event>[-\w.]+)(?::(?P<inner>\w+))?/:?(?P<outer>\w*)"),
    re.compile(r"(?P<event>\S+)(?P<inner>)(?P<outer>) \[(?P<pmu>\w+)\]"),
)
_CYCLES = ("cycles", "cpu-cycles", "cpu_cycles")
# A percentage that perf derives and names, as text, CSV and JSON spell it. Older versions name four with spaces.
_SHARE = re.compile(
    r"(?<![0-9.])(-?[0-9]{1,5}[.,][0-9]{1,9}|nan)[^0-9%]{0,22}(?:%|percent of \w+) +"
    r"([a-z][a-z0-9]*_\w+|retiring|bad speculation|(?:front|back)end bound)"
)
_GROUP_ON_PMU = re.compile(rf"\w \(({_CORE_PMU})\)")
_WEIGHTS = ("slots", "topdown.slots", *_CYCLES)
_ESTIMATES_DIFFER = 0.2  # by up to this share, where counters took turns and were scaled up
_SPANS = ("duration_time", "user_time", "system_time", "seconds ")  # of the whole run, wherever they are printed


@dataclass(frozen=True)
class Count:
    """One line of counts."""

    event: str
    value: float
    unit: str
    line: int
    running: float = 100.0
    """The percentage of the time for which the counter was active. The value is already scaled up."""
    interval: str = ""
    cpu: str = ""
    """The CPU, core, socket or node."""
    thread: str = ""
    cgroup: str = ""

    @property
    def place(self) -> tuple[str, ...]:
        """When and where it was counted."""
        return self.interval, self.cpu, self.thread, self.cgroup


@dataclass
class Counts:
    """The lines of one run."""

    command: str | None = None
    system_wide: bool | None = None
    """Whether whole CPUs were counted and not a task, if a heading says."""
    problem: str | None = None
    intervals: list[Count] = field(default_factory=list)
    totals: list[Count] = field(default_factory=list)
    """The lines without a time. Below intervals they are their summary."""
    shares: list[Count] = field(default_factory=list)
    """The percentages that perf derives, such as ``tma_retiring``."""
    _pmu: str = ""
    _cgroup: str = ""

    def add(self, count: Count) -> None:
        """Add a line."""
        (self.intervals if count.interval else self.totals).append(count)

    def note_share(self, line: int, text: str, place: Count, *, is_count: bool) -> None:
        """Add the percentage on a line, if it has one. It is of the PMU and the cgroup that were last named."""
        if is_count:
            self._pmu, self._cgroup = _pmu_and_event(place.event)[0], place.cgroup
        if group := _GROUP_ON_PMU.search(text):
            self._pmu = group[1]
        if share := _SHARE.search(text):
            name = f"tma_{share[2].replace(' ', '_')}" if " " in share[2] or share[2] == "retiring" else share[2]
            event, value = f"{self._pmu}/{name}/" if self._pmu else name, ungrouped(share[1])
            self.shares.append(replace(place, event=event, value=value, unit="%", line=line, cgroup=self._cgroup))

    def restarts(self, interval: str) -> bool:
        """Whether a line with this time begins another run, which was appended."""
        return bool(self.totals) or bool(self.intervals and float(interval) < float(self.intervals[-1].interval))

    def observations(self, file: ToolFile) -> Iterator[Observation]:
        """The run, or each of its intervals. Each cgroup is a workload."""
        counts = self.intervals + self.totals
        file.ledger.settle(count.line for count in counts)
        spans = [count for count in counts if count.event.startswith(_SPANS)]
        cgroups: dict[str, list[Count]] = {}
        for count in counts:
            if not count.event.startswith(_SPANS):
                cgroups.setdefault(count.cgroup, []).append(count)
        for cgroup, own in cgroups.items() or [("", [])]:
            intervals = sorted((count for count in spans + own if count.interval), key=lambda count: count.line)
            totals = [count for count in spans + own if not count.interval]
            shares = [share for share in self.shares if share.cgroup == cgroup]
            if file.by_interval():
                runs = list(self._each(intervals or totals, shares, file))
            else:
                runs = [self._whole(intervals, totals, file)]
                _add_shares(runs[0], [share for share in shares if not share.interval] or shares, own, file)
            for run in runs:
                run.variant |= {"cgroup": cgroup or "(any)"} if any(cgroups) else {}
                yield run.fail(self.problem) if self.problem else run

    def _whole(self, intervals: Sequence[Count], totals: Sequence[Count], file: ToolFile) -> Observation:
        """A summary replaces the intervals that it adds up. Counters that took turns are only estimates of it."""
        stated, summed = self._events(totals, file), self._events(intervals, file)
        estimated = any(count.running < 100 for count in (*intervals, *totals))
        for name in filter(summed.__contains__, stated):
            if not name.startswith(_SPANS) and not (estimated and _pmu_and_event(name)[0]):
                total, slack = stated[name], 1 + 0.005 * len(intervals) * bool(stated[name].unit)
                tolerance = _ESTIMATES_DIFFER if estimated else ROUNDING
                file.check(total.line, name, total.value, summed[name].value, slack=slack, tolerance=tolerance)
        return self._observation(summed | stated, file)

    def _each(self, counts: Sequence[Count], shares: Sequence[Count], file: ToolFile) -> Iterator[Observation]:
        start = 0.0
        by_interval = {end: list(same) for end, same in groupby(shares, lambda share: share.interval)}
        for index, (end, same) in enumerate(groupby(counts, lambda count: count.interval), 1):
            lines = list(same)
            run = self._observation(self._events(lines, file), file)
            _add_shares(run, by_interval.get(end, []), lines, file)
            run.key["interval"] = str(index)
            if end:
                run.add("time", float(end) - start, line=lines[0].line)
                start = float(end)
            yield run

    def _events(self, counts: Sequence[Count], file: ToolFile) -> dict[str, Count]:
        """Each event's total, and under its plain name the total of an event that several PMUs count."""
        counts = _numbered(counts)
        events = _summed(counts)
        for name in [name for name in events if "#" in name]:
            first = name.rpartition("#")[0]
            if first in events and math.isnan(events[first].value):
                events[first] = replace(events.pop(name), event=first)
            elif first in events and not abs(events[name].value - events[first].value) > 0:
                del events[name]
            elif first in events:
                file.warn(f"{first} was counted more than once, as in several groups. The others are {first}#2 and on.")
        parts: dict[tuple[str, ...], list[Count]] = {}
        pmus: dict[str, set[str]] = {}
        chosen = _chosen_pmu(events, file)
        for count in counts:
            pmu, event = _pmu_and_event(count.event)
            if pmu and event not in events and (not chosen or pmu == chosen or not re.fullmatch(_CORE_PMU, pmu)):
                parts.setdefault((event, *count.place), []).append(count)
                pmus.setdefault(event, set()).add(pmu)
        plain = _summed(self._combined(event, same, file) for (event, *_), same in parts.items())
        needed = (*_CYCLES, "instructions")
        return events | {
            name: count for name, count in plain.items() if len(pmus[name]) > 1 or name.partition(":")[0] in needed
        }

    def _combined(self, event: str, parts: Sequence[Count], file: ToolFile) -> Count:
        """One count from those of several PMUs at one place.

        Counts of whole CPUs add. A task runs on one kind of core at a time, and perf scales each kind's count up to
        the whole time, so these are weighted by their running shares, which then add up to at most 100%.
        """
        counted = [part for part in parts if not math.isnan(part.value)] or parts
        first, running = counted[0], sum(part.running for part in counted)
        is_scaled = running <= 100 * (1 + ROUNDING) or (
            self.system_wide is False and any(part.running < 100 for part in counted)
        )
        of_cpus = self.system_wide or first.cpu or first.cgroup or not is_scaled
        of_cores = all(re.fullmatch(_CORE_PMU, _pmu_and_event(part.event)[0]) for part in counted)
        if of_cpus or not of_cores or len(counted) == 1:
            return replace(first, event=event, value=sum(part.value for part in counted))
        kinds = listed(sorted(_pmu_and_event(part.event)[0] for part in counted))
        file.warn(
            f"the counts of {kinds} are weighted by their running shares. "
            f"Choose one with {flag('--select', 'pmu=NAME')}."
        )
        return replace(first, event=event, value=ratio(sum(part.value * part.running for part in counted), running))

    def _observation(self, events: dict[str, Count], file: ToolFile) -> Observation:
        """The events under their own names, and the canonical metrics."""
        run = Observation(self.command)
        for name, count in events.items():
            run.add(name, count.value, "" if name in METRICS else count.unit, count.line)
        run.promote("time", ELAPSED, "duration_time", "duration_time:u")
        run.promote("energy", "power/energy-pkg/")
        run.promote("cycles", *_CYCLES)
        run.add_ipc()
        partial = next(filter(_PART_OF_CYCLES.fullmatch, events), None)
        if partial and "cycles" not in run.values:
            file.warn(
                f"{partial} is not all cycles. To use it so, add {flag('--format')} and "
                f"{flag('--metric', f'cycles={partial}')}."
            )
        return run


def _add_shares(run: Observation, shares: Sequence[Count], counts: Sequence[Count], file: ToolFile) -> None:
    """Each percentage. Those of several intervals, CPUs or threads are weighted by their slots or cycles."""
    weights = {
        (_pmu_and_event(count.event)[0], count.place): count.value
        for weight in reversed(_WEIGHTS if shares else ())
        for count in counts
        if (_pmu_and_event(count.event)[1].lower().partition(":")[0]) == weight
    }
    by_event: dict[str, list[Count]] = {}
    for share in shares:
        by_event.setdefault(share.event, []).extend([] if math.isnan(share.value) else [share])
    on_pmus: dict[str, list[str]] = {}
    for event, same in filter(lambda item: item[1], by_event.items()):
        pmu, plain = _pmu_and_event(event)
        sizes = [weights.get((pmu, share.place), math.nan) for share in same] if len(same) > 1 else [1]
        mean = ratio(sum(size * share.value for size, share in zip(sizes, same, strict=True)), sum(sizes))
        if math.isnan(mean):
            file.warn(f"{event} is missing, since its parts cannot be averaged without their cycles or slots.")
        run.add(event, mean, "%", same[0].line)
        on_pmus.setdefault(plain, []).extend([event] if file.select["pmu"] in ("combined", "busiest", pmu) else [])
    for plain, events in on_pmus.items():
        if len(events) == 1:  # the kinds of core have other pipelines, so their shares are never merged
            run.add(plain, run.values[events[0]], "%", run.lines[events[0]])


def _numbered(counts: Iterable[Count]) -> list[Count]:
    """An event's second count at one place is ``name#2``."""
    seen: Counter[tuple[str, ...]] = Counter()
    numbered = []
    for count in counts:
        seen[where := (count.event, *count.place)] += 1
        numbered.append(count if seen[where] == 1 else replace(count, event=f"{count.event}#{seen[where]}"))
    return numbered


def _summed(counts: Iterable[Count]) -> dict[str, Count]:
    """Each event, added up over intervals, CPUs and threads. A span of time counts once in each interval."""
    totals: dict[str, Count] = {}
    spans: set[tuple[str, str]] = set()
    for count in counts:
        total = totals.setdefault(count.event, count)
        if math.isnan(count.value) or (count.event, count.interval) in spans:
            continue
        if count.event.startswith(_SPANS) and count.value:
            spans.add((count.event, count.interval))
        if total is not count:
            totals[count.event] = count if math.isnan(total.value) else replace(total, value=total.value + count.value)
    return totals


def _pmu_and_event(name: str) -> tuple[str, str]:
    """``cpu_core/cycles/u``, ``cpu_core/cycles:u/`` and ``cycles:u [cpu_core]`` are ``cycles:u`` on one PMU."""
    for pattern in _ON_PMU:
        if match := pattern.fullmatch(name):
            modifiers = match["inner"] or match["outer"]
            return match["pmu"], match["event"] + (f":{modifiers}" if modifiers else "")
    return "", name


def _chosen_pmu(events: dict[str, Count], file: ToolFile) -> str | None:
    """The one kind of core that ``--select`` asks for, if it does."""
    chosen = file.select["pmu"]
    if chosen == "combined" or not events:
        return None
    shares: dict[str, float] = {}
    for name, count in events.items():
        if re.fullmatch(_CORE_PMU, pmu := _pmu_and_event(name)[0]):
            shares.setdefault(pmu, count.running if count.value > 0 else 0)
    if chosen == "busiest":
        return max(shares, key=shares.__getitem__, default=None)
    if chosen not in shares:
        raise NotFoundError.among("pmu", chosen, shares)
    return chosen
