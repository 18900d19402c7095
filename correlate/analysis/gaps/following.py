"""Sets known gaps against a new search, for `--since` and the worklist alike.

1. A known gap that the search has found again takes that gap's rule and figures.
2. The others are fitted together with the search's gaps, so each is judged by its size and never by not being found.
3. A found gap that no known one accounts for is new.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from silcorr.correlate.analysis.gaps.discovery import renamed
from silcorr.correlate.analysis.gaps.outlines import PlacedOutline
from silcorr.correlate.analysis.gaps.rules import Condition, Rule, overlap
from silcorr.correlate.analysis.gaps.sizes import CLEAR, Size, change, size_of
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.analysis.gaps.terms import FittedTerms, fit, is_apart
from silcorr.correlate.data.arrays import Mask

_SAME_WORKLOADS = 0.6  # overlap
_SAME_EVENT = 0.995  # the cosine between two counters
_NESTED = 0.8  # the share of the smaller regime that lies in the larger


@dataclass(frozen=True, eq=False)
class KnownGap:
    """A gap of earlier runs, laid on the new ones."""

    placed: PlacedOutline
    size: Size
    """What it is judged against: its size when it was opened, or when it was closed."""
    is_closed: bool = False


@dataclass(frozen=True)
class RemeasuredGap:
    """What the new runs show of a known gap."""

    rule: Rule | None = None
    size: Size | None = None
    """None if it cannot be measured."""
    is_found: bool = False
    """Whether the rule is one of the search's."""
    doubt: str | None = None
    """Why its status cannot be judged."""


def follow(found: Study, known: Sequence[KnownGap]) -> tuple[Study, dict[KnownGap, RemeasuredGap]]:
    """The study with the known gaps that are still there among its gaps, and what it shows of each known one."""
    measurable = [gap for gap in known if gap.placed.terms]
    again = _found_again(found, measurable)
    others = [gap for gap in measurable if gap not in again]
    base = _making_room(found, others, set(again.values()))
    joint = _adding(base, [gap for gap in others if not gap.is_closed])
    sizes = {gap: measured(joint, gap) for gap in others}
    there = [gap for gap in others if _is_there(gap, sizes[gap])]
    final = _adding(base, there)
    if there:
        final = _without_needless(final, [rule for rule in base.gaps if rule not in again.values()])
    seen = {gap: RemeasuredGap(doubt=gap.placed.lost) for gap in known}
    for gap, rule in again.items():
        size = size_of(final.fit, rule, final.fitted, final.groups)
        seen[gap] = RemeasuredGap(rule, size._replace(noise=min(size.noise, size.value / (CLEAR + 1))), is_found=True)
    for gap in others:
        is_fitted = gap in there and gap.placed.rule in final.fit.rules
        size = size_of(final.fit, gap.placed.rule, final.fitted, final.groups) if is_fitted else sizes[gap]
        seen[gap] = RemeasuredGap(gap.placed.rule, size)
    for gap, each in seen.items():
        is_closing = each.size and change(gap.size, each.size, gap.placed.outline.min_bias) == "closed"
        if is_closing and gap.placed.lost and not gap.is_closed:
            seen[gap] = RemeasuredGap(doubt=f"It seems mended, but {gap.placed.lost}")
    return final, seen


def measured(found: Study, gap: KnownGap) -> Size:
    """A gap's size beside a study's. If those could stand in for it, it is measured alone."""
    joint, rule = _adding(found, [gap]), gap.placed.rule
    if rule not in joint.fit.rules:
        joint = found.with_terms(gap.placed.terms, FittedTerms({}))
    return size_of(joint.fit, rule, joint.fitted, joint.groups)


def _is_there(gap: KnownGap, size: Size) -> bool:
    status = change(gap.size, size, gap.placed.outline.min_bias)
    return status == "opened" if gap.is_closed else status != "closed"


def _found_again(found: Study, known: Sequence[KnownGap]) -> dict[KnownGap, Rule]:
    """Each of the search's gaps goes to the known gap that is most like it."""
    likeness = [(_likeness(found, rule, gap, known), rule, gap) for rule in found.gaps for gap in known]
    again: dict[KnownGap, Rule] = {}
    for alike, rule, gap in sorted(likeness, key=lambda each: -each[0]):
        if alike and gap not in again and rule not in again.values():
            again[gap] = rule
    return again


