"""Applies a stored subset to new runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from silcorr.baselines.subsets.store import Subset, load_subset
from silcorr.correlate.analysis.comparison import CompareOptions, Comparison, compare
from silcorr.correlate.analysis.sampling.estimation import FULL, Estimate, SuiteValues, estimate
from silcorr.correlate.data.errors import IncomparableError, InputError, NotFoundError, listed
from silcorr.correlate.data.messages import command, flag
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.alignment import Alignment, Matching, align
from silcorr.correlate.matching.conversions import conversion
from silcorr.correlate.matching.filtering import with_workloads
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs

_LAST, _MEMBERS, _GIVEN = (0, 1), 2, 3  # places in the alignment
_SUITE = ("where", "rollup", "weight", "times", "weights")


@dataclass(frozen=True)
class LoadedSubset:
    """A subset, with the full runs that it was drawn from."""

    subset: Subset
    last: Selected

    @classmethod
    def load(cls, database: Database, name: str) -> "LoadedSubset":
        """The subset of that name."""
        with database.reading() as connection:
            subset = load_subset(connection, name)
        runs, warnings = load_runs(database, subset.predicted, subset.measured or subset.predicted)
        return cls(subset, replace(subset.selection.among(runs), warnings=warnings))

    def selection(self, asked: Selection) -> Selection:
        """What is asked, with the subset's own suite and pairing where that says nothing."""
        own = self.subset.selection
        unsaid = {name: getattr(asked, name) or getattr(own, name) for name in (*_SUITE, "headline")}
        pairing = {name: getattr(asked.matching, name) or getattr(own.matching, name) for name in ("on", "clock_hz")}
        chosen = asked.model_copy(update=unsaid | {"matching": asked.matching.model_copy(update=pairing)})
        self.check_suite(chosen, "this command")
        return chosen

    def check_suite(self, selection: Selection, owner: str) -> None:
        """Refuse another suite than the subset's, for which its weights would be wrong."""
        if unlike := [name for name in _SUITE if getattr(selection, name) != getattr(self.subset.selection, name)]:
            raise InputError(
                f"Subset {self.subset.name!r} and {owner} differ in {listed([flag(f'--{name}') for name in unlike])}, "
                "so it stands for other workloads. Choose a subset with the same options."
            )

    def beside(self, runs: Sequence[Run], matching: Matching) -> "Estimator":
        """Some selected runs, with their workloads numbered as the suite's."""
        return Estimator(self, align([*self.last.runs, self.subset.members.as_run(), *runs], matching), matching)


@dataclass(frozen=True)
class Estimator:
    """Estimates the suite's figures from any predictions and measurements among some runs."""

    loaded: LoadedSubset
    alignment: Alignment
    matching: Matching

    def estimate(
        self, metric: str, runs: tuple[int, int] = (0, 1), without: Collection[str] = (), like: int | None = None
    ) -> Estimate | None:
        """None if the subset's full runs lack the metric.

        `without` has the labels of workloads to take out of the suite. A prediction counts only if the run `like` has
        that workload too.
        """
        subset, whole = self.loaded.subset, self.alignment
        last, tonight = self._values(metric, *_LAST), self._values(metric, runs[0] + _GIVEN, runs[1] + _GIVEN)
        if not (last and tonight):
            return None
        if like is not None:
            is_used = (whole.rows(like + _GIVEN) >= 0) | (whole.rows(_MEMBERS) >= 0)
            tonight = replace(tonight, predicted=np.where(is_used, tonight.predicted, np.nan))
        suite = np.flatnonzero(last.paired)
        suite = suite[~np.isin(whole.labels(suite), list(without))] if without else suite
        is_member = np.isin(whole.ids[_MEMBERS], suite)
        members, weights = whole.ids[_MEMBERS][is_member], np.array(subset.weights)[is_member]
        sides = (SuiteValues(own.predicted[suite], own.measured[suite]) for own in (last, tonight))
        found = estimate(subset.name, next(sides), next(sides), np.searchsorted(suite, members), weights)
        return found.model_copy(update={"missing": whole.labels(members[~tonight.paired[members]])})

    def narrowed(self, run: int, also_in: Sequence[int]) -> Run:
        """A run with only the subset's workloads, and those that some other runs all have."""
        whole = self.alignment
        kept = (whole.rows(_MEMBERS) >= 0) | np.all([whole.rows(own + _GIVEN) >= 0 for own in also_in], axis=0)
        if not (mask := kept[whole.ids[run + _GIVEN]]).any():
            name = whole.runs[run + _GIVEN].name
            raise IncomparableError(f"Run {name!r} has no workload of subset {self.loaded.subset.name!r}.")
        return with_workloads(whole.runs[run + _GIVEN], mask)

    def warnings(self, estimates: dict[str, Estimate | None], runs: tuple[int, int] = (0, 1)) -> list[str]:
        """What the estimates do not cover, and after a full run, whether to choose again."""
        whole, subset, said = self.alignment, self.loaded.subset, list(self.loaded.last.warnings)
        if lacking := [metric for metric, own in estimates.items() if not own]:
            said.append(f"Subset {subset.name!r} gives no estimate of {listed(lacking)}, which its full runs lack.")
        if not (first := next(filter(None, estimates.values()), None)):
            return said
        if first.missing:
            said.append(f"Missing or failed, of subset {subset.name!r}: {listed(first.missing)}.")
        names = [whole.runs[run + _GIVEN].name for run in runs]
        again = command("suggest", *names, "--subset", subset.name, "--budget", len(subset.weights))
        shared = np.all([whole.rows(run + _GIVEN) >= 0 for run in runs], axis=0)
        if first.missed:
            said.append(f"The subset missed this full run's {listed(first.missed)}. Choose again: `{again}`.")
        elif first.actual and first.suite_workloads < FULL * shared.sum():
            said.append(f"The suite has grown since the subset was chosen. Choose again: `{again}`.")
        return said

    def _values(self, metric: str, predicted: int, measured: int) -> SuiteValues | None:
        whole = self.alignment
        try:
            how = conversion(whole.runs[predicted].info, whole.runs[measured].info, metric, self.matching.clock_hz)
        except (IncomparableError, NotFoundError):
            return None
        sides = zip((predicted, measured), (how.predicted, how.measured), strict=True)
        return SuiteValues(*(whole.reduce(run, own.metric).values * own.factor for run, own in sides))


def select_subset(database: Database, name: str, asked: Selection) -> tuple[Selected, Estimator]:
    """The selection in the subset's suite, and what estimates that. What the subset leaves out is not missing."""
    if len(asked.runs) > 2:
        raise InputError(f"With {flag('--subset')}, compare one model at a time.")
    loaded = LoadedSubset.load(database, name)
    selected = loaded.selection(asked).among(*load_runs(database, *asked.runs))
    estimator = loaded.beside(selected.runs, selected.matching)
    if not selected.rolled:
        selected = replace(selected, runs=[estimator.narrowed(run, also_in=(0, 1)) for run in (0, 1)])
    return selected, estimator


def compare_subset(
    database: Database, name: str, asked: Selection, options: CompareOptions
) -> tuple[Selected, Comparison]:
    """A comparison in which each metric has its estimate."""
    selected, estimator = select_subset(database, name, asked)
    found = compare(selected, options)
    estimates = {metric: estimator.estimate(metric) for metric in found.metrics}
    metrics = {metric: own.model_copy(update={"estimate": estimates[metric]}) for metric, own in found.metrics.items()}
    return selected, found.model_copy(update={"metrics": metrics}).warned(estimator.warnings(estimates))
