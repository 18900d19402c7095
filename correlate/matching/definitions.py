"""Metrics that are defined once, by an expression for each source, and computed for runs as they are loaded."""

from collections.abc import Mapping, Sequence
from typing import Annotated, get_args

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from silcorr.correlate.data import text_columns
from silcorr.correlate.data.errors import InputError, NotFoundError, quoted
from silcorr.correlate.data.expressions import Expression
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric, metric_name, metric_unit
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.repeats import is_usable, reduce_metric
from silcorr.correlate.data.run import LARGEST_VALUE, STATUS, Run, Source
from silcorr.correlate.data.stated_clocks import clock_name
from silcorr.correlate.data.units import format_clock
from silcorr.correlate.matching.kinds import parse_kind

_MEASURED_SOURCES: tuple[Source, ...] = ("rtl", "emulation", "silicon")


class MetricDefinition(Record):
    """A ``[metrics.NAME]`` section of silcorr.toml. The most particular expression for a run's source holds."""

    expression: str | None = None
    """For every source."""
    measured: str | None = None
    """For every source but the model."""
    model: str | None = None
    rtl: str | None = None
    emulation: str | None = None
    silicon: str | None = None
    unit: str | None = None
    """Of the expression's value."""
    kind: Annotated[str, AfterValidator(parse_kind)] | None = None

    def of(self, source: Source) -> str | None:
        """The expression for runs of that source, if there is one."""
        own: str | None = getattr(self, source)
        return own or (self.measured if source != "model" else None) or self.expression


def declared_kinds(definitions: Mapping[str, MetricDefinition]) -> dict[str, str]:
    """The kind of each name or pattern that has one, in lower case."""
    return {name.casefold(): each.kind for name, each in definitions.items() if each.kind}


def with_definitions(
    run: Run, definitions: Mapping[str, MetricDefinition], needed: Sequence[str] = ()
) -> tuple[Run, list[str]]:
    """The run with its defined metrics, and a warning for each that it lacks the columns for, unless that is `needed`.

    An expression reads the run's metrics, its features, and the metrics that are defined above it.
    """
    warnings = []
    for name, definition in definitions.items():
        if not (text := definition.of(run.info.source)):
            continue
        place = f"[metrics.{name}] cannot be computed for {run.name!r}"
        try:
            expression = Expression.parse(text, [*run.info.metrics, *run.cells])
            run = _with_metric(run, metric_name(name), expression, definition.unit)
        except NotFoundError as error:
            if text_columns.find_name(name, run.info.metrics):
                warnings.append(f"{place}, so the run's own {name} is used. {error.message}")
            elif text_columns.find_name(name, needed):
                raise InputError(f"{place}. {error.message}") from error
            else:
                warnings.append(f"{place}. {error.message}")
        except InputError as error:
            raise InputError(f"{place}: {error.message}") from error
    return run, warnings


def with_energy(runs: Sequence[Run], clock_hz: float | None) -> tuple[list[Run], list[str]]:
    """The runs with their energy, as power times time, where they lack it and it can be compared or held to a target.

    Cycles give the time through the run's own clock, or else through the one that is given.
    """
    formulas = [_energy_formula(run, clock_hz) for run in runs]
    if sum(bool(own) or "energy" in run.info.metrics for run, own in zip(runs, formulas, strict=True)) < len(runs[:2]):
        return list(runs), []
    derived = [
        _with_metric(run, "energy", Expression.parse(own[0], list(run.info.metrics)), "J") if own else run
        for run, own in zip(runs, formulas, strict=True)
    ]
    notes = [f"The energy of {run.name!r} is its {own[1]}." for run, own in zip(runs, formulas, strict=True) if own]
    return derived, notes


def _energy_formula(run: Run, clock_hz: float | None) -> tuple[str, str] | None:
    """As SQL and in words."""
    metrics, clock = run.info.metrics, run.info.clock_hz or clock_hz
    if "energy" in metrics or "power" not in metrics:
        return None
    if "time" in metrics:
        return 'if("time" = 0, 0, "power" * "time")', "power times its time"
    if "cycles" in metrics and clock and not clock_name(run):
        return (
            f'if("cycles" = 0, 0, "power" * "cycles" / {clock:.15e})',
            f"power times its cycles at {format_clock(clock)}",
        )
    return None


def undefined_for(run: Run, definitions: Mapping[str, MetricDefinition]) -> list[str]:
    """A warning for each metric that is defined only for other sources, and that the run does not store either."""
    source = run.info.source
    return [
        f"{run.name!r} has no {name}, since [metrics.{name}] gives no expression for its source, {source}."
        for name, definition in definitions.items()
        if any(map(definition.of, get_args(Source))) and not definition.of(source)
        if not text_columns.find_name(name, run.info.metrics)
    ]


