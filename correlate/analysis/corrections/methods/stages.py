"""A scale for each stage's time, with the bottleneck taken again."""

import numpy as np

from silcorr.correlate.analysis.corrections.methods.simple import best_scale
from silcorr.correlate.analysis.corrections.protocol import Coefficient, CorrectionModel, Inputs, UnsuitableError
from silcorr.correlate.analysis.corrections.regression import design
from silcorr.correlate.analysis.corrections.terms import Term
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.progress import checkpoint

_MAX_STAGES = 12
_MAX_PAIRS = 3_000
_PULL = 1e-3  # toward the common scale, which a stage keeps if it is never the bottleneck


class PerStage:
    """The slowest scaled stage, plus a scale of whatever the prediction adds to its own slowest stage."""

    name = "per-stage"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        if not 2 <= len(inputs.stages) <= _MAX_STAGES:
            raise UnsuitableError(
                f"it needs the times of 2 to {_MAX_STAGES} stages, as metrics named stage.NAME or given with "
                f"{flag('--term')}"
            )
        inputs.require(2 * len(inputs.stages) + 2)
        terms = [Term.of(name) for name in inputs.stages]
        rows = sample(len(inputs), _MAX_PAIRS, seed)
        stages = design(terms, inputs.frame)[rows]
        scales = _scales(stages, inputs.predicted[rows], measured[rows])
        slowest = set((stages * scales[:-1]).argmax(axis=1))
        scaled = ", ".join(f"{scale:.9g} * {term}" for scale, term in zip(scales, terms, strict=False))
        rest = f"greatest({PREDICTED} - greatest({', '.join(map(str, terms))}), 0)"
        names = [name if n in slowest else f"{name} (never the bottleneck)" for n, name in enumerate(inputs.stages)]
        names.append("beyond the slowest stage")
        return CorrectionModel(
            formula=f"greatest({scaled}) + {scales[-1]:.9g} * {rest}",
            coefficients=[Coefficient(name=name, value=scale) for name, scale in zip(names, scales, strict=True)],
            terms=terms,
        )

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return _recombined(model.weights(), design(model.terms, inputs.frame), inputs.predicted)


def _recombined(scales: Floats, stages: Floats, predicted: Floats) -> Floats:
    rest = np.maximum(predicted - stages.max(axis=1), 0)
    return np.asarray((stages * scales[:-1]).max(axis=1) + scales[-1] * rest)


def _scales(stages: Floats, predicted: Floats, measured: Floats) -> Floats:
    """Robust least squares on the log error. A stage hidden by another has no gradient, so each starts high once."""
    from scipy.optimize import least_squares

    common = np.log(best_scale(predicted, measured))

    def residuals(logs: Floats) -> Floats:
        checkpoint()
        ratios = _recombined(np.exp(logs), stages, predicted) / measured
        return np.append(np.log(np.maximum(ratios, 1e-12)), _PULL * (logs - common))

    starts = common + 2 * np.eye(stages.shape[1] + 1, k=-1)
    bounds = (common - 30, common + 30)
    fits = [least_squares(residuals, start, bounds=bounds, loss="soft_l1", f_scale=0.03) for start in starts]
    return np.asarray(np.exp(min(fits, key=lambda fit: fit.cost).x))
