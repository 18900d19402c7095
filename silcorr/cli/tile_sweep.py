"""silcorr tile-sweep"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared
from silcorr.cli._sweeps import option

app = typer.Typer()


@app.command()
def tile_sweep(
    context: typer.Context,
    run: shared.NewRun,
    torch: Annotated[str, option("DEVICE", "cuda or cuda:N; or cpu, under Triton's interpreter.")] = "cuda",
    dtype: Annotated[str | None, option("TYPE", "Default: bfloat16 on a GPU.")] = None,
    step: Annotated[int, option("N", "m, n and k take the multiples of this.")] = 128,
    largest: Annotated[int, option("N", "The largest size.")] = 4096,
    tile: Annotated[list[str] | None, option("MxNxK", "Default: six tiles. Repeatable.")] = None,
    repeats: Annotated[int, option("N", "Passes over the sizes and tiles.")] = 1,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Time a Triton matrix product on a GPU, over a cube of sizes with several tiles.

    \b
    Example: silcorr tile-sweep --run monday
    """
    from silcorr.reports.views.runs import stored

    shared.show(shared.workspace(context).tile_sweep(**shared.arguments(context)), stored, as_json)
