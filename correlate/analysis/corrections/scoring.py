"""Scores a corrected run with the workloads that trained its correction set apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import Tolerance, accuracy
from silcorr.correlate.analysis.comparison import Unseen
from silcorr.correlate.analysis.copies import copies_among
from silcorr.correlate.analysis.corrections.correction import CorrectionInfo
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import IncomparableError, listed
from silcorr.correlate.data.records import Result
from silcorr.correlate.data.repeats import reduce_groups
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.alignment import Matching, align
from silcorr.correlate.matching.conversions import crosses_clock
from silcorr.correlate.matching.pairing import Pairs
from silcorr.correlate.matching.selection import Selected


class CorrectionSection(Result):
    """What a report says about a correction."""

    correction: CorrectionInfo | None
    """None if it made the run but is not in this database."""
    unseen: Unseen | None = None
    """The corrected values, on those of the report's pairs that did not train the correction."""


@dataclass(frozen=True)
class Scorer:
    """A correction, and the keys of the workloads that trained it."""

    correction: CorrectionInfo
    trained_on: pd.DataFrame

    def section(self, corrected: Selected, raw: Run | None, tolerance: Tolerance) -> CorrectionSection:
        """Score a corrected run and the raw run behind it, if the measured run has the corrected metric.

        Of a roll-up, the totals are scored if the correction is of totals, or if only they pair.
        """
        rolled = corrected.rolled
        if not rolled or (not self.correction.totals and rolled.members.can_pair(0, 1)):
            corrected = corrected.as_stored()
        run, measured = corrected.runs[:2]
        try:
            pairs = corrected.pairs(self._metric(run, measured))
        except IncomparableError:
            return CorrectionSection(correction=self.correction)
        is_trained, warnings = self.trained(corrected, pairs)
        if not self._known_names(corrected.as_stored().runs[0]):
            return CorrectionSection(correction=self.correction, warnings=warnings)
        if corrected.rolled:
            factors = np.full(len(pairs), self.correction.interval_factors[0] if self.correction.totals else np.nan)
            before = None if raw is None else corrected.with_predictions(raw)
        else:
            factors = interval_factors(run)[pairs.model.rows]
            before = None if raw is None else Selected([raw, measured], matching=corrected.matching)
        unseen = self._unseen(pairs, ~is_trained, factors, before.pairs(pairs.metric) if before else None, tolerance)
        return CorrectionSection(correction=self.correction, unseen=unseen, warnings=warnings)

    def trained(self, corrected: Selected, pairs: Pairs) -> tuple[np.ndarray, list[str]]:
        """Which of a selection's pairs trained the correction or are copies of such, and warnings.

        A group did if one of its members did.
        """
        stored = corrected.as_stored() if corrected.rolled else corrected
        run, measured = stored.runs[:2]
        if other_chip := self._other_chip(run, measured):
            return np.zeros(len(pairs), dtype=bool), other_chip
        if not (names := self._known_names(run)):
            return np.ones(len(pairs), dtype=bool), [
                f"{self.correction.label} knows its training workloads by {listed(list(self.trained_on))}, which "
                f"{run.name!r} lacks. These workloads may have trained it."
            ]
        is_trained = has_key_among(run, self.trained_on[names], stored.matching)
        if rolled := corrected.rolled:
            members = rolled.members.of_run(0)[np.flatnonzero(is_trained)]
            return np.isin(rolled.groups_of(0)[pairs.model.rows], rolled.members.groups[members[members >= 0]]), []
        seen = self._with_copies(is_trained, pairs)
        copied = seen.sum() - is_trained[pairs.model.rows].sum()
        return seen, [f"{copied:,} workloads are copies of training ones, so they do not count as unseen."] * bool(
            copied
        )

    def _known_names(self, run: Run) -> list[str]:
        """Those of the training workloads' keys that a run has."""
        return [name for name in self.trained_on if text_columns.find_name(name, run.cells)]

    def _unseen(
        self, pairs: Pairs, is_unseen: np.ndarray, factors: Floats, raw: Pairs | None, tolerance: Tolerance
    ) -> Unseen:
        """The accuracy of the unseen pairs, whose intervals span `factors`, beside that of the same raw ones."""
        values, truth, factors = pairs.predicted[is_unseen], pairs.measured[is_unseen], factors[is_unseen]
        tolerance = tolerance if tolerance.suits(pairs.unit) else Tolerance()
        inside = (values / factors <= truth) & (truth <= values * factors)
        before = None
        if raw is not None:
            same = np.isin(raw.reference.rows, pairs.reference.rows[is_unseen])
            before = accuracy(raw.predicted[same], raw.measured[same], tolerance)
        return Unseen(
            **dict(accuracy(values, truth, tolerance)),
            correction=self.correction.label,
            metric=pairs.metric,
            trained_on=len(pairs) - len(values),
            interval_coverage=100 * inside.mean() if np.isfinite(factors).any() else None,
            raw=before,
        )

    def _with_copies(self, is_trained: np.ndarray, pairs: Pairs) -> np.ndarray:
        """Whether each pair is a training workload of the run, or a copy of one."""
        workloads, copies = pairs.model.run.workloads, self.correction.copies
        if copies and (rest := [name for name in workloads if not text_columns.find_name(name, copies.columns)]):
            ids = text_columns.distinct_rows(workloads[rest])[0]
            if ids.max() + 1 >= copies.distinct:  # else the other columns do not tell the workloads apart
                is_trained = np.isin(ids, ids[is_trained])
        seen, rows = is_trained[pairs.model.rows], np.flatnonzero(pairs.is_positive)
        if seen.any() and not seen.all() and (sets := copies_among(pairs, rows)):
            seen[rows] = np.isin(sets.ids, sets.ids[seen[rows]])
        return np.asarray(seen)

    def _other_chip(self, corrected: Run, measured: Run) -> list[str]:
        """A warning, if the measurements are of another chip than those that trained the correction."""
        chip = {name: getattr(measured.info, name) or getattr(corrected.info, name) for name in ("design", "revision")}
        if not (found := self.correction.other_chip(measured.info.model_copy(update=chip))):
            return []
        return [
            f"{self.correction.label} was fitted to {self.correction.measured.name!r}, unlike {measured.name!r} in "
            f"{listed(found)}. So every workload is unseen, and its validated figures do not apply."
        ]

    def _metric(self, corrected: Run, measured: Run) -> str:
        """The corrected metric, as a comparison of these runs would name it."""
        is_converted = self.correction.metric == "cycles" and crosses_clock(corrected.info, measured.info)
        return "time" if is_converted else self.correction.metric


def has_key_among(run: Run, keys: pd.DataFrame, matching: Matching) -> np.ndarray:
    """Whether each workload of a run has one of some keys."""
    others = run.model_copy(update={"workloads": text_columns.canonical_frame(keys)})
    ours, theirs = align([run, others], Matching(on=list(keys), aliases=matching.aliases)).ids
    return np.isin(ours, theirs)


def interval_factors(run: Run) -> Floats:
    """The factor that each workload's interval spans either way, or NaN."""
    results = run.results[run.results["high"] > 0]
    factors = (results["high"] / results["value"]).to_numpy()
    return reduce_groups(results["workload"].to_numpy(), factors, len(run.workloads)).values
