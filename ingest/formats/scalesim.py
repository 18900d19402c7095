"""SCALE-Sim's ``COMPUTE_REPORT.csv``."""

from collections.abc import Iterator

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Format, Observation
from silcorr.ingest.formats._rows import header, read_rows

_HEADER = header("LayerID", "Total Cycles")


def _read(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, _HEADER):
        layer = row.fill(Observation(key={"layer": row.text("LayerID")}), skip=["LayerID"])
        layer.add("cycles", row.number("Total Cycles"), line=row.line)
        yield layer


FORMAT = Format(
    name="scalesim", description="SCALE-Sim COMPUTE_REPORT.csv", signature=_HEADER, read=_read, metrics=("cycles",)
)
