"""The quality checks that every ingested run passes through."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Indices, first_rows
from silcorr.correlate.data.errors import InputError, listed, quoted
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.repeats import reduce_metric
from silcorr.correlate.data.run import LARGEST_VALUE, USABLE, Run
from silcorr.ingest.expectations import BETWEEN, NOT_NULL, Expectation, Outcome, plainly_holds, validate

_POSITIVE = ("time", "cycles", "ipc", "power", "throughput")
_NOT_NEGATIVE = ("instructions", "energy", "flops", "bytes")
_SPELLINGS_CHECKED = 100_000

Action = Literal["fail", "warn", "refuse"]


class UserCheck(Record):
    """A user's own check: any Great Expectations column expectation, on a metric or a feature."""

    expect: str
    metric: str | None = None
    feature: str | None = None
    args: dict[str, Any] = {}
    """The expectation's arguments. Values of a metric are in its base unit."""
    action: Action = "fail"
    """Store the offending results as failed, warn of them, or refuse the ingest."""

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.metric is None) == (self.feature is None):
            raise ValueError("a rule names either a metric or a feature")
        return self


class CheckSettings(Record):
    """The ``[checks]`` section of silcorr.toml."""

    repeat_spread: float = Field(10.0, gt=0)
    """Warn when a workload's repeats have a standard deviation above this percentage of their median."""
    rules: list[UserCheck] = []


@dataclass(frozen=True)
class RunCheck:
    """An expectation on some of a run's values, and what follows if it is broken."""

    subject: str
    expectation: Expectation
    results: Indices
    """The result that each checked value stands for."""
    problem: str
    action: Action
    per_workload: bool = False


def check_run(run: Run, settings: CheckSettings) -> tuple[Run, list[str]]:
    """The run with results that break a rule marked failed, and warnings. A missing key refuses it."""
    checks = built_in_checks(run, settings)
    checks = [check for check in checks if not plainly_holds(check.expectation)]
    checks += [check for rule in settings.rules if (check := user_check(run, rule))]
    checks = [check for check in checks if len(check.results)]
    results, warnings = run.results.copy(deep=False), look_alike_keys(run)
    for check, outcome in zip(checks, validate([check.expectation for check in checks]), strict=True):
        if outcome.success:
            continue
        message = describe(run, check, outcome)
        if check.action == "refuse":
            raise InputError(message)
        if check.action == "fail":
            offending = check.results if outcome.rows is None else check.results[outcome.rows]
            if check.per_workload:
                offending = np.flatnonzero(results["workload"].isin(results["workload"].iloc[offending]))
            results.loc[offending, "status"] = "failed"
        warnings.append(message + (" Stored as failed." if check.action == "fail" else ""))
    if np.isinf(results["value"].to_numpy()).any():
        results["value"] = results["value"].where(np.isfinite(results["value"]))
    return run.model_copy(update={"results": results}), warnings


def built_in_checks(run: Run, settings: CheckSettings) -> list[RunCheck]:
    """The checks that every run gets."""
    return [*value_checks(run), *repeat_checks(run, settings.repeat_spread)]


def value_checks(run: Run) -> list[RunCheck]:
    """That each key is filled in, and each value within its physical bounds."""
    return [*_key_checks(run), *_bound_checks(run)]


def look_alike_keys(run: Run) -> list[str]:
    """Keys are compared as text, so a name that was typed in another letter case becomes a workload of its own."""
    warnings = []
    for name in run.info.key:
        values = run.cells[name].head(_SPELLINGS_CHECKED).drop_duplicates().astype("str")
        folded = (values if values.str.isascii().all() else values.str.normalize("NFKC")).str.lower().str.rstrip(".")
        if folded.equals(values):
            continue
        if (twins := folded[folded.duplicated()]).size:
            spellings = " and ".join(map(quoted, values[folded == twins.iloc[0]].iloc[:2]))
            warnings.append(f"The key {name!r} has both {spellings}, which count as different. Check their spelling.")
    return warnings


def describe(run: Run, check: RunCheck, outcome: Outcome) -> str:
    """Where a check was broken, and by what."""
    if outcome.rows is None:
        observed = f"{outcome.observed:.10g}" if isinstance(outcome.observed, float) else outcome.observed
        return f"Run {run.name!r}: {check.problem} (found {observed})."
    first = outcome.rows[0]
    value = check.expectation.values.iloc[first]
    found = "" if pd.isna(value) else f" (found {value:g})" if isinstance(value, float) else f" (found {value!r})"
    others = f", and {len(outcome.rows) - 1:,} more like it" if len(outcome.rows) > 1 else ""
    return f"{run.origin(check.results[first])}{others}: {check.problem}{found}."


