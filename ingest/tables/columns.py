"""Evaluates users' expressions over a table, converting only the columns that are used as numbers."""

import numpy as np
import pandas as pd

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.expressions import ColumnTypeError, Expression
from silcorr.ingest.tables.numbers import Numbers, mostly_numbers, plain_spelling, read_numbers
from silcorr.ingest.tables.table import InputTable

FILE_COLUMN = "filename"


def parse(table: InputTable, text: str) -> Expression:
    """An expression over the table's columns and `filename`."""
    if column := table.find(text):
        return Expression(text, (column,))
    try:
        return Expression.parse(text, list(dict.fromkeys([*table.columns, FILE_COLUMN])))
    except (InputError, NotFoundError) as error:
        raise InputError.at(table.names[0], None, error.message) from error


def as_cells(table: InputTable, expression: Expression) -> pd.Series:
    """The expression's values, for a key, a feature or a condition."""
    if expression.sql is None and expression.columns[0] in table.cells:
        return plain_spelling(table, expression.columns[0])
    return _evaluate(table, expression)[0]


def as_numbers(table: InputTable, expression: Expression, *, is_count: bool) -> Numbers:
    """The expression's values, for a metric. A row fails if a cell that it reads says so."""
    if expression.sql is None and expression.columns[0] in table.cells:
        return read_numbers(table, expression.columns[0], is_count=is_count, allow_units=True)
    values, failed = _evaluate(table, expression)
    values = values if values.dtype.kind in "iuf" else values.astype("str").where(lambda text: text != "")
    computed = InputTable(values.to_frame(expression.text), table.lines, table.names, table.file, decimal=table.decimal)
    numbers = read_numbers(computed, expression.text, is_count=is_count, allow_units=True)
    return Numbers(numbers.values, numbers.failed | (failed & values.isna().to_numpy()), numbers.units)


def filtered(table: InputTable, where: str) -> InputTable:
    """The rows for which the condition is true."""
    condition = parse(table, where)
    return table.take(np.flatnonzero(condition.truth(_evaluate(table, condition)[0])))


def _evaluate(table: InputTable, expression: Expression) -> tuple[pd.Series, np.ndarray]:
    """The values, and the rows where a cell says "failed". A column is a number wherever it can be one."""
    text = {column: _text(table, column) for column in expression.columns}
    numeric = [c for c in expression.columns if c in table.cells and mostly_numbers(table.cells[c])]
    errors: list[InputError] = []
    for as_text in dict.fromkeys((expression.read_as_text, frozenset(), frozenset(expression.columns))):
        numbers, refused = {}, []
        for column in (column for column in numeric if column not in as_text):
            try:
                numbers[column] = read_numbers(table, column)
            except InputError as refusal:
                refused.append(refusal)
        # A column with a bad cell goes in as nulls, only to learn whether the expression wants numbers there.
        inputs = {c: text[c] if c in as_text or c not in numeric else np.nan for c in text}
        inputs |= {column: read.values for column, read in numbers.items()}
        try:
            values = expression.evaluate(pd.DataFrame(inputs, index=table.cells.index))
        except ColumnTypeError as error:
            errors.append(error)
            continue
        if refused:
            raise refused[0]
        return values, np.any([np.zeros(len(values), dtype=bool), *(n.failed for n in numbers.values())], axis=0)
    raise InputError.at(table.names[0], None, errors[0].message)


def _text(table: InputTable, column: str) -> pd.Series:
    if column not in table.cells:
        file = np.zeros(len(table.lines), dtype=int) if table.file is None else table.file
        return pd.Series(table.names, dtype="str").take(file).reset_index(drop=True)
    values = table.cells[column]
    return text_columns.canonical(values).astype("str") if values.dtype.kind in "iuf" else values
