"""Chooses a table's keys and metrics where they are obvious, and says what to type where they are not."""

import re
from dataclasses import dataclass, field

import pandas as pd

from silcorr.correlate.data.errors import NotObviousError, listed
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, metric_name
from silcorr.correlate.data.units import find_unit
from silcorr.ingest.tables import headers, verdicts
from silcorr.ingest.tables.headers import ColumnName, read_header
from silcorr.ingest.tables.numbers import holds_quantities, mostly_numbers
from silcorr.ingest.tables.table import InputTable

_MAX_GUESSED_KEYS = 6
_NUMBERING = {"id", "n", "num", "0"}
_SAMPLES = {"slice", "simpoint", "interval", "phase", "region", "checkpoint"}
_LABELS = {*_SAMPLES, *_NUMBERING, "version", "revision", "rev", "board", "stepping", "code", "weight", "core", "rank"}
_SETTINGS = {"weight", "share", "sparsity", "density", "load", "zero", "zeros"}


@dataclass
class Guess:
    """A choice of columns. With `doubts`, it cannot be used."""

    metrics: dict[str, str] = field(default_factory=dict)
    """The column of each metric."""
    keys: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    """Columns of numbers that are nothing else, to store under their own names if they can be read."""
    doubts: list[str] = field(default_factory=list)
    """Each says what is unclear, and how to state it."""
    lacks_keys: bool = False
    notes: list[str] = field(default_factory=list)
    explained: set[str] = field(default_factory=set)
    """The columns that those notes speak of."""


def header_of(table: InputTable, column: str, expected: str | None = None) -> ColumnName:
    """What the column's name says, with the unit from the table's row of units if it has one."""
    return read_header(f"{column} ({table.units[column]})" if column in table.units else column, expected)


def metric_of(table: InputTable, column: str) -> str:
    """The canonical metric that a column plainly is, such as `time` for ``avg_ms``, or else its own name."""
    header = header_of(table, column)
    return header.metric if header.metric and header.words <= headers.NEUTRAL else metric_name(column)


def unit_option(metric: str, source: str) -> str:
    """The option that states a unit, for the user to fill in."""
    return flag("--metric", f"{metric}:UNIT={source}")


def guess_metrics(table: InputTable, columns: list[str], source: str | None, guess: Guess) -> None:
    """Find the canonical metrics among the columns, and counters and rates to keep under their own names."""
    candidates: dict[str, list[str]] = {}
    counters = {}
    for column in columns:
        header = header_of(table, column)
        metric = "ipc" if header.unit and find_unit(header.unit) == find_unit("inst/cycle") else header.metric
        if header.words & headers.STATISTIC or not (metric or header.is_result):
            continue
        if not holds_quantities(table.cells[column]):
            continue
        if header.words & headers.COUNTER or header.is_rate:
            counters[column] = column
        elif metric and not header.is_percent and not _is_clock_period(header):
            candidates.setdefault(metric, []).append(column)
    unitless = []
    for metric, found in candidates.items():
        column = _main_column(table, metric, _of_source(table, metric, found, source, guess), guess)
        if metric in headers.NEEDS_UNIT and not _has_unit(table, column, metric):
            unitless.append((metric, column))
        else:
            guess.metrics[metric] = column
            _note_choice(table, metric, column, found, guess)
    for metric, column in unitless:
        remedy = f"with {unit_option(metric, column)}, where UNIT is such as {headers.NEEDS_UNIT[metric]}"
        if guess.metrics:
            guess.notes.append(f"Left out {column!r}, which has no unit. Read it {remedy}.")
            guess.explained.add(column)
        else:
            guess.doubts.append(f"{column!r} has no unit. State it {remedy}")
    guess.metrics |= counters


def guess_extras(table: InputTable, columns: list[str], guess: Guess) -> list[str]:
    """Make metrics of the numbers that are left over. Returns those that are plainly no result of the workload."""
    left = []
    for column in columns:
        cells, header = table.cells[column], header_of(table, column)
        if cells.isna().all() or not (mostly_numbers(cells) or (header.is_result and holds_quantities(cells))):
            continue
        unit = find_unit(header.unit or "")
        is_other = is_keylike(column) or _is_bookkeeping(header) or _is_unnamed(column) or (unit and unit.base == "Hz")
        is_other = is_other or (bool(header.words) and header.words <= _LABELS and not header.unit)
        is_whole = header.metric and (header.words <= headers.NEUTRAL or _is_clock_period(header))
        is_unclear = header.metric in headers.NEEDS_UNIT and not header.unit
        if header.words & headers.STATISTIC or is_other or is_whole or is_unclear or verdicts.is_code(column):
            left.append(column)
        else:
            guess.extras.append(column)
    return left


def is_keylike(column: str) -> bool:
    """Whether a column is named like a key, such as `batch_size` or `m`, and not like a result."""
    header = read_header(column)
    return _has_key_word(column, header) and not (header.metric or header.is_rate)


