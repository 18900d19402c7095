"""Errors and warnings that carry the options and commands which they advise as data.

Write ``f"Add {flag('--clock', '1.2GHz')}."``. An error, or a result's warning, then becomes a `Message`. It reads as
the command line spells it, and its `parts` let Python and the pages spell the same advice in their own way.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, PlainSerializer, SerializationInfo

# Unicode keeps these two for annotations inside a text. They let advice pass through an f-string.
_START, _END = "\ufff9", "\ufffb"
_MARKED = re.compile(f"{_START}([^{_START}{_END}]*){_END}")

WITH_ADVICE = {"advice": True}
"""The context in which a record's JSON keeps its messages' advice, for a client that will spell it."""


@dataclass(frozen=True)
class Advice:
    """Options with their values, or a whole command, as the words that a shell would be given."""

    words: tuple[str, ...]

    @property
    def is_command(self) -> bool:
        """Whether the words are a whole command."""
        return self.words[0] == "silcorr"

    def __str__(self) -> str:
        return shlex.join(self.words)


def flag(*words: object) -> str:
    """One or more options for a message, each followed by its value if it has one."""
    return f"{_START}{shlex.join(map(str, words))}{_END}"


def flag_for(field: str) -> str:
    """The option for a message, from the name of its field, such as ``path_pattern``."""
    return flag(f"--{field.replace('_', '-')}")


def command(verb: str, *words: object) -> str:
    """A command for a message, such as ``command("baseline pin", name)``."""
    return flag("silcorr", *verb.split(), *words)


class Message(str):
    """Text as the command line spells it, which knows its advice."""

    parts: tuple[str | Advice, ...]

    def __new__(cls, text: str) -> Self:
        if isinstance(text, cls):
            return text
        parts = tuple(_advice(part) if place % 2 else part for place, part in enumerate(_MARKED.split(text)))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def spelled(self, spell: Callable[[Advice], str]) -> str:
        """The text with each piece of advice as `spell` gives it."""
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


def within(message: str) -> str:
    """A message in the form to put into a longer one, or to send, so that its advice stays data."""
    return Message(message).spelled(lambda advice: flag(*advice.words))


def _advice(text: str) -> str | Advice:
    """Users' own text may hold the marks, and need not be words of a shell."""
    try:
        return Advice(words) if (words := tuple(shlex.split(text))) else text
    except ValueError:
        return text


def _to_json(text: str, info: SerializationInfo) -> str:
    return within(text) if info.context == WITH_ADVICE else str(Message(text))


# A message as a field of a record.
Said = Annotated[str, AfterValidator(Message), PlainSerializer(_to_json)]
