"""What charts are made of: two axes and some marks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from silcorr.reports.document import Cell

BLUE, ORANGE, GREEN, RED, GREY = "#2563a8", "#d9730d", "#2b8a57", "#c2412d", "#6b7686"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#7a4fb3", "#0e8a9a", "#b0448c", "#8a6d1d", GREY)

Mark = dict[str, Any]
"""One of Plotly's traces. Under ``leads`` it may have a cell for each point: a click opens the cell's subject."""
Values = Sequence[float | datetime | str | None]

_COUNTED = ("", "%", "cycles", "instructions")
_TICKS = 10  # the most that Plotly puts on an axis
_LONGEST_LABEL = 24
_MOST_LABELS = {"x": 16, "y": 60}  # up to so many names all have a label, however narrow the chart is
_SMALLEST_PLAIN = 1e-3  # an axis of smaller numbers has exponents


@dataclass(frozen=True)
class Axis:
    """An axis. Its kind and its ticks follow from the values that are drawn on it."""

    title: str = ""
    unit: str = ""
    log: bool = False
    zero: bool = False
    """Whether it must reach zero."""
    ends: tuple[float, float] | None = None
    names: Sequence[str] = ()
    """The order of text, from the left or the top, if not that in which it is drawn."""


@dataclass(frozen=True)
class Chart:
    """Marks on two axes, the first at the back. It narrows to fit a phone or a sheet of paper."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    width: int = 520
    height: int = 340
    x_rules: Values = ()
    """Where dashed lines cross the x axis; `y_rules` is the same for the y axis."""
    y_rules: Values = ()
    drag: Cell | None = None
    """For predicted (y) against measured (x): the pairs that a box dragged over the chart narrows down."""

    def figure(self) -> dict[str, Any]:
        """The marks and the layout as Plotly takes them, with all text still plain."""
        dashed = {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}, "layer": "below"}
        rules = [dashed | {"x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1} for at in self.x_rules]
        rules += [dashed | {"y0": at, "y1": at, "xref": "paper", "x0": 0, "x1": 1} for at in self.y_rules]
        axes = {f"{side}axis": self._axis(side, axis) for side, axis in (("x", self.x), ("y", self.y))}
        marks = [{name: value for name, value in mark.items() if name != "leads"} for mark in self.marks]
        return {"data": marks, "layout": {"height": self.height, "shapes": rules, **axes}}

    def _axis(self, side: str, axis: Axis) -> dict[str, Any]:
        values = list(dict.fromkeys(value for mark in self.marks for value in mark[side] if value is not None))
        title = axis.title if axis.unit in ("", *axis.title.split()) else f"{axis.title} ({axis.unit})"
        if values and isinstance(values[0], str):
            return {
                "title": {"text": title},
                **_names(axis.names or values, _MOST_LABELS[side]),
                "autorange": "reversed" if side == "y" else True,
            }
        if values and isinstance(values[0], datetime):
            margin = max((max(values) - min(values)) / 25, timedelta(seconds=3)) if values[1:] else timedelta(hours=3)
            return {"title": {"text": title}, "type": "date", "range": [min(values) - margin, max(values) + margin]}
        return {"title": {"text": title}, **_numbers(axis, values)}


def dots(x: Values, y: Values, colour: str = BLUE, *, size: float = 7, opacity: float = 1, **more: Any) -> Mark:
    """Points. As for any mark, `name` puts it in the legend, and `tips` and `leads` have an item for each point."""
    return mark(x, y, mode="markers", marker={"color": colour, "size": size, "opacity": opacity}, **more)


def line(x: Values, y: Values, colour: str = BLUE, *, width: float = 1.5, dash: str = "solid", **more: Any) -> Mark:
    """A line, broken where a value is None."""
    return mark(x, y, **{"mode": "lines", **more}, line={"color": colour, "width": width, "dash": dash})


def bars(x: Values, y: Values, colour: str | Sequence[str] = BLUE, **more: Any) -> Mark:
    """Bars, which lie flat if `y` is names. Several marks of bars stack."""
    is_flat = any(isinstance(name, str) for name in y)
    return mark(x, y, type="bar", orientation="h" if is_flat else "v", marker={"color": colour}, **more)


def spans(names: Sequence[str], lows: Values, highs: Values, colour: str = BLUE, width: float = 4) -> Mark:
    """A pale stroke from a low to a high value, in each name's row."""
    x = [end for ends in zip(lows, highs, strict=True) for end in (*ends, None)]
    return line(x, [row for name in names for row in (name, name, None)], colour, width=width, opacity=0.45)


def mark(x: Values, y: Values, *, name: str | None = None, tips: Sequence[str] = (), **more: Any) -> Mark:
    """Any kind of mark."""
    hover = {"hoverinfo": "text", "hovertext": list(tips)} if tips else {"hoverinfo": "skip"}
    return {"type": "scatter", "x": list(x), "y": list(y), "name": name, "showlegend": bool(name), **hover, **more}


def tip(title: object, facts: Mapping[str, object] | None = None, /, **more: object) -> str:
    """What a point says under the pointer: its name, then a line for each fact that is known."""
    known = [f"{label}: {fact}" for label, fact in {**(facts or {}), **more}.items() if fact is not None]
    return "\n".join([str(title), *known])


def _names(names: Sequence[str], most: int) -> dict[str, Any]:
    half = _LONGEST_LABEL // 2
    labels = [name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}" for name in names]
    shown = {name: label for name, label in zip(names, labels, strict=True) if label != name}
    ticks = {"dtick": 1} if len(names) <= most else {}
    return {"type": "category", "categoryarray": names, "showgrid": False, "labelalias": shown, **ticks}


def _numbers(axis: Axis, values: Sequence[float]) -> dict[str, Any]:
    low, high = axis.ends or (min(values, default=0), max(values, default=0))
    is_prefixed = axis.unit not in _COUNTED or max(-low, high) >= 10_000  # 4.6µ of a second, but no 800m of an IPC
    scale: dict[str, Any] = {
        "type": "log" if axis.log else "linear",
        "exponentformat": "SI" if is_prefixed else "e" if max(-low, high) < _SMALLEST_PLAIN else "none",
        "separatethousands": True,
        "rangemode": "tozero" if axis.zero else "normal",
        "minorloglabels": "complete",
    }
    if axis.ends:
        scale["range"] = [math.log10(end) if axis.log else end for end in axis.ends]
    if axis.log and high > 8 * low:
        scale |= {"tickvals": _log_ticks(low, high), "tickformat": "~s" if is_prefixed else "~g"}
    elif not axis.log and high - low < _TICKS and all(isinstance(value, int) for value in values):
        scale["dtick"] = max(1, math.ceil(max(-low, high) / _TICKS)) if axis.zero else 1
    return scale


def _log_ticks(low: float, high: float) -> list[float]:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    multiples = (1, 2, 5) if high < 300 * low else (1,)
    return [each * 10.0**power for power in range(first, last + 1, 1 + (last - first) // 9) for each in multiples]
