"""Device files: TOML, with a unit and a source for each value."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

import tomli_w
from pydantic import ConfigDict, Field

from silcorr.correlate.data.errors import InputError, SilcorrError
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Name
from silcorr.hw.devices.device import Device, Parameter, Value
from silcorr.hw.devices.values import find_parameter, parse_value, spell

FORMAT = 1
BUILT_IN = ("b200", "h200", "h100", "a100", "mi300a", "mi300x", "mi250x", "b580")


class _Entry(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    value: str
    source: str = Field(min_length=1)


class _File(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: int = FORMAT
    name: Name
    revision: str | None = None
    description: str = ""
    sources: dict[str, str] = {}
    parameters: dict[str, object]


def built_in_text(name: str) -> str:
    """The file of a built-in device."""
    return files("silcorr.hw.devices").joinpath(f"{name}.toml").read_text(encoding="utf-8")


def parse_device(text: str, origin: object, known: Sequence[Parameter]) -> Device:
    """Read and check a device file. A name that no model declares is an error, since it may be a typing slip."""
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError.at(origin, None, f"not valid TOML: {error}.") from error
    if isinstance(version := content.get("format"), int) and version > FORMAT:
        raise InputError.at(origin, None, f"the format is {version}, and this silcorr reads {FORMAT}. Upgrade silcorr.")
    file = _File.checked(origin, **content)
    values: dict[str, Value] = {}
    for name, entry in file.parameters.items():
        try:
            parameter = find_parameter(name, known)
            if parameter.name in values:
                raise InputError(f"{parameter.name} is stated twice. Remove one.")
            values[parameter.name] = _value(parameter, entry)
        except SilcorrError as error:
            raise InputError.at(origin, _line(text, name), error.message) from error
    return Device(parameters=values, **file.model_dump(exclude={"format", "parameters"}))


def format_device(device: Device) -> str:
    """The device as a file, with a line for each parameter."""
    used = {value.source for value in device.parameters.values()}
    sources = {name: text for name, text in device.sources.items() if name in used}
    head = {"format": FORMAT, **device.model_dump(include={"name", "revision", "description"}, exclude_defaults=True)}
    lines = [
        tomli_w.dumps(head | ({"sources": sources} if sources else {})),
        "[parameters]",
    ]
    for name, value in device.parameters.items():
        number = spell(value.value, value.unit) if value.unit else _plain(value.value)
        entry = f"{_pair('value', number)}, {_pair('source', value.source)}"
        lines.append(f"{_pair(name, 0).removesuffix('0')}{{ {entry} }}")
    return "\n".join(lines) + "\n"


def _value(parameter: Parameter, entry: object) -> Value:
    if not isinstance(entry, dict):
        example = f'{parameter.name} = {{ {_pair("value", entry)}, source = "the data sheet" }}'
        raise InputError(f"each value needs its source. Write it like: {example}")
    checked = _Entry.checked(parameter.name, **entry)
    return Value(value=parse_value(parameter, checked.value), unit=parameter.unit, source=checked.source)


def _line(text: str, name: str) -> int | None:
    starts = (line.split("=")[0].strip(' \t\r"[]').removeprefix("parameters.") for line in text.split("\n"))
    return next((number for number, start in enumerate(starts, start=1) if start == name), None)


def _pair(key: str, value: object) -> str:
    return tomli_w.dumps({key: value}).strip()


def _plain(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
