"""Bring a withdrawn run back."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.data.authors import acting_as
from silcorr.correlate.store.receipts import RunState
from silcorr.operations._options import Author
from silcorr.operations.withdraw import SetWithdrawn
from silcorr.reports.views.runs import run_state
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation, Option


@dataclass(frozen=True)
class ReinstateOperation(Operation[RunState]):
    """Put a withdrawn run back in use.

    Example: silcorr reinstate rtl-0305
    """

    show = staticmethod(run_state)
    run: Annotated[str, Option("RUN", "The run's name.")]
    _: KW_ONLY
    author: Author = None

    def perform(self, client: Client) -> RunState:
        with acting_as(self.author):
            return client.send(SetWithdrawn(run=self.run, reason=None))
