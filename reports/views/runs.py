"""Views of stored runs and of queries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command
from silcorr.correlate.data.receipt import Stored
from silcorr.correlate.store.catalogue import UseChange
from silcorr.correlate.store.query import QueryResult
from silcorr.correlate.store.receipts import RunList, RunState
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, moment, whole

if TYPE_CHECKING:
    from silcorr.correlate.store.backup import Backup


def stored(receipt: Stored) -> list[Block]:
    """What was stored."""
    lead = f"Stored run {receipt.run}" if receipt.created else f"Run {receipt.run} was already stored"
    features = f" Features: {listed(receipt.features, 12)}." if receipt.features else ""
    return [
        Verdict(
            f"{lead}: {counted(receipt.workloads, 'workload')}, {counted(receipt.results, 'result')}, "
            f"{receipt.failed:,} failed, {receipt.missing:,} missing."
        ),
        Paragraph(f"Key: {', '.join(receipt.key)}.{features} Metrics: {listed(receipt.metrics, 12)}."),
    ]


def run_list(listing: RunList) -> list[Block]:
    """A row for each run. Columns that no run fills are left out."""
    if not listing.runs:
        return [Paragraph(Message(f"No runs. Add one with `{command('ingest')}`, or try `{command('demo')}`."))]
    runs = listing.runs
    columns: dict[str, Row] = {
        "Run": [links.to("run", run.name) for run in runs],
        **{
            name.title(): [getattr(run, name) or "" for run in runs]
            for name in ("source", "design", "revision", "model", "version")
        },
        "Time (UTC)": [moment(run.at) for run in runs],
        "Workloads": [whole(run.workloads) for run in runs],
        "Failed": [whole(run.failed) for run in runs],
        "Withdrawn": [run.withdrawn or "" for run in runs],
    }
    return [Table.of(columns, right=("Workloads", "Failed"))]


def run_state(state: RunState) -> list[Block]:
    """Whether a run is now withdrawn."""
    run = state.run
    return [
        Paragraph(f"Run {run.name} is withdrawn: {run.withdrawn}" if run.withdrawn else f"Run {run.name} is in use.")
    ]


def use_changes(changes: Sequence[UseChange], set_aside: str) -> list[Block]:
    """Who set a run or a baseline aside, or put it back. `set_aside` is the word for the first."""
    rows = [
        (set_aside if each.reason else "Reinstated", moment(each.at), each.author or "", each.reason or "")
        for each in changes
    ]
    return [Table(("Event", "Time (UTC)", "By", "Reason"), rows, "llll")] if rows else []


def tables(backup: "Backup") -> list[Block]:
    """What a backup holds."""
    return [Table(("Table", "Rows"), [(name, whole(rows)) for name, rows in backup.rows.items()])]


def query(result: QueryResult) -> list[Block]:
    """The rows of a query."""
    rows = [list(map(_queried, row)) for row in result.rows]
    return [Table(result.columns, rows, "l" * len(result.columns))]


def _queried(value: Any) -> Cell:
    return Cell("NULL" if value is None else str(value), value if type(value) in (int, float) else None)
