"""Spells the advice in messages as keywords and methods of Python, or as the fields of a page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from silcorr.correlate.data.errors import SilcorrError
from silcorr.correlate.data.messages import Advice, Message
from silcorr.correlate.data.records import Result
from silcorr.seam.declaration import Input, Operation, inputs

Reworded = TypeVar("Reworded", bound=Result)


@dataclass(frozen=True)
class Wording:
    """How a reader knows the options."""

    options: Mapping[str, Input]
    """By flag. Any other flag stays as it is."""
    spell: Callable[[Input, list[str]], str]
    """An option with the values that a message gives it, if any."""
    call: Callable[[list[str]], str | None] | None = None
    """Respells the words of a whole command, if it can."""

    def __call__(self, message: str) -> str:
        return Message(message).spelled(self._advice)

    def _advice(self, advice: Advice) -> str:
        if advice.is_command:
            return (self.call and self.call(list(advice.words[1:]))) or str(advice)
        given = _by_flag(advice.words)
        if given.pop("") or not given.keys() <= self.options.keys():
            return str(advice)
        return ", ".join(self.spell(self.options[flag], values) for flag, values in given.items())

    def result(self, result: Reworded) -> Reworded:
        """The result with its warnings reworded, and those of the results in it."""
        inner = {name: self.result(part) for name, part in result if isinstance(part, Result)}
        return result.model_copy(update={**inner, "warnings": list(map(self, result.warnings))})

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Rewords the message of a mistake that is raised inside."""
        try:
            yield
        except SilcorrError as error:
            error.args = (self(error.message),)
            raise


def flags(*operations: type[Operation[Any]]) -> dict[str, Input]:
    """The options of some operations by their flags. Of two with one flag, the later operation's is taken."""
    return {each.flag: each for operation in operations for each in inputs(operation) if not each.is_argument}


def as_keyword(option: Input, values: list[str]) -> str:
    """Such as ``clock='1.2GHz'``."""
    return f"`{_keyword(option, values)}`"


def as_call(methods: Mapping[str, type[Operation[Any]]]) -> Callable[[list[str]], str | None]:
    """Spells a command as a call of the method that performs the same operation."""

    def spell(words: list[str]) -> str | None:
        for method, operation in methods.items():
            verb, options = operation.command.split(), flags(operation)
            if words[: len(verb)] != verb or any(word.startswith("--") and word not in options for word in words):
                continue
            given = _by_flag(words[len(verb) :])
            arguments = [_literal(word) for word in given.pop("")]
            if arguments[1:] and [each.repeats for each in inputs(operation) if each.is_argument] == [True]:
                arguments = [f"[{', '.join(arguments)}]"]
            return f"workspace.{method}({', '.join(arguments + [_keyword(options[f], v) for f, v in given.items()])})"
        return None

    return spell


def _keyword(option: Input, values: list[str]) -> str:
    shown = values if option.type in (int, float) else list(map(_literal, values))
    value = "True" if option.type is bool else ", ".join(shown)
    return f"{option.name}=[{value}]" if shown[1:] else f"{option.name}={value}"


def _literal(word: str) -> str:
    """A placeholder, such as NAME, goes without quotes."""
    return word if word in ("NAME", "RUN", "EXPR", "FILE", "TEXT") else repr(word)


def _by_flag(words: Iterable[str]) -> dict[str, list[str]]:
    """The values of each flag. Arguments, which stand before the first, come under an empty name."""
    given: dict[str, list[str]] = {"": (values := [])}
    for word in words:
        if word.startswith("--"):
            values = given.setdefault(word, [])
        else:
            values.append(word)
    return given
