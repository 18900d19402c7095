"""silcorr targets"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def targets(
    context: typer.Context,
    model: models.Model,
    workloads: models.Workloads,
    target: Annotated[
        list[str],
        typer.Option(
            "--target",
            metavar="TARGET",
            help="Such as 'time <= 2ms' for each workload, or 'total energy <= 5J'. Repeatable.",
        ),
    ],
    device: models.Device = None,
    version: models.Version = None,
    overrides: models.Overrides = None,
    dtype: models.Dtype = None,
    where: models.Where = None,
    key: models.Key = None,
    as_json: shared.Json = False,
) -> None:
    """Check a design against latency, throughput and energy targets. Exit with 1 if it misses one.

    \b
    Example: silcorr targets stage gemms.csv --device b200 --target 'total time <= 2ms'
    """
    from silcorr.reports.views import design as views

    report = shared.workspace(context).targets(**shared.arguments(context))
    shared.show(report, views.targets, as_json)
    if report.verdict == "fail":
        raise typer.Exit(1)
