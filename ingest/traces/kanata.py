"""Kanata, the pipeline log that the Konata viewer draws."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from silcorr.correlate.data.errors import quoted
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.traces.batches import Retired, Retirements, TraceFormat, batched, joined

_COMMAND = r"^(C=?|I|L|R) *\t *(-?[0-9]{1,18}) *(?:\t *([0-9]+) *\t(.*))?"
# The label is free text. By custom it has the address, perhaps the encoding, and then the instruction.
_LABEL = re.compile(
    r"\W*(?:pc\W+)?(?:0x)?([0-9a-f]{2,16})\b\W*?(?:(?:DASM\(|\(?0x|\(| )([0-9a-f]{8})\b\)?)?[\s:]*(.*)", re.IGNORECASE
)


@dataclass
class _InFlight:
    thread: str
    label: str = ""
    line: int = 0


def _read(file: ToolFile) -> Iterator[Retirements]:
    """Micro-ops differ in their labels, where a jump to itself repeats its own."""
    return batched(joined(_retired(file), lambda before, each: before.instruction != each.instruction))


def _retired(file: ToolFile) -> Iterator[Retired]:
    """A cycle's instructions are given when it ends, since their labels and retirements may come in any order."""
    in_flight: dict[int, _InFlight] = {}
    retiring: list[int] = []
    cycle = 0

    def end_cycle() -> Iterator[Retired]:
        yield from (_labelled(file, in_flight.pop(each), cycle) for each in sorted(set(retiring)))
        retiring.clear()

    for _, line, match in file.scan(command=_COMMAND):
        command, number, kind, rest = match[1], int(match[2]), match[3], match[4] or ""
        if command in ("C", "C="):
            yield from end_cycle()
            cycle = number if command == "C=" else cycle + number
        elif command == "I":
            in_flight[number] = _InFlight(rest.strip(), line=line)
        elif command == "L" and kind == "0" and number in in_flight:
            in_flight[number].label += rest
        elif command == "R" and number not in in_flight:
            file.warn("an instruction retires that never began, and is left out. Is the log's start cut off?")
        elif command == "R" and rest.strip() == "0":
            retiring.append(number)
        elif command == "R" and number not in retiring:
            del in_flight[number]
    yield from end_cycle()


def _labelled(file: ToolFile, instruction: _InFlight, cycle: int) -> Retired:
    if not (label := _LABEL.match(instruction.label)):
        problem = f"the label {quoted(instruction.label)} has no address. Start each label of type 0 with the pc."
        raise file.error(instruction.line, problem)
    pc, encoding, text = label.groups("")
    return Retired(instruction.line, cycle, pc, text, encoding, core=f"thread{instruction.thread}")


KANATA = TraceFormat(name="Kanata", signature=r"\AKanata\s+0*4\b", read=_read)
