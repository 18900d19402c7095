"""The options that operations of every kind share."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from silcorr.seam.client import Assigned, File, Names, RunLike
from silcorr.seam.declaration import Option

RUN_HELP = "a run's name, a selector such as source=rtl,revision=B, or a file."

SubsetName = Annotated[str | None, Option("NAME", "Estimate the whole suite from this subset, which `suggest` chose.")]
PredictedRun = Annotated[RunLike, Option("PREDICTED", f"The predictions: {RUN_HELP}")]
MeasuredRun = Annotated[RunLike, Option("MEASURED", f"The measurements: {RUN_HELP}")]
CorrectionName = Annotated[str, Option("CORRECTION", "NAME@VERSION, or NAME for the latest version.")]
NewRun = Annotated[str, Option("NAME", "The name of the new run.")]
Metrics = Annotated[Names, Option("M", "Default: every common metric.")]
OneMetric = Annotated[str | None, Option("M", "Default: the only common one, then time, then cycles.")]
Where = Annotated[str | None, Option("EXPR", "Take only the workloads for which this is true.")]
ToleranceText = Annotated[str | None, Option("T", "Such as 5% (the default), 2us or 10cycles.")]
AlsoReport = Annotated[File, Option("FILE", "Also write a report: .html, .md, .xlsx or .json.")]
Author = Annotated[str | None, Option("NAME", "Who does this. Default: the CI job's user, or yours.")]
Group = Annotated[Names, Option("FEATURE", "Workloads that share these are one family. Default: found from the key.")]
Seed = Annotated[int, Option("N", "The seed of whatever is random.", minimum=0)]
Tags = Annotated[Assigned, Option("K=V", "A tag for the run, such as a commit or a board.")]
At = Annotated[str | datetime | None, Option("TIME", "When the results were made, in ISO form. Default: now.")]


@dataclass(frozen=True, kw_only=True)
class Parallel:
    """Where long work runs."""

    workers: Annotated[int | None, Option("N", "How many local processes to use.", minimum=1)] = None
    scheduler: Annotated[str | None, Option("ADDRESS", "Use the Dask cluster at this address.")] = None
