"""Reads a simulator's or a testbench's configuration into flat settings, so that two runs' can be diffed."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from silcorr.correlate.data.decoding import Warn
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.ingest.files import read_document, suffix

MAX_SETTINGS = 200_000


def read_configuration(path: Path, warn: Warn | None = None) -> dict[str, str]:
    """The settings by dotted name. Files other than JSON, TOML and YAML are read as ``name = value`` lines."""
    text = read_document(path, warn)
    parser = _PARSERS.get(suffix(path))
    try:
        settings = dict(islice(_flatten(parser(text), "") if parser else _lines(text), MAX_SETTINGS + 1))
    except (ValueError, RecursionError) as error:
        raise InputError.at(path, None, f"not valid {suffix(path)[1:].upper()}: {error}") from error
    if len(settings) > MAX_SETTINGS:
        raise InputError.at(path, None, f"more than {MAX_SETTINGS:,} settings. Give a smaller {flag('--config')}.")
    return settings


def _yaml(text: str) -> object:
    import yaml

    try:
        # The base loader keeps every value as written and builds no objects, whatever the tags say.
        return yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error


_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": _yaml,
    ".yml": _yaml,
}


def _flatten(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value:
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(inner, f"{name}.{part}" if name else str(part))
    else:
        yield name, str(value).lower() if isinstance(value, bool) else str(value)


def _lines(text: str) -> Iterator[tuple[str, str]]:
    section = ""
    seen: Counter[str] = Counter()
    for line in map(str.strip, text.splitlines()):
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1] + "."
        elif line and not line.startswith(("#", ";", "//")):
            name, *value = re.split(r"\s*[=:]\s*|\s+", line, maxsplit=1)
            seen[name := section + name] += 1
            yield name if seen[name] == 1 else f"{name}#{seen[name]}", "".join(value)
