"""The summary of MLPerf's LoadGen."""

import math
import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import styles_of
from silcorr.ingest.formats import Format, Observation, ToolFile

_TITLE = r"^ *MLPerf Results Summary"
_PATTERNS = {
    "title": _TITLE,
    "section": r"^ *(Additional Stats|Test Parameters Used|Per-query latency|Per-sample latency|Intervals between)",
    "entry": r"^[ *]{0,40}(\w[^:\n]{0,100}): *(\S.{0,100})$",
    "end": r"warnings? encountered",
}
_RATES = ("Samples per second", "Completed samples per second", "Scheduled samples per second")
_PREFIXES = {"Per-query latency": "Per-query ", "Intervals between": "Intervals "}


class _LoadGenSummary:
    """One summary."""

    def __init__(self) -> None:
        self.run = Observation()
        self.section = ""
        self.words: dict[str, str] = {}
        self.headline: list[str] = []
        self.ended = False

    def note(self, kind: str, line: int, match: re.Match[str], file: ToolFile) -> None:
        if kind == "section":
            self.section = match[1]
        elif kind == "end":
            self.ended = True
        elif self.section != "Test Parameters Used":
            name, text = _PREFIXES.get(self.section, "") + " ".join(match[1].split()), match[2].strip()
            is_figure = styles_of(text) or name.endswith(("(ns)", "per second"))
            value = file.number(line, text) if is_figure else math.nan
            if math.isnan(value):
                self.words[name] = text.replace(" ", "")
            else:
                self.run.add(name, value, "ns" if name.endswith(("(ns)", "estimate")) else "", line)
                self.headline += [] if self.section else [name]

    def finish(self) -> Observation:
        run = self.run
        run.variant["scenario"] = self.words.get("Scenario", "")
        if rate := next((name for name in _RATES if name in run.values), None):
            run.add("throughput", run.values[rate], "1/s", run.lines[rate])
        # Since version 2.0, a stream scenario's result is the early-stopping estimate of its percentile.
        for ending in ("percentile estimate", "percentile latency (ns)"):
            run.promote("time", *(name for name in self.headline if name.endswith(ending)))
        verdict = self.words.get("Result is")
        if verdict == "INVALID":
            return run.fail("LoadGen reports INVALID")
        if verdict != "VALID" or (self.section and not self.ended):
            return run.fail()
        run.status = "ok"
        return run


def _read(file: ToolFile) -> Iterator[Observation]:
    summary = None
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "title":
            if summary:
                yield summary.finish()
            summary = _LoadGenSummary()
        elif summary and not summary.ended:
            summary.note(kind, line, match, file)
    yield (summary or _LoadGenSummary()).finish()


FORMAT = Format(
    name="mlperf",
    description="MLPerf LoadGen summary",
    signature=_TITLE,
    keywords=("MLPerf",),
    read=_read,
    metrics=("time", "throughput"),
    data=(r"^[\w .]{0,60}(?:[Ss]amples per second|percentile latency \(ns\))",),
)
