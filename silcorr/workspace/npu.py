"""Requests and methods for the reference NPU."""

from silcorr.workspace.base import WorkspaceBase


class NpuMethods(WorkspaceBase):
    """Methods for the reference NPU."""
