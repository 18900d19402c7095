"""What becomes of each column of a table, for someone who would see that and change it before anything is stored."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from silcorr.correlate.data.errors import InputError, NotFoundError, NotObviousError
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.ingest.files import Found
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.scanning import format_of
from silcorr.ingest.tables import inference
from silcorr.ingest.tables.mapping import prepared
from silcorr.ingest.tables.plan import TablePlan, make_plan
from silcorr.ingest.tables.reading import TABLE_FORMATS, read_table
from silcorr.ingest.tables.table import InputTable

Role = Literal["key", "metric", "feature", "condition", "items", "status", "none"]
"""Each but the last is an option of an ingest."""

_LISTS = ("key", "metric", "feature", "condition", "items")
_ANY_METRIC = "anything=0"


class Use(NamedTuple):
    """What a column or an expression is stored as."""

    role: Role
    name: str = ""
    """Where it is not the obvious one. A metric's may be ``NAME:UNIT``."""


@dataclass(frozen=True)
class ColumnRoles:
    """A table, and the uses that some options make of it. Where those leave a doubt, only the sure ones."""

    table: InputTable
    options: IngestOptions
    uses: list[tuple[str, Use]]
    """Each with its column or expression. There are none if the columns cannot be chosen one by one."""
    can_choose: bool

    @classmethod
    def of(cls, table: InputTable, options: IngestOptions) -> "ColumnRoles":
        """Options that are wrong are not refused here: reading the table says why."""
        with suppress(InputError, NotFoundError):
            rows, stated, is_long = prepared(table, options)
            if not is_long and len(rows.lines):
                return cls(table, options, list(_uses(rows, _sure_plan(rows, stated))), can_choose=True)
        return cls(table, options, [], can_choose=False)

    @classmethod
    def of_file(cls, path: Path, options: IngestOptions) -> "ColumnRoles | None":
        """None if the file is a tool's output or no table at all, of which reading it says more."""
        if (options.format or format_of(Found(path, named=True), options) or "table") in TABLE_FORMATS:
            with suppress(InputError):
                return cls.of(read_table(path, options)[1], options)
        return None

    def use(self, column: str) -> Use:
        """The first use of a whole column."""
        return next((use for source, use in self.uses if source == column), Use("none"))

    def samples(self, column: str, count: int = 3) -> list[str]:
        """The first few distinct cells."""
        return list(self.table.cells[column].head(1_000).dropna().astype("str").unique()[:count])

    def with_choices(self, choices: Mapping[str, Use]) -> IngestOptions:
        """The options that use some columns as chosen, and all else as before."""
        if not choices:
            return self.options
        uses = [(source, use) for source, use in self.uses if source not in choices] + list(choices.items())
        places = {column: place for place, column in enumerate(self.table.columns)}
        uses.sort(key=lambda each: places.get(each[0], len(places)))
        statuses = [source for source, use in uses if use.role == "status"]
        if statuses[1:]:
            raise InputError(f"Only one column can be the status, not both {statuses[0]!r} and {statuses[1]!r}.")
        stated = {
            role: [f"{use.name}={source}" if use.name else source for source, use in uses if use.role == role]
            for role in _LISTS
        }
        options = self.options.model_copy(update={**stated, "status": next(iter(statuses), None)})
        self._check_obeyed(options, choices)
        return options

    def _check_obeyed(self, options: IngestOptions, choices: Mapping[str, Use]) -> None:
        """What no option states is inferred, which may undo a choice."""
        after = self.of(self.table, options)
        for column, chosen in choices.items():
            if (role := after.use(column).role) not in (chosen.role, "none"):
                remedy = f", or state one in {flag('--status')}" if role == "status" else ""
                raise InputError(f"With no other {role}, {column!r} would be taken for one. Choose another{remedy}.")


def _sure_plan(table: InputTable, options: IngestOptions) -> TablePlan:
    """Where the keys or the metrics are not obvious, a stand-in for them lets the rest be found."""
    keys, metrics = {"workload": options.workload or "any"}, {"metric": options.metric or [_ANY_METRIC]}
    for stand_ins in ({}, keys, metrics):
        with suppress(NotObviousError):
            return make_plan(table, options.model_copy(update=stand_ins), is_long=False)
    return make_plan(table, options.model_copy(update=keys | metrics), is_long=False)


def _uses(table: InputTable, plan: TablePlan) -> Iterator[tuple[str, Use]]:
    def source_of(expression: Expression) -> str:
        return expression.text if expression.sql else expression.columns[0]

    described: dict[Role, Mapping[str, Expression]] = {
        "key": plan.keys,
        "feature": plan.features,
        "condition": plan.conditions,
    }
    for role, named in described.items():
        for name, source in zip(named, map(source_of, named.values()), strict=True):
            is_items = role == "feature" and name in plan.items
            yield source, Use("items" if is_items else role, "" if name == source else name)
    for metric in plan.metrics:
        source, name = source_of(metric.expression), ":".join(filter(None, (metric.name, metric.unit)))
        if f"{name}={source}" != _ANY_METRIC:
            is_obvious = source in table.cells and name == inference.metric_of(table, source)
            yield source, Use("metric", "" if is_obvious else name)
    if plan.status:
        yield source_of(plan.status), Use("status")
