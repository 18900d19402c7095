"""Reads a table's columns as numbers, and refuses to guess where a spelling has two readings."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import ReadingOptionError, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.numbers import FAILED_WORDS, MISSING_WORDS, SPELLINGS, respelled, styles_of
from silcorr.correlate.data.text_columns import NUMBER
from silcorr.ingest.tables.headers import read_header
from silcorr.ingest.tables.table import InputTable

_SAMPLED_CELLS = 10_000
_INTEGER = "-?[0-9]+"
_PLAIN = rf"{_INTEGER}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_MAY_BE_THOUSANDS = rf"(?:{_INTEGER}|-?[1-9][0-9]{{0,2}}\.[0-9]{{3}})(?:[eE][-+]?[0-9]+)?"
_WITH_UNIT = r"^(.*[0-9.])\s*([%\u00b5\u03bcA-Za-z][/A-Za-z]*)$"


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: pd.Series
    """Integers if every cell is one, else floats. Null where a result is missing or failed."""
    failed: np.ndarray
    units: pd.Series | None = None
    """The unit typed beside each number, if any cell has one."""

    def floats(self) -> Floats:
        """The values, with NaN for null."""
        if self.values.dtype == np.float64:
            return np.asarray(self.values.to_numpy())
        return np.asarray(self.values.to_numpy(dtype=float, na_value=np.nan))


def read_numbers(table: InputTable, column: str, *, is_count: bool = False, allow_units: bool = False) -> Numbers:
    """A column as numbers. A count, such as cycles, has no decimals, which settles what ``1,234`` means."""
    text = table.cells[column]
    if text.dtype.kind in "iuf":
        return Numbers(text, np.zeros(len(text), dtype=bool))
    failed, units = np.zeros(len(text), dtype=bool), None
    if _all_match(text, _INTEGER) or (
        table.decimal != "comma" and _all_match(text, _PLAIN) and not _all_match(text, _MAY_BE_THOUSANDS)
    ):
        return Numbers(_converted(text), failed)
    unusual = text.notna() & ~text.str.fullmatch(NUMBER)
    if unusual.any():
        text = text.mask(unusual, _tidy(text[unusual]))
        words = text.str.lower()
        failed = words.isin(FAILED_WORDS).to_numpy()
        text = text.mask(failed | words.isin(MISSING_WORDS))
        if allow_units:
            parts = text[unusual].str.extract(_WITH_UNIT).reindex(text.index)
            text, units = parts[0].fillna(text), parts[1] if parts[1].notna().any() else None
    plain = respelled(text, _decimal_style(table, column, text, is_count)).str.lstrip("+")
    return Numbers(_converted(plain), failed, units)


def _all_match(text: pd.Series, pattern: str) -> bool:
    """Whether every filled cell matches. This is many times quicker on a short column than pandas' own way."""
    matches = pc.match_substring_regex(pa.array(text, pa.large_string(), from_pandas=True), f"^(?:{pattern})$")
    return bool(pc.all(matches, min_count=0).as_py())


def _converted(plain: pd.Series) -> pd.Series:
    """Integers stay integers: as floats, two timestamps in nanoseconds would lose their difference."""
    if _all_match(plain, _INTEGER):
        with suppress(pa.ArrowInvalid):
            return plain.astype("int64[pyarrow]").astype("Int64")
    return plain.astype("float64[pyarrow]").astype(float)


def mostly_numbers(column: pd.Series) -> bool:
    """Whether at least half of a column's cells are numbers, leaving aside missing and failed results."""
    if column.dtype.kind in "iuf" or _all_match(column, NUMBER):
        return True
    text = column.dropna()
    text = text[~text.str.lower().isin(MISSING_WORDS | FAILED_WORDS)]
    return text.empty or bool(text.str.fullmatch("[-+\u2212]?[.,]?[0-9][-+0-9.,'eE \u00a0\u202f]*").mean() >= 0.5)


