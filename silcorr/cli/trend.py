"""silcorr trend"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def trend(
    context: typer.Context,
    predicted: Annotated[
        str | None, typer.Argument(metavar="[PREDICTED]", help="A selector. Default: the recorded nights.")
    ] = None,
    measured: Annotated[str | None, typer.Argument(metavar="[MEASURED]", help="A selector.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="NAME", help="Only this baseline's nights.")] = None,
    metric: shared.Metrics = None,
    design: Annotated[str | None, typer.Option(metavar="D", help="Only this design.")] = None,
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N nights.")] = None,
    split: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Keep a series for each value of this tag. Repeatable.")
    ] = None,
    min_change: Annotated[
        float, typer.Option(min=0, metavar="POINTS", help="The smallest change in MAPE to report.")
    ] = 0.1,
    tolerance: shared.Tolerance = None,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Write a report: .html, .md or .json.")] = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    as_json: shared.Json = False,
) -> None:
    """Follow accuracy across nights, model versions and revisions, and find where it changed.

    \b
    Example: silcorr trend --baseline main --output trend.html
    """
    from silcorr.reports.views.trend import summary

    shared.show(shared.workspace(context).trend(**shared.arguments(context)), summary, as_json)
