"""Users' expressions over the columns of a table: a column's name, or else DuckDB SQL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.data.errors import InputError, NotFoundError, listed, quoted
from silcorr.correlate.data.items import MACROS, item_lists
from silcorr.correlate.data.sql import Node, children, scratch_connection, syntax_tree, time_limit, unparse, walk
from silcorr.correlate.data.text_columns import find_name, typed

MAX_LENGTH = 4_000
MAX_QUOTED = 200_000
ALL_WORKLOADS = "all workloads"
"""The rule of an error that all workloads share. As an expression, it is true."""
MAX_SECONDS = 60
_BARE_ALL = re.compile(rf"""('[^']*'|"[^"]*")|\b{ALL_WORKLOADS}\b""", re.IGNORECASE)
_REFUSED = {"SUBQUERY": "a subquery", "STAR": "*", "WINDOW": "a window function", "PARAMETER": "a parameter"}
_JOINS_TEXT = ("||", "concat", "concat_ws")
_TESTS_OF_TEXT = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN", "~~", "!~~", "~~*", "!~~*")
_READS_ITEMS = (
    *MACROS,
    *(f"{kind}_{test}" for kind in ("list", "array") for test in ("contains", "has", "has_any", "has_all", "distinct")),
    "list_count",
)
_UNBOUNDED = ("range", "generate_series", "repeat", "list_resize", "array_resize", "unnest")


class ColumnTypeError(InputError):
    """An expression does not suit the types of its columns."""


@dataclass(frozen=True)
class Expression:
    """An expression that gives a value for each row from that row alone."""

    text: str
    columns: tuple[str, ...]
    """The columns that it reads, as the table spells them."""
    sql: str | None = None
    """A query over the columns renamed c0, c1 and so on; None if the expression is just a column."""
    read_as_text: frozenset[str] = frozenset()
    """The columns that it compares with a string or joins into one, where ``1.10`` must not become 1.1."""
    is_additive: bool = True
    """Whether it only adds and subtracts columns, so that it has their unit."""
    read_as_items: tuple[str, ...] = ()
    """The columns that it hands to a function of lists. In `sql` they are i0, i1 and so on."""

    @classmethod
    def parse(cls, text: str, known: Sequence[str]) -> "Expression":
        """Read an expression over the `known` columns. Names with dots, like ``prob.C``, need no quotes."""
        if column := find_column(text, known):
            return cls(text, (column,))
        tree = _syntax_tree(_BARE_ALL.sub(lambda match: match[1] or "true", text), known)
        columns: list[str] = []
        as_items: list[str] = []
        as_text, additive = set(), True
        for node, parent in walk(tree, "class"):
            _refuse_unsafe(text, node)
            if node["class"] != "COLUMN_REF":
                additive = additive and node.get("function_name") in ("+", "-")
                continue
            name = ".".join(node["column_names"])
            if (column := find_column(name, known)) is None:
                raise _unknown(name, known, _is_compared_with(node, parent))
            columns += [column] if column not in columns else []
            as_text |= {column} if _treats_as_text(parent) else set()
            node["column_names"] = [f"c{columns.index(column)}"]
            if parent.get("function_name", "").lower() in _READS_ITEMS and next(children(parent, "class")) is node:
                as_items += [column] if column not in as_items else []
                as_text.add(column)
                node["column_names"] = [f"i{as_items.index(column)}"]
        return cls(text, tuple(columns), unparse(tree), frozenset(as_text), additive, tuple(as_items))

    def evaluate(self, frame: pd.DataFrame) -> pd.Series:
        """The value for each row of a frame that holds the expression's columns."""
        if self.sql is None:
            return frame[self.columns[0]]
        inputs = {f"c{number}": pa.array(frame[name], from_pandas=True) for number, name in enumerate(self.columns)}
        inputs |= {f"i{number}": item_lists(frame[name]) for number, name in enumerate(self.read_as_items)}
        with scratch_connection() as connection:
            for name, definition in MACROS.items() if self.read_as_items else ():
                connection.execute(f"CREATE TEMP MACRO {name}{definition}")
            connection.register("rows", pa.table({**inputs, "row": pa.nulls(len(frame), pa.int8())}))
            try:
                with time_limit(connection, MAX_SECONDS):
                    values = connection.sql(f"{self.sql} FROM rows")
                    if values.types[0].id in ("decimal", "hugeint"):
                        values = values.select("CAST(#1 AS DOUBLE)")
                    column = values.to_arrow_table().column(0)
            except duckdb.Error as error:
                kind = (
                    ColumnTypeError
                    if isinstance(error, duckdb.BinderException | duckdb.ConversionException)
                    else InputError
                )
                raise kind(f"{quoted(self.text)} cannot be evaluated: {self._explain(error, frame)}") from error
        if len(column) != len(frame) or pa.types.is_nested(column.type):
            raise InputError(f"{quoted(self.text)} must give one plain value for each row.")
        return column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis(frame.index)

    def evaluate_text(self, text: pd.DataFrame) -> pd.Series:
        """Like `evaluate`, for canonical text such as a run's workloads. Columns are numbers unless used as text."""
        columns = {n: text[n].astype("str") if n in self.read_as_text else typed(text[n]) for n in self.columns}
        return self.evaluate(pd.DataFrame(columns, index=text.index))

    def holds(self, text: pd.DataFrame) -> np.ndarray:
        """For which rows of canonical text the expression is true."""
        return self.truth(self.evaluate_text(text))

    def truth(self, values: pd.Series) -> np.ndarray:
        """The expression's values as a condition's, in which null is false."""
        if pd.api.types.infer_dtype(values) not in ("boolean", "empty"):
            raise InputError(f"{quoted(self.text)} is not true or false. Write a condition, such as m >= 128.")
        return np.asarray(values.astype("boolean").to_numpy(dtype=bool, na_value=False))

    def _explain(self, error: duckdb.Error, frame: pd.DataFrame) -> str:
        if isinstance(error, duckdb.CatalogException):
            return "it calls a function that does not exist. Check its spelling."
        if isinstance(error, duckdb.BinderException) and self.columns:
            kinds = [f"{name} holds {'text' if frame[name].dtype.kind == 'O' else 'numbers'}" for name in self.columns]
            return f"it does not suit its columns, of which {listed(kinds)}. Compare text with text in single quotes."
        names = {f"c{number}": name for number, name in enumerate(self.columns)}
        names |= {f"i{number}": name for number, name in enumerate(self.read_as_items)}
        problem = re.sub(r"^[\w ]+ Error: ", "", str(error).splitlines()[0])
        return re.sub(r"\b[ci][0-9]+\b", lambda match: names.get(match[0], match[0]), problem)


