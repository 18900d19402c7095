"""What is kept of a gap so that it can be measured on other runs: its workloads and the shape of its error."""

import base64
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.results import GapKind
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Condition, Counted, Rule
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.analysis.gaps.terms import ErrorTerm, TermKind
from silcorr.correlate.analysis.periods import Form
from silcorr.correlate.data.arrays import Indices, Mask
from silcorr.correlate.data.errors import IncomparableError, SilcorrError
from silcorr.correlate.data.expressions import ALL_WORKLOADS
from silcorr.correlate.data.items import Trait
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.filtering import meeting
from silcorr.correlate.matching.pairing import Pairs

_FEWEST_PAIRS = 3
_RETIRED = 0.1
"""This share of a gap's workloads may leave both runs without others taking their place."""


class OutlineTerm(Record):
    """One part of the shape of a gap's error."""

    kind: TermKind
    feature: str = ""
    period: float = 0
    form: Form = "padding"
    traits: list[tuple[int, str]] = []
    """For a cost for each item: which of the feature's items count."""


class Outline(Record):
    """A gap's workloads, among those of the runs in which it was found."""

    kind: GapKind
    rule: str
    title: str | None = None
    """A few words for a gap whose rule only says where it occurs."""
    key_set: str = ""
    """The digest of all those runs' pairs."""
    members: str = ""
    """A bit for each of them, in Base64."""
    count: int
    terms: list[OutlineTerm] = []
    """For a cost or a count, its own counter comes first."""
    min_bias: float
    """The threshold that it was found with. It stays, so that a later threshold closes nothing."""
    definition: str | None = None
    """For a gap of a trace, which has no terms: what the trace makes its rule from."""
    workloads: list[str] = []
    """For a gap of a trace, in the place of `members`."""

    def holds(self, pairs: int) -> Mask:
        """Which of the so many pairs of its `key_set` are its members."""
        return np.unpackbits(np.frombuffer(base64.b64decode(self.members), dtype=np.uint8))[:pairs] > 0


@dataclass(frozen=True)
class PlacedOutline:
    """An outline laid on other pairs."""

    outline: Outline
    inside: Mask
    terms: list[ErrorTerm]
    """Empty if it cannot be measured there. Those of a regime read a feature that `OutlinedStudy` adds."""
    lost: str | None
    """What is missing of its workloads or counters, if anything is. It cannot be closed without them."""

    @property
    def rule(self) -> Rule:
        """What its terms go by."""
        return self.terms[0].rule


def kind_of(rule: Rule) -> GapKind:
    """What sort of thing the model has wrong."""
    if rule.event:
        return rule.event.fault
    return "item" if any(condition.test == "has" for condition in rule.conditions) else "regime"


def title_of(found: Study, rule: Rule) -> str | None:
    """For the gap of an event."""
    if not rule.event:
        return None
    where = f" where {Rule(rule.conditions)}" if rule.conditions else ""
    return f"{'wait in' if rule in found.costs.waits else f'{rule.event.fault} of'} {rule.event.counter}{where}"


def draw(found: Study, rule: Rule) -> Outline:
    """The outline of one of a study's gaps."""
    inside, terms = found.sample.inside(rule), []
    for term in sorted(found.fit.within([rule]).terms, key=lambda term: term.event != rule.event):
        if term.kind == "each":
            terms.append(OutlineTerm(kind="each", feature=rule.features[0], traits=[trait for _, trait in rule.listed]))
        else:
            terms.append(OutlineTerm(kind=term.kind, feature=term.feature, period=term.period, form=term.form))
    return Outline(
        kind=kind_of(rule),
        rule=str(rule),
        title=title_of(found, rule),
        members=base64.b64encode(np.packbits(inside).tobytes()).decode(),
        count=inside.sum(),
        terms=terms,
        min_bias=found.options.min_bias,
    )


@dataclass(frozen=True)
class EarlierPairs:
    """Where some earlier pairs are in a study."""

    positions: Indices
    """For each of the study's pairs, its place among the earlier ones, or -1."""
    is_run: Mask
    """For each earlier pair, whether either of the study's runs has the workload."""

    @classmethod
    def of(cls, earlier: Run, rows: Indices, pairs: Pairs, matching: Matching) -> "EarlierPairs":
        """The earlier pairs are these `rows` of a run."""
        try:
            alignment = align([pairs.model.run, pairs.reference.run, earlier], matching)
        except IncomparableError:  # the keys have other names now
            return cls(np.full(len(pairs), -1), np.zeros(len(rows), dtype=bool))
        by_id, ids = np.full(alignment.count, -1), alignment.ids[2][rows]
        by_id[ids] = np.arange(len(rows))
        return cls(by_id[alignment.ids[0][pairs.model.rows]], np.isin(ids, np.concatenate(alignment.ids[:2])))


