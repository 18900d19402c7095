"""silcorr microbench"""

from typing import Annotated

import typer

from silcorr.cli import _models as models
from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def microbench(
    context: typer.Context,
    run: shared.NewRun,
    output: Annotated[str | None, typer.Option(metavar="FILE", help="The device file to write.")] = None,
    torch: Annotated[
        str | None, typer.Option(metavar="DEVICE", help="Measure through PyTorch: cuda, cuda:N or cpu.")
    ] = None,
    dtype: Annotated[str | None, typer.Option(metavar="TYPE", help="Default: float32, or bfloat16 on a GPU.")] = None,
    size: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="A size for m, n and k to take. Default: five sizes. Repeatable."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the sizes.")] = 7,
    threads: Annotated[int, typer.Option(min=1, max=4096, metavar="N", help="Threads for the host's GEMMs.")] = 1,
    design: Annotated[
        str | None, typer.Option(metavar="D", help="The device's name. Default: host, or the GPU's.")
    ] = None,
    tag: models.Tag = None,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Measure this host or its GPU, and write its device file and its runs.

    \b
    Example: silcorr microbench --run host --output host.toml
    """
    from silcorr.reports.views import models as views

    shared.show(shared.workspace(context).microbench(**shared.arguments(context)), views.microbenchmarks, as_json)
