"""Views of a comparison."""

from collections.abc import Iterable, Mapping

from silcorr.correlate.analysis.accuracy import Accuracy
from silcorr.correlate.analysis.comparison import Comparison, MetricComparison, Miss, Unseen
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Figures, Heading, Paragraph, Sentence, Table, Verdict
from silcorr.reports.formatting import counted, number, percent, quantity, whole
from silcorr.reports.views import estimates, ranking, scores
from silcorr.reports.views.confidence import ends, families

_RANKED_WORKLOADS = 30
DETAILED_METRICS = 3
"""How many metrics get a section of their own. All of them get a row in the summary."""
UNMATCHED = {
    "only_measured": "Only measured",
    "only_predicted": "Only predicted",
    "excluded": "Excluded: failed, missing or zero",
}


def summary(comparison: Comparison) -> list[Block]:
    """The comparison as the terminal shows it."""
    if comparison.models:
        return ranking.section(comparison, _RANKED_WORKLOADS) + unseen_section(comparison.unseen)
    blocks = estimated(comparison)
    for name, metric in list(comparison.metrics.items())[:DETAILED_METRICS]:
        blocks += [*scores.verdict(metric, name), verdict(comparison, name), figures(metric, name)]
        blocks += groups(metric, name) + (scores.section(metric, name) or worst(metric, name))
    return blocks + all_metrics(comparison) + unseen_section(comparison.unseen)


def estimated(comparison: Comparison) -> list[Block]:
    """With a subset, what it says of the whole suite."""
    found = {name: metric.estimate for name, metric in comparison.metrics.items() if metric.estimate}
    return [
        *(estimates.verdict(found[name], name) for name in list(found)[:1]),
        *estimates.section(found, "The figures below are those of the measured workloads alone, unweighted."),
    ]


def verdict(comparison: Comparison, name: str) -> Verdict:
    """How accurate the model is, in a sentence."""
    metric = comparison.metrics[name]
    bias, size = metric.bias or 0, metric.mape or 0
    lean = "" if abs(bias) <= size / 2 else f", mostly too {'high' if bias > 0 else 'low'}"
    coverage = metric.coverage.by_count
    scope = f" (only {percent(coverage, digits=1)} of those measured)" if coverage < 99.95 else ""
    return Verdict(
        Sentence(
            links.to("run", comparison.predicted.name),
            f" misses the {name} of ",
            links.to("run", comparison.measured.name),
            f" by {percent(metric.mape)} on average{lean}; {percent(metric.within_tolerance, digits=1)} of ",
            links.to("pairs", counted(metric.pairs, "group" if metric.groups else "workload"), metric=name),
            f"{scope} {'is' if metric.pairs == 1 else 'are'} within {metric.tolerance}.",
        )
    )


def headlines(metric: MetricComparison, name: str) -> Figures:
    """The few figures that a page opens on."""
    return Figures(
        [
            ("MAPE", percent(metric.mape)),
            ("Bias", percent(metric.bias, signed=True)),
            ("95th percentile", percent(metric.p95_ape)),
            (f"Within {metric.tolerance}", percent(metric.within_tolerance)),
            ("Pairs", links.to("pairs", whole(metric.pairs), metric=name)),
        ]
    )


def figures(metric: MetricComparison, name: str | None = None) -> Figures:
    """The accuracy figures, coverage and noise."""
    noise = metric.noise
    pairs = links.to("pairs", whole(metric.pairs), metric=name)
    count = {kind: links.to("unmatched", whole(getattr(metric, kind)), status=kind, metric=name) for kind in UNMATCHED}
    of_score = [("95% interval of the score's error", ends(metric.geomean_interval))] if metric.geomean else []
    return Figures(
        [
            ("MAPE", percent(metric.mape)),
            ("95% interval of MAPE", ends(metric.mape_interval)),
            *of_score,
            ("Families", families(metric.families)),
            ("Median error size", percent(metric.median_ape)),
            ("95th percentile", percent(metric.p95_ape)),
            ("Largest", percent(metric.max_ape)),
            ("Bias", percent(metric.bias, signed=True)),
            ("Error of the total", percent(metric.total_error, signed=True)),
            (f"Within {metric.tolerance}", percent(metric.within_tolerance)),
            ("Pearson", number(metric.pearson)),
            ("Spearman / Kendall", Sentence(number(metric.spearman), " / ", number(metric.kendall))),
            ("Pairs / excluded", Sentence(pairs, " / ", count["excluded"])),
            ("Only predicted / measured", Sentence(count["only_predicted"], " / ", count["only_measured"])),
            ("Coverage by count", percent(metric.coverage.by_count, digits=1)),
            ("Coverage of the total", percent(metric.coverage.by_share, digits=1)),
            (
                f"Noise in {counted(noise.workloads, 'repeated workload')}" if noise.workloads else "Measurement noise",
                percent(noise.percent) if noise.workloads else "no repeats",
            ),
        ]
    )


