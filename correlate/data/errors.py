"""Mistakes that a user can put right. Any other exception is a bug."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from pydantic import ValidationError

from silcorr.correlate.data.messages import Message, within

_PROBLEMS = {
    "extra_forbidden": "is not a known setting; check its spelling",
    "missing": "is missing",
    "string_pattern_mismatch": "has a character that is not allowed",
    "string_type": "must be text",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_parsing", "float_type"), "must be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
    **dict.fromkeys(("model_type", "dict_type"), "must be a table of names and values"),
    **dict.fromkeys(("list_type", "tuple_type"), "must be a list"),
}
"""By pydantic's type of error, where its own words are a programmer's."""
_BRANCH = re.compile(r"str|int|float|bool|constrained-\w+|(list|dict|literal|function-\w+)\[.*\]|\[key\]")
"""What pydantic adds to a field's path for each type that the field may have."""


class SilcorrError(Exception):
    """A problem with the input or its use. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(Message(message))

    def __str__(self) -> str:
        return str(self.args[0])

    @property
    def message(self) -> str:
        """The message for a longer one, with its advice still as data."""
        return within(self.args[0])


class InputError(SilcorrError):
    """A file, an option or an expression cannot be used as given."""

    file: str | None = None
    """The file that the message starts by naming."""
    line: int | None = None
    problem: str = ""
    """What the message says after that place."""

    @classmethod
    def at(cls, file: object, line: int | None, problem: str) -> "InputError":
        """The error for a place in a file."""
        error = cls(f"{file}, line {line}: {problem}" if line else f"{file}: {problem}")
        error.file, error.line, error.problem = str(file), line, within(problem)
        return error

    @classmethod
    def invalid(cls, what: object, error: ValidationError) -> "InputError":
        """The error for settings or arguments that failed validation. `what` holds them, or is the one value."""
        problems = error.errors()
        if what and any(_place(problem["loc"], is_quoted=False) for problem in problems):
            return cls(f"{what}: {described(problems, 'it')}")
        return cls(described(problems, str(what)).strip())


class ReadingOptionError(InputError):
    """A table needs an option of `silcorr ingest` to be read, such as --sheet or --decimal."""


class NotObviousError(InputError):
    """A table needs options. `suggestion` holds their words if its header supports them all, and is otherwise empty."""

    def __init__(self, message: str, suggestion: Sequence[str] = (), *, lacks_keys: bool = False) -> None:
        super().__init__(message)
        self.suggestion = suggestion
        self.lacks_keys = lacks_keys


class NotFoundError(SilcorrError):
    """Nothing of that name exists."""

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str]) -> "NotFoundError":
        """The error for a name that is not in `known`, with the nearest names first."""
        names = list(known)
        if not names:
            return cls(f"There is no {kind} named {name!r}, nor any other yet.")
        nearest = difflib.get_close_matches(name, names, n=3)
        ordered = nearest + [other for other in names if other not in nearest]
        return cls(f"There is no {kind} named {name!r}. Choose from: {listed(ordered, 20)}.")


class ConflictError(SilcorrError):
    """Other content is already stored under that name."""


class IncomparableError(SilcorrError):
    """The runs cannot be compared as they stand."""


class StoreError(SilcorrError):
    """The database cannot be opened, read or written."""


def listed(items: Sequence[object], limit: int = 5) -> str:
    """The first few items for a message, and a count of the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(str(item) for item in items[:limit]) + rest


def quoted(value: object, limit: int = 80) -> str:
    """A user's value for a message: in quotes, and cut if it is long."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def described(problems: Iterable[Mapping[str, Any]], subject: str = "") -> str:
    """The first few problems that validation found, in plain words. Those that name no field are of the `subject`."""
    said = list(dict.fromkeys(_describe(problem, subject) for problem in problems))
    return "; ".join(said[:5])


def _describe(problem: Mapping[str, Any], subject: str) -> str:
    is_plain = isinstance(problem["input"], str | int | float)
    place, found = _place(problem["loc"], is_plain) or subject, f" (found {quoted(problem['input'])})" * is_plain
    _, is_demand, demand = problem["msg"].partition(" should ")
    if problem["type"] in _PROBLEMS:
        return f"{place} {_PROBLEMS[problem['type']]}{found * (problem['type'] != 'extra_forbidden')}"
    if is_demand and problem["type"] != "value_error":  # such as "Input should be less than 1"
        return f"{place} must {demand.replace(' after validation', '')}{found}"
    return f"{place}{': ' if place else ''}{problem['msg'].removeprefix('Value error, ')}{found}"


def _place(path: Sequence[str | int], is_quoted: bool) -> str:
    """Such as ``expires of entry 1 of gate.waivers``. A list's entry needs no number if its value is quoted."""
    parts = [part for part in path if not _BRANCH.fullmatch(str(part))]
    while is_quoted and parts and isinstance(parts[-1], int):
        parts.pop()
    steps = [
        f"entry {int(own[0]) + 1}" if is_entry else ".".join(map(str, own))
        for is_entry, group in groupby(parts, lambda part: isinstance(part, int))
        if (own := list(group))
    ]
    return " of ".join(reversed(steps))
