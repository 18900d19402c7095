"""The selection that a pin, a gap or a correction was made with."""

from duckdb import DuckDBPyConnection

from silcorr.baselines.store import require_pins
from silcorr.baselines.worklist.recalling import selection_of
from silcorr.correlate.data.errors import NotFoundError, quoted
from silcorr.correlate.data.records import Result
from silcorr.correlate.matching.selection import Selection
from silcorr.correlate.store.corrections import load_info
from silcorr.correlate.store.database import Database
from silcorr.seam.requests import Request


class Recalled(Result):
    """A stored selection, without its runs."""

    selection: Selection


class RecallSelection(Request[Recalled]):
    """Give the selection of ``pin:NUMBER:BASELINE``, ``gap:ID`` or ``correction:NAME@VERSION``."""

    operation = "selection-recall"
    name: str

    def execute(self, database: Database) -> Recalled:
        with database.reading() as connection:
            selection = _recalled(connection, *self.name.partition(":")[::2])
        if selection is None:
            raise NotFoundError(f"No selection is stored as {quoted(self.name)}.")
        return Recalled(selection=selection)


def _recalled(connection: DuckDBPyConnection, kind: str, name: str) -> Selection | None:
    match kind:
        case "pin":
            number, _, baseline = name.partition(":")
            pins = (pin for pin in require_pins(connection, baseline) if str(pin.number) == number)
            return next((pin.selection(Selection()) for pin in pins), None)
        case "gap":
            return selection_of(connection, name)
        case "correction":
            return load_info(connection, name).selection
    return None
