"""Reads what a simulator wrote, and gives each result to its workload."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.tuning.space import Setting, as_text
from silcorr.correlate.data import text_columns
from silcorr.correlate.data.arrays import Floats
from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.metrics import Metric
from silcorr.correlate.data.repeats import reduce_groups
from silcorr.correlate.data.run import STATUS, USABLE, InputFile, Run, RunMeta
from silcorr.correlate.matching.definitions import MetricDefinition, with_definitions
from silcorr.hw.models.runs import FailedWorkload
from silcorr.hw.simulators.cache import Attempt
from silcorr.hw.simulators.failures import ends_in_a_number, stated_failure
from silcorr.hw.simulators.inputs import WatchedFile
from silcorr.hw.simulators.plan import SimulationPlan

Reader = Callable[[Sequence[Path]], tuple[list[Batch], list[str]]]
"""Parses files and folders. It gives their results, with each file named by its path, and warnings."""

_LISTED = 100  # failures


@dataclass
class SimulatedResults:
    """The results of one setting."""

    plan: SimulationPlan
    setting: Setting
    attempts: Mapping[int, Attempt]
    """The process of each workload that was asked for."""
    batches: list[Batch] = field(default_factory=list)
    """Their results have a column `workload`, which is a row of the plan's workloads."""
    problems: dict[int, str] = field(default_factory=dict)
    """Why each workload that has no usable result has none."""
    warnings: list[str] = field(default_factory=list)
    strangers: dict[str, str] = field(default_factory=dict)
    """For a process: a key in its output that no workload has, which may explain a missing result."""

    @property
    def metrics(self) -> dict[str, Metric]:
        """The metrics that any workload has."""
        metrics: dict[str, Metric] = {}
        for name, metric in (item for batch in self.batches for item in batch.metrics.items()):
            if metrics.setdefault(name, metric) != metric:
                raise InputError(f"{self.plan.name} gives {name} in unlike units. State one with `metric` in `ingest`.")
        return metrics

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Each metric of every workload of the plan: the median of its usable results, or NaN."""
        names, count = pd.Index(list(self.metrics)), len(self.plan.identities)
        if not self.batches:
            return {}
        usable = pd.concat([batch.results[_usable(batch.results)] for batch in self.batches])
        cells = names.get_indexer(usable["metric"]) * count + usable["workload"].to_numpy()
        medians = reduce_groups(cells, usable["value"].to_numpy(), len(names) * count).values
        return dict(zip(names, medians.reshape(len(names), count), strict=True))

    def failures(self) -> list[FailedWorkload]:
        """The first workloads without a result."""
        rows = sorted(self.problems)[:_LISTED]
        return [
            FailedWorkload(workload=label, reason=self.problems[row], log=str(self.attempts[row].log))
            for row, label in zip(rows, self.plan.workloads.labels(rows), strict=True)
        ]

    def describe(self) -> str:
        """What became of the first failure."""
        found = self.failures()[0]
        return f"For {found.workload}, {found.reason.rstrip('.')}. The log is {found.log}"

    def doubts(self) -> list[str]:
        """The warnings, with one about the failures."""
        count = f"{len(self.problems):,} of {len(self.attempts):,} workloads have no result."
        return [*self.warnings, *([f"{count} {self.describe()}"] if self.problems else [])]

    def agrees_with(self, other: "SimulatedResults") -> bool:
        """Whether both have the same results. gem5's statistics of the host differ every time."""
        return self.values.keys() == other.values.keys() and all(
            name.startswith("host") or np.array_equal(values, other.values[name], equal_nan=True)
            for name, values in self.values.items()
        )

    def run(self, stated: RunMeta) -> Run:
        """A model run of the workloads that were asked for, in their order. It records the setting and the files."""
        rows, key = sorted(self.attempts), self.plan.workloads.info.key
        told = self.plan.workloads.workloads.take(rows).reset_index(drop=True)
        parts, files = [], list[InputFile]()
        for batch in (*self.batches, *self._absent()):
            places = np.searchsorted(rows, batch.results["workload"])
            for name in (name for name in batch.features if not text_columns.find_name(name, self.plan.cells)):
                cells = text_columns.canonical(batch.features[name]).astype("str")
                told.loc[places, name] = cells.to_numpy()[batch.results["row"]]
            parts.append(batch.results.assign(row=places, file=batch.results["file"] + len(files)))
            files += batch.files
        results = pd.concat(parts, ignore_index=True).drop(columns="workload")
        whole = Batch(
            told[key], results, self.metrics, told.drop(columns=key), files=files, items=self.plan.workloads.info.items
        )
        config = {name: as_text(level) for name, level in self.setting.items()} | self.plan.fingerprints(self.setting)
        meta = stated.model_copy(update={"model": stated.model or self.plan.name, "config": stated.config | config})
        return assemble(meta, [whole], format="simulator")

    def defining(self, definitions: Mapping[str, MetricDefinition]) -> "SimulatedResults":
        """These results with the metrics that silcorr.toml defines."""
        if not self.batches or not any(definition.of("model") for definition in definitions.values()):
            return self
        run, warnings = with_definitions(self.run(RunMeta(name=self.plan.name, source="model")), definitions)
        places = run.results["workload"]
        results = run.results.assign(row=places, workload=np.array(sorted(self.attempts))[places])
        whole = Batch(run.workloads[run.info.key], results, run.info.metrics, run.workloads, files=run.info.files)
        return replace(self, batches=[whole], warnings=self.warnings + warnings)

    def _absent(self) -> list[Batch]:
        """A failed result of each metric for the workloads that have none. Its file is the log."""
        given = {row for batch in self.batches for row in batch.results["workload"].unique()}
        if not (rows := [row for row in self.problems if row not in given]):
            return []
        places, logs = pd.factorize(np.array([self.attempts[row].log for row in rows]))
        frame = pd.DataFrame({"row": 0, "workload": rows, "file": places, "value": np.nan, "status": "failed"})
        results = frame.merge(pd.Series(list(self.metrics), name="metric"), "cross").astype({"status": STATUS})
        files = [InputFile(name=str(log), sha256=WatchedFile.read(log).sha256) for log in logs]
        return [Batch(pd.DataFrame(), results, self.metrics, files=files)]


