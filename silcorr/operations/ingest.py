"""Read results from files and store them as a run."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

import pandas as pd

from silcorr.correlate.data.authors import acting_as
from silcorr.correlate.data.errors import NotObviousError
from silcorr.correlate.data.messages import command
from silcorr.correlate.data.text_columns import require_name
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.pipeline import read_inputs
from silcorr.ingest.summary import Ingested
from silcorr.operations._options import At, Author, NewRun, Parallel
from silcorr.reports.views.ingestion import ingested
from silcorr.seam.client import Assigned, Client, File, Names
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import StoreRun

Text: TypeAlias = str | None
Stated: TypeAlias = str | Assigned


@dataclass(frozen=True)
class IngestOperation(Parallel, Operation[Ingested]):
    """Read files, folders, globs or a frame, check the results, and store them as one run.

    The output of simulators and profilers needs no options; `silcorr formats` lists them. For tables,
    EXPR is a column's name, or else a DuckDB SQL expression over the columns.

    Example: silcorr ingest rtl.csv --run rtl --source rtl --key kernel --metric time:us=latency
    """

    show = staticmethod(ingested)
    inputs: Annotated[str | Path | Sequence[str | Path] | pd.DataFrame, Option("PATH...", "Files, folders or globs.")]
    _: KW_ONLY
    run: NewRun
    source: Annotated[Text, Option("S", "model, rtl, emulation or silicon. Needed here or in the recipe.")] = None
    recipe: Annotated[Text, Option("NAME", "A set of these options in silcorr.toml, which they override.")] = None
    format: Annotated[Text, Option("F", "One of `silcorr formats`. Default: recognised.")] = None
    design: Annotated[Text, Option("D", "The chip or block.")] = None
    revision: Annotated[Text, Option("R", "The design's revision.")] = None
    model: Annotated[Text, Option("M", "The model's name.")] = None
    version: Annotated[Text, Option("V", "The model's version.")] = None
    at: At = None
    clock: Annotated[str | float | None, Option("FREQ", "The clock, such as 1.2GHz.")] = None
    tag: Annotated[Stated, Option("K=V", "A commit, a board, a simulator.")] = None
    config: Annotated[File, Option("FILE", "The tool's configuration, kept to show differences.")] = None
    workload: Annotated[Text, Option("NAME", "The workload, for a file that names none.")] = None
    path_pattern: Annotated[
        Text, Option("REGEX", "Take keys from each file's path: the named groups, or the one group.")
    ] = None
    select: Annotated[Stated, Option("PART=CHOICE", "Which dumps, cores, runs or launches, such as dump=1.")] = None
    start: Annotated[Text, Option("SIGNAL", "In a waveform, the signal that starts a workload.")] = None
    done: Annotated[Text, Option("SIGNAL", "In a waveform, the signal that ends it.")] = None
    clock_signal: Annotated[Text, Option("SIGNAL", "In a waveform, the clock whose cycles count.")] = None
    key: Annotated[Names, Option("[NAME=]EXPR", "What identifies a workload.")] = None
    metric: Annotated[Names, Option("NAME[:UNIT]=EXPR", "A value to store, or a glob such as '*_mpki'.")] = None
    feature: Annotated[Names, Option("[NAME=]EXPR", "What describes a workload.")] = None
    items: Annotated[Names, Option("[NAME=]EXPR", "What a workload is made of: a list, or text such as 'add mul'.")] = (
        None
    )
    condition: Annotated[Names, Option("[NAME=]EXPR", "What may differ between repeats.")] = None
    status: Annotated[Text, Option("EXPR", "Each row's verdict: pass or fail, true or false.")] = None
    where: Annotated[Text, Option("EXPR", "Keep only the rows for which this is true.")] = None
    pattern: Annotated[Text, Option("REGEX", "Read logs: the named groups become columns.")] = None
    scope: Annotated[Stated, Option("METRIC=SCOPE", "What one count stands for, such as warp.")] = None
    clock_domain: Annotated[Stated, Option("METRIC=NAME", "The clock that a metric counts.")] = None
    separator: Annotated[Text, Option("CHAR", "A character, tab or space. Default: recognised.")] = None
    decimal: Annotated[Text, Option("point|comma", "The decimal mark, where it is ambiguous.")] = None
    header_line: Annotated[int | None, Option("N", "The header's line, or 0 for none. Default: recognised.")] = None
    sheet: Annotated[Text, Option("NAME", "The workbook's sheet, or the JSON array, to read.")] = None
    encoding: Annotated[Text, Option("E", "The text's encoding. Default: UTF-8, or else Windows-1252.")] = None
    transpose: Annotated[bool, Option("", "Read each column as a workload, and each row as a metric.")] = False
    keep_summaries: Annotated[bool, Option("", "Store rows that sum up the others, such as Total.")] = False
    author: Author = None

    def perform(self, client: Client) -> Ingested:
        recipes, checks = client.settings.recipes, client.settings.checks
        recipe = recipes[require_name("recipe", self.recipe, recipes)] if self.recipe else IngestOptions()
        chosen = recipe.overridden(
            {
                name: value
                for name, value in vars(self).items()
                if name in IngestOptions.model_fields and value is not False
            }
        )
        inputs = [self.inputs] if isinstance(self.inputs, str | Path) else self.inputs
        try:
            checked, tally = read_inputs(inputs, self.run, chosen, checks, self.workers, self.scheduler)
        except NotObviousError as error:
            if not error.suggestion:
                raise
            paths = ["FILE"] if isinstance(inputs, pd.DataFrame) else [str(path) for path in inputs]
            guess = command("ingest", *paths, "--run", self.run, *chosen.as_arguments(), *error.suggestion)
            advice = f"Check this guess, and run it:\n  {guess}"
            raise NotObviousError(f"{error.message}\n{advice}", error.suggestion) from error
        with acting_as(self.author):
            return tally.receipt(client.send(StoreRun(run=checked)))
