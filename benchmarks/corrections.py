"""The accuracy of `fit --method auto` on held-out workloads, and its speed, beside plain XGBoost.

    ./run python -m benchmarks.corrections [b200 h200 pipeweave gemmini-random gemmini-tuned gemmini-terms speed]

Only the training rows' measurements are stored before a fit. The held-out rows are corrected with `apply` and
scored from `export`.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

from benchmarks import datasets
from benchmarks.datasets import DataSet
from examples.gemmini_terms.gemmini_terms import GemminiTerms
from silcorr import Workspace

_HELD_OUT, _EVERY_FOLD = (0,), range(5)
_LEAKS = ["overall_perf"]  # kept from plain XGBoost; `fit` is given it, and has to find it
_SPEED_PAIRS = 30_000


def _with_work_terms(data: DataSet) -> DataSet:
    """The plug-in's terms as features: installing it would change the other Gemmini rows too."""
    plugin = GemminiTerms()
    terms = plugin.derive(data.frame[list(plugin.needs)])
    return DataSet(data.frame.join(terms), data.metric, data.key, data.group, list(terms))


# For each case: its data, the folds that are held out in turn, and the MAPE to reach.
CASES: dict[str, tuple[Callable[[], DataSet], Sequence[int], float]] = {
    "b200": (lambda: datasets.gemm("b200_rc20"), _HELD_OUT, 4.5),
    "h200": (lambda: datasets.gemm("h200_rc20"), _HELD_OUT, 3.2),
    "pipeweave": (datasets.pipeweave, _HELD_OUT, 0.9),
    "gemmini-random": (lambda: datasets.gemmini("random"), _EVERY_FOLD, 62),
    "gemmini-tuned": (lambda: datasets.gemmini("tuned"), _EVERY_FOLD, 24),
    "gemmini-terms": (lambda: _with_work_terms(datasets.gemmini("tuned")), _EVERY_FOLD, 15),
}


def plain_inputs(data: DataSet) -> tuple[pd.DataFrame, pd.Series]:
    """The given numeric features with the prediction, and the log ratio."""
    given = data.frame[[*data.key, *data.features, "predicted"]].drop(columns=_LEAKS, errors="ignore")
    return given.select_dtypes("number"), np.log(data.frame["measured"] / data.frame["predicted"])


def hold_out(workspace: Workspace, data: DataSet, name: str, is_held_out: np.ndarray) -> pd.DataFrame:
    """The held-out rows, each with its corrected value and interval, and plain XGBoost's value."""
    fitted = workspace.fit(*data.ingest(workspace, f"{name}-training", ~is_held_out), name=name, group=data.group)
    predicted, _ = data.ingest(workspace, f"{name}-held-out", is_held_out)
    workspace.apply(name, predicted, run=f"{name}-corrected")
    corrected = workspace.export(f"{name}-corrected").astype(dict.fromkeys(data.key, "str"))
    columns, target = plain_inputs(data)
    plain = xgboost.XGBRegressor().fit(columns[~is_held_out], target[~is_held_out]).predict(columns[is_held_out])
    rows = data.frame[is_held_out].astype(dict.fromkeys(data.key, "str"))
    rows = rows.assign(plain=rows["predicted"] * np.exp(plain), method=fitted.method, validated=fitted.validated.mape)
    return rows.merge(corrected[[*data.key, "value", "low", "high", "in_domain"]], on=data.key, validate="1:1")


def accuracy(workspace: Workspace, case: str) -> str:
    """One row of the table."""
    load, held_out, target = CASES[case]
    data = load()
    rows = pd.concat(hold_out(workspace, data, f"{case}-{fold}", data.folds() == fold) for fold in held_out)
    raw, plain, ours = (100 * (rows[name] / rows["measured"] - 1).abs() for name in ("predicted", "plain", "value"))
    shares = (ours <= 5, rows["measured"].between(rows["low"], rows["high"]), rows["in_domain"])
    mapes = (raw.mean(), plain.mean(), ours.mean(), target, rows["validated"].mean())
    cells = [case, f"{len(rows):,}", *(f"{m:.2f}" for m in mapes), *(f"{100 * s.mean():.1f}" for s in shares)]
    return f"| {' | '.join(cells)} | {', '.join(rows['method'].unique())} |"


def speed(workspace: Workspace) -> str:
    """A whole `fit` beside one plain fit of 600 trees, both with their default threads and already imported."""
    data = datasets.gemm("b200_rc20")
    chosen = np.random.default_rng(0).permutation(len(data.frame)) < _SPEED_PAIRS
    columns, target = (part[chosen] for part in plain_inputs(data))
    workspace.fit(*data.ingest(workspace, "warm-up", data.frame.index < 100), name="warm-up")
    runs = data.ingest(workspace, "speed", chosen)
    plain = np.median(
        [_timed(lambda: xgboost.XGBRegressor(n_estimators=600).fit(columns, target)) for _ in range(3)], 0
    )
    ours = _timed(lambda: workspace.fit(*runs, name="speed", group=data.group))
    return "\n".join(
        f"{clock} time: fit {mine:.2f} s, plain XGBoost {theirs:.2f} s, ratio {mine / theirs:.1f} (target: 20)"
        for clock, mine, theirs in zip(("Wall", "CPU"), ours, plain, strict=True)
    )


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def main(chosen: Sequence[str]) -> None:
    """Print the chosen cases as a Markdown table, then the speed."""
    if unknown := set(chosen) - {*CASES, "speed"}:
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(CASES)}, speed.")
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / "benchmark.duckdb")
        if cases := [case for case in chosen if case in CASES]:
            print(
                "| Data | Pairs | Raw | Plain | Corrected | Target | Validated | In 5% | Covered | In domain | Method |"
            )
            print("|---" * 11 + "|")
        for case in cases:
            print(accuracy(workspace, case), flush=True)
        if "speed" in chosen:
            print(speed(workspace))


if __name__ == "__main__":
    main(sys.argv[1:] or [*CASES, "speed"])
