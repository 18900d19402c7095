"""Ingesting files and frames."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from silcorr.correlate.cells import require_name
from silcorr.correlate.store.receipts import Stored
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.pipeline import read_run
from silcorr.ingest.tables.inference import NotObviousError
from silcorr.workspace.base import WorkspaceBase
from silcorr.workspace.runs import StoreRun


class IngestMethods(WorkspaceBase):
    """Methods that bring results in."""

    def ingest(
        self,
        inputs: str | Path | Sequence[str | Path] | pd.DataFrame,
        *,
        run: str,
        recipe: str | None = None,
        **options: Any,
    ) -> Stored:
        """Read files, folders, globs or a frame, check the results, and store them as one run.

        Each option of `silcorr ingest` is a keyword, such as ``source="rtl"``, ``key=["m", "n"]``,
        ``metric="time:us=latency"`` or ``tag={"commit": "1f3a"}``. They override those of the recipe.
        """
        recipes = self.settings.recipes
        chosen = (recipes[require_name("recipe", recipe, recipes)] if recipe else IngestOptions()).overridden(options)
        inputs = [inputs] if isinstance(inputs, str | Path) else inputs
        try:
            checked, warnings = read_run(inputs, run, chosen, self.settings.checks)
        except NotObviousError as error:
            paths = ["FILE"] if isinstance(inputs, pd.DataFrame) else [str(path) for path in inputs]
            command = shlex.join(["silcorr", "ingest", *paths, "--run", run, *chosen.as_arguments()])
            advice = f"Check this guess, and run it:\n  {command} {error.suggestion}"
            raise NotObviousError(f"{error}\n{advice}", error.suggestion) from error
        return self._backend.send(StoreRun(run=checked)).warned(warnings)