def _has_key_word(column: str, header: ColumnName) -> bool:
    return bool(header.words & headers.KEYLIKE or re.fullmatch(r"[A-Za-z]", column.rsplit(".", 1)[-1]))


def _is_bookkeeping(header: ColumnName) -> bool:
    return bool(header.words & headers.BOOKKEEPING) and header.words - headers.BOOKKEEPING <= _NUMBERING


def _is_unnamed(column: str) -> bool:
    return bool(re.fullmatch(r"column[0-9]+|#", column))


def _is_clock_period(header: ColumnName) -> bool:
    return header.metric == "time" and bool(header.words & {"clock", "clk", "cycle", "tck"})


def _of_source(table: InputTable, metric: str, found: list[str], source: str | None, guess: Guess) -> list[str]:
    """Of columns such as `sim_ms` and `real_ms`, the source's own. If it has none, another's is never the default."""
    marks, own = frozenset[str]().union(*headers.OF_SOURCE.values()), headers.OF_SOURCE.get(source or "", frozenset())
    words = {column: header_of(table, column).words for column in found}
    marked = [column for column in found if words[column] & marks and words[column] <= headers.NEUTRAL | marks]
    if len(found) == 1 or not marked:
        return found
    if mine := [column for column in marked if words[column] & marks <= own]:
        return mine
    if whole := [column for column in found if column not in marked and words[column] <= headers.NEUTRAL]:
        return whole
    is_simulation = source in ("rtl", "emulation") and len(marked) == 1 and words[marked[0]] & {"sim", "simulated"}
    if not is_simulation:
        guess.doubts.append(_choice(metric, found))
    return marked[:1]


def _main_column(table: InputTable, metric: str, found: list[str], guess: Guess) -> str:
    """The most plainly named of a metric's columns. Two that are equally plain, or named alike, are a doubt."""
    plain = [c for c in found if header_of(table, c).words <= {metric}]
    neutral = [c for c in found if header_of(table, c).words <= headers.NEUTRAL]
    best = plain or neutral or found
    names = set(best)
    best = best + [c for c in found if c not in names and re.sub(r"[#.][0-9]+$", "", c) in names]
    if len(best) > 1:
        guess.doubts.append(_choice(metric, best))
    return best[0]


def _choice(metric: str, columns: list[str]) -> str:
    options = " or ".join(flag("--metric", f"{metric}={column}") for column in columns[:2])
    return f"{metric} could be any of {listed(columns)}. Choose one, as with {options}"


def _note_choice(table: InputTable, metric: str, column: str, found: list[str], guess: Guess) -> None:
    """Warn where the column may be only a part of the metric, or another could as well be all of it."""
    neutral = headers.NEUTRAL.union(*headers.OF_SOURCE.values())
    whole = [c for c in found if header_of(table, c).words <= neutral]
    if whole != [column]:
        rivals = f", and not {listed([c for c in whole if c != column])}" if whole else ""
        guess.notes.append(
            f"Read {column!r} as the workload's {metric}{rivals}. Confirm or change that with {flag('--metric')}."
        )
        guess.explained.update(whole)


def unit_column(table: InputTable, column: str, metric: str) -> str | None:
    """The column with each row's unit of a metric, such as `time_unit`, or `unit` if the header states none."""
    names = [f"{column}_unit", f"{column}_units"]
    names += [] if header_of(table, column, metric).unit else [f"{metric}_unit", "unit", "units"]
    for name in filter(None, map(table.find, names)):
        units = map(find_unit, table.cells[name].astype("str").dropna().unique())
        wanted = CANONICAL_UNITS.get(metric)
        if any(unit and (unit.base == wanted or (metric == "throughput" and "/s" in unit.base)) for unit in units):
            return name
    return None


def guess_keys(table: InputTable, columns: list[str], guess: Guess) -> None:
    """Columns named like keys, and any others that tell their rows apart. The rest become features."""
    keys: list[str] = []
    others: list[str] = []
    limits: list[str] = []
    for column in columns:
        header = header_of(table, column)
        is_result = header.words & (headers.STATISTIC | headers.COUNTER) and not header.words & headers.KEYLIKE
        if is_result and header.words & {"min", "max"} and len(header.words) > 1 and not (header.metric or header.unit):
            limits.append(column)  # `max_outstanding` is a setting, and `max_temp` a result
        if ((header.metric or header.is_rate) and holds_quantities(table.cells[column])) or is_result:
            continue
        if _is_bookkeeping(header) or _is_unnamed(column) or table.cells[column].isna().all():
            continue
        (keys if _has_key_word(column, header) else others).append(column)
    if not keys:
        keys = [column for column in others if not mostly_numbers(table.cells[column])]
    if has_row_labels(table) and table.columns[0] in columns:
        (others if keys else keys).append(table.columns[0])
    splitting = _splitting(table, keys, others)
    if series := _series(table, keys, splitting):  # the numbers that change from one interval to the next are results
        counters = {column for column in splitting if mostly_numbers(table.cells[column])}
        keys += [column for column in splitting if column not in counters and column != series] + [series]
        others, splitting = [column for column in others if column not in counters], []
    if _fractional(table, splitting) and (samples := [c for c in splitting if read_header(c).words <= _SAMPLES]):
        keys += samples  # a sample's weight varies with the sample
        splitting = _splitting(table, keys, others)
    chosen = {*keys, *splitting}
    guess.keys = [column for column in columns if column in chosen]
    guess.features = [column for column in others if column not in chosen]
    if (fractional := _fractional(table, splitting)) or len(splitting) > _MAX_GUESSED_KEYS:
        guess.doubts.append(
            f"{listed(fractional or splitting)} could be keys or results. Name each key with {flag('--key')}"
        )
    elif not guess.keys:
        guess.doubts.append(
            f"no column names the workload. Name one with {flag('--key')}, or the workload with {flag('--workload')}"
        )
        guess.lacks_keys = True
    elif merged := _splitting(table, guess.keys, limits):
        guess.explained.update(merged)
        guess.notes.append(
            f"Rows that differ only in {listed(merged)} count as repeats. If they are not, use {flag('--key')}."
        )


