"""The output of ``perf stat -x`` and of ``perf stat -j``."""

import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import ungrouped
from silcorr.ingest.formats import _perf
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._perf import Count, Counts
from silcorr.ingest.formats._protocol import CUT_OFF, Format, Observation

# A decimal comma may be the separator too, and a thread or an event may hold commas, so fields are told by their shape.
_SEPARATORS = ",;:|\t "
_S = f"[{_SEPARATORS}]"
_VALUE = r"[0-9]{1,30}(?:[.,][0-9]{1,12})?"
_PLACE = (
    rf"^ {{0,20}}(?:(?:(?P<interval>{_perf.INTERVAL})|summary){_S})?"
    rf"(?:(?:(?P<thread>{_perf.THREAD})|(?P<cpu>CPU[0-9]+|{_perf.AGGREGATE}{_S}[0-9]+)){_S})?"
)
_LEAD = rf"{_PLACE}(?P<value>{_VALUE}|<not \w+>)(?P<s>{_S})(?P<unit>['A-Za-z]{{0,10}})(?P=s)"
_TAIL = rf"(?P=s)(?:{_VALUE}%(?P=s))?[0-9]{{1,20}}(?P=s)(?P<running>[0-9]{{1,3}}[.,][0-9]{{2}})(?![0-9])"
_CSV = re.compile(rf"{_LEAD}(?P<event>[0-9]?[A-Za-z].{{0,600}}?){_TAIL}")
_DERIVED = re.compile(rf'{_PLACE}(?P<s>{_S})(?P=s){{2}}|\s*(?:#|$)|\s*\{{(?!.*"counter-value").*"metric')
_LIKE_A_COUNT = re.compile(rf'\s*{_perf.INTERVAL}|.*"counter-value"|.{{0,99}}(?:,,|;;|\t\t|msec{_S})[a-z].*{_S}[0-9]')
# A table's row may have the same shape, so a line is recognised by a well-known event or by its empty unit.
_RUN_TIME = rf"(?:{_S}[^,;\n]{{0,200}})?{_S}(?:{_VALUE}%{_S})?[0-9]+{_S}"
_UNIT_FIELDS = [separator + unit + separator for separator in _SEPARATORS for unit in ("", "msec", "ns")]
_UNIT_FIELD = "|".join(map(re.escape, _UNIT_FIELDS))
_ANY_EVENT = rf"{_S}{_S}[A-Za-z][-\w./:]{{1,80}}"
_SIGNATURES = (
    r'"counter-value" ?: ?"',
    *(
        rf"{event}(?<=[0-9>](?:{_UNIT_FIELD})(?:\w+/|cpu-)?{event})[:/\w]{{0,8}}{_RUN_TIME}[0-9]+[.,][0-9]{{2}}\b"
        for event in ("task-clock", "cpu-clock", "cycles", "instructions", "duration_time")
    ),
    rf"100[.,]00{_S}(?<={_PLACE}[0-9]+(?!  ){_ANY_EVENT}{_RUN_TIME}100[.,]00{_S})",
    rf"^[0-9]+  [A-Za-z][-\w./:]{{2,80}} (?:{_VALUE}% )?[0-9]+ 100[.,]00 ",
)
# Some versions write decimal commas, and none escapes a quote in a name, so this may not be JSON.
_MEMBER = re.compile(rf'"([\w-]{{1,40}})" ?: ?(?:"(.{{0,600}}?)"(?=, ?"[\w-]+" ?:| ?\}})|({_VALUE}))')
_CPUS = ("cpu", "core", "cache", "cluster", "die", "socket", "node")
_MAX_LINE = 5_000


class _RunSplitter:
    """Parts a file's counts into runs, between which it may have no mark but the return of an event or a time."""

    def __init__(self) -> None:
        self.done: list[Counts] = []
        self.counts = Counts()
        self.first: tuple[str, ...] = ()

    def end(self) -> None:
        if self.counts.totals or self.counts.intervals:
            self.done.append(self.counts)
            self.counts = Counts()

    def add(self, count: Count) -> bool:
        """Add a line, and tell whether it continues a run."""
        counts, where = self.counts, (count.event, *count.place)
        if count.interval:
            is_new = counts.restarts(count.interval)
        elif counts.totals:
            is_new = where == self.first
        else:  # a summary begins with an event of the intervals
            is_new = all(count.event != earlier.event for earlier in counts.intervals)
        if is_new:
            self.end()
        if not count.interval and not self.counts.totals:
            self.first = where
        continues = bool(self.counts.totals or self.counts.intervals)
        self.counts.add(count)
        return continues


