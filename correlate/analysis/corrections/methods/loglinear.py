"""A power law: the log of measured / predicted is linear in the logs of the inputs."""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.protocol import Coefficient, CorrectionModel, Inputs
from silcorr.correlate.analysis.corrections.regression import design, select_forward, sum_formula, weighted_sum
from silcorr.correlate.analysis.corrections.terms import Term, alignments, numeric_columns, plain_terms, telling_items
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.features import PREDICTED

_SELECTION_PAIRS = 3_000
_MAX_PAIRS = 6_000
_INTERVAL_FAMILIES = 15
"""With a term in fewer families, the sandwich estimate of its variance is too small."""
_SURELY_SELECTED = 5
"""Standard errors. A weaker term may have been selected by luck, which misleads every coefficient's interval."""

_Intervals = list[tuple[float | None, float | None]]


class LogLinear:
    """Huber regression on terms that are selected one by one."""

    name = "log-linear"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        inputs.require(6)
        target = np.log(measured / inputs.predicted)
        terms = [Term.of(), *_candidates(inputs.frame, target)]
        rows = sample(len(inputs), _SELECTION_PAIRS, seed)
        terms = [terms[chosen] for chosen in select_forward(design(terms, inputs.frame.take(rows)), target[rows], 1)]
        rows = sample(len(inputs), _MAX_PAIRS, seed)  # these hold the rows of the selection
        families = rows if inputs.families is None else inputs.families[rows]
        weights, intervals = _huber(design(terms, inputs.frame.take(rows)), target[rows], families)
        return log_linear_model(terms, weights, intervals, inputs.frame)

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        return inputs.predicted * np.exp(weighted_sum(model, inputs.frame))


def log_linear_model(terms: list[Term], weights: Floats, intervals: _Intervals, frame: pd.DataFrame) -> CorrectionModel:
    """What `LogLinear` predicts from."""
    return CorrectionModel(
        formula=f"{PREDICTED} * exp({sum_formula(terms, weights, frame)})",
        coefficients=[
            Coefficient(name=str(term) if term.columns else "constant", value=weight, low=low, high=high)
            for term, weight, (low, high) in zip(terms, weights, intervals, strict=True)
        ],
        terms=terms,
    )


def _candidates(frame: pd.DataFrame, target: Floats) -> list[Term]:
    """Positive inputs enter as logs, which span their products and ratios too."""
    positive = {name for name in numeric_columns(frame) if frame[name].min() > 0}

    def is_positive(term: Term) -> bool:
        return term.kind in ("product", "padding", "tiles") and positive.issuperset(term.columns)

    terms = (*plain_terms(frame), *alignments(frame, target), *telling_items(frame, target))
    return [term.model_copy(update={"log": is_positive(term)}) for term in terms]


def _huber(columns: Floats, target: Floats, families: Indices) -> tuple[Floats, _Intervals]:
    """The weights and their 95% intervals, in which a family counts as one observation.

    There are none for an exact fit, or where a term is doubtful or rests on few families.
    """
    from statsmodels.regression.linear_model import OLS
    from statsmodels.robust.robust_linear_model import RLM

    scales = np.abs(columns).max(axis=0)
    scaled = columns / scales
    weights = np.linalg.lstsq(scaled, target)[0]
    if np.median(np.abs(scaled @ weights - target)) > 1e-9:
        fit = RLM(target, scaled).fit(conv="coefs", tol=1e-5, maxiter=20)
        weights, norm = fit.params, fit.model.M
        if min(len(np.unique(families[column != 0])) for column in scaled.T) >= _INTERVAL_FAMILIES:
            # Least squares on these pseudo-observations has Huber's estimate, and its variance (Huber, 1981).
            pseudo = fit.fittedvalues + fit.scale * norm.psi(fit.sresid) / norm.psi_deriv(fit.sresid).mean()
            clustered = OLS(pseudo, scaled).fit(cov_type="cluster", cov_kwds={"groups": families}, use_t=True)
            bounds = clustered.conf_int() / scales[:, None]
            if np.isfinite(bounds).all() and (np.abs(clustered.tvalues[1:]) >= _SURELY_SELECTED).all():
                return weights / scales, [(low, high) for low, high in bounds]
    return weights / scales, [(None, None)] * len(weights)
