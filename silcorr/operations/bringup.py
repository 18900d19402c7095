"""Say whether the chip, the RTL or the model explains each miss."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.analysis.bringup.boards import pooled
from silcorr.correlate.analysis.bringup.clocks import with_both_timings
from silcorr.correlate.analysis.bringup.results import Bringup
from silcorr.correlate.analysis.bringup.review import BringupOptions, review
from silcorr.correlate.data.run import Source
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.operations._options import AlsoReport, ToleranceText
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.output import report_writer
from silcorr.reports.views.bringup import document, summary
from silcorr.seam.client import Client, Names, RunLike, names
from silcorr.seam.declaration import Operation, Option


@dataclass(frozen=True)
class BringupOperation(Selecting, Operation[Bringup]):
    """Say whether the chip, the RTL or the model explains each miss.

    Example: silcorr bringup model rtl silicon --output bringup.html
    """

    show = staticmethod(summary)
    model: Annotated[RunLike, Option("MODEL", "The model's run.")]
    rtl: Annotated[RunLike, Option("RTL", "The RTL or emulation run. It may cover few workloads.")]
    silicon: Annotated[RunLike | Sequence[RunLike], Option("SILICON...", "The silicon's run, or one for each board.")]
    _: KW_ONLY
    output: AlsoReport = None
    clock: Annotated[str | float | None, Option("FREQ", "The planned clock. Default: the model's, then the RTL's.")] = (
        None
    )
    target: Annotated[Names, Option("RULE", "Such as 'energy <= 2mJ where m > 64'.")] = None
    tolerance: ToleranceText = None

    def perform(self, client: Client) -> Bringup:
        write = report_writer(self.output, document)
        options = BringupOptions.checked(targets=names(self.target), tolerance=client.tolerance(self.tolerance))
        boards = list(self.silicon) if isinstance(self.silicon, list | tuple) else [self.silicon]
        measured: list[tuple[RunLike, Source]] = [(board, "silicon") for board in boards]
        selection = self.selection(client, None, (self.model, "model"), (self.rtl, "rtl"), *measured)
        return write(client.send(ReviewBringup.checked(selection=selection, options=options)))


class ReviewBringup(SelectingRequest[Bringup]):
    """Split the misses between the model, the RTL and the silicon, whose runs come in that order."""

    operation = "bringup"
    roles = ("model", "rtl", "silicon")
    takes_rivals = True
    options: BringupOptions = BringupOptions()

    def execute(self, database: Database) -> Bringup:
        (model, rtl, *boards), warnings = load_runs(database, *self.selection.runs)
        silicon, doubts = pooled(boards)
        if self.selection.rolls_up:
            silicon = with_both_timings(silicon)
        found = review(self.selection.among([model, rtl, silicon], warnings + doubts), self.options)
        return found.model_copy(update={"boards": [board.info for board in boards] if boards[1:] else []})
