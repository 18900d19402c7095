"""The ``*_pcount.csv`` of Ibex's simulations."""

import math
import re
from collections.abc import Iterator

from silcorr.correlate.data.numbers import COUNT, count, integer, number
from silcorr.ingest.formats import Format, Observation, ToolFile
from silcorr.ingest.rows import split_cells

_INSTRUCTIONS = "Instructions Retired"
_MAX_ROW = 1_000  # characters
_Rows = list[tuple[int, str, str]]


def _read(file: ToolFile) -> Iterator[Observation]:
    """Rows that a user's script puts before Cycles, at the top or below a spacer, describe the run that follows."""
    run: Observation | None = None
    pending: _Rows | None = []
    first_label = None  # such as Configuration, which begins a description without a spacer too
    for line, text in file.lines():
        name, value = _cells(text)
        if run and name and name != "NONE":
            file.ledger.expect(line)
        if name == "Cycles":
            if run:
                yield _finish(run)
            file.ledger.settle(label[0] for label in pending or [])
            first_label = pending[0][1] if pending else first_label
            run, pending = _begin(pending or []), None
        if name == first_label and pending is None:
            pending = []
        if not name and text.strip():
            pending = pending or []
        elif pending is not None and value and not (run and name == _INSTRUCTIONS):
            pending = [*pending[-8:], (line, name, value)]
        elif run and name != "NONE" and (value.endswith("nan") or not math.isnan(_number(name, value))):
            run.add(name, _number(name, value), line=line)
    yield _finish(run or Observation())


def _cells(text: str) -> tuple[str, str]:
    """A row's name and value. A value may hold the separator, as a label or with thousands marks."""
    separator = next(iter(re.findall(r"[,;\t]", re.sub(r'^ *"[^"]*"', "", text))), ",")
    text = re.sub(rf'(?:{separator} *(?:"")?)+$', "", text[:_MAX_ROW])
    name, value, *rest = [*split_cells(text, separator), "", ""]
    return name, text.partition(separator)[2].strip() if any(rest) else value


def _number(name: str, text: str) -> float:
    """Counters are whole. The ratios that a user's script may add are not."""
    is_counter = name in ("Cycles", _INSTRUCTIONS) and integer(text) is not None
    return count(text) if is_counter else number(text)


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
    signature=rf'^[ "]*Cycles[ "]*[,;\t][ "]*{COUNT}[ ",;\t]*\n\s*(?:.?NONE.*\n\s*)?"?{_INSTRUCTIONS}[ "]*[,;\t]',
    keywords=("Instructions Retired",),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
)
