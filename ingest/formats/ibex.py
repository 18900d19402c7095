"""The ``*_pcount.csv`` of Ibex's simulations."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._numbers import number
from silcorr.ingest.formats._protocol import Format, Observation

_INSTRUCTIONS = "Instructions Retired"
_Rows = list[tuple[int, str, str]]


def _read(file: ToolFile) -> Iterator[Observation]:
    """Rows that a user's script puts before Cycles, with a blank row above them, describe the run that follows."""
    run: Observation | None = None
    pending: _Rows | None = []
    for line, text in file.lines():
        name, value, *_ = (cell.strip('" ') for cell in [*re.split(r"[,;\t]", text), ""])
        if name == "Cycles":
            if run:
                yield _finish(run)
            run, pending = _begin(pending or []), None
        if not name and text.strip():
            pending = pending or []
        elif pending is not None and value and not (run and name == _INSTRUCTIONS):
            pending = [*pending[-8:], (line, name, value)]
        elif run and name != "NONE":
            run.add(name, number(value), line=line)
    yield _finish(run or Observation())


def _begin(labels: _Rows) -> Observation:
    labels = [label for label in labels if label[2].lower() not in ("value", "count")]  # a header that a user added
    return Observation(labels[0][2] if labels else None, variant={name: value for _, name, value in labels[1:]})


def _finish(run: Observation) -> Observation:
    if _INSTRUCTIONS not in run.values:
        return run.fail()
    run.add_counts(run.get("cycles"), run.get(_INSTRUCTIONS), run.lines[_INSTRUCTIONS])
    return run


FORMAT = Format(
    name="ibex",
    description="Ibex *_pcount.csv",
    signature=rf'^[ "]*Cycles[ "]*[,;\t][ "]*[0-9]+[ ",;\t]*\n\s*(?:.?NONE.*\n\s*)?"?{_INSTRUCTIONS}[ "]*[,;\t]',
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
)
