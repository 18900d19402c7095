"""What the operations need to run a user's simulator. All of it happens on the client: no request holds a command."""

import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tomli_w

from silcorr.correlate.analysis.tuning.space import Level, Setting
from silcorr.correlate.data.assemble import Batch
from silcorr.correlate.data.errors import InputError, SilcorrError
from silcorr.correlate.data.messages import flag, flag_for
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import find_name, require_name
from silcorr.hw.models.registry import MODELS
from silcorr.hw.models.workloads import without_descriptors
from silcorr.hw.simulators.cache import OWN_FOLDER
from silcorr.hw.simulators.declaration import Declaration
from silcorr.hw.simulators.outputs import with_counters
from silcorr.hw.simulators.plan import SimulationPlan
from silcorr.hw.simulators.predictor import SimulatorPredictor
from silcorr.hw.simulators.runner import Running, open_runner
from silcorr.ingest.files import read_document
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.pipeline import read_batches
from silcorr.operations._modelling import Modelling
from silcorr.operations._options import Parallel
from silcorr.operations._workloads import WorkloadSet, read_workloads
from silcorr.reports.output import write_text
from silcorr.seam.client import Client, File, Names, RunLike, assignments, names
from silcorr.seam.declaration import Option

NO_SERVER = "A server never runs a simulator. Run this command on your own machine."
_FOR_MODELS = ("device", "dtype", "counts", "sum_by")
FOR_SIMULATORS = ("parameters", "timeout", "retry", "reuse", "workers", "scheduler", "at_once")


@dataclass(frozen=True)
class Simulator:
    """A declared simulator that the user has named."""

    name: str
    declaration: Declaration
    recipe: IngestOptions


@dataclass(frozen=True, kw_only=True)
class Simulating(Modelling, Parallel):
    """A model on a device, or a simulator in silcorr.toml."""

    parameters: Annotated[File, Option("FILE", "A simulator's values, as `calibrate` wrote them.")] = None
    timeout: Annotated[str | float | None, Option("TIME", "Stop a simulation after this long, such as 10min.")] = None
    retry: Annotated[bool, Option("", "Give a simulation that fails a second attempt.")] = False
    reuse: Annotated[bool, Option("", "Take results from earlier commands, where no known input has changed.")] = False

    def simulator(self, client: Client) -> Simulator | None:
        """The simulator that is named, or None for a model. An option that only the other kind takes is refused."""
        declared, built_in = client.settings.simulators, [each.name for each in MODELS.all()]
        name = require_name("model", self.model, [*declared, *built_in])
        if find_name(name, declared) and find_name(name, built_in):
            raise InputError(f"{name} is a model's name. Give the simulator in silcorr.toml another.")
        unusable = _FOR_MODELS if name in declared else FOR_SIMULATORS
        if given := [flag_for(own) for own in unusable if _is_given(getattr(self, own, None))]:
            kind = "a simulator" if name in declared else "not a simulator from silcorr.toml"
            raise InputError(f"{name} is {kind}, so it takes no {' or '.join(given)}.")
        if name not in declared:
            return None
        if not client.reads_files:
            raise InputError(NO_SERVER)
        recipes, ingest = client.settings.recipes, declared[name].ingest
        if isinstance(ingest, str):
            return Simulator(name, declared[name], recipes[require_name("recipe", ingest, recipes)])
        return Simulator(name, declared[name], IngestOptions.checked(f"simulators.{name}.ingest", **ingest))

    def workload_set(
        self, client: Client, given: RunLike, where: str | None, key: Names, feature: Names = None
    ) -> WorkloadSet:
        """The workloads of a run or a table, in the form to send. A simulator gets every column of a table."""
        if client.is_run(given):
            if key or feature:
                options = f"{flag('--key')} and {flag('--feature')}"
                raise InputError(f"{options} are for a table of workloads, and {given!s:.80} is no file.")
            return WorkloadSet(run=given, where=where, dtype=self.dtype)
        simulator = self.simulator(client)
        likely = [text.partition("=")[0].strip() for text in simulator.recipe.key] if simulator else None
        table = IngestOptions(key=names(key), feature=names(feature), where=where)
        return WorkloadSet(run=client.noting(read_workloads(given, table, likely_key=likely)), dtype=self.dtype)

    @contextmanager
    def running(
        self, client: Client, simulator: Simulator, workloads: Run, *, as_written: bool = False
    ) -> Iterator[SimulatorPredictor]:
        """The simulator at the setting that the options give.

        Its results gain the metrics that the settings define, unless they are wanted `as_written`.
        """
        declaration, recipe, folder = simulator.declaration, simulator.recipe, client.settings.folder
        start = declaration.setting(read_parameters(self.parameters, declaration), assignments("--set", self.overrides))
        described = {"source": recipe.source or "model", "design": recipe.design or workloads.info.design}
        described |= {"version": self.version, "config": str(folder / recipe.config) if recipe.config else None}
        stated = recipe.overridden(described).meta(simulator.name)
        plan = SimulationPlan(simulator.name, declaration, folder, without_descriptors(workloads))
        client.warnings.extend(plan.doubts())
        recipe = recipe.model_copy(update={"keep_summaries": True})  # a row counts by its key alone
        if plan.names_features and not recipe.path_pattern:  # each process's files are one workload's
            recipe = recipe.model_copy(update={"path_pattern": OWN_FOLDER})

        def read(paths: Sequence[Path]) -> tuple[list[Batch], list[str]]:
            batches, warnings = read_batches(paths, recipe)
            return batches if recipe.metric or recipe.feature else [with_counters(b, plan) for b in batches], warnings

        how = {name: getattr(self, name) for name in ("workers", "scheduler", "timeout", "retry", "reuse")}
        definitions = {} if as_written else client.settings.metrics
        with open_runner(plan, start, read, Running.checked(**how, definitions=definitions)) as runner:
            yield SimulatorPredictor(runner, start, stated)
        client.warnings.extend(runner.notes())


def _is_given(value: object) -> bool:
    return value is not None and value is not False and not (isinstance(value, list | tuple) and not value)


class _Saved(Record):
    values: dict[str, Level]


def read_parameters(file: File, declaration: Declaration) -> Mapping[str, Level]:
    """The values in a file, if one is named: ``name = value`` lines in TOML, or an object in JSON."""
    if not file:
        return {}
    path = Path(file).expanduser()
    text = read_document(path)
    try:
        found = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError.at(
            path, None, f"not a file of parameters, with lines such as memory = 120: {error}"
        ) from error
    values = _Saved.checked(path, values=dict(_dotted(found))).values
    try:
        declaration.setting(values)
    except SilcorrError as error:
        raise InputError.at(path, None, error.message) from error
    return values


def _dotted(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads ``l2.size = 1`` as a table within a table."""
    for name, value in table.items():
        yield from _dotted(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def write_parameters(path: Path, setting: Setting) -> None:
    """Write a setting as TOML, or as JSON if the name says so."""
    write_text(path, json.dumps(setting, indent=2) + "\n" if path.suffix.lower() == ".json" else tomli_w.dumps(setting))
