"""silcorr versus"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def versus(
    context: typer.Context,
    model: models.Model,
    workloads: models.Workloads,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="The device to compare with. Default: --device without --set."),
    ] = None,
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    key: models.Key = None,
    as_json: shared.Json = False,
) -> None:
    """Compare two designs on a set of workloads.

    \b
    Example: silcorr versus stage gemms.csv --device b200 --baseline h200
    """
    from silcorr.reports.views import design as views

    shared.show(shared.workspace(context).versus(**shared.arguments(context)), views.versus, as_json)
