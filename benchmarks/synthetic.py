"""Seeded predictions and measurements of any size."""

from pathlib import Path

import numpy as np
import pandas as pd


def write_pairs(folder: Path, pairs: int, *, named: bool = False) -> tuple[Path, Path]:
    """Two Parquet files in unlike orders, keyed by m, n and k, or by a name for each workload.

    One workload in a hundred is measured twice, and as many are on one side only.
    """
    random, spare = np.random.default_rng(0), pairs // 100
    side = int(np.ceil((pairs + 2 * spare) ** (1 / 3)))
    m, n, k = (16 * (axis + 1) for axis in np.unravel_index(np.arange(pairs + 2 * spare), (side,) * 3))
    keys = pd.DataFrame({"m": m, "n": n, "k": k})
    if named:
        keys = ("gemm_" + keys["m"].astype(str) + "x" + keys["n"].astype(str) + "x" + keys["k"].astype(str)).to_frame(
            "kernel"
        )
    ideal = 2e-6 + 2.0 * m * n * k / 1e14
    measured = keys.assign(time=ideal * np.where(m <= 64, 1.3, 1))[spare:]
    sides = {"predicted": keys.assign(time=ideal)[:-spare], "measured": pd.concat([measured, measured[:spare]])}
    for name, frame in sides.items():
        noisy = frame.assign(time=frame["time"] * random.lognormal(0, 0.02, len(frame)))
        noisy.sample(frac=1, random_state=random).to_parquet(folder / f"{name}.parquet", index=False)
    return folder / "predicted.parquet", folder / "measured.parquet"
