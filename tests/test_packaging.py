"""A wheel holds everything, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("silcorr", "correlate", "ingest", "reports", "baselines", "hw")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / "source" / package, symlinks=True, ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder / "source")
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=folder / "source", check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def test_the_wheel_has_every_file_under_one_name(unpacked):
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file()]
    inside = [path.relative_to(ROOT) for path in sources if "__pycache__" not in path.parts and path.suffix != ".md"]
    assert [path for path in inside if not (unpacked / "silcorr" / str(path).removeprefix("silcorr/")).exists()] == []
    assert [path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"] == ["silcorr"]


def test_the_api_works_beside_a_users_own_modules(unpacked, write):
    for name in ("ingest.py", "reports.py", "hw/__init__.py"):
        write(name, "raise SystemExit('the wrong module was imported')")
    write("a.csv", "kernel,cycles\na,110\n")
    write("b.csv", "kernel,cycles\na,100\n")
    script = "import silcorr; silcorr.Workspace().report('a.csv', 'b.csv', output='r.html'); print(silcorr.__file__)"
    done = subprocess.run(
        [sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": str(unpacked)}, capture_output=True, text=True
    )
    assert done.stdout.startswith(str(unpacked)), done.stderr
    assert "by 10.00% on average" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("from silcorr.cli import build_app; build_app()", {"pandas", "numpy", "pydantic", "duckdb"}),
        (
            "import silcorr.operations.compare",
            {"rich", "regex", "silcorr.ingest.pipeline", "silcorr.correlate.analysis.corrections.fitting"},
        ),
        (
            "from silcorr import Workspace",
            {"great_expectations", "statsmodels", "xgboost", "scipy", "altair", "fastapi"},
        ),
    ],
)
def test_slow_imports_wait_until_they_are_needed(code, heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert heavy & set(loaded.split()) == set()
