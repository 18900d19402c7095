"""silcorr sensitivity"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def sensitivity(
    context: typer.Context,
    model: models.Model,
    workloads: models.Workloads,
    metric: Annotated[str | None, typer.Option(metavar="M", help="Default: time, or cycles.")] = None,
    step: Annotated[float, typer.Option(metavar="PERCENT", help="How far to move each parameter.")] = 10,
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    key: models.Key = None,
    as_json: shared.Json = False,
) -> None:
    """Rank a device's parameters by their effect on a set of workloads.

    \b
    Example: silcorr sensitivity stage gemms.csv --device b200
    """
    from silcorr.reports.views import design as views

    shared.show(shared.workspace(context).sensitivity(**shared.arguments(context)), views.sensitivity, as_json)
