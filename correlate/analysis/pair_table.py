"""One metric's pairs as a table in DuckDB, which filters, sorts, pages and groups them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pydantic import Field, FiniteFloat

from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.analysis.classes import MAX_CLASSES, classes_of, in_class
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices, Mask
from silcorr.correlate.data.errors import NotFoundError
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.records import Frame, Record, Result, finite
from silcorr.correlate.data.sql import scratch_connection
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.filtering import meeting
from silcorr.correlate.matching.pairing import Pairs

SortColumn = Literal["size", "error", "workload", "predicted", "measured"]
Unpaired = Literal["only_predicted", "only_measured", "excluded"]

_KEPT_RULES = 16
_RANKED_CLASSES = """
    SELECT class_id, count(*), avg(size) AS mape, avg(error), 100 * sum(size) / sum(sum(size)) OVER ()
    FROM pairs GROUP BY class_id ORDER BY mape DESC, class_id LIMIT ? OFFSET ?
"""


class PairQuery(Record):
    """Which rows of the table to give. Every filter that is stated must hold."""

    search: str | None = None
    """Words in the workload's name, in any order and letter case."""
    rule: str | None = None
    """A condition on the features, which may be those that a gap's rule derives."""
    feature: str | None = None
    value: str | None = None
    """The class of `feature`: a value, a range such as ``16 to 64``, or none for the pairs that lack it."""
    measured_from: FiniteFloat | None = None
    measured_to: FiniteFloat | None = None
    predicted_from: FiniteFloat | None = None
    predicted_to: FiniteFloat | None = None
    sort: SortColumn = "size"
    """`size` is the error without its sign."""
    ascending: bool = False
    skip: int = Field(0, ge=0)
    limit: int | None = Field(100, ge=1)


class PairRows(Result):
    """A stretch of the table."""

    metric: str
    unit: str
    total: int
    matching: int
    """How many rows pass the filters. `mape` and `bias` are theirs."""
    mape: float | None
    bias: float | None
    figures: Frame
    """workload, predicted, measured and error. Workloads that are in no pair have only the first."""
    features: Frame
    key: list[str]


class ClassError(Record):
    """The errors of the pairs that share a feature's value, or a range of its values."""

    value: str | None
    pairs: int
    mape: float | None
    bias: float | None
    share: float | None
    """Of all of the pairs' error, in percent."""


class RankedClasses(Record):
    """Some of a feature's classes, the largest MAPE first."""

    feature: str
    total: int
    classes: list[ClassError]


