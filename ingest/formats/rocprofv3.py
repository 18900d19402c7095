"""The CSV of ``rocprofv3``: kernel traces, counters and statistics."""

import math
from collections.abc import Iterable, Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _kernels
from silcorr.ingest.formats._rows import ToolRow, header, read_tables

_HEADERS = header("Agent_Id", "Kernel_Name"), header("TotalDurationNs", "Calls", "Percentage", "MinNs")
_LABELS = ("Grid_Size", "Workgroup_Size", "Counter_", "Kernel_Name", "Guid")


def _read(file: ToolFile) -> Iterator[Observation]:
    for columns, rows in read_tables(file, *_HEADERS):
        yield from _kernels.amd_statistics(rows, file) if "Calls" in columns else _dispatches(rows)


def _dispatches(rows: Iterable[ToolRow]) -> Iterator[Observation]:
    dispatches: dict[tuple[str, float, int, str, str], Observation] = {}
    for row in rows:
        number = row.number("Dispatch_Id", "Correlation_Id")
        own_row = 0 if "Counter_Name" in row.columns else row.line
        what = row.text("Agent_Id"), row.text("Kernel_Name")
        order = row.text("Process_Id", "Guid"), math.inf if math.isnan(number) else number, own_row, *what
        if order not in dispatches:
            dispatches[order] = _dispatch(row)
        _add_counter(dispatches[order], row)
    # Rows are written as kernels finish, but launches are counted in the order of their dispatch.
    for order in sorted(dispatches):
        yield dispatches[order]


def _dispatch(row: ToolRow) -> Observation:
    axes = ("_X", "_Y", "_Z") if "Grid_Size_X" in row.columns else ("",)
    items, workgroup = ([row.text(name + axis) for axis in axes] for name in ("Grid_Size", "Workgroup_Size"))
    kernel = _kernels.dispatch(row.text("Kernel_Name"), items, workgroup, row.text("Agent_Id").removeprefix("Agent "))
    _kernels.add_span(kernel, row, "Start_Timestamp", "End_Timestamp")
    labels = [name for name in row.cells if name.endswith(("_Id", "_Timestamp")) or name.startswith(_LABELS)]
    return row.fill(kernel, skip=labels)


def _add_counter(kernel: Observation, row: ToolRow) -> None:
    """Some versions write a row for each hardware instance of a counter, and these add up."""
    name = row.text("Counter_Name")
    kernel.accumulate(name, row.result("Counter_Value"), _kernels.amd_unit(name), row.line)
    if not row.whole:
        kernel.fail()


FORMAT = Format(
    name="rocprofv3",
    description="rocprofv3 CSV",
    signature=_HEADERS,
    keywords=("Agent_Id", "TotalDurationNs"),
    read=_read,
    select=_kernels.SELECT,
)
