"""Which counter's error goes with the error under study, and with each regime's."""

from dataclasses import dataclass

import numpy as np

from silcorr.correlate.analysis.accuracy import total_error
from silcorr.correlate.analysis.gaps.discovery import tamed
from silcorr.correlate.analysis.gaps.results import CounterError, Suspect
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, Rule
from silcorr.correlate.analysis.gaps.study import MIN_PAIRS, Study
from silcorr.correlate.data.arrays import Floats, Mask

_MIN_PAIRS = 8
_MIN_CORRELATION = 0.3
_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class _BothSides:
    """One counter for each pair; NaN where a side has none. Unlike a timing, a count may be zero."""

    name: str
    predicted: Floats
    measured: Floats

    def errors(self) -> Floats:
        return _bounded_errors(self.predicted, self.measured)

    def total_error(self, rows: Mask) -> float | None:
        rows = rows & np.isfinite(self.predicted + self.measured)
        return total_error(self.predicted[rows], self.measured[rows])


class Suspects:
    """The counters of both runs in the fitted pairs, but for those that follow from the metric under study."""

    def __init__(self, found: Study) -> None:
        self._found, self._errors = found, _bounded_errors(found.fitted.predicted, found.fitted.measured)
        read = (_BothSides(name, *values) for name, values in found.counters.shared.items())
        self._readings = [each for each in read if each.name not in found.costs.set_aside and not self._is_rate(each)]

    def ranked(self) -> list[CounterError]:
        """Every counter, the one whose error tracks best first."""
        found = []
        for counter in self._readings:
            errors = counter.errors()
            correlation, tracks = self._correlation(errors, self._errors)
            found.append(
                CounterError(
                    name=counter.name,
                    pairs=np.isfinite(errors).sum(),
                    correlation=correlation,
                    tracks=tracks,
                    total_error=counter.total_error(np.isfinite(errors)),
                )
            )
        return sorted(found, key=lambda counter: (not counter.tracks, -abs(counter.correlation or 0)))

    def suspect(self, rule: Rule) -> Suspect | None:
        """The counter whose error best follows that of one regime, if any does."""
        inside, effect = self._found.fitted.inside(rule), self._own_errors(rule)
        scored = [(*self._correlation(counter.errors(), effect), counter) for counter in self._readings]
        tracking = [(abs(correlation or 0), counter) for correlation, tracks, counter in scored if tracks]
        if not tracking:
            return None
        counter = max(tracking, key=lambda entry: entry[0])[1]
        return Suspect(
            name=counter.name, total_error=counter.total_error(inside), elsewhere=counter.total_error(~inside)
        )

    def _own_errors(self, rule: Rule) -> Floats:
        """The log error that is down to one regime in each pair; NaN where that is unknown."""
        sample, others = self._found.fitted, self._found.fit.outside(rule)
        if rule != EVERYWHERE:
            return -self._found.fit.effect(rule, sample)
        is_clear = ~np.any([np.zeros(len(sample), dtype=bool), *map(sample.inside, others.regimes)], axis=0)
        # The other regimes have their own counters, so keep out of them.
        return np.where(is_clear | (is_clear.sum() < MIN_PAIRS), -others.residuals(sample), np.nan)

    def _is_rate(self, counter: _BothSides) -> bool:
        """Whether the counter is a fixed amount over the time, so that its error mirrors the timing error."""
        return bool(self._errors.any()) and np.allclose(counter.errors(), -self._errors, atol=1e-3)

    def _correlation(self, left: Floats, right: Floats) -> tuple[float | None, bool]:
        """Pearson's r without outliers. Whether it counts is judged on ranks too, with Bonferroni's adjustment."""
        from scipy import stats

        known = np.isfinite(left + right)
        if known.sum() < _MIN_PAIRS:
            return None, False
        left, right = tamed(left[known]).round(9), tamed(right[known]).round(9)
        if not np.ptp(left) or not np.ptp(right):
            return None, False
        correlation = float(np.corrcoef(left, right)[0, 1])
        is_large = abs(correlation) >= _MIN_CORRELATION
        return correlation, is_large and bool(
            stats.spearmanr(left, right).pvalue * len(self._readings) <= _SIGNIFICANCE
        )


def _bounded_errors(predicted: Floats, measured: Floats) -> Floats:
    """The difference over the mean: close to the log ratio, but defined where a count is zero."""
    mean = (np.abs(predicted) + np.abs(measured)) / 2
    return (predicted - measured) / np.where(mean == 0, 1, mean)
