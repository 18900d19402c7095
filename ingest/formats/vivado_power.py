"""What Vivado's ``report_power`` writes."""

import re
from collections.abc import Iterator

from silcorr.correlate.data.metrics import metric_unit
from silcorr.correlate.data.numbers import ungrouped
from silcorr.ingest.formats import Format, Observation, ToolFile, _power
from silcorr.ingest.formats._power import PowerFigures

_PARTS = {"Total On-Chip Power": "total", "Dynamic": "dynamic", "Device Static": "leakage"}
_SUMMARY = re.compile(rf"\s*\| *({'|'.join(_PARTS)}) \((m?W)\) *\| *(<?[0-9.,]+)[^|]*\|")
_COMPONENTS = re.compile(r"\s*\| *On-Chip *\| *Power \((m?W)\)")
_COMPONENT = re.compile(r"\s*\| (\S[^|]*?) *\| *(<?[0-9.,]+) *\|")  # its own parts are indented further
_RESOLUTION = 0.001  # W


def _read(file: ToolFile) -> Iterator[Observation]:
    figures, unit = PowerFigures(), ""
    for line, text in file.lines():
        if stated := _SUMMARY.match(text):
            if _PARTS[stated[1]] in figures.parts:
                yield figures.observation(file, resolution=_RESOLUTION)
                figures = PowerFigures()
            figures.parts[_PARTS[stated[1]]] = _watts(stated[3], stated[2]), line
        elif header := _COMPONENTS.match(text):
            unit = header[1]
        elif unit and (row := _COMPONENT.match(text)):
            if row[1] == "Total":
                unit = ""
            else:
                figures.groups.append((row[1].removesuffix(" Power"), (_watts(row[2], unit), line)))
    yield figures.observation(file, resolution=_RESOLUTION)


def _watts(text: str, unit: str) -> float:
    """Vivado prints what rounds to nothing as ``<0.001``."""
    return 0 if text.startswith("<") else metric_unit("power", unit).to_base(ungrouped(text))


FORMAT = Format(
    name="vivado_power",
    description="Vivado report_power",
    signature=r"\| *Total On-Chip Power \(m?W\)",
    keywords=("On-Chip Power",),
    read=_read,
    metrics=("power",),
    select=_power.SELECT,
)
