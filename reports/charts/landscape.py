"""Heat maps and slices of a landscape, with its cliffs marked."""

import itertools
from typing import Any

import altair as alt

from silcorr.hw.landscape.pictures import Cut, Layer
from silcorr.reports.charts.base import BLUE, GREEN, ORANGE, RED, chart

_MOST_LABELS = 12


def draw(cut: Cut, place: str, unit: str) -> list[Any]:
    """One chart for a cut: its layers as lines, or as heat maps side by side on one scale."""
    if len(cut.sizes) == 1:
        return [_slice(cut, unit).properties(title=f"Along {next(iter(cut.sizes))}" + (place and f", at {place}"))]
    maps = [
        _heat_map(cut, layer, unit).properties(title=layer.label + (place and f", {place}")) for layer in cut.layers
    ]
    return [alt.hconcat(*maps)]


def _points(cut: Cut, layer: Layer) -> list[dict[str, object]]:
    cliffs = set(layer.cliffs)
    shapes = zip(itertools.product(*cut.sizes.values()), layer.throughput, strict=True)
    return [
        {**dict(zip("xy", shape, strict=False)), "throughput": value, "cliff": number in cliffs, "label": layer.label}
        for number, (shape, value) in enumerate(shapes)
    ]


def _tooltip(cut: Cut, unit: str) -> list[Any]:
    axes = [alt.Tooltip(f"{field}:Q", title=name) for field, name in zip("xy", cut.sizes, strict=False)]
    return [*axes, alt.Tooltip("throughput:Q", format=".4~s", title=unit or "throughput")]


def _heat_map(cut: Cut, layer: Layer, unit: str) -> Any:
    (across, columns), (up, rows) = cut.sizes.items()
    cells = chart(point for point in _points(cut, layer) if point["throughput"] is not None).encode(
        x=alt.X("x:O", title=across).scale(domain=columns).axis(values=columns[:: -(-len(columns) // _MOST_LABELS)]),
        y=alt.Y("y:O", title=up).scale(domain=rows[::-1]).axis(values=rows[:: -(-len(rows) // _MOST_LABELS)]),
        tooltip=_tooltip(cut, unit),
    )
    colour = alt.Color("throughput:Q", title=unit or "throughput").scale(scheme="viridis").legend(format="~s")
    width = 760 // max(2, len(cut.layers))
    size = min(50, (0.8 * min(width / len(columns), 260 / len(rows))) ** 2)
    marks = cells.transform_filter("datum.cliff").mark_circle(
        color=RED, stroke="white", strokeWidth=0.6, size=size, opacity=1
    )
    return alt.layer(cells.mark_rect().encode(color=colour), marks).properties(width=width - 20, height=260)


def _slice(cut: Cut, unit: str) -> Any:
    [(name, sizes)] = cut.sizes.items()
    is_log = sizes[0] > 0 and sizes[-1] > 100 * sizes[0] and sizes[len(sizes) // 2] < sizes[-1] / 4
    points = chart(point for layer in cut.layers for point in _points(cut, layer)).encode(
        x=alt.X("x:Q", title=name).scale(type="log" if is_log else "linear", zero=False, nice=False).axis(tickCount=8),
        y=alt.Y("throughput:Q", title=unit or "throughput").axis(format="~s"),
        tooltip=_tooltip(cut, unit),
    )
    colour = alt.Color("label:N", title=None).scale(
        domain=[layer.label for layer in cut.layers], range=[BLUE, GREEN, ORANGE]
    )
    lines = points.mark_line(strokeWidth=1.3, point={"size": 8}).encode(color=colour.legend(orient="bottom"))
    marks = points.transform_filter("datum.cliff").mark_point(color=RED, size=30, strokeWidth=1.3, opacity=1)
    drawn = lines + marks if any(layer.cliffs for layer in cut.layers) else lines
    return drawn.properties(width=960 // (1 + len(cut.at)) - 60, height=240)
