"""silcorr devices"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def devices(
    context: typer.Context,
    device: Annotated[str | None, typer.Argument(metavar="[NAME|FILE]", help="Check and show this device.")] = None,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Write it as a device file, to edit.")] = None,
    as_json: shared.Json = False,
) -> None:
    """List the devices and models, or show one device.

    \b
    Example: silcorr devices b200 --output my.toml
    """
    from silcorr.reports.views import models as views

    shared.show(shared.workspace(context).devices(**shared.arguments(context)), views.catalogue, as_json)
