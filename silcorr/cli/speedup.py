"""silcorr speedup"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def speedup(
    context: typer.Context,
    old_predicted: Annotated[str, typer.Argument(metavar="OLD_PREDICTED", help="The old revision's predictions.")],
    old_measured: Annotated[str, typer.Argument(metavar="OLD_MEASURED", help="The old revision's measurements.")],
    new_predicted: Annotated[str, typer.Argument(metavar="NEW_PREDICTED", help="The new revision's predictions.")],
    new_measured: Annotated[str, typer.Argument(metavar="NEW_MEASURED", help="The new revision's measurements.")],
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Also write .html, .md or .json.")] = None,
    metric: shared.OneMetric = None,
    higher_is_better: Annotated[
        bool, typer.Option("--higher-is-better", help="For a private metric such as fps.")
    ] = False,
    tie: Annotated[
        float, typer.Option(min=0, metavar="PERCENT", help="A smaller measured change decides nothing.")
    ] = 1.0,
    tolerance: shared.Tolerance = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Say whether a model picks the better of two revisions.

    \b
    Example: silcorr speedup model-a rtl-a model-b rtl-b
    """
    from silcorr.reports.views.speedup import summary

    shared.show(shared.workspace(context).speedup(**shared.arguments(context)), summary, as_json)
