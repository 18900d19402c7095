"""A device as the GPU models read it: its values, its peaks, and its memory hierarchy."""

from collections.abc import Callable, Sequence

import numpy as np

from silcorr.correlate.cells import Floats
from silcorr.correlate.errors import listed
from silcorr.hw.devices.device import DEFAULT, Device, Parameter
from silcorr.hw.devices.dtypes import DTYPES
from silcorr.hw.devices.parameters import CACHES
from silcorr.hw.models.kernels import Kernels, Kind


class Machine:
    """Reads a device for one prediction, and remembers where a default stood in for a fitted value."""

    def __init__(self, device: Device, parameters: Sequence[Parameter]) -> None:
        self.device = device.with_defaults(parameters)
        self._guessed = {
            p.name
            for p in parameters
            if p.fitted and p.name in self and self.device.parameters[p.name].source == DEFAULT
        }
        self._read: dict[str, None] = {}

    def __getitem__(self, name: str) -> float:
        self._read[name] = None
        return self.device[name]

    def __contains__(self, name: str) -> bool:
        return name in self.device

    def seconds(self, name: str) -> float:
        """A latency that the device states in cycles."""
        return self[name] / self["clock"]

    def warnings(self) -> list[str]:
        """A warning if the prediction rests on defaults."""
        if guessed := [name for name in self._read if name in self._guessed]:
            return [
                f"The device {self.device.name!r} is not calibrated for this: defaults stand in for "
                f"{listed(guessed, 8)}. `silcorr calibrate` fits them to measurements."
            ]
        return []

    def peak(self, kernels: Kernels) -> Floats:
        """The peak FLOP/s of each workload's dtype, or NaN where the device has none."""
        peak = _by_dtype(kernels, lambda name: self.device.get(f"peak_{name}", np.nan))
        if "peak_float64_vector" in self:
            peak[(kernels.kind == Kind.COUNTED) & (kernels["element"] == 8)] = self["peak_float64_vector"]
        return np.where(kernels["flops"] == 0, np.inf, peak)

    def sustained(self, kernels: Kernels) -> Floats:
        """The FLOP/s that the device keeps up in each workload's dtype."""
        return self.peak(kernels) * _by_dtype(kernels, lambda name: self[f"efficiency_{name}"])

    def caches(self) -> list[str]:
        """The levels that the device has, nearest first."""
        return [level for level in CACHES if f"{level}_capacity" in self and f"{level}_bandwidth" in self]

    def served(self, working_set: Floats) -> dict[str, Floats]:
        """The share of the traffic that each cache, and then `dram`, serves."""
        shares, missed = {}, np.ones(len(working_set))
        for level in self.caches():
            capacity = self[f"{level}_capacity"] * self[f"{level}_usable"]
            shares[level] = missed * (capacity / np.maximum(working_set, capacity)) ** self["cache_decay"]
            missed = missed - shares[level]
        return shares | {"dram": missed}

    def seconds_per_byte(self, working_set: Floats, served: dict[str, Floats] | None = None) -> Floats:
        """The inverse of the bandwidth that the hierarchy sustains on each working set."""
        shares = served or self.served(working_set)
        efficiency, burst = self["dram_efficiency"], self["dram_burst"]
        surplus = (1 - efficiency) * np.exp(-working_set / burst) if burst else 0
        seconds = shares["dram"] / (self["dram_bandwidth"] * (efficiency + surplus))
        return np.asarray(sum((shares[level] / self[f"{level}_bandwidth"] for level in self.caches()), seconds))

    def overlapped(self, core: Floats, memory: Floats) -> Floats:
        """The time of work in the cores and in memory that overlap imperfectly: their p-norm."""
        longer, order = np.maximum(core, memory), self["overlap_order"]
        ratio = np.minimum(core, memory) / np.where(longer > 0, longer, 1)
        return np.asarray(longer * (1 + ratio**order) ** (1 / order))

    def floor(self, kernels: Kernels) -> Floats:
        """A time that no kernel can beat: at the peak rates, with every cache full of useful data."""
        cached = sum(self.device.get(f"{level}_capacity", 0) for level in CACHES)
        uncached = np.maximum(np.minimum(kernels["working_set"], kernels["bytes"]) - cached, 0)
        memory = uncached / kernels["compression_ratio"] / self["dram_bandwidth"]
        return np.maximum(kernels["flops"] / self.peak(kernels), memory)


def _by_dtype(kernels: Kernels, value: Callable[[str], float]) -> Floats:
    """A value for each workload, asking only about the dtypes that are in use."""
    table = np.ones(len(DTYPES))
    for position in np.flatnonzero(np.bincount(kernels.dtype[kernels["flops"] > 0].clip(0))):
        table[position] = value(DTYPES[position].name)
    return table[kernels.dtype]
