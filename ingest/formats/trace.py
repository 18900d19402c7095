"""Traces of retired instructions, as their totals."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from silcorr.correlate.data.messages import flag
from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.traces.logs import UNSTAMPED
from silcorr.ingest.traces.reading import TRACE_FORMATS, read_file, recognise, unreadable

_COUNTERS = ("stats.txt*", "*pcount.csv")


def _read(file: ToolFile) -> Iterator[Observation]:
    if not (file.named or file.options.format) and any(any(file.path.parent.glob(name)) for name in _COUNTERS):
        file.warn(
            f"the counters beside this trace are read in its place. To read traces, add {flag('--format', 'trace')}."
        )
        return
    if not (format := recognise(file)):
        raise unreadable(file)
    with TemporaryDirectory() as scratch:
        for trace in read_file(file, format, Path(scratch), ""):
            workload, _, core = trace.workload.partition("/") if trace.workload[:1] == "/" else (trace.workload, "", "")
            run = Observation(workload or None, key={"core": core} if core else {})
            run.add_counts(trace.cycles, trace.instructions)
            yield run


FORMAT = Format(
    name="trace",
    description="Instruction traces of Ibex, CVA6, Rocket, gem5 and Kanata, or as a table",
    signature=(*(format.signature for format in TRACE_FORMATS), UNSTAMPED),
    keywords=("pc", "PC", "Pc", "DASM(", "Kanata", "O3PipeView", " : 0x", " : @", "core ", "ns ", "ps "),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
)
