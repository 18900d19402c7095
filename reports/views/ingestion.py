"""Views of an ingest and of the formats."""

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.run import Run
from silcorr.ingest.summary import FormatList, Ingested, Unused
from silcorr.reports.document import Block, Paragraph, Table, Verdict
from silcorr.reports.formatting import counted
from silcorr.reports.views.runs import stored


def ingested(receipt: Ingested) -> list[Block]:
    """What was stored, and what became of the files."""
    files = (
        f"Read {counted(receipt.files_read, 'file')} ({receipt.format}): {len(receipt.files_failed):,} with failed "
        f"results. Skipped {len(receipt.files_skipped):,}."
    )
    return [*stored(receipt), *([Paragraph(files)] if receipt.files_read else []), *_unused(receipt.unused)]


def foreseen(run: Run) -> list[Block]:
    """What would be stored."""
    info, statuses = run.info, run.results["status"].value_counts()
    metrics = [f"{name} ({metric.unit})" if metric.unit else name for name, metric in info.metrics.items()]
    parts = {"Key": info.key, "Metrics": metrics, "Features": info.features, "Conditions": info.conditions}
    return [
        Verdict(
            f"Nothing is stored yet. Run {run.name} would have {counted(len(run.cells), 'workload')} and "
            f"{counted(len(run.results), 'result')}: {statuses['failed']:,} failed, {statuses['missing']:,} missing."
        ),
        Paragraph(" ".join(f"{title}: {listed(names, 12)}." for title, names in parts.items() if names)),
    ]


def _unused(unused: Unused) -> list[Block]:
    parts = [counted(unused.lines, "line") + " of data"] if unused.lines else []
    parts += [f"{counted(len(unused.columns), 'column')} ({listed(unused.columns)})"] if unused.columns else []
    return [Paragraph(f"Not stored: {' and '.join(parts)}.")] if parts else []


def format_list(listing: FormatList) -> list[Block]:
    """A row for each format."""
    rows = [
        [each.name, each.description, ", ".join(each.metrics), " ".join(f"{k}={v}" for k, v in each.select.items())]
        for each in listing.formats
    ]
    return [
        Table(["Format", "What it reads", "Metrics", "Default --select"], rows, "llll"),
        Paragraph("A tool's other counters are kept under their own names.", note=True),
    ]
