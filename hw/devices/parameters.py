"""The parameters that the built-in GPU models share."""

from silcorr.hw.devices.device import Parameter
from silcorr.hw.devices.dtypes import DTYPES

CACHES = ("l1", "l2", "l3")
"""Nearest first. On CDNA 3 the third is the Infinity Cache."""

_ON_CHIP = ("cores", "clock")


def rate(name: str, meaning: str, *, default: float | None = None, fitted: bool = False) -> Parameter:
    """A rate in bytes a second that does not follow the number of cores."""
    return Parameter(name, "B/s", meaning, 1e6, 1e16, default, fitted)


def per_core(name: str, meaning: str, default: float | None = None) -> Parameter:
    """A rate of one core, which follows the clock. One with a default is fitted."""
    return Parameter(name, "B/s", meaning, 1e6, 1e16, default, fitted=default is not None, scales_with=("clock",))


def delay(name: str, meaning: str, default: float, *, fitted: bool = False) -> Parameter:
    """A fixed cost in seconds."""
    return Parameter(name, "s", meaning, 0, 0.01, default, fitted)


def cycles(name: str, meaning: str, default: float, *, fitted: bool = False) -> Parameter:
    """A latency in cycles of the core clock."""
    return Parameter(name, "cycles", meaning, 0, 1e6, default, fitted)


def share(name: str, meaning: str, default: float, *, low: float = 0.01, fitted: bool = True) -> Parameter:
    """A part of a whole, which cannot exceed it."""
    return Parameter(name, "", meaning, low, 1, default, fitted)


def _peak(name: str, meaning: str) -> Parameter:
    return Parameter(f"peak_{name}", "FLOP/s", meaning, 1e6, 1e19, scales_with=_ON_CHIP)


def _cache(level: str) -> tuple[Parameter, ...]:
    label, private = level.upper(), level == "l1"
    follows = {"l1": _ON_CHIP, "l2": ("clock",)}.get(level, ())
    return (
        Parameter(
            f"{level}_capacity", "B", f"Size of {label} in the whole device", 1024, scales_with=("cores",) * private
        ),
        Parameter(f"{level}_bandwidth", "B/s", f"Sustained rate of {label}", 1e6, 1e16, None, True, False, follows),
        share(f"{level}_usable", f"Share of {label} that a working set can fill", 0.75),
    )


CORES = Parameter("cores", "", "SMs, compute units or processor cores", 1, 1e6, integer=True)
CLOCK = Parameter("clock", "Hz", "Core clock", 1e5, 1e11)
MEMORY_OVERLAP = Parameter("overlap_order", "", "p in (core^p + memory^p)^(1/p); 1 is no overlap", 1, 20, 3, True)
CACHE_DECAY = Parameter("cache_decay", "", "How steeply hits fall once a cache overflows", 0.25, 16, 2, True)
STORE_BANDWIDTH = per_core("store_bandwidth", "Rate at which one core writes out a tile", 40e9)

SHARED = (
    CORES,
    CLOCK,
    *(_peak(dtype.name, f"Dense peak rate in {dtype.name}") for dtype in DTYPES),
    _peak("float64_vector", "Peak rate in float64 outside the matrix units"),
    *(share(f"efficiency_{dtype.name}", f"Share of the {dtype.name} peak that is sustained", 0.7) for dtype in DTYPES),
    *(parameter for level in CACHES for parameter in _cache(level)),
    CACHE_DECAY,
    Parameter("dram_capacity", "B", "Size of the device's memory", 2**20),
    rate("dram_bandwidth", "Peak rate of the device's memory"),
    share("dram_efficiency", "Share of that peak that is sustained", 0.85),
    Parameter("dram_burst", "B", "Working set over which the rate decays from peak to sustained; 0 is off", default=0),
    Parameter("memory_channels", "", "Independent channels of the device's memory", 1, 1e5, integer=True),
    delay("launch", "Fixed cost of a kernel, as the harness times it", 3e-6, fitted=True),
    rate("h2d_bandwidth", "Rate of a copy from the host", default=45e9),
    rate("d2h_bandwidth", "Rate of a copy to the host", default=45e9),
    delay("copy_latency", "Fixed cost of a copy", 2e-6),
    delay("sync_latency", "Cost of one synchronisation with the host", 3e-6),
    Parameter("energy_per_flop", "J/FLOP", "Energy of an operation", 0, 1e-6, fitted=True),
    Parameter("energy_per_byte", "J/B", "Energy of a byte moved", 0, 1e-5, fitted=True),
    Parameter("static_power", "W", "Power drawn whatever the work", 0, 1e6, fitted=True),
)
