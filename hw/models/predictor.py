"""One kind of model: what tuning and the design questions ask of a built-in model, a plug-in or a simulator."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from silcorr.correlate.analysis.tuning.space import Dimension, Level, Setting
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.run import Run
from silcorr.hw.models.protocol import Prediction
from silcorr.hw.models.workloads import ModelWorkloads


class Predictor(Protocol):
    """A model that has been given its workloads, and a setting of its parameters to start from."""

    name: str
    version: str
    label: str
    """The design that it stands for, for people to read."""
    workloads: ModelWorkloads
    start: Setting
    is_cheap: bool
    """Whether thousands of settings may be tried."""
    kinds: Mapping[str, str] = {}
    """The kinds that silcorr.toml declares for its metrics."""

    @property
    def first(self) -> Prediction:
        """The prediction at the start, with its warnings. It is an error if no workload has one."""

    def first_run(self) -> Run:
        """That prediction as a run, with the workloads in their order."""

    def adds_up(self, metric: str) -> bool:
        """Whether a metric is known to have a total."""

    def dimensions(self) -> list[Dimension]:
        """Every parameter that has a value."""

    def tunable(self, asked: Sequence[str]) -> list[Dimension]:
        """The parameters to tune: its usual ones, or each that is asked for as ``NAME`` or ``NAME=LOW..HIGH``."""

    def setting(self, changes: Mapping[str, Level]) -> Setting:
        """The start with a user's changes, such as ``2x``, and with any values that follow from those."""

    def spelt(self, setting: Setting) -> dict[str, str]:
        """A setting as a run records it."""

    def predict(self, settings: Sequence[Setting], rows: Indices | None = None) -> Iterator[Prediction]:
        """For each setting, the first prediction's metrics of some workloads or of all. What fails is NaN."""
