"""Predict workloads with a model, and store the run."""

from dataclasses import dataclass, replace
from typing import Annotated

from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import RunMeta
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.receipts import store_run
from silcorr.hw.models.analytical import AnalyticalPredictor
from silcorr.hw.models.audit import Counts, counts_origin, faster_than_peak, measured_duration
from silcorr.hw.models.runs import Predicted, model_run
from silcorr.hw.models.setup import Setup
from silcorr.hw.models.totals import Totalling
from silcorr.ingest.checks import check_run
from silcorr.ingest.options import IngestOptions
from silcorr.operations._options import At, NewRun, Tags
from silcorr.operations._predicting import Predicting
from silcorr.operations._simulating import Simulator
from silcorr.operations._workloads import WorkloadSet
from silcorr.reports.views import models as views
from silcorr.seam.client import Client, Names, assignments, names
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request, StoreRun


@dataclass(frozen=True, kw_only=True)
class PredictOperation(Predicting, Operation[Predicted]):
    """Predict the workloads of a run or a table, and store the result as a model run.

    Example: silcorr predict stage gemms.csv --device b200 --run b200-model
    """

    show = staticmethod(views.predicted)
    run: NewRun
    feature: Annotated[Names, Option("[NAME=]EXPR", "For a table: a feature to add or rename.")] = None
    counts: Annotated[str | None, Option("profiler|source", "Where the kernels' FLOPs and bytes come from.")] = None
    sum_by: Annotated[Names, Option("FEATURE", "Store a total for each value, such as each application.")] = None
    design: Annotated[str | None, Option("D", "The run's design. Default: the device's name.")] = None
    revision: Annotated[str | None, Option("R", "The run's revision. For npu, it chooses the device.")] = None
    at: At = None
    tag: Tags = None

    def perform(self, client: Client) -> Predicted:
        tags = assignments("--tag", self.tag)
        stated = IngestOptions.checked(source="model", design=self.design, revision=self.revision, at=self.at, tag=tags)
        simulator = self.simulator(client)
        setup = None if simulator else self.setup(client, self.revision)
        workloads = self.workload_set(client, self.workloads, self.where, self.key, self.feature)
        meta, sum_by = stated.meta(self.run), names(self.sum_by)
        if simulator:
            recipe = simulator.recipe.overridden(stated.model_dump(exclude_defaults=True, exclude={"source"}))
            return self._simulate(client, replace(simulator, recipe=recipe), workloads)
        request = Predict.checked(stated=meta, setup=setup, workloads=workloads, counts=self.counts, sum_by=sum_by)
        return client.send(request)

    def _simulate(self, client: Client, simulator: Simulator, workloads: WorkloadSet) -> Predicted:
        source = workloads.fetch(client)
        with self.running(client, simulator, source, as_written=True) as model:
            run = model.first_run()
        client.warnings.extend(model.first.warnings)
        parents = [source.name] if isinstance(workloads.run, str) else []
        run = run.restated(name=self.run, parents=parents)
        return Predicted(
            **dict(client.send(StoreRun(run=client.noting(check_run(run, client.settings.checks))))),
            model=run.info.model or model.name,
            version=model.version,
            device=run.info.design or "",
            counts=None,
            totals=Totalling(model).base,
            parameters=model.start,
            processes=model.runner.started,
            reused=model.runner.reused,
            failures=model.results.failures(),
        )


class Predict(Request[Predicted]):
    """Run a model, and store its predictions."""

    operation = "predict"
    writes = True
    repeatable = True
    setup: Setup
    workloads: WorkloadSet
    stated: RunMeta
    counts: Counts | None = None
    sum_by: list[str] = []

    def execute(self, database: Database) -> Predicted:
        workloads, withdrawn = self.workloads.load(database)
        model = AnalyticalPredictor(self.setup, workloads)
        prediction = model.first
        origin, doubts = counts_origin(workloads, self.counts)
        source = workloads.run.info
        tags = self.stated.tags | ({"counts": origin} if origin else {})
        parents = [source.name] if isinstance(self.workloads.run, str) else []
        stated = self.stated.model_copy(update={"tags": tags, "parents": parents})
        run = model_run(self.setup, workloads, prediction, stated, self.sum_by)
        if source.design not in (None, run.info.design):
            doubts.append(
                f"The workloads come from the design {source.design!r}, and this run is of {run.info.design!r}. "
                f"If they are one design, say so with {flag('--design')}, or `compare` will refuse the pair."
            )
        elif source.source != "model":
            doubts += faster_than_peak(workloads, prediction, measured_duration(workloads, prediction))[1]
        whole = Totalling(model).base
        with database.writing() as connection:
            stored = store_run(connection, run, [*withdrawn, *prediction.warnings, *doubts])
        return Predicted(
            **dict(stored), model=model.name, version=model.version, device=model.label, counts=origin, totals=whole
        )
