import pytest

from tests.servers import running


@pytest.fixture
def server():
    with running() as server:
        yield server
