"""Decides which of a predicted run's columns a correction may learn from, and says why not of the rest."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.correction import Dropped, FitOptions, Reason
from silcorr.correlate.analysis.corrections.leaks import find_leaks
from silcorr.correlate.analysis.corrections.recipe import Recipe
from silcorr.correlate.analysis.corrections.terms import numeric_columns
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import InputError, NotFoundError, listed
from silcorr.correlate.data.expressions import find_column
from silcorr.correlate.data.features import PREDICTED, derive, kind_of, own_columns, read_columns
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run

MAX_INPUTS = 200
STAGE, WORK = "stage.", "work."


class Screening:
    """The inputs of one fit. `rows` are the run's workloads in the pairs of `predicted` and `measured`.

    The `serial` columns are known only to number the workloads.
    """

    def __init__(
        self,
        run: Run,
        metric: str,
        rows: Indices,
        predicted: Floats,
        measured: Floats,
        options: FitOptions,
        serial: Sequence[str] = (),
    ) -> None:
        self._serial = serial
        self._run, self._metric, self._rows, self._options = run, metric, rows, options
        self.dropped: list[Dropped] = []
        self.warnings: list[str] = []
        own = own_columns(run, metric)
        wanted = [name for name in own if not self._is_ignored(name)]
        wanted.sort(key=lambda name: name not in (*run.info.key, *run.info.items) and not self._is_declared(name))
        self._drop([name for name in own if name not in wanted], "ignored")
        self._drop(wanted[MAX_INPUTS:], "too many")
        self._frame = read_columns(run, metric, dict.fromkeys(wanted[:MAX_INPUTS]), run.info.items)
        self._frame.loc[rows, PREDICTED] = predicted  # under --on, a pair may pool several workloads
        self._remove_leaks(measured)
        self._derived = derive(self._frame, run, options.features)
        self.warnings += self._derived.warnings
        known = list(dict.fromkeys([*own, *self._derived.frame]))
        for pattern in (*options.ignore, *options.keep):
            if not any(matches(name, pattern) for name in known):
                raise NotFoundError.among("feature", pattern, known)
        self.frame = self._derived.frame.take(rows).reset_index(drop=True)
        """Everything read and derived, with a row for each pair."""
        self.per = options.per and self._require(options.per)
        self.recipe = self._recipe()

    def _is_ignored(self, name: str) -> bool:
        return matches(name, *self._options.ignore)

    def _is_declared(self, name: str) -> bool:
        return matches(name, *self._options.term, *self._options.keep, f"{STAGE}*", f"{WORK}*")

    def _drop(self, names: list[str], reason: Reason) -> None:
        self.dropped += [Dropped(feature=name, reason=reason) for name in names]

    def _require(self, name: str) -> str:
        if (dropped := next((d for d in self.dropped if matches(d.feature, name)), None)) and name not in self.frame:
            raise InputError(
                f"{dropped.feature!r} is dropped from the inputs ({dropped.reason}), so it cannot be used."
            )
        return text_columns.require_name("feature or metric of the predicted run", name, self.frame)

    def _remove_leaks(self, measured: Floats) -> None:
        trusted = [name for name in self._frame if name in self._run.info.key or self._is_declared(name)]
        if leaks := find_leaks(self._frame.take(self._rows), measured, trusted):
            self._frame = self._frame.drop(columns=leaks)
            self._drop(leaks, "leak")
            self.warnings.append(
                f"Dropped as leaking the measurement, which can be worked out from each: {listed(leaks, 20)}. "
                f"If one really is known before measuring, add {flag('--keep', 'NAME')}."
            )

    def _recipe(self) -> Recipe:
        work, stages = self._declared_terms()
        for name in self.frame:
            if name not in (PREDICTED, self.per, *work, *stages) and (reason := self._uselessness(name)):
                self._drop([name], reason)
        dropped = {each.feature for each in self.dropped}
        inputs = [name for name in self.frame if name not in dropped]
        needed = {*inputs, *self._derived.reads} - {PREDICTED}
        return Recipe(
            metric=self._metric,
            reads={name: kind_of(self.frame[name]) for name in self._frame if name in needed},
            plugins=self._derived.plugins,
            expressions=self._derived.expressions,
            inputs=inputs,
            work=work,
            stages=stages,
            items=[name for name in inputs if name in self._run.info.items],
        )

    def _declared_terms(self) -> tuple[list[str], list[str]]:
        """The work terms and the stages. With no stage.NAME, other metrics in the same unit may be stages."""
        numeric = [name for name in numeric_columns(self.frame) if name != PREDICTED and not self._is_ignored(name)]
        if named := [name for name in dict.fromkeys(map(self._require, self._options.term)) if name != PREDICTED]:
            if unfit := [name for name in named if name not in numeric or self.frame[name].min() < 0]:
                raise InputError(
                    f"A {flag('--term')} is a count or a time, never text or negative, unlike {listed(unfit)}."
                )
            return named, named
        metrics = self._run.info.metrics
        unit = metrics[self._metric].unit
        alike = [name for name in numeric if name in metrics and metrics[name].unit == unit]
        stages = [name for name in numeric if name.startswith(STAGE) and (name in alike or name not in metrics)]
        return stages + [name for name in numeric if name.startswith(WORK)], stages or alike

    def _uselessness(self, name: str) -> Reason | None:
        column: pd.Series = self.frame[name]
        if self._is_ignored(name):
            return "ignored"
        if (values := column.nunique(dropna=False)) == 1:
            return "constant"
        if name in self._run.info.items:
            return None
        is_name = name in self._serial or (kind_of(column) == "text" and values > len(column) / 2)
        return "identifier" if (is_name or self._is_serial_number(name)) and not self._is_declared(name) else None

    def _is_serial_number(self, name: str) -> bool:
        """Whether this is the whole key, counts the workloads off, and says nothing of their size."""
        column = self.frame[name]
        if self._run.info.key != [name] or kind_of(column) == "text" or self.frame[PREDICTED].nunique() == 1:
            return False
        is_dense = not np.fmod(column, 1).any() and np.ptp(column) < 2 * len(self._run.workloads)
        return bool(is_dense and abs(column.rank().corr(self.frame[PREDICTED].rank())) < 0.5)


def matches(name: str, *patterns: str) -> bool:
    """Whether any pattern of --ignore or --keep names a column."""
    return any(find_column(each, [name]) or fnmatchcase(name.casefold(), each.casefold()) for each in patterns)
