"""Say whether a model picks the better of two measured revisions."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.analysis.speedup import MAX_LISTED, Speedup, SpeedupOptions, speedup
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import select
from silcorr.operations._options import AlsoReport, OneMetric, ToleranceText
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.output import report_writer
from silcorr.reports.views.speedup import document, summary
from silcorr.seam.client import Client, RunLike
from silcorr.seam.declaration import Operation, Option


@dataclass(frozen=True)
class SpeedupOperation(Selecting, Operation[Speedup]):
    """Score the speed-ups that a model predicts from one revision to another, and the choices they lead to.

    Example: silcorr check-speedup model-a rtl-a model-b rtl-b
    """

    show = staticmethod(summary)
    old_predicted: Annotated[RunLike, Option("OLD_PREDICTED", "The old revision's predictions.")]
    old_measured: Annotated[RunLike, Option("OLD_MEASURED", "The old revision's measurements.")]
    new_predicted: Annotated[RunLike, Option("NEW_PREDICTED", "The new revision's predictions.")]
    new_measured: Annotated[RunLike, Option("NEW_MEASURED", "The new revision's measurements.")]
    _: KW_ONLY
    output: AlsoReport = None
    metric: OneMetric = None
    higher_is_better: Annotated[bool, Option("", "For a private metric such as fps.")] = False
    tie: Annotated[float, Option("PERCENT", "A smaller measured change decides nothing.", minimum=0)] = 1.0
    tolerance: ToleranceText = None
    listed: int = MAX_LISTED
    """How many of the wrong choices the result lists."""

    def perform(self, client: Client) -> Speedup:
        write = report_writer(self.output, document)
        tolerance = client.tolerance(self.tolerance or "5%")
        options = SpeedupOptions.checked(
            higher_is_better=self.higher_is_better, tie=self.tie, tolerance=tolerance, listed=self.listed
        )
        selection = self.selection(
            client,
            self.metric,
            (self.old_predicted, "model"),
            (self.old_measured, "rtl"),
            (self.new_predicted, "model"),
            (self.new_measured, "rtl"),
        )
        return write(client.send(ScoreSpeedup(selection=selection, options=options)))


class ScoreSpeedup(SelectingRequest[Speedup]):
    """Score predicted speed-ups. The runs are old predicted, old measured, new predicted and new measured."""

    operation = "speedup"
    roles = ("old_predicted", "old_measured", "new_predicted", "new_measured")
    options: SpeedupOptions = SpeedupOptions()

    def execute(self, database: Database) -> Speedup:
        return speedup(select(database, self.selection), self.options)
