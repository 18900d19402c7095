"""A device with round numbers, so that expected times can be worked out by hand."""

import itertools

import pandas as pd

from silcorr.hw.devices.device import Device
from silcorr.hw.models.setup import Setup

ROUND = {
    "cores": 100,
    "clock": "1GHz",
    "peak_bfloat16": "100TFLOP/s",
    "peak_float32": "10TFLOP/s",
    "efficiency_bfloat16": 1,
    "efficiency_float32": 1,
    "dram_bandwidth": "1TB/s",
    "dram_efficiency": 1,
    "launch": "2us",
}


def setup(model, version=None, **values):
    return Setup.of(model, Device(name="toy"), version).overridden(ROUND | values)[0]


def gemm(m, n, k, dtype="bfloat16", **features):
    return {"m": float(m), "n": float(n), "k": float(k), "dtype": dtype, **features}


def predict(setup, *workloads):
    """A frame with a row for each workload: metrics, features, and stages as stage.NAME."""
    prediction = setup.predict(pd.DataFrame(workloads))
    stages = {f"stage.{name}": busy for name, busy in prediction.stages.items()}
    frame = pd.DataFrame({**prediction.metrics, **stages, **prediction.features})
    frame.attrs["warnings"] = " ".join(prediction.warnings)
    return frame


def one(setup, workload):
    return predict(setup, workload).iloc[0]


def grid(sizes=(16, 96, 256, 700, 2048, 5000, 8192)):
    return pd.DataFrame([gemm(*shape) for shape in itertools.product(sizes, repeat=3)])
