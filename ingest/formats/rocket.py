"""The output of Rocket Chip's and Chipyard's simulators."""

import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import COUNT, count, number
from silcorr.ingest.formats import Format, Observation
from silcorr.ingest.formats._file import Event, ToolFile

_VERDICT = r"\*\*\* (?:PASSED \*\*\* Completed after +[0-9]|FAILED \*\*\*.{0,200}(?:after +[0-9]|\(tohost = [0-9]))"
_TRACE = r"C0: +([0-9]+) \[[01]\] pc="
_PATTERNS = {
    "counter": rf"m(?<!\wm)(cycle|instret|hpmcounter[0-9]+) *= *({COUNT}) *$",
    "passed": rf"\*\*\* PASSED \*\*\*(?: Completed after +({COUNT}) (?:simulation )?cycles)?",
    "failed": rf"\*\*\* FAILED \*\*\*(?:.{{0,200}}? after +({COUNT}) (?:simulation )?cycles)?",
}
_SAME_COUNT = 32  # an instruction-set simulator counts a cycle for each instruction, and reads the two a few apart


def _read(file: ToolFile) -> Iterator[Observation]:
    runs: list[Observation] = []  # the sets of counters that one verdict covers
    verdict: Event | None = None
    for kind, line, match in file.scan(**_PATTERNS):
        name = f"m{match[1]}"
        again = kind == "counter" and bool(runs) and name in runs[-1].values
        if verdict and (again or kind != "counter"):
            yield from _judged(runs or [Observation()], verdict, file)
            runs, verdict = [], None
        if kind != "counter":
            verdict = kind, line, match
            continue
        if again or not runs:
            runs.append(Observation())
        runs[-1].add(name, count(match[2]), line=line)
    last = runs or [Observation()]
    traced = _add_last_trace_cycle(last[-1], file)
    if not verdict and (traced or not runs):  # +verbose prints both the trace and the verdict
        last = [run.fail() for run in last]
    yield from _judged(last, verdict, file)


def _judged(runs: list[Observation], verdict: Event | None, file: ToolFile) -> Iterator[Observation]:
    for run in runs:
        if verdict:
            kind, line, match = verdict
            run.status = "ok"
            if match[1]:
                run.add("Completed after", count(match[1]), line=line)
            if kind == "failed":
                run.fail("the harness reports FAILED")
        yield _finish(run, file)


def _add_last_trace_cycle(run: Observation, file: ToolFile) -> bool:
    """Only the end of each block's trace is parsed, since traces run to gigabytes."""
    last = None
    for line, block in file.blocks():
        if (end := block.rfind("C0: ")) >= 0:
            for match in re.compile(_TRACE).finditer(block, max(0, end - 1000), end + 100):
                last = number(match[1]), line + block.count("\n", 0, match.start())
    if last:
        run.add("last_trace_cycle", last[0], line=last[1])
    return last is not None


def _finish(run: Observation, file: ToolFile) -> Observation:
    if "mcycle" in run.values:
        run.add_counts(run.get("mcycle"), run.get("minstret"), run.lines["mcycle"])
        if abs(run.get("mcycle") - run.get("minstret")) <= _SAME_COUNT:
            file.warn("mcycle and minstret are all but equal, as from an instruction-set simulator and not from RTL.")
    elif "Completed after" in run.values:
        run.promote("cycles", "Completed after")
        if not run.problem:
            file.warn("there is no mcycle, so cycles is the harness's count, which includes loading the program.")
    return run


FORMAT = Format(
    name="rocket",
    description="Rocket Chip and Chipyard output",
    signature=(_VERDICT, f"^{_TRACE}", rf"^mcycle *= *{COUNT} *$"),
    keywords=("***", "C0: ", "mcycle"),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    data=(r"m(?<!\wm)(?:cycle|instret|hpmcounter[0-9]+) *=", r"Completed after"),
)