def read_pass(
    plan: SimulationPlan, setting: Setting, attempts: Mapping[int, Attempt], read: Reader
) -> SimulatedResults:
    """Read the output of each workload's process. What a process that failed has written is not trusted."""
    found, rows = SimulatedResults(plan, setting, attempts), defaultdict(list)
    for row, attempt in attempts.items():
        rows[attempt.folder.name].append(row)
    processes = {name: attempts[own[0]] for name, own in rows.items()}
    reasons = {name: f"it {each.problem}" + _saying(each) for name, each in processes.items() if each.problem}
    files = {name: plan.result_files(each) for name, each in processes.items() if name not in reasons}
    for name, own in list(files.items()):
        if line := stated_failure(processes[name], own, plan.declaration.failure):
            reasons[name] = f"it reported a failure, saying: {line}"
            del files[name]
    if cut := [str(path) for own in files.values() for path in own if ends_in_a_number(path)]:
        found.warnings.append(f"{listed(cut, 1)}: the last line has no end, so check that its value is whole.")
    reasons |= {name: "it wrote no output" + _saying(processes[name]) for name, own in files.items() if not own}
    _read_into(found, read, {name: own for name, own in files.items() if own}, rows, reasons)
    usable = {row for batch in found.batches for row in np.unique(batch.results["workload"][_usable(batch.results)])}
    reasons = {n: f"its output has no usable result for it, but has {k}" for n, k in found.strangers.items()} | reasons
    unusable = "its output has no usable result"
    found.problems = {row: reasons.get(a.folder.name, unusable) for row, a in attempts.items() if row not in usable}
    return found


