"""Many metrics of a run at once, as a matrix with a row for each workload and a column for each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.repeats import is_usable, reduce_groups
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import spellings

MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Matrix:
    """The usable results of some metrics."""

    medians: Floats
    """NaN where there is no result."""
    repeated: Indices
    """For each reading of a cell that has several: the cell, in the flattened matrix."""
    readings: Floats

    @classmethod
    def of(cls, run: Run, rows: Indices, count: int, names: Sequence[str]) -> "Matrix":
        """Workload i goes to `rows[i]`, of `count` rows, and there is a column for each of some distinct metrics."""
        width = len(names)
        if count * width > MAX_CELLS:
            raise InputError(
                f"{count:,} workloads by {width:,} metrics are more than the {MAX_CELLS:,} values that are taken "
                f"at once. Narrow them with {flag('--where')}."
            )
        metrics = run.results["metric"].array
        places = _columns(metrics.categories.tolist(), names)
        starts = (rows * width).astype(np.int32)
        cells, offsets = starts[run.results["workload"].to_numpy()], places[metrics.codes]
        kept = is_usable(run, slice(None))
        if places.min(initial=0) < 0 or rows.min(initial=0) < 0:
            kept &= (offsets >= 0) & (cells >= 0)
        cells += offsets
        values = run.results["value"].to_numpy()
        if not kept.all():
            cells, values = cells[kept], values[kept]
        reduced = reduce_groups(cells, values, count * width)
        several = reduced.repeats[cells] > 1 if len(reduced.repeated) else np.empty(0, dtype=int)
        return cls(reduced.values.reshape(count, width), cells[several], values[several])

    def layers(self, limit: int) -> Iterator[tuple[Floats, np.ndarray]]:
        """The first reading of every cell, then the second and so on, each with the cells that have such a repeat.

        The median stands in for the others.
        """
        numbers = pd.Series(self.repeated).groupby(self.repeated).cumcount().to_numpy()
        for number in range(min(limit, numbers.max(initial=-1) + 1)):
            layer, has = self.medians.copy(), np.zeros(self.medians.shape, dtype=bool)
            cells = self.repeated[numbers == number]
            layer.flat[cells], has.flat[cells] = self.readings[numbers == number], True
            yield layer, has


def medians(run: Run, rows: Indices, count: int, names: Sequence[str]) -> Floats:
    """The medians of `Matrix.of`, for names that may repeat, as where a clock makes two metrics of one."""
    distinct = list(dict.fromkeys(names))
    return Matrix.of(run, rows, count, distinct).medians[:, pd.Index(distinct).get_indexer(names)]


def _columns(stated: Sequence[str], names: Sequence[str]) -> Indices:
    """The column of each metric that a run states, or -1. Of two that differ only in case, a name takes one."""
    columns, loosely = dict.fromkeys(stated, -1), spellings([stated[::-1]])
    for column, name in enumerate(names):
        if own := name if name in columns else loosely.get(name.casefold()):
            columns[own] = column
    return np.array(list(columns.values()), dtype=np.int32)
