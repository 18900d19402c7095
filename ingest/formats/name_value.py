"""Any simulator's own lines of ``name = value`` or ``name: value``, nested or not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_METRICS, CANONICAL_UNITS, metric_name
from silcorr.correlate.data.numbers import FAILED_WORDS
from silcorr.correlate.data.units import find_unit
from silcorr.ingest.files import suffix
from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._listing import Listed, listing
from silcorr.ingest.tables import headers
from silcorr.ingest.tables.headers import read_header
from silcorr.ingest.tables.verdicts import status_of

NAME = "name_value"
_NAMES = ("workload", "benchmark", "test", "testcase", "program", "app", "kernel", "trace", "name")
_VERDICTS = ("status", "verdict", "result", "outcome")
_NOT_RESULTS = (".csv", ".tsv", ".json", ".jsonl", ".ini", ".toml", ".cfg", ".conf", ".md", ".py", ".sh", ".tcl")
# The words that leave a name the whole run's figure. A mean is of its requests, and an elapsed time may be the host's.
_OF_THE_RUN = (headers.NEUTRAL - {"avg", "average", "mean", "median", "elapsed"}) | frozenset(
    {"stats", "statistics", "results", "summary", "overall", "system", "top", "cpu", "core", "committed", "executed"}
)
_OF_THE_HOST = frozenset({"cpu", "system"})  # beside `time`
_TRIED_LINES = 1_000


def _is_listing(file: ToolFile) -> bool:
    """Whether most lines with numbers are named numbers, and the names differ in more than a size."""
    if suffix(file.path) in _NOT_RESULTS:
        return False
    first = enumerate(file.head.split("\n")[:_TRIED_LINES], 1)
    lines = [(line, text) for line, text in first if re.search(r"(?<!\w)[0-9]", text)]
    names = [entry.name for entry in listing(lines) if entry.value is not None]
    is_series = len(set(names)) > 1 and len({re.sub("[0-9]+", "", name) for name in names}) == 1
    return 2 * len(names) > len(lines) and not is_series


def _read(file: ToolFile) -> Iterator[Observation]:
    for line, text in file.lines():
        file.ledger.expect(*([line] if re.match(r"[^#]*[=:]\s*[-+.]?[0-9]", text[:_TRIED_LINES]) else []))
    seen: Counter[tuple[object, ...]] = Counter()
    for record in _records(listing(file.lines(), file.options.decimal)):
        run = _run(record, file)
        seen[same := (run.workload, *run.variant.items())] += 1
        if seen[same] > 1 and "dump" not in file.options.select:
            last, pooled = (flag("--select", f"dump={choice}") for choice in ("last", "pooled"))
            run.refusal = (
                f"line {record[0].line} starts the same names again. For running totals add {last}, for repeats add "
                f"{pooled}, and for other workloads add {flag('--select', 'dump=all')}."
            )
        yield run


def _records(entries: Iterator[Listed]) -> Iterator[list[Listed]]:
    """The entries of each run or dump. Another begins where the name of the workload or the first number returns."""
    record: list[Listed] = []
    openers: dict[bool, str] = {}
    for entry in entries:
        path = re.sub("#[0-9]+", "", entry.path)
        if entry.value is not None or _is_name(entry):
            if openers.get(_is_name(entry)) == path and not (_is_name(entry) and False not in openers):
                yield record
                record, openers = [], {}
            openers.setdefault(_is_name(entry), path)
        # The outermost heading returns with each dump, and the workload's own name is no part of its counters'.
        names = [name for name in entry.headings if not _names_workload(name)]
        record.append(replace(entry, headings=(*(re.sub("#[0-9]+$", "", name) for name in names[:1]), *names[1:])))
    yield record


def _is_name(entry: Listed) -> bool:
    return entry.value is None and _names_workload(entry.name)


def _names_workload(name: str) -> bool:
    return re.sub("[ _]name$", "", name.lower()) in _NAMES


def _run(entries: Sequence[Listed], file: ToolFile) -> Observation:
    run = Observation(series="dump")
    candidates: dict[str, list[tuple[Listed, str]]] = {}
    for entry in entries:
        header = read_header(
            f"{entry.path} ({entry.unit})" if entry.unit and entry.text.endswith(entry.unit) else entry.path
        )
        unit = entry.unit or header.unit or ""
        if _is_name(entry) and not run.workload:
            run.workload = entry.text
        elif header.words and header.words <= headers.KEYLIKE and not header.unit:
            run.variant[entry.path] = entry.text
        elif entry.value is None:
            _note_words(run, entry)
            continue
        else:
            is_whole = header.metric and not header.is_percent and header.words <= _OF_THE_RUN | {"ipc"}
            if is_whole and header.metric and not (header.metric == "time" and header.words & _OF_THE_HOST):
                candidates.setdefault(header.metric, []).append((entry, unit))
            run.add(_own_name(entry.path, unit), entry.value, unit if entry.unit or find_unit(unit) else "", entry.line)
        run.merged.append(entry.line)
    for metric, found in candidates.items():
        _promote(run, metric, found, file)
    if run.values and not (candidates or file.options.metric):
        option = flag("--format", NAME, "--metric", "cycles=NAME")
        file.warn(f"no line is plainly the whole run's cycles or time. Name one, as with {option}.")
    return run if run.values else run.fail("it has no lines of a name and a number")


def _note_words(run: Observation, entry: Listed) -> None:
    """Words matter where they are a verdict, or stand in for the number of a metric."""
    status = status_of(entry.text) if entry.name.lower().rsplit(" ", 1)[-1].rsplit("_", 1)[-1] in _VERDICTS else None
    if status == "failed" or (entry.text.lower() in FAILED_WORDS and metric_name(entry.path) in CANONICAL_METRICS):
        run.fail(f"line {entry.line} says {entry.text!r}")
    elif status == "ok" and not run.problem:
        run.status = "ok"


def _fits(metric: str, unit: str) -> bool:
    """Whether a value in this unit can be the standard metric."""
    known = find_unit(unit)
    if metric not in CANONICAL_UNITS:
        return bool(known or not unit)
    return known.base == CANONICAL_UNITS[metric] if known else not unit and metric not in headers.NEEDS_UNIT


def _own_name(path: str, unit: str) -> str:
    """A standard name is kept for a value in one of its units."""
    is_taken = metric_name(path) in CANONICAL_METRICS and not _fits(metric_name(path), unit)
    return f"{path} ({unit or 'no unit'})" if is_taken else path


def _promote(run: Observation, metric: str, found: list[tuple[Listed, str]], file: ToolFile) -> None:
    """Give the standard name to the one value that can be it, and say so. Else say how to choose."""
    names = list(dict.fromkeys(_own_name(entry.path, unit) for entry, unit in found))
    (entry, unit), name = found[0], names[0]
    if metric in run.values or file.options.metric:
        return
    own = ("--format", NAME, "--metric")
    if len(names) > 1:
        file.warn(f"{metric} could be any of {listed(names)}. Choose one, as with {flag(*own, f'{metric}={name}')}.")
    elif not _fits(metric, unit):
        option = flag(*own, f"{metric}:UNIT={name}")
        file.warn(f"{entry.path!r} has no unit of {metric}. To read it as that, add {option} with its unit.")
    else:
        run.add(metric, entry.value or 0, unit, entry.line)
        file.warn(f"{name!r} was read as the workload's {metric}. Confirm or change that with {flag(*own)}.")


FORMAT = Format(
    name=NAME,
    description="Any lines of name = value or name: value",
    signature=r"(?i)(?:cycle|time|latenc|inst|ipc|energy|power|throughput)[^=:\n]{0,60}[=:][ \t]*[-+.]?[0-9]",
    confirm=_is_listing,
    read=_read,
    metrics=("cycles", "time", "instructions", "ipc", "energy", "power"),
    select={"dump": "pooled"},
)
