"""Follows the rules of a trace on a worklist of their own. The trace measures them, and the worklist judges."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from silcorr.baselines.worklist import store
from silcorr.baselines.worklist.reconciling import ListedGap, Sighting
from silcorr.baselines.worklist.results import GapAdvice, GapFigures, UpdatedWorklist, WorklistScope
from silcorr.baselines.worklist.updating import record_search
from silcorr.baselines.worklist.visits import Visit
from silcorr.correlate.analysis.gaps.outlines import Outline
from silcorr.correlate.analysis.gaps.results import Fix, GapOptions
from silcorr.correlate.analysis.gaps.sizes import Size, change
from silcorr.correlate.data.errors import listed
from silcorr.correlate.store.database import Database


@dataclass(frozen=True)
class TracedRule:
    """One rule, as two traces show it."""

    rule: str
    definition: str
    """What the rule can be made from again. It is also its identity."""
    per_event: float
    workloads: list[str]
    """Those in which it occurs."""
    size: float
    """The percentage of those workloads' cycles that its fix moves."""
    recoverable: float
    noise: float = 0
    """The standard error of `size`."""


def known_rules(database: Database, scope: WorklistScope) -> list[str]:
    """The definitions of the rules on the worklist of some traces."""
    if not database.path.exists():
        return []
    with database.reading() as connection:
        known = store.among(store.worklists(connection), scope)
        return [each.definition or "" for each in store.outlines(connection, known.id).values()] if known else []


def follow_rules(database: Database, scope: WorklistScope, visit: Visit, rules: list[TracedRule]) -> UpdatedWorklist:
    """Update the worklist of some traces, or start it. Traces have no date, so the last to come are the newest."""
    with database.writing() as connection:
        return record_search(connection, _TraceSearch(scope, visit, rules), newest=True)


@dataclass(frozen=True)
class _TraceSearch:
    scope: WorklistScope
    visit: Visit
    rules: list[TracedRule]
    """The known rules that could be measured and any new ones, fitted together."""
    options: GapOptions = field(default_factory=GapOptions)
    too_few: bool = False

    def keep(self, connection: DuckDBPyConnection) -> None:
        """Its outlines refer to nothing."""

    def sightings(self, connection: DuckDBPyConnection, known: Sequence[ListedGap], /) -> list[Sighting]:
        rules = {rule.definition: rule for rule in self.rules}
        found = [self._sighting(gap, rules.pop(gap.outline.definition or "", None)) for gap in known]
        return found + [self._sighting(None, rule) for rule in rules.values()]

    def _sighting(self, known: ListedGap | None, rule: TracedRule | None) -> Sighting:
        figures = GapFigures(pairs=0, predicted=self.visit.predicted.name, measured=self.visit.measured.name)
        if rule is None:
            assert known
            return Sighting(known, known.outline, figures, doubt="It cannot be measured in these traces.")
        size, earlier = Size(rule.size, rule.noise, rule.per_event < 0), known.outline.workloads if known else []
        lost = sorted(set(earlier) - set(rule.workloads))
        if known and lost and change(known.mark, size, known.outline.min_bias) == "closed":
            return Sighting(known, known.outline, figures, doubt=f"It seems mended, but it lacks {listed(lost)}.")
        workloads = sorted({*earlier, *rule.workloads})
        outline = Outline(
            kind="instruction",
            rule=rule.rule,
            count=len(workloads),
            min_bias=self.options.min_bias,
            definition=rule.definition,
            workloads=workloads,
        )
        own = {
            "pairs": len(rule.workloads),
            "size": size.value,
            "too_high": size.is_high,
            "recoverable": rule.recoverable,
        }
        fix = Fix(slope=None, powers={}, fixed_cost=None, sawteeth=[], per_item=rule.per_event)
        return Sighting(
            known, outline, figures.model_copy(update=own), size, advice=GapAdvice(unit="cycles", fix=fix, examples=[])
        )
