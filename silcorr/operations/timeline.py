"""Show where within a run the model leaves the reference."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.analysis.timeline.following import follow
from silcorr.correlate.analysis.timeline.intervals import TOOLS
from silcorr.correlate.analysis.timeline.results import Timeline, TimelineOptions
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run, Source
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables.inference import is_keylike
from silcorr.operations._options import AlsoReport, MeasuredRun, PredictedRun
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.output import report_writer
from silcorr.reports.views.timeline import document, summary
from silcorr.seam.client import Client, Names, RunLike, names
from silcorr.seam.declaration import Operation, Option

_PARTS = ("slice", "simpoint", "point", "checkpoint", "core", "cpu", "thread")


@dataclass(frozen=True)
class TimelineOperation(Selecting, Operation[Timeline]):
    """Align two runs' intervals by the work done, and list the stretches in which the model is wrong.

    Example: silcorr timeline model rtl --interval interval --output timeline.html
    """

    show = staticmethod(summary)

    predicted: PredictedRun
    measured: MeasuredRun
    _: KW_ONLY
    interval: Annotated[Names, Option("FEATURE", "What orders the intervals. Default: interval.")] = None
    along: Annotated[str, Option("METRIC", "The work by which the runs are aligned.")] = "instructions"
    cumulative: Annotated[bool, Option("", "One run or both hold running totals.")] = False
    per_interval: Annotated[bool, Option("", "Neither does, even if its values keep rising.")] = False
    metric: Annotated[str | None, Option("M", "What is spent on the work. Default: cycles, then time.")] = None
    tolerance: Annotated[str | None, Option("T", "A stretch within this is no divergence. Default: 5%.")] = None
    output: AlsoReport = None

    def perform(self, client: Client) -> Timeline:
        if self.cumulative and self.per_interval:
            raise InputError(f"Give {flag('--cumulative')} or {flag('--per-interval')}, not both.")
        write = report_writer(self.output, document)
        is_relative = self.tolerance or client.tolerance().unit == "%"
        options = TimelineOptions.checked(
            interval=names(self.interval) or ["interval"],
            along=self.along.strip(),
            cumulative=self.cumulative if self.cumulative or self.per_interval else None,
            tolerance=client.tolerance(self.tolerance if is_relative else "5%"),
        )
        runs = self._read(client, self.predicted, "model", options), self._read(client, self.measured, "rtl", options)
        selection = self.two_runs(client, self.metric, *runs)
        return write(client.send(FollowTimeline(selection=selection, options=options)))

    def _read(self, client: Client, given: RunLike, source: Source, options: TimelineOptions) -> RunLike:
        """A file or a frame, with a row for each interval. What is read without the intervals shows how to ask."""
        if client.is_run(given):
            return given

        def read(**stated: object) -> tuple[Run, list[str]]:
            return client.read(given, IngestOptions.checked(source=source, **stated))

        key: list[str] = []
        refusal = None
        try:
            run, warnings = read()
            if run.info.format in TOOLS:
                return client.noting(read(select={"interval": "all"}))
            # A counter that changes from one interval to the next may have been taken for a key.
            texts = run.features(run.info.key).select_dtypes(exclude=float)
            key = [each for each in run.info.key if each in texts or is_keylike(each) or each.casefold() in _PARTS]
            if [find_name(each, options.interval) is not None for each in run.info.key if each not in key] == [True]:
                return client.noting((run, warnings))
        except InputError as error:
            refusal = error
        for interval in options.interval:
            try:
                return client.noting(read(key=[*(each for each in key if not find_name(each, [interval])), interval]))
            except InputError as error:
                refusal = refusal or error
        assert refusal is not None
        raise refusal


class FollowTimeline(SelectingRequest[Timeline]):
    """Find where within their workloads the predictions leave the measurements."""

    operation = "timeline"
    options: TimelineOptions = TimelineOptions()

    def execute(self, database: Database) -> Timeline:
        runs, warnings = load_runs(database, *self.selection.runs)
        return follow(runs, self.selection, self.options).warned(warnings)
