"""silcorr route"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared
from silcorr.cli import _sweeps as sweeps
from silcorr.cli._sweeps import option

app = typer.Typer()


@app.command(context_settings=sweeps.MORE_AXES)
def route(
    context: typer.Context,
    run: sweeps.Swept,
    output: Annotated[str | None, option("FILE", "Write the routing table, as JSON.")] = None,
    axis: sweeps.Axes = None,
    where: sweeps.Where = None,
    variant: Annotated[str | None, option("FEATURE", "Its values are ways to run a shape, such as tiles.")] = None,
    default_variant: Annotated[
        str | None, option("VALUE", "What runs without routing. Default: the best single variant.")
    ] = None,
    replay: Annotated[str | None, option("RUN", "Price the plan on this second measurement.")] = None,
    report: Annotated[str | None, option("FILE", "Write a report: .html, .md or .json.")] = None,
    pad_bandwidth: Annotated[str | None, option("RATE", "Price padding, such as 2TB/s. Default: free.")] = None,
    accumulate_bandwidth: Annotated[str | None, option("RATE", "Price the sum after a split of k.")] = None,
    overhead: Annotated[str | None, option("TIME", "The fixed time of each padding and each sum.")] = None,
    dtype: sweeps.Dtype = None,
    metric: sweeps.Metric = None,
    threshold: sweeps.Threshold = 10,
    worst: sweeps.Worst = 10,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Plan the fastest variant, padding and splits for each shape of a sweep.

    \b
    Example: silcorr route monday --axis m n k --variant tile --replay tuesday --output routes.json
    """
    from silcorr.reports.views.routing import summary

    routing = shared.workspace(context).route(**sweeps.arguments(context))
    shared.show(routing, lambda routing: summary(routing, output), as_json)
