"""What the gate answers."""

from typing import Any, Literal, Self

from pydantic import model_validator

from silcorr.baselines.counters import MovedCounter
from silcorr.baselines.gate.policy import NamesRule, Rule, Waiver
from silcorr.baselines.nights import Cause, Night, Pin, RunPair, SideName, Verdict
from silcorr.baselines.noise import Evidence
from silcorr.baselines.worklist.results import GapMove
from silcorr.correlate.analysis.accuracy import Accuracy
from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.correlate.analysis.scores import Geomean
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.identity import Difference
from silcorr.correlate.data.messages import Message, Said
from silcorr.correlate.data.readings import StrayReading
from silcorr.correlate.data.records import Record, Result

Severity = Literal["fail", "unproven", "warn", "waived", "improved"]
"""The gravest first. A check is `unproven` if it found nothing, but could not have seen what it looks for."""


class Check(NamesRule):
    """One rule, applied to one metric and one class of workloads."""

    rule: Rule
    metric: str | None = None
    workload_class: str | None = None
    target: str | None = None

    @property
    def title(self) -> str:
        """A name that tells the check from the gate's others."""
        scope = [self.metric, self.workload_class and f"class {self.workload_class}"]
        name = f"{self.rule} {self.target}" if self.target else self.rule
        return f"{name} ({', '.join(filter(None, scope))})" if any(scope) else name


class WorkloadChange(Record):
    """A workload's error in the baseline and now, in percent. None where it has no pair."""

    workload: str
    before: float | None
    after: float | None


class Finding(Check):
    """A rule that fired."""

    severity: Severity
    message: Said
    before: float | None = None
    after: float | None = None
    threshold: float | None = None
    noise: float | None = None
    """The change that noise could explain, in points."""
    workloads: list[str] = []
    """Every workload at fault, or for a rule on an overall figure, those that weigh most. The worst is first."""
    changes: list[WorkloadChange] = []
    """The errors of the first few."""
    sides: list[SideName] = []
    """Those that lost results or left zero, which no common workload's value shows."""
    waivers: list[Waiver] = []
    gaps: list[str] = []
    """The ids of the gaps that are reopened."""


class SideChange(Record):
    """How the model or the reference differs from the baseline's."""

    moved: bool
    part: float | None
    """Its part of the change in MAPE, in points."""
    noise: float | None
    """The standard deviation of one result, in percent: from tonight's repeats, or else from past nights."""
    shared_noise: float | None = None
    """That of the part which all of a night's results have in common."""
    noise_from: list[Evidence]


class MetricChange(Record):
    """One metric in the baseline and now."""

    before: Accuracy
    """On the common workloads, as is `after`."""
    after: Accuracy
    overall: Accuracy
    """On all of the new pairs."""
    added: int
    missing: int
    cause: Cause
    model: SideChange
    reference: SideChange
    geomean_before: Geomean | None = None
    """With a roll-up: the score on the common groups, as is `geomean_after`."""
    geomean_after: Geomean | None = None
    incomplete: list[str] = []
    """With a roll-up: the groups that have lost a member."""
    estimate: Estimate | None = None
    """With a subset: the whole suite's figures now. `estimate_before` has the baseline's."""
    estimate_before: Estimate | None = None


class Differences(Record):
    """What each side's run states differently. `left` is the baseline's."""

    model: list[Difference]
    reference: list[Difference]


class GateResult(Result, RunPair):
    """The verdict on a new pair of runs."""

    verdict: Verdict
    cause: Cause
    """The sides that moved or lost results, whatever the verdict."""
    findings: list[Finding]
    improvements: list[Finding]
    checks: list[Check]
    """Every check of a rule that was made, whether or not it found anything."""
    metrics: dict[str, MetricChange]
    moved_counters: list[MovedCounter] = []
    """Those of each side that moved in the first metric, the one that explains most first."""
    differences: Differences
    strays: list[StrayReading] = []
    worklist: list[GapMove] = []
    """What this night changed on the worklist."""
    baseline: Pin
    pin_command: str
    """The command that makes the new pair the baseline."""
    where: str | None = None
    """The condition that the workloads met, where it is narrower than the baseline's."""
    restated: list[Said] = []
    """Those of the warnings that only repeat a finding or `withdrawn_runs`, for a reader who sees neither."""
    night: int | None = None
    """The number under which the verdict is recorded."""

    @model_validator(mode="before")
    @classmethod
    def _read_subchecks(cls, given: Any) -> Any:
        """A stored verdict may list some of its checks apart."""
        if isinstance(given, dict) and "subchecks" in given:
            given = dict(given)
            given["checks"] = given["checks"] + given.pop("subchecks")
        return given

    @property
    def doubts(self) -> list[Finding]:
        """What noise or lost results leave open, whether or not that decides the verdict."""
        warned = (each for each in self.findings if each.severity == "warn" and (each.noise or each.target))
        return [*(each for each in self.findings if each.severity == "unproven"), *warned]

    @property
    def unchecked_metrics(self) -> list[str]:
        """The baseline's metrics that this gate was not asked to check."""
        return [name for name in self.baseline.metrics if name not in self.metrics]

    def finding(self, number: int) -> Finding:
        """Findings count from 1, and the improvements follow them."""
        found = self.findings + self.improvements
        if not 0 < number <= len(found):
            raise NotFoundError(f"This verdict has no finding {number}.")
        return found[number - 1]

    def restating(self, warnings: list[str]) -> Self:
        """This verdict with more warnings, which say what its other fields do."""
        restated = list(dict.fromkeys(map(Message, [*self.restated, *warnings])))
        return self.model_copy(update={"restated": restated}).warned(warnings)

    def as_night(self, number: int) -> Night:
        """The verdict in brief."""
        return Night(
            **self.pair_fields(),
            id=number,
            baseline=self.baseline.name,
            kind="gate",
            verdict=self.verdict,
            cause=self.cause,
            correction=self.baseline.correction,
            accuracy={name: metric.overall for name, metric in self.metrics.items()},
            estimates={name: metric.estimate for name, metric in self.metrics.items() if metric.estimate},
        )
