"""The power reports of PrimeTime, Design Compiler, IC Compiler, Genus, Innovus and OpenSTA.

Each has a summary, a table of groups or of the hierarchy, or both. A number's unit stands beside it, below it in the
row of totals, in the table's header, or in a line above.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from silcorr.correlate.data.numbers import is_missing, number, ungrouped
from silcorr.correlate.data.units import find_unit
from silcorr.ingest.formats import Format, Observation, ToolFile, _power
from silcorr.ingest.formats._power import PowerFigures, Watts, plain_name

_WATTS = r"[afpnuµμmk]?W(?:atts)?\b"
_SYNOPSYS = r"^ *Report *: .{0,30}[Pp]ower"
_TITLE = re.compile(rf"{_SYNOPSYS}|\s*Instance: /|\*\s+Design *: ")
_CORNER = re.compile(r"=+ (\S+) Corner =|\s*(?:Corner|Scenario(?:\(s\))?|\*\s+Power View) *: *(\S+)")
_UNITS = re.compile(rf"\W*(?:(Dynamic |Leakage )?Power Units?\s*[=:]|-unit )\s*(?:([0-9.]*) ?({_WATTS})|Unitless)")
_SUMMARY = re.compile(
    r"\s*(?:(?:Cell|Net|Total)(?: (Internal|Switching|Dynamic|Leakage))?|(Peak|Glitching|X Transition)) Power"
    rf"\s*[=:]\s*([-+0-9.,eE]+|N/A)(?:\s*({_WATTS}))?"
)
_COLUMN = re.compile(r"\b(?:Int(?:ernal)?|Switch(?:ing)?|Leak(?:age)?|Dynamic|Total|Net|Peak|Glitch|X-tran)\b")
_HEADER = rf"^[A-Za-z \t]{{0,80}}(?:(?:{_COLUMN.pattern})(?: Power)?[ \t]+){{2}}{_COLUMN.pattern}[^=:0-9\n]*$"
_LABEL = re.compile(r"\s*(?:(?P<groups>(?:Power )?Group|Category)|Hierarchy|Instance)\b")
_FULL_NAMES = {
    "int": "internal",
    "switch": "switching",
    "leak": "leakage",
    "glitch": "glitching",
    "x-tran": "x_transition",
}
# The tools divide the cells differently, so their groups are joined into five that mean the same in all.
_GROUPS = {
    **dict.fromkeys(("clock_network", "clock_combinational", "clock_sequential"), "clock"),
    **dict.fromkeys(("register", "latch"), "sequential"),
    **dict.fromkeys(("logic", "pm"), "combinational"),
    **dict.fromkeys(("memory", "black_box", "bbox"), "macro"),
    **dict.fromkeys(("io_pad", "pad"), "io"),
}


@dataclass
class _PowerRow:
    line: int
    label: str
    """With its indentation."""
    cells: dict[str, tuple[str, str]]
    """Each column's number, and the unit beside it."""
    is_extra: bool
    """Whether it is a group that the user defined, which overlaps the others."""


@dataclass
class _PowerTable:
    """The lines from a header to the row of totals."""

    columns: list[str]
    kind: str = ""
    """``groups`` or ``hierarchy``. Any other table, such as one of rails or clocks, repeats those."""
    unit: str = ""
    rows: list[_PowerRow] = field(default_factory=list)
    total: _PowerRow | None = None
    wrapped: str = ""
    """A long name, whose numbers follow on the next line."""

    def note_header(self, text: str) -> None:
        if label := _LABEL.match(text):
            self.kind = "groups" if label["groups"] else "hierarchy"
        if unit := re.search(rf"\(({_WATTS})\)", text):
            self.unit = unit[1]
        if " Cells " in text:
            self.columns.insert(0, "cells")

    def note(self, line: int, text: str, file: ToolFile) -> None:
        words = re.sub(rf"(?<=[0-9]) ({_WATTS})", r"@\1", text).split()
        cells = [word.partition("@")[::2] for word in words]
        first = next((place for place, (cell, _) in enumerate(cells) if _is_cell(cell)), len(cells))
        if len(cells) - first < len(self.columns):
            self.wrapped = text
            if self.kind == "groups" and first < len(cells):
                file.ledger.expect(line)
            elif not self.rows:
                self.note_header(text)
            return
        label = text[: len(text) - len(text.lstrip())] + " ".join(words[:first]) if first else self.wrapped
        is_extra = any(word.isalpha() and "u" in word for word in words[first:])
        row = _PowerRow(line, label, dict(zip(self.columns, cells[first:], strict=False)), is_extra)
        if self.kind == "groups" and label.strip() in ("Total", "Subtotal"):
            self.total = row
        elif label.strip():
            self.rows.append(row)


