"""Routing: the dynamic program's speed, the executor's real gain on this host, and both stages on RTL.

Run as `python -m benchmarks.landscapes [program|lookup|host|npu]`. `npu` needs Verilator; the others are timed.
It exits with 1 if the program misses its target.
"""

import argparse
import bisect
import itertools
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from silcorr import Workspace
from silcorr.hw.landscape.overheads import Overheads
from silcorr.hw.landscape.pricing import price_plan
from silcorr.hw.landscape.program import solve
from silcorr.hw.microbench.timing import Work, shuffled_repeats
from silcorr.routing import RoutingTable

TARGET = 30
PAPER_SIZES = range(128, 4097, 128)
HOST_SIZES = range(84, 673, 84)
KEY = ["m", "n", "k"]


def cube(sizes: range) -> pd.DataFrame:
    return pd.DataFrame(itertools.product(sizes, repeat=3), columns=KEY)


def paper_times(shapes: pd.DataFrame) -> np.ndarray:
    """Like the paper's GPU: 256 x 256 tiles in waves of 20, 10 us a call, and 5% of noise."""
    waves = np.ceil(np.ceil(shapes["m"] / 256) * np.ceil(shapes["n"] / 256) / 20)
    times = 10e-6 + waves * 20 * 2 * 256 * 256 * shapes["k"] / 117e12
    return np.asarray(times * np.random.default_rng(0).lognormal(0, 0.05, len(shapes)))


def plain_loops(sizes: list[int], times: list[list[list[float]]]) -> list[list[list[float]]]:
    """The same recurrence over nested lists, keeping each cell's choice as `solve` does."""
    count = len(sizes)
    best = [[list(line) for line in plane] for plane in times]
    choices: dict[tuple[int, int, int], tuple[int, ...]] = {}
    for x, y, z in itertools.product(reversed(range(count)), repeat=3):
        for a, b, c in ((x + 1, y, z), (x, y + 1, z), (x, y, z + 1)):
            if a < count and b < count and c < count and best[a][b][c] < best[x][y][z]:
                best[x][y][z], choices[x, y, z] = best[a][b][c], choices.get((a, b, c), (a, b, c))
    rests = [[bisect.bisect_left(sizes, size - head) for head in sizes[:index]] for index, size in enumerate(sizes)]
    for x, y, z in itertools.product(range(count), repeat=3):
        least = best[x][y][z]
        for head, rest in enumerate(rests[x]):
            if (total := best[head][y][z] + best[rest][y][z]) < least:
                least, choices[x, y, z] = total, (0, head)
        for head, rest in enumerate(rests[y]):
            if (total := best[x][head][z] + best[x][rest][z]) < least:
                least, choices[x, y, z] = total, (1, head)
        for head, rest in enumerate(rests[z]):
            if (total := best[x][y][head] + best[x][y][rest]) < least:
                least, choices[x, y, z] = total, (2, head)
        best[x][y][z] = least
    return best


def processor_timer(work: Work, calls: int) -> float:
    return timeit.timeit(work, timer=time.process_time, number=calls)


def fastest(work: Work, calls: int) -> float:
    return min(processor_timer(work, 1) for _ in range(calls))


def program(_: Workspace, __: Path) -> bool:
    """The vectorised program against plain loops, in turns, by the least processor time of each."""
    times = paper_times(cube(PAPER_SIZES)).reshape(32, 32, 32)
    sizes = [np.array(PAPER_SIZES, dtype=float)] * 3
    ours, loops = partial(solve, sizes, times, Overheads()), partial(plain_loops, list(PAPER_SIZES), times.tolist())
    np.testing.assert_allclose(price_plan(sizes, times, ours(), Overheads()), loops(), rtol=1e-9)
    quick, slow = np.min([(fastest(ours, 10), fastest(loops, 1)) for _ in range(10)], axis=0)
    print(f"program {quick * 1e3:.2f} ms, plain loops {slow * 1e3:.0f} ms: {slow / quick:.1f} times (target {TARGET})")
    return bool(slow / quick >= TARGET)


def lookup(workspace: Workspace, folder: Path) -> bool:
    """A lookup between grid points, in a small table and in the paper's."""
    for sizes in (PAPER_SIZES[:2], PAPER_SIZES):
        shapes, path = cube(sizes), folder / "lookup.json"
        run = workspace.ingest(
            shapes.assign(time=paper_times(shapes)), run=f"{len(shapes)}", source="model", key=KEY, metric="time:s=time"
        )
        workspace.route(run.run, output=path)
        table, size = RoutingTable.load(path), sizes[-1] - 1
        seconds = min(processor_timer(partial(table.lookup, m=size, n=size, k=size), 2000) for _ in range(20)) / 2000
        print(f"lookup in {len(shapes):,} shapes: {seconds * 1e6:.1f} us; the file has {path.stat().st_size:,} bytes")
    return True


