"""The gate's policy: the ``[gate]`` section of silcorr.toml."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from silcorr.correlate.analysis.accuracy import Accuracy, Tolerance, accuracy
from silcorr.correlate.analysis.scores import geomean
from silcorr.correlate.analysis.targets import RELATIONS
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.text_columns import NUMBER, find_name

Rule = Literal[
    "missing",
    "missing_members",
    "failing_repeats",
    "zero_prediction",
    "zero_counter",
    "mape_rise",
    "total_error_rise",
    "geomean_error_rise",
    "workload_error",
    "target",
    "max_age",
    "reopened_gap",
]
_FIGURES = (*Accuracy.model_fields, "geomean_error")


@dataclass(frozen=True)
class AccuracyBound:
    """A bound on one accuracy figure, such as ``mape <= 5`` or ``abs(bias) < 2``."""

    figure: str
    absolute: bool
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "AccuracyBound":
        """Read a target. A wrong one is a `ValueError`, which the settings report with its place."""
        match = re.fullmatch(rf"(abs\()?(\w+)(?(1)\))([<>]=?)({NUMBER})%?", "".join(text.lower().split()))
        if not match or match[2] not in _FIGURES:
            raise ValueError(
                f"a target is written like 'mape <= 5' or 'abs(bias) < 2', on one of {', '.join(_FIGURES)}"
            )
        return cls(match[2], bool(match[1]), match[3], float(match[4]))

    def of(self, predicted: Floats, measured: Floats, tolerance: Tolerance) -> float | None:
        """The figure that the target bounds, on some pairs."""
        if self.figure == "geomean_error":
            value = geomean(predicted, measured).error
        else:
            value = getattr(accuracy(predicted, measured, tolerance), self.figure)
        return abs(value) if self.absolute and value is not None else value

    def is_met(self, value: float | None) -> bool:
        """Whether a figure meets the target, whatever binary rounding does to it. An undefined one does not."""
        return value is not None and bool(RELATIONS[self.relation](round(value, 9), self.bound))


def _target(text: str) -> str:
    AccuracyBound.parse(text)
    return text


def _tolerance(text: str) -> str:
    try:
        Tolerance.parse(text)
    except InputError as error:
        raise ValueError(str(error)) from error
    return text


_Points = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Limits(Record):
    """Thresholds and targets. Those that are not given are inherited."""

    mape_rise: _Points | None = None
    """The points by which MAPE may rise."""
    total_error_rise: _Points | None = None
    """The points by which the absolute total error may rise."""
    geomean_error_rise: _Points | None = None
    """With a roll-up, the points by which the absolute error of the geometric mean may rise."""
    tolerance: Annotated[str, AfterValidator(_tolerance)] | None = None
    """How much one workload's error may grow."""
    strict: bool | None = None
    """Whether one workload's growth fails the gate."""
    targets: list[Annotated[str, AfterValidator(_target)]] | None = None


class WorkloadClass(Limits):
    """Workloads that are judged apart from the rest, by limits of their own."""

    where: _Text
    metric: str | None = None
    baseline: str | None = None


class NamesRule(Record):
    """Stored verdicts and settings may name a rule as a `subrule`, beside the rule that it was filed under."""

    @model_validator(mode="before")
    @classmethod
    def _read_subrule(cls, given: Any) -> Any:
        if isinstance(given, dict) and "subrule" in given:
            given = dict(given)
            given["rule"] = given.pop("subrule") or given.get("rule")
        return given


class Waiver(NamesRule):
    """Leave, until a date, to break the rules. Each condition that is given narrows it."""

    reason: _Text
    expires: date
    """The last day, in UTC, on which it holds."""
    workloads: list[str] = []
    where: _Text | None = None
    rule: Rule | None = None
    metric: str | None = None
    baseline: str | None = None

    @model_validator(mode="after")
    def _is_narrow(self) -> Self:
        if not (self.workloads or self.where or self.rule):
            raise ValueError("a waiver must say what it covers, with workloads, where or rule")
        return self


@dataclass(frozen=True)
class Thresholds:
    """The limits in force for some workloads of one metric."""

    tolerance: Tolerance
    mape_rise: float = 1.0
    total_error_rise: float = 2.0
    strict: bool = False
    geomean_error_rise: float = 2.0

    def overridden(self, limits: Limits) -> "Thresholds":
        """These thresholds, with those that `limits` gives in their place."""
        given = limits.model_dump(
            include={"mape_rise", "total_error_rise", "geomean_error_rise", "strict"}, exclude_none=True
        )
        if limits.tolerance:
            given["tolerance"] = Tolerance.parse(limits.tolerance)
        return replace(self, **given)


class GatePolicy(Limits):
    """The limits for everything, their overrides, and the waivers."""

    significance: float = Field(0.01, gt=0, le=0.5)
    """The chance that noise alone fails a metric."""
    history: int = Field(20, ge=0, le=1_000)
    """How many past nights show the noise."""
    max_age_hours: float | None = Field(None, gt=0, allow_inf_nan=False)
    worklist: bool | list[str] = True
    """Whether a night that is recorded updates the worklist that suits it. Or the baselines that keep one each."""
    allow_unproven: bool = False
    """Whether a check that cannot tell, as in too much noise, only warns."""
    fail_on_reopened: bool = False
    """Whether a gap of the worklist that is reopened fails the gate."""
    metrics: dict[str, Limits] = {}
    classes: dict[str, WorkloadClass] = {}
    waivers: list[Waiver] = []

    def thresholds(self, metric: str, tolerance: Tolerance, of_suite: str | None = None) -> Thresholds:
        """Those of a metric, outside any class.

        `tolerance` holds where the policy gives none, and the suite's where the policy gives the metric none.
        """
        general = Thresholds(tolerance).overridden(self)
        return general.overridden(Limits(tolerance=of_suite)).overridden(self._own(metric))

    def targets_of(self, metric: str) -> list[str] | None:
        """The metric's own targets, or else the general ones."""
        own = self._own(metric).targets
        return self.targets if own is None else own

    def _own(self, metric: str) -> Limits:
        return self.metrics.get(find_name(metric, self.metrics) or metric, Limits())
