"""The filters of the table of pairs: in words, and as chips that take them off."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastapi import Request

from silcorr.reports.document import Link
from silcorr.reports.formatting import quantity
from silcorr.reports.links import FILTERS
from silcorr.reports.views.comparison import UNMATCHED
from silcorr.server.pages.links import table_state

_WORDS = {
    "rule": "{}",
    "gap": "the workload is in gap {}",
    "trained": "the workload trained {}",
    "charged": "the count of {} is not zero",
    "miscounted": "the count of {} is wrong",
}


@dataclass(frozen=True)
class FilterChip(Link):
    """A filter. It leads to the same page without it."""


def in_words(state: Mapping[str, str], unit: str | None = None) -> dict[tuple[str, ...], str]:
    """Each filter, by its parameters. With the `unit`, a box has its bounds."""
    words: dict[tuple[str, ...], str] = {(n,): text.format(state[n]) for n, text in _WORDS.items() if n in state}
    if "feature" in state:
        words[FILTERS["class"]] = f"{state['feature']} is {state.get('value', 'not stated')}"
    if state.keys() & FILTERS["box"]:
        words[FILTERS["box"]] = "in the box on the scatter plot" if unit is None else _bounds(state, unit)
    if search := state.get("search", "").strip():
        words[FILTERS["search"]] = f"the name holds “{search}”"
    return words


def _bounds(state: Mapping[str, str], unit: str) -> str:
    sides = []
    for side in ("measured", "predicted"):
        bounds = {end: state.get(f"{side}_{end}", "").strip() for end in ("from", "to")}
        ends = [f"{end} {quantity(float(at), unit)}" for end, at in bounds.items() if at]
        sides += [" ".join([side, *ends])] if ends else []
    return " and ".join(sides)


def chips(request: Request, address: Callable[[Mapping[str, str]], str]) -> list[Link]:
    """A chip for each filter, and a link that takes off all. `address` gives that of the table in another state."""
    state = table_state(request)
    words = in_words(state)
    if "status" in state:
        words = {("status",): UNMATCHED.get(state["status"], state["status"]), **words}

    def without(*names: str) -> str:
        return address({name: value for name, value in state.items() if name not in (*names, "page")})

    every = [name for names in words for name in names]
    # A rule for members need not suit their groups, so this chip takes the others with it.
    members = [FilterChip("Members of the groups", without("members", *every))] if "members" in state else []
    found: list[Link] = [*members, *(FilterChip(text, without(*names)) for names, text in words.items())]
    return [*found, Link("Show all", without(*every))] if words else found
