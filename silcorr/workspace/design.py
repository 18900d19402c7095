"""Requests and methods for design questions."""

from silcorr.workspace.base import WorkspaceBase


class DesignMethods(WorkspaceBase):
    """Methods for design questions."""
