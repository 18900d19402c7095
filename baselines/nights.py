"""What is recorded of a night: a pair of runs that was pinned or gated."""

from collections.abc import Sequence
from typing import Any, Literal

from silcorr.correlate.analysis.accuracy import Accuracy
from silcorr.correlate.analysis.sampling.estimation import Estimate
from silcorr.correlate.analysis.scores import Geomean
from silcorr.correlate.data.errors import ConflictError, listed
from silcorr.correlate.data.messages import command
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import CorrectionRef, Moment, Name, RunInfo, Source
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.definitions import MetricDefinition
from silcorr.correlate.matching.selection import Selection, all_of
from silcorr.correlate.matching.slices import Weights
from silcorr.correlate.store.catalogue import RunEntry, UseChange
from silcorr.correlate.store.database import now

Verdict = Literal["pass", "fail", "unproven"]
SideName = Literal["model", "reference"]
SIDES: tuple[SideName, SideName] = ("model", "reference")
Cause = Literal["none", "model", "reference", "both"]

_PAIRING = ("on", "clock_hz", "allow_mismatch")
_ROLL_UP = ("rollup", "weight", "times", "weights")
_REMEMBERED = ("where", *_ROLL_UP, "weights_from", "definitions", "suite", "headline", "tolerances")


class RunLabel(Record):
    """Enough of a run's description to say which it was."""

    name: str
    source: Source
    design: str | None
    revision: str | None
    model: str | None
    version: str | None
    tags: dict[str, str]

    @classmethod
    def of(cls, run: RunEntry | RunInfo) -> "RunLabel":
        """The label of a run's description or of its catalogue entry."""
        return cls(**{name: getattr(run, name) for name in cls.model_fields})

    @property
    def commit(self) -> str | None:
        """The tag `commit`, if the run has it."""
        return self.tags.get("commit")


class RunPair(Record):
    """A run of predictions and a run of measurements, at a time."""

    at: Moment
    design: str | None
    predicted: RunLabel
    measured: RunLabel
    withdrawn_runs: dict[str, str] = {}
    """The runs that this rests on and that are withdrawn now, with their reasons. It is found anew when loaded."""

    @classmethod
    def of(cls, predicted: RunEntry | RunInfo, measured: RunEntry | RunInfo) -> "RunPair":
        """The pair of two stored runs, by their entries, or of files, which count as made now."""
        at = now()
        if isinstance(predicted, RunEntry) and isinstance(measured, RunEntry):
            both = predicted, measured
            # A time that was not stated says nothing of when a run was made, so then the newer arrival decides.
            at = max(both, key=lambda run: run.at if all(map(is_dated, both)) else run.stored_at).at
        design = measured.design or predicted.design
        return cls(at=at, design=design, predicted=RunLabel.of(predicted), measured=RunLabel.of(measured))

    def pair_fields(self) -> dict[str, Any]:
        """The fields that every kind of pair has."""
        return {name: getattr(self, name) for name in RunPair.model_fields}


def is_dated(run: RunEntry) -> bool:
    """Whether the run's time was stated."""
    return run.at != run.stored_at


class Night(RunPair):
    """A recorded pin or gate, in brief."""

    id: int
    baseline: str
    kind: Literal["pin", "gate"]
    verdict: Verdict | None = None
    cause: Cause | None = None
    correction: CorrectionRef | None
    accuracy: dict[str, Accuracy]
    """For each metric, on all of the night's pairs."""
    estimates: dict[str, Estimate] = {}
    """For each metric, if the night was gated with a subset."""
    withdrawn: bool = False
    """Whether either run is withdrawn now."""
    author: str | None = None
    """Who pinned or gated, unless an older release did."""

    def mape(self, metric: str) -> float | None:
        """That of the whole suite, which may be an estimate."""
        return (self.estimates[metric].best if metric in self.estimates else self.accuracy[metric]).mape

    @property
    def subset(self) -> str | None:
        """The name of the subset that its figures are estimated from, if they are."""
        return next((each.subset for each in self.estimates.values() if not each.actual), None)


