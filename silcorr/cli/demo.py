"""silcorr demo"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help="Where to write the database and the report.")
    ] = "silcorr-demo",
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Measure this machine, model it, and report on the model.

    \b
    Example: silcorr demo
    """
    from silcorr.demo import run_demo, story

    shared.show(run_demo(folder, seed=seed), story, as_json)
