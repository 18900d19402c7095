"""A run: a named, immutable batch of results from one source."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from pydantic import AfterValidator, ConfigDict, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric
from silcorr.correlate.data.records import Frame, Record

Source = Literal["model", "rtl", "emulation", "silicon"]
Status = Literal["ok", "unknown", "failed", "missing"]
STATUS = pd.CategoricalDtype(get_args(Status))
USABLE = ("ok", "unknown")
MAX_COLUMNS = 5_000
LARGEST_VALUE = 1e150  # so that squares and products of values stay finite
_CORRECTED = {"low", "high", "in_domain"}


def _name(text: str) -> str:
    if not text or text != text.strip() or len(text) > 200 or not text.isprintable():
        raise ValueError("a name is 1 to 200 printable characters, with no space at either end")
    return text


def _utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("the year is out of range")
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


Name = Annotated[str, AfterValidator(_name)]
Moment = Annotated[datetime, AfterValidator(_utc)]


class InputFile(Record):
    """A file that a run was read from."""

    name: str
    sha256: str


class CorrectionRef(Record):
    """The version of a correction that made a run."""

    name: str
    version: int

    @property
    def label(self) -> str:
        """``NAME@VERSION``."""
        return f"{self.name}@{self.version}"


class RunMeta(Record):
    """What is stated about a run. With the results, this is the run's identity."""

    name: Name
    source: Source
    design: str | None = None
    revision: str | None = None
    model: str | None = None
    version: str | None = None
    at: Moment | None = None
    """When the results were made, if that was stated."""
    clock_hz: float | None = Field(None, gt=0, allow_inf_nan=False)
    tags: dict[str, str] = {}
    config: dict[str, str] = {}
    parents: list[str] = []
    """The runs that this one was merged, predicted or corrected from."""
    correction: CorrectionRef | None = None


class RunInfo(RunMeta):
    """Everything about a run but its rows."""

    key: list[str] = Field(min_length=1)
    features: list[str] = []
    """The features beyond the key."""
    items: list[str] = []
    """The keys and features that list what a workload is made of."""
    conditions: list[str] = []
    metrics: dict[str, Metric]
    format: str | None = None
    files: list[InputFile] = []

    def meta(self) -> RunMeta:
        """The stated part alone."""
        return RunMeta(**{name: getattr(self, name) for name in RunMeta.model_fields})


# The columns of Run.results. The first four are always there.
RESULT_COLUMNS: dict[str, Any] = {
    "workload": "int32",  # a row of Run.workloads
    "metric": "category",
    "value": "float64",  # in the metric's base unit; NaN where there is none
    "status": STATUS,
    "file": "Int32",  # a position in RunInfo.files
    "line": "Int64",  # or Int32, which is kept
    "condition": "int32",  # a row of Run.conditions
    "low": "float64",  # this and the next two are for corrected runs
    "high": "float64",
    "in_domain": "boolean",
}


def _verify_layout(info: RunInfo, columns: set[str]) -> None:
    names = [name.casefold() for name in info.key + info.features]
    if len(set(names)) < len(names) or len(names) + len(info.conditions) > MAX_COLUMNS:
        raise ValueError(f"a run has up to {MAX_COLUMNS:,} keys, features and conditions, each with its own name")
    if columns & _CORRECTED != (_CORRECTED if info.correction else set()):
        raise ValueError("corrected runs, and no others, have low, high and in_domain")
    for name, metric in info.metrics.items():
        if metric.unit != CANONICAL_UNITS.get(name, metric.unit):
            raise ValueError(f"{name} is given in its base unit, {CANONICAL_UNITS[name]!r}")


def _as_column(name: str, column: pd.Series) -> pd.Series:
    if name in ("file", "line") and column.dtype == np.int32:
        numbers = pd.arrays.IntegerArray(column.to_numpy(), np.zeros(len(column), dtype=bool))
        return pd.Series(numbers, index=column.index, copy=False)
    return column if name == "line" and column.dtype == "Int32" else column.astype(RESULT_COLUMNS[name])


def _all_among(column: pd.Series, known: list[str]) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype) and set(column.dtype.categories.tolist()) <= set(known):
        return not column.hasnans
    return bool(column.isin(known).all())


def _strays_outside(column: pd.Series, rows: int) -> bool:
    numbers = (column.dropna() if column.hasnans else column).to_numpy()
    return len(numbers) > 0 and bool(numbers.min() < 0 or numbers.max() >= rows)


