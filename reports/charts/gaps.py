"""Charts of a report."""

from silcorr.correlate.analysis.gaps.results import GapReport
from silcorr.reports import links
from silcorr.reports.charts.base import Axis, Chart, bars, dots, spans, tip
from silcorr.reports.formatting import percent, whole


def biases(report: GapReport) -> Chart:
    """Each gap's bias, with its interval."""
    gaps = report.gaps
    rows = [f"Gap {rank}" for rank in range(1, len(gaps) + 1)]
    lows, highs = ([getattr(gap.bias_interval, end, None) for gap in gaps] for end in ("low", "high"))
    points = dots(
        [gap.bias for gap in gaps],
        rows,
        tips=[tip(gap.title, Bias=percent(gap.bias, signed=True)) for gap in gaps],
        leads=[links.of_gap(report, gap, whole(gap.pairs)) for gap in gaps],
    )
    marks = [spans(rows, lows, highs), points]
    return Chart("Bias in each gap's workloads", Axis("Bias", "%"), Axis(), marks, height=_height(report), x_rules=[0])


def mape_left(report: GapReport) -> Chart:
    """The overall MAPE as the gaps are mended in turn."""
    left = {"as it is": report.mape} | {f"after {rank}": gap.mape_left for rank, gap in enumerate(report.gaps, 1)}
    rows = bars(list(left.values()), list(left), tips=[percent(mape).text for mape in left.values()])
    return Chart("MAPE left as gaps are mended", Axis("MAPE", "%"), Axis(), [rows], height=_height(report))


def _height(report: GapReport) -> int:
    return 90 + 26 * len(report.gaps)
