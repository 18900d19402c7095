"""Numbers as people read them."""

import math
from datetime import datetime

ABSENT = "n/a"
_PREFIXES = {-4: "p", -3: "n", -2: "u", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T", 5: "P"}
_PREFIX_RANGE = {
    "s": (-4, 0),
    "J": (-4, 1),
    "W": (-2, 1),
    **dict.fromkeys(("B", "B/s", "FLOP", "FLOP/s", "OP/s", "Hz"), (0, 5)),
}


def percent(value: float | None, *, signed: bool = False, digits: int = 2) -> str:
    """A percentage, such as ``26.06%`` or ``-24.09%``."""
    return ABSENT if value is None else f"{value:{'+' if signed else ''}z,.{digits}f}%"


def number(value: float | None, digits: int = 4) -> str:
    """A number to a few significant digits. A large one is written out, as counts are."""
    if value is None:
        return ABSENT
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def quantity(value: float | None, unit: str) -> str:
    """A value in base units with a fitting prefix, such as ``4.6 us``. Counts go without their unit."""
    if value is None or unit in ("", "cycles", "instructions"):
        return number(value)
    lowest, highest = _PREFIX_RANGE.get(unit, (0, 0))
    step = min(max(math.floor(math.log10(abs(value)) / 3), lowest), highest) if value and math.isfinite(value) else 0
    return f"{number(value / 1000.0**step)} {_PREFIXES[step]}{unit}"


def counted(count: int, noun: str) -> str:
    """``1 workload`` or ``2,000 workloads``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def moment(when: datetime | None) -> str:
    """A time in UTC, to the minute."""
    return when.strftime("%Y-%m-%d %H:%M") if when else ""
