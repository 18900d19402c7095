"""Finds input files and opens them, gzipped or not."""

import glob
import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from silcorr.correlate.data.decoding import Warn, decode_file
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.run import InputFile

MAX_BYTES = 2 * 2**30  # of a file that is read whole, after decompression
GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Found:
    """An input file."""

    path: Path
    named: bool
    """Whether the user named this very file, and not a folder or a glob that holds it."""

    def absolute(self) -> "Found":
        """The file for a worker, whose working folder may be another."""
        return Found(self.path.absolute(), self.named)

    def respelled(self, error: InputError) -> InputError:
        """A worker's error about the file, with the path as the user spelled it."""
        return type(error).at(self.path, error.line, error.problem) if error.file else error

    def renamed(self, file: InputFile) -> InputFile:
        """A worker's fingerprint of the file, likewise."""
        return file.model_copy(update={"name": _printable(self.path)})


def find_files(paths: Sequence[str | Path]) -> list[Found]:
    """The files that the paths name, each once. Folders are searched to any depth, without hidden entries."""
    found: dict[str, Found] = {}
    for given in paths:
        path = Path(given).expanduser()
        named = path.exists()
        matches = [path] if named else [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
        files = [file for match in matches for file in _within(match)]
        if not files:
            raise InputError(f"{given}: {'no regular file is there' if named else 'no such file'}. Check the path.")
        for file in files:
            found.setdefault(os.path.realpath(file), Found(file, named and file == path))
    return list(found.values())


def _within(path: Path) -> list[Path]:
    """The file, or those in the folder. Links to folders are not followed."""
    paths = [path]
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".")]
        paths += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(filter(os.path.isfile, paths))


def fingerprint(path: Path) -> InputFile:
    """The file's name and SHA-256."""
    with path.open("rb") as file:
        return InputFile(name=_printable(path), sha256=hashlib.file_digest(file, "sha256").hexdigest())


def _printable(path: Path) -> str:
    return str(path).encode(errors="replace").decode()


def suffix(path: Path) -> str:
    """The file's extension in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """The file's content as a stream, decompressed if it is gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError.at(path, None, f"the gzip data is cut off or damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError.at(path, None, f"cannot be read: {error.strerror}.") from error


def read_bytes(path: Path) -> bytes:
    """The whole content. Its size is counted first, so that too large a file is refused in little memory."""
    with open_bytes(path) as stream:
        size = 0
        while size <= MAX_BYTES and (chunk := stream.read(2**20)):
            size += len(chunk)
        if size > MAX_BYTES:
            raise InputError.at(path, None, f"holds more than {MAX_BYTES // 2**30} GiB. Split it into several files.")
        stream.seek(0)
        return stream.read()


def read_document(path: Path, warn: Warn | None = None) -> str:
    """The text of a file that has no ``--encoding``, such as a device file. Its warning names the file."""
    return decode_file(read_bytes(path), path, warn and (lambda note: warn(f"{path}: {note}")))
