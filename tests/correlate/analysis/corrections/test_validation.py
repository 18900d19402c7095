from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from silcorr import InputError
from silcorr.correlate.analysis.accuracy import mape
from silcorr.correlate.analysis.corrections.methods import METHODS
from silcorr.correlate.analysis.corrections.protocol import CorrectionModel
from silcorr.correlate.analysis.corrections.validation import TrainingSet, validate
from silcorr.correlate.analysis.splits import assign_folds
from tests.correlate.analysis.corrections.planted import fit, inputs, noise, shapes

pytestmark = pytest.mark.usefixtures("quick_methods")


def test_folds_keep_groups_whole_and_depend_on_the_seed():
    groups = np.random.default_rng(0).integers(40, size=1000)
    folds = assign_folds(groups, 0)
    assert len(set(zip(groups, folds, strict=True))) == 40
    assert np.bincount(folds) == pytest.approx([200] * 5, rel=0.15)
    assert (folds != assign_folds(groups, 1)).any()


def test_validated_is_the_error_of_fits_that_did_not_see_the_fold():
    given = inputs(shapes(50))
    measured, folds = given.predicted * 1.4 * noise(50, 0.2), np.arange(50) % 5
    expected = np.empty(50)
    for fold in range(5):
        rest, ratios = folds != fold, measured / given.predicted
        scale = min(ratios[rest], key=lambda ratio: mape(given.predicted[rest] * ratio, measured[rest]))
        expected[~rest] = scale * given.predicted[~rest]
    problem = TrainingSet(given, measured, None, np.arange(50), folds, 0)
    assert validate(problem, [METHODS.get("scale")], None).held_out == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "truth"),
    [
        ("none", lambda f: f["predicted"]),
        ("scale", lambda f: 1.3 * f["predicted"]),
        ("affine", lambda f: 5e-6 + 1.3 * f["predicted"]),
        ("additive", lambda f: f["predicted"] + 1e-7 * f["k"]),
        ("log-linear", lambda f: f["predicted"] * f["k"] ** 0.37),
    ],
)
def test_auto_chooses_the_simplest_method_that_holds_the_truth(method, truth):
    frame = shapes(200)
    correction, _ = fit(frame, truth(frame) * noise(200))
    assert correction.method == method
    assert correction.validated.mape == pytest.approx(1.6, abs=0.25)  # the mean size of 2% Gaussian noise


def test_an_exact_scale_is_not_outdone_by_rounding():
    frame = shapes(60)
    correction, warnings = fit(frame, frame["predicted"] * 2)
    assert (correction.method, correction.validated.mape, warnings) == ("scale", pytest.approx(0, abs=1e-9), "")


class Guess:
    """Knows nothing, and has its own luck on each workload."""

    def __init__(self, number):
        self.name, self.number = f"guess {number}", number

    def fit(self, inputs, measured, seed):
        return CorrectionModel(formula="luck")

    def predict(self, model, inputs):
        return 2 * inputs.predicted * noise(40, 0.1, self.number)[inputs.frame.index]


def test_the_choice_among_many_methods_does_not_flatter_validated():
    given, least, validated = inputs(shapes(40)), [], []
    problem = TrainingSet(given, 2 * given.predicted, None, np.arange(40), np.arange(40) % 5, 0)
    for trial in range(6):
        guesses = [Guess(100 * trial + number) for number in range(12)]
        validation = validate(problem, [METHODS.get("none"), *guesses], None)
        least.append(min(mape(values, problem.measured) for values in validation.tried.values()))
        validated.append(mape(validation.held_out, problem.measured))
    assert np.mean(least) < 7  # every guess truly errs by 8%
    assert np.mean(validated) == pytest.approx(8, abs=0.8)


def test_a_group_stops_a_method_from_learning_each_group_by_heart():
    frame = shapes(240).assign(layer=[f"layer{number % 12}" for number in range(240)])
    measured = frame["predicted"] * np.tile(noise(12, 0.3), 20)
    assert fit(frame, measured, method="log-linear")[0].validated.mape < 1
    grouped, _ = fit(frame, measured, method="log-linear", group=["LAYER"])
    assert (grouped.groups, grouped.validated.mape > 10) == (12, True)
    assert fit(frame, measured, group=["layer"])[0].method == "none"


def test_a_named_method_that_does_harm_warns():
    frame = shapes(30)
    assert "makes unseen workloads worse" in fit(frame, frame["predicted"], method="per-stage", term=["m", "n"])[1]


def test_row_order_and_the_executor_change_nothing_but_the_seed_does():
    frame = shapes(80)
    measured = frame["predicted"] * frame["m"] ** 0.1 * noise(80, 0.1)
    plain = fit(frame, measured)[0].model_dump_json()
    with ThreadPoolExecutor(2) as executor:
        assert fit(frame[::-1], measured[::-1], executor)[0].model_dump_json() == plain
    assert fit(frame, measured, seed=1)[0].validated != fit(frame, measured)[0].validated


def test_per_fits_each_class_and_names_those_with_too_few_pairs():
    frame = shapes(100)
    frame.loc[0, "dtype"] = "int4"
    measured = frame["predicted"] * np.where(frame["dtype"] == "fp8", 2, 1.25)
    correction, warnings = fit(frame, measured, method="scale", per="dtype")
    assert {name: part.formula for name, part in correction.classes.items()} == {
        "bf16": "1.25 * predicted",
        "fp8": "2 * predicted",
    }
    assert correction.validated.mape < 1 < 10 < fit(frame, measured, method="scale")[0].validated.mape
    assert "Too few pairs for a correction of their own: dtype = int4." in warnings


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (9, {}, "Too few pairs: 9 with positive values, and a correction needs 10"),
        (30, {"group": ["dtype"]}, "Too few groups: the pairs have 2 by dtype"),
        (30, {"method": "per-stage"}, "The method per-stage does not suit these pairs"),
        (30, {"term": ["dtype"]}, "never text or negative, unlike dtype"),
        (300, {"per": "w"}, "'w' has more than 200 values"),
    ],
)
def test_a_fit_that_cannot_be_validated_is_refused(count, options, message):
    frame = shapes(count)
    with pytest.raises(InputError, match=message):
        fit(frame, frame["predicted"] * 2, **options)


def test_few_pairs_and_values_that_are_not_positive_are_flagged():
    frame = shapes(14)
    measured = frame["predicted"] * 2
    frame.loc[:1, "predicted"] = 0
    correction, warnings = fit(frame, measured)
    assert correction.raw.pairs == 12
    assert "2 pairs are left out" in warnings
    assert "With only 12 pairs in 12 groups" in warnings
