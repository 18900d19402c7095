"""silcorr merge"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def merge(
    context: typer.Context,
    shards: Annotated[list[str], typer.Argument(metavar="RUN...", help="The runs to merge.")],
    run: shared.NewRun,
    as_json: shared.Json = False,
) -> None:
    """Make one run from a farm's shards.

    \b
    Example: silcorr merge shard-1 shard-2 --run nightly
    """
    from silcorr.reports.views.runs import stored

    shared.show(shared.workspace(context).merge(shards, run=run), stored, as_json)
