"""silcorr runs"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def runs(
    context: typer.Context,
    selector: Annotated[str | None, typer.Argument(metavar="[SELECTOR]", help="Such as source=rtl,revision=B.")] = None,
    as_json: shared.Json = False,
) -> None:
    """List the stored runs.

    \b
    Example: silcorr runs source=rtl
    """
    from silcorr.reports.views.runs import run_list

    shared.show(shared.workspace(context).list_runs(selector), run_list, as_json)
