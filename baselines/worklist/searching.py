"""A search of two runs, and what it shows of the gaps of a worklist."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from duckdb import DuckDBPyConnection

from silcorr.baselines.snapshots import KeySet
from silcorr.baselines.store import keep_key_set, load_key_sets
from silcorr.baselines.worklist.reconciling import ListedGap, Sighting
from silcorr.baselines.worklist.results import GapAdvice, GapFigures, WorklistScope
from silcorr.baselines.worklist.visits import Visit
from silcorr.correlate.analysis.accuracy import percent_errors
from silcorr.correlate.analysis.gaps.fixes import fix_of
from silcorr.correlate.analysis.gaps.following import KnownGap, RemeasuredGap, follow
from silcorr.correlate.analysis.gaps.outlines import EarlierPairs, Outline, OutlinedStudy, draw
from silcorr.correlate.analysis.gaps.ranking import examples
from silcorr.correlate.analysis.gaps.results import GapOptions
from silcorr.correlate.analysis.gaps.rules import Rule
from silcorr.correlate.analysis.gaps.sizes import size_of
from silcorr.correlate.analysis.gaps.study import Study, diagnose
from silcorr.correlate.data.arrays import Mask
from silcorr.correlate.matching.alignment import align
from silcorr.correlate.matching.selection import Selected


@dataclass(frozen=True)
class RunSearch:
    """A search of one pair of runs, ready to be set against a worklist."""

    selected: Selected
    """The runs whose pairs were searched."""
    found: Study
    scope: WorklistScope
    visit: Visit
    options: GapOptions
    too_few: bool

    @classmethod
    def of(cls, selected: Selected, scope: WorklistScope, visit: Visit, options: GapOptions) -> "RunSearch":
        """Search the selected runs. This is the slow part, so it needs no transaction."""
        found = diagnose(selected, options, scope.metric)
        searched = selected.members if selected.members and found.pairs is not found.totals.pairs else selected
        return cls(searched, found, scope, visit, options, not found.is_searched)

    @cached_property
    def _keys(self) -> KeySet:
        model = self.found.pairs.model
        return KeySet.of(model.run, model.rows, align(self.selected.runs, self.selected.matching).names)

    def keep(self, connection: DuckDBPyConnection) -> None:
        """Store the keys that new outlines refer to."""
        keep_key_set(connection, self._keys)

    def sightings(self, connection: DuckDBPyConnection, listed: Sequence[ListedGap]) -> list[Sighting]:
        """Those of the listed gaps, and then the new ones, best first."""
        matching = self.selected.matching
        key_sets = load_key_sets(connection, {gap.outline.key_set for gap in listed})
        places = {
            digest: EarlierPairs.of(keys.as_run(), np.arange(len(keys.keys)), self.found.pairs, matching)
            for digest, keys in key_sets.items()
        }
        outlined = OutlinedStudy(self.found, matching)
        known = [
            KnownGap(outlined.lay(gap.outline, places[gap.outline.key_set]), gap.mark, gap.status == "closed")
            for gap in listed
        ]
        now, seen = follow(outlined.study(), known)
        worth = {rule: each.recoverable for rule, each in now.ranked().items()}
        found = []
        for gap, each in zip(listed, known, strict=True):
            outline, rule = gap.outline, seen[each].rule
            if rule and seen[each].is_found and not each.placed.lost:
                outline = self._drawn(now, rule).model_copy(update={"min_bias": outline.min_bias})
            inside = now.sample.inside(rule) if rule else each.placed.inside
            found.append(self._sighting(now, gap, outline, inside, seen[each], worth))
        for rule in (rule for rule in worth if all(each.rule != rule for each in seen.values())):
            new = RemeasuredGap(rule, size_of(now.fit, rule, now.fitted, now.groups))
            found.append(self._sighting(now, None, self._drawn(now, rule), now.sample.inside(rule), new, worth))
        return found

    def _drawn(self, now: Study, rule: Rule) -> Outline:
        return draw(now, rule).model_copy(update={"key_set": self._keys.digest})

    def _sighting(
        self,
        now: Study,
        known: ListedGap | None,
        outline: Outline,
        inside: Mask,
        seen: RemeasuredGap,
        worth: dict[Rule, float],
    ) -> Sighting:
        figures = GapFigures(pairs=inside.sum(), predicted=self.visit.predicted.name, measured=self.visit.measured.name)
        if not (seen.rule and seen.size):
            return Sighting(known, outline, figures, doubt=seen.doubt)
        errors = percent_errors(now.pairs.predicted[inside], now.pairs.measured[inside])
        own = {
            "size": seen.size.value,
            "too_high": seen.size.is_high,
            "recoverable": worth.get(seen.rule, 0.0),
            "bias": float(errors.mean()),
            "mape": float(np.abs(errors).mean()),
        }
        advice = None
        if seen.rule in worth:
            fix = fix_of(now, seen.rule, worth[seen.rule])
            advice = GapAdvice(unit=now.pairs.unit, fix=fix, examples=examples(now, seen.rule))
        return Sighting(known, outline, figures.model_copy(update=own), seen.size, advice=advice)
