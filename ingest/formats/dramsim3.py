"""DRAMsim3's ``dramsim3.txt``."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._listing import listing, together

_HEADING = r"^## Statistics of Channel ([0-9]+)( of epoch)?"
_ADDS = re.compile(r"(?!.*epoch)(?:num_|hbm_|average_(?:power|bandwidth))|.*_energy|.*_latency\[")


def _read(file: ToolFile) -> Iterator[Observation]:
    channels: dict[str, Observation] = {}
    channel = None
    for line, text in file.lines():
        if heading := re.match(_HEADING, text):
            if heading[1] in channels and not heading[2]:  # another run was appended
                yield from _run(channels, file)
                channels = {}
            channel = None if heading[2] else channels.setdefault(heading[1], Observation())
        for entry in listing([(line, text)]) if channel else ():
            file.ledger.expect(line)
            if channel and entry.value is not None:
                channel.add(entry.name, entry.value, "mW" if entry.name == "average_power" else "", line)
    yield from _run(channels, file)


def _run(channels: dict[str, Observation], file: ToolFile) -> Iterator[Observation]:
    """DRAMsim3 calls its energies picojoules, but they lack the factor of the clock's period. Its power is right."""
    runs = [together({f"channel{n}": each for n, each in channels.items()}, _ADDS.match, ["num_cycles"])]
    if file.select["channel"] != "total":
        runs = list(channels.values())
        for name, run in channels.items():
            run.parts["channel"] = name
    is_whole = len({"average_power" in channel.values for channel in channels.values()}) == 1
    for run in runs:
        run.promote("cycles", "num_cycles")
        run.promote("power", "average_power")
        yield run if is_whole and "cycles" in run.values else run.fail()


FORMAT = Format(
    name="dramsim3",
    description="DRAMsim3 dramsim3.txt",
    signature=_HEADING,
    keywords=("Statistics of Channel",),
    read=_read,
    metrics=("cycles", "power"),
    select={"channel": "total"},
)
