"""The text that ``perf stat`` prints."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from silcorr.correlate.data.numbers import number, ungrouped
from silcorr.ingest.formats import CUT_OFF, Format, Observation, ToolFile, _perf
from silcorr.ingest.formats._ledger import BAD_NUMBER
from silcorr.ingest.formats._perf import Count, Counts

_HEADING = r"^ *Performance counter stats for (?:'(.*)'|.*?)(?: \([0-9]+ runs\))?: *$"
_INTERVALS = r"^# +time +.{0,80}counts +(?:unit +)?events"
_STAMP = re.compile(rf"\s*({_perf.INTERVAL})\s(?!seconds|\+-)")
_NUMBER = r"[0-9](?:[0-9.,'\u00a0\u202f\u2019]| (?=[0-9]{3}\b)){0,40}"
# Any other unit is known by standing one space after the count and before an event of some PMU.
_UNIT = r"[mnu]?s(?:ec)?|Joules|[KMG]?i?B|Bytes|(?<=\S )(?!cycles)['A-Za-z]{1,10}(?= +\w+/\S+/)"
_PLACE = (
    rf"\s*(?:(?P<interval>{_perf.INTERVAL})\s+)?"
    rf"(?:(?:(?P<thread>(?=\S){_perf.THREAD})|(?P<cpu>CPU[0-9]+|{_perf.AGGREGATE} +[0-9]+))\s+)?"
)
_COUNT = re.compile(
    rf"{_PLACE}(?P<value>{_NUMBER}|<not \w+>)\s+(?:(?P<unit>{_UNIT})\s+)?"
    r"(?P<event>[0-9]?[A-Za-z]\S*(?: \[[A-Za-z]\w*\])?)"
    r"(?: \((?P<old_unit>msec)\))?"
    r"(?:(?:\s{2,}|(?<=\S{25}) )(?P<cgroup>[^\s#(\[]\S*(?: [^\s#(\[]\S*)*))?(?:\s+[#(\[].*|\s*)"
)
_SECONDS = re.compile(r"\s*([0-9]+([.,])[0-9]+) +(?:\+- +\S+ +)?(seconds (?:time elapsed|user|sys))")
_RUNNING = re.compile(r"[(\[] ?([0-9]{1,3}[.,][0-9]+)%[)\]]\s*$")
_IPC = re.compile(r"# +([0-9]+[.,][0-9]+) +insns? per cycle")
# A comment or a derived figure, perhaps after a place and its group's name, and one of the runs that --table averages.
_NO_DATA = re.compile(rf"{_PLACE}(?:[A-Za-z]\w*(?: \(\w+\))? +)?(?:#(?:\s|$)|$)|\s*[0-9.,]+ \([-+][0-9.,]+\) #")
_NO_COMMAND = re.compile(r"system wide|CPU\(s\) [-,0-9]+")
_OTHER_RUN = 0.5  # a summary whose time differs from its intervals' by more than this share is of another run
_MAX_LINE = 1_000


class _PerfBlock:
    """One run: its intervals, a heading and the lines below it, or both."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.headed = False
        self.lines: list[tuple[int, re.Match[str]]] = []
        self.seconds: list[Count] = []
        self.decimal: str | None = None
        self.stamp = ""

    def head(self, command: str | None) -> None:
        self.headed, self.counts.system_wide = True, bool(_NO_COMMAND.fullmatch(command or ""))
        self.counts.command = None if self.counts.system_wide else command

    def note(self, line: int, text: str, file: ToolFile) -> None:
        if self.headed and (match := _SECONDS.match(text)):
            self.decimal = "comma" if match[2] == "," else "point"
            self.seconds.append(Count(match[3], number(match[1], self.decimal), "s", line))
        elif self.seconds:  # the run is over
            if len(text) < _MAX_LINE and re.match(r" {2,}[0-9<]", text) and _COUNT.fullmatch(text):
                file.ledger.expect(line)
        elif len(text) >= _MAX_LINE:
            file.ledger.expect(line)
        elif (match := _COUNT.fullmatch(text)) and bool(match["interval"]) != self.headed:
            self.lines.append((line, match))
            self.stamp = match["interval"] or self.stamp
            self.counts.note_share(line, text, _count(line, match, "point"), is_count=True)
        elif derived := _NO_DATA.match(text):
            place = Count("", 0, "", line, 100, *(derived[name] or "" for name in ("interval", "cpu", "thread")))
            self.counts.note_share(line, text, place, is_count=False)
        else:
            file.ledger.expect(line)

    def finish(self, file: ToolFile) -> Iterator[Observation]:
        """``162.032`` has two readings, so counts are converted once the block's decimal mark is known."""
        commas = any(re.search(r",[0-9]{2}$|\.[0-9]{3}\b", match["value"]) for _, match in self.lines)
        decimal = file.options.decimal or self.decimal or ("comma" if commas else "point")
        for line, match in self.lines:
            self.counts.add(count := _count(line, match, decimal))
            if math.isnan(count.value) and not match["value"].startswith("<"):
                file.ledger.leave(line, BAD_NUMBER)
        self.counts.totals = self.seconds + self.counts.totals
        if not (self.seconds if self.headed else self.lines):
            self.counts.problem = self.counts.problem or CUT_OFF
        for run in self._runs():
            for observation in run.observations(file):
                self._check_ipc(observation, file)
                yield observation

    def _runs(self) -> list[Counts]:
        """The lines below intervals are their summary, unless they took another time and so are an appended run."""
        counts = self.counts
        if counts.intervals and self.seconds and abs(self.seconds[0].value / (float(self.stamp) or 1) - 1) > _OTHER_RUN:
            return [
                Counts(intervals=counts.intervals, shares=[share for share in counts.shares if share.interval]),
                replace(counts, intervals=[], shares=[share for share in counts.shares if not share.interval]),
            ]
        return [counts]

    def _check_ipc(self, run: Observation, file: ToolFile) -> None:
        counted = [(line, match) for line, match in self.lines if match["event"] == "instructions"]
        if len(counted) == 1 and "cycles#2" not in run.values and (ipc := _IPC.search(counted[0][1].string)):
            file.check(counted[0][0], "IPC", ungrouped(ipc[1]), run.get("ipc"), slack=0.01)


