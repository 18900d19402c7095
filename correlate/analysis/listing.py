"""Lists a metric's pairs one by one, with the gaps and classes that each is in, and the workloads that are in none."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from pydantic import Field

from silcorr.correlate.analysis.accuracy import Tolerance, percent_errors
from silcorr.correlate.analysis.classes import classes_of
from silcorr.correlate.analysis.comparison import largest
from silcorr.correlate.analysis.pair_table import PairTable
from silcorr.correlate.analysis.residuals import Residuals, residuals, sample_with_outliers
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.records import Frame, Record, Result


class ListingOptions(Record):
    """What to list besides the figures."""

    by: list[str] = []
    """Features whose classes to tell."""
    rules: dict[str, list[str]] = {}
    """For a metric, the rules of its gaps."""
    limit: int | None = Field(None, ge=1)
    """Beyond so many pairs, only the largest errors and the points of the scatter plot are listed."""
    draw: Tolerance | None = None
    """Also reduce the pairs for charts with this tolerance."""
    seed: int = Field(0, ge=0)


class PairGroup(Record):
    """A gap, by its rule in ``rule``, or a class, by ``feature`` and ``value``."""

    names: dict[str, str]
    pairs: int
    rows: list[int]
    """Those of its pairs that are listed."""


class PairListing(Record):
    """One metric's workloads."""

    metric: str
    unit: str
    pairs: int
    figures: Frame
    """For each listed pair: workload, predicted, measured and error."""
    features: Frame
    subsets: list[PairGroup]
    unmatched: dict[str, list[str]]
    """The workloads that are in no pair, by the reason."""
    residuals: Residuals | None = None

    def frame(self) -> pd.DataFrame:
        """The figures and the features. A feature with the name of a figure ends in ``_feature``."""
        features = self.features.rename(columns={name: f"{name}_feature" for name in self.figures})
        return pd.concat([self.figures, features], axis="columns")


class PairListings(Result):
    """The workloads of each metric."""

    listings: list[PairListing]


def list_pairs(table: PairTable, options: ListingOptions) -> PairListing:
    """The pairs in the order of their run."""
    pairs = table.pairs
    errors, limit = percent_errors(pairs.predicted, pairs.measured), options.limit
    listed = np.arange(len(pairs))
    if limit and len(pairs) > limit:
        listed = np.union1d(largest(np.abs(errors), limit), sample_with_outliers(np.abs(errors), options.seed))
    figures = {"predicted": pairs.predicted[listed], "measured": pairs.measured[listed], "error": errors[listed]}
    model, reference = pairs.model, pairs.reference
    return PairListing(
        metric=pairs.metric,
        unit=pairs.unit,
        pairs=len(pairs),
        figures=pd.DataFrame({"workload": pairs.labels(listed), **figures}),
        features=pairs.features().take(listed).reset_index(drop=True),
        subsets=[
            PairGroup(names=names, pairs=len(inside), rows=np.flatnonzero(np.isin(listed, inside)).tolist())
            for names, inside in _subsets(table, options)
        ],
        unmatched={
            "only_predicted": model.labels(model.alone[:limit]),
            "only_measured": reference.labels(reference.alone[:limit]),
            "excluded": model.labels(pairs.excluded[:limit]),
        },
        residuals=residuals(pairs, options.draw, options.seed) if options.draw else None,
    )


def _subsets(table: PairTable, options: ListingOptions) -> Iterator[tuple[dict[str, str], Indices]]:
    for name in options.by:
        for value, inside in classes_of(name, table.pairs.cells(name)):
            yield {"feature": name} | ({} if value is None else {"value": value}), inside
    for rule in dict.fromkeys(options.rules.get(table.pairs.metric, [])):
        with suppress(NotFoundError):  # an earlier run's gap, in a feature that these runs lack
            yield {"rule": rule}, np.flatnonzero(table.meeting(rule))
