"""Measured workloads and candidates, described by the same inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.copies import CopySets, find_copies
from silcorr.correlate.analysis.gaps.features import FeatureChoice
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.expressions import Expression, find_column
from silcorr.correlate.data.features import PREDICTED, derive, kind_of, own_columns, read_columns
from silcorr.correlate.data.items import stated_items
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import floats
from silcorr.correlate.data.run import Run, RunMeta
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.pairing import Pairs


@dataclass(frozen=True)
class Space:
    """What is known of workloads before they are measured."""

    measured: pd.DataFrame
    """The inputs of each pair."""
    candidates: pd.DataFrame
    """The same inputs of each candidate that has no measurement."""
    run: Run
    rows: Indices
    """The candidates' workloads in their run."""
    metric: str
    features: list[str]
    """The inputs that describe a workload, rather than what the model made of it."""
    warnings: list[str]
    sets: Indices
    """For each pair and then each candidate, a number that its copies share."""

    def distinct(self, costs: Floats) -> Indices:
        """The candidates without their dearer copies, and without copies of what is measured unless that is all."""
        measured, offered = np.split(self.sets, [len(self.measured)])
        order = np.argsort(costs, kind="stable")
        cheapest = np.sort(order[np.unique(offered[order], return_index=True)[1]])
        new = cheapest[~np.isin(offered[cheapest], measured)]
        return np.asarray(new if len(new) else cheapest)


def costs_of(run: Run, rows: Indices, metric: str, text: str, inputs: pd.DataFrame) -> Floats:
    """What some workloads cost, by an expression over their `inputs`, features and predictions."""
    own = read_columns(run, metric, dict.fromkeys(own_columns(run, metric))).take(rows)
    columns = {metric: own[PREDICTED].array} | {n: c.array for n, c in (*inputs.items(), *own.items())}
    costs = Expression.parse(text, list(columns)).evaluate(pd.DataFrame(columns))
    numbers = floats(costs)
    if len(bad := np.flatnonzero(~(np.isfinite(numbers) & (numbers > 0)))):
        label = run.labels(rows[bad[:1]])[0]
        raise InputError(
            f"A cost must be a number above zero, but {flag('--cost')} gives {costs.iloc[bad[0]]} for {label}."
        )
    return np.asarray(numbers)


def describe(pairs: Pairs, given: Run | pd.DataFrame | None, choice: FeatureChoice, matching: Matching) -> Space:
    """The candidates are the `given` run or table, or else the predicted run's own workloads."""
    model, metric = pairs.model.run, pairs.conversion.predicted.metric
    run = _as_run(given, model, metric) if isinstance(given, pd.DataFrame) else given or model
    screening = choice.screening(model, pairs)
    barred = {each.feature for each in screening.dropped if each.reason not in ("constant", "identifier")}
    reads = [name for name in own_columns(model, metric) if name not in barred]
    kinds = {
        name: kind_of(screening.frame[name]) for name in reads if text_columns.find_name(name, own_columns(run, metric))
    }
    known, offered = (derive(read_columns(each, metric, kinds), each, choice.derived).frame for each in (model, run))
    rows = _unmeasured(run, pairs, matching)
    both = pd.concat([known.take(pairs.model.rows), offered.take(rows)], ignore_index=True)
    wanted = [text_columns.require_name("feature", name, both) for name in choice.only] or list(both)
    names = [name for name in dict.fromkeys(wanted) if name not in barred and _tells(both[name], len(pairs))]
    warnings, sets = list(screening.warnings), _copies(both[[n for n in kinds if n in model.workloads]], both, pairs)
    ids = sets.ids if sets else np.arange(len(both))
    if sets:
        names = [name for name in names if choice.only or name not in sets.idle]
        warnings.append(f"{sets.copies} Copies count as one workload, which is suggested once at most.")
    if lacking := [name for name in reads if name not in kinds and name in model.workloads]:
        warnings.append(f"The candidates lack the features {listed(lacking)}, so those played no part.")
    features = [name for name in names if name in model.workloads or name not in (PREDICTED, *model.info.metrics)]
    return Space(both[names][: len(pairs)], both[names][len(pairs) :], run, rows, metric, features, warnings, ids)


def _copies(workloads: pd.DataFrame, inputs: pd.DataFrame, pairs: Pairs) -> CopySets | None:
    """The copies among the pairs and the candidates, if the measurements show that their labels do not matter."""
    if workloads.columns.empty:
        return None
    values, measured = inputs[PREDICTED].to_numpy(), np.full(len(inputs), np.nan)
    measured[: len(pairs)] = np.where(pairs.measured > 0, pairs.measured / pairs.conversion.predicted.factor, np.nan)
    sets = find_copies(
        text_columns.canonical_frame(workloads),
        np.where(values > 0, values, np.nan),
        measured,
        stated_items(workloads, pairs.model.run, pairs.reference.run),
    )
    if not sets or sets.idle != sets.copies.columns:
        return None
    return sets if (workloads[sets.idle][: len(pairs)].nunique() > 1).all() else None


def _tells(column: pd.Series, measured: int) -> bool:
    """Whether an input varies, is given for candidates, and is not just a name for each workload."""
    values, offered = column.nunique(dropna=False), column[measured:]
    is_given = offered.empty or offered.notna().any()
    return bool(values > 1 and is_given and (kind_of(column) == "number" or values <= len(column) / 2))


def _as_run(table: pd.DataFrame, model: Run, metric: str) -> Run:
    """A table of workloads, as a run with the model's key and no predictions."""
    columns = {name: find_column(name, list(table)) for name in model.info.key}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"The candidates lack {listed(absent)}, of the key of {model.name!r}. They have {listed(list(table), 20)}."
        )
    frame = table.rename(columns={column: name for name, column in columns.items()})
    features = [name for name in frame if name not in columns and name.casefold() != metric.casefold()]
    batch = Batch.from_frame(frame.assign(**{metric: np.nan}), key=model.info.key, metrics=[metric], features=features)
    return assemble(RunMeta(name="the candidates", source="model"), [batch])


def _unmeasured(run: Run, pairs: Pairs, matching: Matching) -> Indices:
    """The workloads of a run that have no usable measurement, each once."""
    alignment = align([run, pairs.reference.run], matching)
    is_measured = alignment.reduce(1, pairs.conversion.measured.metric).repeats > 0
    rows = alignment.rows(0)
    return np.asarray(rows[(rows >= 0) & ~is_measured])
