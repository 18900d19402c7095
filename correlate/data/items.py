"""Items: what a workload is made of, with repeats, such as its instructions, operators or layers.

A run stores them as the text that was read, in a key or a feature. Here that text is split, and counted sparsely.
"""

import ast
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

WHOLE, ANY_WORD = -1, 0
_PLACES = 6
_WORD = re.compile(r"[^\W_]+")
_WORDS_SQL = r"regexp_extract_all(item, '[\pL\pN]+')"
MACROS = {
    "words": f"(items) AS flatten(list_transform(items, lambda item: {_WORDS_SQL}))",
    "words_at": f"(items, place) AS list_transform(items, lambda item: coalesce({_WORDS_SQL}[place], ''))",
    "count_of": "(items, wanted) AS len(list_filter(items, lambda item: item = wanted))",
}
"""The functions that expressions have for items, each as the rest of a DuckDB ``CREATE MACRO``."""


class Trait(NamedTuple):
    """What some items have in common: their whole name, a word in it, or a word at one place in it."""

    place: int
    """`WHOLE`, `ANY_WORD`, or the word's place from 1 up."""
    text: str

    def among(self, column: str) -> str:
        """The SQL for the list in which to look for the text."""
        return {WHOLE: column, ANY_WORD: f"words({column})"}.get(self.place, f"words_at({column}, {self.place})")


def split_items(text: str) -> list[str]:
    """The items of a list in brackets, or else of text that is split at spaces, commas and semicolons."""
    if not (text.startswith("[") and text.endswith("]")):
        return re.findall(r"[^\s,;]+", text)
    if text[1:].lstrip()[0] in "'\"":
        for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                return [item for part in parse(text) if (item := str(part).strip())]
    # A JSON file's list is stored without its quotes.
    return [item for part in text[1:-1].split(", ") if (item := part.strip())]


def stated_items(names: Iterable[str], *runs: Run) -> list[str]:
    """Those of some features that any of the runs says are items."""
    return [name for name in names if any(find_name(name, run.info.items) for run in runs)]


def as_items(text: pd.Series) -> pd.Series:
    """Mark a column of canonical text as items. The mark is that its categories are ordered, so it survives `take`."""
    return text.cat.as_ordered()


def is_items(column: pd.Series) -> bool:
    """Whether `as_items` marked a column."""
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def item_columns(frame: pd.DataFrame) -> list[str]:
    """The names of a frame's columns of items."""
    return [name for name, column in frame.items() if is_items(column)]


def item_lists(text: pd.Series) -> pa.Array:
    """A column of text as a list of items for each row. An empty cell has none."""
    codes, cells = pd.factorize(text, use_na_sentinel=False)
    lists = [[] if pd.isna(cell) else split_items(str(cell)) for cell in cells]
    return pa.array(lists, pa.large_list(pa.string())).take(codes)


class Mixes:
    """The items of each row of a column, and their traits."""

    def __init__(self, column: pd.Series) -> None:
        self._inventory = _inventory(column.dtype)
        self._cells = column.cat.codes.to_numpy()

    @property
    def items(self) -> list[str]:
        """The items that any cell of the run has, sorted."""
        return self._inventory.items

    @property
    def traits(self) -> list[Trait]:
        """The traits that tell items apart. Of several that the same items have, only the plainest is here."""
        return self._inventory.traits

    def having(self, traits: Iterable[Trait]) -> np.ndarray:
        """For each of `items`, whether it has any of the traits."""
        found = np.zeros(len(self.items), dtype=bool)
        for trait in traits:
            found[self._inventory.holders.get(trait, [])] = True
        return found

    def count(self, chosen: np.ndarray) -> Floats:
        """How many of each row's items are among those that a mask of `items` chooses, or the sum of their weights."""
        return np.asarray((self._inventory.counts @ chosen.astype(float))[self._cells])

    def total(self, weights: Mapping[Trait, float]) -> Floats:
        """For each row, the sum of its traits' weights. A word counts as often as it stands in an item."""
        each = np.zeros(len(self.items))
        for trait, weight in weights.items():
            np.add.at(each, self._inventory.holders.get(trait, []), weight)
        return self.count(each)

    def item_counts(self) -> "csr_array":
        """Rows by `items`."""
        return self._inventory.counts[self._cells]

    def holders(self) -> "csr_array":
        """`items` by `traits`: which has which."""
        return self._inventory.membership.sign()

    def trait_counts(self) -> "csr_array":
        """Rows by `traits`: the occurrences of each."""
        return self.item_counts() @ self._inventory.membership

    def recurring(self) -> tuple[list[Trait], "csc_array"]:
        """The traits that several rows have, and their columns of `trait_counts`."""
        counts = self.trait_counts().tocsc()
        kept = np.flatnonzero(np.diff(counts.indptr) > 1)
        return [self.traits[number] for number in kept], counts[:, kept]


class _Inventory:
    """The distinct cells of a column, and a last one for an empty cell."""

    def __init__(self, cells: Sequence[str]) -> None:
        from scipy.sparse import csr_array

        lists = [*map(split_items, cells), []]
        codes, items = pd.factorize(np.array([item for each in lists for item in each], dtype=object), sort=True)
        starts = np.cumsum([0, *map(len, lists)])
        self.items: list[str] = items.tolist()
        self.counts = csr_array((np.ones(len(codes)), codes, starts), shape=(len(lists), len(items)))
        self.counts.sum_duplicates()

    @cached_property
    def holders(self) -> dict[Trait, list[int]]:
        """For each trait, the items that have it, each as often as it has it."""
        found: dict[Trait, list[int]] = {}
        for number, item in enumerate(self.items):
            words = _WORD.findall(item)
            placed = [Trait(place, word) for place, word in enumerate(words[:_PLACES], 1)]
            for trait in (Trait(WHOLE, item), *(Trait(ANY_WORD, word) for word in words), *placed):
                found.setdefault(trait, []).append(number)
        return found

    @cached_property
    def traits(self) -> list[Trait]:
        def intricacy(trait: Trait) -> tuple[object, ...]:
            is_name = trait.text[0].isalpha()
            if trait.place == WHOLE:
                return (0 if _WORD.fullmatch(trait.text) else 2, trait)
            return (1 if is_name and trait.place == ANY_WORD else 3, trait.place > 0, not is_name, trait.text, trait)

        plainest: dict[tuple[int, ...], Trait] = {}
        for trait in sorted(self.holders, key=intricacy):
            plainest.setdefault(tuple(self.holders[trait]), trait)
        return list(plainest.values())

    @cached_property
    def membership(self) -> "csr_array":
        """Items by traits."""
        from scipy.sparse import csr_array

        holders = [self.holders[trait] for trait in self.traits]
        rows = np.array([item for each in holders for item in each], dtype=int)
        columns = np.repeat(np.arange(len(holders)), list(map(len, holders)))
        return csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(self.items), len(holders)))


@lru_cache(maxsize=4)
def _inventory(dtype: pd.CategoricalDtype) -> _Inventory:
    return _Inventory(dtype.categories.tolist())