def with_counters(batch: Batch, plan: SimulationPlan) -> Batch:
    """The batch with each column of numbers as a metric, unless it only repeats what the simulator was told."""
    counters = {}
    for name, column in text_columns.canonical_frame(batch.features).items():
        told = text_columns.find_name(name, plan.cells)
        is_echo = told is not None and column.dropna().astype("str").isin(plan.cells[told]).all()
        if not (is_echo or text_columns.find_name(name, plan.declaration.parameters)):
            counters[name] = text_columns.typed(column).to_numpy()
    if not (counters := {name: values for name, values in counters.items() if values.dtype == float}):
        return batch
    rows = batch.results.drop_duplicates("row")
    status = rows["status"].where(rows["status"] != "missing", "ok")
    added = [rows.assign(metric=name, value=values[rows["row"]], status=status) for name, values in counters.items()]
    return replace(
        batch,
        results=pd.concat([batch.results, *added], ignore_index=True),
        metrics={**batch.metrics, **dict.fromkeys(counters, Metric(unit=""))},
        features=batch.features.drop(columns=list(counters)),
    )


def _read_into(
    found: SimulatedResults,
    read: Reader,
    files: Mapping[str, list[Path]],
    rows: Mapping[str, list[int]],
    reasons: dict[str, str],
) -> None:
    """Read many processes' files together, which is fast. If one is unreadable, halve them until it is found."""
    names = list(files)
    try:
        batches, warnings = read([path for own in files.values() for path in own]) if files else ([], [])
    except InputError as error:
        if len(names) == 1:
            reasons[names[0]] = f"its output cannot be read (see `ingest` in its declaration): {error}"
            return
        for half in (names[: len(names) // 2], names[len(names) // 2 :]):
            _read_into(found, read, {name: files[name] for name in half}, rows, reasons)
        return
    found.warnings += warnings
    found.batches += [placed for batch in batches if len((placed := _placed(found, batch, rows)).results)]


def _placed(found: SimulatedResults, batch: Batch, rows: Mapping[str, list[int]]) -> Batch:
    """The batch with the workload of each result: among those of its process, the one with the same key."""
    plan, results = found.plan, batch.results
    depth = len(plan.cache.parts) + 1
    process = np.array([Path(file.name).parts[depth] for file in batch.files], dtype=object)
    origins = np.full(len(batch.keys), None)
    origins[results["row"]] = process[results["file"].to_numpy(dtype=int)]
    keys = text_columns.canonical_frame(batch.keys).astype("str").fillna("")
    own = list(keys.itertuples(index=False, name=None))
    shared = plan.shared_names(list(keys))
    positions, wanted = [list(keys).index(name) for name in shared], plan.cells[list(shared.values())].to_numpy()
    takers: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for origin in set(origins) - {None}:
        for row in rows[origin]:
            takers[origin, *wanted[row]].append(row)
    matched = [takers.get((origin, *(key[i] for i in positions)), []) for origin, key in zip(origins, own, strict=True)]
    for origin, key, taken in zip(origins, own, matched, strict=True):
        if not taken and origin not in found.strangers:
            found.strangers[origin] = text_columns.label(list(keys), key)
    _check_one_to_one(plan, list(keys), own, matched)
    links = pd.DataFrame([(i, row) for i, each in enumerate(matched) for row in each], columns=["row", "workload"])
    return replace(batch, results=results.merge(links.astype(int), on="row"))


def _check_one_to_one(
    plan: SimulationPlan, names: list[str], keys: list[tuple[str, ...]], matched: list[list[int]]
) -> None:
    """A result that fits two workloads, or two kinds of result for one, would be a guess."""
    seen: dict[int, tuple[str, ...]] = {}
    for key, rows in zip(keys, matched, strict=True):
        if len(rows) > 1 and not plan.names_features:
            raise InputError(
                f"The output of {plan.name} does not tell {' from '.join(plan.workloads.labels(rows[:2]))}. Name "
                f"their key, {listed(plan.workloads.info.key)}, in the command or as the `key` of its `ingest`."
            )
        for row in rows:
            if seen.setdefault(row, key) != key:
                both = " and ".join(text_columns.label(names, each) for each in (seen[row], key))
                raise InputError(
                    f"{plan.name} gave several results for the workload {plan.workloads.labels([row])[0]}: {both}. "
                    "Keep one with `where` or `select` in its `ingest`, or list each as a workload of its own."
                )


def _usable(results: pd.DataFrame) -> np.ndarray:
    return np.asarray(results["status"].isin(USABLE).to_numpy() & np.isfinite(results["value"].to_numpy()))


def _saying(attempt: Attempt) -> str:
    return f", saying: {words}" if (words := attempt.last_words()) else ""
