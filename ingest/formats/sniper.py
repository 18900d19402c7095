"""Sniper's ``sim.out``: nested names, and a column for each core."""

import re
from collections.abc import Iterator
from dataclasses import replace

from silcorr.ingest.formats import Format, Observation, ToolFile, ratio
from silcorr.ingest.formats._listing import listing, together

_HEADER = r"^ *\| Core 0\b[ |Core0-9]*$"
_ADDS = re.compile(r"instructions$|.*\.num ")
_Lines = list[tuple[int, list[str]]]


def _read(file: ToolFile) -> Iterator[Observation]:
    tables: list[_Lines] = []
    for line, text in file.lines():
        if re.match(_HEADER, text):
            tables.append([])
        if tables and "|" in text:
            tables[-1].append((line, text.split("|")))
    for (_, header), *rows in tables:
        cores = {name.split()[-1]: _core(rows, place, file) for place, name in enumerate(header) if name.strip()}
        if file.select["core"] == "longest":
            runs = [together({f"core{n}": core for n, core in cores.items()}, _ADDS.match, ["cycles", "Time (ns)"])]
        else:
            runs = [replace(core, parts={"core": name}) for name, core in cores.items()]
        for run in runs:
            run.promote("time", "Time (ns)")
            run.add("ipc", ratio(run.get("instructions"), run.get("cycles")), line=run.lines.get("cycles", 0))
            yield run if "time" in run.values and all(len(cells) == len(header) for _, cells in rows) else run.fail()


def _core(rows: _Lines, place: int, file: ToolFile) -> Observation:
    core = Observation()
    for entry in listing((line, f"{cells[0].rstrip()}: {''.join(cells[place : place + 1])}") for line, cells in rows):
        if entry.value is None and entry.text.strip("%") != "inf":
            file.ledger.leave(entry.line, "in whole or in part, as a cell is no number")
        elif entry.value is not None and entry.path != "IPC":  # which is rounded
            core.add(entry.path, entry.value, entry.unit, entry.line)
    return core


FORMAT = Format(
    name="sniper",
    description="Sniper sim.out",
    signature=rf"{_HEADER}\s+Instructions +\|",
    keywords=("| Core 0",),
    read=_read,
    metrics=("time", "cycles", "instructions", "ipc"),
    select={"core": "longest"},
)
