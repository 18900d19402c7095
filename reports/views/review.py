"""The report for a design review."""

from collections.abc import Mapping, Sequence

from silcorr.correlate.analysis.comparison import Comparison, MetricComparison
from silcorr.correlate.analysis.residuals import Residuals
from silcorr.correlate.analysis.review import Review, agreeing_counters
from silcorr.correlate.data.errors import listed
from silcorr.reports.charts.accuracy import histogram, profile, scatter
from silcorr.reports.document import Block, Bullets, Charts, Document, Figures, Heading, Paragraph
from silcorr.reports.formatting import counted
from silcorr.reports.views import comparison, corrections, gaps, ranking, scores
from silcorr.reports.views.provenance import differences, provenance


def document(review: Review) -> Document:
    """The verdict and what to fix first, then each metric's errors, and where the runs came from."""
    unsaid = [warning for warning in review.worklist.warnings if warning not in review.warnings]
    to_fix = [
        Heading("What to fix"),
        *gaps.section(review.worklist, unsaid),
        Heading(f"Accuracy of {review.worklist.metric}"),
    ]
    blocks = accuracy(review, review.residuals, to_fix)
    if review.correction:
        blocks += corrections.section(review.correction)
    blocks += provenance({"Predicted": review.predicted, "Measured": review.measured})
    blocks += differences([d for d in review.differences if d.left and d.right], "Predicted", "Measured")
    models = review.standings.runs if review.standings else [review.predicted.name]
    return Document(f"{', '.join(models)} against {review.measured.name}", blocks)


def accuracy(compared: Comparison, drawn: Mapping[str, Residuals], to_fix: Sequence[Block] = ()) -> list[Block]:
    """Opens on the first metric's verdict. What to fix comes before its details, and the other metrics after."""
    (first, residuals), *others = drawn.items()
    blocks = ranking.section(compared) + comparison.estimated(compared)
    blocks += [Heading(f"The best model: {compared.predicted.name}")] * bool(compared.models)
    blocks += [*scores.verdict(compared.metrics[first], first), comparison.verdict(compared, first)]
    blocks.append(Bullets(compared.warnings, warning=True))
    headlines, *details = _metric_section(first, compared.metrics[first], residuals)
    blocks += [headlines, *to_fix, *details]
    agreeing = agreeing_counters(compared)
    if len(differing := {name: each for name, each in compared.metrics.items() if name not in agreeing}) > 1:
        blocks += [Heading("All metrics"), comparison.metrics_table(differing)]
    if agreeing:
        blocks.append(Paragraph(f"The two sides agree in {listed(agreeing, 12)}.", note=True))
    for name, residuals in others:
        blocks += [Heading(f"Accuracy of {name}"), *scores.verdict(compared.metrics[name], name)]
        blocks.append(comparison.verdict(compared, name))
        blocks += _metric_section(name, compared.metrics[name], residuals)
    return blocks


def written(review: Review, output: object) -> list[Block]:
    """What the terminal says once the report is written."""
    verdicts = [comparison.verdict(review, name) for name in review.residuals]
    score = scores.verdict(review.metrics[first := next(iter(review.residuals))], first)
    opening = ranking.verdict(review) + comparison.estimated(review)
    return [*opening, *score, *verdicts, gaps.verdict(review.worklist), Paragraph(f"Wrote {output}")]


def opening(name: str, metric: MetricComparison, residuals: Residuals) -> list[Block]:
    """A metric's few figures, with the others folded away, and its scatter plot."""
    caption = f"Error is (predicted - measured) / measured. The green band is the tolerance of {metric.tolerance}."
    if len(residuals.points) < metric.pairs:
        caption += f" Drawn: {len(residuals.points):,} of {metric.pairs:,} pairs, the largest errors among them."
    if residuals.beyond_histogram:
        caption += f" Beyond the histogram's range: {counted(residuals.beyond_histogram, 'pair')}."
    headlines = comparison.headlines(metric, name)
    others = [item for item in comparison.figures(metric, name).items if item not in headlines.items]
    return [
        headlines,
        Figures(others, folded="More figures"),
        Charts(lambda: [scatter(residuals, name, metric.unit, metric.tolerance), histogram(residuals)], caption),
    ]


def profiles(residuals: Residuals) -> list[Block]:
    """The error against each feature."""
    caption = "Dots are medians; bars span the 10th to the 90th percentile. The most telling feature is first."
    charts = Charts(lambda: list(map(profile, residuals.profiles)), caption, "Error against each feature")
    return [charts] if residuals.profiles else []


def _metric_section(name: str, metric: MetricComparison, residuals: Residuals) -> list[Block]:
    return [
        *opening(name, metric, residuals),
        *profiles(residuals),
        *comparison.groups(metric, name),
        *(scores.section(metric, name) or comparison.worst(metric, name)),
        *comparison.unmatched(metric, name),
    ]
