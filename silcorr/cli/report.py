"""silcorr report"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def report(
    context: typer.Context,
    predicted: shared.Predicted,
    measured: shared.Measured,
    output: Annotated[str, typer.Option(metavar="FILE", help="Ends in .html, .md or .json.")],
    metric: shared.Metrics = None,
    by: shared.By = None,
    tolerance: shared.Tolerance = None,
    correction: Annotated[
        str | None, typer.Option(metavar="NAME[@VERSION]", help="Default: the last one fitted on these runs, if any.")
    ] = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    worst: shared.Worst = 10,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Write a report for a design review.

    \b
    Example: silcorr report model rtl --output report.html
    """
    from silcorr.reports.views.review import written

    review = shared.workspace(context).report(**shared.arguments(context))
    shared.show(review, lambda review: written(review, output), as_json)
