import json
from pathlib import Path

import numpy as np
import pytest

from silcorr import InputError
from silcorr.routing import RoutingTable
from tests.hw.landscape.sweeps import gemm_run, grid, line_run


@pytest.fixture
def rugged(workspace):
    """A table over an uneven grid with two variants, and the time of each call."""
    shapes = grid(M=[2, 4, 6, 8, 10], n=[3, 4, 9, 11], k=[1, 2, 5, 8, 12], tile=["a", "b"])
    times = shapes.eval("M * n * k") * np.random.default_rng(0).lognormal(0, 0.7, len(shapes))
    workspace.route(gemm_run("rugged", shapes, times), variant="tile", output="t.json")
    return RoutingTable.load("t.json"), dict(zip(shapes.itertuples(index=False, name=None), times, strict=True))


def test_every_shape_up_to_the_largest_gives_the_true_product(rugged):
    table, _ = rugged
    random = np.random.default_rng(1)
    kinds = set()
    for m, n, k in grid(m=range(1, 11), n=range(1, 12), k=range(1, 13)).itertuples(index=False):
        a, b = random.integers(-9, 9, (m, k)), random.integers(-9, 9, (k, n))
        plan = table.lookup(m=m, N=n, k=k)
        np.testing.assert_array_equal(plan.execute(a, b), a @ b, strict=True)
        assert sum(np.prod(list(piece.size.values())) for piece in plan.pieces) == m * n * k
        kinds |= {name for piece in plan.pieces for name, start in piece.start.items() if start}
    assert kinds == {"m", "n", "k"}


def test_a_kernel_is_called_with_measured_shapes_whose_times_add_up_to_the_plan(rugged):
    table, times = rugged
    spent = []

    def kernel(a, b, variant):
        spent.append(times[len(a), b.shape[1], len(b), variant])
        return a @ b

    for m, n, k, _ in times:
        a, b = np.random.default_rng(m).normal(size=(m, k)), np.random.default_rng(n).normal(size=(k, n))
        spent.clear()
        np.testing.assert_allclose(table.matmul(a, b, kernel), a @ b, atol=1e-12)
        # A piece of a rounded-up remainder may turn out empty, and is then not run.
        assert sum(spent) <= table.lookup(m=m, n=n, k=k).time * (1 + 1e-12) <= times[m, n, k, "a"] * (1 + 1e-12)


@pytest.mark.parametrize("step", [8, 10**9 + 7])
def test_a_size_between_grid_points_takes_the_plan_above_it(workspace, step):
    workspace.route(line_run("line", [2.0, 9, 3, 9], step=step), output="t.json")
    table = RoutingTable.load("t.json")
    plans = [table.lookup(n=n) for n in (1, step, step + 1, 3 * step, 3 * step + 1, 4 * step)]
    assert [plan.time for plan in plans] == [2, 2, 3, 3, 5, 5]
    assert [(piece.start["n"], piece.size["n"], piece.padded["n"]) for piece in plans[4].pieces] == [
        (0, step, step),
        (step, 2 * step + 1, 3 * step),
    ]
    assert (table.axes, table.fixed) == ({"n": (step, 2 * step, 3 * step, 4 * step)}, {"m": 1, "k": 1})


@pytest.mark.parametrize("sizes", [{"n": 0}, {"n": 5}, {"n": 4}, {"n": 2, "m": 7}])
def test_a_shape_without_a_plan_is_refused_by_lookup_and_multiplied_plainly(workspace, sizes):
    workspace.route(gemm_run("holed", grid(m=[1], n=[1, 2, 4], k=[1]), [1, np.nan, np.nan]), output="t.json")
    content = json.loads(Path("t.json").read_text())
    Path("t.json").write_text(json.dumps(content | {"split_axis": [-1, -1, -1]}))
    table = RoutingTable.load("t.json")
    with pytest.raises(InputError, match=r"no plan for .*n from 1 to 4, m = 1, k = 1"):
        table.lookup(**sizes)
    a, b = np.ones((sizes.get("m", 1), 1)), np.ones((1, sizes["n"]))
    np.testing.assert_array_equal(table.matmul(a, b), a @ b)


def test_misuse_is_named(rugged):
    table, _ = rugged
    with pytest.raises(InputError, match="needs a size for each of m, n, k"):
        table.lookup(m=1, n=1)
    with pytest.raises(InputError, match="cannot be multiplied"):
        table.matmul(np.ones((2, 3)), np.ones((2, 3)))
    with pytest.raises(InputError, match="This plan is for"):
        table.lookup(m=2, n=2, k=2).execute(np.ones((3, 2)), np.ones((2, 2)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "new": 1}, "format version 2, and this silcorr reads up to 1. Upgrade"),
        ({"format": "other"}, "is no routing table"),
        ({"axes": {"n": [2, 1, 3, 4]}}, "rising order"),
        ({"cut": [0]}, "an entry for each cell"),
        ({"target": [0, 9, 2, 3]}, "that the table lacks"),
        ({"target": [0, 0, 2, 3]}, "padded to a smaller one"),
        ({"cut": [0, 0, 0, 3]}, "not smaller than the whole"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(workspace, change, message):
    workspace.route(line_run("line", [2.0, 9, 3, 9]), output="t.json")
    Path("t.json").write_text(json.dumps(json.loads(Path("t.json").read_text()) | change))
    with pytest.raises(InputError, match=message):
        RoutingTable.load("t.json")


def test_a_file_saved_by_an_editor_is_read_and_a_missing_one_is_named(workspace, write):
    workspace.route(line_run("line", [2.0, 9, 3, 9]), output="t.json")
    pretty = json.dumps(json.loads(Path("t.json").read_text()), indent=2).replace("\n", "\r\n")
    assert RoutingTable.load(write("saved.json", pretty.encode("utf-8-sig"))).lookup(n=2).time == 3
    with pytest.raises(InputError, match=r"absent\.json cannot be read"):
        RoutingTable.load("absent.json")


def test_the_product_keeps_the_wider_dtype_that_a_kernel_gives(rugged):
    table, _ = rugged
    a, b = np.full((9, 12), 100, dtype=np.int8), np.full((12, 10), 100, dtype=np.int8)
    product = table.lookup(m=9, n=10, k=12).execute(a, b, lambda a, b, _: a.astype(np.int32) @ b)
    np.testing.assert_array_equal(product, np.full((9, 10), 120_000, dtype=np.int32), strict=True)
