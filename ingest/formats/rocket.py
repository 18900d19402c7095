"""The output of Rocket Chip's and Chipyard's simulators."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._protocol import Format, Observation

_VERDICT = r"\*\*\* (?:PASSED \*\*\* Completed after +[0-9]|FAILED \*\*\*.{0,200}(?:after +[0-9]|\(tohost = [0-9]))"
_TRACE = r"C0: +([0-9]+) \[[01]\] pc="
_PATTERNS = {
    "counter": r"m(cycle|instret|hpmcounter[0-9]+) *= *([0-9]+) *$",
    "passed": r"\*\*\* PASSED \*\*\*(?: Completed after +([0-9]+) (?:simulation )?cycles)?",
    "failed": r"\*\*\* FAILED \*\*\*(?:.{0,200}? after +([0-9]+) (?:simulation )?cycles)?",
}
_SAME_COUNT = 32  # an instruction-set simulator counts a cycle for each instruction, and reads the two a few apart


def _read(file: ToolFile) -> Iterator[Observation]:
    run, ended = Observation(), False
    for kind, line, match in file.scan(**_PATTERNS):
        name = f"m{match[1]}" if kind == "counter" else "Completed after"
        if name in run.values:
            yield _finish(run, file)
            run, ended = Observation(), False
        if kind == "counter":
            run.add(name, number(match[2]), line=line)
            continue
        ended = True
        if match[1]:
            run.add(name, number(match[1]), line=line)
        if kind == "failed":
            run.fail("the harness reports FAILED")
        elif not run.problem:
            run.status = "ok"
    # +verbose prints both the trace and the verdict, so only a traced run must have one.
    traced = _add_last_trace_cycle(run, file)
    yield _finish(run if ended or (run.values and not traced) else run.fail(), file)


def _add_last_trace_cycle(run: Observation, file: ToolFile) -> bool:
    last = None
    for line, block in file.blocks():
        start = block.rfind("C0: ")
        if start >= 0 and (match := re.compile(_TRACE).search(block, max(0, start - 1000))):
            match = re.compile(_TRACE).match(block, start) or match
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
    signature=(_VERDICT, f"^{_TRACE}", r"^mcycle *= *[0-9]+ *$"),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
)