def _first_results(run: Run) -> Indices:
    return first_rows(run.results["workload"].to_numpy(), len(run.cells))


def _key_checks(run: Run) -> list[RunCheck]:
    first = _first_results(run)
    remedy = f"Fill it in, skip such rows with {flag('--where')}, or choose other keys with {flag('--key')}"
    return [
        RunCheck(
            name,
            Expectation(NOT_NULL, run.cells[name], {}),
            first,
            f"the key {name!r} is empty. {remedy}",
            "refuse",
        )
        for name in run.info.key
    ]


def _usable(run: Run, metrics: list[str]) -> tuple[Indices, pd.Series]:
    names = run.results["metric"].array
    status = run.results["status"].array
    if len(metrics) == 1 and not isinstance(own := run.metric_rows(metrics[0]), slice):
        own = own[status.categories.isin(USABLE)[status.codes[own]]]
        return own, run.results["value"].take(own)
    chosen = names.categories.isin(metrics)[names.codes]
    chosen &= status.categories.isin(USABLE)[status.codes]
    if chosen.all():
        return np.arange(len(chosen), dtype=np.int32), run.results["value"]
    rows = np.flatnonzero(chosen)
    return rows, run.results["value"].take(rows)


def _bound_checks(run: Run) -> list[RunCheck]:
    shares = [name for name, metric in run.info.metrics.items() if metric.unit == "%" and "util" in name.lower()]
    others = [name for name in run.info.metrics if name not in (*_POSITIVE, *_NOT_NEGATIVE, *shares)]
    # Nothing is measured to take no time, but a model may predict that, as for an operator that it fuses away.
    positive = () if run.info.source == "model" else _POSITIVE
    not_negative = [name for name in (*_POSITIVE, *_NOT_NEGATIVE) if name not in positive]
    bounds: list[tuple[list[str], str, dict[str, Any]]] = [
        *(([name], f"{name} must be positive and finite", {"min_value": 0, "strict_min": True}) for name in positive),
        *(([name], f"{name} must be finite and not negative", {"min_value": 0}) for name in not_negative),
        (shares, "a utilisation must be from 0 to 100%", {"min_value": 0, "max_value": 100}),
        (others, "a value must be finite", {"min_value": -LARGEST_VALUE}),
    ]
    checks = []
    for metrics, problem, limits in bounds:
        if set(metrics) & set(run.info.metrics):
            rows, values = _usable(run, metrics)
            expectation = Expectation(BETWEEN, values, {"max_value": LARGEST_VALUE, **limits})
            checks.append(RunCheck(listed(metrics, 3), expectation, rows, problem, "fail"))
    return checks


def repeat_checks(run: Run, limit: float) -> list[RunCheck]:
    """That each workload's repeats have a spread of at most this percentage."""
    checks = []
    for name in (name for name in (*_POSITIVE, *_NOT_NEGATIVE) if name in run.info.metrics):
        reduced = reduce_metric(run, name)
        positive = reduced.values[reduced.repeated] > 0
        repeated = reduced.repeated[positive]
        spread = pd.Series(100 * reduced.deviations[positive] / reduced.values[repeated]).round(1)
        problem = f"repeats of {name} disagree, as if the key lacked a column: their spread is above {limit:g}%"
        expectation = Expectation(BETWEEN, spread, {"max_value": limit})
        checks.append(RunCheck(f"spread of {name} (%)", expectation, _first_results(run)[repeated], problem, "warn"))
    return checks


def user_check(run: Run, rule: UserCheck) -> RunCheck | None:
    """The rule applied to this run, or None if the run lacks its metric or feature."""
    if rule.metric and (name := text_columns.find_name(rule.metric, run.info.metrics)):
        rows, values = _usable(run, [name])
    elif rule.feature and (name := text_columns.find_name(rule.feature, run.workloads)):
        rows, values = _first_results(run), text_columns.typed(run.workloads[name])
    else:
        return None
    arguments = ", ".join(f"{key}={value}" for key, value in rule.args.items())
    problem = f"{name} breaks the rule {rule.expect}({arguments})"
    return RunCheck(name, Expectation(rule.expect, values, rule.args), rows, problem, rule.action, rule.metric is None)
