"""The CSV of Nsight Systems' ``nsys stats``: kernel summaries and GPU traces."""

import re
from collections.abc import Iterable, Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _kernels
from silcorr.ingest.formats._rows import ToolRow, header, read_tables, unit_of
from silcorr.ingest.formats._totals import StatedShares

_UNIT = r" ?\([a-zµμ]+\)"
_SUMMARY = header(
    rf"Total Time(?:{_UNIT})?",
    "(?:Instances|Kern Inst)",
    r"(?:Time ?\(%\)|NVTX Inst)",
    "(?:Kernel )?(?:Name|Operation)",
)
_TRACE = header("CorrId", f"Duration{_UNIT}", "GrdX")
# Other reports, such as of the host's calls, may share the output. Their headers end the rows that are wanted.
_OTHER_REPORT = rf'^"?(?:Time ?\(%\)|Total \(\w+\)|Start{_UNIT})"?[,;\t]'
_LABELS = ("CorrId", "Ctx", "GreenCtx", "Strm", "Name", "Device", "GridXYZ", "BlockXYZ", "PID", "TID", "NVTX Range")
_GRID, _BLOCK = ("GrdX", "GrdY", "GrdZ"), ("BlkX", "BlkY", "BlkZ")


def _read(file: ToolFile) -> Iterator[Observation]:
    for columns, rows in read_tables(file, _SUMMARY, _TRACE, _OTHER_REPORT):
        if "GrdX" in columns:
            yield from map(_operation, rows)
        elif "Kern Inst" in columns or ("Instances" in columns and not {"Range", "Style"} & set(columns)):
            yield from _summaries(rows, file)
        else:
            for row in rows:
                file.ledger.leave(row.line, _kernels.NOT_KERNELS)


def _operation(row: ToolRow) -> Observation:
    grid, block = (" ".join(map(row.text, columns)) for columns in (_GRID, _BLOCK))
    device = re.sub(r".*\(([0-9]+)\)$", r"\1", row.text("Device")[:200])
    return _timed(_kernels.launch(row.text("Name"), grid, block, device), row, "Duration")


def _summaries(rows: Iterable[ToolRow], file: ToolFile) -> Iterator[Observation]:
    shares = StatedShares("Time (%)")
    for row in rows:
        total = next((column for column in row.columns if column.startswith("Total Time")), "")
        shares.add(row.line, row.number(total), row.number("Time (%)", "Time(%)"))
        if row.text("Category").endswith("API"):
            file.ledger.leave(row.line, _kernels.NOT_KERNELS)
        else:
            name = row.text("Name", "Kernel Name", "Operation")
            kernel = _kernels.summary(name, row.text("GridXYZ"), row.text("BlockXYZ"))
            if "NVTX Range" in row.cells:  # a kernel is listed once for each range that it ran in
                kernel.variant["range"] = row.text("NVTX Range")
            yield _timed(kernel, row, "Av")
    shares.check(file)


def _timed(kernel: Observation, row: ToolRow, prefix: str) -> Observation:
    """Older summaries give a unit for the total alone, or none, and are then in nanoseconds."""
    for column in (column for column in row.cells if column.startswith(prefix)):
        unit = unit_of(column)
        kernel.add("time", row.result(column), unit if re.fullmatch("[numµμ]?s(ec)?", unit) else "ns", row.line)
    return row.fill(kernel, skip=(*_LABELS, *_GRID, *_BLOCK))


FORMAT = Format(
    name="nsys",
    description="Nsight Systems stats CSV",
    signature=(_SUMMARY, _TRACE),
    keywords=("Total Time", "CorrId"),
    read=_read,
    select=_kernels.SELECT,
)
