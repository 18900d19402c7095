"""How an operation is declared. Its method, its command and its form are made from that declaration.

An operation is a frozen dataclass. Each field is a parameter of the method, and those that are annotated with an
`Option` are also on the command line: a positional field as an argument, and a keyword as a flag.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar, Union, get_args, get_origin

from silcorr.correlate.data.records import Result
from silcorr.correlate.data.run import Run
from silcorr.reports.document import Block

if TYPE_CHECKING:
    from silcorr.seam.client import Client


Outcome = TypeVar("Outcome", bound=Result)


@dataclass(frozen=True)
class Option:
    """What a user is told about a field."""

    metavar: str
    help: str
    flag: str | None = None
    """Where it is not the field's name with hyphens."""
    minimum: int | None = None
    maximum: int | None = None
    default: object = None
    """On the command line, where it is not the field's. `REQUIRED` makes the flag necessary there."""
    takes_words: bool = False
    """Whether one flag may be followed by several values, as in ``--axis m n k``."""


REQUIRED = inspect.Parameter.empty


class Operation(ABC, Generic[Outcome]):
    """One thing that silcorr does. The docstring of a subclass is its help."""

    command: ClassVar[str]
    """The words that start it on the command line. By default, the name of its module."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.command = vars(cls).get("command", cls.__module__.rpartition(".")[2].replace("_", "-"))

    @abstractmethod
    def perform(self, client: "Client") -> Outcome:
        """The client's side: read files and settings, send requests, and write files."""

    @abstractmethod
    def show(self, result: Outcome, /) -> Iterable[Block] | str:
        """What the command prints: blocks, or a file's text. Most operations name a view here."""

    def fails(self, result: Outcome) -> bool:
        """Whether the command exits with 1."""
        return False


@dataclass(frozen=True)
class Input:
    """A field as it is typed, on a command line or in a form."""

    name: str
    option: Option
    type: type
    """Of one value: bool, int, float or str."""
    repeats: bool
    default: Any
    is_argument: bool
    names_file: bool
    """A run may be given as a file, but does not count: a server takes it for a stored run's name."""

    @property
    def flag(self) -> str:
        """What names it on the command line, unless it is an argument."""
        return self.option.flag or f"--{self.name.replace('_', '-')}"


def inputs(operation: type[Operation[Any]]) -> list[Input]:
    """The fields that can be typed: the arguments, then the operation's own options, then those that it shares."""
    parameters = inspect.signature(operation).parameters
    names = [name for name, each in parameters.items() if each.kind != each.KEYWORD_ONLY]
    names += [name for kind in operation.__mro__ for name in inspect.get_annotations(kind) if name in parameters]
    declared = [parameters[name] for name in dict.fromkeys(names)]
    return [_input(each) for each in declared if get_origin(each.annotation) is Annotated]


def _input(parameter: inspect.Parameter) -> Input:
    hint, option = get_args(parameter.annotation)
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    several = [kind for kind in kinds if get_origin(kind) in (Sequence, Mapping)]
    single = {*kinds, *(get_args(kind)[0] for kind in several)}
    return Input(
        name=parameter.name,
        option=option,
        type=next((kind for kind in (str, bool, float, int) if kind in single), str),
        repeats=bool(several),
        default=parameter.default if option.default is None else option.default,
        is_argument=parameter.kind != parameter.KEYWORD_ONLY and not option.flag,
        names_file=(Path in single and Run not in single) or option.metavar in ("FILE", "PATH", "DIR"),
    )
