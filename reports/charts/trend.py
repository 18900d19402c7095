"""Charts of accuracy over time."""

from datetime import timedelta

from silcorr.baselines.trend.series import Series, TrendPoint
from silcorr.reports import links
from silcorr.reports.charts.base import BLUE, GREEN, GREY, ORANGE, RED, Axis, Chart, dots, line, tip
from silcorr.reports.document import Cell
from silcorr.reports.formatting import moment, percent

_COLOURS = {"pass": GREEN, "fail": RED, "unproven": ORANGE, "pinned": GREY, "not gated": BLUE}


def timeline(series: Series) -> Chart:
    """MAPE night by night, coloured by verdict, with a line at each change."""
    points = series.points
    # Runs that were loaded in one sitting have no dates worth an axis.
    is_dated = points[-1].at - points[0].at >= timedelta(days=1)
    places = [point.at for point in points] if is_dated else range(1, len(points) + 1)
    marks = [line(places, [point.mape for point in points], width=1)]
    for verdict, colour in _COLOURS.items():
        if own := [(x, point) for x, point in zip(places, points, strict=True) if _verdict(point) == verdict]:
            x, nights = zip(*own, strict=True)
            y, tips, leads = zip(*((night.mape, _tip(night), _lead(night)) for night in nights), strict=True)
            marks.append(dots(x, y, colour, size=8 if len(points) < 150 else 4, name=verdict, tips=tips, leads=leads))
    changes = [places[change.index] for change in series.changes]
    return Chart("", Axis("" if is_dated else "Night"), Axis("MAPE", "%", zero=True), marks, 1070, 300, changes)


def _verdict(point: TrendPoint) -> str:
    return point.verdict or ("pinned" if point.night else "not gated")


def _tip(point: TrendPoint) -> str:
    runs = {"Predicted": point.predicted.name, "Version": point.version, "Measured": point.measured.name}
    return tip(moment(point.at), {"MAPE": percent(point.mape), **runs}, Revision=point.revision, Cause=point.cause)


def _lead(point: TrendPoint) -> Cell:
    if point.night:
        return links.to("night", moment(point.at), night=point.night)
    return links.to("pairs", moment(point.at), predicted=point.predicted.name, measured=point.measured.name)
