"""Methods that read nothing but the prediction."""

import numpy as np

from silcorr.correlate.analysis.corrections.protocol import Coefficient, CorrectionModel, Inputs, UnsuitableError
from silcorr.correlate.analysis.corrections.regression import design, least_mape, sum_formula, weighted_sum
from silcorr.correlate.analysis.corrections.terms import Term
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.features import PREDICTED


class Unchanged:
    """The raw prediction: what every other method has to beat."""

    name = "none"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        return CorrectionModel(formula=PREDICTED)

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return inputs.predicted


class Scale:
    """The one factor that minimises MAPE."""

    name = "scale"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        return scale_model(best_scale(inputs.predicted, measured))

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return inputs.predicted * model.coefficients[0].value


class Affine:
    """A fixed cost and a slope that minimise MAPE."""

    name = "affine"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        inputs.require(4)
        if np.ptp(inputs.predicted) == 0:
            raise UnsuitableError("all predictions are equal, so a fixed cost cannot be told from a slope")
        terms = [Term.of(), Term.of(PREDICTED)]
        weights = least_mape(design(terms, inputs.frame), measured, non_negative=False)
        coefficients = [Coefficient(name="fixed cost", value=weights[0]), Coefficient(name="slope", value=weights[1])]
        return CorrectionModel(
            formula=sum_formula(terms, weights, inputs.frame), coefficients=coefficients, terms=terms
        )

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return weighted_sum(model, inputs.frame)


def scale_model(scale: float) -> CorrectionModel:
    """What `Scale` predicts from."""
    return CorrectionModel(formula=f"{scale:.9g} * {PREDICTED}", coefficients=[Coefficient(name="scale", value=scale)])


def best_scale(predicted: Floats, measured: Floats) -> float:
    """The factor with the least MAPE: the median of measured / predicted, weighted by its inverse."""
    ratios = measured / predicted
    return float(np.quantile(ratios, 0.5, weights=1 / ratios, method="inverted_cdf"))