def time_products(shapes: pd.DataFrame, methods: list[Callable[..., np.ndarray]], seed: int) -> np.ndarray:
    """The least of three shuffled float32 timings, with a row for each method and a column for each shape."""
    values = np.random.default_rng(seed).random((2, max(HOST_SIZES) ** 2), dtype=np.float32)

    operands = [(values[0, : m * k].reshape(m, k), values[1, : k * n].reshape(k, n)) for m, n, k in shapes.to_numpy()]
    cases = [partial(method, a, b) for method in methods for a, b in operands]
    with threadpool_limits(1):
        for case in cases[len(operands) :]:
            assert np.allclose(case(), np.matmul(*case.args), rtol=1e-4), "the executor's product is wrong"
        timed = shuffled_repeats(cases, lambda case: case, processor_timer, repeats=3, seed=seed)
    return np.asarray(timed.groupby("case")["time"].min()).reshape(len(methods), -1)


def host(workspace: Workspace, folder: Path) -> bool:
    """Plan on one pass of NumPy's product. In a second, time it again, and the executor beside it."""
    shapes = cube(HOST_SIZES)

    def store(name: str, times: np.ndarray) -> None:
        workspace.ingest(shapes.assign(time=times), run=name, source="silicon", key=KEY, metric="time:s=time")

    store("first", time_products(shapes, [np.matmul], seed=0)[0])
    matrix = np.ones((400, 400), dtype=np.float32)
    rate = 2 * matrix.nbytes / fastest(partial(np.pad, matrix, (0, 84)), 50)
    prices = {"free": {}, "priced": {"pad_bandwidth": rate, "accumulate_bandwidth": rate, "overhead": "10us"}}
    for name, own in prices.items():
        workspace.route("first", output=folder / name, **own)
    tables = [RoutingTable.load(folder / name) for name in prices]
    times = time_products(shapes, [np.matmul, *(table.matmul for table in tables)], seed=1)
    store("second", times[0])
    plain, *routed = (2 * shapes.prod(axis=1).to_numpy() / times).mean(axis=1)
    print(f"NumPy: {plain / 1e9:.1f} GFLOP/s over {len(shapes)} shapes; copies are priced at {rate / 1e9:.0f} GB/s")
    for (name, own), real in zip(prices.items(), routed, strict=True):
        routing = workspace.route("first", replay="second", **own)
        assert routing.planned
        print(
            f"{name}: {routing.planned.gain:+.2f}% planned, {routing.gain:+.2f}% replayed, "
            f"{100 * (real / plain - 1):+.2f}% executed"
        )
    return True


def npu(workspace: Workspace, _: Path) -> bool:
    """Both stages on the reference NPU's RTL, which has no noise to replay. Then its cliffs against its models."""
    shapes = pd.DataFrame(
        itertools.product(range(4, 49, 4), range(4, 49, 4), (16, 32, 48, 64), ("8x8", "4x16", "16x4")),
        columns=[*KEY, "tile"],
    )
    workspace.simulate(shapes, run="rtl")
    routing = workspace.route("rtl", variant="tile")
    for name, figures in {f"before, with {routing.default_variant}": routing.before, **routing.stages}.items():
        rough = ", ".join(f"{axis} {(value or 0) / 1e9:.2f}" for axis, value in figures.roughness.items())
        print(f"{name}: mean {figures.mean_throughput / 1e9:.2f} GFLOP/s; roughness {rough}")
    shares = ", ".join(f"{name} {stage.share:.1f}%" for name, stage in routing.stages.items())
    print(f"gain {routing.gain:+.2f}%, of which {shares}")
    workspace.simulate(pd.DataFrame({"m": 64, "n": range(2, 129, 2), "k": 64}), run="line")
    for version in "12":
        workspace.predict("npu", "line", revision="A", version=version, run=f"v{version}")
        landscape = workspace.landscape("line", predicted=f"v{version}", threshold=3)
        model = landscape.model
        assert model
        print(
            f"version {version}, on periods {[tooth.period for tooth in landscape.periods]}: "
            f"{model.predicted.count} cliffs predicted, {model.missed.count} missed, {model.invented.count} invented; "
            f"periods in its error: {[tooth.period for tooth in model.periods]}"
        )
    return True


def main() -> None:
    parts = {part.__name__: part for part in (program, lookup, host, npu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts))
    chosen = parser.parse_args().part
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / "landscapes.duckdb")
        met = [parts[name](workspace, Path(folder)) for name in ([chosen] if chosen else parts)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