def _likeness(found: Study, rule: Rule, gap: KnownGap, known: Sequence[KnownGap]) -> float:
    """Zero for another gap. An event is known by its counts, and a regime by its workloads."""
    sample, own = found.fitted, gap.placed.rule
    if rule == own or (rule.event and rule.event == own.event):
        return 2
    if rule.event and own.event:
        left, right = (sample.counts(event) / sample.totals() for event in (rule.event, own.event))
        return float(left @ right > _SAME_EVENT * np.linalg.norm(left) * np.linalg.norm(right))
    if not (rule.is_regime and own.is_regime):
        return 0
    inside = found.sample.inside(rule)
    held = [each for each in known if each.placed.rule.is_regime and _lies_in(each.placed.inside, inside)]
    if _is_list(rule) and len(held) > 1:  # a search puts names that err alike in one list
        return 0
    if (alike := overlap(inside, gap.placed.inside)) >= _SAME_WORKLOADS:
        return alike
    has_spread, has_shrunk = held == [gap] and not _is_list(rule), _lies_in(inside, gap.placed.inside)
    is_as_before = (found.fit.effect(rule, sample).sum() < 0) == gap.size.is_high and not gap.is_closed
    return alike * ((has_spread or has_shrunk) and is_as_before and not _is_there(gap, measured(found, gap)))


def _is_list(rule: Rule) -> bool:
    return len(rule.conditions) == 1 and rule.conditions[0].test in ("in", "not in", "has")


def _lies_in(part: Mask, whole: Mask) -> bool:
    return bool(whole[part].mean() >= _NESTED)


def _making_room(found: Study, others: Sequence[KnownGap], taken: set[Rule]) -> Study:
    """The study without the names and the counters that are known gaps of their own."""
    events = {gap.placed.rule.event for gap in others if gap.placed.rule.event and not gap.is_closed}
    terms = [term for term in found.fit.terms if term.event not in events]
    for rule in (rule for rule in found.fit.regimes if _is_list(rule) and rule not in taken):
        inside = found.sample.inside(rule)
        parts = [g.placed.inside for g in others if g.placed.rule.is_regime and _lies_in(g.placed.inside, inside)]
        if parts:
            rest = _unclaimed(found, rule, np.any(parts, axis=0))
            terms = renamed(terms, rule, rest) if rest else [term for term in terms if term.rule != rule]
    return found if terms == found.fit.terms else found.with_terms(terms, found.fit)


def _unclaimed(found: Study, rule: Rule, claimed: Mask) -> Rule | None:
    if not rule.listed:
        names = found.sample.features[feature := rule.features[0]][found.sample.inside(rule)].unique()
        rule = Rule((Condition(feature, "in", levels=tuple(names)),))
    free = [name for _, name in rule.listed if not _lies_in(found.sample.inside(rule.listing([name])), claimed)]
    return rule.listing(free) if free else None


def _adding(found: Study, gaps: Sequence[KnownGap]) -> Study:
    """The study with those of some known gaps that its pairs can tell from its own."""
    terms, sample = found.fit.terms, found.fitted
    for gap in gaps:
        own = [term for term in gap.placed.terms if not term.event or term.event not in {each.event for each in terms}]
        if own and own[0] == gap.placed.terms[0] and own[0] not in terms and is_apart(found.fitted, own[0], terms):
            terms = [*terms, *own]
    if terms == found.fit.terms:
        return found
    # Slopes settle first, so that other shapes take only what they leave.
    plain = [term for term in terms if term in found.fit.terms or term.kind == "slope" or term.event]
    joint = found.with_terms(terms, fit(sample, plain, found.fit))
    return replace(joint, doubts={r: why for r, why in found.doubts.items() if all(r != g.placed.rule for g in gaps)})


def _without_needless(found: Study, new: Sequence[Rule]) -> Study:
    """Drop the new gaps that the known ones account for."""
    sizes = {rule: size_of(found.fit, rule, found.fitted, found.groups) for rule in new}
    needless = [r for r, size in sizes.items() if size.value < max(found.options.min_bias / 2, CLEAR * size.noise)]
    return found.with_terms(found.fit.outside(*needless).terms, found.fit) if needless else found
