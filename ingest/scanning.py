"""Recognises and parses tools' files. This is what a worker does, so it takes and gives plain data."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import regex

from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.metrics import metric_name
from silcorr.correlate.data.run import InputFile, Status
from silcorr.correlate.data.text_columns import find_name
from silcorr.ingest.choosing import DEFAULTS, choose
from silcorr.ingest.files import Found, fingerprint, open_bytes, suffix
from silcorr.ingest.formats import BUILT_IN, FORMATS, Format, Observation, ToolFile
from silcorr.ingest.formats._ledger import SECOND_VALUE
from silcorr.ingest.formats._packed import Number, Packed
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.tables import globs

SEARCHED_BLOCKS = 64  # of a log, for a signature that stands below other output
_TABLE_HEAD = 2**16  # characters searched in a file that is named like a table
_HEADER = 2**10  # and there for a header in another letter case
_MAGIC = 16  # bytes that tell a binary format
_STRAY_ZEROS = 16  # a file that starts with as many zero bytes is no log
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".ini", ".dot")

Label = str | tuple[str, str, str | None]
"""A metric's name, or its name, unit and scope."""


class Head(NamedTuple):
    """An observation without its values."""

    workload: str | None
    key: dict[str, str]
    variant: dict[str, str]
    conditions: dict[str, str]
    features: dict[str, str]
    status: Status
    size: int


class Labels:
    """Numbers each label as it is first met. The files of one task share one."""

    def __init__(self) -> None:
        self.codes: dict[Label, int] = {}
        self.unasked: dict[str, None] = {}
        """The counters that ``--metric`` left out."""
        self._last: tuple[object, array[int]] = None, array("i")

    def numbers(self, values: Mapping[str, float], details: Mapping[str, Label]) -> "array[int]":
        """The number of each metric of an observation. In a sweep they are mostly those of the one before."""
        names = (values.places, list(values.added)) if isinstance(values, Packed) else list(values)
        if self._last[0] != (names, details):
            codes = [self.codes.setdefault(details.get(name, name), len(self.codes)) for name in values]
            self._last = (names, dict(details)), array("i", codes)
        return self._last[1]


