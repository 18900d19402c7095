"""How much the gaps explain: the error with every fix applied, in families that neither chose nor fitted them."""

import numpy as np

from silcorr.correlate.analysis.accuracy import Accuracy, accuracy
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.analysis.gaps.terms import FittedTerms, settle
from silcorr.correlate.analysis.splits import folds_in_turn

_FITTED_PAIRS = 4_000  # in each fold


def validate(found: Study) -> tuple[Accuracy, Accuracy]:
    """The accuracy of the same held-out pairs as they are, and with every fix applied.

    The events are chosen afresh without each fold. Rules are too costly for that, so where there are some, only the
    half of the pairs that did not propose them is scored.
    """
    sample, gaps = found.fitted, found.fit.within(found.gaps)
    if not gaps.terms:
        as_it_is = accuracy(found.totals.pairs.predicted, found.totals.pairs.measured)
        return as_it_is, as_it_is
    is_shaped = any(
        term.rule.conditions or term.rule.unless or term.kind in ("trend", "sawtooth") for term in gaps.terms
    )
    scored = found.regimes.held_out if is_shaped else np.arange(len(sample))
    units = found.groups if any(map(found.names_families, gaps.regimes)) else found.families.ids
    leads = {term.event for term in found.fit.outside(*found.gaps).terms}
    regimes, mended = (
        gaps.outside(*(rule for rule in gaps.rules if rule.event and not rule.conditions)),
        sample.predicted.copy(),
    )
    for is_held_out in folds_in_turn(units):
        start = regimes
        if found.finder and gaps.of_events().terms:
            start = FittedTerms(found.finder.found_in(~is_held_out).coefficients | regimes.coefficients)
        rows = np.flatnonzero(~is_held_out)
        rows = rows[:: 1 + len(rows) // _FITTED_PAIRS]
        training = sample.take(rows)
        terms = [term for term in start.terms if training.column(term).any()]
        fitted = settle(training, terms, found.families.ids[rows], start)[0]
        fixes = fitted.outside(*(term.rule for term in terms if term.event in leads))
        mended[is_held_out] = fixes.mended(sample.take(np.flatnonzero(is_held_out)))
    part = sample.take(scored)
    raw, fixed = (found.totals.mended(found.rows[scored], part, each) for each in (part.predicted, mended[scored]))
    return accuracy(*raw), accuracy(*fixed)
