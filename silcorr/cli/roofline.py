"""silcorr roofline"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def roofline(
    context: typer.Context,
    measured: shared.Measured,
    device: models.Device,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the chart (.html), or its figures (.md, .json).")
    ] = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Chart measurements under a device's roofline.

    \b
    Example: silcorr roofline gpu --device b200 --output roofline.html
    """
    from silcorr.reports.views import models as views

    shared.show(shared.workspace(context).roofline(**shared.arguments(context)), views.roofline, as_json)
