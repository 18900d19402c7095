"""silcorr landscape"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared
from silcorr.cli import _sweeps as sweeps
from silcorr.cli._sweeps import option

app = typer.Typer()


@app.command(context_settings=sweeps.MORE_AXES)
def landscape(
    context: typer.Context,
    run: sweeps.Swept,
    axis: sweeps.Axes = None,
    where: sweeps.Where = None,
    predicted: Annotated[str | None, option("RUN", "A model's run: say which cliffs it predicts.")] = None,
    beside: Annotated[str | None, option("RUN", "Another device's run, to set side by side.")] = None,
    output: Annotated[str | None, option("FILE", "Write a report: .html, .md or .json.")] = None,
    device: Annotated[str | None, option("NAME|FILE", "Gives the peak, cores, bandwidth and channels.")] = None,
    peak: Annotated[str | None, option("RATE", "Such as 312TFLOP/s. Default: the device's, or the best seen.")] = None,
    cores: Annotated[int | None, option("N", "How many tiles run at once.")] = None,
    bandwidth: Annotated[str | None, option("RATE", "The memory's, such as 2TB/s.")] = None,
    channels: Annotated[int | None, option("N", "The number of memory channels.")] = None,
    tile: Annotated[str | None, option("MxN[xK]", "The kernel's tile. Default: fitted.")] = None,
    fixed_cost: Annotated[str | None, option("TIME", "The cost of a call, such as 5us. Default: fitted.")] = None,
    dtype: sweeps.Dtype = None,
    metric: sweeps.Metric = None,
    threshold: sweeps.Threshold = 10,
    worst: sweeps.Worst = 10,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Find the cliffs in a sweep's throughput, and explain them.

    \b
    Example: silcorr landscape a100 --axis m n k --device a100 --output landscape.html
    """
    from silcorr.reports.views.landscape import summary

    shared.show(shared.workspace(context).landscape(**sweeps.arguments(context)), summary, as_json)
