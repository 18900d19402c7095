"""Views of several models against one reference."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from silcorr.correlate.analysis.comparison import Comparison, MetricComparison, RankedModel
from silcorr.correlate.analysis.contests import Contest, RankedWorkload, Standings
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Paragraph, Row, Sentence, Table, Verdict
from silcorr.reports.formatting import counted, formatted, percent, quantity, whole
from silcorr.reports.views.confidence import TOO_FEW, families

_MARKS = {"improved": "better, ", "regressed": "worse, "}


def section(result: Comparison, most: int = 100) -> list[Block]:
    """The ranking, the differences, and up to `most` workloads by models. Nothing for a single model."""
    if not (standings := result.standings):
        return []
    return [
        *verdict(result),
        _ranks(result, standings.metric),
        _differences(result, standings),
        *_workloads(result, standings, most),
        *_other_metrics(result),
    ]


def verdict(result: Comparison) -> list[Block]:
    """Which model is best, and whether its lead is beyond chance. Nothing for a single model."""
    if not (standings := result.standings):
        return []
    best, second = result.models[:2]
    close = [contest.run for contest in best.versus if not contest.significant]
    mapes = [percent(_first(model).mape) for model in (best, second)]
    lead = f"Its lead over {' and '.join(close)} could be chance." if close else "Its lead is beyond chance."
    if any(contest.too_few for contest in best.versus):
        lead = f"Whether its lead is beyond chance: {TOO_FEW}."
    text = Sentence(
        links.to("run", best.run),
        f" is {'closest' if second.rank > 1 else 'as close as any'} to ",
        links.to("run", result.measured.name),
        f" in {standings.metric}: a MAPE of {mapes[0]} against {mapes[1]} for ",
        links.to("run", second.run),
        ", on ",
        links.to("changes", counted(standings.pairs, "common workload"), change=None),
        f". {lead}",
    )
    return [Verdict(text)]


def _first(model: RankedModel) -> MetricComparison:
    return next(iter(model.metrics.values()))


def _ranks(result: Comparison, metric: str) -> Table:
    own = [_first(model) for model in result.models]
    columns: dict[str, Row] = {
        "Model": [
            links.to("pairs", m.run, predicted=m.run, measured=result.measured.name, metric=metric)
            for m in result.models
        ],
        "Rank": [whole(model.rank) for model in result.models],
        "MAPE": [percent(each.mape) for each in own],
        "Median": [percent(each.median_ape) for each in own],
        "Bias": [percent(each.bias, signed=True) for each in own],
        f"Within {own[0].tolerance}": [percent(each.within_tolerance, digits=1) for each in own],
        "Score": [quantity(each.geomean.predicted, each.unit) if each.geomean else "" for each in own],
        "Its error": [percent(each.geomean.error, signed=True) if each.geomean else "" for each in own],
    }
    score = f", whose measured score is {quantity(own[0].geomean.measured, own[0].unit)}" if own[0].geomean else ""
    return Table.of(columns, list(columns)[1:], f"Models, by their error in {metric}{score}")


def _differences(result: Comparison, standings: Standings) -> Table:
    """Each model against the one named before it, and against the best."""
    versus: dict[tuple[str, str], Contest] = {(m.run, c.run): c for m in result.models for c in m.versus}
    couples = [(new, old) for old, new in pairwise(standings.runs)]
    couples += [couple for couple in versus if couple[0] == result.models[0].run and couple[::-1] not in couples]
    rows: list[Row] = [
        (
            *(links.to("run", run) for run in couple),
            formatted(contest.difference, "+z,.2f"),
            *(
                links.to("changes", whole(count), model=couple[0], against=couple[1], change=change)
                for change, count in (("improved", contest.improved), ("regressed", contest.regressed))
            ),
            Cell("< 0.001", contest.p_value) if contest.p_value < 0.001 else formatted(contest.p_value, ".3f"),
            "yes" if contest.significant else TOO_FEW if contest.too_few else "no",
        )
        for couple, contest in {couple: versus[couple] for couple in couples}.items()
    ]
    columns = ("Model", "Against", "MAPE points", "Improved", "Regressed", "p", "Beyond chance")
    return Table(
        columns,
        rows,
        "llrrrrl",
        f"Differences (families: {families(standings.families)})" if standings.families.by else "Differences",
    )


def _workloads(result: Comparison, standings: Standings, most: int) -> list[Block]:
    shown = standings.workloads[:most]
    note = Sentence("Better and worse are against the model to the left.")
    if len(shown) < standings.pairs:
        total = links.to("changes", whole(standings.pairs), change=None)
        note = Sentence(f"{note} These are the {len(shown):,} of ", total, " on which the models differ most.")
    return [errors_table(result, standings, shown), Paragraph(note, note=True)]


def errors_table(result: Comparison, standings: Standings, shown: Sequence[RankedWorkload]) -> Table:
    """Some workloads, with each model's error."""
    unit = _first(result.models[0]).unit
    rows = [
        (
            links.workload(each.workload, each.key, standings.metric),
            quantity(each.measured, unit),
            *(_error(each.errors[run], each.changes.get(run, "")) for run in standings.runs),
        )
        for each in shown
    ]
    return Table(("Workload", "Measured", *standings.runs), rows, "lr" + "r" * len(standings.runs), "Errors by model")


def _error(error: float, change: str) -> Cell:
    cell = percent(error, signed=True)
    return replace(cell, text=_MARKS.get(change, "") + cell.text)


def _other_metrics(result: Comparison) -> list[Block]:
    scores = [{name.casefold(): own.mape for name, own in model.metrics.items()} for model in result.models]
    rows: list[Row] = [
        (links.to("metric", name), *(percent(own[name.casefold()]) for own in scores)) for name in result.metrics
    ]
    return [Table(("Metric", *(m.run for m in result.models)), rows, title="MAPE of each metric")] if rows[1:] else []
