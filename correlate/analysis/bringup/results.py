"""What a bring-up review finds."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import (
    FieldSerializationInfo,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
)

from silcorr.correlate.analysis.accuracy import Accuracy, Tolerance
from silcorr.correlate.analysis.bringup.spread import ConditionSpread
from silcorr.correlate.analysis.targets import TargetOutcome
from silcorr.correlate.data.lazy_rows import LazyRows
from silcorr.correlate.data.readings import StrayReading
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import RunInfo

PartName = Literal["model_to_rtl", "rtl_to_silicon", "model_to_silicon", "clock"]


class ErrorParts(Record):
    """An error, (model - silicon) / silicon in percent, in parts that add up. Negative means a slower chip."""

    model_to_rtl: float = 0
    rtl_to_silicon: float = 0
    model_to_silicon: float = 0
    """What cannot be split between the two above, for lack of an RTL result."""
    clock: float = 0


class WorkloadMiss(Record):
    """One workload at each stage. Simulated values are at the planned clock."""

    workload: str
    key: dict[str, str]
    model: float
    rtl: float | None
    silicon_at_planned_clock: float
    """Of all that it may take there, the nearest to the RTL, or else to the model."""
    range_at_planned_clock: tuple[float, float]
    """The least and the most that it may take there, as far as the clock's share of its time is unknown."""
    silicon: float
    error: float
    parts: ErrorParts
    repeats: int
    noise: float | None
    """The standard deviation of the silicon's repeats without strays, in percent."""
    cause: PartName | None
    """The largest of `leads`."""
    leads: list[PartName] = []
    """The parts that are beyond the tolerance and the noise, or else the largest where the whole miss is."""


class BringupLead(Record):
    """Something to look into."""

    kind: PartName | Literal["target", "outlier"]
    weight: float | None = None
    """The size of the effect, in percent of the silicon's total. Missed targets have none, and come first."""
    workloads: int | None = None
    examples: list[str]


class Bringup(Result):
    """The model, the RTL and the silicon side by side."""

    model: RunInfo
    rtl: RunInfo
    silicon: RunInfo
    boards: list[RunInfo] = []
    """The runs that `silicon` pools, if several were given."""
    metric: str
    unit: str
    tolerance: Tolerance
    planned_clock_hz: float | None
    achieved_clock_hz: float | None
    """The median over the silicon's results."""
    error: float
    """The error of the sums over all workloads."""
    parts: ErrorParts
    sizes: ErrorParts
    """The parts again, summed without their signs, so that opposite errors do not cancel."""
    largest_part: PartName
    """By `sizes`, without what rests on erratic readings."""
    noise: float | None
    """The pooled standard deviation of one silicon result, in percent."""
    undecided: list[str]
    """The workloads that miss by more than the tolerance, but are too noisy to be given a cause. The worst is first."""
    strays: list[StrayReading]
    workloads: Sequence[WorkloadMiss]
    """Those that miss by the most time come first."""
    left_out: int
    """The silicon's workloads that failed or have no prediction."""
    only_predicted: int
    """The model's workloads that the silicon lacks."""
    with_rtl: int
    """How many of `workloads` have an RTL result."""
    accuracy: dict[str, Accuracy]
    """Of the model against the silicon: `time` or `cycles`, and `energy` and `power` where both have them."""
    spread: list[ConditionSpread]
    targets: list[TargetOutcome]
    leads: list[BringupLead]

    @field_validator("workloads", mode="wrap")
    @classmethod
    def _left_unmade(cls, rows: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        return rows if isinstance(rows, LazyRows) else validate(rows)

    @field_serializer("workloads", mode="wrap")
    def _one_by_one(self, rows: Any, write: SerializerFunctionWrapHandler, info: FieldSerializationInfo):  # type: ignore[no-untyped-def]
        # A stated return type would take the place of the field's in the service's schema.
        return iter(rows) if isinstance(rows, LazyRows) and info.mode_is_json() else write(list(rows))
