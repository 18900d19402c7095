"""The reference NPU's figures: ./run python -m benchmarks.npu [accuracy] [transfer] [speed]

Corrections are fitted on the standard split's training workloads, and every accuracy is of the held-out ones.
Only `speed` is timed, and only it needs Verilator.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from silcorr import Workspace
from silcorr.demo.npu import HIDDEN_DRAIN
from silcorr.hw.npu import recorded
from silcorr.hw.npu.build import harness
from silcorr.hw.npu.model import NpuModel
from silcorr.hw.npu.simulator import simulate

TARGET = 95  # percent of each kind's workloads within 5%
COUNTS = (125, 250, 500, 1000, 2000, 4000, recorded.WORKLOADS)  # of which four in five are for training
SIMULATED = 1_400


def shares(workspace: Workspace, run: str, measured: str) -> dict[str, Any]:
    """The percentage within 5% for each kind of workload and for all, and the MAPE."""
    cycles = workspace.compare(run, measured, metric="cycles", by="kind").metrics["cycles"]
    by_kind = {group.value: group.within_tolerance for group in cycles.by["kind"]}
    return {**by_kind, "all": cycles.within_tolerance, "MAPE": cycles.mape}


def corrected(workspace: Workspace, predicted: str, measured: str, **options: Any) -> str:
    """Fit a correction and apply it. Gives the new run's name."""
    name = f"{predicted}-{len(workspace.runs())}"
    fitted = workspace.fit(predicted, measured, name=name, metric="cycles", **options)
    print(f"{predicted} on {measured}: {fitted.method}, {fitted.raw.pairs:,} pairs")
    return workspace.apply(name, predicted, run=name).run


def accuracy(workspace: Workspace) -> pd.DataFrame:
    """Both versions on revision A, raw and corrected."""
    runs = {
        "version 1": "v1",
        "1, auto": corrected(workspace, "v1", "a-training"),
        "version 2": "v2",
        "2, auto": corrected(workspace, "v2", "a-training"),
        "2, additive per op": corrected(workspace, "v2", "a-training", method="additive", per="op"),
    }
    return pd.DataFrame({label: shares(workspace, run, "a-held-out") for label, run in runs.items()})


def transfer(workspace: Workspace) -> pd.DataFrame:
    """Version 2 on revision B: with A's correction, and then with one from more and more simulations of B."""
    from_a = corrected(workspace, "v2", "a-training", method="additive", per="op")
    rows = {("none", 0): shares(workspace, "v2", "b-held-out"), ("from A", 0): shares(workspace, from_a, "b-held-out")}
    for count in COUNTS:
        stored = workspace.simulate(run=f"b-{count}", revision="B", recorded=True, count=count, split="training")
        for label, features in {"xgboost": None, "with the term": HIDDEN_DRAIN}.items():
            run = corrected(workspace, "v2", stored.run, method="xgboost", features=features)
            rows[label, stored.workloads] = shares(workspace, run, "b-held-out")
    table = pd.DataFrame(rows).T.sort_index()
    return table.assign(met=(table.drop(columns=["all", "MAPE"]) >= TARGET).all(axis=1))


def speed(_: Workspace) -> pd.DataFrame:
    """CPU time for a workload: the model from the program's text, against the harness process alone."""
    programs = recorded.load("A")[["program"]].head(SIMULATED)
    harness("A")
    before = sum(os.times()[2:4])
    cycles = simulate(list(programs["program"]), "A")["cycles"].sum()
    rtl = sum(os.times()[2:4]) - before
    print(f"The RTL ran {cycles / rtl / 1e6:.1f} million cycles a second.")
    model, seconds = NpuModel(), {"RTL": rtl}
    for version in model.versions:
        start = time.process_time()
        for _repeat in range(20):
            model.predict(programs, model.devices[0], version)
        seconds[f"version {version}"] = (time.process_time() - start) / 20
    each = pd.Series(seconds) / SIMULATED * 1e6
    return pd.DataFrame({"us a workload": each, "times faster": each["RTL"] / each})


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, transfer, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / "npu.duckdb")
        workspace.simulate(run="a", recorded=True)
        for revision, split in (("a", "training"), ("a", "held-out"), ("b", "held-out")):
            workspace.simulate(run=f"{revision}-{split}", revision=revision, recorded=True, split=split)
        for version in "12":
            workspace.predict("npu", "a", run=f"v{version}", version=version)
        for name in chosen:
            print(parts[name](workspace).round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
