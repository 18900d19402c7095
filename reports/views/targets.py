"""The view of targets."""

from collections.abc import Sequence

from silcorr.correlate.analysis.targets import TargetOutcome
from silcorr.reports.document import Row, Table
from silcorr.reports.formatting import out_of, quantity


def target_table(outcomes: Sequence[TargetOutcome]) -> Table:
    """A row for each target."""
    columns: dict[str, Row] = {
        "Target": [each.target for each in outcomes],
        "Outcome": [each.outcome if each.met else each.outcome.upper() for each in outcomes],
        "Worst or total": [quantity(each.value, each.unit) for each in outcomes],
        "90% interval": [_interval(each) for each in outcomes],
        "Workloads missing it": [out_of(each.missed, each.workloads) for each in outcomes],
        "Such as": ["; ".join(each.examples[:3]) for each in outcomes],
    }
    return Table.of(columns, list(columns)[2:-1])


def _interval(outcome: TargetOutcome) -> str:
    if outcome.low is None:
        return ""
    return f"{quantity(outcome.low, outcome.unit)} to {quantity(outcome.high, outcome.unit)}"
