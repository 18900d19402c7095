"""A declared simulator, as a `Predictor`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from silcorr.correlate.analysis.tuning.space import Dimension, Level, Setting, as_text
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.data.run import Run, RunMeta
from silcorr.correlate.matching.definitions import declared_kinds
from silcorr.correlate.matching.kinds import AMOUNT, kind_of
from silcorr.hw.models.predictor import Predictor
from silcorr.hw.models.protocol import DURATIONS, Prediction
from silcorr.hw.models.totals import RATES
from silcorr.hw.models.workloads import ModelWorkloads
from silcorr.hw.simulators.outputs import SimulatedResults
from silcorr.hw.simulators.runner import Runner


class SimulatorPredictor(Predictor):
    """`stated` describes its run."""

    is_cheap = False

    def __init__(self, runner: Runner, start: Setting, stated: RunMeta) -> None:
        self.name = self.label = runner.plan.name
        self.version, self.start, self.workloads = stated.version or "", start, ModelWorkloads.of(runner.plan.workloads)
        self.runner, self._stated, self._declaration = runner, stated, runner.plan.declaration
        self.kinds = declared_kinds(runner.running.definitions)

    @cached_property
    def results(self) -> SimulatedResults:
        """Those at the start. They are simulated when first needed, so that a mistaken option costs nothing."""
        return self.runner.first(self.start)

    @cached_property
    def first(self) -> Prediction:
        return self._prediction(self.results, slice(None))

    @cached_property
    def _metrics(self) -> dict[str, Metric]:
        """A duration leads, if there is one."""
        known, values = self.results.metrics, self.results.values
        lead = next(name for name in (*DURATIONS, *known) if name in known and np.isfinite(values[name]).any())
        return {lead: known[lead]} | known

    def first_run(self) -> Run:
        return self.results.run(self._stated)

    def adds_up(self, metric: str) -> bool:
        kind = kind_of(metric, self._metrics[metric], self.kinds)
        return kind == AMOUNT or (metric in RATES and next(iter(self._metrics)) in DURATIONS)

    def dimensions(self) -> list[Dimension]:
        return [knob.dimension(name, self.start[name]) for name, knob in self._declaration.parameters.items()]

    def tunable(self, asked: Sequence[str]) -> list[Dimension]:
        return self._declaration.tunable(self.start, asked)

    def setting(self, changes: Mapping[str, Level]) -> Setting:
        return self._declaration.setting(self.start, changes)

    def spelt(self, setting: Setting) -> dict[str, str]:
        return {name: as_text(level) for name, level in setting.items()}

    def predict(self, settings: Sequence[Setting], rows: Indices | None = None) -> Iterator[Prediction]:
        wanted = None if rows is None else rows.tolist()
        if wanted and self.runner.plan.in_batches:  # the others come too, so that no setting needs a second process
            wanted = sorted({*wanted, *(self.results.attempts.keys() - self.results.problems.keys())})
        for found in self.runner.simulate(settings, wanted):
            yield self._prediction(found, slice(None) if rows is None else rows)

    def _prediction(self, found: SimulatedResults, rows: Indices | slice) -> Prediction:
        nothing = np.full(len(self.workloads.frame), np.nan)
        return Prediction(
            {name: found.values.get(name, nothing)[rows] for name in self._metrics},
            units={name: metric.unit for name, metric in self._metrics.items()},
            warnings=found.doubts(),
        )
