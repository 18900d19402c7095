"""Finds the rules, checks them on held-out workloads, and ranks them by the error that each would recover."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.analysis.families import find_families
from silcorr.correlate.analysis.splits import folds_in_turn
from silcorr.correlate.analysis.traces.candidates import RuleCandidates, RuleTerm, candidates_of
from silcorr.correlate.analysis.traces.fitting import FittedRules, fit_terms
from silcorr.correlate.analysis.traces.opcodes import scattered, split_classes
from silcorr.correlate.analysis.traces.profile import Profile
from silcorr.correlate.analysis.traces.results import InstructionGap, MovedBubble
from silcorr.correlate.analysis.traces.rules import InstructionRule
from silcorr.correlate.analysis.traces.search import MIN_EVENTS, Search
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.progress import track

_CONFIRMING = 0.25
"""A held-out workload confirms a rule if at most this share of the rule's cycles is left at its instructions."""
_HOTTEST = 8
"""Workloads whose so many hottest instructions are the same are one program, whatever they are called."""


@dataclass(frozen=True)
class FoundRules:
    """The rules of a profile."""

    profile: Profile
    fitted: FittedRules
    alike: dict[RuleTerm, list[RuleTerm]]
    held_out: list[tuple[np.ndarray, Floats, Floats]]
    """For each fold: its rows, and what the other folds' rules add to them and leave at them."""

    def by_workload(self, cycles: Floats) -> Floats:
        """The sums of cycles that are given for one instruction of each row."""
        return np.asarray(np.bincount(self.profile.rows["workload"], self.profile.events * cycles), dtype=float)

    def added_unseen(self) -> Floats | None:
        """What the rules that were found without each workload add to it."""
        folds = [is_held * added for is_held, added, _ in self.held_out]
        return self.by_workload(np.sum(folds, axis=0)) if folds else None


def explain(profile: Profile, names: Sequence[str]) -> FoundRules:
    """Search all workloads, and then search afresh without each fold of them."""
    candidates = candidates_of(profile)
    fitted, alike = _find(profile, candidates, np.ones(len(profile.rows), dtype=bool))
    folds = folds_in_turn(_families(profile, names)[profile.rows["workload"]])
    held_out = []
    for is_held in track(folds if len(folds) > 1 else [], "Checking the rules"):
        own = _find(profile, candidates, ~is_held)[0]
        held_out.append((is_held, own.added(), own.residuals(profile)))
    return FoundRules(profile, fitted, alike, held_out)


def _find(
    profile: Profile, candidates: RuleCandidates, is_used: np.ndarray
) -> tuple[FittedRules, dict[RuleTerm, list[RuleTerm]]]:
    has_rows = is_used[candidates.rows].any() and profile.missing[is_used].any()
    terms = Search(profile, candidates, is_used).terms() if has_rows else {}
    fitted = fit_terms(profile, list(terms), is_used)
    slight = fitted.slight(profile, is_used)
    kept = [term for term in split_classes(profile, fitted, is_used) if term not in slight]
    if (finer := [*kept, *scattered(profile, fitted, is_used)]) != fitted.terms:
        fitted = fit_terms(profile, list(dict.fromkeys(finer)), is_used)
    return fitted, terms


def _families(profile: Profile, names: Sequence[str]) -> Indices:
    """Workloads are of one family by their names, or by their code."""
    families = find_families(text_columns.canonical_frame(pd.DataFrame({"workload": names}))).ids.copy()
    rows = profile.rows[["workload", "events"]].assign(pc=profile.at("node", "pc"), opcode=profile.at("node", "opcode"))
    sites = rows.groupby(["workload", "pc", "opcode"]).sum().sort_values("events", ascending=False, kind="stable")
    first_with: dict[frozenset[object], int] = {}
    for workload, own in sites.groupby("workload"):
        twin = first_with.setdefault(frozenset(own.index[:_HOTTEST].droplevel("workload")), workload)
        families[families == families[workload]] = families[twin]
    return np.asarray(pd.factorize(families)[0])


def ranked_gaps(found: FoundRules, names: Sequence[str], predicted: Floats, measured: Floats) -> list[InstructionGap]:
    """Each next gap is the one whose mending lowers the MAPE most."""
    fitted, gaps = found.fitted, []
    left = {place: found.by_workload(fitted.columns[:, place]) * fitted.per_event[place] for place in fitted.rules}
    while left:
        errors = {place: mape(predicted + added, measured) for place, added in left.items()}
        place = min(errors, key=errors.__getitem__)
        gaps.append(_gap(found, place, names, mape(predicted, measured) - errors[place]))
        predicted = predicted + left.pop(place)
    return gaps


