"""The top-down figures of pmu-tools' ``toplev``, as text or as CSV."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.formats._rows import header, read_rows

_HEADER = header("Area", "Value", "Unit", "Multiplex")
_AREA = r"(?:FE|BAD|BE|RET)\b\S*|Info\S*|Bottleneck"
_LINUX = r"Context switches|M(?:in|aj)or faults|Migrations|Syscalls|Interrupts|IPIs|Workqueues|BlockIOs|Network[RT]X"
_OWN = rf"MUX|Time|Frequency|CPU utilization|\w+ Energy|{_LINUX}"  # these have no area
_PLACE = r" *(?:(?P<time>[0-9]+\.[0-9]{9}|SUMMARY) +)?(?:(?P<cpu>[SC][0-9][-SCDT0-9]*|CPU[0-9]+|core|atom) *)?"
_NODE = re.compile(
    rf"{_PLACE}(?:(?:{_AREA}) +(?P<name>[\w.]+)|(?P<own>{_OWN})):? +(?P<unit>(?:% ?)?(?:[A-Za-z][\w/]*)?) *"
    r"(?P<value>-?[0-9][0-9.,]*|nan)(?P<percent> ?%)?(?:\s|$)"
)
_VERSION = re.compile(r"# [0-9]\S* on ")  # heads the text of each run
_COLUMNS = re.compile(r"(?: +[SC][0-9][-SCDT0-9]*){2,} *")


class _Node(NamedTuple):
    run: int
    line: int
    time: str
    cpu: str
    name: str
    unit: str
    text: str


def _nodes(file: ToolFile) -> Iterator[_Node]:
    for row in read_rows(file, _HEADER):
        yield _Node(0, row.line, *map(row.text, ("Timestamp", "CPUs", "Area", "Unit", "Value")))
    run = 0
    for line, text in file.lines():
        if _VERSION.match(text):
            run += 1
        elif _COLUMNS.fullmatch(text):
            raise file.error(line, "a column for each core cannot be read. Run toplev without --columns.")
        elif node := _NODE.match(text):
            name, unit = node["name"] or node["own"], (node["percent"] or "").strip() or node["unit"]
            yield _Node(run, line, node["time"] or "", node["cpu"] or "", name, unit, node["value"])


def _read(file: ToolFile) -> Iterator[Observation]:
    """Shares cannot be added, so each core and each interval stands alone, unless toplev has summed them up."""
    nodes = list(_nodes(file))
    summed = any(node.time == "SUMMARY" for node in nodes) and not file.by_interval()
    times = {time: n for n, time in enumerate(dict.fromkeys(node.time for node in nodes), 1) if time[:1].isdigit()}
    runs: dict[tuple[int, str, str], list[Observation]] = {}
    for node in nodes:
        if (node.time == "SUMMARY") != summed:
            file.ledger.settle([node.line])
            continue
        same = runs.setdefault((node.run, node.time, node.cpu), [])
        if not same or node.name in same[-1].values:  # another run was appended
            key = {"interval": str(times[node.time])} if node.time in times else {}
            same.append(Observation(key=key, parts={"core": node.cpu} if node.cpu else {}))
        value = file.number(node.line, node.text, None)
        same[-1].add(node.name, value, "%" if node.unit.startswith("%") else "", node.line)
    return (run for same in runs.values() or [[Observation().fail()]] for run in same)


FORMAT = Format(
    name="toplev",
    description="toplev text and CSV",
    signature=(rf"^{_PLACE}(?:{_AREA}) +(?:Frontend_Bound|Bad_Speculation|Backend_Bound|Retiring)\b", _HEADER),
    keywords=("_Bound", "Bad_Speculation", "Retiring"),
    read=_read,
    metrics=("ipc", "time", "instructions"),
    select={"core": "all", "interval": "total"},
    data=(rf"^{_PLACE}(?:{_AREA}) +\w",),
)