def _read(file: ToolFile) -> Iterator[Observation]:
    runs, problem = _RunSplitter(), None
    between: list[int] = []  # other output, which is within the data if the run goes on below it
    for line, whole in file.lines():
        text = whole[:_MAX_LINE]
        if count := _from_json(text, line) if text.lstrip().startswith("{") else _from_csv(text, line):
            file.ledger.expect(*(between if runs.add(count) else ()))
            runs.counts.note_share(line, text, count, is_count=True)
            runs.counts.problem, problem, between = runs.counts.problem or problem, None, []
        elif killed := _perf.KILLED.match(text):  # named above the last counts of its run
            problem = f"the program ended with {killed[1]}"
        elif text.startswith("# started on"):
            runs.end()
        elif line == file.open_line:
            problem = problem or CUT_OFF
        elif derived := _DERIVED.match(text):
            place = _json_place(_members(text)) or [derived[name] or "" for name in ("interval", "cpu", "thread")]
            runs.counts.note_share(line, text, Count("", 0, "", line, 100, *place), is_count=False)
        else:
            between.append(line)
            file.ledger.expect(*([line] if _LIKE_A_COUNT.match(text) else ()))
    is_empty = not (runs.counts.totals or runs.counts.intervals)
    runs.counts.problem = runs.counts.problem or problem or (CUT_OFF if is_empty else None)
    for counts in [*runs.done, runs.counts]:
        yield from counts.observations(file)


def _from_csv(text: str, line: int) -> Count | None:
    match = _CSV.match(text)
    if match is None:
        return None
    event, cgroup = _event_and_cgroup(match["event"].rstrip(match["s"]), match["s"])
    place = match["interval"] or "", match["cpu"] or "", match["thread"] or "", cgroup
    return Count(event, ungrouped(match["value"]), match["unit"], line, ungrouped(match["running"]), *place)


def _event_and_cgroup(text: str, separator: str) -> tuple[str, str]:
    """Between a PMU's slashes the separator belongs to the event, and a colon always may."""
    s = re.escape(separator)
    match = re.fullmatch(rf"((?:\w+/[^/]*/)?[^{s}]*(?: \[\w+\])?){s}(?!\[\w+\]$)(.*)", text)
    is_whole = match is None or separator == ":" or re.fullmatch(rf"\w+/[^/]*/[^{s}]*", text)
    return (match[1], match[2]) if match and not is_whole else (text, "")


def _from_json(text: str, line: int) -> Count | None:
    members = _members(text)
    place, value = _json_place(members), members.get("counter-value", "")
    if not (place and text.rstrip().endswith("}") and members.get("event")):
        return None
    if not re.fullmatch(rf"{_VALUE}|<not \w+>", value):
        return None
    running = ungrouped(members.get("pcnt-running", "100"))
    return Count(members["event"], ungrouped(value), members.get("unit", ""), line, running, *place)


def _members(text: str) -> dict[str, str]:
    return {name: quoted or bare for name, quoted, bare in _MEMBER.findall(text)}


def _json_place(members: dict[str, str]) -> list[str] | None:
    """The interval, the CPU, the thread and the cgroup."""
    interval = members.get("interval", members.get("timestamp", "")).replace(",", ".")
    if not (members and re.fullmatch(f"(?:{_VALUE})?", interval)):
        return None
    cpu = " ".join(members[name] for name in _CPUS if name in members)
    return [interval, cpu, members.get("thread", ""), members.get("cgroup", "")]


FORMAT = Format(
    name="perf_stat_csv",
    description="perf stat -x and -j",
    signature=_SIGNATURES,
    keywords=("counter-value", "100.00", "100,00", *_UNIT_FIELDS),
    read=_read,
    metrics=_perf.METRICS,
    select=_perf.SELECT,
)
