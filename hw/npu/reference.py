"""What each operation must compute, in NumPy. Tensors are channels x height x width x lanes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from silcorr.hw.npu.spec import Op


def compute(op: Op, inputs: np.ndarray, weights: np.ndarray, *, window: int, stride: int, shift: int) -> np.ndarray:
    """The int8 results. The weights of a MAC operation are terms x filters, and otherwise shaped like the inputs."""
    inputs, weights = inputs.astype(np.int32), weights.astype(np.int32)
    windows = sliding_window_view(inputs, (window, window), axis=(1, 2))[:, ::stride, ::stride]
    match op:
        case Op.GEMM | Op.CONV:
            kernels = weights.reshape(len(inputs), window, window, -1)
            exact = np.tensordot(kernels, windows, axes=((0, 1, 2), (0, 4, 5))) >> shift
        case Op.ADD:
            exact = inputs + weights
        case Op.MUL:
            exact = inputs * weights >> 7
        case Op.RELU:
            exact = np.maximum(inputs, 0)
        case Op.MAXPOOL:
            exact = windows.max(axis=(4, 5))
        case Op.AVGPOOL:
            exact = windows.sum(axis=(4, 5)) // window**2
    return np.asarray(exact.clip(-128, 127), dtype=np.int8)
