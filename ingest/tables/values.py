"""Reads one metric from a table."""

from dataclasses import dataclass, replace

import numpy as np

from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import metric_unit
from silcorr.correlate.data.units import Unit, find_unit, unit_doubt
from silcorr.ingest.tables import columns
from silcorr.ingest.tables.headers import NEEDS_UNIT
from silcorr.ingest.tables.inference import header_of, unit_column, unit_option
from silcorr.ingest.tables.numbers import Numbers
from silcorr.ingest.tables.table import InputTable

_COUNTS = ("cycles", "instructions", "bytes", "flops")


@dataclass(frozen=True)
class Values:
    """One metric for each row, in its base unit."""

    values: Floats
    failed: np.ndarray
    unit: str
    warnings: list[str]
    written: Floats
    """The values in the table's own unit, if it has only one."""


def read_metric(table: InputTable, name: str, stated: str | None, expression: Expression) -> Values:
    """The metric's values. Its unit is the one beside each number, else `stated`, else the header's."""
    in_header = _header_unit(table, name, expression)
    try:
        unit = metric_unit(name, stated or in_header)
    except InputError as error:
        raise InputError.at(
            table.names[0], None, f"{error.message} State it as {unit_option(name, expression.text)}."
        ) from error
    numbers = columns.as_numbers(table, expression, is_count=name in _COUNTS and unit.factor == 1)
    if numbers.units is None and expression.sql is None and (units := unit_column(table, expression.columns[0], name)):
        numbers = replace(numbers, units=table.cells[units].astype("str"))
    if numbers.units is not None:
        return _with_own_units(table, name, numbers, unit if stated or in_header else None)
    warnings = [] if stated else _doubts(name, [in_header or ""])
    if not (stated or in_header) and expression.sql is None and "/" in (label := _label(table, name, expression)):
        warnings.append(f"{label!r} is no known unit, so {expression.text!r} was stored as written, with no unit.")
    if stated and in_header and find_unit(in_header) not in (None, unit):
        warnings.append(
            f"Read {expression.text!r} in {stated}, as {flag('--metric')} says, though its name says {in_header}."
        )
    if name in NEEDS_UNIT and not (stated or in_header):
        warnings.append(
            f"{expression.text!r} has no stated unit and was read in {unit.base}. "
            f"If that is wrong, use {unit_option(name, expression.text)} and a new run."
        )
    written = numbers.floats()
    return Values(written if unit.factor == 1 else unit.to_base(written), numbers.failed, unit.base, warnings, written)


def _doubts(name: str, units: list[str]) -> list[str]:
    return [
        f"In {name}, {doubt}. Spell it out, as in Gbit/s or Gbyte/s, to confirm or change that."
        for doubt in filter(None, map(unit_doubt, units))
    ]


def _label(table: InputTable, name: str, expression: Expression) -> str:
    return header_of(table, expression.columns[0], name).unit or ""


def _header_unit(table: InputTable, name: str, expression: Expression) -> str | None:
    """The unit that the columns' names agree on, if the expression keeps it."""
    units = {header_of(table, column, name).unit for column in expression.columns}
    unit = units.pop() if expression.is_additive and len(units) == 1 else None
    # Brackets after a count or a private metric often hold a remark, such as "Cycles (incl. prefetch)".
    return unit if unit and (find_unit(unit) or unit == "%" or name in NEEDS_UNIT) else None


def _with_own_units(table: InputTable, name: str, numbers: Numbers, default: Unit | None) -> Values:
    assert numbers.units is not None
    values = numbers.floats().copy()
    base = default.base if default else None
    for spelled, rows in numbers.units.fillna("").groupby(numbers.units.fillna("")).indices.items():
        rows = rows[~np.isnan(values[rows])]
        unit = (find_unit(spelled) or (Unit("%") if spelled == "%" else None)) if spelled else default
        if not len(rows):
            continue
        base = base or metric_unit(name, None).base or (unit.base if unit else None)
        if unit is None or unit.base != base:
            found = f"{values[rows[0]]:g} {spelled}".strip()
            raise table.error(rows[0], f"{found!r} is not in a unit of {name}. Give every cell a unit, or none.")
        values[rows] = unit.to_base(values[rows])
    return Values(values, numbers.failed, base or "", _doubts(name, list(numbers.units.dropna().unique())), values)
