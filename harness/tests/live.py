"""Starting miners on loopback, and checking them."""

import json
import subprocess
from contextlib import contextmanager

from binary import PATIENCE_SECONDS, ROOT, SYNAPTEST, read_run, synaptest
from planting import require

BOB = "5FHneW46xGXgs5mUiveU4sbTyGBzmstUspZC92UhjJM694ty"


def peer(environment, script, *arguments):
    python = require(ROOT / ".venv" / environment / "bin/python")
    return [python, ROOT / "harness/tests/peers" / script, *arguments]


def output_of(command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def running(command):
    """The JSON on a server's first line, for as long as it runs."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            line = server.stdout.readline()
            assert line, f"{command} did not start"
            yield json.loads(line)
        finally:
            server.kill()


def mock_miner(behaviour="honest"):
    return running([SYNAPTEST, "mock", "miner", "--behaviour", behaviour])


def port_of(miner):
    return miner["url"].rpartition(":")[2]


def naming(url, protocol="cswon"):
    return ["--miner", url, "--hotkey", BOB, "--protocol", protocol]


def check_miner(url, protocol, out, *arguments):
    done = synaptest("check", *naming(url, protocol), "--out", out, *arguments)
    return read_run(done.returncode, done.stdout + done.stderr, out)


def rules_of(run, level):
    return {finding["rule"] for finding in run.findings if finding["level"] == level}
