"""Whole networks from their operators, on NeuSight's measurements, with each family of networks held out in turn.

Run as ``python -m benchmarks.networks``. The figures are in docs/figures/hardware.md.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import DATA
from silcorr import Workspace

ROLL_UP = {"rollup": ["gpu", "net"], "times": "calls"}
KEY = ["gpu", "net", "op"]


def load(workspace: Workspace, folder: Path) -> None:
    """Store the roofline's operators, the measured operators and the measured networks."""
    operators, features = folder / "operators.csv", ["optype", "calls", "family"]
    workspace.ingest(operators, run="roofline", source="model", key=KEY, metric="time=roofline_ms", feature=features)
    workspace.ingest(operators, run="operators", source="silicon", key=KEY, metric="time=measured_ms")
    workspace.ingest(folder / "networks.csv", run="networks", source="silicon", key=KEY[:2], feature="family")


def held_out(workspace: Workspace, measured: str, by_gpu: bool, **options: str) -> pd.DataFrame:
    """Each network's measured time, and its total from a correction that was fitted without its family."""
    groups = workspace.compare("roofline", options.get("wholes", measured), **ROLL_UP).metrics["time"].groups
    networks = pd.DataFrame([{**group.key, "raw": group.predicted, "measured": group.measured} for group in groups])
    networks["family"] = networks["net"].str.partition("-")[0]
    found = []
    for _, held in networks.groupby(["family", "gpu"] if by_gpu else "family"):
        family, gpu = held.iloc[0][["family", "gpu"]]
        where = f"family != '{family}'" + f" and gpu = '{gpu}'" * by_gpu
        fitted = workspace.fit("roofline", measured, name="c", where=where, group="family", **ROLL_UP, **options)
        applied = workspace.apply(fitted.label, "roofline", run=fitted.label.replace("@", ""))
        totals = pd.DataFrame([{**total.key, **dict(total)} for total in applied.totals])
        found.append(held.merge(totals, on=["gpu", "net"]))
    return pd.concat(found)


def _row(title: str, totals: pd.DataFrame) -> str:
    raw, corrected = (100 * np.abs(totals[name] / totals["measured"] - 1) for name in ("raw", "value"))
    inside = totals["measured"].between(totals["low"], totals["high"]).sum()
    by_gpu = ", ".join(f"{mape:.2f}" for mape in corrected.groupby(totals["gpu"]).mean())
    factor = (totals["high"] / totals["value"]).median()
    return (
        f"| {title} | {raw.mean():.2f} | {corrected.mean():.2f} | {by_gpu} | {inside} of {len(totals)} | {factor:.3f} |"
    )


def main() -> None:
    """Print the figures."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / "silcorr.duckdb")
        load(workspace, DATA / "neusight")
        raw = workspace.compare("roofline", "networks", by="gpu", **ROLL_UP).metrics["time"].by["gpu"]
        print("Raw MAPE:", ", ".join(f"{each.value} {each.mape:.2f}" for each in raw))
        print("| Fitted to | Raw MAPE | Corrected | A100, P100, V100 | In the 90% interval | Median factor |")
        print("|---" * 6 + "|")
        for title, measured, by_gpu, options in (
            ("Networks, each GPU apart", "networks", True, {}),
            ("Networks, each GPU apart, one factor", "networks", True, {"method": "scale"}),
            ("Networks, all GPUs at once", "networks", False, {}),
            ("Networks and operators, each GPU apart", "operators", True, {"wholes": "networks"}),
            ("Operators, against their own sums", "operators", True, {}),
        ):
            print(_row(title, held_out(workspace, measured, by_gpu, **options)), flush=True)


if __name__ == "__main__":
    main()
