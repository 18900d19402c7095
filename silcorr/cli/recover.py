"""silcorr recover"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def recover(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder that `backup` wrote.")],
    as_json: shared.Json = False,
) -> None:
    """Load a backup into a new database.

    \b
    Example: silcorr --db new.duckdb recover backup-2026-03-05
    """
    from silcorr.reports.views.runs import tables

    shared.show(shared.workspace(context).recover(folder), tables, as_json)
