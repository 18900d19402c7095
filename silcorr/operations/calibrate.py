"""Fit a model's parameters to measurements."""

from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Annotated

from silcorr.correlate.analysis.tuning.results import DEFAULT_BUDGET, MAX_BUDGET, CalibrateOptions
from silcorr.correlate.data.authors import current_user
from silcorr.correlate.data.errors import InputError, SilcorrError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Result
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.catalogue import find_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.correlate.store.tunings import save_tuning
from silcorr.hw.models.analytical import AnalyticalPredictor, calibrated_device, named_after
from silcorr.hw.models.calibration import Calibration, calibrate, worth_predicting
from silcorr.hw.models.setup import Setup
from silcorr.hw.models.workloads import ModelWorkloads
from silcorr.operations._modelling import write_device
from silcorr.operations._options import AlsoReport, Author, Group, MeasuredRun, Seed
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.operations._simulating import Simulating, Simulator, write_parameters
from silcorr.operations._workloads import WorkloadSet
from silcorr.reports.output import report_writer
from silcorr.reports.views.calibration import document, summary
from silcorr.seam.client import Client, File, Names, RunLike, names
from silcorr.seam.declaration import REQUIRED, Operation, Option
from silcorr.seam.requests import Request
from silcorr.settings import FILE_NAME


@dataclass(frozen=True)
class CalibrateOperation(Simulating, Selecting, Operation[Calibration]):
    """Fit the parameters of a device or a simulator, validate them on held-out families, and write them to a file.

    Example: silcorr calibrate stage gpu --device b200 --output my.toml
    """

    show = staticmethod(summary)
    measured: MeasuredRun
    _: KW_ONLY
    output: Annotated[File, Option("FILE", "The device file, or a simulator's values.", default=REQUIRED)] = None
    parameter: Annotated[Names, Option("NAME[=LOW..HIGH]", "Fit this one. Default: the model's usual set.")] = None
    group: Group = None
    metric: Annotated[str | None, Option("M", "Default: the first predicted metric that was measured.")] = None
    budget: Annotated[int, Option("N", "The most settings to run.", minimum=2, maximum=MAX_BUDGET)] = DEFAULT_BUDGET
    report: AlsoReport = None
    seed: Seed = 0
    counter: Annotated[Names, Option("M", "Match this metric too; may hold *.")] = None
    workloads: Annotated[RunLike | None, Option("WORKLOADS", "A run or a table with what the model needs.")] = None
    key: Annotated[Names, Option("[NAME=]EXPR", "For a table: what tells its workloads apart.")] = None
    at_once: Annotated[int | None, Option("N", "For a simulator: try so many settings in parallel.", minimum=1)] = None
    record: Annotated[bool, Option("", "Store the tuning, for its page.")] = True
    author: Author = None

    def perform(self, client: Client) -> Calibration:
        write = report_writer(self.report, document)
        if self.output and Path(self.output).name == FILE_NAME:
            raise InputError(f"{flag('--output')} would replace {FILE_NAME}. Give it another name, such as tuned.toml.")
        options = CalibrateOptions.checked(
            parameters=names(self.parameter),
            counters=names(self.counter),
            group=names(self.group),
            seed=self.seed,
            budget=self.budget,
            at_once=self.at_once or 1,
            tolerance=client.tolerance(),
        )
        simulator = self.simulator(client)
        own = None if self.workloads is None else self.workload_set(client, self.workloads, None, self.key).run
        chosen = self if own is None else replace(self, key=None)
        selection = chosen.selection(client, self.metric, (self.measured, "silicon"))
        workloads = WorkloadSet(run=selection.runs[0] if own is None else own, dtype=self.dtype)
        if simulator:
            result = self._simulate(client, simulator, workloads, selection, options)
        else:
            setup = self.setup(client)
            result = client.send(Calibrate(setup=setup, workloads=workloads, selection=selection, options=options))
        if self.output and result.device:
            write_device(result.device, self.output)
        elif self.output:
            write_parameters(Path(self.output).expanduser(), result.setting)
        if self.record:
            result = self._stored(client, result, [run for run in (*selection.runs, own) if isinstance(run, str)])
        return write(result.model_copy(update={"output": str(self.output) if self.output else None}))

    def _stored(self, client: Client, result: Calibration, runs: list[str]) -> Calibration:
        """A tuning may have taken hours, so its answer is given even if it cannot be stored."""
        try:
            receipt = client.send(StoreTuning(calibration=result, runs=runs, author=self.author or current_user()))
        except SilcorrError as error:
            return result.warned([f"The tuning is not stored. {error.message}"])
        return result.model_copy(update={"id": receipt.id})

    def _simulate(
        self, client: Client, simulator: Simulator, given: WorkloadSet, selection: Selection, options: CalibrateOptions
    ) -> Calibration:
        measured = WorkloadSet(run=selection.runs[0]).fetch(client)
        workloads = measured if self.workloads is None else given.fetch(client)
        workloads, measured, selection = worth_predicting(workloads, measured, selection)
        with self.running(client, simulator, workloads, as_written=True) as model:
            result = calibrate(model, measured, selection, options)
        return result.model_copy(update={"processes": model.runner.started}).warned(client.warnings)


class Calibrate(SelectingRequest[Calibration]):
    """Fit a device's parameters to measurements."""

    operation = "calibrate"
    roles = ("measured",)
    long = True
    setup: Setup
    workloads: WorkloadSet
    options: CalibrateOptions = CalibrateOptions()

    def execute(self, database: Database) -> Calibration:
        given, warnings = self.workloads.load(database)
        (measured,), withdrawn = load_runs(database, *self.selection.runs)
        run, measured, selection = worth_predicting(given.run, measured, self.selection)
        setup, renamed = named_after(self.setup, measured.info)
        # Stating the defaults spares the warning that they are not calibrated.
        stated = setup.on(setup.device.with_values(setup.values(), "the start"))
        model = AnalyticalPredictor(stated, ModelWorkloads.of(run, self.workloads.dtype))
        result = calibrate(model, measured, selection, self.options)
        device = calibrated_device(setup, result.parameters, measured.name)
        return result.model_copy(update={"device": device}).warned(renamed + warnings + withdrawn)


class TuningReceipt(Result):
    """The number of a stored tuning."""

    id: int


class StoreTuning(Request[TuningReceipt]):
    """Store a tuning."""

    operation = "store-tuning"
    writes = True
    repeatable = True
    calibration: Calibration
    runs: list[str]
    """The names or selectors of the stored runs that it used."""
    author: str

    def execute(self, database: Database) -> TuningReceipt:
        found = self.calibration
        with database.writing() as connection:
            runs = [entry.name for reference in self.runs if (entry := find_run(connection, reference))]
            return TuningReceipt(id=save_tuning(connection, found.model_dump_json(), found.config, runs, self.author))
