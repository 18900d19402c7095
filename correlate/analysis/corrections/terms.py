"""Terms: the numbers that a method computes from a workload's inputs, and the generic ones that it may try."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.periods import find_period
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.items import Mixes, Trait, is_items, item_columns
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.sql import connect

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_MAX_SIZES = 8
_SEARCHED_SIZES = 4  # for a period
_MAX_LEVELS = 100
_MAX_ITEMS = 150
_POWERS_OF_TWO = (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_TILES = (16, 64, 128, 256)
_SQL = {
    "product": "{name}",
    "tiles": "ceil({name} / {period})",
    "equals": "if({name} = '{level}', 1, 0)",
    "missing": "if({name} IS NULL, 1, 0)",
    "padding": "ceil({name} / {period}) * {period} / {name}",
    "unaligned": "sign({name} % {period})",
    "remainder": "({name} % {period})",
}

Periodic = Literal["padding", "unaligned", "remainder"]


class Term(Record):
    """A number for each workload. `values` computes it, and `str` gives the same thing as SQL."""

    kind: Literal["product", "tiles", "equals", "missing", "count"] | Periodic = "product"
    columns: tuple[str, ...] = ()
    """The product of no columns is the constant 1."""
    over: tuple[str, ...] = ()
    period: float = 1
    level: str = ""
    log: bool = False
    place: int = 0
    """With `level`, the trait of items that a ``count`` counts."""

    @classmethod
    def of(cls, *columns: str) -> "Term":
        """One input, or the product of several."""
        return cls(columns=columns)

    @property
    def is_flag(self) -> bool:
        """Whether it is 1 for some workloads and 0 for the rest."""
        return self.kind in ("equals", "missing")

    def values(self, frame: pd.DataFrame) -> Floats:
        """The term of each row: NaN where it is undefined."""
        if self.kind == "count":
            return Mixes(frame[self.columns[0]]).total({Trait(self.place, self.level): 1})
        if self.is_flag:
            column = frame[self.columns[0]]
            return np.asarray(column.isna() if self.kind == "missing" else column == self.level, dtype=float)
        with np.errstate(all="ignore"):
            values = np.ones(len(frame))
            for name in self.columns:
                values *= self._factor(frame[name].to_numpy())
            for name in self.over:
                values /= frame[name].to_numpy()
            values = np.log(values) if self.log else values
        return np.where(np.isfinite(values), values, np.nan)

    def _factor(self, size: Floats) -> Floats:
        if self.kind == "product":
            return size
        if self.kind == "remainder":
            return np.fmod(size, self.period)
        if self.kind == "unaligned":
            return np.sign(np.fmod(size, self.period))
        tiles = np.ceil(size / self.period)
        return tiles if self.kind == "tiles" else tiles * self.period / size

    def __str__(self) -> str:
        fields = {"period": f"{self.period:.12g}", "level": self.level.replace("'", "''")}
        if self.kind == "count":
            return f"count_of({Trait(self.place, self.level).among(sql_name(self.columns[0]))}, '{fields['level']}')"
        text = " * ".join(_SQL[self.kind].format(name=sql_name(name), **fields) for name in self.columns) or "1"
        text += "".join(f" / {sql_name(name)}" for name in self.over)
        return f"ln({text})" if self.log else text


def sql_name(name: str) -> str:
    """A column's name as an expression spells it."""
    is_plain = name.isidentifier() and name.lower() not in _keywords()
    return name if is_plain else '"' + name.replace('"', '""') + '"'


@cache
def _keywords() -> set[str]:
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
    with connect() as connection:
        return {keyword for (keyword,) in connection.execute(query).fetchall()}


def matrix(terms: Sequence[Term], frame: pd.DataFrame) -> Floats:
    """A column for each term."""
    values = np.empty((len(frame), len(terms)), order="F")
    for position, term in enumerate(terms):
        values[:, position] = term.values(frame)
    return values


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    """The names of the inputs that are numbers."""
    return [name for name, dtype in frame.dtypes.items() if dtype == np.float64]


