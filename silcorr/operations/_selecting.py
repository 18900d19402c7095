"""The options that make a selection, and the requests that carry one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import model_validator

from silcorr.correlate.analysis.gaps.features import FeatureChoice
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.run import Run, Source
from silcorr.correlate.data.text_columns import require_name
from silcorr.correlate.data.units import parse_clock
from silcorr.correlate.matching.alignment import Matching
from silcorr.correlate.matching.definitions import for_unstated_source
from silcorr.correlate.matching.selection import Selection, all_of
from silcorr.ingest.weights import read_weights
from silcorr.operations._frames import read_as_asked
from silcorr.operations._options import OneMetric, Seed, Where
from silcorr.seam.client import Client, Names, RunLike, names
from silcorr.seam.declaration import Option
from silcorr.seam.requests import Answer, Request
from silcorr.suites import Suite

_STORED = ("pin:", "gap:", "correction:")
"""A suite's name that starts so stands for the selection which that was made with."""


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """How the workloads and metrics of different runs are matched."""

    on: Annotated[Names, Option("NAME", "Pair on this key or feature alone.")] = None
    clock: Annotated[str | float | None, Option("FREQ", "The clock between cycles and time, such as 1.2GHz.")] = None
    allow_mismatch: Annotated[bool, Option("", "Accept runs of unlike designs.")] = False

    def matching(self, client: Client) -> Matching:
        """These options, with the aliases of the settings."""
        return Matching(
            on=names(self.on),
            aliases=client.settings.aliases,
            key_defaults=client.settings.key_defaults,
            clock_hz=parse_clock(self.clock),
            allow_mismatch=self.allow_mismatch,
        )


@dataclass(frozen=True, kw_only=True)
class Selecting(Pairing):
    """The options of every analysis."""

    where: Where = None
    rollup: Annotated[Names, Option("FEATURE", "Take the workloads that share this together, as one.")] = None
    weight: Annotated[str | None, Option("FEATURE", "Each workload's share of its group. Default: sum them.")] = None
    times: Annotated[str | None, Option("FEATURE", "How many times each workload counts in its group's sum.")] = None
    weights: Annotated[Names, Option("PATH", "SimPoint's files, a folder of them, or XiangShan's JSON.")] = None
    suite: Annotated[str | None, Option("NAME", "A selection that silcorr.toml names.")] = None
    key: Names = None
    """The columns that identify a workload in a frame or a file, where they are not obvious."""

    def selection(self, client: Client, metrics: Names, *runs: tuple[RunLike, Source]) -> Selection:
        """The selection to send. A file or a frame is read as coming from the source beside it.

        An option takes the place of the suite's, but for `where`, which narrows it further.
        """
        suites = client.settings.suites
        if self.suite and self.suite.startswith(_STORED) and self.suite not in suites:
            from silcorr.operations.browsing.selections import RecallSelection  # which few commands need

            stored = client.backend.send(RecallSelection(name=self.suite)).selection
            asked = _within(stored, replace(self, suite=None).selection(client, metrics, *runs))
            return asked.model_copy(update={"tolerances": self._tolerances(stored.tolerances)})
        name = require_name("suite in silcorr.toml", self.suite, suites) if self.suite else None
        suite = suites[name] if name else Suite()
        if self.weights and not client.reads_files:
            raise InputError("A server reads no file of weights that a page names. Name it in a suite.")
        files = names(self.weights) or [str(client.settings.folder / Path(file).expanduser()) for file in suite.weights]
        matching = Pairing(
            on=self.on or suite.on, clock=self.clock or suite.clock, allow_mismatch=self.allow_mismatch
        ).matching(client)
        listed = [suite.headline or suite.metrics[0], *suite.metrics] if suite.metrics else []
        references, wanted = read_as_asked(client, runs, names(self.key), names(metrics))
        definitions = client.settings.metrics
        for (given, source), run in zip(runs, references, strict=True):
            if isinstance(run, Run) and run is not given and source != "model":
                definitions = client.noting(for_unstated_source(run, definitions))
        return Selection(
            metrics=wanted or list(dict.fromkeys(listed)),
            where=all_of(suite.where, self.where),
            matching=matching,
            rollup=names(self.rollup) or suite.rollup,
            weight=self.weight or suite.weight,
            times=self.times or suite.times,
            weights=read_weights(files, client.warnings.append),
            weights_from=names(self.weights),
            definitions=definitions,
            derived=client.settings.features,
            suite=name,
            headline=suite.headline,
            tolerances=self._tolerances(suite.tolerance),
            runs=references,
        )

    def _tolerances(self, own: dict[str, str]) -> dict[str, str]:
        """Only some analyses have --tolerance, which then holds for every metric."""
        return {} if getattr(self, "tolerance", None) else own

    def two_runs(self, client: Client, metrics: Names, predicted: RunLike, measured: RunLike) -> Selection:
        """The selection of some predictions and their measurements."""
        return self.selection(client, metrics, (predicted, "model"), (measured, "silicon"))


def _within(stored: Selection, asked: Selection) -> Selection:
    """What is asked, with a stored selection as its suite."""
    options = ("rollup", "weight", "times", "weights", "weights_from")
    unsaid = {name: getattr(asked, name) or getattr(stored, name) for name in options}
    pairing = {
        n: getattr(asked.matching, n) or getattr(stored.matching, n) for n in ("on", "clock_hz", "allow_mismatch")
    }
    own = {name: getattr(stored, name) for name in ("suite", "definitions", "headline")}
    merged = {"where": all_of(stored.where, asked.where), "matching": asked.matching.model_copy(update=pairing)}
    return asked.model_copy(update=unsaid | own | merged)


@dataclass(frozen=True, kw_only=True)
class Explaining(Selecting):
    """The options of the analyses that look for what the errors follow."""

    metric: OneMetric = None
    feature: Annotated[Names, Option("NAME", "Use only these features.")] = None
    ignore: Annotated[Names, Option("NAME", "Leave out; may hold *.")] = None
    keep: Annotated[Names, Option("NAME", "Use though it seems a leak.")] = None
    seed: Seed = 0

    def features(self, client: Client) -> FeatureChoice:
        """The features to look at, with those that the settings derive."""
        only, ignore, keep = map(names, (self.feature, self.ignore, self.keep))
        return FeatureChoice(only=only, ignore=ignore, keep=keep, derived=client.settings.features)


class SelectingRequest(Request[Answer]):
    """A request about a selection."""

    roles: ClassVar[Sequence[str]] = ("predicted", "measured")
    takes_rivals: ClassVar[bool] = False
    """Whether several runs may share one role, as models or boards do."""
    selection: Selection = Selection()

    @model_validator(mode="after")
    def _has_its_runs(self) -> "SelectingRequest[Answer]":
        extra = len(self.selection.runs) - len(self.roles)
        if extra < 0 or (extra and not self.takes_rivals):
            raise ValueError(f"it takes these runs: {', '.join(self.roles) or 'none'}")
        return self
