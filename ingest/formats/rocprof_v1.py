"""The CSV of ROCm's first profiler, ``rocprof``: dispatches and statistics."""

from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _kernels
from silcorr.ingest.formats._rows import ToolRow, header, read_tables

_HEADERS = header("Index", "KernelName", "gpu-id"), "^(?!.*MinNs)" + header("TotalDurationNs", "Calls", "Percentage")
_LABELS = ("Index", "KernelName", "gpu-id", "queue-id", "queue-index", "pid", "tid", "grd", "wgr", "sig", "obj")
_TIMESTAMPS = ("DispatchNs", "BeginNs", "EndNs", "CompleteNs")


def _read(file: ToolFile) -> Iterator[Observation]:
    for columns, rows in read_tables(file, *_HEADERS):
        yield from map(_dispatch, rows) if "Index" in columns else _kernels.amd_statistics(rows, file)


def _dispatch(row: ToolRow) -> Observation:
    kernel = _kernels.dispatch(row.text("KernelName"), [row.text("grd")], [row.text("wgr")], row.text("gpu-id"))
    _kernels.add_span(kernel, row, "BeginNs", "EndNs")
    _kernels.add_amd_counters(kernel, row, (*_LABELS, *_TIMESTAMPS))
    row.file.check(row.line, "DurationNs", row.result("DurationNs"), 1e9 * kernel.get("time"))
    kernel.promote("time", "DurationNs")
    return kernel


FORMAT = Format(
    name="rocprof_v1",
    description="rocprof v1 CSV",
    signature=_HEADERS,
    keywords=("KernelName", "TotalDurationNs"),
    read=_read,
    select=_kernels.SELECT,
)
