"""What ChampSim writes with ``--json``."""

import math
from collections.abc import Iterator
from typing import Any

from silcorr.ingest.formats import Format, Observation, ToolFile, _json

_START = r'\[\s*\{\s*"(?:name|roi|sim|traces)"'


def _read(file: ToolFile) -> Iterator[Observation]:
    for document in _json.documents(file, _START):
        phases = [phase for phase in _json.records(document) if isinstance(phase.get("roi"), dict)]
        cores = [core for phase in phases for core in _cores(phase)]
        yield from cores or [Observation().fail(_json.CUT_JSON if document is None else "the JSON lists no cores")]


def _cores(phase: dict[str, Any]) -> Iterator[Observation]:
    """Each core over its region of interest, with its own caches and its part of the shared ones."""
    region, traces = phase["roi"], phase.get("traces")
    cores = region.get("cores")
    for index, counts in enumerate(cores if isinstance(cores, list) else ()):
        trace = str(traces[index]).rsplit("/", 1)[-1] if isinstance(traces, list) and index < len(traces) else None
        core = Observation(trace, parts={"core": str(index)}, variant={"phase": str(phase.get("name", ""))})
        own = dict(_json.numbers(counts))
        if math.isnan(own.get("cycles", math.nan) + own.get("instructions", math.nan)):
            yield core.fail("a core has no cycles or no instructions")
            continue
        core.add_counts(own["cycles"], own["instructions"])
        for name, value in (*own.items(), *_memory(region, index)):
            core.add(name, value)
        yield core


def _memory(region: dict[str, Any], core: int) -> Iterator[tuple[str, float]]:
    """A cache counts each kind of access in an array with a place for each core. DRAM has one for each channel."""
    yield from _json.numbers(region.get("DRAM", []), "DRAM")
    for cache, counters in region.items():
        name = cache.removeprefix(f"cpu{core}_")
        if isinstance(counters, dict) and not name.startswith("cpu"):
            for counter, value in _json.numbers(counters, name):
                whole, _, place = counter.rpartition(".")
                if place == str(core) or not place.isdecimal():
                    yield whole if place.isdecimal() else counter, value


FORMAT = Format(
    name="champsim_json",
    description="ChampSim --json",
    signature=r'"roi"\s*:\s*\{(?s:.*?)"cores"\s*:\s*\[',
    keywords=('"roi"',),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    select={"core": "pooled"},
)
