"""A sum of non-negative costs, one for each kind of work."""

import numpy as np

from silcorr.correlate.analysis.corrections.protocol import Coefficient, CorrectionModel, Inputs
from silcorr.correlate.analysis.corrections.regression import (
    design,
    least_mape,
    select_forward,
    sum_formula,
    weighted_sum,
)
from silcorr.correlate.analysis.corrections.terms import Term, plain_terms, products, telling_items
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.features import PREDICTED

_SELECTION_PAIRS = 3_000


class Additive:
    """A fixed cost, a cost for each unit of the prediction, and one for each work term, with the least MAPE.

    Where no work terms are declared, they are selected from the non-negative inputs and the products of sizes.
    """

    name = "additive"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        inputs.require(len(inputs.work) + 4)
        terms = [Term.of(), Term.of(PREDICTED), *map(Term.of, inputs.work)]
        if not inputs.work:
            rows = sample(len(inputs), _SELECTION_PAIRS, seed)
            terms = _selected(terms, inputs.take(rows), measured[rows])
        costs = least_mape(design(terms, inputs.frame), measured, non_negative=True)
        terms, costs = [term for term, cost in zip(terms, costs, strict=True) if cost], costs[costs > 0]
        return CorrectionModel(
            formula=sum_formula(terms, costs, inputs.frame),
            coefficients=[
                Coefficient(name=str(term) if term.columns else "fixed cost", value=cost)
                for term, cost in zip(terms, costs, strict=True)
            ],
            terms=terms,
        )

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return weighted_sum(model, inputs.frame)


def _selected(given: list[Term], inputs: Inputs, measured: Floats) -> list[Term]:
    terms = [*given, *plain_terms(inputs.frame), *products(inputs.frame)]
    terms += telling_items(inputs.frame, 1 - inputs.predicted / measured, 1 / measured)
    shares = design(terms, inputs.frame) / measured[:, None]
    shares[:, shares.min(axis=0) < 0] = 0
    return [terms[chosen] for chosen in select_forward(shares, np.ones(len(shares)), len(given), non_negative=True)]
