"""Writing the report on two runs."""

from pathlib import Path

from silcorr.correlate.comparison import CompareOptions
from silcorr.correlate.review import Review, review
from silcorr.correlate.store.database import Database
from silcorr.reports.output import check_report_path, write_report
from silcorr.reports.views.review import document
from silcorr.workspace.base import Names, RunLike, WorkspaceBase, names
from silcorr.workspace.requests import Request, RunRef, load_runs


class Report(Request[Review]):
    """Compute what a report shows."""

    operation = "report"
    predicted: RunRef
    measured: RunRef
    options: CompareOptions = CompareOptions()

    def execute(self, database: Database) -> Review:
        (predicted, measured), warnings = load_runs(database, self.predicted, self.measured)
        return review(predicted, measured, self.options).warned(warnings)


class ReportMethods(WorkspaceBase):
    """Methods that write reports."""

    def report(
        self,
        predicted: RunLike,
        measured: RunLike,
        *,
        output: str | Path | None = None,
        metric: Names = None,
        by: Names = None,
        tolerance: str | None = None,
        on: Names = None,
        clock: str | float | None = None,
        allow_mismatch: bool = False,
        worst: int = 10,
        seed: int = 0,
    ) -> Review:
        """Compare two runs as `compare` does, and write `output` as HTML, Markdown or JSON by its suffix."""
        path = check_report_path(Path(output)) if output else None
        options = CompareOptions.checked(
            metrics=names(metric),
            by=names(by),
            tolerance=self._tolerance(tolerance),
            matching=self._matching(on, clock, allow_mismatch),
            worst=worst,
            seed=seed,
        )
        runs, warnings = self._references((predicted, "model"), (measured, "silicon"))
        result = self._backend.send(Report(predicted=runs[0], measured=runs[1], options=options)).warned(warnings)
        if path:
            write_report(path, result, document)
        return result
