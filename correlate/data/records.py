"""Base types for everything that is requested, stored or reported."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, Self

import pandas as pd
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    ValidationError,
    WithJsonSchema,
)

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import Message, Said
from silcorr.correlate.data.tables import brief, frames_in


class Record(BaseModel):
    """A frozen, typed value that survives a round trip through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls, origin: object = "", /, **fields: Any) -> Self:
        """Build the record from a user's values: a wrong one is their mistake, not a bug of ours."""
        try:
            return cls(**fields)
        except ValidationError as error:
            raise InputError.invalid(origin, error) from error


class Origin(Protocol):
    """What made a result, and can fetch and draw more than its fields hold."""

    def html(self, result: "Result") -> str: ...

    def frames(self, result: "Result") -> dict[str, pd.DataFrame]: ...


@dataclass(frozen=True)
class _Aside:
    """Holds what is no part of a result's value: it is neither compared nor pickled."""

    origin: Origin | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[type["_Aside"], tuple[()]]:
        return _Aside, ()


class Result(Record):
    """What an operation returns. Its fields are the keys of the command's JSON."""

    warnings: list[Said] = []
    _aside: _Aside = PrivateAttr(default_factory=_Aside)

    def frames(self) -> dict[str, pd.DataFrame]:
        """Each table as a frame, by its path among the JSON's keys. An analysis of two runs adds its ``pairs``."""
        origin = self._aside.origin
        return (origin.frames(self) if origin else {}) | frames_in(self)

    def made_by(self, origin: Origin) -> Self:
        """This result, able to display itself and to fetch its pairs."""
        copy = self.model_copy()
        copy._aside = _Aside(origin)
        return copy

    def __repr__(self) -> str:
        return brief(self)

    __str__ = __repr__

    def _repr_html_(self) -> str | None:
        return self._aside.origin.html(self) if self._aside.origin else None

    def warned(self, warnings: list[str]) -> Self:
        """This result with more warnings before its own."""
        return self.model_copy(update={"warnings": list(dict.fromkeys(map(Message, [*warnings, *self.warnings])))})


def finite(value: float) -> float | None:
    """A figure for a result: None where it is undefined."""
    return float(value) if math.isfinite(value) else None


def _frame_to_json(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: column.astype(object).where(column.notna(), None).tolist() for name, column in frame.items()}


def _frame_from_json(value: object) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, dict) and all(isinstance(column, list) for column in value.values()):
        return pd.DataFrame(value)
    raise ValueError("a table is an object with a list of cells for each column")


# A pandas frame as a field of a record. In JSON it is an object with a list for each column.
Frame = Annotated[
    pd.DataFrame,
    PlainValidator(_frame_from_json),
    PlainSerializer(_frame_to_json, when_used="json"),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "array", "items": {}}}),
]
