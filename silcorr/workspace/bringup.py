"""Requests and methods for bring-up reviews."""

from silcorr.workspace.base import WorkspaceBase


class BringupMethods(WorkspaceBase):
    """Methods for bring-up reviews."""