def find_column(name: str, known: Sequence[str]) -> str | None:
    """The column of that name, in any letter case, and with spaces for underscores or the reverse."""
    loose = {re.sub(r"[\s_]+", "_", column.casefold()): column for column in reversed(known)}
    return find_name(name, known) or loose.get(re.sub(r"[\s_]+", "_", name.strip().casefold()))


def _syntax_tree(text: str, known: Sequence[str]) -> Node:
    bare = re.sub(r"'[^']*'", "''", text[:MAX_QUOTED])  # a gap's rule may list many long names
    if len(text) > MAX_QUOTED or len(bare) > MAX_LENGTH or bare.count("(") > 100:
        raise InputError(
            f"An expression may have up to {MAX_LENGTH:,} characters and 100 brackets outside its strings, "
            f"and {MAX_QUOTED:,} characters in all."
        )
    tree = syntax_tree(f"SELECT ({text}\n)")
    statements = tree.get("statements", [])
    query = statements[0]["node"] if len(statements) == 1 else {}
    if len(query.get("select_list", ())) != 1 or query["from_table"]["type"] != "EMPTY" or query.get("where_clause"):
        problem = tree.get("error_message", "more than one expression").splitlines()[0]
        raise InputError(
            f"{quoted(text)} is neither a column nor an SQL expression ({problem}). In an expression, put "
            f"double quotes round a name with spaces or signs in it, and single quotes round text. "
            f"The columns are: {', '.join(known[:60])}."
        )
    return tree


def _is_compared_with(node: Node, parent: Node) -> bool:
    """Whether the node stands where a value usually does: after ``=``, ``<>``, ``IN`` or ``LIKE``."""
    is_test = parent.get("type") in _TESTS_OF_TEXT or parent.get("function_name") in _TESTS_OF_TEXT
    return is_test and next(children(parent, "class")) is not node


def _unknown(name: str, known: Sequence[str], could_be_text: bool) -> NotFoundError:
    error, literal = NotFoundError.among("column", name, known), name.replace("'", "''")
    hint = f" If it is a value, put it in single quotes: '{literal}'."
    return NotFoundError(error.message + hint) if could_be_text else error


def _refuse_unsafe(text: str, node: Node) -> None:
    function = node.get("function_name", "").lower()
    if refused := _REFUSED.get(node["class"]) or (function in _UNBOUNDED and f"{function}()"):
        raise InputError(f"{quoted(text)} holds {refused}. Compute each value from the row's own columns.")


def _treats_as_text(node: Node) -> bool:
    return node.get("function_name") in _JOINS_TEXT or any(
        child.get("literal", {}).get("kind") == "STRING" or child.get("type_name", "").upper() in ("VARCHAR", "TEXT")
        for child in children(node, "class")
    )
