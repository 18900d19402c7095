"""Pairs: the workloads with a usable prediction and a usable, non-zero measurement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices, Mask
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.messages import command
from silcorr.correlate.data.repeats import Reduced
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching import audit
from silcorr.correlate.matching.alignment import Alignment, Matching, align
from silcorr.correlate.matching.conversions import Conversion, conversion, default_metric


@dataclass(frozen=True)
class Side:
    """One run's half of the pairs."""

    run: Run
    rows: Indices
    """The run's workload for each pair."""
    reduced: Reduced
    """The run's value, repeats and spread for each pair."""
    alone: Indices
    """The run's workloads that the other run lacks."""
    unpaired_total: float
    """The sum of the run's usable values that are in no pair."""
    key: list[str]
    """What names a workload: the run's key, or the names that were paired on if they pool some of its workloads."""

    def keys(self, rows: Indices | Sequence[int]) -> list[dict[str, str]]:
        """The keys of some of the run's workloads. One that is pooled stands for its group."""
        found = text_columns.records(self.run.cells, self.key, rows)
        return [{name: cell if isinstance(cell, str) else "" for name, cell in row.items()} for row in found]

    def labels(self, rows: Indices | Sequence[int]) -> list[str]:
        """The same keys, for people to read."""
        return [text_columns.label(self.key, key.values()) for key in self.keys(rows)]


@dataclass(frozen=True)
class Pairs:
    """Predictions and measurements of one metric, side by side in base units."""

    metric: str
    unit: str
    model: Side
    reference: Side
    excluded: Indices
    """Workloads of the predicted run that both runs have, but that are no pair."""
    conversion: Conversion
    """Each run's own metric, which is another than the pairs' where a clock converted it."""
    warnings: list[str]
    weights: Floats | None = None
    """For the members of a weighted roll-up: each pair's share of its group, among the members that count."""

    def __len__(self) -> int:
        return len(self.model.rows)

    @property
    def predicted(self) -> Floats:
        """The prediction of each pair."""
        return self.model.reduced.values

    @property
    def measured(self) -> Floats:
        """The measurement of each pair."""
        return self.reference.reduced.values

    @property
    def is_positive(self) -> Mask:
        """Which pairs are above zero on both sides, and so have a log error."""
        return (self.predicted > 0) & (self.measured > 0)

    def feature_names(self) -> list[str]:
        """The features of either run, in the predicted run's spelling."""
        own = list(self.model.run.cells)
        return own + [name for name in self.reference.run.cells if not text_columns.find_name(name, own)]

    def cells(self, name: str) -> pd.Series:
        """A feature of each pair as a compact column. In a conflict the predicted run's wins."""
        name = text_columns.require_name("feature", name, self.feature_names())
        side = self.model if name in self.model.run.cells else self.reference
        return pd.Series(side.run.cells[name].array[side.rows], name=name, copy=False)

    def feature_text(self, name: str) -> pd.Series:
        """A feature of each pair as canonical text in a categorical column."""
        return text_columns.categorical(self.cells(name))

    def features(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The features of each pair: floats where a column is numeric, else strings."""
        chosen = self.feature_names() if names is None else names
        columns = {name: text_columns.typed(self.feature_text(name)) for name in chosen}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def labels(self, pairs: Indices | Sequence[int]) -> list[str]:
        """The keys of some pairs, for people to read."""
        return self.model.labels(self.model.rows[np.asarray(pairs, dtype=int)])


def is_pair(predicted: Floats, measured: Floats) -> Mask:
    """Where both sides have a usable value, and the measurement is not zero."""
    return np.asarray(np.isfinite(predicted) & np.isfinite(measured) & (measured != 0))


def pair(predicted: Run, measured: Run, metric: str | None = None, matching: Matching | None = None) -> Pairs:
    """Pair two runs on one metric, with every audit of comparability. No pairs is an error."""
    return align_and_pair(predicted, measured, metric, matching or Matching())[1]


def align_and_pair(predicted: Run, measured: Run, metric: str | None, matching: Matching) -> tuple[Alignment, Pairs]:
    """Like `pair`, for a caller that also looks at the workloads which are in no pair."""
    alignment, warnings = align_audited(predicted, measured, matching)
    pairs = pair_aligned(alignment, metric or default_metric(predicted.info, measured.info), matching)
    pairs.warnings[:0] = warnings
    return alignment, pairs


def align_audited(predicted: Run, measured: Run, matching: Matching) -> tuple[Alignment, list[str]]:
    """Align two runs, with the warnings that hold for every metric."""
    warnings = audit.check_descriptions(predicted.info, measured.info, matching.allow_mismatch)
    alignment = align([predicted, measured], matching)
    return alignment, warnings + alignment.warnings + audit.check_keys(alignment)


def pair_aligned(alignment: Alignment, metric: str, matching: Matching) -> Pairs:
    """Pair the two aligned runs on one metric."""
    predicted, measured = alignment.runs
    how = conversion(predicted.info, measured.info, metric, matching.clock_hz)
    reduced = [
        alignment.reduce(side, reading.metric).scaled(reading.factor)
        for side, reading in enumerate((how.predicted, how.measured))
    ]
    shared = alignment.shared()
    paired = is_pair(reduced[0].values, reduced[1].values)
    if not paired.any():
        raise IncomparableError(
            f"No pairs for {how.metric}: in each of the {shared.sum():,} workloads that {predicted.name!r} and "
            f"{measured.name!r} share, a result is failed or missing, or the measurement is zero. "
            f"`{command('export', 'RUN')}` shows each result's status."
        )
    excluded = alignment.rows(0)[shared & ~paired]
    model, reference = (_side(alignment, side, reduced.pop(0), shared, paired) for side in (0, 1))
    warnings = [*how.warnings, *audit.check_values(how.metric, model.reduced.values, reference.reduced.values)]
    return Pairs(how.metric, how.unit, model, reference, excluded, how, warnings)


def _side(alignment: Alignment, side: int, reduced: Reduced, shared: Mask, paired: Mask) -> Side:
    unpaired_total = float(np.nansum(reduced.values[~paired]))
    reduced = reduced.take(paired)
    rows = alignment.rows(side)
    run = alignment.runs[side]
    paired_on = [own for name in alignment.names if (own := text_columns.find_name(name, run.cells))]
    is_pooled = alignment.pools(side) and set(paired_on) not in (set(), set(run.info.key))
    key = paired_on if is_pooled else run.info.key
    return Side(run, rows[paired], reduced, rows[(rows >= 0) & ~shared], unpaired_total, key)
