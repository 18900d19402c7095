"""The Python API. Each module here holds one group of methods and the requests that they send."""

from silcorr.workspace.backup import BackupMethods
from silcorr.workspace.baselines import BaselineMethods
from silcorr.workspace.bringup import BringupMethods
from silcorr.workspace.calibration import CalibrationMethods
from silcorr.workspace.comparing import CompareMethods
from silcorr.workspace.corrections import CorrectionMethods
from silcorr.workspace.design import DesignMethods
from silcorr.workspace.gaps import GapMethods
from silcorr.workspace.gating import GateMethods
from silcorr.workspace.ingestion import IngestMethods
from silcorr.workspace.landscapes import LandscapeMethods
from silcorr.workspace.models import ModelMethods
from silcorr.workspace.npu import NpuMethods
from silcorr.workspace.reporting import ReportMethods
from silcorr.workspace.routing import RoutingMethods
from silcorr.workspace.runs import RunMethods
from silcorr.workspace.sampling import SamplingMethods
from silcorr.workspace.trends import TrendMethods


class Workspace(
    BackupMethods,
    BaselineMethods,
    BringupMethods,
    CalibrationMethods,
    CompareMethods,
    CorrectionMethods,
    DesignMethods,
    GapMethods,
    GateMethods,
    IngestMethods,
    LandscapeMethods,
    ModelMethods,
    NpuMethods,
    ReportMethods,
    RoutingMethods,
    RunMethods,
    SamplingMethods,
    TrendMethods,
):
    """A database of runs, and everything that the command line can do with it.

    `db` defaults to ``$SILCORR_DB``, then ``silcorr.duckdb``. `settings` defaults to ``$SILCORR_SETTINGS``,
    then the nearest ``silcorr.toml``. A workspace holds the file only while a method runs, so it needs no closing.
    """
