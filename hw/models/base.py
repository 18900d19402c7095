"""What the GPU models share: sorting the workloads by kind, host copies, energy, and range flags."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from silcorr.correlate.cells import Floats, Indices
from silcorr.hw.devices.device import Device
from silcorr.hw.devices.dtypes import DTYPES
from silcorr.hw.models.kernels import Kernels, Kind, read_kernels
from silcorr.hw.models.machine import Machine
from silcorr.hw.models.protocol import Model, Prediction

INSIDE = "inside"
_VALIDITY = (INSIDE, "irregular", "exceeds-memory", "launch-dominated")
_ENERGY = ("energy_per_flop", "energy_per_byte", "static_power")
_CHUNK = 4096  # workloads at a time, so that a model's temporaries stay in the processor's cache


@dataclass(frozen=True)
class Timing:
    """The time of some workloads, how long each stage is busy, and numbers that describe their schedule."""

    time: Floats
    stages: dict[str, Floats | float]
    descriptors: dict[str, Floats] = field(default_factory=dict)


Timer = Callable[[Kernels, Machine], Timing]


class KernelModel(Model):
    """A model of GEMMs and of kernels described by counts. A subclass gives the timer of each."""

    stages: tuple[str, ...]

    @abstractmethod
    def timers(self, version: str) -> tuple[Timer, Timer]:
        """The functions that time GEMMs, and other kernels."""

    def predict(self, workloads: pd.DataFrame, device: Device, version: str) -> Prediction:
        """Predict time, throughput, bandwidth and, where the device gives its costs, energy."""
        kernels, warnings = read_kernels(workloads)
        machine = Machine(device, self.parameters)
        gemm, counted = self.timers(version)
        timers = {Kind.GEMM: gemm, Kind.COUNTED: counted, Kind.H2D: _copy, Kind.D2H: _copy}
        time, floor = np.full(len(kernels), np.nan), np.full(len(kernels), np.nan)
        stages = {name: np.zeros(len(kernels)) for name in (*self.stages, "host")}
        descriptors: dict[str, Floats] = defaultdict(lambda: np.full(len(kernels), np.nan))
        for kind, rows in _chunks(kernels.kind):
            chunk = kernels.take(rows)
            timing = timers[kind](chunk, machine)
            time[rows], floor[rows] = timing.time, machine.floor(chunk)
            for name, busy in timing.stages.items():
                stages[name][rows] = busy
            for name, values in timing.descriptors.items():
                descriptors[name][rows] = values
        syncs = kernels["syncs"] * machine["sync_latency"]
        time += syncs
        stages["host"] += syncs
        time[~np.isfinite(time) | (time <= 0)] = np.nan
        if not (stages["host"] > 0).any():
            del stages["host"]
        metrics = {"time": time, "throughput": kernels["flops"] / time, "bandwidth": kernels["bytes"] / time}
        costs = [name for name in _ENERGY if name in machine]
        if len(costs) == len(_ENERGY):
            work = (kernels["flops"], kernels["bytes"], time)
            metrics["energy"] = np.asarray(sum(machine[name] * each for name, each in zip(_ENERGY, work, strict=True)))
        elif costs:
            warnings.append(f"Energy is not predicted: the device must state all of {', '.join(_ENERGY)}.")
        return Prediction(
            metrics=metrics,
            stages=stages,
            features=_features(kernels, machine, time, stages, descriptors),
            units={"throughput": "FLOP/s", "bandwidth": "B/s"},
            floor=floor,
            warnings=[*warnings, *_unsupported(kernels, machine, time), *machine.warnings()],
        )


def _chunks(kinds: Indices) -> Iterator[tuple[Kind, Indices | slice]]:
    for kind in list(Kind)[1:]:
        rows = np.flatnonzero(kinds == kind)
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            yield kind, part if len(rows) == len(kinds) else rows[part]


def _copy(copies: Kernels, machine: Machine) -> Timing:
    rate = np.where(copies.kind == Kind.H2D, machine["h2d_bandwidth"], machine["d2h_bandwidth"])
    time = copies["bytes"] / rate + machine["copy_latency"]
    return Timing(time, {"host": time})


def _features(
    kernels: Kernels, machine: Machine, time: Floats, stages: dict[str, Floats], descriptors: dict[str, Floats]
) -> dict[str, ArrayLike]:
    unpredicted = np.isnan(time)
    busiest, longest = np.zeros(len(time), dtype=np.int8), np.zeros(len(time))
    for position, busy in enumerate(stages.values()):
        busiest[busy > longest] = position
        np.fmax(longest, busy, out=longest)
    outside = [
        kernels["irregular"] > 0,
        kernels["working_set"] > machine.device.get("dram_capacity", np.inf),
        (kernels.kind >= Kind.GEMM) & (time - stages.get("launch", 0) <= machine.device["launch"]),
    ]
    labels = {"bottleneck": (busiest, list(stages)), "validity": (np.select(outside, [1, 2, 3]), list(_VALIDITY))}
    if "tile_m" in descriptors:
        codes, sides = pd.factorize(descriptors.pop("tile_m") * 2**20 + descriptors.pop("tile_n"))
        if "tile_m" not in kernels:
            labels["tile"] = codes, [f"{side // 2**20:.0f}x{side % 2**20:.0f}" for side in sides]
    return {
        **{name: pd.Categorical.from_codes(np.where(unpredicted, -1, c), text) for name, (c, text) in labels.items()},
        **{name: np.where(unpredicted, np.nan, values) for name, values in descriptors.items()},
    }


def _unsupported(kernels: Kernels, machine: Machine, time: Floats) -> list[str]:
    """Why workloads that were read well have no prediction."""
    lost = kernels.take(np.flatnonzero(np.isnan(time) & (kernels.kind != Kind.INVALID)))
    lacking = np.isnan(machine.peak(lost))
    warnings = [
        f"{count:,} workloads have no prediction, because the device states no peak_{DTYPES[position].name}."
        for position, count in zip(*np.unique(lost.dtype[lacking], return_counts=True), strict=True)
    ]
    if count := np.count_nonzero(~lacking):
        warnings.append(f"{count:,} workloads have no prediction, because they hold no work or do not fit on a core.")
    return warnings
