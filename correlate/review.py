"""Everything that a design review's report shows about two runs."""

from silcorr.correlate.comparison import CompareOptions, Comparison, compare
from silcorr.correlate.corrections.scoring import CorrectionSection
from silcorr.correlate.gaps.features import FeatureChoice
from silcorr.correlate.gaps.results import GapOptions, Worklist
from silcorr.correlate.gaps.worklist import find_gaps
from silcorr.correlate.pairing import pair
from silcorr.correlate.residuals import Residuals, residuals
from silcorr.correlate.run import Run

CHARTED_METRICS = 3


class Review(Comparison):
    """A comparison, with the errors of its first few metrics reduced for drawing, and what to do about them."""

    residuals: dict[str, Residuals]
    worklist: Worklist
    """The gaps in the first metric. Its warnings are its own."""
    correction: CorrectionSection | None = None


def review(predicted: Run, measured: Run, options: CompareOptions, features: FeatureChoice) -> Review:
    """Compare two runs for a report, and search the `features` for gaps."""
    comparison = compare(predicted, measured, options)
    drawn = {}
    for metric in list(comparison.metrics)[:CHARTED_METRICS]:
        pairs = pair(predicted, measured, metric, options.matching)
        drawn[metric] = residuals(pairs, options.tolerance, options.seed)
    search = GapOptions(metric=next(iter(drawn)), features=features, seed=options.seed, matching=options.matching)
    return Review(**dict(comparison), residuals=drawn, worklist=find_gaps(predicted, measured, search))
