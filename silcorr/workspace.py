"""The Python API: a method for each operation."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Concatenate, ParamSpec, get_type_hints

import pandas as pd

from silcorr.baselines.gate.results import GateResult
from silcorr.notebook import ResultOrigin, WatchedBackend
from silcorr.operations.apply import ApplyOperation
from silcorr.operations.backup import BackupOperation
from silcorr.operations.baseline import (
    ListBaselinesOperation,
    ListNightsOperation,
    PinOperation,
    ReinstateBaselineOperation,
    RetireBaselineOperation,
    ShowBaselineOperation,
)
from silcorr.operations.bringup import BringupOperation
from silcorr.operations.calibrate import CalibrateOperation
from silcorr.operations.check import CheckOperation
from silcorr.operations.check_speedup import SpeedupOperation
from silcorr.operations.compare import CompareOperation
from silcorr.operations.compare_designs import CompareDesignsOperation
from silcorr.operations.corrections import ExportCorrectionOperation, ListCorrectionsOperation, ShowCorrectionOperation
from silcorr.operations.devices import DevicesOperation
from silcorr.operations.export import ExportOperation
from silcorr.operations.fit import FitOperation
from silcorr.operations.formats import FormatsOperation
from silcorr.operations.gaps import GapsOperation
from silcorr.operations.gate import GateOperation, ShowGate
from silcorr.operations.ingest import IngestOperation
from silcorr.operations.landscape import LandscapeOperation
from silcorr.operations.load_backup import LoadBackupOperation
from silcorr.operations.measure_tiles import MeasureTilesOperation
from silcorr.operations.merge import MergeOperation
from silcorr.operations.microbench import MicrobenchOperation
from silcorr.operations.predict import PredictOperation
from silcorr.operations.reinstate import ReinstateOperation
from silcorr.operations.report import ReportOperation
from silcorr.operations.roofline import RooflineOperation
from silcorr.operations.route import RouteOperation
from silcorr.operations.runs import RunsOperation
from silcorr.operations.scaling import ScalingOperation
from silcorr.operations.sensitivity import SensitivityOperation
from silcorr.operations.signoff import SignoffOperation
from silcorr.operations.simulate import SimulateOperation
from silcorr.operations.sql import SqlOperation
from silcorr.operations.status import StatusOperation
from silcorr.operations.suggest import SuggestOperation
from silcorr.operations.sweep_parameters import SweepOperation
from silcorr.operations.targets import TargetsOperation
from silcorr.operations.timeline import TimelineOperation
from silcorr.operations.trace import TraceOperation
from silcorr.operations.trend import TrendOperation
from silcorr.operations.withdraw import WithdrawOperation
from silcorr.operations.worklist import (
    AcceptGapOperation,
    AssignGapOperation,
    ListGapsOperation,
    NoteGapOperation,
    ShowGapOperation,
    UpdateWorklistOperation,
)
from silcorr.seam.client import Client, File, open_backend
from silcorr.seam.declaration import Input, Operation, Outcome, inputs
from silcorr.seam.wording import Wording, as_call, as_keyword, flags
from silcorr.settings import load_settings

Keywords = ParamSpec("Keywords")


def _method(operation: Callable[Keywords, Operation[Outcome]]) -> Callable[Concatenate["Workspace", Keywords], Outcome]:
    """The method that takes an operation's fields and performs it."""
    declared: Any = operation

    def method(self: "Workspace", /, *arguments: Keywords.args, **keywords: Keywords.kwargs) -> Outcome:
        repeats = [each.repeats for each in inputs(declared) if each.is_argument]
        if len(arguments) > len(repeats) > sum(repeats) == 1:  # as on the command line
            end = (start := repeats.index(True)) + len(arguments) - len(repeats) + 1
            several: Operation[Outcome] = declared(
                *arguments[:start], arguments[start:end], *arguments[end:], **keywords
            )
            return self.perform(several)
        return self.perform(operation(*arguments, **keywords))

    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    result = method.__annotations__["return"] = get_type_hints(vars(operation)["perform"])["return"]
    fields = inspect.signature(operation).parameters.values()
    method.__dict__["__signature__"] = inspect.Signature([this, *fields], return_annotation=result)
    method.__dict__["operation"] = operation
    method.__doc__ = operation.__doc__
    return method


def _in_python(operation: Operation[Any]) -> Wording:
    """Messages speak of keywords and methods: this operation's own, or else another's."""
    methods, options = _methods()
    return Wording(options | flags(type(operation)), as_keyword, as_call(methods))


