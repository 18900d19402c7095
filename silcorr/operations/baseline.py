"""Pin the runs that `gate` compares with, and read their history."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from duckdb import DuckDBPyConnection
from pydantic import Field

from silcorr.baselines import store
from silcorr.baselines.nights import BaselineHistory, BaselineList, NightList, Pinned, nights_in_doubt
from silcorr.baselines.pinning import PinOrder, pin_baseline
from silcorr.correlate.data.authors import acting_as, current_user
from silcorr.correlate.store.database import Database
from silcorr.operations._options import Author, MeasuredRun, Metrics, PredictedRun
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.views.baselines import baseline_list, history, night_list, pinned, standing
from silcorr.seam.client import Client
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request

BaselineName = Annotated[str, Option("NAME", "The baseline's name.")]


@dataclass(frozen=True)
class PinOperation(Selecting, Operation[Pinned]):
    """Make a pair of runs the baseline. Its earlier pins stay in its history.

    Example: silcorr baseline pin main model rtl --reason 'release 1.2'
    """

    command = "baseline pin"
    show = staticmethod(pinned)
    name: BaselineName
    predicted: PredictedRun
    measured: MeasuredRun
    _: KW_ONLY
    reason: Annotated[str | None, Option("TEXT", "Why the baseline moves.")] = None
    author: Author = None
    correction: Annotated[str | None, Option("NAME[@N]", "Correct these predictions, and all that are gated.")] = None
    metric: Metrics = None
    dry_run: Annotated[bool, Option("", "Only say what would change.")] = False

    def perform(self, client: Client) -> Pinned:
        request = PinBaseline.checked(
            selection=self.two_runs(client, self.metric, self.predicted, self.measured),
            name=self.name,
            author=self.author or current_user(),
            reason=self.reason or None,
            correction=self.correction,
            dry_run=self.dry_run,
            policy=client.settings.gate,
            tolerance=client.tolerance(),
        )
        return client.send(request)


@dataclass(frozen=True)
class ListBaselinesOperation(Operation[BaselineList]):
    """Say where each baseline stands.

    Example: silcorr baseline list
    """

    command = "baseline list"
    show = staticmethod(baseline_list)

    def perform(self, client: Client) -> BaselineList:
        return client.send(ListBaselines())


@dataclass(frozen=True)
class ShowBaselineOperation(Operation[BaselineHistory]):
    """Show a baseline, and who moved it when and why.

    Example: silcorr baseline show main
    """

    command = "baseline show"
    show = staticmethod(history)
    name: BaselineName

    def perform(self, client: Client) -> BaselineHistory:
        return client.send(ShowBaseline(name=self.name))


@dataclass(frozen=True)
class ListNightsOperation(Operation[NightList]):
    """List the recorded pins and verdicts, oldest first.

    Example: silcorr baseline log main --last 7
    """

    command = "baseline log"
    show = staticmethod(night_list)
    baseline: Annotated[str | None, Option("[NAME]", "Default: every baseline.")] = None
    _: KW_ONLY
    design: Annotated[str | None, Option("D", "Only the nights of this design.")] = None
    last: Annotated[int | None, Option("N", "How many of the latest nights to list.", minimum=1, default=30)] = None

    def perform(self, client: Client) -> NightList:
        return client.send(ListNights.checked(baseline=self.baseline, design=self.design, last=self.last))


@dataclass(frozen=True)
class RetireBaselineOperation(Operation[BaselineHistory]):
    """Take a baseline off the overview and the status, and refuse gates against it. Nothing is deleted.

    Example: silcorr baseline retire rev-a --reason 'taped out'
    """

    command = "baseline retire"
    show = staticmethod(standing)
    name: BaselineName
    _: KW_ONLY
    reason: Annotated[str, Option("TEXT", "Why the baseline is no longer followed.")]
    author: Author = None

    def perform(self, client: Client) -> BaselineHistory:
        with acting_as(self.author):
            return client.send(SetRetired(name=self.name, reason=self.reason or ""))


@dataclass(frozen=True)
class ReinstateBaselineOperation(Operation[BaselineHistory]):
    """Put a retired baseline back in use, at its last pin.

    Example: silcorr baseline reinstate rev-a
    """

    command = "baseline reinstate"
    show = staticmethod(standing)
    name: BaselineName
    _: KW_ONLY
    author: Author = None

    def perform(self, client: Client) -> BaselineHistory:
        with acting_as(self.author):
            return client.send(SetRetired(name=self.name, reason=None))


class SetRetired(Request[BaselineHistory]):
    """Retire a baseline, or reinstate it if there is no reason."""

    operation = "set-retired"
    writes = True
    repeatable = True
    name: str
    reason: str | None

    def execute(self, database: Database) -> BaselineHistory:
        with database.writing() as connection:
            store.set_retired(connection, self.name, self.reason)
            return _history(connection, self.name)


class PinBaseline(SelectingRequest[Pinned], PinOrder):
    """Move a baseline to a pair of runs, or make it."""

    operation = "baseline-pin"
    writes = True

    def execute(self, database: Database) -> Pinned:
        return pin_baseline(database, self.selection, self)


class ListBaselines(Request[BaselineList]):
    """Say where each baseline stands."""

    operation = "baseline-list"

    def execute(self, database: Database) -> BaselineList:
        with database.reading() as connection:
            pins, retired = store.current_pins(connection), store.current_pins(connection, retired=True)
        return BaselineList(baselines=pins, retired=retired, warnings=[doubt for pin in pins for doubt in pin.doubts()])


class ShowBaseline(Request[BaselineHistory]):
    """Give a baseline and its history."""

    operation = "baseline-show"
    name: str

    def execute(self, database: Database) -> BaselineHistory:
        with database.reading() as connection:
            return _history(connection, self.name)


class ListNights(Request[NightList]):
    """List the recorded pins and verdicts."""

    operation = "baseline-log"
    baseline: str | None = None
    design: str | None = None
    last: Annotated[int, Field(ge=1, le=10**9)] | None = None

    def execute(self, database: Database) -> NightList:
        with database.reading() as connection:
            if self.baseline is not None:
                store.require_pins(connection, self.baseline, last=1)
            nights = store.list_nights(connection, **dict(self))
        return NightList(nights=nights, warnings=nights_in_doubt(nights))


def _history(connection: DuckDBPyConnection, name: str) -> BaselineHistory:
    pins = store.require_pins(connection, name)
    doubts = [doubt for pin in pins for doubt in pin.doubts()]
    return BaselineHistory(
        baseline=pins[-1], history=pins, retirements=store.retirements(connection, name), warnings=doubts
    )
