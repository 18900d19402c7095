import shutil

import pytest


@pytest.fixture(scope="session")
def verilator():
    if shutil.which("verilator") is None:
        pytest.skip("verilator is not installed")
