"""The text that ``perf stat`` prints."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import _perf
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._perf import Count, Counts
from silcorr.ingest.formats._protocol import Format, Observation

_HEADING = r"^ *Performance counter stats for (?:'(.*)'|.*?)(?: \([0-9]+ runs\))?: *$"
_INTERVALS = r"^# +time +.{0,40}counts +(?:unit +)?events"
_NUMBER = r"[0-9](?:[0-9.,'\u00a0\u202f\u2019]| (?=[0-9]{3}\b)){0,40}"
_COUNT = re.compile(
    rf"\s*(?:(?P<interval>{_perf.INTERVAL}) +)?(?:(?P<cpu>CPU[0-9]+|{_perf.AGGREGATE} +[0-9]+|\S+-[0-9]+) +)?"
    rf"(?P<value>{_NUMBER}|<not \w+>) +(?:(?P<unit>[mn]?s(?:ec)?|Joules|[KMG]?i?B|Bytes) +)?(?P<event>[A-Za-z]\S*)"
    r"(?: \((?P<old_unit>msec)\))?"
)
_SECONDS = re.compile(r"\s*([0-9]+([.,])[0-9]+) (?:\+- \S+ )?(seconds (?:time elapsed|user|sys))")
_RUNNING = re.compile(r"[(\[] ?([0-9]{1,3}[.,][0-9]+)%[)\]]\s*$")
_KILLED = re.compile(
    r"\S+: (Segmentation fault|Killed|Aborted|Terminated|Bus error|Illegal instruction|Floating point)"
)
_NO_COMMAND = re.compile(r"system wide|CPU\(s\) [-,0-9]+")
_MAX_LINE = 1_000


class _Block:
    """One heading and the lines below it."""

    def __init__(self, command: str | None, problem: str | None, *, in_intervals: bool) -> None:
        self.counts = Counts(None if _NO_COMMAND.fullmatch(command or "") else command)
        self.problem = problem
        self.in_intervals = in_intervals
        self.lines: list[tuple[int, re.Match[str], str]] = []
        self.decimal: str | None = None

    def note(self, line: int, text: str) -> None:
        if match := _SECONDS.match(text):
            self.decimal = "comma" if match[2] == "," else "point"
            self.counts.add(Count(match[3], number(match[1], self.decimal), "s", line))
        elif _perf.ELAPSED not in self.counts.totals and (match := _COUNT.match(text)):
            running = _RUNNING.search(text)
            if bool(match["interval"]) == self.in_intervals:
                self.lines.append((line, match, running[1] if running else "100"))

    def finish(self, file: ToolFile) -> Observation:
        """``162.032`` has two readings, so counts are converted once the block's decimal mark is known."""
        commas = any(re.search(r",[0-9]{2}$|\.[0-9]{3}\b", m["value"]) for _, m, _ in self.lines)
        decimal = file.options.decimal or self.decimal or ("comma" if commas else "point")
        for line, match, running in self.lines:
            place = match["interval"] or "", match["cpu"] or ""
            share = number(running.replace(",", "."))
            self.counts.add(
                Count(
                    match["event"],
                    number(match["value"], decimal),
                    match["unit"] or match["old_unit"] or "",
                    line,
                    share,
                    place,
                )
            )
        run = self.counts.observation(file)
        if self.problem:
            return run.fail(f"the program ended with {self.problem}")
        return run if _perf.ELAPSED in run.values or (self.in_intervals and self.lines) else run.fail()


def _restarts(block: _Block | None, text: str) -> bool:
    """Whether the intervals' clock goes back at this line, as it does where another run was appended."""
    stamp = re.match(rf"\s*({_perf.INTERVAL}) ", text)
    if not (stamp and block and block.in_intervals and block.lines):
        return False
    return float(stamp[1]) < float(block.lines[-1][1]["interval"])


def _read(file: ToolFile) -> Iterator[Observation]:
    block: _Block | None = None
    problem = None
    for line, text in file.lines():
        heading = re.match(_HEADING, text)
        if heading or (re.match(_INTERVALS, text) and not (block and block.in_intervals)) or _restarts(block, text):
            if block:
                yield block.finish(file)
            block, problem = _Block(heading[1] if heading else None, problem, in_intervals=not heading), None
        if killed := _KILLED.match(text):
            problem = killed[1]
        elif block and len(text) < _MAX_LINE:
            block.note(line, text)
    yield block.finish(file) if block else Observation().fail()


FORMAT = Format(
    name="perf_stat",
    description="perf stat text",
    signature=(_HEADING, _INTERVALS),
    read=_read,
    metrics=_perf.METRICS,
    select=_perf.SELECT,
)
