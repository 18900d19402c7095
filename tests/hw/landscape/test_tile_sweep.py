"""No GPU is needed: Triton's interpreter runs the kernel on the processor."""

import importlib.util
import itertools
import subprocess
import sys

import pytest

from silcorr import ConflictError, InputError
from silcorr.hw.landscape.tile_sweep import TILES, TileSweep, operands

COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from silcorr.hw.landscape.triton_gemm import _kernel

constants = {"tile_m": 128, "tile_n": 256, "tile_k": 32, "group": 8}
aligned = {(argument,): [["tt.divisibility", 16]] for argument in range(6)}
for dtype, sizes in {"*bf16": constants, "*fp32": constants | {"tile_m": 64, "tile_n": 16, "tile_k": 16}}.items():
    types = dict.fromkeys("abc", dtype) | dict.fromkeys("mnk", "i32") | dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(_kernel, types, sizes, aligned)
    code = triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": 8}).asm["ptx"]
    print("wgmma" in code, ".tf32" in code)
"""


@pytest.fixture
def triton():
    if not all(map(importlib.util.find_spec, ("torch", "triton"))):
        pytest.skip("PyTorch and Triton are not installed")


@pytest.fixture
def interpreter(triton, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")


def test_the_default_is_the_papers_grid_with_six_tiles():
    cases = TileSweep().cases()
    assert (len(cases), cases[0][:3], cases[-1][:3]) == (6 * 32**3, (128,) * 3, (4096,) * 3)


def test_each_call_gets_aligned_matrices_that_the_last_ones_did_not_touch():
    torch = pytest.importorskip("torch", reason="PyTorch, the gpu extra, is not installed")
    calls = list(itertools.islice(operands([torch.zeros(1024)] * 3, 10, 30, 20), 5))
    assert [tuple(matrix.shape) for matrix in calls[0]] == [(10, 20), (20, 30), (10, 30)]
    starts = [[matrix.storage_offset() for matrix in call] for call in calls]
    assert starts == [[0, 0, 0], [256, 0, 512], [512, 0, 0], [768, 0, 512], [0, 0, 0]]


@pytest.mark.usefixtures("triton")
def test_the_kernel_compiles_to_an_h100s_tensor_cores_and_never_to_tf32(monkeypatch, tmp_path):
    """In a process of its own, since Triton chooses between compiler and interpreter as it is imported."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    found = subprocess.run([sys.executable, "-c", COMPILE], capture_output=True, text=True, check=True).stdout
    assert found.splitlines() == ["True False", "False False"]


@pytest.mark.usefixtures("interpreter")
def test_every_default_tile_gives_the_right_product(workspace):
    stored = workspace.measure_tiles(run="six", torch="cpu", dtype="float16", step=16, largest=16)
    assert stored.workloads == len(TILES)
    with pytest.raises(ConflictError, match="already exists"):
        workspace.measure_tiles(run="six", torch="cpu")


@pytest.mark.usefixtures("interpreter")
def test_one_pass_is_planned_on_and_another_replayed(cli):
    sweep = "measure-tiles --torch cpu --step 24 --largest 48 --tile 64x64x32 --tile 128X32x64 --json"
    assert cli(f"{sweep} --run first").json["results"] == 16
    second = cli(f"{sweep} --run second --repeats 2 --seed 1").json
    assert (second["results"], "interpreter" in second["warnings"][-1]) == (32, True)
    routing = cli("route first --variant tile --replay second --json").json
    assert (routing["after"]["shapes"], set(routing["variants"])) == (8, {"64x64x32", "128x32x64"})


@pytest.mark.usefixtures("interpreter")
def test_a_wrong_product_or_a_processor_without_the_interpreter_is_refused(workspace, monkeypatch):
    monkeypatch.setattr("silcorr.hw.landscape.triton_gemm.multiply", lambda a, b, c, tile: c.fill_(1))
    with pytest.raises(InputError, match="gives a wrong product"):
        workspace.measure_tiles(run="wrong", torch="cpu", largest=128)
    monkeypatch.delenv("TRITON_INTERPRET")
    with pytest.raises(InputError, match="TRITON_INTERPRET"):
        workspace.measure_tiles(run="slow", torch="cpu")


@pytest.mark.parametrize(
    ("options", "message"),
    [("--tile 100x64x32", "power of two"), ("--step 1", "cases"), ("--largest 64", "cases"), ("--step 0", "step")],
)
def test_bad_options_are_refused_before_any_work(cli, options, message):
    assert message in cli(f"measure-tiles --run x {options}", status=2).err
