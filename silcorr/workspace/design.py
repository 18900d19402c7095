"""Design questions: sweeps, two designs side by side, sensitivity and targets. None of them stores anything."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from silcorr.correlate.store.database import Database
from silcorr.hw.models import design
from silcorr.hw.models.design import Sensitivity, Sweep, TargetReport, Versus
from silcorr.hw.models.setup import Setup
from silcorr.workspace.base import Names, RunLike, names
from silcorr.workspace.models import DeviceLike, ModelBase, Overrides, assignments
from silcorr.workspace.requests import Request
from silcorr.workspace.workloads import WorkloadSet


class SweepDesigns(Request[Sweep]):
    """Predict the workloads at every combination of some parameters' values."""

    operation = "sweep"
    setup: Setup
    workloads: WorkloadSet
    vary: dict[str, list[str]]
    held: list[str] = []
    """Parameters that were set, and so do not scale with those that vary."""
    targets: list[str] = []

    def execute(self, database: Database) -> Sweep:
        workloads, warnings = self.workloads.load(database)
        return design.sweep(self.setup, workloads, self.vary, self.held, self.targets).warned(warnings)


class CompareDesigns(Request[Versus]):
    """Predict the workloads on a design and on a baseline."""

    operation = "versus"
    setup: Setup
    baseline: Setup
    workloads: WorkloadSet

    def execute(self, database: Database) -> Versus:
        workloads, warnings = self.workloads.load(database)
        return design.versus(self.setup, self.baseline, workloads).warned(warnings)


class RankParameters(Request[Sensitivity]):
    """Rank a device's parameters by their effect on the workloads."""

    operation = "sensitivity"
    setup: Setup
    workloads: WorkloadSet
    metric: str | None = None
    step: float = Field(10, gt=0, lt=100)

    def execute(self, database: Database) -> Sensitivity:
        workloads, warnings = self.workloads.load(database)
        return design.sensitivity(self.setup, workloads, self.metric, self.step).warned(warnings)


class CheckTargets(Request[TargetReport]):
    """Hold a design's predictions to targets."""

    operation = "targets"
    setup: Setup
    workloads: WorkloadSet
    targets: list[str] = Field(min_length=1)

    def execute(self, database: Database) -> TargetReport:
        workloads, warnings = self.workloads.load(database)
        return design.check_targets(self.setup, workloads, self.targets).warned(warnings)


class DesignMethods(ModelBase):
    """Methods that ask a model about designs. They take workloads and devices as `predict` does."""

    def sweep(
        self,
        model: str,
        workloads: RunLike,
        *,
        vary: Mapping[str, Sequence[str | float]] | Sequence[str],
        target: Names = None,
        device: DeviceLike | None = None,
        version: str | None = None,
        overrides: Overrides = None,
        dtype: str | None = None,
        where: str | None = None,
        key: Names = None,
    ) -> Sweep:
        """The totals at every combination of values, given as ``{"cores": [96, 128]}`` or ``["cores=96,128"]``."""
        if not isinstance(vary, Mapping):
            vary = {name: text.split(",") for name, text in assignments("--vary", vary).items()}
        values = {name: [str(value) for value in given] for name, given in vary.items()}
        setup = self._setup(model, device, version, overrides)
        chosen, held = self._workload_set(workloads, dtype, where, key), list(assignments("--set", overrides))
        return self._ask(SweepDesigns, setup, chosen, vary=values, held=held, targets=names(target))

    def versus(
        self,
        model: str,
        workloads: RunLike,
        *,
        device: DeviceLike | None = None,
        baseline: DeviceLike | None = None,
        version: str | None = None,
        overrides: Overrides = None,
        dtype: str | None = None,
        where: str | None = None,
        key: Names = None,
    ) -> Versus:
        """Compare `device`, with the overrides, against `baseline`, which defaults to the device without them."""
        setup = self._setup(model, device, version, overrides)
        theirs, _ = self._setup(model, baseline or device, version, None)
        return self._ask(CompareDesigns, setup, self._workload_set(workloads, dtype, where, key), baseline=theirs)

    def sensitivity(
        self,
        model: str,
        workloads: RunLike,
        *,
        metric: str | None = None,
        step: float = 10,
        device: DeviceLike | None = None,
        version: str | None = None,
        overrides: Overrides = None,
        dtype: str | None = None,
        where: str | None = None,
        key: Names = None,
    ) -> Sensitivity:
        """Rank the parameters by what lowering and raising each by `step` percent does to a metric's total."""
        setup = self._setup(model, device, version, overrides)
        chosen = self._workload_set(workloads, dtype, where, key)
        return self._ask(RankParameters, setup, chosen, metric=metric, step=step)

    def targets(
        self,
        model: str,
        workloads: RunLike,
        *,
        target: Names,
        device: DeviceLike | None = None,
        version: str | None = None,
        overrides: Overrides = None,
        dtype: str | None = None,
        where: str | None = None,
        key: Names = None,
    ) -> TargetReport:
        """Check targets such as ``time <= 2ms``, on each workload, or ``total energy <= 5J``."""
        setup = self._setup(model, device, version, overrides)
        return self._ask(CheckTargets, setup, self._workload_set(workloads, dtype, where, key), targets=names(target))
