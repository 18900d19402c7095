"""The demo: the whole loop, from nothing to a report."""

import shlex
import tempfile
from pathlib import Path

from silcorr.correlate.comparison import Comparison
from silcorr.correlate.errors import ConflictError
from silcorr.correlate.records import Result
from silcorr.demo.host import store_host_runs
from silcorr.reports.document import Block, Code, Paragraph
from silcorr.reports.views.comparison import summary
from silcorr.workspace import Workspace


class Demo(Result):
    """What the demo wrote and found."""

    database: Path
    report: Path
    host: Comparison


def run_demo(folder: str | Path = "silcorr-demo", *, seed: int = 0) -> Demo:
    """Write `silcorr.duckdb` and `report.html` into the folder, in place of an earlier demo's."""
    database, report = Path(folder) / "silcorr.duckdb", Path(folder) / "report.html"
    earlier = {run.name for run in Workspace(database).list_runs().runs}
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        fresh = Path(scratch) / database.name
        workspace = Workspace(fresh)
        predicted, measured = store_host_runs(workspace, seed)
        if earlier - {run.name for run in workspace.list_runs().runs}:
            raise ConflictError(f"{database} holds runs that the demo did not make. Give the demo another folder.")
        workspace.report(predicted, measured, output=report, seed=seed)
        host = workspace.compare(predicted, measured, worst=5, seed=seed)
        fresh.replace(database)
    return Demo(database=database, report=report, host=host)


def story(demo: Demo) -> list[Block]:
    """The demo as the terminal shows it."""
    return [
        Paragraph("Timed matrix products on this machine, and predicted them with a roofline from its own peaks."),
        *summary(demo.host),
        Paragraph(f"Open {demo.report} in a browser, or look further:"),
        Code(f"  silcorr --db {shlex.quote(str(demo.database))} compare roofline host --by m"),
    ]
