"""gem5's O3PipeView and Exec traces. Their stamps are ticks."""

import configparser
import heapq
import re
from collections.abc import Iterator
from pathlib import Path

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.text import read_lines
from silcorr.ingest.traces.batches import Retired, Retirements, TraceFormat, batched, joined, warn_unread

TICKS_PER_SECOND = 1e12
_IN_FLIGHT = 50_000
"""O3PipeView's records are out of order by no more than the instructions in flight, which are far fewer than this."""
_FETCH = r"O3PipeView:fetch:[0-9]+:0x([0-9a-f]+):([0-9]+):([0-9]+):(.*?)(?::[A-Z]\w+)?$"
_RETIRE = r"O3PipeView:retire:([0-9]+)"
_EXEC_START = r"^ *([0-9]+): ([\w.]+):? +(?:A[0-9]+ )?(T[0-9]+) : "
_EXEC = re.compile(
    _EXEC_START + r"0x([0-9a-f]+) *(?:@(\S+?)(?:\+[0-9]+)?)?(?:\. *([0-9]+))? +: +(.*?) *(?:: +\w+ +:.*)?$"
)


def _read_pipeline(file: ToolFile) -> Iterator[Retirements]:
    return batched(joined((each for _, each in _in_sequence(file)), _is_sequel))


def _in_sequence(file: ToolFile) -> Iterator[tuple[int, Retired]]:
    waiting: list[tuple[int, Retired]] = []
    fetch = None
    for kind, line, match in file.scan(fetch=_FETCH, retire=_RETIRE):
        if kind == "retire" and fetch and int(match[1]):  # a squashed instruction retires at tick 0
            pc, micro_pc, sequence, text = fetch.groups()
            heapq.heappush(waiting, (int(sequence), Retired(line, int(match[1]), pc, text, is_sequel=micro_pc != "0")))
            if len(waiting) > _IN_FLIGHT:
                yield heapq.heappop(waiting)
        fetch = match if kind == "fetch" else None
    yield from sorted(waiting)


def _read_exec(file: ToolFile) -> Iterator[Retirements]:
    return batched(joined(_executed(file), _is_sequel))


def _executed(file: ToolFile) -> Iterator[Retired]:
    """A macro-op's line, where there is one, comes before that of its first micro-op."""
    after_macro: dict[str, bool] = {}
    unread = []
    for _, line, found in file.scan(executed=_EXEC_START + ".*"):
        if match := _EXEC.match(found[0]):
            tick, cpu, thread, pc, function, micro_pc, text = match.groups("")
            core = f"{cpu}.{thread}"
            continues = bool(micro_pc) and (int(micro_pc) > 0 or after_macro.get(core, False))
            after_macro[core] = not micro_pc
            yield Retired(line, int(tick), pc, text, function=function, core=core, is_sequel=continues)
        elif found[0].partition(" : ")[2].startswith("@"):
            problem = "this names a symbol and no address. Run gem5 with --debug-flags=Exec,-ExecSymbol."
            raise file.error(line, problem)
        else:
            unread.append(line)
    warn_unread(file, unread)


def _is_sequel(_: Retired, each: Retired) -> bool:
    return each.is_sequel


def configured_period(trace: Path) -> int | None:
    """The ticks of a cycle, if gem5's config.ini lies beside the trace and all its processors have one clock."""
    path = trace.with_name("config.ini")
    if not path.is_file():
        return None
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_file(read_lines(path))
        domains = {section["clk_domain"] for section in config.values() if "numThreads" in section}
        periods = {config.getint(domain, "clock") for domain in domains}
    except (configparser.Error, KeyError, ValueError):
        return None
    return periods.pop() if len(periods) == 1 else None


PIPELINE = TraceFormat(name="O3PipeView", signature=r"O3PipeView:fetch:[0-9]", read=_read_pipeline, counts_ticks=True)
EXEC = TraceFormat(name="Exec", signature=_EXEC_START + "(?:0x|@)", read=_read_exec, counts_ticks=True)
