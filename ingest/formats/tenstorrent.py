"""Tenstorrent's ``ops_perf_results*.csv``."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._rows import ToolRow, header, read_rows

_HEADER = header("OP CODE", "OP TYPE")
_TIME, _IDEAL = "DEVICE KERNEL DURATION [ns]", "PM IDEAL [ns]"
_LABEL = re.compile(r"(?:IN|OUT)PUT_|.* (?:ID|TS|CYCLE|HASH|CALL COUNT)$")
_DIMENSION = re.compile(r"(INPUT_[0-9]+)_[WZYX](?:_PAD.*)?")


def _read(file: ToolFile) -> Iterator[Observation]:
    return _slowest(_operations(file), file) if file.select["device"] == "slowest" else _operations(file)


def _operations(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, _HEADER):
        if row.text("OP TYPE") == "signpost":
            file.ledger.settle([row.line])
        else:
            yield _operation(row)


def _operation(row: ToolRow) -> Observation:
    operation = Observation(row.text("OP CODE"), key={"inputs": _inputs(row)}, series="launch")
    if device := row.text("DEVICE ID"):
        operation.parts["device"] = device
    operation.conditions = {"call": row.text("GLOBAL CALL COUNT"), "fidelity": row.text("MATH FIDELITY")}
    operation.add("time", row.result(_TIME), "ns", row.line)
    if row.number(_IDEAL) == 1:  # what the vendor's model writes where it has no estimate
        operation.add(_IDEAL, math.nan, "ns", row.line)
    return row.fill(operation, skip=set(filter(_LABEL.match, row.cells)))


def _inputs(row: ToolRow) -> str:
    """The shape and type of each input, such as ``1x1x32x64 BFLOAT16``. Sizes are the padded ones."""
    shapes: dict[str, list[str]] = {}
    for column, cell in row.cells.items():
        if cell and (dimension := _DIMENSION.fullmatch(column)):
            shapes.setdefault(dimension[1], []).append(cell.partition("[")[0])
    return "; ".join(f"{'x'.join(sizes)} {row.text(f'{name}_DATATYPE')}".strip() for name, sizes in shapes.items())


def _slowest(operations: Iterable[Observation], file: ToolFile) -> Iterator[Observation]:
    """Of each call that several devices share, the device that took longest."""
    calls: Counter[tuple[object, ...]] = Counter()
    slowest: dict[tuple[object, ...], Observation] = {}
    for operation in operations:
        file.ledger.settle(operation.lines.values())
        what = operation.workload, operation.key["inputs"]
        calls[on_device := (*what, operation.parts.pop("device", ""))] += 1
        known = slowest.setdefault((*what, calls[on_device]), operation)
        if not known.problem and (operation.problem or operation.get("time") > known.get("time")):
            slowest[*what, calls[on_device]] = operation
    return iter(slowest.values())


FORMAT = Format(
    name="tenstorrent",
    description="Tenstorrent ops_perf_results CSV",
    signature=_HEADER,
    keywords=("OP CODE",),
    read=_read,
    select={"device": "all", "launch": "all"},
)
