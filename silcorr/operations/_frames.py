"""Reads the frames and files that an analysis takes in place of runs, by the keys and metrics that it was given."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from silcorr.correlate.data.errors import InputError, NotObviousError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run, RunRef, Source
from silcorr.ingest.options import IngestOptions
from silcorr.seam.client import Client, RunLike


def read_as_asked(
    client: Client, runs: Sequence[tuple[RunLike, Source]], key: list[str], metrics: list[str]
) -> tuple[list[RunRef], list[str]]:
    """The runs in the form to send, and the metrics by the names that they have there.

    For a frame, a metric may also be a column's name, or be spelt as for `ingest`.
    """
    if key and all(client.is_run(given) for given, _ in runs):
        raise InputError(
            f"`key=` names the columns of a frame or a file. Pair stored runs on other names with {flag('--on')}."
        )
    references: list[RunRef] = []
    renamed: dict[str, str] = {}
    for given, source in runs:
        options = IngestOptions(source=source, key=key)
        if isinstance(given, pd.DataFrame):
            references.append(_frame(client, given, options, metrics, renamed))
        elif key and not client.is_run(given):
            references.append(client.noting(client.read(given, options)))
        else:
            references.append(client.reference(given, source))
    return references, [renamed.get(metric, metric) for metric in metrics]


def _frame(
    client: Client, frame: pd.DataFrame, options: IngestOptions, metrics: list[str], renamed: dict[str, str]
) -> Run:
    """The frame with all its obvious metrics, if those asked for are among them, and otherwise with just those."""
    stated = [metric for metric in metrics if metric in frame or "=" in metric]
    if options.key and set(options.key) <= set(frame):
        options = options.model_copy(update={"feature": _describing(frame, options.key, stated)})
    try:
        if stated:
            with suppress(NotObviousError):
                run, warnings = client.read(frame, options)
                if set(stated) <= set(run.info.metrics):
                    return client.noting((run, warnings))
        run = client.noting(client.read(frame, options.model_copy(update={"metric": metrics if stated else []})))
    except NotObviousError as error:
        advice = (
            f"Add options such as: {flag(*error.suggestion)}"
            if error.suggestion
            else f"Name its columns with {flag('--key')} and {flag('--metric')}."
        )
        raise NotObviousError(f"{error.message}\n{advice}", error.suggestion) from error
    renamed |= dict(zip(metrics, run.info.metrics, strict=False)) if stated else {}
    return run


def _describing(frame: pd.DataFrame, key: list[str], metrics: list[str]) -> list[str]:
    """The columns that have one value for each workload, and are no result."""
    from silcorr.ingest.tables.headers import read_header
    from silcorr.ingest.tables.inference import is_keylike
    from silcorr.ingest.tables.verdicts import may_judge

    used = {*key, *(metric.partition("=")[2] or metric for metric in metrics)}
    return [
        name
        for name, values in frame.items()
        if isinstance(name, str) and name not in used and not (read_header(name).metric or read_header(name).is_result)
        if not may_judge(name)
        if metrics or is_keylike(name) or not pd.api.types.is_numeric_dtype(values)
        if values.groupby([frame[part] for part in key], dropna=False).nunique().max() == 1
    ]
