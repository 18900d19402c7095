"""Builds the harness with Verilator, once for each content of the sources."""

import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Literal

from filelock import FileLock

from silcorr.correlate.data.errors import SilcorrError
from silcorr.correlate.data.messages import flag
from silcorr.hw.npu.spec import REVISIONS

Trace = Literal["vcd", "fst"]

_HERE = Path(__file__).parent
_TRACE_OPTIONS = {None: [], "vcd": ["--trace"], "fst": ["--trace-fst"]}
_INSTALL = (
    "On Debian or Ubuntu: sudo apt-get install verilator g++ make zlib1g-dev. On macOS: brew install verilator. "
    f"To use the results that ship with silcorr instead, add {flag('--recorded')}."
)


class ToolError(SilcorrError):
    """Verilator is missing, or could not build or run the design."""


def rtl_files() -> list[Path]:
    """The design's sources, the package first."""
    return sorted((_HERE / "rtl").glob("*.sv"), key=lambda path: (not path.stem.endswith("_pkg"), path.name))


def _digest(files: list[Path], *extras: str) -> str:
    texts = [*(file.read_text(encoding="utf-8") for file in files), *extras]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def rtl_digest() -> str:
    """Identifies the content of the design's sources."""
    return _digest(rtl_files())


@functools.cache
def verilator_version() -> str:
    """Such as ``Verilator 5.006``."""
    if missing := [tool for tool in ("verilator", "make") if shutil.which(tool) is None]:
        raise ToolError(f"Simulating the NPU needs {' and '.join(missing)} on the PATH. {_INSTALL}")
    return " ".join(run_tool(["verilator", "--version"]).split()[:2])


def harness(revision: str, trace: Trace | None = None) -> Path:
    """The program that simulates a revision. Tracing slows it, so each waveform format has a build of its own."""
    sources = [*rtl_files(), _HERE / "dv" / "npu_harness.cpp"]
    options = [
        *("--cc", "--exe", "--build", "--assert", "-O3", "--timescale", "1ps/1ps", "--top-module", "npu_top"),
        *("-CFLAGS", "-std=c++17", "-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O0"),
        *(f"-G{name}=1'b{value}" for name, value in REVISIONS[revision].items()),
        *_TRACE_OPTIONS[trace],
    ]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "silcorr"
    program = cache / f"npu-{_digest(sources, verilator_version(), *options)}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(program.with_suffix(".lock")):
        if not program.exists():
            _build(sources, options, program)
    return program


def _build(sources: list[Path], options: list[str], program: Path) -> None:
    # Verilator's makefiles cannot handle a space in a path, so the sources are copied to a plain one.
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copy(source, folder) for source in sources]
        jobs = str(os.cpu_count() or 1)
        run_tool(["verilator", *options, "-j", jobs, "--Mdir", folder, *map(str, copies)], advice=_INSTALL)
        Path(shutil.copy(Path(folder) / "Vnpu_top", program.with_suffix(".part"))).replace(program)


def run_tool(command: list[str], advice: str = "") -> str:
    """Run a program to its end, and give what it printed."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        ending = "\n".join(done.stderr.splitlines()[-15:])
        raise ToolError(f"{Path(command[0]).name} stopped with status {done.returncode}:\n{ending}\n{advice}".strip())
    return done.stdout
