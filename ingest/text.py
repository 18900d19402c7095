"""Input files as text: whole, or line by line."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from silcorr.correlate.errors import InputError
from silcorr.ingest.files import open_bytes

MAX_LINE = 16 * 2**20  # characters
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_HEAD_BYTES = 2**16
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def decode(data: bytes, path: Path) -> str:
    """The text that the bytes hold, without colour codes."""
    return _COLOUR.sub("", str(_match(data, path)))


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a log, without line ends or colour codes, in memory that does not grow with the file."""
    with open_bytes(path) as stream:
        whole_characters = stream.read(_HEAD_BYTES).rstrip(bytes(range(0x80, 0x100)))
        encoding = _match(whole_characters, path).encoding
        stream.seek(0)
        # A program under test may print any bytes into its log.
        text = io.TextIOWrapper(stream, encoding, errors="replace")  # type: ignore[type-var]
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), start=1):
            if len(line) > MAX_LINE:
                raise InputError.at(path, number, f"the line is longer than {MAX_LINE:,} characters. Is this a log?")
            yield _COLOUR.sub("", line).rstrip("\n").removeprefix("\ufeff")


def _match(data: bytes, path: Path) -> CharsetMatch:
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise InputError.at(path, None, "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return match
