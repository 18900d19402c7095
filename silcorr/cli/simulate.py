"""silcorr simulate"""

from typing import Annotated

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def simulate(
    context: typer.Context,
    run: shared.NewRun,
    workloads: Annotated[
        str | None,
        typer.Argument(
            metavar="[WORKLOADS]",
            help="A run or a table with the column program, or m, n, k and perhaps tile. Default: seeded programs.",
        ),
    ] = None,
    revision: Annotated[str, typer.Option(metavar="A|B", help="The design's revision.")] = "A",
    count: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Take the first N workloads. Default: 700 seeded ones, or else all."),
    ] = None,
    seed: shared.Seed = 0,
    split: Annotated[
        str | None, typer.Option(metavar="training|held-out", help="Then keep one side of the standard split.")
    ] = None,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Store the results that ship with silcorr. Needs no Verilator.")
    ] = False,
    waves: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also write waveforms there: 0.vcd, 0.fst, 1.vcd and so on.")
    ] = None,
    max_cycles: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Fail a workload as hung after N cycles. Default: 20000000.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="K=V", help="Such as a commit. Repeatable.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="The run's time, in ISO form. Default: now.")] = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.Json = False,
) -> None:
    """Simulate the reference NPU's RTL with Verilator, and store its cycles and counters as a run.

    \b
    Example: silcorr simulate --run rtl-a --revision A --count 700
    """
    from silcorr.reports.views.runs import stored

    shared.show(shared.workspace(context).simulate(**shared.arguments(context)), stored, as_json)
