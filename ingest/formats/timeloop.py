"""Timeloop's ``*.stats.txt``."""

import math
import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import number
from silcorr.ingest.formats import Format, Observation, ToolFile

_FIGURE = re.compile(r"\s*([^:=\s](?:[^:=]|<==>){0,200})[:=] *([-+.,0-9e]+|-?nan|inf) ?(%|[munpf]?J|mm\^2)?\s*")
_THREE_DIGITS = 1e-6  # J
_BREAKDOWN = re.compile(r"([pf]J)/(\S+)\s*")


def _read(file: ToolFile) -> Iterator[Observation]:
    # Each level has lines named like the totals, so only the summary is read.
    summary: Observation | None = None
    breakdown = None
    for line, text in file.lines():
        if text.startswith(("Summary Stats", "Buffer and Arithmetic Levels")):
            if summary:
                yield _finish(summary, file)
            summary, breakdown = Observation() if text.startswith("Summary") else None, None
        elif summary and (heading := _BREAKDOWN.fullmatch(text)):
            breakdown = heading
        elif summary and text.strip("- "):
            file.ledger.expect(line)
            if not (figure := _FIGURE.fullmatch(text)):
                continue
            name, value, unit = figure[1].strip(), number(figure[2]), figure[3] or ""
            if breakdown and text[0].isspace():
                summary.add(f"{name} per {breakdown[2]}", value, breakdown[1], line)
            elif name == "Utilization":
                summary.add(name, value if unit else 100 * value, "%", line)
            elif name != "Energy" or unit:
                summary.add(name, value, unit, line)
    yield _finish(summary or Observation(), file)


def _finish(summary: Observation, file: ToolFile) -> Observation:
    if "energy" not in summary.values or "cycles" not in summary.values:
        return summary.fail()
    if summary.values["energy"] < _THREE_DIGITS:
        file.warn("Timeloop prints energy to 0.01 uJ, which leaves fewer than three digits here.")
        summary.values["energy"] = summary.values["energy"] or math.nan
    return summary


FORMAT = Format(
    name="timeloop",
    description="Timeloop *.stats.txt",
    signature=(r"^Buffer and Arithmetic Levels *\n+-----", r"^Summary Stats *\n+-+\s+(?:GFLOPs.*\s+)?Utilization:"),
    keywords=("Arithmetic Levels", "Summary Stats"),
    read=_read,
    metrics=("cycles", "energy"),
)
