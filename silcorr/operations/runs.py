"""List the stored runs."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from pydantic import Field

from silcorr.correlate.store.catalogue import entries, search_condition, selector_condition
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.receipts import RunList
from silcorr.reports.views.runs import run_list
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request


@dataclass(frozen=True)
class RunsOperation(Operation[RunList]):
    """List the stored runs, oldest first.

    Example: silcorr runs source=rtl
    """

    show = staticmethod(run_list)
    selector: Annotated[str | None, Option("[SELECTOR]", "Such as source=rtl,revision=B.")] = None
    _: KW_ONLY
    search: Annotated[str | None, Option("TEXT", "Words in a run's name, design, model, version or tags.")] = None

    def perform(self, client: Client) -> RunList:
        return client.send(ListRuns.checked(selector=self.selector, search=self.search))


class ListRuns(Request[RunList]):
    """List the stored runs."""

    operation = "runs"
    selector: str | None = None
    search: str | None = Field(None, max_length=1_000)
    last: int | None = Field(None, ge=1, le=10**9)
    skip: int = Field(0, ge=0, le=10**9)
    """How many of the newest to pass over, before taking the `last` ones."""

    def execute(self, database: Database) -> RunList:
        (chosen, values), (found, words) = selector_condition(self.selector), search_condition(self.search)
        with database.reading() as connection:
            runs = entries(connection, f"{chosen} AND {found}", values + words, last=self.last, skip=self.skip)
        return RunList(runs=runs)
