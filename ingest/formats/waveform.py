"""VCD and FST waveforms: the cycles from a start signal to a done signal."""

import json
import math
import re
import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import flag_for
from silcorr.ingest.formats import Format, Observation, ToolFile, _wellen

_FST = b"\x00" + (329).to_bytes(8, "big")  # a header block, and its length
_WRAPPED_FST = b"\xfe\x00\x00\x00"
# Each option, and the names that its signal has by default.
_SIGNALS = {"clock_signal": "clk|clock", "start": "start", "done": "done"}


def _read(file: ToolFile) -> Iterator[Observation]:
    if not (file.named or file.options.format or file.options.start or file.options.done):
        return  # waveforms lie beside the logs in most results trees, and take long to read
    sampled = _sample(file)
    if sampled is None:
        yield Observation().fail("the waveform is cut off or damaged")
    elif not sampled["starts"]:
        yield Observation().fail("the start signal is never high at a rising edge of the clock")
    else:
        yield from _spans(sampled["starts"], sampled["dones"], sampled["steps_per_second"] or math.nan, file)


def _spans(starts: list[list[int]], dones: list[list[int]], per_second: float, file: ToolFile) -> Iterator[Observation]:
    """From each start to the next done. Both are given as the number and the time of an edge."""
    last_edge = -1
    for edge, time in starts:
        if edge < last_edge:
            file.warn("a start came before the previous one was done, and was ignored.")
            continue
        following = bisect_right(dones, [edge, time])
        if following == len(dones):
            yield Observation().fail("the waveform ends before the done signal")
            return
        last_edge, last_time = dones[following]
        run = Observation()
        run.add("cycles", last_edge - edge)
        run.add("time", (last_time - time) / per_second)
        yield run


def _sample(file: ToolFile) -> dict[str, Any] | None:
    """What the sampling script finds, or None if it cannot read the file."""
    given = {option: getattr(file.options, option) for option in _SIGNALS}
    patterns = [
        re.escape(name) if name else f"(?i:(?:i_|o_|io_|ap_)?(?:{_SIGNALS[option]})(?:_i|_o)?)"
        for option, name in given.items()
    ]
    with _readable(file) as path:
        ran = subprocess.run([sys.executable, "-P", _wellen.__file__, path, *patterns], capture_output=True)
    if ran.returncode:
        return None
    sampled: dict[str, Any] = json.loads(ran.stdout.splitlines()[-1])
    if "unclear" in sampled:
        option = list(_SIGNALS)[sampled["unclear"]]
        problem = "several one-bit signals match" if sampled["several"] else "no one-bit signal matches"
        remedy = f"Give {flag_for(option)} one of: {listed(sampled['names'], 20)}."
        raise file.error(None, f"{problem} {given[option] or _SIGNALS[option]!r}. {remedy}")
    return sampled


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


FORMAT = Format(
    name="waveform",
    description="VCD and FST waveforms",
    signature=r"\A\s*\$(?:date|version|timescale|comment|scope)\s",
    magic=(_FST, _WRAPPED_FST),
    keywords=("$",),
    read=_read,
    metrics=("cycles", "time"),
    select={"run": "all"},
)
