"""silcorr predict"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def predict(
    context: typer.Context,
    model: models.Model,
    workloads: models.Workloads,
    run: shared.NewRun,
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    key: models.Key = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]EXPR", help="For a table: a feature to add or rename. Repeatable."),
    ] = None,
    counts: Annotated[
        str | None, typer.Option(metavar="profiler|source", help="Where the kernels' FLOPs and bytes come from.")
    ] = None,
    sum_by: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE", help="Store a total for each value, such as each application. Repeatable."),
    ] = None,
    design: Annotated[
        str | None, typer.Option(metavar="D", help="The run's design. Default: the device's name.")
    ] = None,
    revision: Annotated[
        str | None, typer.Option(metavar="R", help="The run's revision. For npu, it chooses the device.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="The run's time, in ISO form. Default: now.")] = None,
    tag: models.Tag = None,
    as_json: shared.Json = False,
) -> None:
    """Predict workloads with an analytical model, and store the run.

    \b
    Example: silcorr predict stage gemms.csv --device b200 --run b200-model
    """
    from silcorr.reports.views import models as views

    shared.show(shared.workspace(context).predict(**shared.arguments(context)), views.predicted, as_json)