class Pin(RunPair):
    """One position of a baseline, and who put it there."""

    name: Name
    number: int
    """1 for the baseline's first pin."""
    pinned_at: Moment
    author: str
    reason: str | None = None
    correction: CorrectionRef | None = None
    where: str | None = None
    on: list[str] = []
    clock_hz: float | None = None
    allow_mismatch: bool = False
    chosen_metrics: list[str] = []
    """The metrics that were asked for; none if it holds all that its runs share."""
    rollup: list[str] = []
    weight: str | None = None
    times: str | None = None
    weights: Weights = {}
    weights_from: list[str] = []
    definitions: dict[str, MetricDefinition] = {}
    suite: str | None = None
    headline: str | None = None
    tolerances: dict[str, str] = {}
    metrics: dict[str, Accuracy]
    geomeans: dict[str, Geomean] = {}
    """With a roll-up, the score of each metric."""
    members: dict[str, int] = {}
    """With a roll-up, how many members stand behind each metric."""
    retired: UseChange | None = None
    """Who retired the baseline and why, if it is retired now. It is found anew when loaded."""

    @staticmethod
    def remembered(selection: Selection) -> dict[str, Any]:
        """The fields in which a pin keeps its selection."""
        pairing = {name: getattr(selection.matching, name) for name in _PAIRING}
        return {**pairing, "chosen_metrics": selection.metrics, **{n: getattr(selection, n) for n in _REMEMBERED}}

    @property
    def rolls_up(self) -> bool:
        """Whether the baseline's workloads are groups."""
        return self._roll_up().rolls_up

    @property
    def groups(self) -> list[str]:
        """The features that it is rolled up by."""
        return list(self._roll_up().groups)

    def rolls_up_as(self, selection: Selection) -> bool:
        """Whether the selection has the baseline's groups, by the same weight or count."""
        ours, theirs = (
            (
                {name.casefold() for name in each.groups},
                (each.weighed_by or "").casefold(),
                (each.times or "").casefold(),
            )
            for each in (self._roll_up(), selection)
        )
        return ours == theirs

    def _roll_up(self) -> Selection:
        return Selection(rollup=self.rollup, weight=self.weight, times=self.times, weights=self.weights)

    def outdated(self, asked: Selection) -> list[str]:
        """Warnings of the weights and definitions that have changed since the baseline was pinned with them."""
        changed = [
            f"[metrics.{name}]"
            for name, definition in asked.definitions.items()
            if self.definitions.get(name) != definition and (name in self.definitions or find_name(name, self.metrics))
        ]
        changed += (
            ["the weights"] if asked.weights and asked.weights != self.weights and self.rolls_up_as(asked) else []
        )
        if not changed:
            return []
        return [f"Changed since the pin: {listed(changed)}. The gate uses what was pinned, until it is pinned again."]

    def matching(self, asked: Matching) -> Matching:
        """How to pair runs for this baseline: as when it was pinned, but for what is asked now."""
        return asked.model_copy(update={name: getattr(asked, name) or getattr(self, name) for name in _PAIRING})

    def selection(self, asked: Selection) -> Selection:
        """What a gate looks at: as when the baseline was pinned, but for what is asked now.

        Conditions add up. The definitions of metrics, and the weights of the baseline's own roll-up, are the pin's.
        """
        chosen = {name: getattr(self, name) for name in _REMEMBERED}
        if asked.rolls_up:
            given = {name: getattr(asked, name) or chosen[name] for name in _ROLL_UP}
            chosen |= {} if self.rolls_up_as(asked.model_copy(update=given)) else given
        if not self.rolls_up:  # no kind was used, so today's can be
            chosen["definitions"] = {
                name: MetricDefinition(kind=each.kind) for name, each in asked.definitions.items() if each.kind
            } | self.definitions
        chosen |= {"tolerances": self.tolerances | asked.tolerances, "matching": self.matching(asked.matching)}
        is_part = (self.where or "").startswith(f"({asked.where}) and (")  # as a suite's is, if the pin added to it
        chosen["where"] = self.where if is_part else all_of(self.where, asked.where)
        # The baseline's metrics are gated, whichever of them leads.
        return asked.model_copy(update=chosen | {"headline": None})

    def doubts(self) -> list[str]:
        """A warning, if the pin rests on a withdrawn run."""
        return resting_on(f"Pin {self.number} of baseline {self.name!r}", self.withdrawn_runs)

    def require_in_use(self, what: str) -> None:
        """Refuse `what` may not be done to a retired baseline."""
        if retired := self.retired:
            raise ConflictError(
                f"Baseline {self.name!r} cannot be {what}: {retired.author} retired it on {retired.at:%Y-%m-%d} "
                f"({retired.reason}). Name another, or bring it back with `{command('baseline reinstate', self.name)}`."
            )

    def as_night(self, number: int) -> Night:
        """The pin in brief."""
        return Night(
            **self.pair_fields(),
            id=number,
            baseline=self.name,
            kind="pin",
            correction=self.correction,
            accuracy=self.metrics,
        )


def nights_in_doubt(nights: Sequence[RunPair]) -> list[str]:
    """A warning, if any of some nights rest on withdrawn runs."""
    doubted = [night.withdrawn_runs for night in nights if night.withdrawn_runs]
    runs = {name: reason for own in doubted for name, reason in own.items()}
    return resting_on("A night" if len(doubted) == 1 else f"A set of {len(doubted):,} nights", runs)


class NightList(Result):
    """Recorded nights, oldest first."""

    nights: list[Night]


class Pinned(Result):
    """A baseline after it was moved."""

    baseline: Pin
    previous: Pin | None
    dry_run: bool = False
    """Whether nothing was stored."""


class BaselineList(Result):
    """The present pin of each baseline."""

    baselines: list[Pin]
    """Those in use."""
    retired: list[Pin] = []


class BaselineHistory(Result):
    """A baseline, and every pin that it has had, oldest first."""

    baseline: Pin
    history: list[Pin]
    retirements: list[UseChange] = []
    """Each time that it was retired or reinstated."""
