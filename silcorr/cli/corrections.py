"""silcorr corrections"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer(name="corrections", help="List, show and export corrections.", no_args_is_help=True)

Correction = Annotated[str, typer.Argument(metavar="CORRECTION", help="NAME@VERSION, or NAME for the latest version.")]


@app.command("list")
def list_corrections(context: typer.Context, as_json: shared.Json = False) -> None:
    """List every version of every correction.

    \b
    Example: silcorr corrections list
    """
    from silcorr.reports.views.corrections import correction_list

    shared.show(shared.workspace(context).list_corrections(), correction_list, as_json)


@app.command()
def show(
    context: typer.Context,
    correction: Correction,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Also write it as .html, .md or .json.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Show a correction's validation, coefficients and SHAP values.

    \b
    Example: silcorr corrections show layers@2 --output layers.html
    """
    from silcorr.reports.views.corrections import summary

    shared.show(shared.workspace(context).correction(**shared.arguments(context)), summary, as_json)


@app.command()
def export(
    context: typer.Context,
    correction: Correction,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Write a correction as JSON, with formulas and trees for a model's own code.

    \b
    Example: silcorr corrections export layers --output layers.json
    """
    portable = shared.workspace(context).export_correction(**shared.arguments(context))
    shared.show(portable, lambda _: [], as_json or not output)