class PairTable:
    """The pairs, or with a `status`, the workloads that are in none.

    Its columns are `row` and the figures, and for each part of the key its text and what it is sorted by.
    Users' names and text reach the SQL only as parameters.
    """

    def __init__(
        self, pairs: Pairs, matching: Matching, derived: Mapping[str, str], status: Unpaired | None = None
    ) -> None:
        self.pairs, self.matching, self._derived = pairs, matching, derived
        self._side = int(status == "only_measured")
        side = (pairs.model, pairs.reference)[self._side]
        self._rows = pairs.excluded if status == "excluded" else side.alone if status else side.rows
        self._key = side.key
        self.meeting = lru_cache(_KEPT_RULES)(self._meeting)
        columns: dict[str, Any] = {"row": np.arange(len(self._rows), dtype=np.int32)}
        if status:
            self._cells, self._figures = side.run.cells.take(self._rows), []
        else:
            self._cells = pd.DataFrame({name: pairs.cells(name) for name in pairs.feature_names()}, copy=False)
            self._figures = ["predicted", "measured", "error"]
            errors = percent_errors(pairs.predicted, pairs.measured)
            columns |= {"predicted": pairs.predicted, "measured": pairs.measured, "error": errors, "size": abs(errors)}
        for number, name in enumerate(self._key):
            text, values = text_columns.as_arrow(self._cells[name]), text_columns.typed(self._cells[name])
            columns |= {f"text{number}": text, f"order{number}": pa.array(values) if values.dtype == float else text}
        self._columns = columns

    def rows(self, query: PairQuery, among: Mask | bool = True) -> PairRows:
        """The rows that a query asks for, `among` some. Equal figures are in the order of the workloads' names."""
        label, names = self._label()
        condition, bounds = self._condition(query)
        means = "avg(size), avg(error)" if self._figures else "NULL, NULL"
        kept = f"FROM pairs WHERE {condition}"
        page = f"SELECT row, {label} AS workload FROM ({kept} ORDER BY {self._order(query)} LIMIT ? OFFSET ?)"
        with self._connected(kept=self._kept(query) & among) as connection:
            ((count, mape, bias),) = connection.execute(f"SELECT count(*), {means} {kept}", bounds).fetchall()
            shown = connection.sql(page, params=[*names, *bounds, query.limit, query.skip]).to_arrow_table()
        rows: Indices = shown["row"].to_numpy()
        figures = {name: self._columns[name][rows] for name in self._figures}
        cells = {name: text_columns.as_arrow(own).take(rows).cast(pa.string()) for name, own in self._cells.items()}
        return PairRows(
            metric=self.pairs.metric,
            unit=self.pairs.unit,
            total=len(self._rows),
            matching=count,
            mape=mape and finite(mape),
            bias=bias and finite(bias),
            figures=pa.table({"workload": shown["workload"], **figures}).to_pandas(),
            features=pa.table(cells).to_pandas(),
            key=self._key,
        )

    def classes(self, feature: str, skip: int, limit: int, most: int = MAX_CLASSES) -> RankedClasses:
        """Some of a feature's classes, the largest MAPE first. `most` is as for `classes_of`."""
        feature = text_columns.require_name("feature", feature, self._cells)
        classes = classes_of(feature, self._cells[feature], most)
        with self._connected(class_id=classes.ids) as connection:
            ranked = connection.execute(_RANKED_CLASSES, [limit, skip]).fetchall()
        found = [
            ClassError(value=classes.values[n], pairs=count, mape=finite(mape), bias=finite(bias), share=finite(share))
            for n, count, mape, bias, share in ranked
        ]
        return RankedClasses(feature=feature, total=len(classes.values), classes=found)

    @contextmanager
    def _connected(self, **added: np.ndarray) -> Iterator[DuckDBPyConnection]:
        """A connection on which this table, with some more columns, is `pairs`."""
        with scratch_connection() as connection:
            connection.register("pairs", pa.table(self._columns | added))
            yield connection

    def _label(self) -> tuple[str, list[str]]:
        """`text_columns.label` in SQL, and its parameters."""
        if len(self._key) == 1:
            return "concat(text0)", []
        parts = ", ".join(f"concat(?, '=', text{number})" for number in range(len(self._key)))
        return f"concat_ws(', ', {parts})", list(self._key)

    def _condition(self, query: PairQuery) -> tuple[str, list[float]]:
        bounds = {"measured >= ?": query.measured_from, "measured <= ?": query.measured_to}
        bounds |= {"predicted >= ?": query.predicted_from, "predicted <= ?": query.predicted_to}
        stated = {test: bound for test, bound in bounds.items() if bound is not None and self._figures}
        return " AND ".join(["kept", *stated]), list(stated.values())

    def _order(self, query: PairQuery) -> str:
        is_sortable = query.sort == "workload" or bool(self._figures)
        direction = "DESC NULLS FIRST" if is_sortable and not query.ascending else "ASC NULLS LAST"
        figure = [query.sort] if is_sortable and query.sort != "workload" else []
        names = [f"order{number}" for number in range(len(self._key))]
        return ", ".join(f"{column} {direction}" for column in (*figure, *names, "row"))

    def _kept(self, query: PairQuery) -> Mask:
        """The rows that meet the query's rule, are in its class, and have its words in their names."""
        kept = np.ones(len(self._rows), dtype=bool)
        if query.rule:
            kept &= self.meeting(query.rule)
        if query.feature:
            kept &= in_class(self._cells[text_columns.require_name("feature", query.feature, self._cells)], query.value)
        if words := (query.search or "").split():
            label, names = self._label()
            with self._connected() as connection:
                holds = " AND ".join(["contains(name, lower(?))"] * len(words))
                search = f"FROM (SELECT lower({label}) AS name FROM pairs) SELECT {holds} AS found"
                kept &= connection.execute(search, [*names, *words]).fetchnumpy()["found"]
        return kept

    def _meeting(self, rule: str) -> Mask:
        """The rows that meet a condition, such as a gap's rule."""
        with suppress(NotFoundError):
            return Expression.parse(rule, list(self._cells)).holds(self._cells)
        runs = [self.pairs.model.run, self.pairs.reference.run]
        return np.asarray(meeting(runs, rule, self.matching, self._derived, self.pairs.metric)[self._side][self._rows])
