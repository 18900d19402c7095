"""Find the instructions at which the model's cycles are wrong."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import pandas as pd

from silcorr.baselines.worklist.results import WorklistScope
from silcorr.correlate.analysis.traces.results import TraceReport
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.run import Run
from silcorr.correlate.store.catalogue import require_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.receipts import store_run
from silcorr.correlate.store.traces import load_profile, save_profile
from silcorr.ingest.files import fingerprint
from silcorr.ingest.options import IngestOptions
from silcorr.operations._options import AlsoReport
from silcorr.operations._traced_worklist import FollowedTrace, FollowTrace, ListTracedRules
from silcorr.reports.document import Block, Heading
from silcorr.reports.output import report_writer
from silcorr.reports.views.trace import document, summary
from silcorr.reports.views.worklist import updated
from silcorr.seam.client import Client, File
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request

if TYPE_CHECKING:
    from silcorr.correlate.analysis.traces.comparing import TraceSide


@dataclass(frozen=True)
class TraceOperation(Operation[TraceReport]):
    """Align two traces of retired instructions, and rank the rules and the places in which the model is wrong.

    Each side is a file, or a folder with a file for each workload. To see a stored profile, give its run's name alone.

    Example: silcorr trace model-traces/ rtl-traces/ --symbols elf/ --output trace.html
    """

    predicted: Annotated[str | Path, Option("PREDICTED", "The model's traces.")]
    measured: Annotated[File, Option("MEASURED", "The reference's traces.")] = None
    _: KW_ONLY
    symbols: Annotated[File, Option("PATH", "An ELF file or nm's output, or a folder with one for each workload.")] = (
        None
    )
    clock: Annotated[
        str | float | None, Option("FREQ", "gem5's clock, such as 2GHz. Default: from its config.ini.")
    ] = None
    run: Annotated[str | None, Option("NAME", "Store the model's totals and this profile as a run.")] = None
    worklist: Annotated[bool, Option("", "Put the rules on the worklist, and measure those that are on it again.")] = (
        False
    )
    design: Annotated[str | None, Option("D", "The chip or block, for the run and the worklist.")] = None
    model: Annotated[str | None, Option("M", "The model's name, for the same.")] = None
    output: AlsoReport = None

    def perform(self, client: Client) -> TraceReport:
        write = report_writer(self.output, document)
        if self.measured is None:
            if not client.is_run(self.predicted):
                raise InputError("Give the reference's traces after the model's, or the name of a stored run alone.")
            return write(client.send(ShowTrace(run=str(self.predicted))))
        if not client.reads_files:
            raise InputError(
                "Traces are compared where their files are. A server shows those that were stored as a run."
            )
        from silcorr.correlate.analysis.traces.comparing import compare_traces, paired
        from silcorr.ingest.traces.symbols import read_symbols

        scope = WorklistScope(design=self.design, model=self.model, metric="cycles", reference=None, traced=True)
        known = client.send(ListTracedRules(scope=scope)).rules if self.worklist else []
        with TemporaryDirectory(prefix="silcorr-trace-") as scratch:
            predicted, measured = paired(
                *(self._read(client, side, Path(scratch)) for side in (self.predicted, self.measured))
            )
            symbols = client.noting(read_symbols(self.symbols, list(measured.traces))) if self.symbols else {}
            run = self._totals(client, predicted, self.run) if self.run is not None else None
            report = compare_traces(predicted, measured, symbols, client.tolerance(), known).warned(client.warnings)
        report = client.send(StoreTrace(run=run, report=report)) if run else report
        return write(client.send(FollowTrace(scope=scope, report=report)) if self.worklist else report)

    def show(self, result: TraceReport) -> Iterable[Block]:
        followed = [Heading("Worklist"), *updated(result.worklist)] if isinstance(result, FollowedTrace) else []
        return [*summary(result), *followed]

    def _read(self, client: Client, path: str | Path, scratch: Path) -> "TraceSide":
        from silcorr.correlate.analysis.traces.comparing import TraceSide
        from silcorr.ingest.traces.reading import read_traces

        traces = client.noting(read_traces(path, scratch, self.clock))
        return TraceSide(str(path), {trace.workload: trace for trace in traces})

    def _totals(self, client: Client, side: "TraceSide", name: str) -> Run:
        """The model's whole traces, as `ingest` would store them."""
        rows = [(workload, trace.cycles, trace.instructions) for workload, trace in side.traces.items()]
        frame = pd.DataFrame(rows, columns=["workload", "cycles", "instructions"])
        options = IngestOptions.checked(source="model", design=self.design, model=self.model, key=["workload"])
        run = client.noting(client.read(frame.assign(ipc=frame["instructions"] / frame["cycles"]), options, name))
        files = [fingerprint(file) for file in dict.fromkeys(trace.file for trace in side.traces.values())]
        return run.without_origins().restated(files=files, format="trace")


class StoreTrace(Request[TraceReport]):
    """Store a run with the profile that the client reduced from two traces."""

    operation = "store-trace"
    writes = True
    repeatable = True
    run: Run
    report: TraceReport

    def execute(self, database: Database) -> TraceReport:
        report = self.report.model_copy(update={"run": self.run.name})
        with database.writing() as connection:
            receipt = store_run(connection, self.run, [])
            save_profile(connection, require_run(connection, self.run.name), report)
        return report.warned(receipt.warnings)


class ShowTrace(Request[TraceReport]):
    """Give the profile of two traces that was stored with a run."""

    operation = "show-trace"
    run: str

    def execute(self, database: Database) -> TraceReport:
        with database.reading() as connection:
            run = require_run(connection, self.run)
            report = load_profile(connection, run)
        if report is None:
            raise InputError(f"The run {run.name!r} holds no comparison of traces. Give two traces to compare.")
        return report.warned([f"Run {run.name!r} is withdrawn: {run.withdrawn}"] if run.withdrawn else [])
