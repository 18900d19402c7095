"""The logs of UVM testbenches under Xcelium, VCS, Questa, Riviera, Vivado and Verilator."""

import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import number
from silcorr.ingest.formats import Format, Observation, ToolFile

_TIME = r" *([0-9][0-9,.]*) ?((?i:[fpnum]?s|sec))\b"
_LEAD = r"^(?:# )?(?:KERNEL: )?"  # what Questa and Riviera put before each line
_PATTERNS = {
    "test": r"\[RNTST\] Running test (.*)\.\.\.",
    "summary": r"--- UVM Report Summary ---",
    "count": _LEAD + r"(UVM_(?:INFO|WARNING|ERROR|FATAL)) *: *([0-9][0-9,]*) *$",
    "error": _LEAD + r"UVM_(?:ERROR|FATAL) (?:\S+ )?@",
    "finish": r"\$(?:finish|stop)\b",
    "xcelium": r"Simulation (?:complete|stopped) via \S+ at time" + _TIME,
    "vivado": r"\$finish called at time :" + _TIME,
    "verilator": r"Verilator: \$finish at" + _TIME,
    "stamp": _LEAD + " *Time:" + _TIME,
}


class _UvmTest:
    """One test, from its announcement to the simulator's last word."""

    def __init__(self, name: str | None = None) -> None:
        self.test = Observation(name)
        self.summarised = self.finishing = self.erred = self.rounded = False

    def note(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "summary":  # a later one counts everything again
            for severity in [name for name in self.test.values if name != "time"]:
                self.test.merged.append(self.test.lines.pop(severity))
                del self.test.values[severity]
            self.summarised = True
        elif kind == "count":
            if self.summarised:
                self.test.add(match[1], number(match[2]), line=line)
        elif kind == "error":
            self.erred = True
        elif kind == "finish":
            self.finishing = True
        elif kind != "stamp" or self.finishing or self.summarised:  # Questa also stamps its warnings
            self.test.add("time", number(match[1]), match[2].lower(), line)
            self.rounded |= kind == "verilator"

    def judged(self, file: ToolFile) -> Observation:
        test = self.test
        counted = "UVM_FATAL" in test.values and "UVM_ERROR" in test.values
        if test.get("UVM_ERROR") + test.get("UVM_FATAL") > 0 or (self.erred and not counted):
            test.fail("UVM reports errors")
        elif counted:
            test.status = "ok"
        elif self.summarised or not (self.finishing or "time" in test.values):
            test.fail()
        if "time" not in test.values and not test.problem:
            file.warn("the simulator's finishing time, with its unit, is not in the log.")
        if self.rounded:
            file.warn("Verilator rounds its finishing time to a whole unit, so that 1.4 us reads 1 us.")
        test.add("time", float("nan"))
        return test


def _read(file: ToolFile) -> Iterator[Observation]:
    run = _UvmTest()
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "summary" and run.summarised and "time" in run.test.values:  # another run, which named no test
            yield run.judged(file)
            run = _UvmTest()
        if kind != "test":
            run.note(kind, line, match)
            continue
        name = match[1].strip()
        if run.summarised or (name and run.test.workload):
            yield run.judged(file)
        if name or run.summarised or not run.test.workload:  # a second run_test() in one run names nothing
            run = _UvmTest(name or None)
    yield run.judged(file)


FORMAT = Format(
    name="uvm",
    description="UVM logs",
    signature=(_LEAD + "--- UVM Report Summary ---", _LEAD + r"UVM_INFO .{0,300}\[RNTST\] Running test"),
    keywords=("UVM",),
    read=_read,
    data=(r"Simulation (?:complete|stopped) via \S+ at time", r"\$finish called at time", r"Verilator: \$finish at"),
)
