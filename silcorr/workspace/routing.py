"""Requests and methods for routing."""

from silcorr.workspace.base import WorkspaceBase


class RoutingMethods(WorkspaceBase):
    """Methods for routing."""
