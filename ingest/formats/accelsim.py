"""The standard output of Accel-Sim and GPGPU-Sim."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from silcorr.correlate.data.numbers import number
from silcorr.ingest.formats import CUT_OFF, Format, Observation, ToolFile, ratio
from silcorr.ingest.formats._kernels import launch

_NAME = r"(?:gpu|gpgpu|L[12]|Total_core|icnt|max(?!imum)|avg|average)\w*(?:\[\w+\])*|total dram (?:reads|writes)"
_PER_PARTITION = ("L2_Alloc", "L2_WB")  # printed once for each memory partition
_TOTAL = "gpu_tot_sim_cycle"
_LOST_CYCLES = 0.01  # of a kernel's cycles: a total that grows by this much more has passed a kernel that is not there
# These count from the simulator's start. The breakdowns count from the start of the kernel's stream.
_RUNNING_TOTAL = re.compile(
    r"L[12]\w*_total_cache_(?!miss_rate).*|.*_breakdown\[.*|gpgpu_(?:n|stall)_.*|gpu_stall_.*|gpu_reg_bank_.*"
    r"|icnt_total_.*|total dram .*|L2_Alloc|L2_WB"
)
# So do these, but no difference gives a kernel's own average or maximum.
_RUNNING_STATISTIC = re.compile(r"(?:max|avg|average)\w*latency|.*_port_util")
_PATTERNS = {
    "version": r"GPGPU-Sim (?:Simulator V|v)ersion ([0-9])",
    "clock": r"GPGPU-Sim uArch: clock freqs: ([0-9.]+)",
    "traced": r"^-(kernel name|grid dim|block dim) = (.*)",
    "pushed": r"pushing kernel '([^'\n]+)' to stream [0-9]+, gridDim= (\S+) blockDim = (\S+)",
    "kernel": r"^kernel_name = (.*)",
    "stream": r"^kernel_stream_id = ([0-9]+)",
    "counter": rf"^\t?({_NAME}) *= *([-+.,0-9enaif]+)(%| GB/Sec)? *$",
    "closed": r"gpgpu_simulation_time",
    "stopped": r"ERROR \*\* (deadlock detected)|break due to (reaching the maximum cycles)",
    "exit": r"\*\*\* exit detected \*\*\*",
}


@dataclass
class _GpuLog:
    """What is known so far."""

    clock: float = math.nan
    announces_exit: bool = False
    exited: bool = False
    problem: str | None = None
    at_limit: bool = False
    header: dict[str, str] = field(default_factory=dict)
    waiting: dict[str, deque[tuple[str, str]]] = field(default_factory=dict)
    """The shapes of each kernel's launches that have printed no statistics yet."""
    kernel: Observation | None = None
    closed: bool = False
    """Whether the kernel's statistics were printed to their end."""
    stream: str = ""
    cycles: float = 0
    """The simulator's total at the end of the last kernel."""
    totals: dict[tuple[str, str], float] = field(default_factory=dict)
    """Each running total as it was last printed, by its name and the stream that it is for."""

    def note(self, kind: str, line: int, match: re.Match[str]) -> None:
        if kind == "counter" and self.kernel and not self.closed:
            add = self.kernel.accumulate if match[1] in _PER_PARTITION else self.kernel.add
            add(match[1], number(match[2]), (match[3] or "").strip(), line)
        elif kind == "traced":
            self.header[match[1]] = match[2].strip()
            if match[1] == "block dim":
                self._wait(*(self.header.get(name, "") for name in ("kernel name", "grid dim", "block dim")))
        elif kind == "pushed":
            self._wait(*match.groups())
        elif kind == "stream":
            self.stream = match[1]
        elif kind == "version":
            self.announces_exit = match[1] >= "4"
        elif kind == "clock":
            self.clock = number(match[1])
        elif kind == "stopped":
            self.problem, self.at_limit = match[1] or f"it stopped on {match[2]}", bool(match[2])
        self.closed |= kind == "closed"
        self.exited |= kind == "exit"

    def _wait(self, name: str, grid: str, block: str) -> None:
        self.waiting.setdefault(name, deque()).append((grid, block))

    def begin(self, names: str) -> None:
        """Start a block of statistics. Kernels that overlapped share one, under all their names."""
        shapes = [self.waiting[name].popleft() for name in names.split() if self.waiting.get(name)]
        self.kernel, self.closed = launch(names.strip(), *(shapes[0] if len(shapes) == 1 else ())), False

    def finish(self, kernel: Observation, file: ToolFile) -> Observation:
        cycles, line = kernel.get("gpu_sim_cycle"), kernel.lines.get("gpu_sim_cycle", 0)
        kernel.add_counts(cycles, kernel.get("gpu_sim_insn"), line, scope="thread")
        kernel.promote("thread_instructions", "gpu_sim_insn")
        file.check(kernel.lines.get("gpu_ipc", 0), "gpu_ipc", kernel.get("gpu_ipc"), kernel.get("ipc"), slack=0.0001)
        self._subtract_earlier(kernel, file)
        if not math.isnan(self.clock):
            kernel.add("time", ratio(cycles, self.clock), line=line)
        kernel.promote("warp_instructions", "gpgpu_n_tot_w_icount")
        return kernel if "gpu_sim_insn" in kernel.values else kernel.fail()

    def _subtract_earlier(self, kernel: Observation, file: ToolFile) -> None:
        """Turn the running totals into the kernel's own counts, which are missing if a kernel before it is."""
        cycles, stated = kernel.get("gpu_sim_cycle"), kernel.get(_TOTAL)
        if stated == cycles:
            self.cycles, self.totals = 0, {}
        is_first = self.cycles == 0
        follows = " " in kernel.key["kernel"] or not abs(stated - self.cycles - cycles) > _LOST_CYCLES * cycles
        if not (follows or is_first):
            file.check(kernel.lines[_TOTAL], _TOTAL, stated, self.cycles + cycles, tolerance=0)
        self.cycles = self.cycles + cycles if math.isnan(stated) else stated
        for name in filter(_RUNNING_TOTAL.fullmatch, kernel.values):
            where = name, self.stream if "_breakdown[" in name else ""
            printed, before = kernel.values[name], self.totals.get(where, 0)
            if printed < before:
                file.warn(f"{name} falls from one kernel to the next, so there it is read as the kernel's own.")
            kernel.values[name] = math.nan if not follows else printed if printed < before else printed - before
            self.totals[where] = printed
        if not follows:
            file.warn("a kernel's statistics are not in the log, so the next one's own cache counts are missing.")
        if not (is_first and follows):
            _restate_averages(kernel)


