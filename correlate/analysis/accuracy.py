"""The accuracy of predictions against measurements, from plain arrays."""

import numpy as np

from silcorr.correlate.analysis.distributions import t_quantile
from silcorr.correlate.analysis.families import MIN_FAMILIES
from silcorr.correlate.analysis.ranks import correlations
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.blocks import by_block
from silcorr.correlate.data.errors import IncomparableError, InputError, quoted
from silcorr.correlate.data.records import Record, finite
from silcorr.correlate.data.units import parse_quantity

_RESAMPLES = 2_000
_MAX_BLOCKS = 500
_MAX_STANDARD_ERRORS = 100
"""An interval that reaches further rests on one or two families, among others that are all alike."""
_ALL_ALIKE = 30
"""So many families with one error are an answer: if a tenth of all families differed, 95% of samples would show one."""
_ROUNDING = 1e-12


class Tolerance(Record):
    """How far a prediction may be from its measurement: a percentage, or an amount of the metric."""

    amount: float = 5.0
    unit: str = "%"
    """``%``, a base unit, or empty for whatever the metric's base unit is."""

    @classmethod
    def parse(cls, text: str) -> "Tolerance":
        """Read ``5%``, ``2us`` or ``10cycles``. A bare number could mean either kind, so it is refused."""
        number = text.strip().removesuffix("%").removesuffix("abs")
        amount, unit = parse_quantity(number)
        if amount < 0 or bool(unit) == (number != text.strip()):
            raise InputError(
                f"{quoted(text)} is not a tolerance. Write 5% for a relative one, and 2us or 10cycles "
                "for an absolute one (0.1abs for a metric with no unit)."
            )
        return cls(amount=amount, unit="%" if text.strip().endswith("%") else unit)

    def __str__(self) -> str:
        return f"{self.amount:g}%" if self.unit == "%" else f"{self.amount:g} {self.unit}".strip()

    def suits(self, unit: str) -> bool:
        """Whether this can be applied to a metric with that base unit."""
        return self.unit in ("%", "", unit)

    def check(self, metric: str, unit: str) -> None:
        """Refuse a metric that this cannot be applied to."""
        if not self.suits(unit):
            raise IncomparableError(
                f"A tolerance of {self} does not suit {metric}, which is in {unit or 'no unit'}. "
                "Give one in that unit, or a percentage."
            )

    def allowance(self, measured: Floats) -> Floats:
        """The largest difference allowed from each measurement."""
        return np.abs(measured) * (self.amount / 100) if self.unit == "%" else np.full(len(measured), self.amount)

    def holds(self, predicted: Floats, measured: Floats) -> np.ndarray:
        """Which pairs are within tolerance. The bound is inclusive, whatever binary rounding does to it."""
        allowed = self.allowance(measured) * (1 + 1e-9)
        difference = np.subtract(predicted, measured, dtype=float)
        return np.asarray(np.abs(difference, out=difference) <= allowed)


class Accuracy(Record):
    """Errors are (predicted - measured) / measured, in percent. An undefined figure is None."""

    pairs: int
    mape: float | None = None
    median_ape: float | None = None
    p95_ape: float | None = None
    max_ape: float | None = None
    bias: float | None = None
    total_error: float | None = None
    within_tolerance: float | None = None
    pearson: float | None = None
    spearman: float | None = None
    kendall: float | None = None


class Interval(Record):
    """A range that holds a figure with stated confidence."""

    low: float
    high: float
    confidence: float = 0.95


def percent_errors(predicted: Floats, measured: Floats) -> Floats:
    """The error of each pair. Positive means that the model is too high."""
    errors = np.subtract(predicted, measured, dtype=float)
    errors /= measured
    errors *= 100
    errors[measured < 0] *= -1
    return errors


def mape(predicted: Floats, measured: Floats) -> float:
    """The mean absolute error, in percent."""
    return float(np.abs(percent_errors(predicted, measured)).mean())


def total_error(predicted: Floats, measured: Floats) -> float | None:
    """The error of the sums, in percent."""
    total = measured.sum()
    return finite((predicted.sum() - total) / abs(total) * 100) if total else None


def accuracy(
    predicted: Floats, measured: Floats, tolerance: Tolerance | None = None, known: Accuracy | None = None
) -> Accuracy:
    """Summarise pairs whose values are finite and whose measurements are not zero.

    `known` may be the accuracy of these same pairs at any tolerance, which saves ranking them again.
    """
    if not len(measured):
        return Accuracy(pairs=0)
    ranked = (known.pearson, known.spearman, known.kendall) if known else correlations(predicted, measured)
    pearson, spearman, kendall = ranked
    errors = percent_errors(predicted, measured)
    bias = errors.mean()
    sizes = np.abs(errors, out=errors)
    mean = sizes.mean()
    sizes.sort()
    median, p95, largest = (_quantile(sizes, share) for share in (0.5, 0.95, 1))
    del errors, sizes
    holds = (tolerance or Tolerance()).holds
    within = sum(by_block(lambda block: np.count_nonzero(holds(predicted[block], measured[block])), len(measured)))
    return Accuracy(
        pairs=len(measured),
        mape=finite(mean),
        median_ape=finite(median),
        p95_ape=finite(p95),
        max_ape=finite(largest),
        bias=finite(bias),
        total_error=total_error(predicted, measured),
        within_tolerance=100 * (within / len(measured)),
        pearson=pearson,
        spearman=spearman,
        kendall=kendall,
    )