def holds_quantities(cells: pd.Series) -> bool:
    """Whether a column could be a metric. One named `time` may hold times of day, and `power` a mode's name."""
    return mostly_numbers(cells) or bool(cells.str.fullmatch(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)? ?[^0-9:]*").any())


def plain_spelling(table: InputTable, column: str) -> pd.Series:
    """A key or feature column with ``1,024`` as ``1024``, unless its cells could be lists such as ``128,128``."""
    text = table.cells[column]
    if text.dtype.kind in "iuf" or not all(map(styles_of, text.head().dropna())):
        return text
    if not text.str.contains("[0-9][,.\u00a0\u202f][0-9]").any():
        return text
    style, filled = table.decimal or _style_of_metrics(table) or "point", text.dropna()
    cannot_be_lists = ~filled.str.contains(",") | filled.str.contains(r"^0,|,0[0-9]|\.")
    return respelled(text, style) if filled.str.fullmatch(SPELLINGS[style]).all() and cannot_be_lists.any() else text


def _tidy(text: pd.Series) -> pd.Series:
    text = text.str.normalize("NFKC").str.replace("\u2212", "-")
    is_hex = text.str.fullmatch("0[xX][0-9a-fA-F]{1,16}")
    return text.mask(is_hex, text[is_hex].map(lambda cell: str(int(cell, 16)))) if is_hex.any() else text


def _readable(text: pd.Series) -> dict[str, np.ndarray]:
    """For each style, which cells can be read in it."""
    return {style: (text.isna() | text.str.fullmatch(pattern)).to_numpy() for style, pattern in SPELLINGS.items()}


def _decimal_style(table: InputTable, column: str, text: pd.Series, is_count: bool) -> str:
    readable = _readable(text)

    def cell(row: int) -> str:
        return f"column {column!r} holds {quoted(table.cells[column].iloc[row])}"

    if not (either := readable["point"] | readable["comma"]).all():
        row = int(either.argmin())
        problem = (
            f"{cell(row)}, which is not a number. Correct or empty the cell, or skip the row with {flag('--where')}."
        )
        raise table.error(row, problem, column)
    possible = [style for style in SPELLINGS if readable[style].all() and table.decimal in (None, style)]
    if not possible:
        style = table.decimal or max(SPELLINGS, key=lambda style: readable[style].sum())
        row = int(readable[style].argmin())
        raise table.error(row, f"{cell(row)}, but the decimal mark here is a {style}. Spell all numbers alike.", column)
    marked = text.str.contains("[.,]").to_numpy()
    if len(possible) == 1 or not marked.any():
        return possible[0]
    if settled := _style_of_metrics(table) or _customary_style(table, text, is_count):
        return settled
    row = int(marked.argmax())
    problem = (
        f"{cell(row)}, whose mark could mean decimals or thousands. "
        f"Add {flag('--decimal', 'point')} or {flag('--decimal', 'comma')}."
    )
    raise table.error(row, problem, column, ReadingOptionError)


def _style_of_metrics(table: InputTable) -> str | None:
    """The one style that the table's measurement columns show, if they show one."""
    if "style" in table.learnt:
        return table.learnt["style"]  # type: ignore[no-any-return]
    shown = set()
    for column in table.cells.select_dtypes("str"):
        if read_header(column).metric:
            readable = _readable(table.cells[column].head(_SAMPLED_CELLS))
            shown |= {
                style for style in SPELLINGS if (readable[style] & (readable["point"] != readable["comma"])).any()
            }
    table.learnt["style"] = only = shown.pop() if len(shown) == 1 else None
    return only


def _customary_style(table: InputTable, text: pd.Series, is_count: bool) -> str | None:
    """The style of a column whose marks all stand before three digits, where custom leaves no real doubt."""
    if text.str.contains(",").any():
        return "point" if is_count else None
    doubtful = table.separator == ";" or (is_count and table.separator != ",")
    return None if doubtful else "point"
