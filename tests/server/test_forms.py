"""A form and its parsing follow from an operation's declaration."""

from dataclasses import dataclass
from typing import Annotated

import pytest

from silcorr import InputError
from silcorr.operations.browsing.runs import Choices
from silcorr.operations.compare import CompareOperation
from silcorr.seam.client import File, Names
from silcorr.seam.declaration import Option, inputs
from silcorr.server.pages import forms

CHOICES = Choices(predicted=["model"], measured=["rtl"], baselines=[], metrics=[], features=["size"])


@dataclass(frozen=True, kw_only=True)
class Grown(CompareOperation):
    trim: Annotated[int, Option("N", "Drop so many.", maximum=9)] = 0
    robust: Annotated[bool, Option("", "Use medians.")] = True
    apart: Annotated[Names, Option("FEATURE", "Keep these apart.")] = None
    log: Annotated[File, Option("WHERE", "Write a log.")] = None


def test_new_options_get_fields_and_are_read_back():
    given = forms.Parameters([("trim", " 3 "), ("robust", "false"), ("apart", "a, b"), ("apart", "c"), ("seed", "")])
    assert forms.read(inputs(Grown), given) == {"trim": 3, "robust": False, "apart": ["a, b", "c"]}
    shown = [f for f in forms.fields(inputs(Grown), given, CHOICES) if f.name in ("trim", "robust", "apart", "log")]
    assert [(field.kind, field.value) for field in shown] == [
        ("text", " 3 "),
        ("hidden", "false"),
        ("checkbox", False),
        *(("text", value) for value in ("a, b", "c", "")),
    ]
    assert shown[-1].choices == ["size"]


@pytest.mark.parametrize(
    ("name", "value", "message"), [("trim", "10", "Trim must be .* 9"), ("log", "a", "names no file")]
)
def test_a_value_that_does_not_suit_is_refused(name, value, message):
    with pytest.raises(InputError, match=message):
        forms.read(inputs(Grown), forms.Parameters({name: value}))
