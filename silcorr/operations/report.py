"""Write a report for a design review."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from silcorr.correlate.analysis.comparison import CompareOptions
from silcorr.correlate.analysis.gaps.features import FeatureChoice
from silcorr.correlate.analysis.listing import ListingOptions
from silcorr.correlate.analysis.review import Review, review
from silcorr.correlate.store.corrected import correction_section
from silcorr.correlate.store.database import Database
from silcorr.operations._listing import SAVED_PAIRS, listings, rules_of
from silcorr.operations._selecting import SelectingRequest
from silcorr.operations.compare import Scoring, ranked
from silcorr.reports.document import Block, Document
from silcorr.reports.output import report_writer
from silcorr.reports.views.review import document, written
from silcorr.reports.views.workloads import with_workloads
from silcorr.seam.client import Client, File
from silcorr.seam.declaration import REQUIRED, Operation, Option


@dataclass(frozen=True, kw_only=True)
class ReportOperation(Scoring, Operation[Review]):
    """Compare runs as `compare` does, and write that with the best model's gaps and any correction.

    Example: silcorr report model rtl --output report.html
    """

    output: Annotated[File, Option("FILE", "Ends in .html, .md, .xlsx or .json.", default=REQUIRED)] = None
    correction: Annotated[
        str | None, Option("NAME[@VERSION]", "Default: the last one fitted on these runs, if any.")
    ] = None

    def perform(self, client: Client) -> Review:
        def page(result: Review) -> Document:
            rules, metrics = rules_of(result.worklist), list(result.residuals)
            wanted = ListingOptions(by=request.options.by, rules=rules, limit=SAVED_PAIRS, seed=self.seed)
            return with_workloads(
                document(result), lambda: listings(client, request.selection, result, metrics, wanted)
            )

        write = report_writer(self.output, page)
        request = Report(
            options=self.options(client),
            selection=self.models_and_measured(client),
            features=FeatureChoice(derived=client.settings.features),
            correction=self.correction,
            subset=self.subset,
        )
        return write(client.send(request))

    def show(self, result: Review) -> Iterable[Block]:
        return written(result, str(self.output))


class Report(SelectingRequest[Review]):
    """Compute what a report shows."""

    operation = "report"
    long = True
    takes_rivals = True
    options: CompareOptions = CompareOptions()
    features: FeatureChoice = FeatureChoice()
    correction: str | None = None
    subset: str | None = None

    def execute(self, database: Database) -> Review:
        selected, comparison = ranked(database, self.selection, self.options, self.subset)
        result = review(selected, comparison, self.options, self.features)
        if section := correction_section(database, selected, self.options.tolerance, self.correction):
            return result.model_copy(update={"correction": section}).warned(section.warnings)
        return result
