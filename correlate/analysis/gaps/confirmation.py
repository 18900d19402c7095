"""Tests proposed gaps on pairs that had no part in proposing them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Rule
from silcorr.correlate.analysis.gaps.terms import ErrorTerm, FittedTerms, PairSample, fit, loss
from silcorr.correlate.data.arrays import Floats, Indices

_SHAPE_EVIDENCE = 3.84  # the 5% point of chi-square with one degree of freedom
_HEAVIEST = 0.75
"""In a test of signs, no pair weighs more than this quantile of the errors that are expected."""


def halves(groups: Indices, seed: int) -> tuple[Indices, Indices]:
    """Two halves, each in random order, that split no group. Groups are numbered in the order of their keys.

    Of each two neighbouring groups, one goes to each half, so that both halves cover every regime.
    """
    random = np.random.default_rng(seed)
    is_first = (random.integers(2, size=groups.max() // 2 + 1)[groups // 2] + groups) % 2 == 0
    return random.permutation(np.flatnonzero(is_first)), random.permutation(np.flatnonzero(~is_first))


def adjusted_p_values(
    proposed: FittedTerms, rules: list[Rule], sample: PairSample, groups: Callable[[Rule], Indices]
) -> dict[Rule, float]:
    """For each of the proposed `rules`, the lowest false discovery rate at which the sample confirms it.

    `groups` gives the pairs that count as one in the test of a rule.
    """
    from statsmodels.stats.multitest import multipletests

    found = {
        rule: _common_p_value(proposed, sample, groups)
        if rule == EVERYWHERE
        else _regime_p_value(proposed, rule, sample, groups(rule))
        for rule in rules
    }
    # Regimes overlap, and Benjamini and Yekutieli's adjustment holds whatever the dependence.
    adjusted = multipletests(list(found.values()), method="fdr_by")[1].tolist() if found else []
    return dict(zip(found, adjusted, strict=True))


def supported_terms(confirmed: FittedTerms, sample: PairSample) -> list[ErrorTerm]:
    """The terms, without any part of a regime's shape that the sample does as well without."""
    kept = fit(sample, confirmed.terms, confirmed)
    for term in reversed(confirmed.terms):
        others = [other for other in kept.terms if other != term]
        if any(other.rule == term.rule for other in others):
            without = fit(sample, others, kept)
            ratio = loss(without.residuals(sample)) / loss(kept.residuals(sample))
            likelihood_ratio = 2 * sample.weight * len(sample) * np.log(ratio)
            kept = without if likelihood_ratio < _SHAPE_EVIDENCE else kept
    return kept.terms


def family_rules(proposed: FittedTerms, groups: Callable[[Rule], Indices]) -> list[Rule]:
    """The regimes that name families, and so are not tested by families as a common error is."""
    return [rule for rule in proposed.regimes if not np.array_equal(groups(rule), groups(EVERYWHERE))]


def _regime_p_value(proposed: FittedTerms, rule: Rule, sample: PairSample, groups: Indices) -> float:
    """A one-sided score test: do the errors that the other regimes leave follow this one's proposed shape?

    The others are fitted again here, so that a false one cannot leave a pattern for a regime to match.
    """
    from scipy import stats

    others = proposed.outside(rule)
    residuals = fit(sample, others.terms, others).residuals(sample).round(6)
    expected, scores = proposed.effect(rule, sample), stats.norm.ppf(stats.rankdata(residuals) / (len(sample) + 1))
    return _score_test(expected - expected.mean(), scores - scores.mean(), groups)


def _common_p_value(proposed: FittedTerms, sample: PairSample, groups: Callable[[Rule], Indices]) -> float:
    """A test of signs, which skewed noise does not fool. The regimes are not fitted again, or they would soak it up.

    What was fitted to named families is left in their errors. It is their distance from the common error, so without
    it each would vote for that, whatever its own error. A shape such as a fixed cost may still show beside it.
    """
    named, families = family_rules(proposed, groups), groups(EVERYWHERE)
    signs = np.sign(proposed.outside(EVERYWHERE, *named).residuals(sample).round(6))
    expected = proposed.effect(EVERYWHERE, sample)
    # A sign says no more where the error should be huge, so a few such families must not carry the test.
    most = np.quantile(np.abs(expected[expected != 0]), _HEAVIEST) if expected.any() else 0
    by_signs = _score_test(expected.clip(-most, most), signs, families)
    if not named or proposed.within([EVERYWHERE]).terms == [ErrorTerm(EVERYWHERE)]:
        return by_signs
    return min(2 * by_signs, 2 * _regime_p_value(proposed, EVERYWHERE, sample, families), 1)


def _score_test(expected: Floats, scores: Floats, groups: Indices) -> float:
    """The p-value under the largest of three variances: for plain noise, shared noise and uneven noise."""
    from scipy import stats

    if expected @ expected < 1e-18 or not scores.any():
        return 1.0
    groups = pd.factorize(groups)[0]
    size, total = expected @ expected, expected @ scores
    plain = size * (scores**2).mean()
    shared = (np.bincount(groups, expected) ** 2).sum() * (
        (np.bincount(groups, scores) / np.bincount(groups)) ** 2
    ).mean()
    shares = np.bincount(groups, expected**2) / size
    uneven = (((np.bincount(groups, expected * scores) - total * shares) / np.maximum(1 - shares, 1e-9)) ** 2).sum()
    return float(stats.norm.sf(total / np.sqrt(max(plain, shared, uneven))))
