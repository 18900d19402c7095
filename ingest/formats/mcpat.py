"""McPAT's report. Only the block of the whole processor is read."""

from collections.abc import Sequence
from itertools import groupby

from silcorr.ingest.formats import Format, Observation, ToolFile, _power
from silcorr.ingest.formats._listing import Listed, listing
from silcorr.ingest.formats._power import PowerFigures

_PARTS = {"Runtime Dynamic": "dynamic", "Total Leakage": "leakage"}
_OF_A_GROUP = ("Runtime Dynamic", "Subthreshold Leakage", "Gate Leakage")
# The peak is what the design could draw, whatever the workload.
_OTHERS = {"Peak Power": "peak_power", "Peak Dynamic": "peak_dynamic_power", "Area": "area"}


def _read(file: ToolFile) -> list[Observation]:
    lines = ((line, text) for line, text in file.lines() if "Device Type" not in text)  # which would head a group
    blocks = groupby((entry for entry in listing(lines) if entry.headings), lambda entry: entry.headings[0])
    reports = [_report(list(block), file) for heading, block in blocks if heading.partition("#")[0] == "Processor"]
    return reports or [Observation().fail()]


def _report(entries: Sequence[Listed], file: ToolFile) -> Observation:
    figures = PowerFigures()
    for entry in entries:
        if len(entry.headings) == 2 and entry.name in _OF_A_GROUP and entry.value is not None:
            figures.groups.append((entry.headings[1].removeprefix("Total "), (entry.value, entry.line)))
    own = {entry.name: entry for entry in entries if len(entry.headings) == 1 and entry.value is not None}
    figures.parts = {part: (own[name].value or 0, own[name].line) for name, part in _PARTS.items() if name in own}
    report = figures.observation(file)
    for name in filter(own.__contains__, _OTHERS):
        report.add(_OTHERS[name], own[name].value or 0, "mm^2" if name == "Area" else "W", own[name].line)
    return report


FORMAT = Format(
    name="mcpat",
    description="McPAT report",
    signature=(r"^Processor: *\n\s+Area = ", r"^McPAT \(version"),
    keywords=("Peak Power", "McPAT"),
    read=_read,
    metrics=("power",),
    select=_power.SELECT,
)