def accuracy_table(heading: str, rows: Iterable[tuple[Cell | str, Accuracy]], title: str | None = None) -> Table:
    """Several accuracies, a row each."""
    return Table(
        (heading, "Pairs", "MAPE", "Median", "p95", "Bias", "Total", "In tolerance"),
        [
            (
                label,
                links.count_of(label, whole(row.pairs)),
                *(percent(size) for size in (row.mape, row.median_ape, row.p95_ape)),
                *(percent(error, signed=True) for error in (row.bias, row.total_error)),
                percent(row.within_tolerance),
            )
            for label, row in rows
        ],
        title=title,
    )


def metrics_table(metrics: Mapping[str, Accuracy], title: str | None = None) -> Table:
    """A row for each metric."""
    return accuracy_table("Metric", [(links.to("metric", name), own) for name, own in metrics.items()], title)


def groups(metric: MetricComparison, name: str | None = None) -> list[Block]:
    """A table for each feature that was asked for."""
    tables: list[Block] = []
    for feature, found in metric.by.items():
        classes = [links.of_class(g.value or "(none)", feature, g.value, name) for g in found]
        tables.append(accuracy_table(feature, zip(classes, found, strict=True), f"By {feature}"))
    return tables


def worst(metric: MetricComparison, name: str | None = None) -> list[Block]:
    """The workloads with the largest errors."""
    return [misses_table(metric.worst, metric.unit, "Worst workloads", name)] if metric.worst else []


def misses_table(misses: Iterable[Miss], unit: str, title: str, metric: str | None = None) -> Table:
    """A row for each miss, which leads to its workload."""
    pairs = [(links.workload(m.workload, m.key, metric), m.predicted, m.measured, m.error) for m in misses]
    return pairs_table(pairs, unit, title)


def pairs_table(
    pairs: Iterable[tuple[Cell | str, float, float, float | None]], unit: str, title: str | None = None
) -> Table:
    """A row for each pair, from its name, prediction, measurement and error."""
    rows = [(name, quantity(p, unit), quantity(m, unit), percent(error, signed=True)) for name, p, m, error in pairs]
    return Table(("Workload", "Predicted", "Measured", "Error"), rows, title=title)


def unmatched(metric: MetricComparison, name: str | None = None) -> list[Block]:
    """Examples of the workloads that are in no pair."""
    rows = []
    for status, kind in UNMATCHED.items():
        if count := getattr(metric, status):
            examples = getattr(metric.unmatched, status)
            shown = "; ".join(examples) + ("; ..." if count > len(examples) else "")
            rows.append((kind, links.to("unmatched", whole(count), status=status, metric=name), shown))
    found = Table(("Kind", "Count", "Workloads"), rows, "lrl") if rows else Paragraph("Every workload is in a pair.")
    return [Heading("Unmatched workloads", 3), found]


def all_metrics(comparison: Comparison) -> list[Block]:
    """A row for each metric, where there are several."""
    table: list[Block] = [metrics_table(comparison.metrics, "All metrics")] if len(comparison.metrics) > 1 else []
    return table + scores.scorecard(comparison)


def unseen_section(unseen: Unseen | None) -> list[Block]:
    """A corrected run on the workloads that did not train its correction."""
    if not unseen or not unseen.pairs:
        return []
    rows = [*([("Raw", unseen.raw)] if unseen.raw else []), ("Corrected", unseen)]
    return [
        accuracy_table(unseen.metric, rows, f"Unseen workloads, which did not train {unseen.correction}"),
        Paragraph(f"The 90% intervals hold {percent(unseen.interval_coverage, digits=1)} of these measurements."),
    ]
