"""The CSV of ROCm's first profiler, ``rocprof``: dispatches and statistics."""

from collections.abc import Iterator

from silcorr.ingest.formats import _kernels
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Format, Observation
from silcorr.ingest.formats._rows import Row, header, read_rows

_HEADERS = header("Index", "KernelName", "gpu-id"), "^(?!.*MinNs)" + header("TotalDurationNs", "Calls", "Percentage")
_LABELS = ("Index", "KernelName", "gpu-id", "queue-id", "queue-index", "pid", "tid", "grd", "wgr", "sig", "obj")
_TIMESTAMPS = ("DispatchNs", "BeginNs", "EndNs", "CompleteNs")


def _read(file: ToolFile) -> Iterator[Observation]:
    for row in read_rows(file, *_HEADERS):
        yield from [_dispatch(row)] if "Index" in row.columns else _kernels.amd_statistics(row)


def _dispatch(row: Row) -> Observation:
    kernel = _kernels.dispatch(row.text("KernelName"), [row.text("grd")], [row.text("wgr")], row.text("gpu-id"))
    _kernels.add_span(kernel, row, "BeginNs", "EndNs")
    for column in filter(_kernels.amd_unit, row.cells):
        kernel.add(column, row.number(column), _kernels.amd_unit(column), row.line)
    row.fill(kernel, skip=(*_LABELS, *_TIMESTAMPS))
    kernel.promote("time", "DurationNs")
    return kernel


FORMAT = Format(name="rocprof_v1", description="rocprof v1 CSV", signature=_HEADERS, read=_read, select=_kernels.SELECT)