def _restate_averages(kernel: Observation) -> None:
    """Miss rates follow from the kernel's own counts. The other averages get a name that says what they cover."""
    for name in list(kernel.values):
        if name.endswith("_total_cache_miss_rate"):
            cache = name.removesuffix("miss_rate")
            kernel.values[name] = ratio(kernel.get(f"{cache}misses"), kernel.get(f"{cache}accesses"))
        elif _RUNNING_STATISTIC.fullmatch(name):
            kernel.add(f"{name}_so_far", kernel.values.pop(name), line=kernel.lines.pop(name))


def _read(file: ToolFile) -> Iterator[Observation]:
    log = _GpuLog()
    for kind, line, match in file.scan(**_PATTERNS):
        if kind == "clock" and not math.isnan(log.clock) and (log.kernel or log.waiting):  # another run was appended
            yield from _ending(log, file)
            log = _GpuLog(announces_exit=log.announces_exit)
        if kind != "kernel":
            log.note(kind, line, match)
            continue
        if log.kernel:
            yield log.finish(log.kernel, file)
        log.begin(match[1])
    yield from _ending(log, file)


def _ending(log: _GpuLog, file: ToolFile) -> Iterator[Observation]:
    """A run's last kernel, and those that it never finished."""
    unfinished = [launch(name, *shape) for name, shapes in log.waiting.items() for shape in shapes]
    if log.kernel:
        # A log without the clock line is an extract, which need not reach the end of a block.
        if not (log.closed or log.exited or math.isnan(log.clock)):
            log.kernel.fail()
        if log.problem and (log.at_limit or not unfinished):
            log.kernel.fail(log.problem)
        yield log.finish(log.kernel, file)
    stops_early = not log.kernel or (log.announces_exit and not log.exited and not log.kernel.problem)
    for kernel in unfinished or ([launch(f"after the end of {file.path.name}")] if stops_early else []):
        yield kernel.fail(log.problem or CUT_OFF)


FORMAT = Format(
    name="accelsim",
    description="Accel-Sim and GPGPU-Sim output",
    signature=(
        r"^gpu_sim_cycle = ",
        r"^GPGPU-Sim uArch: clock freqs",
        r"^Accel-Sim \[build",
        r"\* GPGPU-Sim Simulator Version [0-9]",
    ),
    keywords=("gpu_sim_cycle", "GPGPU-Sim", "Accel-Sim"),
    read=_read,
    metrics=("cycles", "time", "instructions", "ipc"),
    select={"launch": "all"},
    data=(r"^gpu_(?:tot_)?(?:sim_cycle|sim_insn|ipc)\b",),
)
