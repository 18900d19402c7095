"""silcorr sweep"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def sweep(
    context: typer.Context,
    model: models.Model,
    workloads: models.Workloads,
    vary: Annotated[
        list[str], typer.Option(metavar="K=V,V...", help="The values of a parameter. Repeat it for a grid.")
    ],
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target", metavar="TARGET", help="Mark the designs that meet it, such as 'total time <= 2ms'. Repeatable."
        ),
    ] = None,
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    key: models.Key = None,
    as_json: shared.Json = False,
) -> None:
    """Predict workloads at each combination of some parameters' values.

    \b
    Example: silcorr sweep stage gemms.csv --device b200 --vary cores=112,148 --vary dram_bandwidth=1x,1.5x
    """
    from silcorr.reports.views import design as views

    shared.show(shared.workspace(context).sweep(**shared.arguments(context)), views.sweep, as_json)
