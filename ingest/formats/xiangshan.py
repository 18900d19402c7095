"""The output of XiangShan's ``emu`` and ``simv``."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import count, number, ungrouped
from silcorr.ingest.formats import Format, Observation, ToolFile, ratio

_COUNTS = r"instrCnt = ([0-9][^=\n]{0,30}), cycleCnt = ([0-9][^=\n]{0,30}), IPC = (\S+)"
_PASSES = ("HIT GOOD TRAP", "EXIT")
_LIMITS = ("EXCEEDING CYCLE/INSTR LIMIT", "EXCEEDING INSTR LIMIT")
_FAILURES = ("HIT BAD TRAP", "ABORT", "FAILED", "SOME SIGNAL STOPS THE PROGRAM")
_WARM = "WARMUP DONE"
_SOFT = "(Soft Warmup)"
_PATTERNS = {
    "image": r"The image is (.+)",
    "verdict": rf"({'|'.join((*_PASSES, *_LIMITS, *_FAILURES, _WARM))}) at pc",
    "unknown": r"Unknown trap code",
    "warmed": r"Warmup finished\. The performance counters",
    "counts": _COUNTS,
    "spent": r"(Guest cycle spent|Host time spent): ([0-9][0-9,.']*)(ms)?",
    "perf": r"\[PERF ?\]\[time= *([0-9]+)\] (\S+: [^,\n]+), *([0-9.]+) *$",
}


class _Emulation:
    """One start of the simulator."""

    def __init__(self, image: str | None, file: ToolFile) -> None:
        self.image, self.file = image, file
        self.dumps = 0
        self.verdicts: list[str] = []
        self.counts: defaultdict[str, dict[str, tuple[re.Match[str], int]]] = defaultdict(dict)
        """Each core's summary lines, by what stands in brackets after its name."""
        self.warmed = self.warming = False
        self.warm_up: dict[str, re.Match[str]] = {}
        """Each core's summary line at the end of the warm-up."""
        self.spent = Observation()
        self.perf, self.perf_time = Observation(), ""

    def note(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "verdict":
            self.warming = match[1] == _WARM
            self.warmed |= self.warming
            self.verdicts += [] if self.warming else [match[1]]
        elif kind == "unknown":
            self.verdicts.append("an unknown trap code")
        elif kind == "warmed":
            self.warmed = True
        elif kind == "counts" and self.warming:
            self.warm_up[_core(match)[0]] = match
            self.file.ledger.settle([line])
        elif kind == "counts":
            core, label = _core(match)
            self.counts[core][label] = match, line
        elif kind == "spent":
            self.spent.add(match[1], count(match[2]), match[3] or "", line)
        else:
            if match[1] != self.perf_time:  # the counters are dumped and reset after warm-up, so the last dump holds
                self.dumps += 1
                for earlier in [*self.perf.lines.values(), *self.perf.merged, *self.perf.lost]:
                    if self.dumps > 2:
                        self.file.ledger.leave(earlier, "as only the last dump of the counters is read")
                    self.file.ledger.settle([earlier])
                self.perf, self.perf_time = Observation(), match[1]
            self.perf.add(match[2], number(match[3]), line=line)

    def cores(self, file: ToolFile) -> Iterator[Observation]:
        for index in sorted(self.counts, key=number) or ["0"]:
            core = Observation(self.image, parts={"core": index})
            core.include(self.spent)
            core.include(self.perf)
            counts = self._counts(index)
            if not counts and self.counts[index]:
                core.fail(
                    "its counts include the warm-up. Keep the [PERF] lines of stderr in the log, "
                    f"or add {flag('--select', 'warmup=include')}"
                )
            if counts:
                core.add_counts(*counts)
            for label, (match, line) in sorted(self.counts[index].items(), reverse=True):
                cycles, instructions = count(match[2]), count(match[1])
                file.check(line, "IPC", ungrouped(match[3]), ratio(instructions, cycles), slack=0.005)
                core.add(f"instrCnt{label}", instructions, line=line)
                core.add(f"cycleCnt{label}", cycles, line=line)
            yield self._judged(core, file)

    def _counts(self, index: str) -> tuple[float, float, int] | None:
        """A core's cycles and instructions after the warm-up, and their line. ``cycleCnt`` is never reset."""
        printed, excludes = self.counts[index], self.file.select["warmup"] != "include"
        match, line = (excludes and printed.get(_SOFT)) or printed.get("") or (None, 0)
        if match is None:
            return self._of_rob(index)
        cycles, instructions = count(match[2]), count(match[1])
        if not (self.warmed and excludes) or _SOFT in printed:
            return cycles, instructions, line
        if before := self.warm_up.get(index):
            return cycles - count(before[2]), instructions - count(before[1]), line
        return self._of_rob(index) if self.dumps == 2 else None  # one dump at the end of the warm-up, and one after

    def _of_rob(self, index: str) -> tuple[float, float, int] | None:
        """What the core's reorder buffer counted in the last dump."""
        names = [name for name in self.perf.values if name.endswith("rob: clock_cycle")]
        if int(index) >= len(names):
            return None
        cycles = names[int(index)]
        instructions = self.perf.get(cycles.removesuffix("clock_cycle") + "commitInstr")
        return None if math.isnan(instructions) else (self.perf.get(cycles), instructions, self.perf.lines[cycles])

    def _judged(self, core: Observation, file: ToolFile) -> Observation:
        for verdict in self.verdicts:
            if verdict in _LIMITS and file.select["limit"] != "accept":
                core.fail(f"it stopped at its limit. If that is intended, add {flag('--select', 'limit=accept')}")
            elif verdict not in (*_LIMITS, *_PASSES):
                core.fail(f"the simulator reports {verdict}")
        has_ended = self.verdicts or any(self.counts.values())
        if "cycles" not in core.values or ((self.image or self.warmed) and not has_ended):
            return core.fail()
        if self.verdicts and not core.problem and not set(_LIMITS) & set(self.verdicts):
            core.status = "ok"
        return core


def _read(file: ToolFile) -> Iterator[Observation]:
    run = _Emulation(None, file)
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "verdict" and run.counts and _judged_core(match) in run.counts:  # another run, which named no image
            yield from run.cores(file)
            run = _Emulation(None, file)
        if kind != "image":
            run.note(kind, line, match)
            continue
        if run.image or run.counts:
            yield from run.cores(file)
        run = _Emulation(match[1].strip().rsplit("/", 1)[-1], file)
    yield from run.cores(file)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _core(counts: re.Match[str]) -> tuple[str, str]:
    """The core that a line of counts is about, and what stands in brackets after its name."""
    core = re.search(r"Core-([0-9]{1,4})(\(.*\))? $", _before(counts))
    return (core[1], core[2] or "") if core else ("0", "")


def _judged_core(verdict: re.Match[str]) -> str | None:
    core = re.search(r"Core ([0-9]+): $", _before(verdict))
    return core[1] if core else None


FORMAT = Format(
    name="xiangshan",
    description="XiangShan emu and simv output",
    signature=(
        _COUNTS,
        r"^\[PERF ?\]\[time= *[0-9]",
        r"^Using simulated [0-9]+MB RAM",
        r"^(?:[Ee]mu|simv) compiled at",
    ),
    keywords=("instrCnt", "[PERF", "Using simulated", "compiled at"),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    select={"core": "first", "limit": "fail", "warmup": "exclude"},
    data=(r"instrCnt *=", r"\[PERF ?\]\[time="),
)
