"""The roofline chart."""

from typing import Any

import altair as alt

from silcorr.hw.models.roofs import Roof, Roofs
from silcorr.reports.charts.base import BLUE, GREEN, GREY, ORANGE, RED, chart

_COLOURS = {"compute": BLUE, "memory": GREEN, "launch": ORANGE, "host": GREY, "faster than the peak": RED}
_ROOF_COLOURS = ["#1c2433", "#7a4fb3", "#0e8a9a", "#b0448c", "#8a6d1d", GREY]


def roofline_chart(roofs: Roofs) -> Any:
    """Measured throughput against arithmetic intensity, on log scales, under the device's roofs."""
    top, widest = (max(roof.rate for roof in roofs.roofs if roof.unit == unit) for unit in ("FLOP/s", "B/s"))
    narrowest = min(roof.rate for roof in roofs.roofs if roof.unit == "B/s")
    intensities, rates = zip(*((point.intensity, point.throughput) for point in roofs.points), strict=True)
    left, right = min(*intensities, top / widest / 30) / 1.5, max(*intensities, top / narrowest * 10) * 1.5
    bottom = min(*rates, left * narrowest) / 1.5

    def ends(roof: Roof) -> list[dict[str, object]]:
        is_flat = roof.unit == "FLOP/s"
        span = (max(roof.rate / widest, left), right) if is_flat else (left, top / roof.rate)
        return [
            {**dict(roof), "name": roof.name, "intensity": x, "throughput": roof.rate * (1 if is_flat else x)}
            for x in span
        ]

    x = alt.X("intensity:Q", title="Arithmetic intensity (FLOP per byte)", axis=alt.Axis(format=",~g", tickCount=6))
    y = alt.Y("throughput:Q", title="Throughput (FLOP/s)", axis=alt.Axis(format="~s", tickCount=6))
    x = x.scale(type="log", domain=[left, right], nice=False)
    y = y.scale(type="log", domain=[bottom, max(*rates, top) * 2.5], nice=False)
    points = [{**dict(p), "kind": "faster than the peak" if p.above_peak else p.bottleneck} for p in roofs.points]
    kinds = [kind for kind in _COLOURS if any(point["kind"] == kind for point in points)]
    colour = alt.Color("kind:N", scale=alt.Scale(domain=kinds, range=[_COLOURS[kind] for kind in kinds]))
    return alt.layer(
        chart(points)
        .mark_circle(size=22, opacity=0.5)
        .encode(
            x,
            y,
            color=colour.legend(title="Bottleneck"),
            tooltip=[
                "workload:N",
                alt.Tooltip("intensity:Q", format=".3~g"),
                alt.Tooltip("throughput:Q", format=".3s"),
            ],
        ),
        chart(end for roof in roofs.roofs for end in ends(roof))
        .mark_line(strokeWidth=1.4)
        .encode(
            x,
            y,
            detail="name:N",
            stroke=alt.Stroke("resource:N", title="Roof").scale(range=_ROOF_COLOURS),
            strokeDash=alt.StrokeDash("sustained:N", legend=None).scale(domain=[False, True], range=[[1, 0], [5, 4]]),
            tooltip=["name:N", alt.Tooltip("rate:Q", format=".3s"), "unit:N"],
        ),
    ).properties(width=820, height=480, title="Roofline")
