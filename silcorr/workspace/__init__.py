"""The Python API. Each module here holds one group of methods and the requests that they send."""

from silcorr.workspace.comparing import CompareMethods
from silcorr.workspace.ingestion import IngestMethods
from silcorr.workspace.reporting import ReportMethods
from silcorr.workspace.runs import RunMethods


class Workspace(
    CompareMethods,
    IngestMethods,
    ReportMethods,
    RunMethods,
):
    """A database of runs, and everything that the command line can do with it.

    `db` defaults to ``$SILCORR_DB``, then ``silcorr.duckdb``. `settings` defaults to ``$SILCORR_SETTINGS``,
    then the nearest ``silcorr.toml``. A workspace holds the file only while a method runs, so it needs no closing.
    """
