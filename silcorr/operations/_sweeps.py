"""The options of the operations on a measured sweep of shapes."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.units import parse_quantity
from silcorr.operations._options import Where
from silcorr.operations._selecting import Pairing
from silcorr.seam.client import Client, File, Names, RunLike, names
from silcorr.seam.declaration import Option

Quantity: TypeAlias = str | float | None
"""A number in base units, or text with a unit, such as ``5us``."""


@dataclass(frozen=True)
class Sweeping(Pairing):
    """A sweep, and what counts as a cliff in it."""

    run: Annotated[RunLike, Option("RUN", "The sweep: a run's name, a selector or a file.")]
    _: KW_ONLY
    axis: Annotated[
        Names, Option("FEATURE...", "One to three axes. Default: those of m, n, k that vary.", takes_words=True)
    ] = None
    where: Where = None
    dtype: Annotated[str | None, Option("FORMAT", "The number format. Default: the run's dtype feature.")] = None
    metric: Annotated[str | None, Option("M", "time, cycles or throughput. Default: the first that the run has.")] = (
        None
    )
    threshold: Annotated[float, Option("PERCENT", "The smallest fall in throughput that is a cliff.")] = 10
    worst: Annotated[int, Option("N", "How many cliffs to list.", minimum=0)] = 10

    def shared_options(self, client: Client, report: File) -> dict[str, object]:
        """The fields that the options of both analyses have."""
        plain = {name: getattr(self, name) for name in ("where", "dtype", "metric", "threshold", "worst")}
        return {**plain, "axes": names(self.axis), "matching": self.matching(client), "pictures": is_page(report)}


def in_base_units(option: str, given: Quantity, example: str) -> float | None:
    """An option's value, whose text must have a unit of the example's kind."""
    if not isinstance(given, str):
        return given
    value, unit = parse_quantity(given)
    if value and unit.removeprefix("FL") != parse_quantity(example)[1].removeprefix("FL"):  # OP/s will do for FLOP/s
        raise InputError(f"{flag(option)} {quoted(given)} lacks a fitting unit. Write it like {example}.")
    return value


def is_page(report: File) -> bool:
    """Whether a report will draw charts."""
    return Path(report or "").suffix.lower().startswith(".htm")
