"""Gradient-boosted trees on the log of what an additive fit leaves over."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from silcorr.correlate.analysis.corrections.methods.additive import Additive
from silcorr.correlate.analysis.corrections.protocol import CorrectionModel, Inputs
from silcorr.correlate.analysis.corrections.regression import weighted_sum
from silcorr.correlate.analysis.corrections.terms import (
    Term,
    alignments,
    item_counts,
    matrix,
    plain_terms,
    products,
    ratios,
)
from silcorr.correlate.analysis.splits import sample
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.items import item_columns
from silcorr.correlate.data.progress import checkpoint

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from xgboost import Booster

_PILOT_PAIRS = 6_000
_KEPT_TERMS = 24
_KEPT_ITEMS = 200
_ALWAYS_KEPT = 6
_KNEE = 0.03  # the loss is squared for log errors below this, and absolute above


class Boosted:
    """XGBoost with an absolute-error loss, on the derived terms that a short pilot fit finds most telling.

    Trees are steps, and most of them would be spent on a smooth launch cost, so they start from `Additive`.
    """

    name = "xgboost"

    def fit(self, inputs: Inputs, measured: Floats, seed: int) -> CorrectionModel:
        inputs.require(40)
        base = Additive().fit(inputs, measured, seed)
        target = np.log(measured / _start(base, inputs))
        rows = sample(len(inputs), _PILOT_PAIRS, seed)
        terms = _telling_terms(inputs.frame.take(rows), target[rows], seed)
        terms += _telling_items(terms, inputs.frame.take(rows), target[rows], seed)
        trees = _train(tree_inputs(terms, inputs.frame), target, seed, rounds=200, eta=0.14, share=0.5)
        return base.model_copy(
            update={
                "formula": f"({base.formula}) * exp(trees)",
                "parameters": {
                    "features": [term.model_dump(mode="json", exclude_defaults=True) for term in terms],
                    "trees": trees.save_raw("json").decode(),
                },
            }
        )

    def predict(self, model: CorrectionModel, inputs: Inputs) -> Floats:
        from xgboost import Booster

        trees = Booster({"nthread": 1}, model_file=bytearray(str(model.parameters["trees"]), "utf-8"))
        logs = trees.inplace_predict(tree_inputs(tree_terms(model), inputs.frame))
        return np.asarray(_start(model, inputs) * np.exp(logs, dtype=float))


def tree_terms(model: CorrectionModel) -> list[Term]:
    """The features of a model's trees, in their order."""
    features = model.parameters["features"]
    return [Term.model_validate(term) for term in features] if isinstance(features, list) else []


def tree_inputs(terms: Sequence[Term], frame: pd.DataFrame) -> NDArray[np.float32]:
    """The terms in the precision that XGBoost works in."""
    largest = np.finfo(np.float32).max
    return np.ascontiguousarray(np.clip(matrix(terms, frame), -largest, largest), dtype=np.float32)


def _start(base: CorrectionModel, inputs: Inputs) -> Floats:
    costs = weighted_sum(base, inputs.frame)
    return np.where(costs > 0, costs, inputs.predicted)


def _telling_terms(frame: pd.DataFrame, target: Floats, seed: int) -> list[Term]:
    """The first few inputs, the terms with the greatest gain in a pilot fit, and every flag with any."""
    terms = [*plain_terms(frame), *products(frame), *ratios(frame), *alignments(frame, target)]
    pilot = _train(tree_inputs(terms, frame), target, seed, rounds=30, eta=0.35, share=0.25 if len(terms) > 100 else 1)
    gains = pilot.get_score(importance_type="total_gain")
    ranked = [terms[int(name[1:])] for name in sorted(gains, key=gains.__getitem__, reverse=True)]
    numbers = dict.fromkeys(terms[:_ALWAYS_KEPT] + [term for term in ranked if not term.is_flag])
    return list(dict.fromkeys([*list(numbers)[:_KEPT_TERMS], *(term for term in ranked if term.is_flag)]))


def _telling_items(others: list[Term], frame: pd.DataFrame, target: Floats, seed: int) -> list[Term]:
    """The counts of items with the greatest gain in a pilot fit, which holds them all sparsely."""
    if not item_columns(frame):
        return []
    from scipy import sparse

    terms, counts = item_counts(frame)
    columns = sparse.hstack([counts, sparse.csc_array(tree_inputs(others, frame))], format="csr", dtype=np.float32)
    gains = _train(columns, target, seed, rounds=100, eta=0.25, share=0.5).get_score(importance_type="total_gain")
    ranked = (int(name[1:]) for name in sorted(gains, key=gains.__getitem__, reverse=True))
    return [terms[number] for number in ranked if number < len(terms)][:_KEPT_ITEMS]


def _train(
    columns: "NDArray[np.float32] | csr_array", target: Floats, seed: int, *, rounds: int, eta: float, share: float
) -> "Booster":
    """Each tree sees a `share` of the columns. Deeper trees get fewer bins, since their cost is nodes times bins."""
    import xgboost

    wanted = target.astype(np.float32)

    def reweighted(logs: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        checkpoint()
        errors = logs - wanted
        weights = _KNEE / np.sqrt(errors**2 + _KNEE**2)
        return errors * weights, weights

    depth = int(np.clip(np.log2(len(target)) - 5, 3, 9))
    bins = 256 if depth < 7 else 64
    settings = {"max_depth": depth, "max_bin": bins, "eta": eta, "colsample_bytree": share, "base_score": 0}
    # One thread: results do not then depend on the machine, and folds are fitted side by side anyway.
    rows = xgboost.QuantileDMatrix(columns, wanted, max_bin=bins, nthread=1)
    return xgboost.train({**settings, "nthread": 1, "seed": seed % 2**31}, rows, rounds, obj=reweighted)
