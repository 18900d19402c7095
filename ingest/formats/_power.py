"""What the power tools share: a total, its dynamic and leakage parts, and groups that add up to it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Observation

SELECT = {"report": "all"}
"""Appended reports are mostly of other windows or modes, and so are no repeats."""
_PARTS = ("dynamic", "leakage", "internal", "switching", "peak", "glitching", "x_transition")
_GROUPS_ROUND = 0.02  # the share of the total by which the sum of its rounded groups may miss it

Watts = tuple[float, int]
"""A power and its line."""


@dataclass
class PowerFigures:
    """One report's figures, as far as it states them."""

    parts: dict[str, Watts] = field(default_factory=dict)
    """The ``total``, and any of `_PARTS`."""
    groups: list[tuple[str, Watts]] = field(default_factory=list)
    """Those of one name are added."""

    def observation(self, file: ToolFile, *, resolution: float = 0) -> Observation:
        """The report, held to its own sums. `resolution` is the last digit of a tool that prints fixed decimals."""
        report, parts = Observation(series="report"), dict(self.parts)
        parts.setdefault("dynamic", _sum(parts, "internal", "switching"))
        both = _sum(parts, "dynamic", "leakage")
        total, line = parts.setdefault("total", both)
        report.add("power", total, "W", line)
        for name in _PARTS:
            if name in parts and not math.isnan(parts[name][0]):
                report.add(f"{name}_power", parts[name][0], "W", parts[name][1])
        for name, (watts, where) in self.groups:
            report.accumulate(f"group.{plain_name(name)}", watts, "W", where)
        file.check(line, "the total power (W)", total, both[0], slack=resolution)
        if self.groups:
            summed, slack = sum(watts for _, (watts, _) in self.groups), resolution * len(self.groups)
            file.check(line, "the power of all groups (W)", total, summed, slack=slack, tolerance=_GROUPS_ROUND)
        return report if line else report.fail("the report has no total power")


def plain_name(name: str) -> str:
    """A group's name in lower case, with underscores between its words."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def _sum(parts: Mapping[str, Watts], *names: str) -> Watts:
    """With no line if a part is not stated."""
    if not all(parts.get(name, (0, 0))[1] for name in names):
        return math.nan, 0
    return sum(parts[name][0] for name in names), max(parts[name][1] for name in names)
