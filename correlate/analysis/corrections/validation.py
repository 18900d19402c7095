"""Grouped cross-validation, the choice among methods, and an accuracy that the choice does not flatter."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.analysis.corrections.methods.simple import Unchanged
from silcorr.correlate.analysis.corrections.protocol import CorrectionMethod, Inputs, UnsuitableError
from silcorr.correlate.analysis.corrections.training import Trained
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.executors import map_items, one_thread

NONE = Unchanged.name
_TO_HELP = 2  # standard errors by which a method must beat the raw model
_DECISIVE = 4  # standard errors by which a lead is no luck
_TIE_SHARES = (0.02, 0.1)  # a lead below the first share of the best MAPE is a tie, and above the second is not
_NEGLIGIBLE = 0.01  # MAPE points

Predictions = Mapping[str, Floats]
"""By method, simplest first."""


@dataclass(frozen=True)
class TrainingSet:
    """Pairs to learn from, each with its group and its fold."""

    inputs: Inputs
    measured: Floats
    per: str | None
    groups: Indices
    folds: Indices
    seed: int

    def train(self, method: CorrectionMethod, without: Sequence[int] = ()) -> Trained:
        """Fit a method to the pairs outside some folds."""
        rows = np.flatnonzero(~np.isin(self.folds, without))
        with one_thread():
            return Trained.fit(method, self.inputs.take(rows), self.measured[rows], self.per, self.seed)

    def hold_out(self, task: tuple[CorrectionMethod, tuple[int, ...]]) -> Floats | str:
        """Predict the pairs in some folds from the rest, or else say why the method does not suit them."""
        method, folds = task
        try:
            return self.train(method, folds).predict(self.inputs.take(np.flatnonzero(np.isin(self.folds, folds))))[0]
        except UnsuitableError as error:
            return str(error)


@dataclass(frozen=True)
class Validation:
    """The method to use, and what it can be expected to do."""

    method: str
    held_out: Floats
    """For each pair, a prediction by a model that was chosen and fitted without the pair's fold."""
    tried: Predictions
    skipped: dict[str, str]


def validate(problem: TrainingSet, methods: Sequence[CorrectionMethod], executor: Executor | None) -> Validation:
    """Cross-validate one method, or choose among several, of which the first is `none`."""
    folds = [(fold,) for fold in range(problem.folds.max() + 1)]
    found, skipped = _hold_out(problem, methods, folds, executor, "Validating")
    tried = {name: np.nansum(list(parts.values()), axis=0) for name, parts in found.items()}
    if not tried:
        raise UnsuitableError(f"The method {methods[0].name} does not suit these pairs: {skipped[methods[0].name]}.")
    if len(methods) == 1:
        return Validation(methods[0].name, tried[methods[0].name], tried, skipped)
    scores = Scores.of(tried, problem.measured, problem.groups)
    chosen = scores.choice()
    rivals = [method for method in methods if method.name in scores.rivals(chosen)]
    held_out = tried[chosen] if chosen == NONE or len(rivals) == 1 else _nested(problem, rivals, tried, executor)
    if Scores.of({NONE: tried[NONE], chosen: held_out}, problem.measured, problem.groups).best() == NONE:
        chosen, held_out = NONE, tried[NONE]
    return Validation(chosen, held_out, tried, skipped)


def _nested(
    problem: TrainingSet, rivals: list[CorrectionMethod], tried: Predictions, executor: Executor | None
) -> Floats:
    """Choose again for each fold, by a cross-validation of the other folds alone, and predict with that choice."""
    folds = range(problem.folds.max() + 1)
    found, _ = _hold_out(problem, rivals, list(combinations(folds, 2)), executor, "Validating the choice")
    held_out = np.empty(len(problem.measured))
    for fold in folds:
        rest = problem.folds != fold
        inner = {NONE: problem.inputs.predicted[rest]} | {
            name: np.nansum([values for left_out, values in parts.items() if fold in left_out], axis=0)[rest]
            for name, parts in found.items()
        }
        held_out[~rest] = tried[Scores.of(inner, problem.measured[rest], problem.groups[rest]).choice()][~rest]
    return held_out


def _hold_out(
    problem: TrainingSet,
    methods: Sequence[CorrectionMethod],
    left_out: Sequence[tuple[int, ...]],
    executor: Executor | None,
    description: str,
) -> tuple[dict[str, dict[tuple[int, ...], Floats]], dict[str, str]]:
    """For each method and each set of folds, predictions there and NaN elsewhere; and the methods that failed."""
    tasks = [(method, folds) for method in methods for folds in left_out]
    found: dict[str, dict[tuple[int, ...], Floats]] = {method.name: {} for method in methods}
    skipped = {}
    for (method, folds), outcome in zip(tasks, map_items(problem.hold_out, tasks, executor, description), strict=True):
        if isinstance(outcome, str):
            skipped[method.name] = outcome
        else:
            values = found[method.name][folds] = np.full(len(problem.measured), np.nan)
            values[np.isin(problem.folds, folds)] = outcome
    return {name: parts for name, parts in found.items() if name not in skipped}, skipped


@dataclass(frozen=True)
class Scores:
    """The size of each method's error on each pair."""

    errors: Mapping[str, Floats]
    groups: Indices

    @classmethod
    def of(cls, predictions: Predictions, measured: Floats, groups: Indices) -> "Scores":
        """Score the predictions of several methods."""
        return cls({name: np.abs(percent_errors(values, measured)) for name, values in predictions.items()}, groups)

    def best(self) -> str:
        """The method with the least MAPE."""
        return min(self.errors, key=lambda name: self.errors[name].mean())

    def choice(self) -> str:
        """Of the methods that clearly beat the raw model, the simplest that ties with the best."""
        helpful = {name: errors for name, errors in self.errors.items() if self.helps(name)}
        if not helpful:
            return NONE
        best = Scores(helpful, self.groups).best()
        return next(name for name in helpful if self._ties(name, best))

    def helps(self, method: str, other: str = NONE) -> bool:
        """Whether a method clearly beats another."""
        return self._leads(method, other, _TO_HELP)

    def rivals(self, chosen: str) -> list[str]:
        """The chosen method, and those that other pairs might have made the choice."""
        return [name for name in self.errors if name == chosen or not self._leads(chosen, name, _DECISIVE)]

    def _lead(self, leader: str, other: str) -> tuple[float, float]:
        """The difference in MAPE and its standard error, for which a group counts as one observation."""
        differences = self.errors[other] - self.errors[leader]
        lead, count = differences.mean(), np.count_nonzero(np.bincount(self.groups))
        sums = np.bincount(self.groups, differences - lead)
        return lead, float(np.sqrt(sums @ sums * count / (count - 1))) / len(differences)

    def _leads(self, leader: str, other: str, standard_errors: float) -> bool:
        lead, error = self._lead(leader, other)
        return lead > max(standard_errors * error, _NEGLIGIBLE)

    def _ties(self, simpler: str, best: str) -> bool:
        lead, error = self._lead(best, simpler)
        least, most = (share * self.errors[best].mean() for share in _TIE_SHARES)
        return bool(lead <= max(np.clip(error, least, most), _NEGLIGIBLE))
