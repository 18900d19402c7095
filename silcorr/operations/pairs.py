"""List the pairs of two runs, and rank their classes."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

from silcorr.correlate.analysis.accuracy import Tolerance
from silcorr.correlate.analysis.classes import FEW, MAX_CLASSES
from silcorr.correlate.analysis.pair_table import PairQuery, PairRows, PairTable, RankedClasses, Unpaired
from silcorr.correlate.analysis.residuals import Residuals, residuals
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.matching.conversions import comparable_metrics
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.catalogue import require_run
from silcorr.correlate.store.database import Database
from silcorr.operations._listing import first_model
from silcorr.operations._options import MeasuredRun, PredictedRun, SubsetName
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.operations.browsing.marks import Marks
from silcorr.operations.browsing.paged import Paged
from silcorr.reports.document import Block
from silcorr.reports.views import pairs as views
from silcorr.seam.client import Client, Names, names
from silcorr.seam.declaration import Operation, Option

_TELLING_FEATURES = 3
_KEPT_TABLES = 4
_CHANGES = "SELECT count(*) FROM store.withdrawals UNION ALL SELECT count(*) FROM store.subsets"

Bound = Annotated[float | None, Option("X", "In the metric's base unit.")]


@dataclass(frozen=True)
class TableOptions(Selecting):
    """The options that choose a table of pairs, and a page of it."""

    predicted: PredictedRun
    measured: MeasuredRun
    _: KW_ONLY
    metric: Annotated[str | None, Option("M", "Default: the first common one.")] = None
    rival: Annotated[Names, Option("PREDICTED", "Only the workloads that this model has too.")] = None
    subset: SubsetName = None
    page: Annotated[int, Option("N", "Which page to give.", minimum=1, maximum=10**7)] = 1
    rows: int | None = 100
    """On a page. None gives all."""

    @property
    def skip(self) -> int:
        """How many rows the earlier pages hold."""
        return (self.page - 1) * (self.rows or 0)

    def runs(self, client: Client) -> Selection:
        """The selection of the model, its rivals and the measurements."""
        models = [self.predicted, *names(self.rival)]
        return self.selection(client, self.metric, *((each, "model") for each in models), (self.measured, "silicon"))


@dataclass(frozen=True, kw_only=True)
class PairsOperation(TableOptions, Operation[PairRows]):
    """List the pairs of one metric, filtered and sorted."""

    search: Annotated[str | None, Option("TEXT", "Words in the workload's name.")] = None
    rule: Annotated[str | None, Option("EXPR", "A condition, such as a gap's rule.")] = None
    feature: Annotated[str | None, Option("FEATURE", "Only one class of this.")] = None
    value: Annotated[str | None, Option("TEXT", "That class: a value, or a range such as 16 to 64.")] = None
    measured_from: Bound = None
    measured_to: Bound = None
    predicted_from: Bound = None
    predicted_to: Bound = None
    gap: Annotated[str | None, Option("ID", "Only the pairs of this gap of the worklist.")] = None
    trained: Annotated[str | None, Option("CORRECTION", "Only those that trained this.")] = None
    charged: Annotated[str | None, Option("COUNTER", "Only those with an event of this.")] = None
    miscounted: Annotated[str | None, Option("COUNTER", "Only those with a wrong count of this.")] = None
    status: Annotated[str | None, Option("KIND", "only_predicted, only_measured or excluded.")] = None
    members: Annotated[bool, Option("", "List the members of a roll-up, not its groups.")] = False
    sort: Annotated[str, Option("COLUMN", "size (of the error), error, workload, predicted or measured.")] = "size"
    ascending: Annotated[bool, Option("", "Smallest first.")] = False

    def perform(self, client: Client) -> PairRows:
        asked = {name: value for name, value in vars(self).items() if name in PairQuery.model_fields}
        request = QueryPairs.checked(
            query=PairQuery.checked(**asked, skip=self.skip, limit=self.rows),
            status=self.status,
            members=self.members,
            marks=Marks(**{name: getattr(self, name) for name in Marks.model_fields}),
            subset=self.subset,
            selection=self.runs(client),
        )
        return client.send(request)

    def show(self, result: PairRows) -> Iterable[Block]:
        return [views.table(result)]


class Breakdown(Result):
    """Where one metric's errors lie."""

    metric: str
    features: list[RankedClasses]
    residuals: Residuals


