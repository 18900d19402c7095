"""silcorr fit"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()

_METHODS = "auto, none, scale, affine, per-stage, additive, log-linear, xgboost, or a plug-in's name."


@app.command()
def fit(
    context: typer.Context,
    predicted: shared.Predicted,
    measured: shared.Measured,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Fitting again under a name adds a version.")],
    metric: shared.OneMetric = None,
    method: Annotated[str, typer.Option("--method", metavar="METHOD", help=_METHODS)] = "auto",
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE", help="Validate with workloads that share these held out together. Repeatable."),
    ] = None,
    per: Annotated[str | None, typer.Option(metavar="FEATURE", help="Fit each of its values apart.")] = None,
    term: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A count of work for additive, or a stage for per-stage. Repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Do not learn from this column; * matches anything. Repeatable."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Learn from this column even if it looks like a leak. Repeatable."),
    ] = None,
    tolerance: shared.Tolerance = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.Json = False,
) -> None:
    """Fit a correction to a model, and say how it does on unseen workloads.

    \b
    Example: silcorr fit model rtl --name layers --group layer
    """
    from silcorr.reports.views.corrections import fitted

    shared.show(shared.workspace(context).fit(**shared.arguments(context)), fitted, as_json)
