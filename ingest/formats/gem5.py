"""gem5's ``stats.txt``."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count

import numpy as np

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import is_missing, number
from silcorr.ingest.formats import Format, Observation, ToolFile, ratio
from silcorr.ingest.formats._gem5_columns import split_columns
from silcorr.ingest.formats._gem5_cores import read_cores, reset_tick, select_cores, took_turns
from silcorr.ingest.formats._packed import Packed

_BEGIN = "---------- Begin Simulation Statistics"
_END = "---------- End Simulation Statistics"
_MAX_DUMP = 2**28  # characters
# A program that dumps after its region of interest leaves one more dump at its exit, of almost nothing.
_SMALL_DUMP = 0.1  # of the ticks of the longest dump before it
_UNCOUNTED = 0.05  # the share of instructions, such as no-ops, that simInsts and some cores count differently
_STATISTIC = re.compile(r"^[A-Za-z][\w.:]* +-?[0-9.]+(?: .*)?$", re.MULTILINE)
# Whole numbers that do not count the events since the last reset.
_NOT_A_COUNTER = re.compile(
    r"^(?:host|final|sim_?(?:freq|insts|ops))|clock$|voltage$|::(?:g?mean|stdev|m(?:in|ax)_\w+|bucket_size)$",
    re.IGNORECASE,
)


def _read(file: ToolFile) -> Iterator[Observation]:
    if file.by_interval():
        return _intervals(list(_observations(file)), file)
    return _observations(file) if "dump" in file.options.select else _refusing_small(_observations(file))


def _refusing_small(dumps: Iterable[Observation]) -> Iterator[Observation]:
    """The last dump is the default only where it could be the one that the user means."""
    most, place_of_most = 0.0, 0
    for place, dump in enumerate(dumps, 1):
        ticks = dump.get("simTicks", "sim_ticks")
        if ticks > most:
            most, place_of_most = ticks, place
        elif ticks < _SMALL_DUMP * most and not dump.problem:
            dump.refusal = (
                f"the last dump covers {ticks:,.0f} ticks and dump {place_of_most} covers {most:,.0f}, so the last may "
                f"be only the program's exit. Choose with {flag('--select', f'dump={place_of_most}')} or "
                f"{flag('--select', 'dump=last')}."
            )
        yield dump


def _observations(file: ToolFile) -> Iterator[Observation]:
    for line, text in _dumps(file):
        body, end, below = text.partition(_END)
        dump, totals = _statistics(body, line, file)
        if _STATISTIC.search(below):  # a dump has lost its heading
            lines = enumerate(below.split("\n"), line + body.count("\n"))
            file.ledger.expect(*(stray for stray, words in lines if _STATISTIC.match(words)))
        ticks = next((name for name in ("simTicks", "sim_ticks") if name in dump.values), "")
        dump.add("time", ratio(dump.get(ticks), dump.get("simFreq", "sim_freq")), line=dump.lines.get(ticks, 0))
        if seconds := next((name for name in ("simSeconds", "sim_seconds") if name in dump.values), None):
            file.check(dump.lines[seconds], seconds, dump.values[seconds], dump.get("time"), slack=1e-6)
        if end:
            _add_dram_energy(dump, totals)
            _add_counts(dump, totals, file)
        yield dump if end else dump.fail()


def _dumps(file: ToolFile) -> Iterator[tuple[int, str]]:
    """The text of each dump, from the end of its heading, and the heading's line."""
    start, pieces = 0, list[str]()
    for line, block in file.blocks():
        first, *others = block.split(_BEGIN)
        if pieces:
            pieces.append(first)
        for before, piece in zip((first, *others), others, strict=False):
            if pieces:
                yield start, "".join(pieces)
            line += before.count("\n")
            start, pieces = line, [piece]
        if sum(map(len, pieces)) > _MAX_DUMP:
            raise file.error(start, f"the dump is longer than {_MAX_DUMP:,} characters. Is this gem5's?")
    if pieces:
        yield start, "".join(pieces)


def _statistics(body: str, heading: int, file: ToolFile) -> tuple[Observation, list[str]]:
    """Every statistic as printed, and the names of the cores' cycles, the clocks and the ranks' energies.

    A sweep has millions, so the usual dump is split with vector operations.
    """
    text = body.rstrip()
    if columns := split_columns(text):
        names, values = columns
        places, totals = _layout(names)
        if len(places) == len(values):
            lines = np.arange(heading + 1, heading + 1 + len(values))
            return Observation(series="dump", values=Packed(places, values), lines=Packed(places, lines)), totals
    dump = _line_by_line(text.split("\n")[1:], heading, file)
    return dump, _totals(dump.values)


@lru_cache(maxsize=1)  # the files of a sweep mostly have the same names
def _layout(names: bytes) -> tuple[dict[str, int], list[str]]:
    places = dict(zip(names.decode().split(" ")[:-1], count(), strict=False))
    return places, _totals(places)


