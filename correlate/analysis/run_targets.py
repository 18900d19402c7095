"""Holds a stored run to targets: its workloads, or its groups, with the error bars of a correction."""

from collections.abc import Sequence

import numpy as np

from silcorr.correlate.analysis.corrections.correction import CorrectionInfo
from silcorr.correlate.analysis.corrections.scoring import interval_factors
from silcorr.correlate.analysis.corrections.total_intervals import own_roll_up, takes_whole_totals, with_intervals
from silcorr.correlate.analysis.targets import ErrorBars, Target, TargetOutcome, check_target, shares_of_total
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import Run
from silcorr.correlate.matching.conversions import conversion, own_name
from silcorr.correlate.matching.kinds import kind_of
from silcorr.correlate.matching.members import CALLS, parse_weights
from silcorr.correlate.matching.selection import Selected, Selection


def hold_run(
    selection: Selection, run: Run, targets: Sequence[str], correction: CorrectionInfo | None
) -> tuple[list[TargetOutcome], list[str]]:
    """Each target's outcome, and warnings. `correction` is the one that made the run."""
    warnings = []
    of_totals = correction if correction and correction.totals else None
    if of_totals and not selection.rolls_up:
        fitted = own_roll_up(of_totals, run)
        selection = selection.model_copy(
            update={n: getattr(fitted, n) for n in ("rollup", "weight", "times", "weights")}
        )
        warnings.append(f"The targets are held to the totals that {of_totals.label} was fitted to.")
    parsed = list(map(Target.parse, targets))
    metrics = [own_name(run.info, _metric(target, run)) or target.metric for target in parsed]
    selected = selection.model_copy(update={"metrics": metrics, "headline": None}).among([run])
    held = selected.runs[0]
    has_total_bars = bool(of_totals and takes_whole_totals(selection, of_totals, run))
    if of_totals and has_total_bars:
        held = with_intervals(selected, of_totals)
    outcomes = [_outcome(target, held, selected, has_total_bars, warnings) for target in parsed]
    if run.info.correction and (bare := [each.target for each in outcomes if each.in_domain is None]):
        warnings.append(
            f"{bare[0]!r} is judged with no interval. Only the corrected metric has one, and a total only if the "
            "correction was fitted to the same roll-up."
        )
    if outside := [each.target for each in outcomes if each.in_domain is False]:
        warnings.append(
            f"{outside[0]!r} cannot be called met, since it takes workloads outside the correction's domain."
        )
    return outcomes, selected.warnings + warnings


def _metric(target: Target, run: Run) -> str:
    is_latency = target.metric.casefold() == "latency" and not text_columns.find_name("latency", run.info.metrics)
    return "time" if is_latency else target.metric


def _outcome(target: Target, run: Run, selected: Selected, has_total_bars: bool, warnings: list[str]) -> TargetOutcome:
    how = conversion(run.info, run.info, _metric(target, run), selected.matching.clock_hz)
    warnings += how.warnings
    own = how.predicted.metric
    numbers = reduce_metric(run, own).values * how.predicted.factor
    if own in ("time", "cycles") and not (target.is_total and np.nansum(numbers)):
        numbers = np.where(numbers == 0, np.nan, numbers)  # whatever takes no time has not shown that it is fast
    if target.is_total:
        numbers = numbers * _shares_of_total(target, run, own, selected, warnings)
    bars = _error_bars(run, own) if has_total_bars or not target.is_total else None
    return check_target(run, target.text, {target.metric: (numbers, how.unit)}, bars=bars)


def _shares_of_total(target: Target, run: Run, metric: str, selected: Selected, warnings: list[str]) -> Floats:
    calls = np.ones(len(run.cells))
    if not selected.rolled and (name := text_columns.find_name(CALLS, [*run.cells, *run.info.metrics])):
        calls = parse_weights(run.workloads[name]) if name in run.cells else reduce_metric(run, name).values
        warnings.append(f"In a total, each workload counts its {name} over.")
    kind = kind_of(metric, run.info.metrics[metric], selected.kinds)
    durations = next((reduce_metric(run, name).values for name in ("time", "cycles") if name in run.info.metrics), None)
    if (shares := shares_of_total(target, kind, calls, durations)) is None:
        raise InputError(
            f"{metric} is a rate, which does not add up. Write the target without 'total', and take the workloads "
            f"together with {flag('--rollup', 'FEATURE')}."
        )
    return shares


def _error_bars(run: Run, metric: str) -> ErrorBars | None:
    """Those of a run's corrected metric."""
    own = run.results[run.results["metric"] == metric]
    if "high" not in own or own["high"].isna().all():
        return None
    outside = own["workload"][~own["in_domain"].fillna(True).to_numpy(dtype=bool)]
    return ErrorBars(interval_factors(run), ~np.isin(np.arange(len(run.cells)), outside))
