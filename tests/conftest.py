import gc
import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from silcorr import Workspace
from silcorr.cli import main
from silcorr.correlate.store import database

SHARED = Path(__file__).resolve().parents[2] / "shared"
_LONG = ("tests/demo", "tests/faults", "tests/releases", "tests/server", "tests/test_")
_KEPT_OPEN = ("tests/baselines", "tests/cli", "tests/correlate/analysis", "tests/hw", "tests/laws", "tests/operations")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a disk, a server or a browser."""
    return min((os.cpu_count() or 1) + 1, 8)


def pytest_collection_modifyitems(items):
    """The files that take longest start first, so that no core waits for one of them at the end."""
    items.sort(key=lambda item: (not item.nodeid.startswith(_LONG), item.nodeid.startswith("tests/ingest")))


def pytest_collection_finish():
    """The libraries' objects live to the end, and searching them for garbage again and again is slow."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skip((yield), collector.config)


def _without_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))  # where a server leaves its owner's token
    for name in ("SILCORR_DB", "SILCORR_SETTINGS", "SILCORR_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    with (empty := database.Database(tmp_path_factory.mktemp("empty") / "empty.duckdb")).writing():
        return empty.path


@pytest.fixture(autouse=True)
def _kept_open(request, monkeypatch, _empty_database):
    """Opening a database takes longer than most work on it. In some folders a test keeps it open, as a server does."""
    held, connect = {}, database.connect

    def cursor(path=None, *, read_only=False):
        if path is None:
            return connect()
        if path not in held:
            held[path] = connect(path)
        return held[path].cursor()

    def create(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(_empty_database, self.path)

    if request.node.nodeid.startswith(_KEPT_OPEN) and not request.node.get_closest_marker("closes_database"):
        monkeypatch.setattr(database, "connect", cursor)
        monkeypatch.setattr(database.Database, "_create", create)
    yield
    for connection in held.values():
        connection.close()


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data is not in ../shared")
    return SHARED


@pytest.fixture
def workspace():
    """A workspace on the same database as `cli`."""
    return Workspace()


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file in the working folder, and returns its name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@dataclass
class Outcome:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process and checks its exit status. The first argument is split as a shell would."""

    def cli(command, *arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([*shlex.split(command), *map(str, arguments)])
        outcome = Outcome(*capsys.readouterr())
        assert (stopped.value.code or 0) == status, outcome.out + outcome.err
        assert "\ufff9" not in outcome.out + outcome.err, "advice was printed without becoming a Message"
        return outcome

    return cli


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, driven by Playwright."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def verilator():
    """Skips a test that simulates RTL where Verilator is not installed."""
    if shutil.which("verilator") is None:
        pytest.skip("verilator is not installed")
