"""Requests and methods for landscapes."""

from silcorr.workspace.base import WorkspaceBase


class LandscapeMethods(WorkspaceBase):
    """Methods for landscapes."""