def size_columns(frame: pd.DataFrame) -> list[str]:
    """The first few inputs that look like sizes: several positive whole numbers that span a factor of four."""

    def is_size(values: Floats) -> bool:
        given = pd.unique(values[~np.isnan(values)])
        return bool(len(given) > 2 and 0 < 4 * given.min() <= given.max() and not np.fmod(given, 1).any())

    return [n for n in numeric_columns(frame) if n != PREDICTED and is_size(frame[n].to_numpy())][:_MAX_SIZES]


def plain_terms(frame: pd.DataFrame) -> list[Term]:
    """Each number, and a flag for each common category and for each input that is sometimes missing."""
    numeric = numeric_columns(frame)
    terms = [Term.of(name) for name in numeric]
    for name, column in frame.items():
        if column.hasnans:
            terms.append(Term(kind="missing", columns=(name,)))
        if name not in numeric and not is_items(column):
            counts = column.value_counts().head(_MAX_LEVELS)
            terms += [Term(kind="equals", columns=(name,), level=level) for level in counts.index[counts > 1]]
    return terms


def item_counts(frame: pd.DataFrame) -> tuple[list[Term], "csc_array"]:
    """A term for each trait of items that several rows have, and their values as a sparse matrix."""
    from scipy import sparse

    terms, parts = [], [sparse.csc_array((len(frame), 0))]
    for name in item_columns(frame):
        traits, counts = Mixes(frame[name]).recurring()
        terms += [Term(kind="count", columns=(name,), level=trait.text, place=trait.place) for trait in traits]
        parts.append(counts)
    return terms, sparse.hstack(parts, format="csc")


def telling_items(frame: pd.DataFrame, target: Floats, weights: Floats | None = None) -> list[Term]:
    """The counts of items, times any `weights`, most correlated with the target: few enough to hold densely."""
    if not item_columns(frame):
        return []
    terms, counts = item_counts(frame)
    counts = counts if weights is None else counts.multiply(weights[:, None])
    spreads = counts.power(2).sum(axis=0) - counts.sum(axis=0) ** 2 / len(frame)
    strengths = (counts.T @ (target - target.mean())) ** 2 / np.maximum(spreads, 1e-9 * spreads.max(initial=0) + 1e-300)
    return [terms[number] for number in np.sort(np.argsort(-strengths, kind="stable")[:_MAX_ITEMS])]


def products(frame: pd.DataFrame) -> list[Term]:
    """Products of two and of three sizes: areas and volumes."""
    sizes = size_columns(frame)
    return [Term.of(*names) for count in (2, 3) for names in combinations(sizes, count)]


def ratios(frame: pd.DataFrame) -> list[Term]:
    """Aspect ratios, and the prediction for each unit of an input or of an area."""
    pairs = list(combinations(size_columns(frame), 2))
    units = [(name,) for name in numeric_columns(frame) if name != PREDICTED and frame[name].min() > 0]
    aspects = [Term(columns=(first,), over=(second,)) for first, second in pairs]
    return aspects + [Term(columns=(PREDICTED,), over=names) for names in (*units, *pairs)]


def alignments(frame: pd.DataFrame, log_errors: Floats) -> Iterator[Term]:
    """Remainders, padding and counts of tiles, against powers of two and any period that the errors show."""
    sizes = size_columns(frame)
    largest = {name: frame[name].max() for name in sizes}
    for name in sizes:
        values = frame[name].dropna().unique()
        found = find_period(frame[name].to_numpy(), log_errors) if name in sizes[:_SEARCHED_SIZES] else None
        for period in dict.fromkeys([*([found.period] if found else []), *_POWERS_OF_TWO]):
            if period < largest[name] and np.fmod(values, period).any():
                yield from (Term(kind=kind, columns=(name,), period=period) for kind in get_args(Periodic))
    for names in combinations(sizes, 2):
        fitting = [tile for tile in _TILES if tile < min(largest[name] for name in names)]
        yield from (Term(kind="tiles", columns=names, period=tile) for tile in fitting)
