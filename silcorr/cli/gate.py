"""silcorr gate"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def gate(
    context: typer.Context,
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="The name of a pinned baseline.")],
    predicted: shared.Predicted,
    measured: shared.Measured,
    strict: Annotated[bool, typer.Option("--strict", help="Also fail when one workload's error grows.")] = False,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Default: every metric of the baseline. Repeatable.")
    ] = None,
    record: Annotated[bool, typer.Option(help="Keep the verdict for trends and for judging noise.")] = True,
    junit: Annotated[str | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write Markdown for a job summary or a pull request.")
    ] = None,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Write a report: .html, .md or .json.")] = None,
    on: shared.On = None,
    clock: shared.Clock = None,
    allow_mismatch: shared.AllowMismatch = False,
    as_json: shared.Json = False,
) -> None:
    """Exit with 1 if the model has got worse than a baseline, and say whose change it was.

    \b
    Example: silcorr gate main source=model source=rtl --junit gate.xml
    """
    from silcorr.reports.views.gate import summary

    result = shared.workspace(context).gate(**shared.arguments(context))
    shared.show(result, summary, as_json)
    raise typer.Exit(1 if result.verdict == "fail" else 0)
