"""The options that `landscape` and `route` share."""

from typing import Annotated, Any

import typer

from silcorr.cli import _shared as shared

MORE_AXES = {"allow_extra_args": True}


def option(metavar: str, help: str) -> Any:
    """An option that takes a value."""
    return typer.Option(metavar=metavar, help=help)


Swept = Annotated[str, typer.Argument(metavar="RUN", help="The sweep: a run's name, a selector or a file.")]
Axes = Annotated[list[str] | None, option("FEATURE...", "One to three axes. Default: those of m, n, k that vary.")]
Where = Annotated[str | None, option("EXPR", "Keep only the workloads for which this is true.")]
Dtype = Annotated[str | None, option("FORMAT", "The number format. Default: the run's dtype feature.")]
Metric = Annotated[str | None, option("M", "time, cycles or throughput. Default: the first that the run has.")]
Threshold = Annotated[float, option("PERCENT", "The smallest fall in throughput that is a cliff.")]
Worst = Annotated[int, typer.Option(min=0, metavar="N", help="How many cliffs to list.")]


def arguments(context: typer.Context) -> dict[str, Any]:
    """The command's arguments, with the words that follow ``--axis m``, as in ``--axis m n k``, among the axes."""
    given, more = shared.arguments(context), context.args
    if more and not given["axis"]:
        raise typer.BadParameter(f"{more[0]!r} is one argument too many. Only one run stands before the options.")
    return {**given, "axis": [*(given["axis"] or ()), *more]}
