"""silcorr gaps"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()

Feature = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Use only these features. Repeatable.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave out; may hold *. Repeatable.")]
Keep = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Use though it seems a leak. Repeatable.")]


@app.command()
def gaps(
    context: typer.Context,
    predicted: shared.Predicted,
    measured: shared.Measured,
    metric: shared.OneMetric = None,
    feature: Feature = None,
    ignore: Ignore = None,
    keep: Keep = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE", help="Confirm a rule only on other values of this than found it. Repeatable."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="PREDICTED", help="Earlier predictions: say which gaps closed or opened.")
    ] = None,
    since_measured: Annotated[
        str | None, typer.Option(metavar="MEASURED", help="Earlier measurements, such as another revision's.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The most regimes to list, besides a common error.")] = 8,
    min_bias: Annotated[float, typer.Option(metavar="PERCENT", help="Leave out gaps smaller than this.")] = 1,
    fdr: Annotated[float, typer.Option(metavar="RATE", help="The share of false gaps to put up with.")] = 0.05,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Also write .html, .md or .json.")] = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Rank the regimes in which a model is systematically wrong.

    \b
    Example: silcorr gaps model-v2 rtl --since model-v1
    """
    from silcorr.reports.views.gaps import summary

    shared.show(shared.workspace(context).gaps(**shared.arguments(context)), summary, as_json)
