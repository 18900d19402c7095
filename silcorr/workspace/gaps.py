"""Requests and methods for gaps."""

from silcorr.workspace.base import WorkspaceBase


class GapMethods(WorkspaceBase):
    """Methods for gaps."""
