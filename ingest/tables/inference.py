"""Chooses a table's keys and metrics where they are obvious, and says what to type where they are not."""

import re
import shlex
from dataclasses import dataclass, field

from silcorr.correlate.errors import InputError, listed
from silcorr.correlate.metrics import CANONICAL_UNITS, metric_name
from silcorr.correlate.units import find_unit
from silcorr.ingest.tables import headers
from silcorr.ingest.tables.headers import Header, read_header
from silcorr.ingest.tables.numbers import mostly_numbers
from silcorr.ingest.tables.table import Table

_MAX_GUESSED_KEYS = 6
_EXAMPLE_UNITS = {"time": "us", "energy": "uJ", "power": "W"}


class NotObviousError(InputError):
    """A table needs options. `suggestion` holds our best guess at them."""

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.suggestion = suggestion


@dataclass
class Guess:
    """A choice of columns. With `doubts`, it is only a suggestion."""

    metrics: dict[str, str] = field(default_factory=dict)
    """The column of each metric."""
    keys: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def header_of(table: Table, column: str, expected: str | None = None) -> Header:
    """What the column's name says, with the unit from the table's row of units if it has one."""
    return read_header(f"{column} ({table.units[column]})" if column in table.units else column, expected)


def metric_of(table: Table, column: str) -> str:
    """The canonical metric that a column plainly is, such as `time` for ``avg_ms``, or else its own name."""
    header = header_of(table, column)
    return header.metric if header.metric and header.words <= headers.NEUTRAL else metric_name(column)


def guess_metrics(table: Table, columns: list[str], guess: Guess) -> None:
    """Find the canonical metrics among the columns, and counters to keep under their own names."""
    candidates: dict[str, list[str]] = {}
    counters = {}
    for column in columns:
        header = header_of(table, column)
        if header.words & headers.STATISTIC or not _holds_quantities(table, column):
            continue
        if header.words & headers.COUNTER:
            counters[column] = column
        elif header.metric:
            candidates.setdefault(header.metric, []).append(column)
    unitless = []
    for metric, found in candidates.items():
        plain = [c for c in found if header_of(table, c).words <= {metric}]
        neutral = [c for c in found if header_of(table, c).words <= headers.NEUTRAL]
        best = plain or neutral or found
        if len(best) > 1:
            guess.doubts.append(f"{metric} could be any of {listed(best)}")
        if metric in _EXAMPLE_UNITS and not _has_unit(table, best[0], metric):
            unitless.append((metric, best[0]))
        else:
            guess.metrics[metric] = best[0]
    for metric, column in unitless:
        if guess.metrics:
            guess.notes.append(f"Left out {column!r}, which has no unit. Read it with --metric {metric}:UNIT={column}.")
        else:
            guess.doubts.append(f"{column!r} has no unit, so check the one below")
            guess.metrics[f"{metric}:{_EXAMPLE_UNITS[metric]}"] = column
    guess.metrics |= counters
    if not guess.metrics:
        guess.doubts.append("no column is named like a metric")
        numeric = [column for column in columns if mostly_numbers(table.cells[column])]
        guess.metrics["cycles"] = (numeric or columns or ["COLUMN"])[-1]


def guess_keys(table: Table, columns: list[str], guess: Guess) -> None:
    """Columns named like keys, and any others that tell their rows apart. The rest become features."""
    keys: list[str] = []
    others: list[str] = []
    for column in columns:
        header = header_of(table, column)
        is_result = header.words & (headers.STATISTIC | headers.COUNTER) and not header.words & headers.KEYLIKE
        is_bookkeeping = header.words & headers.BOOKKEEPING and header.words <= headers.BOOKKEEPING | {
            "id",
            "n",
            "num",
            "0",
        }
        if (header.metric and _holds_quantities(table, column)) or is_result or is_bookkeeping:
            continue
        if table.cells[column].isna().all() or re.fullmatch(r"column[0-9]+|#", column):
            continue
        is_dimension = re.fullmatch(r"[A-Za-z]", column.rsplit(".", 1)[-1])
        (keys if header.words & headers.KEYLIKE or is_dimension else others).append(column)
    if not keys:
        keys = [column for column in others if not mostly_numbers(table.cells[column])]
    workloads = _distinct(table, keys)
    splitting = [c for c in others if c not in keys and _distinct(table, [*keys, c]) > workloads]
    fractional = [
        c for c in splitting if table.cells[c].astype("str").str.fullmatch(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*").any()
    ]
    guess.keys = [column for column in columns if column in keys or column in splitting]
    guess.features = [column for column in others if column not in guess.keys]
    if fractional or len(splitting) > _MAX_GUESSED_KEYS:
        guess.doubts.append(f"{listed(fractional or splitting)} could be keys or results")
        guess.keys = [column for column in guess.keys if column not in fractional][:12]
    elif not guess.keys:
        guess.doubts.append("no column names the workload")


def not_obvious(table: Table, guess: Guess, *, needs_keys: bool) -> NotObviousError:
    """The error that lists the columns and suggests options."""
    keys = (guess.keys or table.columns[:1]) if needs_keys else []
    options = [("--key", key) for key in keys] + [("--metric", f"{n}={c}") for n, c in guess.metrics.items()]
    return NotObviousError(
        f"{table.names[0]}: the keys and metrics are not obvious: {'; '.join(guess.doubts)}.\n"
        f"The columns are: {listed(table.columns, 100)}.",
        shlex.join(word for option in options for word in option),
    )


def _distinct(table: Table, columns: list[str]) -> int:
    return int((~table.cells.duplicated(columns)).sum()) if columns else 1


def _holds_quantities(table: Table, column: str) -> bool:
    """Whether a column could be a metric. One named `time` may hold times of day, and `power` a mode's name."""
    cells = table.cells[column]
    return mostly_numbers(cells) or bool(cells.str.fullmatch(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)? ?[^0-9:]*").any())


def _has_unit(table: Table, column: str, metric: str) -> bool:
    in_cells = table.cells[column].dropna().head(100).astype("str").str.extract(r"[0-9.] ?([^0-9 .]+)$")[0].dropna()
    units = (find_unit(spelled) for spelled in [header_of(table, column).unit, *in_cells] if spelled)
    return any(unit and unit.base == CANONICAL_UNITS[metric] for unit in units)
