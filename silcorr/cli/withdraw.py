"""silcorr withdraw"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def withdraw(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run's name.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the run should not be used.")],
    as_json: shared.Json = False,
) -> None:
    """Set a bad run aside, without deleting it.

    \b
    Example: silcorr withdraw rtl-0305 --reason 'wrong testbench'
    """
    from silcorr.reports.views.runs import run_state

    shared.show(shared.workspace(context).withdraw(run, reason=reason), run_state, as_json)