@dataclass
class _PowerReport:
    """What has been read of one report."""

    sizes: dict[str, float] = field(default_factory=dict)
    """The stated units of ``dynamic`` and of ``leakage`` power, in watts."""
    corner: str = ""
    summary: dict[str, tuple[str, str, int]] = field(default_factory=dict)
    tables: list[_PowerTable] = field(default_factory=list)

    def table(self, kind: str) -> _PowerTable | None:
        return next((table for table in self.tables if table.kind == kind and table.rows), None)

    def watts(self, part: str, text: str, unit: str) -> float:
        value, known = ungrouped(text), find_unit(unit)
        size = known.factor if known else self.sizes.get("leakage" if part == "leakage" else "dynamic", math.nan)
        return value and float(f"{value * size:.15g}")

    def cell(self, table: _PowerTable, row: _PowerRow, part: str) -> Watts:
        text, unit = row.cells.get(part, ("", ""))
        below = table.total.cells.get(part, ("", ""))[1] if table.total else ""
        return self.watts(part, text, unit or below or table.unit), row.line

    def observations(self, file: ToolFile) -> Iterator[Observation]:
        groups, hierarchy, figures = self.table("groups"), self.table("hierarchy"), PowerFigures()
        for table, row in ((hierarchy, hierarchy and hierarchy.rows[0]), (groups, groups and groups.total)):
            if table and row and not (table is hierarchy and self.summary):
                figures.parts |= {part: self.cell(table, row, part) for part in table.columns}
        figures.parts |= {
            part: (self.watts(part, text, unit), line) for part, (text, unit, line) in self.summary.items()
        }
        if not (figures.parts or groups):
            return
        if math.isnan(figures.parts.get("leakage", (0, 0))[0]) and "total" in figures.parts:
            figures.parts["total"] = math.nan, figures.parts["total"][1]
        for row in groups.rows if groups else ():
            if groups and not row.is_extra:
                name = plain_name(row.label)
                figures.groups.append((_GROUPS.get(name, name), self.cell(groups, row, "total")))
        report = figures.observation(file)
        report.merged += [groups.total.line] if groups and groups.total else []
        if math.isnan(report.get("power")) and not report.problem:
            file.warn("power is missing, since the report gives no number or no unit for a part of it.")
        for name, (watts, line) in self._details(groups, hierarchy):
            report.add(name, watts, "W", line)
        report.variant |= {"corner": self.corner} if self.corner else {}
        yield report

    def _details(self, groups: _PowerTable | None, hierarchy: _PowerTable | None) -> Iterator[tuple[str, Watts]]:
        """The user's own groups, and the blocks directly below the top of the hierarchy."""
        if groups:
            extras = (row for row in groups.rows if row.is_extra)
            yield from ((f"user_group.{row.label.strip()}", self.cell(groups, row, "total")) for row in extras)
        if hierarchy and not self.summary:
            depths = [len(row.label) - len(row.label.lstrip()) for row in hierarchy.rows]
            for row, depth in zip(hierarchy.rows, depths, strict=True):
                if depth > depths[0] and depth == depths[1]:
                    yield f"block.{row.label.split()[0]}", self.cell(hierarchy, row, "total")


def _is_cell(word: str) -> bool:
    return not math.isnan(number(word, None)) or (word != "-" and is_missing(word))


def _columns(header: str) -> list[str]:
    """Older versions of Genus call a net's power ``Net``, and the dynamic power ``Switching``."""
    names = [_FULL_NAMES.get(name, name) for name in map(str.lower, _COLUMN.findall(header))]
    older = {"net": "switching", "switching": "dynamic"} if "net" in names else {}
    # A second ``Peak`` is the peak's time.
    return ["" if name in names[:place] else older.get(name, name) for place, name in enumerate(names)]


def _reports(file: ToolFile) -> Iterator[_PowerReport]:
    report, table, corner = _PowerReport(), None, ""
    for line, text in file.lines():
        if _TITLE.match(text):
            yield report
            # PrimeTime states its unit only when it is asked to be verbose, or for another than the watt.
            sizes = {"dynamic": 1.0, "leakage": 1.0} if re.search("(Averaged|Based) Power", text) else {}
            report, table = _PowerReport(sizes), None
        elif named := _CORNER.match(text):
            corner = named[1] or named[2]
        elif units := _UNITS.match(text):
            unit = find_unit(units[3] or "")
            size = number(units[2] or "1") * unit.factor if unit else math.nan
            report.sizes |= dict.fromkeys([units[1].strip().lower()] if units[1] else ["dynamic", "leakage"], size)
        elif stated := _SUMMARY.match(text):
            part = plain_name(stated[1] or stated[2] or "total")
            if part in report.summary:  # a summary without a title was appended
                yield report
                report = _PowerReport(dict(report.sizes))
            report.summary[part], table = (stated[3], stated[4] or "", line), None
            report.corner = corner
        elif re.match(_HEADER, text):
            table = _PowerTable(_columns(text))
            table.note_header(text)
            if table.kind == "groups" and report.table("groups"):  # OpenSTA's tables have no title
                yield report
                report = _PowerReport(dict(report.sizes))
            report.tables.append(table)
            report.corner = report.corner or corner
        elif table and not table.total and text.strip("-= \t"):
            table.note(line, text, file)
    yield report


def _read(file: ToolFile) -> list[Observation]:
    found = [observation for report in _reports(file) for observation in report.observations(file)]
    return found or [Observation().fail("the report has no total power")]


FORMAT = Format(
    name="power_report",
    description="Power reports of PrimeTime, Design Compiler, Genus, Innovus and OpenSTA",
    signature=(
        _SYNOPSYS,
        r"^\s*Total Internal Power:",
        r"^ *(?:Group|Category) +(?:Internal +Switching +Leakage|Leakage +Internal +Switching) +Total",
        r"^ *Instance +Cells +Power\([a-z]?W\)",
    ),
    keywords=("Power", "power"),
    read=_read,
    metrics=("power",),
    select=_power.SELECT,
    data=(r"(?i)^ *(?:clock_network|register|sequential|combinational|logic|subtotal) +[0-9]",),
)
