"""What Nsight Compute prints by default. Its tables are read as the rows of its CSV."""

import re
from collections.abc import Iterator
from dataclasses import replace

from silcorr.ingest.formats import _kernels, ncu
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Format, Observation
from silcorr.ingest.formats._rows import ToolRow, decimal_mark

_SHAPE = r"\([0-9]+, [0-9]+, [0-9]+\)"
# A launch, with its shape or, before 2022.3, its date; or a kernel's summary over its launches.
_KERNEL = re.compile(
    rf" *(?P<name>\S.*?)(?: (?P<grid>{_SHAPE})x(?P<block>{_SHAPE})|, [0-9]{{4}}-\w+-[0-9]+ [0-9:]+"
    r"|, Block Size (?P<threads>[0-9]+), Grid Size (?P<blocks>[0-9]+))"
    r"(?P<launch>, Context [0-9]+, Stream [0-9]+)?(?:, Device (?P<device>[0-9]+))?(?:, CC \S+)?"
    r"(?:, Invocations (?P<calls>[0-9]+)|, [0-9]+ invocations?)? *"
)
_RULE = re.compile(r" *(?:-+ +){2,}-+ *")
_COLUMNS = {
    3: ("Metric Name", "Metric Unit", "Metric Value"),
    5: ("Metric Name", "Metric Unit", "Minimum", "Maximum", "Average"),
}


def _read(file: ToolFile) -> Iterator[Observation]:
    rows = list(_rows(file))
    decimal = file.options.decimal or decimal_mark(rows, ncu.WholeCells())
    yield from (
        ncu.launches_of((replace(row, decimal=decimal) for row in rows), file) if rows else [Observation().fail()]
    )
    ncu.warn_of_errors(file)


def _rows(file: ToolFile) -> Iterator[ToolRow]:
    """A table lies between two rules, whose dashes show its columns. Newer versions put its header between two more."""
    kernel: dict[str, str] = {}
    spans: list[tuple[int, int]] = []
    is_header, line, above = False, 0, ""
    for line, text in file.lines():
        if _RULE.fullmatch(text):
            spans = [dashes.span() for dashes in re.finditer("-+", text)] if is_header or not spans else []
            is_header = False
        elif any(mark in text for mark in (", Context ", "nvocation")) and (named := _named(text, above)):
            kernel, spans = _identity(named, line), []
        elif ", Context " in text:  # the tables below are not the last kernel's
            kernel, spans = {}, []
        elif text.lstrip().startswith("Section: "):
            kernel["Section Name"] = text.partition(":")[2].strip()
        elif spans and text.strip():
            cells = [text[start : end + 1].strip().removeprefix("(!) ") for start, end in spans[:-1]]
            cells.append(text[spans[-1][0] :].strip().removeprefix("(!) "))
            is_header = cells[0] == "Metric Name"
            if not is_header:
                file.ledger.expect(line)
            if "Kernel Name" in kernel and len(spans) in _COLUMNS and not is_header:
                row = kernel | dict(zip(_COLUMNS[len(spans)], cells, strict=True))
                yield ToolRow(line, list(row), row, " ", "point", True, 0, file)
        above = text
    if spans and "Kernel Name" in kernel:  # the last table has no end
        yield ToolRow(line, [*kernel, "Metric Name"], kernel, " ", "point", False, 0, file)


def _named(text: str, above: str) -> re.Match[str] | None:
    """A long name may stand on the line above its shape."""
    return _KERNEL.fullmatch(f"{above.strip()} {text.strip()}" if re.match(f" *{_SHAPE}x", text) else text)


def _identity(named: re.Match[str], line: int) -> dict[str, str]:
    return {
        "Kernel Name": named["name"],
        "Grid Size": named["grid"] or named["blocks"] or "",
        "Block Size": named["block"] or named["threads"] or "",
        "Device": named["device"] or "",
        "Invocations": named["calls"] or "",
        "ID" if named["launch"] else "Process ID": str(line),
    }


FORMAT = Format(
    name="ncu_text",
    description="Nsight Compute's default output",
    signature=r"(?:, Context [0-9]+, Stream|, Invocations|[0-9] invocations?)\b.*\s+(?:Section: |NVTX |-----)",
    keywords=(", Context ", "nvocation"),
    read=_read,
    metrics=("time", "cycles", "instructions"),
    select=_kernels.SELECT,
)
