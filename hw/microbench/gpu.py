"""A GPU, or the processor, driven by PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from silcorr.correlate.data.errors import InputError, quoted
from silcorr.hw.devices.dtypes import find_dtype
from silcorr.hw.microbench.host import processor_conditions, processor_facts
from silcorr.hw.microbench.timing import Timer, Work, graph_timer, processor_timer

BEYOND_CACHES = 2**28
"""Elements that no GPU's cache holds. The largest, AMD's Infinity Cache, has 256 MiB."""

_DTYPES = ("float64", "float32", "float16", "bfloat16")


class TorchTarget:
    """`device` is ``cuda``, ``cuda:1`` or ``cpu``. ROCm builds of PyTorch call their GPUs ``cuda`` too."""

    def __init__(self, device: str = "cuda", dtype: str | None = None, threads: int = 1) -> None:
        try:
            import torch
        except ImportError as error:
            raise InputError("This needs PyTorch. Install it with: pip install 'silcorr[gpu]'") from error
        kind, _, index = device.strip().lower().partition(":")
        if kind not in ("cuda", "cpu") or not (index or "0").isdecimal():
            raise InputError(f"{quoted(device)} is no PyTorch device that can be measured. Use cuda, cuda:N or cpu.")
        self.is_gpu = kind == "cuda"
        if self.is_gpu and int(index or 0) >= torch.cuda.device_count():
            raise InputError(f"PyTorch finds no GPU {device}. Check the driver and the build of PyTorch, or use cpu.")
        self.dtype = find_dtype(dtype or ("bfloat16" if self.is_gpu else "float32")).name
        if self.dtype not in _DTYPES:
            raise InputError(f"The dtype is one of {', '.join(_DTYPES)}, not {self.dtype}.")
        self.device = torch.device(kind, int(index or 0))
        self._torch: Any = torch
        self._threads = threads
        self.timer: Timer = partial(graph_timer, torch.cuda) if self.is_gpu else processor_timer(threads)
        self._properties = self._torch.cuda.get_device_properties(self.device) if self.is_gpu else None
        self.name: str = self._properties.name if self._properties else "host"

    @contextmanager
    def active(self) -> Iterator[None]:
        """Hold PyTorch to the chosen number of threads and GPU, and keep it from multiplying float32 as TF32."""
        cuda = self._torch.cuda
        threads, precision = self._torch.get_num_threads(), self._torch.get_float32_matmul_precision()
        self._torch.set_num_threads(self._threads)
        self._torch.set_float32_matmul_precision("highest")
        try:
            # A graph cannot be captured on the default stream.
            with cuda.stream(cuda.Stream(self.device)) if self.is_gpu else nullcontext():
                yield
        finally:
            self._torch.set_num_threads(threads)
            self._torch.set_float32_matmul_precision(precision)

    def cold_timer(self) -> Timer:
        """A timer that first clears a GPU's caches. It does so by reading, which leaves nothing to write back."""
        return (
            partial(graph_timer, self._torch.cuda, before=self.tensor(BEYOND_CACHES).sum) if self.is_gpu else self.timer
        )

    def tensor(self, *shape: int) -> Any:
        """Random values, since constant ones draw less power and let a GPU clock higher."""
        return self._torch.randn(shape, dtype=getattr(self._torch, self.dtype), device=self.device)

    def gemm(self, m: int, n: int, k: int) -> Work:
        """A matrix product into a buffer that is already there."""
        a, b = self.tensor(m, k), self.tensor(k, n)
        return partial(self._torch.mm, a, b, out=a.new_empty(m, n))

    def scale(self, elements: int) -> Work:
        """Multiplying one array by a constant into another."""
        source = self.tensor(elements) if self.is_gpu else self.tensor(1).repeat(elements)
        return partial(self._torch.mul, source, 2, out=self._torch.empty_like(source))

    def facts(self) -> dict[str, float]:
        """The cores, the caches and the memory, as far as PyTorch or the system tells them."""
        if self._properties is None:
            return processor_facts(self._threads)
        names = {"cores": "multi_processor_count", "l2_capacity": "L2_cache_size", "dram_capacity": "total_memory"}
        facts = {name: getattr(self._properties, theirs, 0) for name, theirs in names.items()}
        facts["clock"] = getattr(self._properties, "clock_rate", 0) * 1e3
        return {name: value for name, value in facts.items() if value}

    def conditions(self) -> dict[str, str]:
        """The processor or the GPU, and the libraries."""
        library = {"library": f"torch {self._torch.__version__}"}
        if not self.is_gpu:
            return library | processor_conditions(self._threads, self.timer)
        version = self._torch.version
        runtime = f"CUDA {version.cuda}" if version.cuda else f"HIP {version.hip}"
        return library | {"gpu": self.name, "runtime": runtime, "timer": "graph"}
