"""The JSON that tools write, which may stand among other output."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from silcorr.correlate.data.numbers import number
from silcorr.ingest.files import MAX_BYTES
from silcorr.ingest.formats._file import ToolFile

CUT_JSON = "the JSON is cut off or damaged"


def whole_text(file: ToolFile) -> str:
    """All of the file's text."""
    blocks, size = [], 0
    for _, block in file.blocks():
        blocks.append(block)
        if (size := size + len(block)) > MAX_BYTES:
            raise file.error(None, f"holds more than {MAX_BYTES // 2**30} GiB. Split it.")
    return "".join(blocks)


def documents(file: ToolFile, start: str) -> Iterator[Any]:
    """Each document that begins with the pattern `start`, with floats for numbers. None ends them if one is no JSON."""
    text, opening = whole_text(file), re.compile(start)
    position = first.start() if (first := opening.search(text)) else 0
    while True:
        try:
            document, end = json.JSONDecoder(parse_int=float, strict=False).raw_decode(text, position)
        except RecursionError as error:
            raise file.error(None, "the JSON is nested too deeply for this format.") from error
        except ValueError:
            yield None
            return
        yield document
        if not (following := opening.search(text, end)):
            return
        position = following.start()


def records(value: object) -> list[dict[str, Any]]:
    """The objects in an array. Anything else has none."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def counter(value: object) -> float:
    """A number, even if it is in quotes. Anything else in its place, such as null or "n/a", is a missing value."""
    return value if isinstance(value, float) else number(value) if isinstance(value, str) else math.nan


def numbers(value: object, name: str = "") -> Iterator[tuple[str, float]]:
    """Each `counter` in nested objects and arrays, by its dotted name."""
    if isinstance(value, dict | list):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(inner, f"{name}.{part}" if name else str(part))
    else:
        yield name, counter(value)
