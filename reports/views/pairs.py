"""Views of the table of pairs, and of ranked classes."""

from silcorr.correlate.analysis.pair_table import PairRows, RankedClasses
from silcorr.correlate.data.records import finite
from silcorr.reports import links
from silcorr.reports.document import Row, Table
from silcorr.reports.formatting import percent, whole
from silcorr.reports.views.comparison import pairs_table


def table(found: PairRows) -> Table:
    """A row for each pair, or for each workload that is in none."""
    keys = found.features[found.key].fillna("").to_dict("records")
    names = [links.workload(*both, found.metric) for both in zip(found.figures["workload"], keys, strict=True)]
    if "error" not in found.figures:
        return Table(["Workload"], [[name] for name in names])
    predicted, measured, errors = (found.figures[name] for name in ("predicted", "measured", "error"))
    return pairs_table(zip(names, predicted, measured, map(finite, errors), strict=True), found.unit)


def classes(ranked: RankedClasses, metric: str) -> Table:
    """A row for each class, with its share of all of the error."""
    rows: list[Row] = [
        (
            *(
                links.of_class(shown, ranked.feature, each.value, metric)
                for shown in (each.value or "(none)", whole(each.pairs))
            ),
            percent(each.mape),
            percent(each.bias, signed=True),
            percent(each.share, digits=1),
        )
        for each in ranked.classes
    ]
    return Table((ranked.feature, "Pairs", "MAPE", "Bias", "Share"), rows, title=f"By {ranked.feature}")
