"""The NumPy reference that judges the RTL, itself against SciPy and figures worked out on paper."""

import numpy as np
import pytest
from scipy.signal import correlate

from silcorr.hw.npu.driver import compile_jobs
from silcorr.hw.npu.reference import compute
from silcorr.hw.npu.spec import Op


def test_a_convolution_is_scipys_correlation_shifted_and_saturated():
    random = np.random.default_rng(0)
    inputs, kernels = random.integers(-128, 128, (3, 7, 9, 4)), random.integers(-128, 128, (3, 3, 3, 5))
    found = compute(Op.CONV, inputs, kernels.reshape(27, 5), window=3, stride=2, shift=8)
    sums = [correlate(inputs, kernels[..., [f]], mode="valid", method="direct")[0, ::2, ::2] for f in range(5)]
    assert np.array_equal(found, np.clip(np.floor(np.array(sums) / 256), -128, 127))


@pytest.mark.parametrize(
    ("op", "window", "expected"),
    [
        (Op.ADD, 1, [127, -128, 2, -67]),
        (Op.MUL, 1, [78, 127, -1, 1]),
        (Op.RELU, 1, [100, 0, 3, 0]),
        (Op.MAXPOOL, 2, [100]),
        (Op.AVGPOOL, 2, [-7]),
    ],
)
def test_the_other_operations(op, window, expected):
    a, b = (
        np.array(values, dtype=np.int8).reshape(1, 2, 2, 1) for values in ([100, -128, 3, -3], [100, -128, -1, -64])
    )
    assert compute(op, a, b, window=window, stride=1, shift=0).ravel().tolist() == expected


def test_the_operands_give_results_that_could_show_a_fault():
    (job,) = compile_jobs(["gemm 32x32x64"], seed=0)
    results = job.expected[(job.expected != job.dram).any(axis=1)]
    assert len(np.unique(results)) > 128
    assert 0 < np.isin(results, [-128, 127]).mean() < 0.15
