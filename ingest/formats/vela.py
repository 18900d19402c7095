"""The summary and the per-layer CSV of Arm's Vela compiler."""

import math
from collections.abc import Iterator

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Format, Observation
from silcorr.ingest.formats._rows import Row, header, read_rows

_HEADERS = header("accelerator_configuration", "experiment", "network"), header("NNG Operator", "Op Cycles")
_SETUP = ("accelerator_configuration", "system_config", "memory_mode", "experiment")
_UNITS = {"inference_time": "s", "_clock": "Hz", "_memory_used": "KiB", "_bytes": "B"}


def _read(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, *_HEADERS):
        yield _network(row) if "network" in row.columns else _layer(row)


def _network(row: Row) -> Observation:
    network = Observation(row.text("network"), variant={name: row.cells[name] for name in _SETUP if row.text(name)})
    for column in row.cells:
        for ending in filter(column.endswith, _UNITS):
            network.add(column, row.number(column), _UNITS[ending], row.line)
    row.fill(network, skip=["experiment", "network"])
    network.promote("cycles", "cycles_total")
    network.promote("time", "inference_time")
    return network


def _layer(row: Row) -> Observation:
    """One operator. Several may keep the name of the tensor that they were split from, and are not repeats."""
    layer = Observation(row.text("Name"), series="occurrence")
    layer.conditions["operator"] = row.text("NNG Operator")
    layer.add("cycles", math.nan if row.text("Target") == "CPU" else row.number("Op Cycles"), line=row.line)
    return row.fill(layer, skip=["Name"])


FORMAT = Format(
    name="vela",
    description="Arm Vela summary and per-layer CSV",
    signature=_HEADERS,
    read=_read,
    metrics=("cycles", "time"),
    select={"occurrence": "all"},
)