def for_unstated_source(
    run: Run, definitions: Mapping[str, MetricDefinition]
) -> tuple[dict[str, MetricDefinition], list[str]]:
    """The definitions for a file of measurements, which does not say whether it is of RTL, emulation or silicon.

    Where one expression suits its columns, that holds. It does not replace a metric that the file has.
    """
    adapted, warnings, known = dict(definitions), [], [*run.info.metrics, *run.cells]
    for name, definition in definitions.items():
        stated = {source: text for source in _MEASURED_SOURCES if (text := definition.of(source))}
        suiting = {text: source for source, text in stated.items() if _suits(text, known)}
        if suiting and stated.get(run.info.source) not in suiting:
            text, source = next(iter(suiting.items()))
            if len(suiting) == 1 and not text_columns.find_name(name, run.info.metrics):
                adapted[name] = definition.model_copy(update={run.info.source: text})
                warnings.append(
                    f"{run.name!r} states no source, and has the columns of {name} for {source}, so that is used."
                )
            else:
                warnings.append(
                    f"{run.name!r} states no source, so [metrics.{name}] for {source} is not applied to it. "
                    f"To apply it, ingest the file with {flag('--source', source)}."
                )
        known.append(name)
    return adapted, warnings


def _suits(text: str, known: Sequence[str]) -> bool:
    try:
        Expression.parse(text, known)
    except (NotFoundError, InputError):
        return False
    return True


def _with_metric(run: Run, name: str, expression: Expression, spelled: str | None) -> Run:
    inputs = [column for column in expression.columns if column in run.info.metrics]
    places, frame = _observations(run, inputs)
    for column in set(expression.columns) - set(inputs):
        text = run.workloads[column]
        feature = text.astype("str") if column in expression.read_as_text else text_columns.typed(text)
        frame[column] = feature.array.take(places["workload"])
    values = expression.evaluate(frame)
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(f"{quoted(expression.text)} does not give a number.")
    stated = {run.info.metrics[column] for column in inputs}
    unit = metric_unit(name, spelled)
    inherits = expression.is_additive and len(stated) == 1 and not spelled
    metric = stated.pop() if inherits else Metric()
    if not inherits or name in CANONICAL_UNITS:
        if inherits and metric.unit not in ("", unit.base):
            raise InputError(
                f"{quoted(expression.text)} is in {metric.unit}, but {name} is in {unit.base or 'no unit'}."
            )
        metric = metric.model_copy(update={"unit": unit.base})
    numbers = unit.to_base(values.to_numpy(dtype=float, na_value=np.nan))
    usable = np.abs(numbers) <= LARGEST_VALUE
    statuses = pd.Categorical(np.where(usable, "ok", "missing"), dtype=STATUS)
    return _replaced(run, name, metric, places.assign(value=np.where(usable, numbers, np.nan), status=statuses))


def _observations(run: Run, inputs: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Whose each row is, and the inputs' values in it: one for each repeat if they were read together, else medians."""
    columns = [column for column in ("workload", "condition") if column in run.results]
    rows = [run.metric_rows(name) for name in inputs]
    places = [run.results[columns].iloc[own].reset_index(drop=True) for own in rows]
    if places and all(own.equals(places[0]) for own in places[1:]):
        stored = run.results["value"].to_numpy()
        values = [np.where(is_usable(run, own), stored[own], np.nan) for own in rows]
        return places[0], pd.DataFrame(dict(zip(inputs, values, strict=True)))
    first = run.results[columns].drop_duplicates("workload").reset_index(drop=True)
    medians = {name: reduce_metric(run, name).values[first["workload"]] for name in inputs}
    return first, pd.DataFrame(medians, index=first.index)


def _replaced(run: Run, name: str, metric: Metric, added: pd.DataFrame) -> Run:
    """The run with these results as all that it has of the metric."""
    name = text_columns.find_name(name, run.info.metrics) or name
    kept = run.results[run.results["metric"] != name] if name in run.info.metrics else run.results
    names = kept["metric"].cat.add_categories([] if name in kept["metric"].cat.categories else [name])
    added["metric"] = pd.Categorical([name], dtype=names.dtype).repeat(len(added))
    results = pd.concat([kept.assign(metric=names), added], ignore_index=True)
    return run.restated(metrics=run.info.metrics | {name: metric}).model_copy(update={"results": results})
