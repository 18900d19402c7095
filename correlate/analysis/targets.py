"""Targets for a design, such as ``time <= 2ms`` or ``total energy <= 5J where layer = 'conv'``."""

import operator
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.records import Record, finite
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.data.units import parse_quantity
from silcorr.correlate.matching.kinds import AMOUNT, PER_TIME

_SYNTAX = re.compile(r"\s*(total\s+)?([^<>]+?)\s*([<>]=?)\s*(.+?)(?:\s+where\s+(.+))?\s*", re.IGNORECASE | re.DOTALL)
RELATIONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_EXAMPLES = 10


class TargetOutcome(Record):
    """Whether a run meets a target. A workload with no usable result never does."""

    target: str
    met: bool
    outcome: Literal["met", "missed", "too close to call"]
    workloads: int
    missed: int
    """The workloads that break the target or have no result."""
    undecided: int = 0
    """Those whose interval lies on both sides of the limit, or is outside its correction's domain."""
    value: float | None
    """The total, or the worst workload's value, in `unit`."""
    low: float | None = None
    """With `high`, the 90% interval of that value, where the run has one."""
    high: float | None = None
    in_domain: bool | None = None
    """With an interval: whether it was validated for all of these workloads."""
    unit: str
    examples: list[str]
    """The worst of the missed workloads, and then of the undecided."""


@dataclass(frozen=True)
class Target:
    """A target as it is written."""

    text: str
    is_total: bool
    metric: str
    relation: str
    bound: str
    where: str | None

    @classmethod
    def parse(cls, text: str) -> "Target":
        """Read a target, whose metric and bound are checked later, against a run."""
        match = _SYNTAX.fullmatch(text[:4000])
        if not match:
            raise InputError(f"{quoted(text)} is not a target. Write it like 'time <= 2ms' or 'total energy <= 5J'.")
        return cls(text.strip(), bool(match[1]), match[2], match[3], match[4], match[5])

    def limit(self, unit: str) -> float:
        """The bound, in a metric's unit."""
        limit, stated = parse_quantity(self.bound.removesuffix("%") if unit == "%" else self.bound)
        if stated != unit and (stated or unit in ("s", "J", "W") or "/" in unit):
            raise InputError(f"In {quoted(self.text)}, give the bound in {unit or 'no unit'} or a multiple of it.")
        return limit


@dataclass(frozen=True)
class ErrorBars:
    """For each workload, the factor that its interval spans either way, or NaN, and whether that was validated."""

    factors: Floats
    in_domain: np.ndarray


def check_target(
    run: Run,
    text: str,
    values: dict[str, tuple[Floats, str]] | None = None,
    *,
    short: np.ndarray | None = None,
    bars: ErrorBars | None = None,
) -> TargetOutcome:
    """Hold a run to a target. `values` adds or replaces metrics: a value for each workload, and their unit.

    The workloads that are marked `short` are sums that lack a member, and so count as having no result. With `bars`,
    a target is met only if the whole interval meets it, and missed only if none of it does.
    """
    target, values = Target.parse(text), values or {}
    metric = require_name("metric", target.metric, [*run.info.metrics, *values])
    numbers, unit = values.get(metric) or (reduce_metric(run, metric).values, run.info.metrics[metric].unit)
    limit, rows = target.limit(unit), _chosen(run, target.where)
    numbers = (numbers if short is None else np.where(short, np.nan, numbers))[rows]
    factors = np.full(len(rows), np.nan) if bars is None else bars.factors[rows]
    has_bar = np.isfinite(factors)
    is_outside = has_bar if bars is None else has_bar & ~bars.in_domain[rows]
    ends = numbers * np.nan_to_num([1 / factors, factors], nan=1)
    judged = ends.sum(axis=1, keepdims=True) if target.is_total else ends
    holds = RELATIONS[target.relation](judged, limit)
    is_met = bool(holds.all() and not is_outside.any())
    missed = np.isnan(numbers) if target.is_total else ~holds.any(axis=0)
    undecided = ~missed & (is_outside | (holds[0] != holds[1]))
    badness = np.nan_to_num(ends[1] if "<" in target.relation else -ends[0], nan=np.inf)
    shown = slice(None) if target.is_total else [badness.argmax()]
    low, high = ends[:, shown].sum(axis=1) if has_bar[shown].any() else (np.nan, np.nan)
    worst = np.lexsort((-badness, ~missed, ~(missed | undecided)))[: min(_EXAMPLES, (missed | undecided).sum())]
    return TargetOutcome(
        target=target.text,
        met=is_met,
        outcome="met" if is_met else "too close to call" if holds.any(axis=0).all() else "missed",
        workloads=len(rows),
        missed=missed.sum(),
        undecided=undecided.sum(),
        value=finite(numbers[shown].sum()),
        low=finite(low),
        high=finite(high),
        in_domain=not is_outside.any() if has_bar.any() else None,
        unit=unit,
        examples=run.labels(rows[worst]),
    )


def shares_of_total(target: Target, kind: str | None, calls: Floats, durations: Floats | None) -> Floats | None:
    """In a total, each workload counts by its calls, and a rate by its share of the time. None if there is no total."""
    if kind in (AMOUNT, None):
        return calls
    if kind != PER_TIME or durations is None or target.where:
        return None
    return np.asarray(calls * durations / np.nansum(calls * durations))


def _chosen(run: Run, where: str | None) -> np.ndarray:
    if where is None:
        return np.arange(len(run.workloads))
    chosen = np.flatnonzero(Expression.parse(where, list(run.workloads)).holds(run.workloads))
    if not len(chosen):
        raise InputError(f"{quoted(where)} is true of no workload of {run.name!r}. Mend the target's condition.")
    return chosen
