"""The built-in model `npu`. Both versions were written for revision A, and know nothing of what B changed."""

import numpy as np
import pandas as pd

from silcorr.hw.devices.device import Device, Parameter, Value
from silcorr.hw.models.protocol import Model, Prediction
from silcorr.hw.npu import timing
from silcorr.hw.npu.commands import parse
from silcorr.hw.npu.spec import CLOCK_HZ, COUNTERS, DESIGN, REVISIONS
from silcorr.hw.npu.workloads import key_of, programs_of

_VERSIONS = {"1": timing.first_order, "2": timing.second_order}
_SPECIFIED = {
    Parameter("burst_latency", "cycles", "From a burst's request to its first word", high=1000, fitted=True): 12,
    Parameter("row_miss", "cycles", "To close one DRAM row and open another", high=1000, fitted=True): 20,
}


def _device(revision: str) -> Device:
    clock = Value(value=CLOCK_HZ, unit="Hz", source="nominal")
    description = f"The reference NPU, revision {revision}"
    device = Device(name=DESIGN, revision=revision, description=description, parameters={"clock": clock})
    return device.with_values(_SPECIFIED, "the design's specification")


class NpuModel(Model):
    """Predicts the reference NPU's cycles for the feature `program`, or for `m`, `n`, `k` and perhaps `tile`."""

    name = "npu"
    versions = tuple(_VERSIONS)
    parameters = tuple(_SPECIFIED)
    devices = tuple(_device(revision) for revision in REVISIONS)

    def predict(self, workloads: pd.DataFrame, device: Device, version: str) -> Prediction:
        """Cycles, their split along the critical path as `work.*`, and the counters that the RTL should show."""
        commands = parse(programs_of(key_of(workloads)))
        costs = _VERSIONS[version](commands, device["burst_latency"], device["row_miss"])
        path = {f"work.{part}": cycles for part, cycles in timing.critical_path(commands, costs).items()}
        counters = {name: commands.total(values) for name, values in costs.counters.items()}
        stages = {"dma": costs.transfers, "compute": list(costs.compute.values())}
        return Prediction(
            metrics={"cycles": np.sum(list(path.values()), axis=0), **counters, **path},
            stages={name: commands.total(np.sum(parts, axis=0)) for name, parts in stages.items()},
            units={name: COUNTERS.get(name, "cycles") for name in (*counters, *path)},
        )
