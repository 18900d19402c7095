"""silcorr backup"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    output: Annotated[str, typer.Option(metavar="DIR", help="A new or empty folder.")],
    as_json: shared.Json = False,
) -> None:
    """Copy the whole database to partitioned Parquet.

    \b
    Example: silcorr backup --output backup-2026-03-05
    """
    from silcorr.reports.views.runs import tables

    shared.show(shared.workspace(context).backup(output), tables, as_json)
