"""The tables that ``likwid-perfctr`` prints, with bars or as CSV."""

import math
import re
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._rows import unit_of
from silcorr.ingest.rows import split_cells

_HEADER = r"^(?: *\| *)?(?:Event *[|,] *Counter|Metric|Region Info) *[|,] *(?:Core|HWThread) [0-9]+ *(?:[|,]|$)"
_GROUP = re.compile(r"(?:TABLE,)?(?:Region:? (?P<region>.+?), ?)?Group [0-9]+(?:: | (?:Raw|Metric),)(?P<group>[^,]*)")
_THREAD = re.compile(r"(?:Core|HWThread) ([0-9]+)")
_CYCLES = ("CPU_CLK_UNHALTED_CORE", "CPU_CLOCKS_UNHALTED", "ACTUAL_CPU_CLOCK", "CPU_CYCLES", "PM_RUN_CYC")
_INSTRUCTIONS = ("INSTR_RETIRED_ANY", "RETIRED_INSTRUCTIONS", "INST_RETIRED", "PM_RUN_INST_CMPL")
_FOUR_DECIMALS = 1e-4


class _EventGroup:
    """The tables of one group of events, over the whole program or one marked region."""

    def __init__(self, region: str | None = None, group: str = "") -> None:
        self.region, self.group = region, group
        self.threads: dict[str, Observation] = {}
        self.tables: set[str] = set()

    def add_row(self, line: int, row: dict[str, str], file: ToolFile) -> None:
        name = next(iter(row.values()))
        for column, cell in row.items():
            if thread := _THREAD.fullmatch(column):
                run = self.threads.setdefault(thread[1], Observation(self.region, parts={"core": thread[1]}))
                value = math.nan if cell == "inf" else file.number(line, cell)
                if "Counter" in row and not cell.startswith("-"):  # an event is listed for each box that counts it
                    run.accumulate(name, value, line=line)
                else:
                    run.add(name, value, unit_of(name), line)

    def observations(self) -> Iterator[Observation]:
        for run in self.threads.values():
            run.variant |= {"group": self.group} if self.group else {}
            # A region's time has six decimals. The metric has four, or an exponent where those would show nothing.
            times = ["RDTSC Runtime [s]", "Runtime (RDTSC) [s]"]
            run.promote("time", *(times[::-1] if run.get(*times) < _FOUR_DECIMALS else times))
            run.promote("cycles", *_CYCLES)
            run.promote("instructions", *_INSTRUCTIONS)
            run.add_ipc()
            # One thread of each socket reads the socket's energy, and the others show zero.
            for metric, counter in (("energy", "Energy [J]"), ("power", "Power [W]")):
                run.promote(metric, *([counter] if run.get(counter) > 0 else []))
            yield run


def _read(file: ToolFile) -> Iterator[Observation]:
    measurement, header, separator = _EventGroup(), list[str](), "|"
    for line, text in file.lines():
        if (group := _GROUP.match(text)) and group.groups() != (measurement.region, measurement.group):
            yield from measurement.observations()
            measurement, header = _EventGroup(*group.groups()), []
        elif re.match(_HEADER, text):
            separator = "|" if "|" in text else ","
            header = split_cells(text.strip("|, "), separator)
            if header[0] in measurement.tables:  # another run was appended
                yield from measurement.observations()
                measurement = _EventGroup(measurement.region, measurement.group)
            measurement.tables.add(header[0])
        elif header and separator in text and not text.startswith(("TABLE,", "STRUCT,")):
            cells = split_cells(text.strip("|, "), separator)
            if "Sum" in cells:  # a table of the threads' sums and means follows, which holds nothing new
                header = []
            elif len(cells) == len(header):
                measurement.add_row(line, dict(zip(header, cells, strict=True)), file)
            else:
                file.ledger.expect(line)
        elif text.strip("+- "):
            header = []
    yield from measurement.observations() if measurement.threads else [Observation().fail()]


FORMAT = Format(
    name="likwid",
    description="likwid-perfctr tables",
    signature=_HEADER,
    keywords=("Core ", "HWThread "),
    read=_read,
    metrics=("time", "cycles", "instructions", "ipc", "energy", "power"),
    select={"core": "all"},
)
