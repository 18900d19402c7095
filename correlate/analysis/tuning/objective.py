"""What a tuning aims at: a model's predictions beside the measurements, as a selection pairs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import Accuracy, accuracy
from silcorr.correlate.analysis.families import MIN_FAMILIES, families_of
from silcorr.correlate.analysis.splits import standard_folds
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.conversions import conversion
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.selection import Selection

MIN_TRAINING = 3
_WATCHED = 20  # counters that are scored without being asked for
_FLOOR = 0.01  # of a counter's typical value, added to both sides so that a zero has a ratio
_KERNEL_FAMILIES = (("n", "k"), ("working_set",))
"""A GEMM's weights, and a kernel's working set."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """One metric of the pairs."""

    name: str
    own: str
    factor: float
    """With `own`, the model's metric that gives it."""
    measured: Floats
    floor: float = 0

    def scores(self, before: Floats, after: Floats, chosen: np.ndarray) -> tuple[Accuracy, Accuracy]:
        """The accuracy of two predictions, on the chosen pairs that both have."""
        both = chosen & np.isfinite(before + after + self.measured) & (self.measured != 0)
        return accuracy(before[both], self.measured[both]), accuracy(after[both], self.measured[both])


class TuningObjective:
    """The pairs of a model's first run, and the value of each in any other prediction of the same workloads."""

    def __init__(self, first: Run, measured: Run, selection: Selection, usual: str | None, counters: Sequence[str]):
        """`usual` is the metric where the selection names none. The `counters` are matched as well."""
        self._first, self._measured, self._selection = first, measured, selection
        self.selected = selection.among([first, measured])
        self.pairs = pairs = self.selected.pairs(self.selected.metric or usual)
        how = pairs.conversion
        self.target = Quantity(how.metric, how.predicted.metric, how.predicted.factor, pairs.measured)
        self.matched, self.watched = ([self._counter(name) for name in each] for each in _counters(pairs, counters))
        is_pooled = len(pairs.model.rows) + len(pairs.model.alone) + len(pairs.excluded) < len(first.workloads)
        is_defined = any(self._is_defined(each) for each in (self.target, *self.matched))
        self.is_direct = not (selection.rolls_up or is_pooled or is_defined)
        """Whether each pair's prediction is one workload's, as the model gives it."""
        self.watched = [each for each in self.watched if not (self.is_direct and self._is_defined(each))]

    def rows(self, chosen: np.ndarray) -> Indices | None:
        """The workloads that must be predicted for the chosen pairs. None stands for all."""
        return self.pairs.model.rows[chosen] if self.is_direct else None

    def values(self, metrics: Mapping[str, Floats], chosen: np.ndarray, wanted: Sequence[Quantity]) -> list[Floats]:
        """Some quantities of each pair, from a prediction of the chosen pairs' `rows`. NaN for the other pairs."""
        found = [np.full(len(self.pairs), np.nan) for _ in wanted]
        if self.is_direct:
            for values, each in zip(found, wanted, strict=True):
                values[chosen] = metrics.get(each.own, np.nan) * each.factor
        elif pairs := self._paired(metrics):
            for values, each in zip(found, wanted, strict=True):
                own = reduce_metric(pairs.model.run, each.own).values[pairs.model.rows] * each.factor
                values[chosen] = (pairs.predicted if each is self.target else own)[chosen]
        return found

    def _paired(self, metrics: Mapping[str, Floats]) -> Pairs | None:
        """None if a result has been lost, since a group without its hardest member could look better."""
        first, own = self._first, self.target.own if self.target.own in metrics else next(iter(metrics))
        if (np.isnan(metrics[own]) & np.isfinite(reduce_metric(first, own).values)).any():
            return None
        known = {name: metric for name, metric in first.info.metrics.items() if name in metrics}
        batch = Batch.from_frame(pd.DataFrame({name: metrics[name] for name in known}), key=[], metrics=known)
        batch = replace(batch, keys=first.workloads[first.info.key], features=first.workloads[first.info.features])
        pairs = self._selection.among([assemble(first.info.meta(), [batch]), self._measured]).pairs(self.pairs.metric)
        return pairs if np.array_equal(pairs.model.rows, self.pairs.model.rows) else None

    def _is_defined(self, quantity: Quantity) -> bool:
        name = text_columns.find_name(quantity.own, self._selection.definitions)
        return bool(name and self._selection.definitions[name].of("model"))

    def _counter(self, name: str) -> Quantity:
        model, reference = self.pairs.model, self.pairs.reference
        how = conversion(model.run.info, reference.run.info, name, self._selection.matching.clock_hz)
        measured = reduce_metric(reference.run, how.measured.metric).values[reference.rows] * how.measured.factor
        floor = _FLOOR * float(np.median(measured[measured > 0])) if (measured > 0).any() else 1.0
        return Quantity(how.metric, how.predicted.metric, how.predicted.factor, measured, floor)


def _counters(pairs: Pairs, given: Sequence[str]) -> tuple[list[str], list[str]]:
    """The other metrics to match, and some more to score."""
    ours, theirs = pairs.model.run.info.metrics, pairs.reference.run.info.metrics
    shared = {n: own for n in ours if n != pairs.metric and (own := text_columns.find_name(n, theirs))}
    asked: list[str] = []
    for text in given:
        found = [n for n in shared if n.casefold() == text.casefold() or fnmatchcase(n.casefold(), text.casefold())]
        if not found:
            raise NotFoundError.among("counter on both sides", text, shared)
        asked += [name for name in found if name not in asked]
    alike = [n for n, own in shared.items() if n not in asked and ours[n].unit == theirs[own].unit]
    return asked, [n for n in alike if ours[n].scope in (None, theirs[shared[n]].scope)][:_WATCHED]


def family_keys(pairs: Pairs, group: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """For each pair, what names its family, and a note of any copies. An unnamed family goes by its first key."""
    known = pairs.feature_names()
    for names in [group] if group else _KERNEL_FAMILIES:
        if group or all(text_columns.find_name(name, known) for name in names):
            keys = pd.DataFrame({text_columns.require_name("feature", n, known): pairs.feature_text(n) for n in names})
            if group or keys.notna().all(axis=None):
                return keys, []
    # Mixes share their items in every direction, so that only their copies are kept together.
    are_mixes = any(name in pairs.model.run.info.items for name in pairs.model.key)
    families = families_of(pairs, at_least=len(pairs) if are_mixes else MIN_FAMILIES)
    first = np.unique(families.ids, return_index=True)[1][families.ids]
    keys = pd.DataFrame({name: pairs.feature_text(name).array[first] for name in pairs.model.key})
    return keys, [f"{families.copies.copies} They are held out together."] if families.copies else []


def hold_out(families: pd.DataFrame) -> np.ndarray:
    """The standard split's held-out fold, or the smallest other one if it is empty. Nothing if all are in one."""
    present, sizes = np.unique(folds := standard_folds(families), return_counts=True)
    held_out = folds == (-1 if len(present) < 2 else 0 if present[0] == 0 else present[sizes.argmin()])
    if (count := np.count_nonzero(~held_out)) < MIN_TRAINING:
        raise InputError(
            f"Only {count} of {len(families):,} workloads are left to fit once groups of {', '.join(families)} "
            f"are held out. Calibration needs {MIN_TRAINING}: measure more, or choose a finer {flag('--group')}."
        )
    return np.asarray(held_out)
