"""The table that Google Benchmark prints by default."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from silcorr.correlate.data.numbers import number
from silcorr.ingest.formats import Format, Observation, ToolFile, _gbench

_HEADER = r"^Benchmark +Time(?:\(ns\))? +CPU(?:\(ns\))? +Iterations"
_NUMBER = r"-?[0-9][0-9.,]{0,30}(?:e[-+]?[0-9]{1,3})?"
_UNIT = r"(?:[num]?s|%)"
_ROW = re.compile(
    rf"(?P<name>\S.*?)(?<! ) +(?P<real_time>{_NUMBER})(?: (?P<unit>{_UNIT}))?"
    rf" +(?P<cpu_time>{_NUMBER})(?(unit) (?P=unit))"
    rf" +(?P<iterations>[0-9]{{1,20}})(?!\S| {_UNIT} )"
)
_STOPPED = re.compile(r"(\S.*?)(?<! ) +(ERROR OCCURRED|SKIPPED): '")
_NO_DATA = re.compile(
    r"[-\s]*$|.*_(?:BigO|RMS) |[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]|Running |Run on \(|CPU Caches:| +L[0-9] |Load Average:"
    r"|\*\*\*WARNING"
)
_AMOUNT = (
    rf"(?P<number>{_NUMBER}|-?nan|-?inf)(?P<prefix>[kKMGTPEmunpf]?)(?P<binary>i?)(?P<per>B/s| items/s|/s|s|%)?(?!\S)"
)
_COUNTER = re.compile(rf" +(?:(?P<name>[^\s=][^=]{{0,200}})=)??{_AMOUNT}")
_POWERS = {"": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6, "m": -1, "u": -2, "n": -3, "p": -4, "f": -5}
_OLD_RATES = {"B/s": "bytes_per_second", " items/s": "items_per_second"}
_MAX_LINE = 10_000


def _read(file: ToolFile) -> Iterator[Observation]:
    heading: re.Match[str] | None = None
    entries: list[tuple[int, _gbench.Entry]] = []
    for line, text in file.lines():
        if match := re.match(_HEADER, text):
            heading = match
        elif heading and len(text) > _MAX_LINE:
            file.ledger.expect(line)
        elif heading and (stopped := _STOPPED.match(text)):
            entries.append((line, {"name": stopped[1], "skipped": True, "error_occurred": stopped[2] != "SKIPPED"}))
        elif heading and (row := _ROW.match(text)) and (row["unit"] or "(ns)" in heading[0]):
            entries.append((line, _entry(row, heading, line, file)))
        elif heading and not _NO_DATA.match(text):
            file.ledger.expect(line)
    return _gbench.benchmarks(entries, file)


def _entry(row: re.Match[str], heading: re.Match[str], line: int, file: ToolFile) -> _gbench.Entry:
    entry = _counters(row, heading, line, file) | {"iterations": float(row["iterations"])}
    for name in _gbench.TIMES:
        entry[name] = file.number(line, row[name]) / (100 if row["unit"] == "%" else 1)
    if entry["real_time"] == 0 and not row["name"].endswith(("_stddev", "_cv")):
        file.warn("a time is rounded to zero, and is stored as missing. Use --benchmark_format=json.")
        entry["real_time"] = math.nan
    share = {"aggregate_unit": "percentage"} if row["unit"] == "%" else {"time_unit": row["unit"] or "ns"}
    return entry | share | {"name": row["name"]}


def _counters(row: re.Match[str], heading: re.Match[str], line: int, file: ToolFile) -> _gbench.Entry:
    """The counters stand as ``name=value``, or under their names in the heading. A label may follow them."""
    counters: _gbench.Entry = {}
    names = heading.string[heading.end() :].replace("UserCounters...", "").split()
    unnamed: list[re.Match[str]] = []
    position = row.end()
    while match := _COUNTER.match(row.string, position):
        position = match.end()
        if name := match["name"] or _OLD_RATES.get(match["per"]):
            counters[name] = _amount(match, name)
        else:
            unnamed.append(match)
    if len(unnamed) < len(names):  # a name holds a space, so the columns' right edges must tell
        edges = [heading.end(), *(match.end() for match in unnamed)]
        aligned = [heading.string[start:stop].strip() for start, stop in pairwise(edges)]
        if " ".join(aligned).split() != names:
            file.ledger.leave(line, "in part, as the counters do not fit their heading")
            return counters
        names = aligned
    return counters | {name: _amount(match, name) for name, match in zip(names, unnamed, strict=False)}


def _amount(match: re.Match[str], name: str) -> float:
    """Bytes are always scaled by 1,024, though only newer versions say so. So were the items of old versions."""
    power = _POWERS[match["prefix"]]
    is_binary = power > 0 and (match["binary"] or name == "bytes_per_second" or match["per"] in _OLD_RATES)
    return number(match["number"]) * (1024.0 if is_binary else 1000.0) ** power / (100 if match["per"] == "%" else 1)


FORMAT = Format(
    name="gbench_console",
    description="Google Benchmark console output",
    signature=_HEADER,
    keywords=("Iterations",),
    read=_read,
    metrics=_gbench.METRICS,
)
