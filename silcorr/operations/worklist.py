"""Follow each gap from version to version, with an owner and a history."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from pydantic import StringConstraints

from silcorr.baselines.status.overview import own_worklists
from silcorr.baselines.store import require_pins
from silcorr.baselines.worklist import editing, store
from silcorr.baselines.worklist.results import GapStatus, ShownGap, UpdatedWorklist, Worklist
from silcorr.baselines.worklist.updating import update_worklist
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.data.authors import acting_as, current_user
from silcorr.correlate.data.run import Name
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.store.database import Database
from silcorr.operations._options import AlsoReport, Author, MeasuredRun, PredictedRun
from silcorr.operations._selecting import SelectingRequest
from silcorr.operations.gaps import GapSearching
from silcorr.reports.output import report_writer
from silcorr.reports.views import worklist as views
from silcorr.seam.client import Client, Names, names
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request

GapId = Annotated[str | int, Option("ID", "The gap's id, such as G7.")]
_Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
_Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000, pattern=r"^[^\p{Cc}]*$")]


@dataclass(frozen=True)
class UpdateWorklistOperation(GapSearching, Operation[UpdatedWorklist]):
    """Give each new gap an id, and measure every known gap again.

    Example: silcorr worklist update model-v2 rtl
    """

    command = "worklist update"
    show = staticmethod(views.updated)
    predicted: PredictedRun
    measured: MeasuredRun
    _: KW_ONLY
    newest: Annotated[bool, Option("", "Take older runs as the current ones, as after a revert.")] = False
    author: Author = None
    output: AlsoReport = None

    def perform(self, client: Client) -> UpdatedWorklist:
        write: Callable[[UpdatedWorklist], UpdatedWorklist] = report_writer(self.output, views.document)
        options = self.gap_options(client)
        selection = self.two_runs(client, self.metric, self.predicted, self.measured)
        with acting_as(self.author):
            return write(client.send(UpdateWorklist(selection=selection, options=options, newest=self.newest)))


@dataclass(frozen=True)
class ListGapsOperation(Operation[Worklist]):
    """List the gaps, the most pressing first.

    Example: silcorr worklist list --status open --status reopened --output gaps.md
    """

    command = "worklist list"
    show = staticmethod(views.summary)
    _: KW_ONLY
    status: Annotated[Names, Option("S", "Only those that are open, closed, reopened or accepted.")] = None
    owner: Annotated[str | None, Option("NAME", "Only this owner's. nobody gives those without one.")] = None
    design: Annotated[str | None, Option("D", "Only this design's.")] = None
    baseline: Annotated[str | None, Option("NAME", "Only this baseline's.")] = None
    metric: Annotated[str | None, Option("M", "Only this metric's.")] = None
    output: AlsoReport = None

    def perform(self, client: Client) -> Worklist:
        write = report_writer(self.output, views.document)
        statuses = [status.lower() for status in names(self.status)]
        whose = {"owner": self.owner, "design": self.design, "baseline": self.baseline}
        return write(client.send(ListGaps.checked(status=statuses, metric=self.metric, **whose)))


@dataclass(frozen=True)
class ShowGapOperation(Operation[ShownGap]):
    """Show a gap with its fix and its history. A .md file is ready for a tracker.

    Example: silcorr worklist show G7 --output ticket.md
    """

    command = "worklist show"
    show = staticmethod(views.gap_summary)
    id: GapId
    _: KW_ONLY
    output: AlsoReport = None

    def perform(self, client: Client) -> ShownGap:
        write = report_writer(self.output, views.gap_document)
        return write(client.send(ShowGap(id=str(self.id))))


@dataclass(frozen=True)
class AssignGapOperation(Operation[ShownGap]):
    """Give a gap an owner, and a ticket.

    Example: silcorr worklist assign G7 memory-team --ticket https://tracker.example/SIM-41
    """

    command = "worklist assign"
    show = staticmethod(views.edited)
    id: GapId
    owner: Annotated[str, Option("OWNER", "Who is to mend it. '' is nobody.")]
    _: KW_ONLY
    ticket: Annotated[str | None, Option("URL", "Where the work is tracked. '' is nowhere.")] = None
    author: Author = None

    def perform(self, client: Client) -> ShownGap:
        author = self.author or current_user()
        return client.send(AssignGap.checked(id=str(self.id), author=author, owner=self.owner, ticket=self.ticket))


@dataclass(frozen=True)
class NoteGapOperation(Operation[ShownGap]):
    """Add a note to a gap's history.

    Example: silcorr worklist note G7 'The prefetcher is not modelled.'
    """

    command = "worklist note"
    show = staticmethod(views.edited)
    id: GapId
    text: Annotated[str, Option("TEXT", "The note.")]
    _: KW_ONLY
    author: Author = None

    def perform(self, client: Client) -> ShownGap:
        return client.send(NoteGap.checked(id=str(self.id), author=self.author or current_user(), text=self.text))


@dataclass(frozen=True)
class AcceptGapOperation(Operation[ShownGap]):
    """Put up with a gap. It is still measured, and reopens if it grows.

    Example: silcorr worklist accept G7 --reason 'No product uses fp8.'
    """

    command = "worklist accept"
    show = staticmethod(views.edited)
    id: GapId
    _: KW_ONLY
    reason: Annotated[str, Option("TEXT", "Why.")]
    revoke: Annotated[bool, Option("", "Take the acceptance back.")] = False
    author: Author = None

    def perform(self, client: Client) -> ShownGap:
        author = self.author or current_user()
        return client.send(AcceptGap.checked(id=str(self.id), author=author, reason=self.reason, revoke=self.revoke))


class UpdateWorklist(SelectingRequest[UpdatedWorklist]):
    """Search a pair of runs for gaps, and measure the known ones on it."""

    operation = "worklist-update"
    long = True
    writes = True
    repeatable = True
    options: GapOptions = GapOptions()
    newest: bool = False

    def execute(self, database: Database) -> UpdatedWorklist:
        return update_worklist(database, self.selection, self.options, newest=self.newest)


class ListGaps(Request[Worklist]):
    """List the gaps of every worklist."""

    operation = "worklist-list"
    status: list[GapStatus] = []
    owner: str | None = None
    design: str | None = None
    baseline: str | None = None
    metric: str | None = None

    def execute(self, database: Database) -> Worklist:
        with database.reading() as connection:
            gaps, worklists = store.load_gaps(connection), store.worklists(connection)
            if self.baseline:
                (pin,) = require_pins(connection, self.baseline, last=1)
                scopes = [each.scope for each in own_worklists(connection, pin.design, pin)]
                gaps = [gap for gap in gaps if gap.scope in scopes]
        for field, given in {"design": self.design, "metric": self.metric}.items():
            if given and worklists:
                known = dict.fromkeys(name for each in worklists if (name := getattr(each.scope, field)))
                name = require_name(f"{field} on the worklist", given, known)
                gaps = [gap for gap in gaps if getattr(gap, field) == name]
        gaps = [gap for gap in gaps if gap.status in (self.status or [gap.status])]
        gaps = [gap for gap in gaps if self.owner is None or _owner(gap.owner) == _owner(self.owner)]
        return Worklist(gaps=gaps, warnings=store.gaps_in_doubt(gaps))


def _owner(name: str | None) -> str:
    """Reports call a missing owner "nobody", and so may their readers."""
    folded = (name or "").strip().casefold()
    return "" if folded == "nobody" else folded


class ShowGap(Request[ShownGap]):
    """Give a gap and its history."""

    operation = "worklist-show"
    id: str

    def execute(self, database: Database) -> ShownGap:
        with database.reading() as connection:
            return editing.show_gap(connection, self.id)


class AssignGap(Request[ShownGap]):
    """Give a gap an owner and a ticket."""

    operation = "worklist-assign"
    writes = True
    repeatable = True
    id: str
    author: Name
    owner: _Line
    ticket: _Line | None = None

    def execute(self, database: Database) -> ShownGap:
        with database.writing() as connection:
            return editing.assign(connection, self.id, self.author, _owner(self.owner) and self.owner, self.ticket)


class NoteGap(Request[ShownGap]):
    """Add a note to a gap."""

    operation = "worklist-note"
    writes = True
    id: str
    author: Name
    text: _Prose

    def execute(self, database: Database) -> ShownGap:
        with database.writing() as connection:
            return editing.note(connection, self.id, self.author, self.text)


class AcceptGap(Request[ShownGap]):
    """Accept a gap, or take that back."""

    operation = "worklist-accept"
    writes = True
    id: str
    author: Name
    reason: _Prose
    revoke: bool = False

    def execute(self, database: Database) -> ShownGap:
        with database.writing() as connection:
            return (editing.revoke if self.revoke else editing.accept)(connection, self.id, self.author, self.reason)
