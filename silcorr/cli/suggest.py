"""silcorr suggest"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared
from silcorr.cli.gaps import Feature, Ignore, Keep

app = typer.Typer()


@app.command()
def suggest(
    context: typer.Context,
    predicted: shared.Predicted,
    measured: shared.Measured,
    candidates: Annotated[
        str | None,
        typer.Option(metavar="RUN|FILE", help="Default: the predicted workloads that have no measurement."),
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="N", help="How many workloads (by default 10), or how much of --cost.")
    ] = None,
    cost: Annotated[
        str | None, typer.Option(metavar="EXPR", help="What a workload costs, such as 'cycles / 2e3 / 3600' hours.")
    ] = None,
    metric: shared.OneMetric = None,
    feature: Feature = None,
    ignore: Ignore = None,
    keep: Keep = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="The chosen keys as .csv, or a report: .html, .md or .json.")
    ] = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Say where nothing is measured, and which workloads to measure next.

    \b
    Example: silcorr suggest model rtl --budget 20 --output next.csv
    """
    from silcorr.reports.views.sampling import summary

    shared.show(shared.workspace(context).suggest(**shared.arguments(context)), summary, as_json)
