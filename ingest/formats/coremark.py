"""CoreMark's report."""

import math
from collections.abc import Iterator

from silcorr.correlate.data.numbers import count, number
from silcorr.ingest.formats import Format, Observation, ToolFile, ratio

_SIZE = r"CoreMark Size +: *([0-9]+)"
_SECONDS = "Total time (secs)"
_COUNTS = ("Total ticks", "Iterations")
_FIGURES = r"Total ticks|Total time \(secs\)|Iterations/Sec|Iterations|CoreMark 1\.0|CoreMark/MHz"
_PATTERNS = {
    "wrong": r"ERROR! (?:list|matrix|state) crc",
    "size": _SIZE,
    "figure": rf"({_FIGURES}) *: *([0-9][0-9.,']*+)(?!\w)",
    "short": r"ERROR! Must execute for at least 10 secs",
    "verdict": r"Correct operation validated|Errors detected|Cannot validate operation",
}


def _read(file: ToolFile) -> Iterator[Observation]:
    run: Observation | None = None
    seen: set[str] = set()
    wrong = False  # CoreMark prints these errors above the report that they belong to
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "wrong":
            wrong = True
        elif kind == "size":
            if run:
                yield _finish(run, seen, file)
            run, seen, wrong = Observation(variant={"size": match[1]}), {"wrong"} if wrong else set(), False
        elif run and kind == "figure":
            run.add(
                match[1], count(match[2]) if match[1] in _COUNTS else number(match[2], file.options.decimal), line=line
            )
            if match[1] == _SECONDS and match[2].isdigit():
                file.warn("this build of CoreMark prints whole seconds, so time and throughput are rounded down.")
        else:
            seen |= {kind, match[0]}
    yield _finish(run or Observation(), seen | {"wrong"} if wrong else seen, file)


def _finish(run: Observation, seen: set[str], file: ToolFile) -> Observation:
    run.add("time", run.get(_SECONDS) or math.nan, line=run.lines.get(_SECONDS, 0))
    run.add("throughput", run.get("Iterations/Sec") or math.nan, "1/s", run.lines.get("Iterations/Sec", 0))
    rate = ratio(run.get("Iterations"), run.get("time"))
    file.check(run.lines.get("Iterations/Sec", 0), "Iterations/Sec", run.get("throughput"), rate, slack=1)
    if "wrong" in seen or ("Errors detected" in seen and "short" not in seen):
        return run.fail("CoreMark reports wrong results")
    if "verdict" not in seen:
        return run.fail()
    if "short" in seen:
        file.warn("the run is under ten seconds, so CoreMark does not validate it, though no checksum is wrong.")
    elif "Correct operation validated" in seen:
        run.status = "ok"
    return run


FORMAT = Format(
    name="coremark",
    description="CoreMark report",
    signature=_SIZE,
    keywords=("CoreMark",),
    read=_read,
    metrics=("time", "throughput"),
    data=(r"(?:Total ticks|Total time \(secs\)|Iterations/Sec|^Iterations) *:",),
)
