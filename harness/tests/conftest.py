"""What every Python test needs before it starts."""

import pytest
from binary import SYNAPTEST
from workspace import Workspace


def pytest_sessionstart():
    if not SYNAPTEST.is_file():
        raise pytest.UsageError(f"{SYNAPTEST} is missing: run `cargo build`, or set SYNAPTEST to the binary")


@pytest.fixture
def user(tmp_path):
    return Workspace(tmp_path)
