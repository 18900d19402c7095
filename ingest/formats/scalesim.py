"""SCALE-Sim's ``COMPUTE_REPORT.csv``."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._rows import header, read_rows

_HEADER = header("LayerID", "Total Cycles", "Stall Cycles")
_SUMMARY = re.compile(r"|(?:grand )?totals?|sum|all|overall|average|avg|(?:geo)?mean", re.IGNORECASE)


def _read(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, _HEADER):
        if _SUMMARY.fullmatch(row.text("LayerID")):
            file.ledger.leave(row.line, "as a summary of the layers")
            continue
        # Columns that a user added when joining reports, such as the network, keep equal layers apart.
        added = {name: cell for name, cell in row.cells.items() if not re.search("^LayerID$|Cycles|%", name)}
        layer = row.fill(Observation(key={"layer": row.text("LayerID")}, variant=added), skip=["LayerID", *added])
        layer.add("cycles", row.result("Total Cycles"), line=row.line)
        yield layer


FORMAT = Format(
    name="scalesim",
    description="SCALE-Sim COMPUTE_REPORT.csv",
    signature=_HEADER,
    keywords=("LayerID",),
    read=_read,
    metrics=("cycles",),
)
