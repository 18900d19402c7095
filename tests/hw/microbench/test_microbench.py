import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from silcorr.correlate.data.errors import InputError
from silcorr.hw.microbench.gpu import TorchTarget
from silcorr.hw.microbench.host import HostTarget
from silcorr.hw.microbench.suite import describe, measure
from silcorr.hw.microbench.timing import graph_timer, shuffled_repeats


class Planted:
    """A machine whose work returns the time that it would take."""

    name, dtype, is_gpu = "planted", "float32", False
    active = nullcontext

    def timer(self, work, calls):
        return work() * calls

    def gemm(self, m, n, k):
        return lambda: 1e-6 + 2 * m * n * k / 1e11

    def scale(self, elements):
        return lambda: 1e-6 + 8 * elements / (2e11 if 8 * elements <= 2**20 else 2e10)

    def facts(self):
        return {"l1_capacity": 2**15, "l2_capacity": 2**21}

    def conditions(self):
        return {"weather": "fine"}


def test_the_planted_machine_is_recovered():
    device = describe(Planted(), measure(Planted(), (16, 1024), repeats=3, seed=0), "mine")
    expected = {"peak_float32": 1e11, "launch": 1e-6, "dram_bandwidth": 2e10, "l2_bandwidth": 2e11, "l2_usable": 0.5}
    assert {name: device[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert "l1_bandwidth" not in device
    assert "weather: fine" in device.description


class Queued(Planted):
    """A GPU, which launches the next kernel while one runs."""

    is_gpu = True

    def gemm(self, m, n, k):
        return lambda: max(5e-6, 2 * m * n * k / 1e14)

    def scale(self, elements):
        return lambda: max(5e-6, 8 * elements / (5e12 if 8 * elements <= 2**25 else 3e12))

    def facts(self):
        return {"l2_capacity": 50 * 2**20}


def test_a_launch_that_overlaps_is_not_taken_off_a_gpu_s_times():
    device = describe(Queued(), measure(Queued(), (16, 1024), repeats=1, seed=0), "mine")
    assert (device["l2_bandwidth"], device["dram_bandwidth"]) == pytest.approx((5e12, 3e12), rel=1e-3)


class Cuda:
    """`torch.cuda` with two clocks. The host takes 20 us to queue anything, and the GPU runs it when it is free."""

    def __init__(self):
        self.host = self.gpu = 0.0
        self.captured, self.is_cached = None, False

    def queue(self, *kernels):
        self.host += 20e-6
        if self.captured is not None:
            self.captured += kernels
        else:
            self.gpu = max(self.gpu, self.host) + sum(kernel() for kernel in kernels)

    def product(self):
        """It takes 2 us from the cache, and else 5."""
        was_cached, self.is_cached = self.is_cached, True
        return 2e-6 if was_cached else 5e-6

    def evict(self):
        self.is_cached = False
        return 100e-6

    def CUDAGraph(self):
        kernels = []
        return SimpleNamespace(
            capture_begin=lambda: setattr(self, "captured", kernels),
            capture_end=lambda: setattr(self, "captured", None),
            replay=lambda: self.queue(*kernels),
        )

    def Event(self, enable_timing):
        event = SimpleNamespace(elapsed_time=lambda end: 1e3 * (end.at - event.at))
        event.record = lambda: self.queue(lambda: setattr(event, "at", max(self.gpu, self.host)) or 0)
        event.synchronize = lambda: setattr(self, "host", max(self.host, event.at))
        return event


def test_a_gpu_s_time_holds_neither_the_host_s_launches_nor_the_clearing_of_its_cache():
    cuda = Cuda()

    def work():
        cuda.queue(cuda.product)

    assert graph_timer(cuda, work, 100) == pytest.approx(100 * 2e-6)
    assert graph_timer(cuda, work, 100, before=lambda: cuda.queue(cuda.evict)) == pytest.approx(5e-6 + 99 * 2e-6)


def test_passes_are_shuffled_by_seed_and_warm_up_is_not_counted():
    def prepare(case):
        costs = iter([100.0])
        return lambda: next(costs, case + 1.0)

    def timings(seed):
        return shuffled_repeats(range(8), prepare, lambda work, calls: work() * calls, repeats=3, seed=seed)

    passes = timings(0)["case"].to_numpy().reshape(3, 8)
    assert (np.sort(passes) == np.arange(8)).all()
    assert len({tuple(order) for order in passes}) == 3
    assert (timings(0)["time"] == timings(0)["case"] + 1).all()
    assert timings(0).equals(timings(0))
    assert not timings(0).equals(timings(1))


def test_the_host_does_the_work_that_is_counted():
    target = HostTarget("double")
    assert (target.gemm(2, 3, 5)() == np.full((2, 3), 5)).all()
    assert target.scale(4)().dtype == np.float64
    with pytest.raises(InputError, match="NumPy multiplies float32 and float64"):
        HostTarget("bf16")


def test_without_pytorch_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"silcorr\[gpu\]"):
        TorchTarget()
