"""silcorr compare"""

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def compare(
    context: typer.Context,
    predicted: shared.Predicted,
    measured: shared.Measured,
    metric: shared.Metrics = None,
    by: shared.By = None,
    tolerance: shared.Tolerance = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    worst: shared.Worst = 10,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Say how accurate predictions are, and where they are worst.

    \b
    Example: silcorr compare model rtl --by kernel
    """
    from silcorr.reports.views.corrections import scored

    shared.show(shared.workspace(context).compare(**shared.arguments(context)), scored, as_json)