def has_row_labels(table: InputTable) -> bool:
    """Whether the first column alone has no name and holds text, as the index of a pandas table does."""
    first, *rest = table.columns
    return _is_unnamed(first) and not any(map(_is_unnamed, rest)) and not mostly_numbers(table.cells[first])


def _series(table: InputTable, keys: list[str], splitting: list[str]) -> str | None:
    """The column that numbers the intervals of each workload, if it and the names tell all rows apart."""
    names = keys + [column for column in splitting if not mostly_numbers(table.cells[column])]
    numbering = (column for column in splitting if read_header(column).words - _NUMBERING in ({"interval"}, {"tick"}))
    found = next((column for column in numbering if not table.cells.duplicated([*names, column]).any()), None)
    # SimPoint's slices go by their intervals too, and their weights are no results.
    return None if any(read_header(column).words & _SETTINGS for column in _fractional(table, splitting)) else found


def is_result_feature(table: InputTable, column: str) -> bool:
    """Whether a column that tells no rows apart is better kept as a metric: a count of work, or a percentage."""
    header = header_of(table, column)
    is_share = header.is_percent and not header.metric and not header.words & _SETTINGS
    if table.column_lines and mostly_numbers(table.cells[column]):  # each row of a sideways table is a result
        return True
    return column.lower() in ("flops", "bytes") or (is_share and holds_quantities(table.cells[column]))


def not_obvious(table: InputTable, guess: Guess, unnamed: list[str] | None) -> NotObviousError:
    """The error that says what is unclear. `unnamed` holds the columns of numbers if none is named like a metric."""
    doubts, suggestion = list(guess.doubts), []
    if unnamed is not None:
        doubts.append(
            f"no column is named like a metric. Say what one holds with {flag('--metric', 'NAME[:UNIT]=COLUMN')}"
        )
        doubts += (
            [f"if each column is a workload, add {flag('--transpose')}"] if _may_be_sideways(table, unnamed) else []
        )
        has_repeats = bool(guess.keys) and table.cells.duplicated(guess.keys).any()  # as tables below each other have
        if len(unnamed) == 1 and not guess.doubts and not has_repeats:
            options = [*(("--key", key) for key in guess.keys), ("--metric", unnamed[0])]
            suggestion = [word for option in options for word in option]
    error = NotObviousError(
        f"{table.names[0]}: the keys and metrics are not obvious: {'; '.join(doubts)}.\n"
        f"The columns are: {listed(table.columns, 100)}.",
        suggestion,
        lacks_keys=guess.lacks_keys,
    )
    error.file = table.names[0]
    return error


def _may_be_sideways(table: InputTable, numbers: list[str]) -> bool:
    return len(numbers) > 1 and numbers == table.columns[1:] and not table.column_lines


def _splitting(table: InputTable, keys: list[str], columns: list[str]) -> list[str]:
    """The columns that tell apart some rows with one key."""
    if not columns:
        return []
    ids = table.cells.groupby(keys, sort=False, dropna=False).ngroup() if keys else pd.Series(0, table.cells.index)
    if (workloads := ids.nunique()) == len(ids):
        return []
    return [c for c in columns if (~pd.DataFrame({0: ids, 1: table.cells[c]}).duplicated()).sum() > workloads]


def _fractional(table: InputTable, columns: list[str]) -> list[str]:
    return [c for c in columns if table.cells[c].astype("str").str.fullmatch(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*").any()]


def _has_unit(table: InputTable, column: str, metric: str) -> bool:
    if unit_column(table, column, metric) is not None:
        return True
    in_cells = table.cells[column].dropna().head(100).astype("str").str.extract(r"[0-9.] ?([^0-9 .]+)$")[0].dropna()
    units = (find_unit(spelled) for spelled in [header_of(table, column).unit, *in_cells] if spelled)
    return any(unit and unit.base == CANONICAL_UNITS[metric] for unit in units)
