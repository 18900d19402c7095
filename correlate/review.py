"""Everything that a design review's report shows about two runs."""

from silcorr.correlate.comparison import CompareOptions, Comparison, compare
from silcorr.correlate.pairing import pair
from silcorr.correlate.residuals import Residuals, residuals
from silcorr.correlate.run import Run

CHARTED_METRICS = 3


class Review(Comparison):
    """A comparison, with the errors of its first few metrics reduced for drawing."""

    residuals: dict[str, Residuals]


def review(predicted: Run, measured: Run, options: CompareOptions) -> Review:
    """Compare two runs for a report."""
    comparison = compare(predicted, measured, options)
    drawn = {}
    for metric in list(comparison.metrics)[:CHARTED_METRICS]:
        pairs = pair(predicted, measured, metric, options.matching)
        drawn[metric] = residuals(pairs, options.tolerance, options.seed)
    return Review(**dict(comparison), residuals=drawn)
