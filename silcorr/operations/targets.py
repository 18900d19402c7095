"""Exit with 1 unless a run or a design meets its latency and energy targets."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from pydantic import Field

from silcorr.correlate.analysis.run_targets import hold_run
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.store.corrected import scorer_of
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.hw.models import design
from silcorr.hw.models.design import TargetReport
from silcorr.hw.models.predictor import Predictor
from silcorr.operations._predicting import ModelRequest, Predicting
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.operations._simulating import FOR_SIMULATORS
from silcorr.reports.views import design as views
from silcorr.seam.client import Client, Names, RunLike, names
from silcorr.seam.declaration import Operation, Option, inputs

_FOR_RUNS = ("rollup", "weight", "times", "weights", "suite", "on", "clock")
_FOR_MODELS = ("device", "version", "overrides", "dtype", *FOR_SIMULATORS)


@dataclass(frozen=True)
class TargetsOperation(Predicting, Selecting, Operation[TargetReport]):
    """Check a run, or a model's predictions, against targets. The command exits with 0 only if all are met.

    A corrected run has intervals, so a target may also be too close to call.

    Example: silcorr targets stage gemms.csv --device b200 --target 'total time <= 2ms'
    """

    show = staticmethod(views.targets)
    # These two take more than a model's other questions do, since a run stands alone.
    model: Annotated[RunLike, Option("RUN|MODEL", "A run or a file; or a model or a simulator.")]  # type: ignore[assignment]
    workloads: Annotated[RunLike | None, Option("[WORKLOADS]", "For a model: a run or a table.")] = None
    _: KW_ONLY
    target: Annotated[Names, Option("TARGET", "Such as 'time <= 2ms' for each workload, or 'total energy <= 5J'.")]

    def perform(self, client: Client) -> TargetReport:
        targets = names(self.target)
        if self.workloads is not None:
            self._refuse(_FOR_RUNS, f"is for a run. Store the predictions with `{command('predict')}` first")
            return self.ask(client, CheckTargets, targets=targets)
        self._refuse(_FOR_MODELS, "is for a model. Name its workloads after it")
        return client.send(
            CheckRun.checked(selection=self.selection(client, None, (self.model, "model")), targets=targets)
        )

    def _refuse(self, unusable: Sequence[str], reason: str) -> None:
        for each in inputs(type(self)):
            if each.name in unusable and getattr(self, each.name):
                raise InputError(f"{flag(each.flag)} {reason}.")

    def fails(self, result: TargetReport) -> bool:
        return result.verdict == "fail"


class CheckRun(SelectingRequest[TargetReport]):
    """Hold a run to targets."""

    operation = "run-targets"
    roles = ("run",)
    targets: list[str] = Field(min_length=1)

    def execute(self, database: Database) -> TargetReport:
        (run,), withdrawn = load_runs(database, *self.selection.runs)
        scorer, doubts = scorer_of(database, run)
        outcomes, warnings = hold_run(self.selection, run, self.targets, scorer.correction if scorer else None)
        verdict = "pass" if all(each.met for each in outcomes) else "fail"
        return TargetReport(run=run.name, verdict=verdict, targets=outcomes).warned(withdrawn + doubts + warnings)


class CheckTargets(ModelRequest[TargetReport]):
    """Hold a design's predictions to targets."""

    operation = "targets"
    targets: list[str] = Field(min_length=1)

    def answer(self, model: Predictor) -> TargetReport:
        return design.check_targets(model, self.targets)
