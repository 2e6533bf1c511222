"""What every Python test needs before it starts."""

import pytest
from binary import SYNAPTEST


def pytest_sessionstart():
    if not SYNAPTEST.is_file():
        raise pytest.UsageError(f"{SYNAPTEST} is missing: run `cargo build`, or set SYNAPTEST to the binary")