def recalled(
    found: FoundRules, gaps: Sequence[InstructionGap], rules: Sequence[InstructionRule], names: Sequence[str]
) -> tuple[list[InstructionGap], list[InstructionGap]]:
    """The gaps, worded as earlier rules if they pick out the same instructions, and the other rules measured again.

    A gap that contains such a rule, or lies within it, counts towards it: a rule is not mended by being renamed.
    """
    profile, fitted = found.profile, found.fitted
    gaps, others = list(gaps), []
    for rule in rules:
        column = RuleTerm(rule).column(profile)
        same = [n for n, gap in enumerate(gaps) if np.array_equal(RuleTerm(gap.definition).column(profile), column)]
        if same and gaps[same[0]].definition not in rules:
            gaps[same[0]] = gaps[same[0]].model_copy(update={"rule": str(rule), "definition": rule})
        elif rule not in [gap.definition for gap in gaps] and profile.events @ (column != 0) >= MIN_EVENTS:
            shared = (fitted.columns != 0).T @ (column != 0).astype(float)
            is_nested = shared == np.minimum(np.count_nonzero(fitted.columns, axis=0), np.count_nonzero(column))
            kept = [n for n, term in enumerate(fitted.terms) if term.shift or not is_nested[n]]
            left = profile.missing - fitted.columns[:, kept] @ fitted.per_event[kept]
            per_event = (profile.events * column) @ left / (profile.events @ column**2)
            alone = FittedRules(
                [RuleTerm(rule), *(fitted.terms[n] for n in kept)],
                np.append(per_event, fitted.per_event[kept]),
                np.column_stack([column, fitted.columns[:, kept]]),
            )
            others.append(_gap(replace(found, fitted=alone), 0, names, recoverable=0))
    return gaps, others


def _gap(found: FoundRules, place: int, names: Sequence[str], recoverable: float) -> InstructionGap:
    profile, fitted = found.profile, found.fitted
    term, column, per_event = fitted.terms[place], fitted.columns[:, place], round(float(fitted.per_event[place]), 6)
    events = found.by_workload(column)
    low, high = _spread(profile, column, fitted.columns @ fitted.per_event - column * per_event)
    confirmed = np.zeros(len(names), dtype=bool)
    for is_held, _, left in found.held_out:
        is_close = np.abs(found.by_workload(left * (column != 0))) <= _CONFIRMING * np.abs(per_event * events)
        confirmed |= is_close & (found.by_workload(column * is_held) != 0)
    residuals = fitted.residuals(profile)
    scatter = np.bincount(profile.at("node", "site"), profile.events * column * residuals) ** 2
    varies = (high - low) * np.abs(column).max() >= 1
    return InstructionGap(
        rule=str(term.rule),
        description=_sentence(term.rule, per_event, round(events.sum()), (low, high) if varies else None),
        definition=term.rule,
        per_event=per_event,
        events=round(events.sum()),
        recoverable=recoverable,
        standard_error=float(np.sqrt(scatter.sum()) / (profile.events @ column**2)),
        low=low,
        high=high,
        varies=varies,
        sites=len(np.unique(profile.at("node", "site")[column != 0])),
        workloads=[name for name, count in zip(names, events, strict=True) if count],
        confirmed_on=int(confirmed.sum()),
        alike=[str(each.rule) for each in found.alike.get(term, [])[:3]],
    )


def _spread(profile: Profile, column: Floats, others: Floats) -> tuple[float, float]:
    """The 5th and 95th percentiles of the cycles that one event lacks, once the other terms are mended."""
    values = profile.values[column[profile.values["row"]] != 0]
    row = values["row"].to_numpy()
    each = (values["missing"].to_numpy() - others[row]) / column[row]
    low, high = np.quantile(each, [0.05, 0.95], weights=values["events"].to_numpy(), method="inverted_cdf")
    return round(float(low), 3) + 0.0, round(float(high), 3) + 0.0


def _cycles(amount: float) -> str:
    text = f"{abs(amount):,.0f}" if abs(amount) >= 100 else f"{abs(amount):.3g}"
    return "1 cycle is" if text == "1" else f"{text} cycles are"


def _sentence(rule: InstructionRule, per_event: float, events: int, spread: tuple[float, float] | None) -> str:
    fault = f"{_cycles(per_event)} {'missing' if per_event >= 0 else 'charged in excess'}{' on average' * bool(spread)}"
    where = (
        f"for each of {events:,} {rule.per} of {rule.subject()}"
        if rule.per
        else f"at each of {events:,} {rule.subject()}"
    )
    ends = sorted(end if per_event >= 0 else 0.0 - end for end in spread or ())
    return f"{fault} {where}." + (f" It varies from {ends[0]:.3g} to {ends[1]:.3g}." if ends else "")


def moved_bubbles(fitted: FittedRules) -> list[MovedBubble]:
    """The cycles that only change places."""
    moved = []
    for term, amount in zip(fitted.terms, fitted.per_event, strict=True):
        if term.shift:
            here, there = ("reference", "model") if amount > 0 else ("model", "reference")
            neighbour = "next" if term.shift < 0 else "previous"
            text = (
                f"{_cycles(amount)} charged to {term.rule.subject()} by the {here}, "
                f"and to the {neighbour} instruction by the {there}."
            )
            moved.append(MovedBubble(rule=str(term.rule), description=text))
    return moved