@dataclass(frozen=True, kw_only=True)
class ClassesOperation(TableOptions, Operation[Breakdown]):
    """Rank the classes of some features by their error, however many there are."""

    command = "classes"
    by: Annotated[Names, Option("FEATURE", "Default: the features that the error follows most.")] = None
    drawn_with: Tolerance | None = None

    def perform(self, client: Client) -> Breakdown:
        request = RankClasses(
            by=names(self.by),
            tolerance=self.drawn_with or Tolerance(),
            skip=self.skip,
            limit=self.rows or 10_000,
            subset=self.subset,
            selection=self.runs(client),
        )
        return client.send(request)

    def show(self, result: Breakdown) -> Iterable[Block]:
        return [views.classes(each, result.metric) for each in result.features]


class _Prepared(NamedTuple):
    table: PairTable
    selected: Selected
    warnings: list[str]


class _TableChoice(Record):
    selection: Selection = Selection()
    subset: str | None = None
    status: Unpaired | None = None
    members: bool = False

    def table(self, database: Database) -> _Prepared:
        """Runs never change, so the latest tables of stored runs are kept."""
        references = [run for run in self.selection.runs if isinstance(run, str)]
        if len(references) < len(self.selection.runs):
            return self.prepared(database)
        with database.reading() as connection:
            runs = [require_run(connection, reference) for reference in references]
            changes = connection.execute(_CHANGES).fetchall()
        selection = self.selection.model_copy(update={"runs": [run.name for run in runs]})
        choice = _TableChoice(selection=selection, subset=self.subset, status=self.status, members=self.members)
        return _kept(database, choice.model_dump_json(), (*changes, *(run.stored_at for run in runs)))

    def prepared(self, database: Database) -> _Prepared:
        selected = first_model(database, self.selection, self.subset)
        metric = selected.metric or comparable_metrics(*(run.info for run in selected.runs[:2]))[0]
        pairs = selected.member_pairs(metric) if self.members else selected.pairs(metric)
        matching = self.selection.matching if self.members else selected.matching
        table = PairTable(pairs, matching, self.selection.derived, self.status)
        return _Prepared(table, selected, selected.warnings + pairs.warnings)


@lru_cache(_KEPT_TABLES)
def _kept(database: Database, choice: str, state: object) -> _Prepared:
    return _TableChoice.model_validate_json(choice).prepared(database)


class QueryPairs(SelectingRequest[PairRows], _TableChoice):
    """Give some of the pairs of one metric, or of the workloads that are in none."""

    operation = "pairs"
    takes_rivals = True
    query: PairQuery = PairQuery()
    marks: Marks = Marks()

    def execute(self, database: Database) -> PairRows:
        table, selected, warnings = self.table(database)
        if self.marks == Marks():
            return table.rows(self.query).warned(warnings)
        if self.status:
            raise InputError("A gap, a correction and a counter choose among pairs, and these workloads are in none.")
        return table.rows(self.query, self.marks.among(database, table, selected)).warned(warnings)


class RankClasses(SelectingRequest[Breakdown], Paged):
    """Rank the classes of some features by their error, and reduce the pairs for drawing."""

    operation = "classes"
    takes_rivals = True
    subset: str | None = None
    by: list[str] = []
    tolerance: Tolerance = Tolerance()

    def execute(self, database: Database) -> Breakdown:
        table, _, warnings = _TableChoice(selection=self.selection, subset=self.subset).table(database)
        drawn = residuals(table.pairs, self.tolerance)
        telling = [each.feature for each in drawn.profiles if each.explained][:_TELLING_FEATURES]
        features, most = (self.by, MAX_CLASSES) if self.by else (telling, FEW)
        ranked = [table.classes(name, self.skip, self.limit, most) for name in features]
        return Breakdown(metric=table.pairs.metric, features=ranked, residuals=drawn, warnings=warnings)