@cache
def _methods() -> tuple[dict[str, type[Operation[Any]]], dict[str, Input]]:
    methods = {name: each.operation for name, each in vars(Workspace).items() if hasattr(each, "operation")}
    options = flags(*methods.values())
    return methods, options | {"--db": replace(options["--run"], name="db")}


class Workspace:
    """A database of runs, and everything that the command line can do with it.

    `db` defaults to ``$SILCORR_DB``, then ``silcorr.duckdb``. `settings` defaults to ``$SILCORR_SETTINGS``,
    then the nearest ``silcorr.toml``. A workspace holds the file only while a method runs, so it needs no closing.
    Each option of a command is a keyword of its method.
    """

    def __init__(self, db: File = None, *, settings: File = None) -> None:
        self.settings = load_settings(settings)
        self._backend = open_backend(db)

    def perform(self, operation: Operation[Outcome]) -> Outcome:
        """Perform an operation on this database, with these settings."""
        watched, wording = WatchedBackend(self._backend), _in_python(operation)
        with wording.errors():
            result = wording.result(operation.perform(Client(watched, self.settings)))
        client = Client(self._backend, self.settings)
        return result.made_by(ResultOrigin(operation, client, watched.requests, wording))

    # Bring results in
    ingest = _method(IngestOperation)
    check = _method(CheckOperation)
    formats = _method(FormatsOperation)
    merge = _method(MergeOperation)

    # Score and mend a model
    compare = _method(CompareOperation)
    report = _method(ReportOperation)
    gaps = _method(GapsOperation)
    timeline = _method(TimelineOperation)
    trace = _method(TraceOperation)
    fit = _method(FitOperation)
    apply = _method(ApplyOperation)
    list_corrections = _method(ListCorrectionsOperation)
    correction = _method(ShowCorrectionOperation)
    export_correction = _method(ExportCorrectionOperation)
    suggest = _method(SuggestOperation)

    # Run it every night
    pin = _method(PinOperation)
    baselines = _method(ListBaselinesOperation)
    baseline = _method(ShowBaselineOperation)
    retire_baseline = _method(RetireBaselineOperation)
    reinstate_baseline = _method(ReinstateBaselineOperation)
    nights = _method(ListNightsOperation)
    gate = _method(GateOperation)
    trend = _method(TrendOperation)
    update_worklist = _method(UpdateWorklistOperation)
    worklist = _method(ListGapsOperation)
    gap = _method(ShowGapOperation)
    assign_gap = _method(AssignGapOperation)
    note_gap = _method(NoteGapOperation)
    accept_gap = _method(AcceptGapOperation)
    status = _method(StatusOperation)

    # Review silicon and revisions
    signoff = _method(SignoffOperation)
    bringup = _method(BringupOperation)
    scaling = _method(ScalingOperation)
    check_speedup = _method(SpeedupOperation)

    # Run and tune models
    predict = _method(PredictOperation)
    calibrate = _method(CalibrateOperation)
    sweep_parameters = _method(SweepOperation)
    sensitivity = _method(SensitivityOperation)
    compare_designs = _method(CompareDesignsOperation)
    targets = _method(TargetsOperation)
    devices = _method(DevicesOperation)
    simulate = _method(SimulateOperation)

    # Measure hardware
    microbench = _method(MicrobenchOperation)
    roofline = _method(RooflineOperation)
    measure_tiles = _method(MeasureTilesOperation)
    landscape = _method(LandscapeOperation)
    route = _method(RouteOperation)

    # Keep the database
    list_runs = _method(RunsOperation)
    export_run = _method(ExportOperation)
    query = _method(SqlOperation)
    withdraw = _method(WithdrawOperation)
    reinstate = _method(ReinstateOperation)
    backup = _method(BackupOperation)
    load_backup = _method(LoadBackupOperation)

    def verdict(self, night: int) -> GateResult:
        """The verdict that `gate` recorded under that number."""
        return self._backend.send(ShowGate.checked(id=night))

    def runs(self, selector: str | None = None) -> pd.DataFrame:
        """`list_runs` as a frame."""
        return self.list_runs(selector).frame()

    def corrections(self) -> pd.DataFrame:
        """`list_corrections` as a frame."""
        return self.list_corrections().frame()

    def export(self, run: str, *, output: File = None) -> pd.DataFrame:
        """`export_run` as a frame."""
        return self.export_run(run, output=output).table

    def sql(self, query: str) -> pd.DataFrame:
        """`query` as a frame."""
        return self.query(query).frame()
