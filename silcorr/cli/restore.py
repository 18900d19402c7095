"""silcorr restore"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def restore(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run's name.")],
    as_json: shared.Json = False,
) -> None:
    """Bring a withdrawn run back.

    \b
    Example: silcorr restore rtl-0305
    """
    from silcorr.reports.views.runs import run_state

    shared.show(shared.workspace(context).restore(run), run_state, as_json)
