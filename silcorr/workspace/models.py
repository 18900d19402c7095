"""Requests and methods for analytical models."""

from silcorr.workspace.base import WorkspaceBase


class ModelMethods(WorkspaceBase):
    """Methods for analytical models."""
