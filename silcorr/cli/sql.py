"""silcorr sql"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    as_json: shared.Json = False,
) -> None:
    """Query the database, read-only.

    \b
    Example: silcorr sql "SELECT run, count(*) FROM results GROUP BY run"
    """
    from silcorr.reports.views import runs

    shared.show(shared.workspace(context).query(query), runs.query, as_json)
