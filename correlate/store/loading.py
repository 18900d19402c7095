"""Turns references to runs, and selections, into loaded runs."""

from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import Run, RunRef
from silcorr.correlate.data.text_columns import find_name
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.correlate.matching.conversions import default_metric, own_name
from silcorr.correlate.matching.selection import Selected, Selection
from silcorr.correlate.store.catalogue import require_run
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.runs import load_run
from silcorr.correlate.store.withdrawals import Withdrawals


def select(database: Database, selection: Selection) -> Selected:
    """The results that a selection chooses."""
    return selection.among(*load_runs(database, *selection.runs))


def select_as_stored(database: Database, selection: Selection) -> Selected:
    """The results that a selection chooses, for learning a correction. A metric that none can hold is refused."""
    runs, warnings = load_runs(database, *selection.runs)
    selected = selection.as_stored(runs, warnings)
    if not selection.definitions:
        return selected
    metric = selected.metric or default_metric(selection.members_among(runs).runs[0].info, selected.runs[1].info)
    own = own_name(runs[0].info, metric) or metric
    if (name := find_name(own, selection.definitions)) and selection.definitions[name].of(runs[0].info.source):
        raise IncomparableError(
            f"{name} of {runs[0].name!r} is computed by [metrics.{name}] in silcorr.toml, and a correction changes "
            f"only what a run stores. Choose a stored metric with {flag('--metric')}, or ingest the expression as a "
            "metric."
        )
    return selected


def load_runs(database: Database, *references: RunRef, provenance: bool = False) -> tuple[list[Run], list[str]]:
    """The runs that the references stand for, and a warning for each that is withdrawn or rests on one."""
    given = [ref for ref in references if isinstance(ref, Run)]
    if len(given) == len(references):
        return given, []
    runs, warnings = [], []
    with database.reading() as connection:
        withdrawals = Withdrawals(connection)
        for reference in references:
            if isinstance(reference, Run):
                runs.append(reference)
                continue
            entry = require_run(connection, reference)
            if entry.withdrawn:
                warnings.append(f"Run {entry.name!r} is withdrawn: {entry.withdrawn}")
            else:
                warnings += resting_on(f"Run {entry.name!r}", withdrawals.under([entry.name]))
            runs.append(load_run(connection, entry.id, provenance=provenance))
    return runs, warnings
