"""silcorr calibrate"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def calibrate(
    context: typer.Context,
    model: models.Model,
    measured: shared.Measured,
    output: Annotated[str, typer.Option(metavar="FILE", help="The device file to write.")],
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=LOW..HIGH]", help="Fit this one. Default: the model's usual set. Repeatable."),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FEATURE", help="Hold these out together. Default: n and k, working_set, or the key. Repeatable."
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="M", help="Default: the first predicted metric that was measured.")
    ] = None,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Fit a device's parameters to measurements, and write a device file.

    \b
    Example: silcorr calibrate stage gpu --device b200 --output my.toml
    """
    from silcorr.reports.views import models as views

    shared.show(shared.workspace(context).calibrate(**shared.arguments(context)), views.calibration, as_json)
