"""Builds a run from rows of keys, features and values, and takes one apart again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric
from silcorr.correlate.data.run import MAX_COLUMNS, STATUS, USABLE, InputFile, Run, RunInfo, RunMeta


@dataclass(frozen=True)
class Batch:
    """Results on their way to becoming a run, such as those of one file.

    `keys`, `features` and `conditions` have one row for each observation, in which a key may repeat.
    `results` has the columns `row` (a position in those), `metric`, `value` (in base units) and `status`,
    and optionally `file` (a position in `files`), `line`, `low`, `high` and `in_domain`.
    """

    keys: pd.DataFrame
    results: pd.DataFrame
    metrics: Mapping[str, Metric]
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    conditions: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: Sequence[InputFile] = ()
    label: str = "the input"
    """What to call the batch in a message."""
    items: Sequence[str] = ()
    """The keys and features that hold items."""

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        key: Sequence[str],
        metrics: Mapping[str, Metric] | Sequence[str],
        features: Sequence[str] = (),
        conditions: Sequence[str] = (),
        status: str | None = None,
    ) -> "Batch":
        """From a frame with a column for each metric, in base units. `status` names a column of statuses."""
        if not isinstance(metrics, Mapping):
            metrics = {name: Metric(unit=CANONICAL_UNITS.get(name, "")) for name in metrics}
        rows = np.tile(np.arange(len(frame), dtype=np.int32), len(metrics))
        statuses = (frame[status] if status else pd.Series("ok", index=frame.index)).astype(STATUS)
        results = {
            "row": rows,
            "metric": pd.Categorical(list(metrics)).repeat(len(frame)),
            "value": frame[list(metrics)].to_numpy(dtype=float, na_value=np.nan).ravel(order="F"),
            "status": statuses.array.take(rows),
        }
        parts = (frame[list(names)] for names in (key, features, conditions))
        return cls(next(parts), pd.DataFrame(results), metrics, *parts)

    @classmethod
    def from_run(cls, run: Run) -> "Batch":
        """A run taken apart, with an observation for each result."""
        rows = run.workloads.take(run.results["workload"])
        conditions = run.conditions.take(run.results["condition"]) if run.info.conditions else pd.DataFrame()
        results = run.results.drop(columns=["workload", "condition"], errors="ignore")
        return cls(
            keys=rows[run.info.key],
            results=results.assign(row=np.arange(len(results))),
            metrics=run.info.metrics,
            features=rows[run.info.features],
            conditions=conditions,
            files=run.info.files,
            label=f"run {run.name!r}",
            items=run.info.items,
        )


def assemble(meta: RunMeta, batches: Sequence[Batch], *, format: str | None = None) -> Run:
    """One run from batches with the same key names. Rows with one key become repeats of one workload."""
    _check_key_names(batches)
    keys = _stack([batch.keys for batch in batches], batches)
    features = _stack([batch.features for batch in batches], batches)
    features = features[[name for name in features if not text_columns.find_name(name, keys)]]
    conditions = _stack([batch.conditions for batch in batches], batches)
    if len(keys.columns) + len(features.columns) + len(conditions.columns) > MAX_COLUMNS:
        raise InputError(f"A run may have at most {MAX_COLUMNS:,} key, feature and condition columns.")
    results, metrics = _stack_results(batches)
    rows = results.pop("row").to_numpy()
    ids, keys = _distinct(keys)
    results.insert(0, "workload", pd.Series(ids[rows], copy=False))
    pa.default_memory_pool().release_unused()
    described = {name: _per_workload(name, features[name], ids, keys) for name in features}
    if len(conditions.columns):
        condition_ids, conditions = _distinct(conditions.apply(text_columns.categorical))
        results["condition"] = condition_ids[rows]
    info = RunInfo(
        **dict(meta),
        key=list(keys),
        features=list(features),
        items=[name for name in (*keys, *features) if any(text_columns.find_name(name, b.items) for b in batches)],
        conditions=list(conditions),
        metrics=metrics,
        format=format,
        files=[file for batch in batches for file in batch.files],
    )
    return Run(
        info=info,
        workloads=pd.concat([keys, pd.DataFrame(described, index=keys.index)], axis=1),
        results=results,
        conditions=conditions if info.conditions else pd.DataFrame(),
    )


def _distinct(frame: pd.DataFrame) -> tuple[Indices, pd.DataFrame]:
    """For each row, its place among the distinct rows, and those rows."""
    ids, first = text_columns.distinct_rows(frame)
    if len(first) == len(frame):
        return ids, frame
    is_first = np.zeros(len(frame), dtype=bool)
    is_first[first] = True
    return ids, pd.DataFrame({name: column.array[is_first] for name, column in frame.items()}, copy=False)


def _check_key_names(batches: Sequence[Batch]) -> None:
    first = batches[0]
    for batch in batches:
        if {name.casefold() for name in batch.keys} != {name.casefold() for name in first.keys}:
            raise InputError(
                f"One run has one set of key names, but {first.label} has {', '.join(first.keys)} and {batch.label} "
                f"has {', '.join(batch.keys)}. Use the same {flag('--key')} options, or separate runs."
            )


def _stack(frames: Sequence[pd.DataFrame], batches: Sequence[Batch]) -> pd.DataFrame:
    """Frames one below another as canonical text, with each name in its first spelling."""
    spellings: dict[str, str] = {}
    renamed = []
    for frame, batch in zip(frames, batches, strict=True):
        names = [spellings.setdefault(name.casefold(), name) for name in frame]
        if len(set(names)) < len(names):
            raise InputError(f"{batch.label} uses a name twice among {', '.join(frame)}. Rename one of them.")
        sized = frame.set_axis(names, axis=1) if names else pd.DataFrame(index=range(len(batch.keys)))
        # Integers beside another batch's floats or nulls would be rounded to floats.
        mixable = {n: "str" for n, dtype in sized.dtypes.items() if len(frames) > 1 and dtype.kind in "iub"}
        renamed.append(sized.astype(mixable) if mixable else sized)
    return text_columns.canonical_frame(_below_each_other(renamed), text_columns.compact)


def _below_each_other(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0].reset_index(drop=True)


def _stack_results(batches: Sequence[Batch]) -> tuple[pd.DataFrame, dict[str, Metric]]:
    metrics: dict[str, Metric] = {}
    for batch in batches:
        for name, metric in batch.metrics.items():
            if metrics.setdefault(name, metric) != metric:
                raise InputError(
                    f"{batch.label} counts {name!r} differently ({metric}) from the input before it "
                    f"({metrics[name]}). State the unit with {flag('--metric')}, or use separate runs."
                )
    results = _below_each_other([batch.results for batch in batches])
    sizes = [len(batch.results) for batch in batches]
    for column, counts in (
        ("row", [len(b.keys) for b in batches]),
        ("file", [len(b.files) for b in batches]),
    ):
        if column in results and len(batches) > 1:
            results[column] += np.repeat(np.cumsum([0, *counts[:-1]]), sizes)
    if results["value"].hasnans:
        results.loc[results["value"].isna() & results["status"].isin(USABLE), "status"] = "missing"
    return results, metrics


def _per_workload(name: str, column: pd.Series, ids: Indices, keys: pd.DataFrame) -> pd.Series:
    """A feature's one value for each workload. Repeats that disagree are not repeats, so they are refused."""
    if len(keys) == len(column):
        return column
    given = np.flatnonzero(column.notna())
    chosen = np.full(len(keys), -1)
    chosen[ids[given]] = given
    codes = text_columns.shared_codes([column])[0]
    differing = given[codes[chosen[ids[given]]] != codes[given]]
    if len(differing):
        workload = ids[differing[0]]
        values = text_columns.cells(column, [differing[0], chosen[workload]])
        raise InputError(
            f"The feature {name!r} is both {quoted(values[0])} and {quoted(values[1])} for the workload "
            f"{text_columns.label(list(keys), keys.iloc[workload])}. Make it a {flag('--key')} if it tells workloads "
            f"apart, or a {flag('--condition')} if it differs between repeats."
        )
    return pd.Series(column.array.take(chosen, allow_fill=True))
