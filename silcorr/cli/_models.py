"""The arguments and options of the commands that run an analytical model."""

from typing import Annotated

import typer

Model = Annotated[str, typer.Argument(metavar="MODEL", help="roofline, stage, wavefront, npu, or a plug-in's name.")]
Workloads = Annotated[str, typer.Argument(metavar="WORKLOADS", help="A run, or a table with a row for each workload.")]
Device = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="A built-in device (see `silcorr devices`) or a device file.")
]
Version = Annotated[str | None, typer.Option(metavar="V", help="The model's version. Default: its last.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="K=V", help="Change a parameter, as in dram_bandwidth=9TB/s or cores=2x. Repeatable."
    ),
]
Dtype = Annotated[str | None, typer.Option(metavar="TYPE", help="The dtype of workloads that state none.")]
Where = Annotated[str | None, typer.Option(metavar="EXPR", help="Take only the workloads for which this is true.")]
Key = Annotated[
    list[str] | None,
    typer.Option(metavar="[NAME=]EXPR", help="For a table: what tells its workloads apart. Repeatable."),
]
Tag = Annotated[list[str] | None, typer.Option(metavar="K=V", help="A tag for the run. Repeatable.")]