def _totals(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.endswith((".numCycles", ".totalEnergy", ".clock"))]


def _line_by_line(lines: Iterable[str], heading: int, file: ToolFile) -> Observation:
    """A dump that has vectors on one line, a name twice, or lines that are no statistics."""
    dump = Observation(series="dump")
    for line, text in enumerate(lines, heading + 1):
        elements = _elements(text)
        if not elements and text.strip():
            file.ledger.expect(line)
        for name, value in elements:
            if name in dump.values:
                dump.add(name, value, line=line)
            else:
                dump.values[name], dump.lines[name] = value, line
    return dump


def _elements(text: str) -> list[tuple[str, float]]:
    """A line's statistic, or the elements of a vector that is printed on one line."""
    words = text.split(maxsplit=2)
    if len(words) < 2:
        return []
    if words[1] != "|":
        value = number(words[1].removesuffix("%"))
        return [] if math.isnan(value) and not is_missing(words[1]) and "inf" not in words[1] else [(words[0], value)]
    return [(f"{words[0]}::{index}", number(cell)) for index, cell in enumerate(re.findall(r"\| *([^\s|#]+)", text))]


def _add_dram_energy(dump: Observation, names: list[str]) -> None:
    if ranks := [name for name in names if name.endswith(".totalEnergy")]:
        dump.add("dram_energy", sum(dump.values[name] for name in ranks) / 1e12, line=dump.lines[ranks[0]])
        dump.details["dram_energy"] = "dram_energy", "J", None


def _add_counts(dump: Observation, names: list[str], file: ToolFile) -> None:
    """The cycles of the core that ran longest with the instructions of all, among the cores that are selected."""
    cores, choice = read_cores(dump, names, file), file.select["core"]
    whole, turns = choice == "longest", took_turns(dump, cores)
    if not (active := [core for core in (cores if whole else select_cores(cores, choice)) if core.cycles > 0]):
        return
    longest = max(active, key=lambda core: core.cycles)
    if turns and whole:
        dump.refusal = (
            f"the CPUs {listed(turns)} took turns, as after a fast-forward, and the dump counts them all. "
            f"Choose the detailed one, as with {flag('--select', f'core={turns[0]}')}."
        )
    elif turns:
        dump.values["time"] = ratio(longest.ticks, dump.get("simFreq", "sim_freq"))
    elif len(active) > 1:
        file.warn(
            "several cores ran, so cycles is the longest count and instructions is their sum. "
            f"Choose one with {flag('--select', f'core={active[0].name}')}."
        )
    committed = sum(core.instructions for core in active)
    instructions = _instructions(dump, committed, file) if whole else committed
    dump.add_counts(longest.cycles, instructions, dump.lines[f"{longest.name}.numCycles"])


def _instructions(dump: Observation, committed: float, file: ToolFile) -> float:
    """simInsts, unless it outlived a reset of the statistics, which the cores' own counts never do."""
    total = dump.get("simInsts", "sim_insts")
    if reset_tick(dump) == 0:
        line = dump.lines.get("simInsts") or dump.lines.get("sim_insts", 0)
        file.check(line, "the instructions of all cores", total, committed, tolerance=_UNCOUNTED)
    return committed if math.isnan(total) or (reset_tick(dump) > 0 and not total <= committed) else total


def _intervals(dumps: list[Observation], file: ToolFile) -> Iterator[Observation]:
    """What happened between each dump and the one before, whether or not the statistics were reset there."""
    if any(math.isnan(reset_tick(dump)) and not dump.problem for dump in dumps):
        raise file.error(None, f"a dump has no finalTick to tell resets by. Use {flag('--select', 'dump=all')}.")
    nothing, dumps = Observation(), [replace(dump, values=dict(dump.values), lines=dict(dump.lines)) for dump in dumps]
    pairs = zip([nothing, *dumps], dumps, strict=False)
    steps = [(before if reset_tick(before) == reset_tick(dump) else nothing, dump) for before, dump in pairs]
    others = {
        name
        for before, dump in steps
        for name, value in dump.values.items()
        if not value.is_integer() or value < before.values.get(name, 0)
    }
    others |= set(filter(_NOT_A_COUNTER.search, {name for dump in dumps for name in dump.values}))
    others = (others | {"ipc"}) - {"time", "cycles", "instructions", "dram_energy"}
    for index, (before, dump) in enumerate(steps, 1):
        values = {name: value - before.values.get(name, 0) for name, value in dump.values.items() if name not in others}
        interval = replace(dump, key={"interval": str(index)}, values=values, lines={n: dump.lines[n] for n in values})
        interval.add_ipc()
        yield interval


FORMAT = Format(
    name="gem5",
    description="gem5 stats.txt",
    signature=f"^{_BEGIN}",
    keywords=("Begin Simulation",),
    read=_read,
    metrics=("time", "cycles", "instructions", "ipc"),
    select={"dump": "last", "core": "longest", "interval": "total"},
)
