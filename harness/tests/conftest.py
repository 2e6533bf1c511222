"""What every Python test needs before it starts."""

import json
import signal

import pytest
from binary import SYNAPTEST, synaptest
from rotation import SEED
from workspace import Workspace


def pytest_sessionstart():
    # A shell starts a background job with SIGINT ignored, and synaptest would keep it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not SYNAPTEST.is_file():
        raise pytest.UsageError(f"{SYNAPTEST} is missing: run `cargo build`, or set SYNAPTEST to the binary")


def pytest_report_header():
    return f"SYNAPTEST_ROTATION={SEED}"


@pytest.fixture
def user(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="session")
def rules():
    listed = synaptest("rules", "--json")
    assert listed.returncode == 0, listed.stderr
    return json.loads(listed.stdout)["rules"]


@pytest.fixture(scope="session")
def levels(rules):
    return {rule["id"]: rule["level"] for rule in rules}
