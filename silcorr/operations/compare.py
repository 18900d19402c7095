"""Say how accurate predictions are, and where they are worst."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import pandas as pd

from silcorr.baselines.subsets.estimating import compare_subset
from silcorr.correlate.analysis.comparison import CompareOptions, Comparison, Unseen
from silcorr.correlate.analysis.ranking import rank
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.rivals import rivals
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.operations._options import RUN_HELP, Group, MeasuredRun, Metrics, Seed, SubsetName, ToleranceText
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.views.comparison import summary
from silcorr.seam.client import Client, Names, RunLike, names
from silcorr.seam.declaration import Operation, Option


@dataclass(frozen=True)
class Scoring(Selecting):
    """The options that `compare` and `report` share."""

    predicted: Annotated[
        RunLike | Sequence[RunLike], Option("PREDICTED...", f"The predictions of one model or of several: {RUN_HELP}")
    ]
    measured: MeasuredRun
    _: KW_ONLY
    metric: Metrics = None
    by: Annotated[Names, Option("FEATURE", "Also give the accuracy for each value.")] = None
    group: Group = None
    tolerance: ToleranceText = None
    worst: Annotated[int, Option("N", "How many of the worst workloads to list.", minimum=0)] = 10
    seed: Seed = 0
    subset: SubsetName = None

    def options(self, client: Client) -> CompareOptions:
        """How to score the pairs."""
        tolerance = client.tolerance(self.tolerance)
        return CompareOptions.checked(
            by=names(self.by), group=names(self.group), tolerance=tolerance, worst=self.worst, seed=self.seed
        )

    def models_and_measured(self, client: Client) -> Selection:
        """The selection of each model's predictions, and then of the measurements."""
        models = list(self.predicted) if isinstance(self.predicted, list | tuple) else [self.predicted]
        if not models:
            raise InputError("Name at least one run of predictions.")
        selection = self.selection(
            client, self.metric, *((each, "model") for each in models), (self.measured, "silicon")
        )
        runs = [run.without_origins() if isinstance(run, Run) else run for run in selection.runs]
        for number, (given, run) in enumerate(zip(models, runs, strict=False), 1):
            if models[1:] and isinstance(given, pd.DataFrame) and isinstance(run, Run):
                runs[number - 1] = run.restated(name=f"{run.name} {number}")
        return selection.model_copy(update={"runs": runs})


@dataclass(frozen=True)
class CompareOperation(Scoring, Operation[Comparison]):
    """Pair two runs by key, and give the accuracy of every common metric. Several models are ranked.

    Example: silcorr compare model rtl --by kernel
    """

    show = staticmethod(summary)

    def perform(self, client: Client) -> Comparison:
        options = self.options(client)
        selection = self.models_and_measured(client)
        return client.send(Compare(selection=selection, options=options, subset=self.subset))


class Compare(SelectingRequest[Comparison]):
    """Compare predictions with measurements."""

    operation = "compare"
    takes_rivals = True
    options: CompareOptions = CompareOptions()
    subset: str | None = None

    def execute(self, database: Database) -> Comparison:
        selected, comparison = ranked(database, self.selection, self.options, self.subset)
        unseen, warnings = _unseen(database, selected, self.options)
        return comparison.model_copy(update={"unseen": unseen}).warned(warnings)


def ranked(
    database: Database, selection: Selection, options: CompareOptions, subset: str | None
) -> tuple[Selected, Comparison]:
    """The best model beside the measurements, and its comparison. A rival that was fitted to them is warned of."""
    if subset is not None:
        return compare_subset(database, subset, selection, options)
    each = rivals(selection, *load_runs(database, *selection.runs))
    best, comparison = rank(each, options)
    for selected in each if each[1:] else ():
        if selected.runs[0].name != best.runs[0].name:
            comparison = comparison.warned(_unseen(database, selected, options)[1])
    return best, comparison


def _unseen(database: Database, selected: Selected, options: CompareOptions) -> tuple[Unseen | None, list[str]]:
    """For a corrected run: its accuracy where the correction was not trained, and warnings."""
    if not selected.runs[0].info.correction:
        return None, []
    from silcorr.correlate.store.corrected import own_correction  # which loads every method of correction

    section = own_correction(database, selected, options.tolerance)
    return section.unseen, section.warnings
