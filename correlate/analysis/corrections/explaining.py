"""SHAP values that say which inputs a correction's factor depends on, whatever its method.

A small ensemble of trees is fitted to the log of corrected / predicted, on the inputs that the user knows by name.
TreeSHAP (Lundberg and others, 2020) then splits each workload's factor exactly among those inputs.
"""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.methods.boosted import tree_inputs
from silcorr.correlate.analysis.corrections.protocol import Inputs
from silcorr.correlate.analysis.corrections.terms import Term, alignments, numeric_columns, plain_terms, telling_items
from silcorr.correlate.analysis.corrections.training import Trained
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.records import Record

_FITTED_WORKLOADS = 3_000
_EXPLAINED_WORKLOADS = 250
_LISTED, _DRAWN = 12, 4


class Effect(Record):
    """What one input does to one workload's factor, in percent, relative to the average factor."""

    value: float | str
    effect: float


class Influence(Record):
    """What one input does to the factor. Its remainders and padding count as the input itself."""

    feature: str
    importance: float
    """The mean absolute SHAP value, times 100: roughly percent."""
    dependence: list[Effect]
    """For the most important inputs only."""


class ShapExplanation(Record):
    """The inputs that matter, the most important first."""

    influences: list[Influence]
    fidelity: float
    """The share of the variance of the log factor that the trees reproduce, in percent."""


def explain(trained: Trained, inputs: Inputs, seed: int) -> ShapExplanation | None:
    """Explain what a fitted method does to some workloads. One factor for all leaves nothing to explain."""
    inputs = inputs.take(sample(len(inputs), _FITTED_WORKLOADS, seed))
    frame, target = inputs.frame, np.log(trained.predict(inputs)[0] / inputs.predicted)
    if np.ptp(target) < 1e-6:
        return None
    import xgboost

    terms = [*plain_terms(frame), *(term for term in alignments(frame, target) if term.kind == "remainder")]
    items = telling_items(frame, target)  # each is explained as an input of its own
    frame = frame.join(pd.DataFrame({str(term): term.values(frame) for term in items}, index=frame.index))
    terms += [Term.of(str(term)) for term in items]
    columns = tree_inputs(terms, frame)
    trees = xgboost.train({"nthread": 1, "max_depth": 4, "eta": 0.25}, xgboost.DMatrix(columns, target, nthread=1), 60)
    shown = sample(len(frame), _EXPLAINED_WORKLOADS, seed)
    shap = _by_input(trees.predict(xgboost.DMatrix(columns[shown], nthread=1), pred_contribs=True)[:, :-1], terms)
    importance = (100 * shap.abs().mean()).nlargest(_LISTED)
    influences = [
        Influence(
            feature=name, importance=size, dependence=_effects(frame.take(shown), name, shap) if n < _DRAWN else []
        )
        for n, (name, size) in enumerate(importance[importance > importance.max() / 100].items())
    ]
    fidelity = 100 * (1 - np.var(trees.inplace_predict(columns) - target) / np.var(target))
    return ShapExplanation(influences=influences, fidelity=fidelity)


def _by_input(shap: np.ndarray, terms: list[Term]) -> pd.DataFrame:
    return pd.DataFrame(shap.T.astype(float)).groupby([term.columns[0] for term in terms], sort=False).sum().T


def _effects(frame: pd.DataFrame, name: str, shap: pd.DataFrame) -> list[Effect]:
    values = frame[name] if name in numeric_columns(frame) else frame[name].astype("str").fillna("(none)")
    effects = zip(values, 100 * np.expm1(shap[name]), strict=True)
    return [Effect(value=value, effect=round(effect, 3)) for value, effect in effects if pd.notna(value)]
