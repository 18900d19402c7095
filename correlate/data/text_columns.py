"""Keys, features and conditions are held as canonical text, and read as numbers where all of them are.

Canonical text is trimmed, has ``1024`` for ``1024.0``, and is null where a cell is empty. A column of it is
categorical, so that work is done once for each distinct value. That saves nothing on millions of distinct names, so a
*compact* column is categorical only if its values are few. Otherwise it is plain Arrow: text, or whole numbers.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from silcorr.correlate.data.arrays import Indices, first_rows, row_ids
from silcorr.correlate.data.equal_values import MANY, value_codes
from silcorr.correlate.data.errors import NotFoundError

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_WHOLE = r"^(-?[0-9]+)\.0+$"
_INTEGER = "0|-?[1-9][0-9]{0,17}"


def canonical(column: pd.Series) -> pd.Series:
    """A column as canonical text."""
    codes, distinct = pd.factorize(column)
    distinct = pd.Series(np.asarray(distinct) if isinstance(distinct, pd.CategoricalIndex) else distinct).astype("str")
    if (text := _tidied(distinct)) is not distinct:
        merged, distinct = pd.factorize(text)
        codes = np.append(merged, -1)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(distinct, dtype="str")), index=column.index, copy=False)


def _tidied(text: pd.Series) -> pd.Series:
    if _is_tidy(as_arrow(text)):
        return text
    text = text.str.strip().str.replace(_WHOLE, r"\1", regex=True)
    accented = text.notna() & ~text.str.isascii()
    text[accented] = [unicodedata.normalize("NFC", value) for value in text[accented]]
    return text.where(text != "")


def _is_tidy(text: pa.Array) -> bool:
    """Whether all of it is plain ASCII that `_tidied` would leave as it is."""
    faults = (
        pc.invert(pc.ascii_is_printable(text)),
        pc.equal(pc.binary_length(text), 0),
        pc.starts_with(text, " "),
        pc.ends_with(text, " "),
        pc.match_substring_regex(text.filter(pc.ends_with(text, "0")), _WHOLE),
    )
    return not any(pc.any(fault).as_py() for fault in faults)


def compact(column: pd.Series, *, is_canonical: bool = False) -> pd.Series:
    """A column as canonical text, in the form that takes least room."""
    if len(column) < MANY:
        return canonical(column)
    spaced = column.iloc[:: len(column) // MANY + 1]
    if spaced.nunique() < len(spaced) / 2:
        return canonical(column)
    if column.dtype.kind != "i" or column.hasnans:
        column = column.astype("str")
        if not all(own.str.fullmatch(_INTEGER).all() for own in (column.head(), column)):
            return _plain(column if is_canonical else _tidied(column), pa.large_string())
        column = _plain(column, pa.int64())
    return _plain(column, pa.int32() if max(-int(column.min()), int(column.max())) < 2**30 else pa.int64())


def _plain(column: pd.Series, kind: pa.DataType) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(as_arrow(column).cast(kind)), index=column.index, copy=False)


def is_plain(column: pd.Series) -> bool:
    """Whether a compact column is not categorical."""
    return isinstance(column.dtype, pd.ArrowDtype)


def categorical(column: pd.Series) -> pd.Series:
    """A compact column as a categorical one."""
    return canonical(column) if is_plain(column) else column


def as_arrow(column: pd.Series | pd.Index) -> pa.Array:
    """The values in one piece, which is no copy if they are in one already."""
    values = pa.array(column)
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values


def shared_codes(columns: Sequence[pd.Series]) -> tuple[Indices, int]:
    """Some columns of canonical text end to end, as `row_ids` takes them: equal text has one code in all of them."""
    coded = [isinstance(column.dtype, pd.CategoricalDtype) for column in columns]
    if coded == [True]:
        return columns[0].array.codes, len(columns[0].array.categories)
    # The categories stand for their column. They end in a null, at which its code of -1 points.
    lists = [
        pa.concat_arrays([as_arrow(column.array.categories.astype("str")), pa.nulls(1, pa.large_string())])
        if is_coded
        else as_arrow(column)
        for column, is_coded in zip(columns, coded, strict=True)
    ]
    codes, count = value_codes(lists)
    if any(coded):
        parts = zip(np.split(codes, np.cumsum([len(own) for own in lists])[:-1]), columns, coded, strict=True)
        codes = np.concatenate([own[column.array.codes] if is_coded else own for own, column, is_coded in parts])
    return codes, count


def cells(column: pd.Series, rows: Indices | Sequence[int]) -> list[Any]:
    """Some cells of a compact column, as strings. A null is NaN."""
    values, rows = column.array, np.asarray(rows, dtype=int)
    if is_plain(column):
        return list(values.take(rows).astype("str").to_numpy())
    return list(values.categories.array.take(values.codes[rows], allow_fill=True).to_numpy())


def canonical_frame(frame: pd.DataFrame, form: Callable[[pd.Series], pd.Series] = canonical) -> pd.DataFrame:
    """Every column as canonical text, with rows numbered from zero. The `form` may also be `compact`."""
    columns = {str(name): form(column).array for name, column in frame.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(frame)), copy=False)


def typed(column: pd.Series) -> pd.Series:
    """Canonical text as floats if every cell is a number or null, and else as strings.

    A column stays text where two of its spellings, such as ``1.1`` and ``1.10``, would become one number.
    """
    if is_plain(column) and not column.head().dropna().astype("str").str.fullmatch(NUMBER).all():
        return column.astype("str")
    if column.dtype == "int32[pyarrow]":
        return column.astype(float)
    column = categorical(column)
    text = column.cat.categories.astype("str")
    if text.str.fullmatch(NUMBER).all():
        numbers = text.astype("float64[pyarrow]").to_numpy(dtype=float)
        if np.isfinite(numbers).all() and pd.Index(numbers).is_unique:
            return pd.Series(np.append(numbers, np.nan)[column.cat.codes], index=column.index)
    return column.astype("str")


def distinct_rows(frame: pd.DataFrame) -> tuple[Indices, Indices]:
    """For a frame of canonical text: the id of each row, and the first row of each id."""
    ids, count = row_ids((shared_codes([column]) for _, column in frame.items()), len(frame))
    return ids, first_rows(ids, count)


def records(frame: pd.DataFrame, names: Sequence[str], rows: Indices | Sequence[int]) -> list[dict[str, Any]]:
    """Some rows of some columns of canonical text."""
    return [dict(zip(names, row, strict=True)) for row in zip(*(cells(frame[n], rows) for n in names), strict=True)]


def find_name(name: str, known: Iterable[str]) -> str | None:
    """The spelling that `known` has for a name, which may differ in letter case."""
    names = known if isinstance(known, dict) else list(known)
    if name in names:
        return name
    return next((other for other in names if other.casefold() == name.strip().casefold()), None)


def require_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Like `find_name`, but an unknown name is an error that lists the known ones."""
    names = known if isinstance(known, dict) else list(known)
    found = find_name(name, names)
    if found is None:
        raise NotFoundError.among(kind, name, list(names))
    return found


def spellings(lists: Sequence[Iterable[str]]) -> dict[str, str]:
    """Each name of some lists in lower case, with its spelling in the first list that has it."""
    return {name.casefold(): name for names in reversed(lists) for name in names}


def label(names: Sequence[str], values: Iterable[object]) -> str:
    """A key for people to read: ``m=128, n=64``, or the bare value where there is one name."""
    if len(names) == 1:
        return str(next(iter(values)))
    return ", ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))
