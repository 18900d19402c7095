"""Numbers as tools print them under any locale."""

import math
import re

_GROUPING = "' \u00a0\u202f\u2019"
_PLAIN = {
    "point": str.maketrans("", "", "," + _GROUPING),
    "comma": str.maketrans(",", ".", "." + _GROUPING),
}
_MISGROUPED = {"point": re.compile(r",(?![0-9]{3}\b|[0-9]{2},)"), "comma": re.compile(r"\.(?![0-9]{3}\b)")}


def number(text: str, decimal: str = "point") -> float:
    """The number, or NaN for what is none, such as ``<not counted>``, or 2.50 with a decimal comma."""
    if _MISGROUPED[decimal].search(text):
        return math.nan
    try:
        return float(text.translate(_PLAIN[decimal]))
    except ValueError:
        return math.nan


def integer(text: str) -> int | None:
    """A whole number exactly, as timestamps need."""
    return int(text) if re.fullmatch(r"[0-9]{1,20}", text) else None
