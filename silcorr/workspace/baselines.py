"""Requests and methods for baselines and the gate."""

from silcorr.workspace.base import WorkspaceBase


class BaselineMethods(WorkspaceBase):
    """Methods for baselines and the gate."""
