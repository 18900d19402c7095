"""Several boards' runs as one run of the silicon, in which each result still says where it was made."""

import re
from collections.abc import Sequence
from itertools import combinations

from silcorr.correlate.data.clock_names import is_clock, is_voltage
from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.merge import merge
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name

_OF_A_BOARD = re.compile(r"(?i)board|stepping|serial|(?<![a-z])temp(erature)?(?![a-z])")
_NAME_LENGTH = 200


def pooled(boards: Sequence[Run]) -> tuple[Run, list[str]]:
    """One run and warnings. Where no tag or condition tells the boards apart, the condition `run` does."""
    if len(boards) == 1:
        return boards[0], []
    _check_timings(boards)
    features = dict.fromkeys(name for board in boards for name in board.info.features)
    moved = [name for name in features if is_clock(name) or is_voltage(name) or _OF_A_BOARD.search(name)]
    labels = [*boards[0].info.tags, *boards[0].info.conditions, *moved]
    if not any(_tells_apart(boards, name) for name in labels if _OF_A_BOARD.search(name)):
        boards = [_tagged(board) for board in boards]
    return merge(boards, " + ".join(board.name for board in boards)[:_NAME_LENGTH].strip(), moved)


def _check_timings(boards: Sequence[Run]) -> None:
    """The review reads one of the two, and would leave out a board that has only the other."""
    first, *others = ([name for name in ("time", "cycles") if name in board.info.metrics] for board in boards)
    for board, own in zip(boards[1:], others, strict=True):
        if own != first:
            raise IncomparableError(
                f"Of time and cycles, {boards[0].name!r} has {listed(first) or 'neither'} and {board.name!r} has "
                f"{listed(own) or 'neither'}. Ingest each board with the same metrics."
            )


def _tells_apart(boards: Sequence[Run], name: str) -> bool:
    values = [_values(board, name) for board in boards]
    return all(values) and all(one.isdisjoint(other) for one, other in combinations(values, 2))


def _values(board: Run, name: str) -> set[str]:
    for table in (board.conditions, board.cells):
        if own := find_name(name, table):
            return set(table[own].dropna())
    return {board.info.tags[name]} if name in board.info.tags else set()


def _tagged(board: Run) -> Run:
    return board.restated(tags=board.info.tags | {"run": board.name})
