"""Reduces one workload's stream of instructions to its distinct sites, and spools their order and costs."""

import re
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.data.arrays import Indices, first_rows, row_ids
from silcorr.correlate.data.errors import quoted
from silcorr.correlate.data.traces import SITE_COLUMNS, Spool, Trace
from silcorr.ingest.formats._file import ToolFile

MAX_SITES = 1_000_000
MAX_FACT_VALUES = 5_000
"""A column with more values, such as the address of a load, tells instructions apart and says nothing of them."""
_SERIAL_VALUES = 32
"""A column of numbers that never falls and has more values than this is a count or a time, and no fact."""
_LONGEST_WAIT = 2**31 - 1
_PLAIN_DIGITS = re.compile(r"0|[1-9][0-9]*")


class Spooler:
    """Takes the batches of one workload."""

    def __init__(self, file: ToolFile, scratch: Path) -> None:
        self._file = file
        self._order, self._costs = (Spool(scratch / uuid.uuid4().hex) for _ in range(2))
        self._names: list[str] = []
        self._sites: dict[tuple[str | None, ...], int] = {}
        self._values: dict[str, set[str]] = {}
        self._unused: set[str] = set()
        self._first = self._last = self._count = 0

    def add(self, cycles: Indices, columns: Mapping[str, pa.DictionaryArray], line_of: Callable[[int], int]) -> None:
        """Take the next instructions."""
        if not self._count:
            self._names, self._first, self._last = list(columns), int(cycles[0]), int(cycles[0])
        costs = np.diff(cycles, prepend=self._last)
        if costs.min() < 0 or costs.max() > _LONGEST_WAIT:
            row = int(np.flatnonzero((costs < 0) | (costs > _LONGEST_WAIT))[0])
            problem = f"the cycle goes from {cycles[row] - costs[row]:,} to {cycles[row]:,}"
            remedy = "A trace holds one run, in order of retirement. A table of several needs the column workload."
            raise self._file.error(line_of(row), f"{problem}. {remedy}")
        self._order.append(self._numbered(columns, line_of))
        self._costs.append(costs)
        self._last, self._count = int(cycles[-1]), self._count + len(cycles)

    def _numbered(self, columns: Mapping[str, pa.DictionaryArray], line_of: Callable[[int], int]) -> Indices:
        used = {name: each for name, each in columns.items() if name in SITE_COLUMNS or self._is_fact(name, each)}
        codes = [(each.indices.fill_null(-1).to_numpy(), len(each.dictionary)) for each in used.values()]
        ids, count = row_ids(codes, len(columns["pc"]))
        rows = first_rows(ids, count)
        cells = [
            used[name].take(rows).dictionary_decode().to_pylist() if name in used else [None] * count
            for name in self._names
        ]
        known, at = len(self._sites), self._names.index("pc")
        numbers = np.array([self._sites.setdefault(site, len(self._sites)) for site in zip(*cells, strict=True)])
        for new in np.flatnonzero(numbers >= known):
            if not re.fullmatch(r"\s*(0[xX])?[0-9a-fA-F]{1,20}\s*", pc := cells[at][new] or ""):
                problem = f"the pc is {quoted(pc) if pc else 'empty'}. Give an address, such as 0x80000010."
                raise self._file.error(line_of(int(rows[new])), problem)
        if len(self._sites) > MAX_SITES:
            problem = f"it has over {MAX_SITES:,} distinct instructions. Leave out columns that vary, or trace less."
            raise self._file.error(None, problem)
        return numbers.astype(np.int32).take(ids)

    def _is_fact(self, name: str, column: pa.DictionaryArray) -> bool:
        if name not in self._unused:
            values = self._values.setdefault(name, set())
            values.update(column.unique().dictionary_decode().slice(0, MAX_FACT_VALUES + 1).to_pylist())
            if len(values) > MAX_FACT_VALUES or (not self._count and len(values) > _SERIAL_VALUES and _rises(column)):
                self._unused.add(name)
                self._file.warn(f"rules do not use the column {name}, which only rises or has too many values.")
        return name not in self._unused

    def trace(self, workload: str, *, is_hexadecimal: bool) -> Trace:
        """What was taken."""
        sites = pd.DataFrame(list(self._sites), columns=self._names, dtype="str").drop(columns=list(self._unused))
        sites = sites.reindex(columns=list(dict.fromkeys([*SITE_COLUMNS, *sites]))).astype("str")
        sites = sites.apply(lambda column: column.str.replace(r"\s+", " ", regex=True).str.strip().replace("", None))
        for name in ("pc", "encoding"):
            if not is_hexadecimal and _is_decimal(sites[name].dropna()):
                sites[name] = sites[name].map(lambda text: hex(int(text)), na_action="ignore")
        sites["pc"] = np.array([int(text, 16) % 2**64 for text in sites["pc"]], dtype=np.uint64)
        return Trace(workload, self._file.path, sites, self._order, self._costs, self._count, self._last - self._first)


def _rises(column: pa.DictionaryArray) -> bool:
    return bool(pd.to_numeric(column.dictionary_decode().to_pandas(), errors="coerce").is_monotonic_increasing)


def _is_decimal(texts: pd.Series) -> bool:
    """Hexadecimal numbers soon show a letter, a prefix or a leading zero."""
    return len(texts) > 0 and all(map(_PLAIN_DIGITS.fullmatch, texts))
