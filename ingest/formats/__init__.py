"""The formats of simulators and profilers, a module for each. Modules that start with ``_`` serve several."""

from importlib import import_module

from silcorr.correlate.data.registry import Registry
from silcorr.ingest.formats._file import ToolFile
from silcorr.ingest.formats._protocol import CUT_OFF, Format, Observation, ratio

__all__ = ["BUILT_IN", "CUT_OFF", "FORMATS", "Format", "Observation", "ToolFile", "ratio"]

# The first to recognise a file reads it. So a simulator comes before the benchmark that it runs, and before
# `perf stat`, which round a simulator measures only the host.
BUILT_IN = (
    *("gem5", "accelsim", "accelsim_stats", "scalesim", "timeloop", "vela", "champsim", "champsim_json"),
    *("xiangshan", "rocket", "ibex", "uvm", "cocotb", "waveform", "coremark"),
    *("sniper", "dramsim3", "ramulator2", "mcpat", "power_report", "vivado_power"),
    *("ncu", "ncu_text", "nsys", "rocprof_v1", "rocprofv2", "rocprofv3", "gbench", "gbench_csv", "gbench_console"),
    *("chrome_trace", "trtexec", "mlperf", "tenstorrent", "likwid", "toplev", "trace", "perf_stat", "perf_stat_csv"),
    "name_value",
)

FORMATS: Registry[Format] = Registry(
    "format", "silcorr.formats", lambda: [import_module(f"{__name__}.{name}").FORMAT for name in BUILT_IN]
)
