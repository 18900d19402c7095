"""One run from a farm's shards, or from several boards' runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from silcorr.correlate.data.assemble import Batch, assemble
from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.run import Run, RunMeta
from silcorr.correlate.data.stated_clocks import clock_name, cycles_over_time, stated_clocks
from silcorr.correlate.data.text_columns import find_name

_MUST_AGREE = ("source", "design", "revision", "model", "version", "clock_hz", "correction")
_CLOCK = "achieved_clock_mhz"


def merge(shards: Sequence[Run], name: str, moved: Sequence[str] = ()) -> tuple[Run, list[str]]:
    """The merged run and warnings. A workload that several shards hold gets their results as repeats.

    The features that are named in `moved` become conditions.
    """
    _check_distinct(shards)
    clockings = {(shard.info.clock_hz, clock_name(shard)) for shard in shards}
    own_clocks = len(clockings) > 1 and shards[0].info.source == "silicon"
    agreeing = [field for field in _MUST_AGREE if not (own_clocks and field == "clock_hz")]
    stated: dict[str, Any] = {field: _agreed(shards, field) for field in agreeing}
    for field in ("tags", "config"):
        settings = [getattr(shard.info, field) for shard in shards]
        stated[field] = {k: v for k, v in settings[0].items() if all(s.get(k) == v for s in settings)}
    warnings = [f"The runs state unlike clocks, so each result keeps its own, as {_CLOCK}."] if own_clocks else []
    if varying := sorted({tag for shard in shards for tag in shard.info.tags} - set(stated["tags"])):
        warnings.append(f"Tags that differ between the shards became conditions of their results: {listed(varying)}.")
    if dropped := sorted({setting for shard in shards for setting in shard.info.config} - set(stated["config"])):
        warnings.append(f"The shards were configured differently. These settings are left out: {listed(dropped)}.")
    times = [shard.info.at for shard in shards if shard.info.at]
    ordered = sorted(shards, key=lambda shard: shard.name)
    meta = RunMeta(name=name, at=max(times, default=None), parents=[s.name for s in ordered], **stated)
    formats = ",".join(sorted({shard.info.format for shard in shards if shard.info.format}))
    batches = [_batch(shard, varying, moved) for shard in ordered]
    run = assemble(meta, list(map(_clocked, batches, ordered)) if own_clocks else batches, format=formats or None)
    if (held := sum(len(shard.workloads) for shard in shards)) > len(run.workloads):
        warnings.append(f"The shards overlap, so their {held:,} workloads became {len(run.workloads):,} with repeats.")
    return run, warnings


def _batch(shard: Run, tags: list[str], features: Sequence[str]) -> Batch:
    """A shard's results, with some of its tags and features, such as the board, as their conditions."""
    batch = Batch.from_run(shard)
    added = {tag: shard.info.tags.get(tag) for tag in tags if not find_name(tag, shard.info.conditions)}
    conditions = batch.conditions.reset_index(drop=True).reindex(range(len(batch.keys))).assign(**added)
    moved = {name: batch.features[name].array for name in shard.info.features if find_name(name, features)}
    return replace(batch, features=batch.features.drop(columns=list(moved)), conditions=conditions.assign(**moved))


def _clocked(batch: Batch, shard: Run) -> Batch:
    """The batch with each result's clock in one condition. One that its cycles and time show needs none."""
    own = clock_name(shard)
    clocks = stated_clocks(shard, np.arange(len(shard.results)))
    clocks = np.where(np.isnan(clocks) & np.isnan(cycles_over_time(shard)), shard.info.clock_hz or np.nan, clocks)
    features, conditions = (each.drop(columns=[own], errors="ignore") for each in (batch.features, batch.conditions))
    conditions = conditions.assign(**{_CLOCK: clocks / 1e6})
    return replace(batch, features=features, conditions=conditions[sorted(conditions, key=_CLOCK.__ne__)])


def _check_distinct(shards: Sequence[Run]) -> None:
    if not shards:
        raise InputError("Name the runs to merge.")
    counts = Counter(name for shard in shards for name in (shard.name, *shard.info.parents) if name)
    twice = [shard.name for shard in shards if counts[shard.name] > 1]
    if twice:
        raise InputError(f"The results of {twice[0]!r} would be merged twice. Name each shard once.")


def _agreed(shards: Sequence[Run], field: str) -> object:
    first = getattr(shards[0].info, field)
    for shard in shards:
        if (value := getattr(shard.info, field)) != first:
            raise InputError(
                f"Shards of one run have the same {field}, but {shards[0].name!r} has {first!r} "
                f"and {shard.name!r} has {value!r}. Merge only runs that were ingested alike."
            )
    return first
