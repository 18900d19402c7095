"""VCD and FST waveforms: the cycles from a start signal to a done signal."""

import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from silcorr.correlate.cells import Indices
from silcorr.correlate.errors import InputError, listed
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import Format, Observation

_FST = b"\x00" + (329).to_bytes(8, "big")  # a header block, and its length
_WRAPPED_FST = b"\xfe\x00\x00\x00"
# Each option, and the names that its signal has by default.
_SIGNALS = {"clock_signal": "clk|clock", "start": "start", "done": "done"}


def _read(file: ToolFile) -> Iterator[Observation]:
    if not (file.named or file.options.format or file.options.start or file.options.done):
        return  # waveforms lie beside the logs in most results trees, and take long to read
    with _readable(file) as path:
        try:
            edges, starts, dones, per_second = _load(path, file)
        except InputError:
            raise
        except BaseException as error:  # a Rust panic is no Exception
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            yield Observation().fail("the waveform is cut off or damaged")
            return
    if not len(starts):
        yield Observation().fail("the start signal is never high at a rising edge of the clock")
    finished = -1
    for start in starts:
        if start < finished:
            file.warn("a start came before the previous one was done, and was ignored.")
            continue
        following = np.searchsorted(dones, start, side="right")
        if following == len(dones):
            yield Observation().fail("the waveform ends before the done signal")
            return
        finished = dones[following]
        run = Observation()
        run.add("cycles", float(finished - start))
        run.add("time", float(edges[finished] - edges[start]) / per_second)
        yield run


@contextmanager
def _readable(file: ToolFile) -> Iterator[Path]:
    """The file itself, or a plain copy of a VCD that is compressed or in another encoding."""
    with file.path.open("rb") as stream:
        start = stream.read(2**12)
    if start.startswith((_FST, _WRAPPED_FST)) or re.fullmatch(rb"\s*\$[\s -~]*", start):
        yield file.path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "plain.vcd"
        with copy.open("w", encoding="utf-8") as plain:
            plain.writelines(block for _, block in file.blocks())
        yield copy


def _load(path: Path, file: ToolFile) -> tuple[Indices, Indices, Indices, float]:
    """The times of the clock's rising edges, the edges at which start and done rise, and the time steps a second."""
    from pywellen import Waveform

    waveform = Waveform(str(path), multi_threaded=False)
    variables = [variable for variable in waveform.all_vars() if variable.bitwidth == 1]
    clock, start, done = (_changes(_find(variables, option, file)) for option in _SIGNALS)
    edges = clock["time"][1:][clock["high"][1:] & ~clock["high"][:-1]]
    scale = waveform.timescale
    exponent = scale.unit.to_exponent() if scale else None
    per_second = math.nan if exponent is None else 10**-exponent / scale.factor
    return edges, _rises(start, edges), _rises(done, edges), per_second


def _find(variables: list[Any], option: str, file: ToolFile) -> Any:
    """The outermost one-bit signal of that name, which may have any of its scopes before it."""
    given = getattr(file.options, option)
    name = re.escape(given) if given else f"(?i:(?:i_|o_|io_|ap_)?(?:{_SIGNALS[option]})(?:_i|_o)?)"
    pattern = re.compile(rf"(?:^|\.){name}$")
    matches = [variable for variable in variables if pattern.search(variable.full_name)]
    depth = min((variable.full_name.count(".") for variable in matches), default=0)
    outermost = [variable for variable in matches if variable.full_name.count(".") == depth]
    if len({variable.signal_ref for variable in outermost}) == 1:
        return outermost[0]
    choices = listed([variable.full_name for variable in outermost or variables], 20)
    problem = "several one-bit signals match" if matches else "no one-bit signal matches"
    flag = "--" + option.replace("_", "-")
    raise InputError.at(file.path, None, f"{problem} {given or _SIGNALS[option]!r}. Give {flag} one of: {choices}.")


def _changes(variable: Any) -> np.ndarray:
    """When a signal changes, and whether it is then high. Unknown is not high."""
    changes = ((time, value in (1, "h")) for time, value in variable.signal)
    return np.fromiter(changes, dtype=[("time", np.uint64), ("high", bool)])


def _rises(changes: np.ndarray, edges: Indices) -> Indices:
    """The edges that find a signal newly high. Like a flip-flop, an edge sees the value from just before it."""
    sampled = np.append(False, changes["high"])[np.searchsorted(changes["time"], edges, side="left")]
    return np.flatnonzero(sampled & ~np.append(False, sampled)[:-1])


FORMAT = Format(
    name="waveform",
    description="VCD and FST waveforms",
    signature=r"\A\s*\$(?:date|version|timescale|comment|scope)\s",
    magic=(_FST, _WRAPPED_FST),
    read=_read,
    metrics=("cycles", "time"),
    select={"run": "all"},
)
