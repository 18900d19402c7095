"""Requests and methods for Parquet backups."""

from silcorr.workspace.base import WorkspaceBase


class BackupMethods(WorkspaceBase):
    """Methods for Parquet backups."""
