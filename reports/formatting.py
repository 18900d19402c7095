"""Values as cells, which read well in a table or a sentence and keep their number."""

import math
import re
from datetime import datetime

from silcorr.reports.document import Cell, Paragraph

ABSENT = "n/a"
_PREFIXES = {-4: "p", -3: "n", -2: "u", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T", 5: "P"}
_PREFIX_RANGE = {
    "s": (-4, 0),
    "J": (-4, 1),
    "W": (-2, 1),
    **dict.fromkeys(("B", "B/s", "FLOP", "FLOP/s", "OP/s", "Hz"), (0, 5)),
}


def formatted(value: float | None, spec: str, unit: str = "") -> Cell:
    """A number in one of Python's formats, such as ``+z,.2f``, with its unit straight after it."""
    return Cell(ABSENT if value is None else f"{value:{spec}}{unit}", value, unit, spec)


def whole(count: int) -> Cell:
    """A count, such as ``2,000``."""
    return formatted(count, ",.0f")


def out_of(count: int, total: int) -> Cell:
    """A count of a larger one, such as ``3 of 9``."""
    return Cell(f"{count:,} of {total:,}", count, f"of {total:,}")


def percent(value: float | None, *, signed: bool = False, digits: int = 2) -> Cell:
    """A percentage, such as ``26.06%`` or ``-24.09%``."""
    return formatted(value, f"{'+' if signed else ''}z,.{digits}f", "%")


def number(value: float | None, digits: int = 4) -> Cell:
    """A number to a few significant digits. A large one is written out, as counts are."""
    return formatted(value, ",.0f" if 10 ** (digits - 1) <= abs(value or 0) < 1e15 else f".{digits}g")


def quantity(value: float | None, unit: str) -> Cell:
    """A value in base units with a fitting prefix, such as ``4.6 us``. Counts go without their unit."""
    if value is None or unit in ("", "cycles", "instructions"):
        return number(value)
    lowest, highest = _PREFIX_RANGE.get(unit, (0, 0))
    step = min(max(math.floor(math.log10(abs(value)) / 3), lowest), highest) if value and math.isfinite(value) else 0
    return Cell(f"{number(value / 1000.0**step)} {_PREFIXES[step]}{unit}", value, unit)


def rounded(formula: str) -> str:
    """A formula with its coefficients to four significant digits. Names, text and thresholds stay as they are."""
    quoted, coefficient = (
        "'[^']*'|\"[^\"]*\"",
        r"(?:^|(?<=^-)|(?<=[-+(] )|(?<=\()|(?<=, ))(\d[\d.]*(?:e[-+]\d+)?)(?= [-+*] |\)|$)",
    )
    return re.sub(f"{quoted}|{coefficient}", lambda m: f"{float(m[1]):.4g}" if len(m[1] or "") > 5 else m[0], formula)


def counted(count: int, noun: str) -> str:
    """``1 workload`` or ``2,000 workloads``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def more_in_json(count: int, noun: str | None = None) -> list[Paragraph]:
    """The note below a table that leaves out so many rows, if it leaves out any."""
    text = f"The JSON has {counted(count, f'more {noun}')}." if noun else f"And {count:,} more, which the JSON lists."
    return [Paragraph(text, note=True)] if count > 0 else []


def moment(when: datetime | None) -> Cell:
    """A time in UTC, to the minute."""
    return Cell(when.strftime("%Y-%m-%d %H:%M") if when else "", when)


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)
