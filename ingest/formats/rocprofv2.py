"""The CSV of ``rocprofv2``: dispatches, with any counters."""

from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _kernels
from silcorr.ingest.formats._rows import header, read_rows

_HEADER = header("Dispatch_I[Dd]", "GPU_ID", "Kernel_Name")
_ITEMS, _WORKGROUP = ("Grid_Size", "GRD"), ("Workgroup_Size", "WGR")
_LABELS = ("Kernel_Name", "Queue_Index", "PID", "TID", "SIG", "OBJ", *_ITEMS, *_WORKGROUP)


def _read(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, _HEADER):
        name, device = row.text("Kernel_Name"), row.text("GPU_ID")
        kernel = _kernels.dispatch(name, [row.text(*_ITEMS)], [row.text(*_WORKGROUP)], device)
        _kernels.add_span(kernel, row, "Start_Timestamp", "End_Timestamp")
        numbering = [column for column in row.cells if column.endswith(("_ID", "_Id", "_Timestamp"))]
        yield _kernels.add_amd_counters(kernel, row, (*_LABELS, *numbering))


FORMAT = Format(
    name="rocprofv2",
    description="rocprofv2 CSV",
    signature=_HEADER,
    keywords=("GPU_ID",),
    read=_read,
    select=_kernels.SELECT,
)
