"""What the GPU models share: host copies, energy, the bottleneck, and range flags."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from silcorr.correlate.data.arrays import Floats
from silcorr.hw.devices.device import Device
from silcorr.hw.models.kernels import Kernels, Kind, read_kernels
from silcorr.hw.models.machine import DeviceReader
from silcorr.hw.models.protocol import Model, Prediction

INSIDE = "inside"
TILE_CODE = 2**20
"""The descriptor `tile` is its rows times this, plus its columns, until it is turned into text."""

_VALIDITY = (INSIDE, "launch-dominated", "exceeds-memory", "irregular")
_ENERGY = {"flops": "energy_per_flop", "bytes": "energy_per_byte", "time": "static_power"}
_METRICS = ("time", "throughput", "bandwidth", "energy")


@dataclass(frozen=True)
class Timing:
    """The time of some workloads, how long each stage is busy, and numbers that describe their schedule."""

    time: Floats
    stages: Mapping[str, Floats | float]
    descriptors: Mapping[str, Floats | float] = field(default_factory=dict)


Timer = Callable[[Kernels, DeviceReader], Timing]


class KernelModel(Model):
    """A model of GEMMs and of kernels described by counts. A subclass gives the timer of each."""

    stages: tuple[str, ...]

    @abstractmethod
    def timers(self, version: str) -> tuple[Timer, Timer]:
        """The functions that time GEMMs, and other kernels."""

    def predict(self, workloads: pd.DataFrame, device: Device, version: str) -> Prediction:
        """Predict time, throughput, bandwidth and, where the device gives its costs, energy."""
        chunks, warnings = read_kernels(workloads)
        machine, count = DeviceReader(device, self.parameters), len(workloads)
        timers = dict(zip((Kind.GEMM, Kind.COUNTED), self.timers(version), strict=True))
        stages: dict[str, Floats] = defaultdict(
            lambda: np.zeros(count), {name: np.zeros(count) for name in self.stages}
        )
        columns: dict[str, Floats] = defaultdict(lambda: np.full(count, np.nan), time=np.full(count, np.nan))
        codes = {name: np.full(count, -1, dtype=np.int8) for name in ("bottleneck", "validity")}
        stage_names, unpredicted = [*self.stages, "host"], Counter[str]()
        for kernels in chunks:
            if kernels["flops"].any() and machine.peak_name(kernels) not in machine:
                unpredicted[f"the device states no {machine.peak_name(kernels)}"] += len(kernels)
                continue
            timing = _with_syncs(kernels, machine, timers.get(kernels.kind, _copy)(kernels, machine))
            failed = np.isnan(timing.time)
            unpredicted["they hold no work, or do not fit on a core"] += int(failed.sum())
            for name, busy in timing.stages.items():
                stages[name][kernels.rows] = busy
            for name, values in {**_metrics(kernels, machine, timing.time), **timing.descriptors}.items():
                columns[name][kernels.rows] = np.where(failed, np.nan, values)
            codes["bottleneck"][kernels.rows] = np.where(failed, -1, _busiest(timing, stage_names))
            codes["validity"][kernels.rows] = np.where(failed, -1, _validity(kernels, machine, timing))
        warnings += [
            f"{lost:,} workloads have no prediction, because {why}." for why, lost in unpredicted.items() if lost
        ]
        if 0 < sum(cost in machine for cost in _ENERGY.values()) < len(_ENERGY):
            warnings.append(f"Energy is not predicted: the device must state all of {', '.join(_ENERGY.values())}.")
        return Prediction(
            metrics={name: columns.pop(name) for name in _METRICS if name in columns},
            floor=columns.pop("floor", None),
            stages=dict(stages),
            features={
                "bottleneck": pd.Categorical.from_codes(codes["bottleneck"], stage_names),
                "validity": pd.Categorical.from_codes(codes["validity"], _VALIDITY),
                **_descriptors(columns),
            },
            units={"throughput": "FLOP/s", "bandwidth": "B/s"},
            warnings=warnings + machine.warnings(),
        )


def _copy(copies: Kernels, machine: DeviceReader) -> Timing:
    time = copies["bytes"] / machine[f"{copies.kind.name.lower()}_bandwidth"] + machine["copy_latency"]
    return Timing(time, {"host": time})


def _with_syncs(kernels: Kernels, machine: DeviceReader, timing: Timing) -> Timing:
    """The timing with the waits for the host, and NaN for a time that is none or endless."""
    time, stages = np.where((timing.time > 0) & (timing.time < np.inf), timing.time, np.nan), dict(timing.stages)
    if kernels["syncs"].any():
        waiting = kernels["syncs"] * machine["sync_latency"]
        time, stages["host"] = time + waiting, stages.get("host", 0) + waiting
    return Timing(time, stages, timing.descriptors)


def _metrics(kernels: Kernels, machine: DeviceReader, time: Floats) -> dict[str, Floats]:
    work = {"flops": kernels["flops"], "bytes": kernels["bytes"], "time": time}
    found = {"time": time, "throughput": work["flops"] / time, "bandwidth": work["bytes"] / time}
    if all(cost in machine for cost in _ENERGY.values()):
        found["energy"] = np.sum([machine[cost] * work[name] for name, cost in _ENERGY.items()], axis=0)
    return found | {"floor": machine.floor(kernels)}


def _busiest(timing: Timing, names: list[str]) -> np.ndarray:
    """The position among the names of each workload's busiest stage."""
    positions = np.array([names.index(name) for name in timing.stages])
    return np.asarray(positions[np.argmax(np.broadcast_arrays(*timing.stages.values()), axis=0)])


def _validity(kernels: Kernels, machine: DeviceReader, timing: Timing) -> np.ndarray:
    """A position in _VALIDITY: the last reason that holds."""
    if kernels.kind not in (Kind.GEMM, Kind.COUNTED):
        return np.zeros(len(kernels), dtype=np.int8)
    work = timing.time - timing.stages.get("launch", 0) - timing.stages.get("host", 0)
    validity = (work <= machine.device["launch"]).astype(np.int8)
    validity[kernels["working_set"] > machine.device.get("dram_capacity", np.inf)] = 2
    if "irregular" in kernels:
        validity[kernels["irregular"] > 0] = 3
    return validity


def _descriptors(columns: dict[str, Floats]) -> dict[str, ArrayLike]:
    """The descriptors, with the tile's code as text."""
    if "tile" not in columns:
        return dict(columns)
    codes, tiles = pd.factorize(columns["tile"])
    labels = ["{:.0f}x{:.0f}".format(*divmod(tile, TILE_CODE)) for tile in tiles]
    return {**columns, "tile": pd.Categorical.from_codes(codes, labels)}