class OutlinedStudy:
    """A study on which earlier gaps are laid."""

    def __init__(self, found: Study, matching: Matching) -> None:
        self._found, self._matching = found, matching
        self._marks: dict[str, Mask] = {}

    def study(self) -> Study:
        """The study, with a feature that marks each regime that has been laid."""
        sample = self._found.sample
        features = pd.concat([sample.features, pd.DataFrame(self._marks, index=sample.features.index)], axis=1)
        return replace(self._found, sample=replace(sample, features=features))

    def lay(self, outline: Outline, where: EarlierPairs) -> PlacedOutline:
        """Workloads that the outline knew stay in or out, whatever their features are now. Its rule sorts the rest."""
        found, is_new = self._found, where.positions < 0
        members = outline.holds(len(where.is_run))
        inside, is_usable = members[where.positions] & ~is_new, found.sample.is_positive()
        if outline.kind != "cost" and is_new.any():
            inside = np.where(is_new, self._meeting(outline.rule), inside)
        inside |= outline.rule in (
            ALL_WORKLOADS,
            *(str(Rule(event=Counted(t.feature, "count"))) for t in outline.terms),
        )
        terms = self._counted(outline, inside) if outline.kind in ("cost", "count") else self._shaped(outline, inside)
        if not terms:
            return PlacedOutline(outline, inside, [], f"These runs have no usable count of {outline.terms[0].feature}.")
        for event in (term.event for term in terms if term.event):
            is_usable[found.rows[found.counters.unknown[event]]] = False
        if outline.kind == "cost":  # a count that has fallen to zero is lost too
            inside = found.sample.inside(terms[0].rule)
            is_usable[found.rows[~inside[found.rows]]] = False
        is_measured = np.isin(np.arange(len(members)), where.positions[is_usable])
        failed, retired = (members & where.is_run & ~is_measured).sum(), (members & ~where.is_run).sum()
        count, lost = int(inside[found.rows].sum()), None
        if count < min(_FEWEST_PAIRS, outline.count):
            return PlacedOutline(
                outline,
                inside,
                [],
                f"{f'Only {count}' if count else 'None'} of its workloads can be measured in these runs.",
            )
        if failed or retired > max(_RETIRED * outline.count, 2 * (inside & is_new & is_usable).sum()):
            lost = f"{failed + retired:,} of its {outline.count:,} workloads are failed, zero or missing in these runs."
        return PlacedOutline(outline, inside, terms, lost)

    def _meeting(self, rule: str) -> Mask:
        pairs, derived = self._found.pairs, self._found.options.features.derived
        try:
            held = meeting([pairs.model.run, pairs.reference.run], rule, self._matching, derived, pairs.metric)
        except SilcorrError:  # these runs lack a feature that the rule tests
            return np.zeros(len(pairs), dtype=bool)
        return np.asarray(held[0][pairs.model.rows])

    def _mark(self, inside: Mask) -> Condition:
        self._marks[name := f"\0{len(self._marks)}"] = inside
        return Condition(name, ">")

    def _counted(self, outline: Outline, inside: Mask) -> list[ErrorTerm]:
        known = {(key.counter.casefold(), str(key.fault)): key for key in self._found.counters.columns}
        keys = [known.get((term.feature.casefold(), term.kind)) for term in outline.terms]
        rule = Rule(() if outline.kind == "cost" or inside.all() else (self._mark(inside),), event=keys[0])
        terms = [ErrorTerm(rule, key.fault, key.counter) for key in keys if key]
        return terms if len(terms) == len(keys) else []

    def _shaped(self, outline: Outline, inside: Mask) -> list[ErrorTerm]:
        features, rule = self._found.sample.features, EVERYWHERE
        if outline.rule != ALL_WORKLOADS:
            counted = [term for term in outline.terms if term.kind == "each" and term.feature in features]
            items = [Condition(t.feature, "has", levels=tuple(Trait(*trait) for trait in t.traits)) for t in counted]
            rule = Rule((*items, self._mark(inside)))
        terms = [ErrorTerm(rule)]  # whatever the shape was, the error may come back as a ratio
        for term in outline.terms:
            if term.kind in ("fixed", "each") and not self._found.sample.is_speed:
                terms.append(ErrorTerm(rule, term.kind if term.feature in features else "fixed"))
            elif term.feature in features and features[term.feature].dtype == float:
                terms.append(ErrorTerm(rule, term.kind, term.feature, term.period, term.form))
        return terms
