"""The summary and the per-layer CSV of Arm's Vela compiler."""

import math
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, ratio
from silcorr.ingest.formats._rows import ToolRow, header, read_tables
from silcorr.ingest.formats._totals import StatedShares

_HEADERS = header("accelerator_configuration", "experiment", "network"), header("NNG Operator", "Op Cycles")
_SETUP = ("accelerator_configuration", "system_config", "memory_mode", "experiment")
_UNITS = {"inference_time": "s", "_clock": "Hz", "_memory_used": "KiB", "_bytes": "B"}


def _read(file: ToolFile) -> Iterator[Observation]:
    for columns, rows in read_tables(file, *_HEADERS):
        shares = StatedShares("Network%")
        for row in rows:
            shares.add(row.line, row.number("Op Cycles"), row.number("Network%", "Network% (cycles)"))
            yield _network(row) if "network" in columns else _layer(row)
        shares.check(file)


def _network(row: ToolRow) -> Observation:
    network = Observation(row.text("network"), variant={name: row.cells[name] for name in _SETUP if row.text(name)})
    for column in row.cells:
        for ending in filter(column.endswith, _UNITS):
            network.add(column, row.number(column), _UNITS[ending], row.line)
    row.fill(network, skip=["experiment", "network"])
    network.promote("cycles", "cycles_total")
    network.promote("time", "inference_time")
    clocked = ratio(row.result("cycles_total"), row.number("core_clock"))
    row.file.check(row.line, "inference_time", row.result("inference_time"), clocked)
    return network


def _layer(row: ToolRow) -> Observation:
    """One operator. Several may keep the name of the tensor that they were split from, and are not repeats."""
    layer = Observation(row.text("Name"), series="occurrence")
    layer.conditions["operator"] = row.text("NNG Operator")
    layer.add("cycles", math.nan if row.text("Target") == "CPU" else row.result("Op Cycles"), line=row.line)
    return row.fill(layer, skip=["Name"])


FORMAT = Format(
    name="vela",
    description="Arm Vela summary and per-layer CSV",
    signature=_HEADERS,
    keywords=("NNG Operator", "accelerator_configuration"),
    read=_read,
    metrics=("cycles", "time"),
    select={"occurrence": "all"},
)
