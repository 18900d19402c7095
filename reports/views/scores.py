"""Views of a roll-up's score, and of the scorecard."""

from collections.abc import Sequence

from silcorr.correlate.analysis.comparison import Comparison, MetricComparison
from silcorr.correlate.analysis.scores import Contribution, ErrorSplit, GroupScore, TypeShare
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Paragraph, Row, Sentence, Table, Verdict
from silcorr.reports.formatting import counted, formatted, out_of, percent, quantity, whole
from silcorr.reports.shortening import first_rows

_GROUPS, _MEMBERS, _TYPES, _COUNTERS = 60, 10, 12, 30


def verdict(metric: MetricComparison, name: str) -> list[Block]:
    """The suite's score in a sentence, if there is one."""
    score = metric.geomean
    if not score or score.error is None:
        return []
    groups = metric.groups or []
    partial = sum(group.paired < group.members for group in groups)
    scope = f", {partial:,} of which paired only in part," if partial else ""
    return [
        Verdict(
            Sentence(
                f"The geometric mean of {name} over ",
                links.to("pairs", counted(metric.pairs, "group"), metric=name),
                f"{scope} is {quantity(score.predicted, metric.unit)} predicted and "
                f"{quantity(score.measured, metric.unit)} measured: {percent(score.error, signed=True)}.",
            )
        )
    ]


def section(metric: MetricComparison, name: str) -> list[Block]:
    """Each group, and the members that weigh most in the score."""
    if not metric.groups:
        return []
    is_weighted = any(member.weight is not None for member in metric.contributions or [])
    groups = _groups(metric.groups, metric.unit, name, "Weight paired" if is_weighted else "")
    types = [block for feature, found in (metric.types or {}).items() for block in _types(feature, found)]
    return [*groups, *_split(metric.split), *types, *_members(metric.contributions or [], metric.unit, name)]


def _split(split: ErrorSplit | None) -> list[Block]:
    if not split or not (split.only_predicted or split.only_measured):
        return []
    return [
        Paragraph(
            f"Of the bias, {split.paired:+z.2f} points come from members that pair, {split.only_measured:+z.2f} from "
            f"those that the model lacks, and {split.only_predicted:+z.2f} from those that were not measured."
        )
    ]


def _types(feature: str, found: Sequence[TypeShare]) -> list[Block]:
    has_points = any(each.points is not None for each in found)
    columns: dict[str, Row] = {
        feature: [each.value or "(not stated)" for each in found],
        "Members": [whole(each.members) for each in found],
        "Share predicted": [_share(each.predicted_share) for each in found],
        "Share measured": [_share(each.measured_share) for each in found],
        "Points of the bias": [formatted(each.points, "+z,.2f") if has_points else "" for each in found],
    }
    title = f"Where the error comes from, by {feature}" if has_points else f"What the totals are made of, by {feature}"
    return first_rows(Table.of(columns, list(columns)[1:], title), _TYPES, "type")


def _share(share: float | None) -> Cell | str:
    return "" if share is None else percent(share, digits=1)


def _members(ranked: Sequence[Contribution], unit: str, name: str) -> list[Block]:
    members = [each for each in ranked[:_MEMBERS] if each.gap and (each.points is None or round(each.points, 2))]
    columns: dict[str, Row] = {
        "Member": [links.to("workload", m.workload, name=m.group, member=m.workload, metric=name) for m in members],
        "Weight": ["" if member.weight is None else formatted(member.weight, ".3f") for member in members],
        "Predicted": [quantity(member.predicted, unit) for member in members],
        "Measured": [quantity(member.measured, unit) for member in members],
        "Share of its group's gap": [percent(member.group_share, digits=1) for member in members],
        "Points of the score": [formatted(member.points, "+z,.2f") for member in members],
    }
    return [Table.of(columns, list(columns)[1:], f"Members that weigh most in the score of {name}")] if members else []


def _groups(groups: Sequence[GroupScore], unit: str, name: str, weighed: str) -> list[Block]:
    shown = sorted(groups, key=lambda group: -abs(group.error or 0))[:_GROUPS]
    columns: dict[str, Row] = {
        ", ".join(groups[0].key): [links.workload(group.workload, group.key, name) for group in shown],
        "Predicted": [quantity(group.predicted, unit) for group in shown],
        "Measured": [quantity(group.measured, unit) for group in shown],
        "Error": [percent(group.error, signed=True) for group in shown],
        "Members paired": [out_of(group.paired, group.members) for group in shown],
        weighed: [percent(group.coverage, digits=1) if weighed else "" for group in shown],
    }
    table = Table.of(columns, list(columns)[1:], f"Groups, by their error in {name}")
    every = links.to("pairs", counted(len(groups), "group"), metric=name)
    return [
        table,
        *(
            [Paragraph(Sentence(f"These are the worst {_GROUPS} of ", every, "."), note=True)]
            if groups[_GROUPS:]
            else []
        ),
    ]


def scorecard(comparison: Comparison) -> list[Block]:
    """The metrics that a table of MAPE would not show, or would show without their zeros."""
    others = [
        each for each in comparison.scorecard if each.measure == "absolute" or each.metric not in comparison.metrics
    ]
    if not others:
        return []
    columns: dict[str, Row] = {
        "Counter": [links.to("metric", each.metric) for each in others],
        "Zeros": [whole(each.zeros) for each in others],
        "Mean predicted": [quantity(each.mean_predicted, each.unit) for each in others],
        "Mean measured": [quantity(each.mean_measured, each.unit) for each in others],
        "Mean miss": [quantity(each.mean_absolute_error, each.unit) for each in others],
        "Score": [percent(each.score) for each in others],
    }
    only_zeros = all(each.measure == "absolute" for each in others)
    title = "Counters that are often zero" if only_zeros else "Other counters, and those that are often zero"
    note = "The score is MAPE, or for a counter that is often zero, the mean miss over the mean measurement."
    return [
        *first_rows(Table.of(columns, list(columns)[1:], title), _COUNTERS, "counter"),
        Paragraph(note, note=True),
    ]
