"""The output of ``perf stat -x`` and of ``perf stat -j``."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import _perf
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._perf import Count, Counts
from silcorr.ingest.formats._protocol import Format, Observation

# A decimal comma may be the separator too, and an event may hold commas, so fields are told by their shape.
_SEPARATORS = ",;:|\t "
_S = f"[{_SEPARATORS}]"
_VALUE = r"[0-9]{1,30}(?:[.,][0-9]{1,12})?"
_LEAD = (
    rf"^ {{0,20}}(?:(?P<interval>{_perf.INTERVAL}|summary){_S})?"
    rf"(?:(?P<cpu>CPU[0-9]+|{_perf.AGGREGATE}{_S}[0-9]+|[^,;\s]{{1,30}}-[0-9]+){_S})?"
    rf"(?P<value>{_VALUE}|<not \w+>)(?P<s>{_S})(?P<unit>[A-Za-z]{{0,10}})(?P=s)"
)
_TAIL = rf"(?P=s)(?:{_VALUE}%(?P=s))?[0-9]{{1,20}}(?P=s)(?P<running>[0-9]{{1,3}}[.,][0-9]{{2}})(?![0-9])"
_CSV = re.compile(rf"{_LEAD}(?P<event>[A-Za-z].{{0,300}}?){_TAIL}")
# A table's row may have the same shape, so a line is recognised by a well-known event or by its empty unit.
_RUN_TIME = rf"{_S}(?:{_VALUE}%{_S})?[0-9]+{_S}"
_UNIT_FIELD = "|".join(f"[{separator}](?:msec|ns)?[{separator}]" for separator in _SEPARATORS)
_SIGNATURES = (
    r'"counter-value" ?: ?"',
    *(
        rf"{event}(?<=[0-9>](?:{_UNIT_FIELD})(?:\w+/|cpu-)?{event})[:/\w]{{0,8}}{_RUN_TIME}[0-9]+[.,][0-9]{{2}}\b"
        for event in ("task-clock", "cpu-clock", "cycles", "instructions", "duration_time")
    ),
    rf"^[0-9]+{_S}{_S}[A-Za-z][-\w./:]{{2,80}}{_RUN_TIME}100[.,]00{_S}",
)
# Some versions write decimal commas, which is not JSON.
_MEMBER = re.compile(rf'"([\w-]{{1,40}})" ?: ?(?:"([^"]*)"|({_VALUE}))')
_PLACES = ("cpu", "core", "cache", "cluster", "die", "socket", "node", "thread")


def _read(file: ToolFile) -> Iterator[Observation]:
    counts = Counts()
    count = None
    for line, text in file.lines():
        count = _from_json(text, line) if text.lstrip().startswith("{") else _from_csv(text, line)
        # A file has no mark between appended runs but the return of its first event or interval.
        again = count and (
            counts.restarts(count) or (counts.repeats(count) and count.event == next(iter(counts.totals)))
        )
        if counts.totals and (again or text.startswith("# started on")):
            yield counts.observation(file)
            counts = Counts()
        if count and not (count.place[0] == "summary" and counts.totals):
            counts.add(count)
    run = counts.observation(file)
    yield run if counts.totals and (count or not file.open_line) else run.fail()


def _from_csv(text: str, line: int) -> Count | None:
    match = _CSV.match(text)
    if match is None:
        return None
    place = match["interval"] or "", match["cpu"] or ""
    return Count(
        match["event"].rstrip(match["s"]),
        _number(match["value"]),
        match["unit"],
        line,
        _number(match["running"]),
        place,
    )


def _from_json(text: str, line: int) -> Count | None:
    members = {name: quoted or bare for name, quoted, bare in _MEMBER.findall(text)}
    if "counter-value" not in members or "event" not in members:
        return None
    place = members.get("interval", ""), " ".join(members.get(name, "") for name in _PLACES)
    value, running = _number(members["counter-value"]), _number(members.get("pcnt-running", "100"))
    return Count(members["event"], value, members.get("unit", ""), line, running, place)


def _number(text: str) -> float:
    """These outputs never group digits, so a comma is a decimal mark."""
    return number(text.replace(",", "."))


FORMAT = Format(
    name="perf_stat_csv",
    description="perf stat -x and -j",
    signature=_SIGNATURES,
    read=_read,
    metrics=_perf.METRICS,
    select=_perf.SELECT,
)
