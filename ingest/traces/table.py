"""A plain table with a row for each instruction: `cycle`, `pc`, and `instruction` or `encoding`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from silcorr.correlate.data.arrays import Indices
from silcorr.correlate.data.errors import InputError, listed, quoted
from silcorr.correlate.data.numbers import floats
from silcorr.ingest.files import suffix
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.rows import split_cells
from silcorr.ingest.tables.reading import read_table
from silcorr.ingest.traces.batches import Retirements, TraceFormat
from silcorr.ingest.traces.repeats import repeats

_OTHER_NAMES = {"cycles": "cycle", "insn": "instruction", "instr": "instruction"}
_NAMED = ("cycle", "pc", "instruction", "encoding", "function", "workload", "core")
_HEADER_LINES = 20
_BLOCKS_AT_ONCE = 8
"""Each batch describes its distinct instructions again, so a few large ones are quicker than many small ones."""
_PARQUET_ROWS = 2**18
_TEXT = pa.dictionary(pa.int32(), pa.string())
_WORD = r'(?=(?:[^\n]{{0,2000}}[,;\t|])?[ "]*(?:{})[ "]*(?:[,;\t|]|$))'


def _read(file: ToolFile) -> Iterator[Retirements]:
    try:
        if suffix(file.path) == ".parquet":
            from pyarrow.parquet import ParquetFile

            batches = ParquetFile(file.path).iter_batches(_PARQUET_ROWS)
            yield from _numbered(file, batches, first_line=1)
        elif header := _header(file):
            yield from _numbered(file, _streamed(file, *header), first_line=header[0] + 1)
        else:
            table = read_table(file.path, file.options.model_copy(update={"format": None}))[1]
            file.warnings += [note.removeprefix(f"{file.path}: ") for note in table.warnings]
            yield _retirements(file, pa.RecordBatch.from_pandas(table.cells), table.lines.item)
    except (pa.ArrowException, OSError) as error:
        raise file.error(None, f"this cannot be read as a table of instructions: {error}.") from error


def _header(file: ToolFile) -> tuple[int, str, list[str]] | None:
    """The line, the separator and the names of a delimited file's header."""
    if suffix(file.path) == ".xlsx":
        return None
    for line, text in islice(file.lines(), _HEADER_LINES):
        for separator in ",\t;":
            names = split_cells(text, separator)
            if {"cycle", "pc"} <= set(map(_standard, names)):
                return line, separator, names
    return None


def _streamed(file: ToolFile, line: int, separator: str, names: list[str]) -> Iterator[pa.RecordBatch]:
    texts = (text.encode() for _, text in file.blocks())
    blocks = iter(lambda: b"".join(islice(texts, _BLOCKS_AT_ONCE)), b"")
    for block in filter(None, chain(next(blocks).split(b"\n", line)[line:], blocks)):
        batch = _by_repeats(file, block, separator, names) or _parsed(file, block, separator, names, line)
        line += len(batch)
        yield batch


def _by_repeats(file: ToolFile, block: bytes, separator: str, names: list[str]) -> pa.RecordBatch | None:
    """What `_parsed` gives, three times faster. None unless every line is in order."""
    cycle = list(map(_standard, names)).index("cycle")
    if cycle in (0, len(names) - 1) and (lines := repeats(block, separator, is_first=cycle == 0)):
        with suppress(InputError, pa.ArrowIndexError):
            distinct = _parsed(file, lines.distinct, separator, names, 0).remove_column(cycle)
            return distinct.take(lines.lines).add_column(cycle, names[cycle], lines.cycles)
    return None


def _parsed(file: ToolFile, block: bytes, separator: str, names: list[str], lines_before: int) -> pa.RecordBatch:
    """Every cell as text. An empty line gives a row of nulls, so that rows and lines keep in step."""
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    types = {name: pa.string() if _standard(name) == "cycle" else _TEXT for name in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=on_ragged),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid as error:
        for row in ragged:
            problem = f"{quoted(row.text)} has {row.actual_columns} cells, and the header {row.expected_columns}."
            remedy = f"Quote a cell that holds {separator!r}."
            raise file.error(lines_before + row.number, f"{problem} {remedy}") from error
        raise
    return pa.record_batch([column.combine_chunks() for column in table.columns], names=names)


def _numbered(file: ToolFile, batches: Iterator[pa.RecordBatch], first_line: int) -> Iterator[Retirements]:
    for batch in batches:
        yield _retirements(file, batch, first_line.__add__)
        first_line += len(batch)


def _retirements(file: ToolFile, batch: pa.RecordBatch, line_of: Callable[[int], int]) -> Retirements:
    columns = _by_name(file, batch)
    if columns["pc"].null_count:
        filled = np.flatnonzero(np.any([each.is_valid().to_numpy(zero_copy_only=False) for each in batch], axis=0))
        if len(filled) < len(batch):
            return _retirements(file, batch.take(filled), lambda row: line_of(int(filled[row])))
    stamps = _cycles(file, columns.pop("cycle"), line_of)
    return Retirements(stamps, {name: _as_text(name, column) for name, column in columns.items()}, line_of)


def _standard(name: str) -> str:
    folded = name.strip().casefold()
    return _OTHER_NAMES.get(folded, folded if folded in _NAMED else name.strip())


def _by_name(file: ToolFile, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """A column without a name is a frame's index, or comes of a separator at the end of each line."""
    names: Sequence[str] = batch.schema.names
    named = [(_standard(name), column) for name, column in zip(names, batch.columns, strict=True) if name.strip()]
    columns = dict(named)
    if len(columns) < len(named) or not (
        {"cycle", "pc"} <= set(columns) and {"instruction", "encoding"} & set(columns)
    ):
        problem = (
            f"a trace has one column each of cycle, pc, and instruction or encoding. This has {listed(names, 12)}."
        )
        raise file.error(None, problem)
    return columns


def _cycles(file: ToolFile, column: pa.Array, line_of: Callable[[int], int]) -> Indices:
    with suppress(pa.ArrowInvalid):
        if not column.null_count:
            return np.asarray(pc.cast(column, pa.int64()).to_numpy())
    numbers = floats(pc.cast(column, pa.string()).to_pandas())
    if len(wrong := np.flatnonzero(~(np.abs(numbers) < 2**53) | (numbers != np.round(numbers)))):
        found = column[int(wrong[0])].as_py()
        problem = f"the cycle is {'empty' if found is None else quoted(found)}. Give a whole number, in plain digits."
        raise file.error(line_of(int(wrong[0])), problem)
    return np.asarray(numbers, dtype=np.int64)


def _as_text(name: str, column: pa.Array) -> pa.Array:
    """An address or an encoding that is stored as an integer is written in hexadecimal, which cannot be mistaken."""
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    if name in ("pc", "encoding") and pa.types.is_integer(coded.dictionary.type):
        values = pa.array([hex(value % 2**64) for value in coded.dictionary.to_pylist()], pa.string())
    else:
        values = pc.cast(coded.dictionary, pa.string())
    return pa.DictionaryArray.from_arrays(coded.indices, values, safe=False)


def _has_columns(*choices: str) -> str:
    return rf"(?i:\A(?:.*\n){{0,{_HEADER_LINES - 1}}}?" + "".join(_WORD.format(each) for each in choices) + ")"


TABLE = TraceFormat(
    name="table",
    signature=_has_columns("pc", "cycles?", "instruction|insn|instr|encoding"),
    read=_read,
    is_hexadecimal=False,
)
