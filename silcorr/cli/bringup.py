"""silcorr bringup"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def bringup(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The model's run.")],
    rtl: Annotated[str, typer.Argument(metavar="RTL", help="The RTL or emulation run. It may cover few workloads.")],
    silicon: Annotated[str, typer.Argument(metavar="SILICON", help="The silicon's run.")],
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Also write .html, .md or .json.")] = None,
    clock: Annotated[
        str | None, typer.Option(metavar="FREQ", help="The planned clock. Default: the model's, then the RTL's.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Such as 'energy <= 2mJ where m > 64'. Repeatable.")
    ] = None,
    tolerance: shared.Tolerance = None,
    on: shared.On = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Say whether the chip, the RTL or the model explains each miss.

    \b
    Example: silcorr bringup model rtl silicon --output bringup.html
    """
    from silcorr.reports.views.bringup import summary

    shared.show(shared.workspace(context).bringup(**shared.arguments(context)), summary, as_json)
