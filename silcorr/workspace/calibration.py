"""Requests and methods for calibration and microbenchmarks."""

from silcorr.workspace.base import WorkspaceBase


class CalibrationMethods(WorkspaceBase):
    """Methods for calibration and microbenchmarks."""
