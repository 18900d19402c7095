"""Charts of predictions against measurements."""

import numpy as np

from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.analysis.residuals import FeatureProfile, Point, Residuals
from silcorr.reports import links
from silcorr.reports.charts.base import BLUE, GREEN, GREY, ORANGE, Axis, Chart, Mark, bars, dots, line, spans, tip
from silcorr.reports.formatting import percent, quantity, whole


def scatter(
    residuals: Residuals, metric: str, unit: str, tolerance: Tolerance, title: str = "Predicted against measured"
) -> Chart:
    """Predicted against measured, on log scales where all values are positive, with the tolerance band."""

    def cloud(points: list[Point], colour: str, name: str) -> Mark:
        tips = [
            tip(
                p.workload,
                Predicted=quantity(p.predicted, unit),
                Measured=quantity(p.measured, unit),
                Error=percent(p.error, signed=True),
            )
            for p in points
        ]
        leads = [links.workload(point.workload, metric=metric) for point in points]
        x, y = [point.measured for point in points], [point.predicted for point in points]
        return dots(x, y, colour, opacity=0.65, name=name, tips=tips, leads=leads)

    values = [value for point in residuals.points for value in (point.predicted, point.measured)]
    is_log = min(values) > 0
    margin = (max(values) - min(values)) * 0.05 or 1
    ends = (min(values) / 1.3, max(values) * 1.3) if is_log else (min(values) - margin, max(values) + margin)
    steps = np.geomspace(*ends, 60) if is_log else np.linspace(*ends, 60)
    room = tolerance.allowance(steps)
    marks = [
        line(steps.tolist(), np.maximum(steps - room, ends[0]).tolist(), width=0),
        line(steps.tolist(), (steps + room).tolist(), width=0, fill="tonexty", fillcolor=f"{GREEN}38"),
        line(ends, ends, GREY, width=0.7),
        cloud([point for point in residuals.points if point.within_tolerance], BLUE, f"within {tolerance}"),
        cloud([point for point in residuals.points if not point.within_tolerance], ORANGE, "outside"),
    ]
    x, y = (Axis(f"{side} {metric}", unit, log=is_log, ends=ends) for side in ("Measured", "Predicted"))
    return Chart(title, x, y, marks, height=420, drag=links.to("pairs", metric, metric=metric))


def histogram(residuals: Residuals) -> Chart:
    """How many pairs have each error."""
    bins = residuals.histogram
    columns = bars(
        [(each.low + each.high) / 2 for each in bins],
        [each.pairs for each in bins],
        width=[0.94 * (each.high - each.low) for each in bins],
        tips=[tip(f"{each.low:+z,.1f} to {each.high:+z,.1f}%", Workloads=whole(each.pairs)) for each in bins],
    )
    low, high, room = min(bins[0].low, 0), max(bins[-1].high, 0), 3 * (bins[0].high - bins[0].low)
    x = Axis("Error (%); above 0 is too high", ends=(low - room, high + room))
    return Chart("Distribution of errors", x, Axis("Workloads", zero=True), [columns], height=420, x_rules=[0])


def profile(errors: FeatureProfile) -> Chart:
    """The median error at each level of a feature, with a bar from the 10th to the 90th percentile."""
    levels, labels = errors.levels, [level.label for level in errors.levels]
    tips = [
        tip(each.label, Pairs=whole(each.pairs), **{q: f"{getattr(each, q):+z,.1f}%" for q in ("p10", "median", "p90")})
        for each in levels
    ]
    marks = [
        spans(labels, [level.p10 for level in levels], [level.p90 for level in levels]),
        dots([level.median for level in levels], labels, tips=tips),
    ]
    return Chart(errors.feature, Axis("Error", "%"), Axis(), marks, 340, 70 + 19 * len(levels), x_rules=[0])
