"""silcorr apply"""

import typer

from silcorr.cli import _shared as shared
from silcorr.cli.corrections import Correction

app = typer.Typer()


@app.command()
def apply(
    context: typer.Context,
    correction: Correction,
    predicted: shared.Predicted,
    run: shared.NewRun,
    as_json: shared.Json = False,
) -> None:
    """Correct a run of predictions, with a 90% interval and in_domain for each workload.

    \b
    Example: silcorr apply layers model --run corrected
    """
    from silcorr.reports.views.corrections import applied

    shared.show(shared.workspace(context).apply(**shared.arguments(context)), applied, as_json)
