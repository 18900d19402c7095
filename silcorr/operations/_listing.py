"""Fetches the pairs behind a result, for its saved report or its frames."""

from collections.abc import Sequence

from silcorr.baselines.subsets.estimating import select_subset
from silcorr.correlate.analysis.comparison import Comparison
from silcorr.correlate.analysis.corrections.correction import CorrectionInfo
from silcorr.correlate.analysis.gaps.results import GapReport
from silcorr.correlate.analysis.listing import ListingOptions, PairListing, PairListings, list_pairs
from silcorr.correlate.analysis.pair_table import PairTable
from silcorr.correlate.matching.rivals import rivals
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.operations._selecting import SelectingRequest
from silcorr.seam.client import Client

SAVED_PAIRS = 50_000
"""How many pairs of each metric a saved page or a workbook holds."""


def listings(
    client: Client,
    selection: Selection,
    result: Comparison | GapReport | CorrectionInfo,
    metrics: Sequence[str],
    options: ListingOptions,
) -> list[PairListing]:
    """The pairs of the very runs that the result is about, even if a selector would now find newer ones."""
    unstored = {run.name: run for run in selection.runs if not isinstance(run, str)}
    others = [model.run for model in result.models[1:]] if isinstance(result, Comparison) else []
    runs = [unstored.get(name, name) for name in (result.predicted.name, *others, result.measured.name)]
    chosen = selection.model_copy(update={"runs": runs, "metrics": list(metrics)})
    estimates = [each.estimate for each in result.metrics.values()] if isinstance(result, Comparison) else []
    subset = next((each.subset for each in estimates if each), None)
    return client.send(ListPairs(selection=chosen, options=options, subset=subset)).listings


def first_model(database: Database, selection: Selection, subset: str | None) -> Selected:
    """The first model beside the measurements, as a comparison takes them: with its rivals, or within a subset."""
    if subset is not None:
        return select_subset(database, subset, selection)[0]
    return rivals(selection, *load_runs(database, *selection.runs))[0]


def rules_of(report: GapReport) -> dict[str, list[str]]:
    """The rules that a report's page names, by their metric."""
    return {report.metric: [gap.rule for gap in report.gaps] + [change.rule for change in report.changes]}


class ListPairs(SelectingRequest[PairListings]):
    """List the pairs of each metric. Of several models, those of the first that all of them have."""

    operation = "pair-listings"
    takes_rivals = True
    options: ListingOptions = ListingOptions()
    subset: str | None = None

    def execute(self, database: Database) -> PairListings:
        selected = first_model(database, self.selection, self.subset)
        found = map(selected.pairs, selected.metrics) if selected.metrics else [selected.pairs()]
        tables = (PairTable(pairs, selected.matching, self.selection.derived) for pairs in found)
        return PairListings(listings=[list_pairs(table, self.options) for table in tables])
