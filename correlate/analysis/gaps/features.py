"""The features that may describe a regime: those that a correction could use, and the measured run's."""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.corrections.correction import FitOptions
from silcorr.correlate.analysis.corrections.screening import Screening, matches
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.features import PREDICTED
from silcorr.correlate.data.items import stated_items
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.pairing import Pairs


class FeatureChoice(Record):
    """Which features to use. None that leaks the measurement is used."""

    only: list[str] = []
    """By default, every feature and every derived one."""
    ignore: list[str] = []
    keep: list[str] = []
    """Features that are known before measuring, and counters that may be causes, whatever they look like."""
    derived: dict[str, str] = {}
    """The ``[features]`` section of the settings."""

    def ignores(self, name: str) -> bool:
        """Whether a feature or a counter is to be left out."""
        return matches(name, *self.ignore)

    def keeps(self, name: str) -> bool:
        """Whether a counter is to be searched, though it seems a consequence."""
        return matches(name, *self.keep)

    def screening(self, run: Run, pairs: Pairs) -> Screening:
        """The inputs of `run`, which has the workloads of the pairs' predicted run, screened as for a correction."""
        counters = [name for name in pairs.reference.run.info.metrics if name not in run.info.metrics]
        known = [*run.workloads, *run.info.metrics, *self.derived]
        ignore, keep = (
            [each for each in patterns if _names_any(each, known) or not _names_any(each, counters)]
            for patterns in (self.ignore, self.keep)
        )
        options = FitOptions(name="features", ignore=ignore, keep=keep, features=self.derived)
        usable, reading = pairs.is_positive, pairs.conversion.predicted
        predicted, measured = (values[usable] / reading.factor for values in (pairs.predicted, pairs.measured))
        return Screening(run, reading.metric, pairs.model.rows[usable], predicted, measured, options)

    def names(self, screening: Screening, run: Run) -> list[str]:
        """The chosen features. The prediction and the run's other metrics are among them only if they are named."""
        dropped = {each.feature: each.reason for each in screening.dropped}
        if not self.only:
            results = {PREDICTED, *run.info.metrics} - set(run.workloads)
            return [name for name in screening.recipe.inputs if name not in results]
        chosen = [text_columns.require_name("feature", name, [*screening.frame, *dropped]) for name in self.only]
        if leak := next((name for name in chosen if dropped.get(name) == "leak"), None):
            raise InputError(
                f"{leak!r} leaks the measurement. If it is known before measuring, add {flag('--keep', leak)}."
            )
        return [name for name in dict.fromkeys(chosen) if name not in dropped]


def _names_any(pattern: str, names: list[str]) -> bool:
    return any(matches(name, pattern) for name in names)


def unseen(pairs: Pairs) -> list[str]:
    """A warning of the measured workloads that are in no pair. They may be the very ones that the model has wrong."""
    lost, failed = pairs.reference.labels(pairs.reference.alone[:1]), pairs.model.labels(pairs.excluded[:1])
    if not (count := len(pairs.reference.alone) + len(pairs.excluded)):
        return []
    return [
        f"Nothing is known of the error in {count:,} workloads, such as {(lost + failed)[0]}: "
        "the model lacks them, a result is failed, or the measurement is zero."
    ]


def describing_features(pairs: Pairs, choice: FeatureChoice) -> tuple[pd.DataFrame, list[str]]:
    """The chosen features of each pair, and warnings."""
    run = _with_measured_features(pairs)
    screening = choice.screening(run, pairs)
    features = screening.recipe.frame(run).take(pairs.model.rows).reset_index(drop=True)
    return features[choice.names(screening, run)], screening.warnings


def _with_measured_features(pairs: Pairs) -> Run:
    """The predicted run, with the features that only the measured run has."""
    run = pairs.model.run
    pair_of = np.full(len(run.workloads), -1)
    pair_of[pairs.model.rows] = np.arange(len(pairs))
    added = {
        name: pairs.feature_text(name).array.take(pair_of, allow_fill=True)
        for name in pairs.feature_names()
        if name not in run.workloads
    }
    items = stated_items(pairs.feature_names(), pairs.model.run, pairs.reference.run)
    return run.restated(items=items).rekeyed(run.info.key, run.workloads.assign(**added))
