"""Holds a stored run to the whole suite of checks, with Great Expectations for every one."""

from pathlib import Path
from typing import Any

import numpy as np

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Said
from silcorr.correlate.data.records import Record, Result
from silcorr.correlate.data.run import Run
from silcorr.ingest.checks import (
    Action,
    CheckSettings,
    RunCheck,
    UserCheck,
    describe,
    look_alike_keys,
    repeat_checks,
    user_check,
    value_checks,
)
from silcorr.ingest.data_docs import write_data_docs
from silcorr.ingest.expectations import Expectation, Outcome, validate


class CheckEntry(Record):
    """How one check went."""

    subject: str
    expect: str
    args: dict[str, Any]
    action: Action
    values: int
    """How many values it was held to."""
    passed: bool
    offending: int | None
    """How many of them are outside it. None for a broken check of the column as a whole."""
    message: Said | None


class Checkup(Result):
    """How a run stands up to the built-in checks and the project's rules."""

    run: str
    passed: bool
    """False if a check is broken whose action is more than a warning."""
    checks: list[CheckEntry]
    missing: int
    """The results that have no value to check."""
    docs: str | None = None
    """The page of the Data Docs, if they were written."""


def check_up(stored: Run, settings: CheckSettings, docs: Path | None = None) -> Checkup:
    """Check every value of a run, and write Data Docs into a folder if one is given."""
    run = _with_failed_values(stored)
    # A spread or a mean is of the values that analyses use, as it was at the ingest.
    rules = [(rule, user_check(run if _is_of_each_value(rule) else stored, rule)) for rule in settings.rules]
    checks = [*value_checks(run), *repeat_checks(stored, settings.repeat_spread), _none_failed(stored)]
    checks += [check for _, check in rules if check]
    checks = [check for check in checks if len(check.results)]
    outcomes = validate([check.expectation for check in checks])
    entries = [_entry(run, check, outcome) for check, outcome in zip(checks, outcomes, strict=True)]
    warnings = look_alike_keys(run)
    if idle := [str(rule.metric or rule.feature) for rule, check in rules if not (check and len(check.results))]:
        warnings.append(
            f"The rules on {listed(list(dict.fromkeys(idle)))} were not checked: the run has no such usable values."
        )
    return Checkup(
        run=run.name,
        passed=all(entry.passed or entry.action == "warn" for entry in entries),
        checks=entries,
        missing=int(run.results["value"].isna().sum()),
        docs=str(write_data_docs(docs, run, checks, outcomes)) if docs else None,
        warnings=warnings,
    )


def _with_failed_values(run: Run) -> Run:
    """A value that a check stored as failed is checked again, or the run would seem clean for having lost it."""
    status = run.results["status"].mask(run.results["value"].notna(), "unknown")
    return run.model_copy(update={"results": run.results.assign(status=status)})


def _is_of_each_value(rule: UserCheck) -> bool:
    return rule.expect.lower().startswith("expect_column_value")


def _none_failed(run: Run) -> RunCheck:
    statuses = run.results["status"].astype("str")
    expectation = Expectation("expect_column_values_to_not_be_in_set", statuses, {"value_set": ["failed"]})
    problem = "the result is stored as failed, so analyses leave it out"
    return RunCheck("status", expectation, np.arange(len(statuses)), problem, "fail")


def _entry(run: Run, check: RunCheck, outcome: Outcome) -> CheckEntry:
    return CheckEntry(
        subject=check.subject,
        expect=check.expectation.name,
        args=check.expectation.args,
        action=check.action,
        values=len(check.results),
        passed=outcome.success,
        offending=len(outcome.rows) if outcome.rows is not None else 0 if outcome.success else None,
        message=None if outcome.success else describe(run, check, outcome),
    )
