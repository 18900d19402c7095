"""The statistics that Ramulator 2 prints at the end of a run."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._listing import listing

_TOP = re.compile(r"(?i)(frontend|memory_?system)(?:#([0-9]+))?")  # a second use is of an appended run
_CYCLES = re.compile(r".*\.memory_system_cycles|(?i:.*controller[^.]*\.cycles)")  # in older and in newer versions


def _read(file: ToolFile) -> Iterator[Observation]:
    runs: dict[str | None, Observation] = {}
    for entry in listing(file.lines()):
        if entry.headings and entry.value is not None and (top := _TOP.fullmatch(entry.headings[0])):
            run = runs.setdefault(top[2], Observation())
            name, uses = ".".join((top[1], *entry.headings[1:], entry.name)), 1
            while (numbered := name if uses == 1 else f"{name}#{uses}") in run.values:  # a list of channels
                uses += 1
            run.add(numbered, entry.value, line=entry.line)
    for run in runs.values() or [Observation()]:
        run.promote("cycles", *filter(_CYCLES.fullmatch, run.values))
        yield run if "cycles" in run.values else run.fail("it has no count of the memory's cycles")


FORMAT = Format(
    name="ramulator2",
    description="Ramulator 2 output",
    signature=r"^ +(?:memory_system_cycles|total_num_read_requests): *[0-9]",
    keywords=("memory_system_cycles", "total_num_read_requests"),
    read=_read,
    metrics=("cycles",),
)
