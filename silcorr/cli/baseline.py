"""silcorr baseline"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer(name="baseline", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The baseline's name.")]


@app.callback()
def baseline() -> None:
    """Pin the runs that `gate` compares with, and read their history.

    \b
    Example: silcorr baseline pin main model rtl --reason 'release 1.2'
    """


@app.command()
def pin(
    context: typer.Context,
    name: Name,
    predicted: shared.Predicted,
    measured: shared.Measured,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why the baseline moves.")] = None,
    author: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who moves it. Default: the CI job's user, or yours.")
    ] = None,
    correction: Annotated[
        str | None, typer.Option(metavar="NAME[@N]", help="Correct these predictions, and all that are gated.")
    ] = None,
    metric: shared.Metrics = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Make a pair of runs the baseline.

    \b
    Example: silcorr baseline pin main model rtl --reason 'release 1.2'
    """
    from silcorr.reports.views.baselines import pinned

    shared.show(shared.workspace(context).pin(**shared.arguments(context)), pinned, as_json)


@app.command("list")
def list_baselines(context: typer.Context, as_json: shared.Json = False) -> None:
    """List the baselines.

    \b
    Example: silcorr baseline list
    """
    from silcorr.reports.views.baselines import baseline_list

    shared.show(shared.workspace(context).baselines(), baseline_list, as_json)


@app.command()
def show(context: typer.Context, name: Name, as_json: shared.Json = False) -> None:
    """Show a baseline, and who moved it when and why.

    \b
    Example: silcorr baseline show main
    """
    from silcorr.reports.views.baselines import history

    shared.show(shared.workspace(context).baseline(name), history, as_json)


@app.command()
def log(
    context: typer.Context,
    baseline: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: every baseline.")] = None,
    design: Annotated[str | None, typer.Option(metavar="D", help="Only the nights of this design.")] = None,
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the latest nights to list.")] = 30,
    as_json: shared.Json = False,
) -> None:
    """List the recorded pins and verdicts.

    \b
    Example: silcorr baseline log main --last 7
    """
    from silcorr.reports.views.baselines import night_list

    shared.show(shared.workspace(context).nights(**shared.arguments(context)), night_list, as_json)
