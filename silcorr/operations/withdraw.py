"""Set a bad run aside, without deleting it."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.data.authors import acting_as
from silcorr.correlate.store.catalogue import set_withdrawn
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.receipts import RunState
from silcorr.operations._options import Author
from silcorr.reports.views.runs import run_state
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request


@dataclass(frozen=True)
class WithdrawOperation(Operation[RunState]):
    """Keep a run from being chosen by selectors. Nothing is deleted.

    Example: silcorr withdraw rtl-0305 --reason 'wrong testbench'
    """

    show = staticmethod(run_state)
    run: Annotated[str, Option("RUN", "The run's name.")]
    _: KW_ONLY
    reason: Annotated[str, Option("TEXT", "Why the run should not be used.")]
    author: Author = None

    def perform(self, client: Client) -> RunState:
        with acting_as(self.author):
            return client.send(SetWithdrawn(run=self.run, reason=self.reason or ""))


class SetWithdrawn(Request[RunState]):
    """Withdraw a run, or restore it if there is no reason."""

    operation = "set-withdrawn"
    writes = True
    repeatable = True
    run: str
    reason: str | None

    def execute(self, database: Database) -> RunState:
        with database.writing() as connection:
            return RunState(run=set_withdrawn(connection, self.run, self.reason))