def _quantile(ordered: Floats, share: float) -> float:
    """As NumPy interpolates it, of values that are sorted already."""
    below, part = divmod((len(ordered) - 1) * share, 1)
    low, high = float(ordered[int(below)]), float(ordered[min(int(below) + 1, len(ordered) - 1)])
    return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)


def mean_interval(values: Floats, seed: int = 0, families: Indices | None = None) -> Interval | None:
    """A 95% interval for the mean over all such families, or None if there are too few to tell.

    Without `families`, each value is its own. Each end is the further of Student's and of a studentised bootstrap of
    whole families. The first is too short under a long tail, and the second beside a stray value.
    """
    if not len(values) or not np.isfinite(values).all():
        return None
    random = np.random.default_rng(seed)
    sums, sizes = _family_sums(values, families, random)
    mean = float(sums.sum() / sizes.sum())
    sums -= mean * sizes
    # A family that outweighs the rest pulls the mean towards itself, which hides its distance from the truth.
    pulls, count = sums / np.maximum(sizes.sum() - sizes, 1), len(sums)
    error = float(np.sqrt(pulls @ pulls * (count - 1) / count))
    if count < MIN_FAMILIES:
        return None
    if error <= _ROUNDING * max(abs(mean), 1):
        return Interval(low=mean, high=mean) if count >= _ALL_ALIKE else None
    draws = (random.integers(count, size=(_RESAMPLES // 10, count)) for _ in range(10))
    ratios = np.concatenate([_studentised(sums[draw], sizes[draw]) for draw in draws])
    low, high = np.quantile(ratios, [0.025, 0.975], method="nearest")
    if max(-low, high) > _MAX_STANDARD_ERRORS:
        return None
    student = t_quantile(0.975, max(sizes.sum() ** 2 / (sizes @ sizes), MIN_FAMILIES - 1) - 1)
    # A resample without the one family that is far out has almost no spread, and would reach far beyond all of them.
    furthest = np.maximum(np.abs([(sums / sizes).min(), (sums / sizes).max()]), 2 * student * error)
    below, above = np.minimum(error * np.maximum([high, -low], student), furthest)
    return Interval(low=mean - below, high=mean + above)


def mape_interval(sizes: Floats, seed: int = 0, families: Indices | None = None) -> Interval | None:
    """`mean_interval` of the sizes of errors, which cannot be below zero."""
    found = mean_interval(sizes, seed, families)
    return found and Interval(low=max(found.low, 0), high=found.high)


def geomean_interval(
    predicted: Floats, measured: Floats, seed: int = 0, families: Indices | None = None
) -> Interval | None:
    """A 95% interval for the error of the geometric mean, which like that needs every value to be positive."""
    is_defined = (predicted > 0).all() and (measured > 0).all()
    found = mean_interval(np.log(predicted / measured), seed, families) if is_defined else None
    return found and Interval(low=100 * np.expm1(found.low), high=100 * np.expm1(found.high))


def _family_sums(values: Floats, families: Indices | None, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Each family's sum and size, in an order that the rows' order does not move.

    Very many are dealt at random into blocks. Their mean varies alike, and the cost no longer grows with the data.
    """
    sizes: Floats | None = None
    if families is None or len(values) == families.max() + 1 == np.count_nonzero(np.bincount(families)):
        sums = np.sort(values)
    else:
        totals, counts = np.bincount(families, values).astype(float), np.bincount(families).astype(float)
        order = np.lexsort([counts, totals])
        order = order[counts[order] > 0]
        sums, sizes = totals[order], counts[order]
    count = len(sums)
    blocks = np.arange(count) if count <= _MAX_BLOCKS else random.integers(_MAX_BLOCKS, size=count)
    sums, sizes = np.bincount(blocks, sums).astype(float), np.bincount(blocks, sizes).astype(float)
    return sums[sizes > 0], sizes[sizes > 0]


def _studentised(sums: Floats, sizes: Floats) -> Floats:
    """For each resample, a row: its mean over its standard error."""
    total, count = sizes.sum(axis=1, keepdims=True), sums.shape[1]
    means = sums.sum(axis=1, keepdims=True) / total
    pulls = (sums - means * sizes) / np.maximum(total - sizes, 1)
    return np.asarray(means[:, 0] / np.sqrt((pulls**2).sum(axis=1) * (count - 1) / count + 1e-300))
