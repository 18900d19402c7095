"""What a result needs in a notebook: its HTML, and the pairs behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from silcorr.baselines.gate.results import GateResult
from silcorr.baselines.trend.series import Trend
from silcorr.correlate.analysis.bringup.results import Bringup
from silcorr.correlate.analysis.comparison import Comparison
from silcorr.correlate.analysis.corrections.correction import CorrectionInfo
from silcorr.correlate.analysis.gaps.results import GapReport
from silcorr.correlate.analysis.listing import ListingOptions, PairListing
from silcorr.correlate.analysis.review import CHARTED_METRICS, Review
from silcorr.correlate.analysis.scaling.results import Scaling
from silcorr.correlate.analysis.speedup import Speedup
from silcorr.correlate.analysis.timeline.results import Timeline
from silcorr.correlate.analysis.traces.results import TraceReport
from silcorr.correlate.data.errors import SilcorrError
from silcorr.correlate.data.records import Record, Result
from silcorr.hw.landscape.route import Routed, Routing
from silcorr.hw.landscape.survey import Landscape
from silcorr.hw.models.calibration import Calibration
from silcorr.operations._listing import listings
from silcorr.operations._selecting import SelectingRequest
from silcorr.operations.landscape import SurveyLandscape
from silcorr.operations.route import Route
from silcorr.reports.document import Block, Bullets, Code, Document, Paragraph, Table, Verdict
from silcorr.reports.views import (
    bringup,
    calibration,
    comparison,
    corrections,
    gaps,
    gate,
    landscape,
    review,
    routing,
    scaling,
    speedup,
    timeline,
    trace,
    trend,
)
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation
from silcorr.seam.requests import Answer, Backend, Request
from silcorr.seam.wording import Wording

# The results whose page has more than the terminal shows. Any other is displayed as its command prints it.
_PAGES: dict[type[Record], Callable[[Any], Document]] = {
    Review: review.document,
    GapReport: gaps.document,
    CorrectionInfo: corrections.document,
    GateResult: gate.document,
    Trend: trend.document,
    Bringup: bringup.document,
    Scaling: scaling.document,
    Speedup: speedup.document,
    Timeline: timeline.document,
    TraceReport: trace.document,
    Landscape: landscape.document,
    Calibration: calibration.document,
    Routing: routing.document,
}
_LONGEST_TEXT, _MOST_ROWS = 5_000, 100


@dataclass(frozen=True)
class WatchedBackend:
    """Passes requests on, and keeps them."""

    backend: Backend
    requests: list[Request[Any]] = field(default_factory=list)

    def send(self, request: Request[Answer]) -> Answer:
        """Pass a request on."""
        if not request.writes or isinstance(request, SelectingRequest):  # a stored run need not stay in memory
            self.requests.append(request)
        return self.backend.send(request)


@dataclass(frozen=True)
class ResultOrigin:
    """How a result came about. Whatever it loads, it loads only when asked."""

    operation: Operation[Any]
    client: Client
    requests: Sequence[Request[Any]]
    wording: Wording

    def html(self, result: Result) -> str:
        """The result's page, or else what its command prints."""
        from silcorr.reports.saved import render_fragment

        return render_fragment(
            [fitted for block in self._blocks(self._pictured(result)) for fitted in self._fit(block)]
        )

    def frames(self, result: Result) -> dict[str, pd.DataFrame]:
        """For an analysis of two runs, every pair, and every workload that is in none."""
        found = self._listings(result, ListingOptions())
        if not found:
            return {}
        unmatched = [
            (each.metric, name, why) for each in found for why, names in each.unmatched.items() for name in names
        ]
        return {
            "pairs": pd.concat({each.metric: each.frame() for each in found}, names=["metric", None]),
            "unmatched": pd.DataFrame(unmatched, columns=["metric", "workload", "status"]),
        }

    def _pictured(self, result: Result) -> Result:
        """A landscape or a routing has pictures only if they were asked for, so ask again."""
        for request in self.requests:
            if isinstance(request, SurveyLandscape | Route) and not request.options.pictures:
                options = request.options.model_copy(update={"pictures": True})
                again = self.client.send(request.model_copy(update={"options": options}))
                pictured = again.routing if isinstance(again, Routed) else again
                return pictured.model_copy(update={"warnings": result.warnings})
        return result

    def _fit(self, block: Block) -> list[Block]:
        """A block in the words of Python, and of a length that suits a notebook."""
        match block:
            case Table(rows=rows) if len(rows) > _MOST_ROWS:
                rest = Paragraph(f"And {len(rows) - _MOST_ROWS:,} more, which frames() has.", note=True)
                return [replace(block, rows=rows[:_MOST_ROWS]), rest]
            case Paragraph(text) | Verdict(text):
                return [replace(block, text=self.wording(text))]
            case Bullets(items):
                return [replace(block, items=list(map(self.wording, items)))]
        return [block]

    def _blocks(self, result: Result) -> Sequence[Block]:
        if page := next((view for kind, view in _PAGES.items() if isinstance(result, kind)), None):
            return page(result).blocks
        shown = self.operation.show(result)
        blocks = (
            [Code(shown[:_LONGEST_TEXT] + "..." * (len(shown) > _LONGEST_TEXT))] if isinstance(shown, str) else shown
        )
        if isinstance(result, Comparison):
            tolerance = next(iter(result.metrics.values())).tolerance
            try:
                drawn = self._listings(result, ListingOptions(limit=1, draw=tolerance), CHARTED_METRICS)
                charted = review.accuracy(result, {each.metric: each.residuals for each in drawn if each.residuals})
                return charted + comparison.unseen_section(result.unseen)
            except SilcorrError as error:
                blocks = [*blocks, Paragraph(f"The charts cannot be drawn. {error.message}", note=True)]
        return [Bullets(result.warnings, warning=True), *blocks]

    def _listings(self, result: Result, options: ListingOptions, most: int | None = None) -> list[PairListing]:
        selection = next((each.selection for each in self.requests if isinstance(each, SelectingRequest)), None)
        if selection is None or not isinstance(result, Comparison | GapReport | CorrectionInfo):
            return []
        metrics = list(result.metrics)[:most] if isinstance(result, Comparison) else [result.metric]
        return listings(self.client, selection, result, metrics, options)
