"""An operation's options as the fields of a form, and as the parameters of a URL."""

import re
import secrets
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pydantic
from starlette.datastructures import ImmutableMultiDict

from silcorr.correlate.data.errors import InputError
from silcorr.operations.browsing.runs import Choices
from silcorr.seam.declaration import REQUIRED, Input, Operation
from silcorr.seam.wording import Wording, flags

Parameters = ImmutableMultiDict[str, str]

LABELS = {"where": "Only workloads where", "on": "Pair on", "by": "Break down by", "rtl": "RTL"}
LABELS |= {"allow_mismatch": "Allow unlike designs", "rollup": "Roll up by", "fdr": "False discovery rate"}
LABELS |= {"author": "Your name"}
_OFFERS = {"PREDICTED|MODEL": "predicted", "MEASURED|RTL|SILICON": "measured", "^(metric|along)$": "metrics"}
_OFFERS |= {"FEATURE|^(on|feature|ignore|keep)$": "features", "^baseline$": "baselines"}
_HINTS = {"where": "m >= 128 and dtype = 'fp8'", "rule": "m >= 128", "by": "a feature", "author": ""}
_HINTS |= {"suite": "a suite", "since": "7d, 36h or a date"}
_WITH_COMMAS = ("on", "by", "target", "over")
_TOKENS = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)


@dataclass(frozen=True)
class Field:
    """One parameter, as a form shows it. A minor one is folded away while it is empty."""

    name: str
    label: str
    value: str | bool = ""
    hint: str = ""
    choices: Sequence[str] = ()
    kind: Literal["text", "wide", "checkbox", "password", "hidden", "search", "file", "select"] = "text"
    minor: bool = False
    labels: Mapping[str, str] | None = None
    """Of a select: what each of its values is shown as."""


@dataclass(frozen=True)
class FieldRow:
    """The fields that concern one thing, such as a column of a file."""

    title: str
    note: str
    fields: Sequence[Field]


@dataclass(frozen=True)
class Form:
    """Some fields and their button."""

    fields: Sequence[Field]
    button: str = "Show"
    post_to: str | None = None
    inline: bool = False
    """Whether it stands among a page's parts, with its fields in a row."""
    rows: Sequence[FieldRow] = ()
    second: Field | None = None
    """Another button, which sends its name and value."""


def guards(seen: str | None = None) -> list[Field]:
    """What makes a form's write happen once, and only if its subject still stands as it was `seen`."""
    stood = [] if seen is None else [Field("seen", "", seen, kind="hidden")]
    return [Field("once", "", secrets.token_urlsafe(12), kind="hidden"), *stood]


def fields(inputs: Sequence[Input], given: Parameters, choices: Choices, main: Container[str] = ()) -> list[Field]:
    """The fields, with what was typed in them. A repeatable option has one for each value, and one to spare."""
    found = []
    for each in (each for each in inputs if not each.names_file):
        words = each.option.metavar, each.name
        offer = next((kind for pattern, kind in _OFFERS.items() if any(re.search(pattern, w) for w in words)), "")
        shown, hint, offered = label(each), _HINTS.get(each.name, each.option.help), getattr(choices, offer, ())
        is_main = each.default is REQUIRED or each.name in ("where", "metric", "baseline") or each.name in main
        if offer in ("predicted", "measured") or (offer == "metrics" and each.option.metavar == "M"):
            hint = "a metric" if offer == "metrics" else "a run or a selector"
        if each.type is bool:
            is_on = given.get(each.name, str(each.default)).lower() in ("true", "1", "yes", "on")
            # A box that is not ticked sends nothing, which would stand for the default.
            found += [Field(each.name, shown, "false", kind="hidden")] if each.default is True else []
            found.append(Field(each.name, shown, is_on, hint, kind="checkbox", minor=not is_on))
            continue
        is_wide = each.is_argument or each.option.metavar in ("EXPR", "RULE", "TEXT")
        typed = [text for text in given.getlist(each.name) if text]
        for value in [*typed, ""] if each.repeats else typed[-1:] or [""]:
            minor = not value and (bool(typed) or not is_main) and not (each.is_argument and each.name in main)
            shown = f"{label(each)}, another" if typed and not value else label(each)
            found.append(Field(each.name, shown, value, hint, offered, "wide" if is_wide else "text", minor))
    return found


def read(inputs: Sequence[Input], given: Parameters) -> dict[str, Any]:
    """The keywords for the operation. An empty field is left out."""
    keywords = {}
    for each in inputs:
        texts = given.getlist(each.name)
        if each.names_file and any(texts):
            advice = "Name them in a suite of its silcorr.toml." if each.name == "weights" else "Use the command."
            raise InputError(f"A page names no file on the server, so it takes no {each.name!r}. {advice}")
        texts = [item for text in texts for item in _items(text)] if each.name in _WITH_COMMAS else texts
        kind: Any = Annotated[each.type, pydantic.Field(ge=each.option.minimum, le=each.option.maximum)]
        try:
            values = [pydantic.TypeAdapter(kind).validate_python(text.strip()) for text in texts if text.strip()]
        except pydantic.ValidationError as error:
            raise InputError.invalid(label(each), error) from error
        if each.is_argument and not each.repeats and len(set(values)) > 1:
            raise InputError(f"This page takes one “{label(each)}”, and its address has {len(values)}. Choose one.")
        if values:
            keywords[each.name] = values if each.repeats else values[-1]
    return keywords


def label(field: Input) -> str:
    return LABELS.get(field.name, field.name.replace("_", " ").capitalize())


def wording(operation: type[Operation[Any]]) -> Wording:
    """Spells an operation's options by the labels of their fields."""
    return Wording(flags(operation), _as_field)


def _as_field(option: Input, values: list[str]) -> str:
    return f"“{label(option)}”" + (f" = {', '.join(values)}" if values else "")


def _items(text: str) -> list[str]:
    """Split at the commas that are in no brackets or quotes."""
    items, depth = [""], 0
    for token in _TOKENS.findall(text):
        depth += (token in "([") - (token in ")]")
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return items
