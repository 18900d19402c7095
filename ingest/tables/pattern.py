"""Tables made from logs: each match of a pattern is a row, and its named groups are the columns."""

from collections.abc import Iterator
from pathlib import Path

import regex

from silcorr.correlate.errors import InputError
from silcorr.ingest.files import read_bytes
from silcorr.ingest.tables.table import Row, Table, from_rows
from silcorr.ingest.text import decode, read_lines

TIMEOUT_SECONDS = 10.0


def read_matches(path: Path, pattern: str) -> Table:
    """The matches in a log. It is searched line by line, unless the pattern holds ``\\n`` or ``(?s)``."""
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
    except regex.error as error:
        raise InputError(f"--pattern is not a valid regular expression: {error}.") from error
    if not compiled.groupindex:
        raise InputError(r"--pattern needs named groups, such as 'test (?P<name>\w+): (?P<cycles>\d+) cycles'.")
    if "\\n" in pattern or "\n" in pattern or compiled.flags & regex.DOTALL:
        pieces = iter([regex.sub(r"\r+\n?", "\n", decode(read_bytes(path), path))])
    else:
        pieces = read_lines(path)
    return from_rows(str(path), list(compiled.groupindex), _rows(path, compiled, pieces))


def _rows(path: Path, pattern: regex.Pattern[str], pieces: Iterator[str]) -> Iterator[Row]:
    for line, piece in enumerate(pieces, start=1):
        below, counted = 0, 0
        try:
            for match in pattern.finditer(piece, timeout=TIMEOUT_SECONDS):
                below, counted = below + piece.count("\n", counted, match.start()), match.start()
                if match[0]:
                    yield line + below, [match[name] for name in pattern.groupindex]
        except TimeoutError as error:
            problem = f"--pattern took more than {TIMEOUT_SECONDS:g} seconds here. Avoid nested repeats like (a+)+."
            raise InputError.at(path, line + below, problem) from error