@dataclass
class Scanned:
    """What one file gave. The values of its observations lie end to end."""

    found: Found
    labels: Labels
    format: str | None = None
    file: InputFile | None = None
    error: InputError | None = None
    warnings: list[str] = field(default_factory=list)
    unused: dict[str, set[int]] = field(default_factory=dict)
    """The lines of data that were not stored, by reason."""
    heads: list[Head] = field(default_factory=list)
    codes: "array[int]" = field(default_factory=lambda: array("i"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    lines: "array[int]" = field(default_factory=lambda: array("q"))

    def keep(self, observation: Observation, format: Format, metrics: Sequence[str] = ()) -> None:
        """Add an observation. A failure gets a result even if it has no values."""
        if observation.problem and (warning := f"stored as failed: {observation.problem}.") not in self.warnings:
            self.warnings.append(warning)
        kept = _renamed(observation, metrics, self.labels.unasked) if metrics else observation
        if not kept.values and observation.problem:
            names = (name for name, _, _ in map(_split, metrics) if not globs.is_glob(name))
            kept.add(next(names, format.metrics[0]), math.nan)
        if kept.values:
            self.codes.extend(self.labels.numbers(kept.values, kept.details))
            _extend(self.values, kept.values)
            _extend(self.lines, kept.lines)
            parts = observation.key, observation.variant, observation.conditions, observation.features
            self.heads.append(Head(observation.workload or None, *parts, observation.status, len(kept.values)))

    def respelled(self, found: Found) -> "Scanned":
        """This outcome for the file as the user spelled it."""
        file, error = self.file and found.renamed(self.file), self.error and found.respelled(self.error)
        return replace(self, found=found, file=file, error=error)

    def failed(self, format: Format, problem: str, metrics: Sequence[str]) -> "Scanned":
        """This file as one failed result."""
        failure = Scanned(self.found, self.labels, format.name, self.file or fingerprint(self.found.path), self.error)
        failure.keep(Observation().fail(problem.removesuffix(".")), format, metrics)
        return failure


def _extend(kept: "array[Number]", numbers: Mapping[str, Number]) -> None:
    if isinstance(numbers, Packed):
        kept.frombytes(numbers.numbers.astype(kept.typecode, copy=False).tobytes())
        numbers = numbers.added
    kept.fromlist(list(numbers.values()))


def scan_files(options: IngestOptions, files: Sequence[Found]) -> list[Scanned]:
    """Read each file that is in a tool's format."""
    labels = Labels()
    # Plug-ins come first, so that one can claim a fork of a tool that we know.
    formats = (
        [FORMATS.get(options.format)] if options.format else sorted(FORMATS.all(), key=lambda f: f.name in BUILT_IN)
    )
    return [_scan(Scanned(found, labels), formats, options) for found in files]


def format_of(found: Found, options: IngestOptions) -> str | None:
    """The tool whose signature is near the start of the file, if any."""
    try:
        file = ToolFile(found.path, options.model_copy(update={"format": None}))
        format = _signed(file, file.head[:_TABLE_HEAD], list(FORMATS.all()))
    except InputError:
        return None
    return format.name if format else None


def _scan(scanned: Scanned, formats: list[Format], options: IngestOptions) -> Scanned:
    found = scanned.found
    file = ToolFile(found.path, options, found.named)
    try:
        format = formats[0] if options.format and found.named else _recognise(file, formats)
    except InputError as error:
        scanned.error = error
        return scanned
    if format is None:
        scanned.warnings = file.warnings
        return scanned
    scanned.format, scanned.file = format.name, fingerprint(found.path)
    defaults = DEFAULTS | dict(format.select)
    file.select = {part: options.select.get(part, default) for part, default in defaults.items()}
    file.data = [format.data] if isinstance(format.data, str) else format.data
    try:
        for observation in choose(_accounted(format, file), file):
            if observation.refusal:
                raise file.error(None, observation.refusal)
            if file.open_line and file.open_line in observation.lines.values() and not observation.problem:
                file.warn("the last line has no end, so check that its value is whole.")
            scanned.keep(observation, format, options.metric)
    except (InputError, NotFoundError) as error:
        placed = error if isinstance(error, InputError) and error.file else file.error(None, error.message)
        scanned.error, place = placed, f"line {placed.line}: " if placed.line else ""
        return scanned.failed(format, place + placed.problem, options.metric)
    scanned.warnings += file.warnings
    scanned.unused = file.ledger.close(f"as not understood in the format {format.name}")
    return scanned


def _accounted(format: Format, file: ToolFile) -> Iterator[Observation]:
    """The file's observations, with the lines that they cite entered in its ledger."""
    for observation in format.read(file):
        file.ledger.settle(observation.lines.values())
        file.ledger.settle(observation.merged)
        for line in observation.lost:
            file.ledger.leave(line, SECOND_VALUE)
        yield observation


def _recognise(file: ToolFile, formats: list[Format]) -> Format | None:
    """The first of the formats whose signature is in the file."""
    with open_bytes(file.path) as stream:
        start = stream.read(_MAGIC)
    if format := next((format for format in formats if format.magic and start.startswith(format.magic)), None):
        return format
    if start.startswith((b"PAR1", b"PK\x03\x04", b"\x7fELF")):
        return None
    is_log = suffix(file.path) not in _TABLE_SUFFIXES and file.head.count("\0", 0, _HEADER) < _STRAY_ZEROS
    blocks = (block for _, block in islice(file.blocks(), SEARCHED_BLOCKS)) if is_log else [file.head[:_TABLE_HEAD]]
    for block in blocks:
        if format := _signed(file, block, formats):
            return format
    if not is_log and (alike := _signed(file, file.head[:_HEADER], formats, any_case=True)):
        file.warn(f"this is not read as {alike.name}, since its header is in another letter case than that tool's.")
    return None


def _signed(file: ToolFile, text: str, formats: list[Format], *, any_case: bool = False) -> Format | None:
    flags = regex.MULTILINE | (regex.IGNORECASE if any_case else 0)
    for format in formats:
        signatures = [format.signature] if isinstance(format.signature, str) else format.signature
        if (
            any(word.lower() in text.lower() if any_case else word in text for word in format.keywords or [""])
            and (format.confirm is None or file.options.format or format.confirm(file))
            and any(regex.search(signature, text, flags) for signature in signatures)
        ):
            return format
    return None


def _split(option: str) -> tuple[str, str, str]:
    """The name, the unit and the counter in ``NAME[:UNIT]=COUNTER``, or in a bare counter."""
    head, equals, counter = (part.strip() for part in option.partition("="))
    name, _, unit = head.partition(":") if equals else (head, "", "")
    return metric_name(name), unit.strip(), counter or head


def _renamed(observation: Observation, metrics: Sequence[str], unasked: dict[str, None]) -> Observation:
    """Only the counters that ``--metric`` names. A unit is needed only for one whose tool states none."""
    chosen, asked = Observation(), set[str]()
    for name, unit, counter in map(_split, metrics):
        exact = find_name(counter, observation.values)
        is_glob = not exact and name == counter and globs.is_glob(counter)
        matching = globs.matching(counter, observation.values) if is_glob else []
        for new, own in [(name, exact)] if exact else zip(matching, matching, strict=True):
            _, stated, scope = observation.details.get(own, (own, "", None))
            chosen.add(new, observation.values[own], stated or unit, observation.lines[own], scope=scope)
            asked.add(own)
    unasked |= {own: None for own in observation.values if own not in asked}
    return chosen