class Run(Record):
    """A run with its rows. Make one with `silcorr.correlate.data.assemble`, or load one from the store."""

    model_config = ConfigDict(serialize_by_alias=True)

    info: RunInfo
    cells: Frame = Field(alias="workloads")
    """The `workloads` as they are held, in compact columns. What must suit millions of workloads reads these."""
    results: Frame
    """A row for each result, with the columns of RESULT_COLUMNS."""
    conditions: Frame = Field(default_factory=pd.DataFrame)
    """A row for each distinct set of conditions, as canonical text."""
    _derived: dict[str, Any] = PrivateAttr(default_factory=dict)
    """What was worked out from a field and is kept, by the field's name."""

    @field_validator("cells", "conditions")
    @classmethod
    def _as_text(cls, frame: pd.DataFrame) -> pd.DataFrame:
        is_text = all(isinstance(dtype, pd.CategoricalDtype | pd.ArrowDtype) for dtype in frame.dtypes)
        try:
            return frame if is_text else text_columns.canonical_frame(frame)
        except TypeError as error:
            raise ValueError("a cell is text or a number") from error

    @field_validator("results")
    @classmethod
    def _as_results(cls, frame: pd.DataFrame) -> pd.DataFrame:
        if not {"workload", "metric", "value", "status"} <= set(frame) <= set(RESULT_COLUMNS):
            raise ValueError(f"results have the columns {', '.join(RESULT_COLUMNS)}; the first four are needed")
        if not _all_among(frame["status"], list(STATUS.categories)):
            raise ValueError(f"a status is one of {', '.join(STATUS.categories)}")
        try:
            for name in {"workload", "condition"} & set(frame):
                if frame[name].dtype != "int32" and (frame[name].astype("int32") != frame[name]).any():
                    raise ValueError(f"{name} is a row's number")
            return pd.DataFrame({name: _as_column(name, column) for name, column in frame.items()}, copy=False)
        except (TypeError, OverflowError) as error:
            raise ValueError(str(error)) from error

    @model_validator(mode="after")
    def _rows_agree(self) -> Self:
        info, results = self.info, self.results
        if list(self.cells) != info.key + info.features or list(self.conditions) != info.conditions:
            raise ValueError("the columns are not those that the run's description names")
        if not _all_among(results["metric"], list(info.metrics)):
            raise ValueError("a result has a metric that the run's description lacks")
        targets = {"workload": self.cells, "condition": self.conditions, "file": info.files}
        for name, rows in targets.items():
            if name in results and _strays_outside(results[name], len(rows)):
                raise ValueError(f"a result refers to a {name} that the run lacks")
        if bool(info.conditions) != ("condition" in results):
            raise ValueError("the results and the run's description disagree about conditions")
        return self

    @model_validator(mode="after")
    def _sound_if_received(self, validation: ValidationInfo) -> Self:
        """What `assemble` and the checks ensure in this process must be verified of a run that comes as JSON."""
        if validation.mode == "json":
            _verify_layout(self.info, set(self.results))
            keys = self.cells[self.info.key]
            if self.results.empty or keys.isna().any(axis=None) or len(text_columns.distinct_rows(keys)[1]) < len(keys):
                raise ValueError("a run has results, and each workload a whole key of its own")
            unusable = self.results["status"].isin(USABLE) & ~(self.results["value"].abs() <= LARGEST_VALUE)
            self.results.loc[unusable, "status"] = "failed"
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy, which may have other `workloads` or `results`. What was derived from the old ones is dropped."""
        fields = {"cells" if name == "workloads" else name: value for name, value in (update or {}).items()}
        copy = super().model_copy(update=fields, deep=deep)
        copy._derived = {source: value for source, value in self._derived.items() if source not in fields}
        return copy

    def restated(self, **info: Any) -> Self:
        """A copy with other fields of its `info`."""
        return self.model_copy(update={"info": self.info.model_copy(update=info)})

    def rekeyed(self, key: list[str], workloads: pd.DataFrame) -> Self:
        """A copy with other `workloads`, in canonical text. Their columns beyond the `key` are its features."""
        features = [name for name in workloads if name not in key]
        return self.restated(key=key, features=features).model_copy(update={"workloads": workloads[key + features]})

    @property
    def workloads(self) -> pd.DataFrame:
        """A row for each workload: key columns, then features, all as canonical text in categorical columns."""
        if "cells" not in self._derived:
            plain = {n: text_columns.canonical(own) for n, own in self.cells.items() if text_columns.is_plain(own)}
            self._derived["cells"] = pd.DataFrame(dict(self.cells.items()) | plain, copy=False) if plain else self.cells
        return self._derived["cells"]

    def metric_rows(self, metric: str) -> Indices | slice:
        """Where a metric's results stand among the run's, usable or not."""
        metrics = self.results["metric"].array
        if metric not in metrics.categories:
            return slice(0)
        if len(metrics.categories) == 1:
            return slice(None)
        if "results" not in self._derived:
            ends = np.cumsum(np.bincount(metrics.codes, minlength=len(metrics.categories)))
            self._derived["results"] = np.split(np.argsort(metrics.codes, kind="stable").astype(np.int32), ends[:-1])
        return np.asarray(self._derived["results"][metrics.categories.get_loc(metric)])

    @property
    def name(self) -> str:
        """The run's name."""
        return self.info.name

    def features(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The features, key included, a row for each workload: floats where a column is numeric."""
        known = list(self.workloads)
        chosen = known if names is None else names
        columns = {
            n: text_columns.typed(self.workloads[text_columns.require_name("feature", n, known)]) for n in chosen
        }
        return pd.DataFrame(columns, index=self.workloads.index)

    def keys(self, rows: Indices | Sequence[int]) -> list[dict[str, str]]:
        """The keys of some workloads."""
        return text_columns.records(self.cells, self.info.key, rows)

    def labels(self, rows: Indices | Sequence[int]) -> list[str]:
        """The keys of some workloads, for people to read."""
        return [text_columns.label(self.info.key, key.values()) for key in self.keys(rows)]

    def without_origins(self) -> Self:
        """The run as an analysis loads it, without each result's file and line."""
        return self.model_copy(update={"results": self.results.drop(columns=["file", "line"], errors="ignore")})

    def origin(self, result: int) -> str:
        """Where a result came from, for a message."""
        file, line = (self.results[name].iloc[result] if name in self.results else pd.NA for name in ("file", "line"))
        if pd.isna(file):
            return f"run {self.name!r}" + ("" if pd.isna(line) else f", row {line}")
        return self.info.files[int(file)].name + ("" if pd.isna(line) else f", line {line}")


RunRef = str | Run
"""A stored run's name or selector, or a run that the client read from a file."""
