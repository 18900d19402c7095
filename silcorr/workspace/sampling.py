"""Requests and methods for what to measure next."""

from silcorr.workspace.base import WorkspaceBase


class SamplingMethods(WorkspaceBase):
    """Methods for what to measure next."""