def _count(line: int, match: re.Match[str], decimal: str) -> Count:
    running = _RUNNING.search(match.string)
    return Count(
        match["event"],
        number(match["value"], decimal),
        match["unit"] or match["old_unit"] or "",
        line,
        ungrouped(running[1]) if running else 100,
        *(match[name] or "" for name in ("interval", "cpu", "thread", "cgroup")),
    )


def _read(file: ToolFile) -> Iterator[Observation]:
    block: _PerfBlock | None = None
    problem = None  # a signal is named above the last counts of its run
    appended = False
    for line, text in file.lines():
        heading, stamp = re.match(_HEADING, text), _STAMP.match(text)
        if killed := _perf.KILLED.match(text):
            problem = f"the program ended with {killed[1]}"
            continue
        appended |= text.startswith("# started on")
        goes_back = block and stamp and (block.headed or float(stamp[1]) < float(block.stamp or 0))
        opens = heading or re.match(_INTERVALS, text)
        if (opens and (not block or block.headed or appended)) or (goes_back and _COUNT.fullmatch(text[:_MAX_LINE])):
            yield from block.finish(file) if block else ()
            block, appended = _PerfBlock(), False
        if block and problem and (heading or stamp):
            block.counts.problem, problem = problem, None
        if block and heading:
            block.head(heading[1])
        elif block:
            block.note(line, text, file)
    block = block or _PerfBlock()
    block.counts.problem = block.counts.problem or problem
    yield from block.finish(file)


FORMAT = Format(
    name="perf_stat",
    description="perf stat text",
    signature=(_HEADING, _INTERVALS),
    keywords=("Performance counter", "counts "),
    read=_read,
    metrics=_perf.METRICS,
    select=_perf.SELECT,
)
