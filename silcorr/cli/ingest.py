"""silcorr ingest"""

from typing import Annotated, Any

import typer

from silcorr.cli._shared import Json, NewRun, Scheduler, Workers, arguments, show, workspace

app = typer.Typer()


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command()
def ingest(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders or globs.")],
    run: NewRun,
    source: Annotated[
        str | None, _option("S", "model, rtl, emulation or silicon. Needed here or in the recipe.")
    ] = None,
    recipe: Annotated[str | None, _option("NAME", "A set of these options in silcorr.toml.")] = None,
    format: Annotated[str | None, _option("F", "One of `silcorr formats`. Default: recognised.")] = None,
    design: Annotated[str | None, _option("D", "The chip or block.")] = None,
    revision: Annotated[str | None, _option("R", "The design's revision.")] = None,
    model: Annotated[str | None, _option("M", "The model's name.")] = None,
    version: Annotated[str | None, _option("V", "The model's version.")] = None,
    at: Annotated[str | None, _option("TIME", "When the results were made, in ISO form. Default: now.")] = None,
    clock: Annotated[str | None, _option("FREQ", "The clock, such as 1.2GHz.")] = None,
    tag: Annotated[list[str] | None, _option("K=V", "A commit, a board, a simulator. Repeatable.")] = None,
    config: Annotated[str | None, _option("FILE", "The tool's configuration, kept to show differences.")] = None,
    workload: Annotated[str | None, _option("NAME", "The workload, for a file that names none.")] = None,
    path_pattern: Annotated[
        str | None, _option("REGEX", "Take keys from each file's path: the named groups, or the one group.")
    ] = None,
    select: Annotated[
        list[str] | None, _option("PART=CHOICE", "Which dumps, cores, runs or launches, such as dump=1. Repeatable.")
    ] = None,
    start: Annotated[str | None, _option("SIGNAL", "In a waveform, the signal that starts a workload.")] = None,
    done: Annotated[str | None, _option("SIGNAL", "In a waveform, the signal that ends it.")] = None,
    clock_signal: Annotated[str | None, _option("SIGNAL", "In a waveform, the clock whose cycles count.")] = None,
    key: Annotated[list[str] | None, _option("[NAME=]EXPR", "What identifies a workload. Repeatable.")] = None,
    metric: Annotated[list[str] | None, _option("NAME[:UNIT]=EXPR", "A value to store. Repeatable.")] = None,
    feature: Annotated[list[str] | None, _option("[NAME=]EXPR", "What describes a workload. Repeatable.")] = None,
    condition: Annotated[
        list[str] | None, _option("[NAME=]EXPR", "What may differ between repeats. Repeatable.")
    ] = None,
    status: Annotated[str | None, _option("EXPR", "Each row's verdict: pass or fail, true or false.")] = None,
    where: Annotated[str | None, _option("EXPR", "Keep only the rows for which this is true.")] = None,
    pattern: Annotated[str | None, _option("REGEX", "Read logs: the named groups become columns.")] = None,
    scope: Annotated[list[str] | None, _option("METRIC=SCOPE", "What one count stands for, such as warp.")] = None,
    clock_domain: Annotated[list[str] | None, _option("METRIC=NAME", "The clock that a metric counts.")] = None,
    separator: Annotated[str | None, _option("CHAR", "A character, tab or space. Default: recognised.")] = None,
    decimal: Annotated[str | None, _option("point|comma", "The decimal mark, where it is ambiguous.")] = None,
    header_line: Annotated[int | None, _option("N", "The header's line, or 0 for none. Default: recognised.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The workbook's sheet, or the JSON array, to read.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Read results from files and store them as a run.

    The output of simulators and profilers needs no options; `silcorr formats` lists them. For tables,
    EXPR is a column's name, or else a DuckDB SQL expression over the columns.

    \b
    Example: silcorr ingest rtl.csv --run rtl --source rtl --key kernel --metric time:us=latency
    """
    from silcorr.reports.views.ingestion import ingested

    show(workspace(context).ingest(**arguments(context)), ingested, as_json)
