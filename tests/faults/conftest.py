import multiprocessing.forkserver
from pathlib import Path

import pytest

from tests.faults import victims


@pytest.fixture(scope="session")
def processes():
    """Starts processes that have silcorr imported already."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.faults.victims"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
        multiprocessing.forkserver.ensure_running()
    return context


@pytest.fixture
def finished(processes):
    """Runs commands at once, each in its own process, and gives their exit statuses."""

    def finished(*calls):
        running = [processes.Process(target=victims.command, args=call) for call in calls]
        for process in running:
            process.start()
        for process in running:
            process.join(300)
        return [process.exitcode for process in running]

    return finished
