"""The demo: the whole loop, from nothing to a report."""

import tempfile
from pathlib import Path

from silcorr.correlate.errors import ConflictError, listed
from silcorr.demo.host import store_host_runs
from silcorr.demo.npu import follow_npu
from silcorr.demo.results import Demo, Score
from silcorr.demo.views import document
from silcorr.reports.output import write_report
from silcorr.workspace import Workspace

__all__ = ["Demo", "run_demo"]


def run_demo(folder: str | Path = "silcorr-demo", *, seed: int = 0) -> Demo:
    """Write `silcorr.duckdb` and `report.html` into the folder, in place of an earlier demo's."""
    database, report = Path(folder) / "silcorr.duckdb", Path(folder) / "report.html"
    earlier = _contents(Workspace(database))
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        fresh, no_settings = Path(scratch) / database.name, Path(scratch) / "silcorr.toml"
        no_settings.touch()
        workspace = Workspace(fresh, settings=no_settings)
        host = workspace.report(*store_host_runs(workspace, seed), metric="time", worst=5, seed=seed)
        npu = follow_npu(workspace, seed)
        if others := sorted(earlier - _contents(workspace)):
            raise ConflictError(f"{database} holds {listed(others)}, which the demo did not make. Use another folder.")
        demo = Demo(database=database, report=report, npu=npu, host=Score.of(host), warnings=host.warnings)
        write_report(report, demo, document)
        fresh.replace(database)
    return demo


def _contents(workspace: Workspace) -> set[str]:
    """What would be lost if the database were replaced."""
    return {
        *(f"run {run.name}" for run in workspace.list_runs().runs),
        *(f"correction {each.name}@{each.version}" for each in workspace.list_corrections().corrections),
    }
