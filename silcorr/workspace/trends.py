"""Requests and methods for trends."""

from silcorr.workspace.base import WorkspaceBase


class TrendMethods(WorkspaceBase):
    """Methods for trends."""
