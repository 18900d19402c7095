"""Requests and methods for corrections."""

from silcorr.workspace.base import WorkspaceBase


class CorrectionMethods(WorkspaceBase):
    """Methods for corrections."""
