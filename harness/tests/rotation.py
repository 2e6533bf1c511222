"""Which of many slow tests run on this commit. The nightly run has the rest.

`SYNAPTEST_ROTATION=<a commit's full hash>` repeats that commit's choice.
"""

import hashlib
import os
import subprocess

import pytest
from binary import ROOT


def version_of(root):
    """The commit's hash or, where git cannot tell it, a hash of the sources."""
    try:
        command = ["git", "--git-dir", root / ".git", "rev-parse", "--verify", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        sources = sorted(root.glob("harness/src/**/*.rs"))
        return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


SEED = os.environ.get("SYNAPTEST_ROTATION") or version_of(ROOT)


def rotate(names, count, seed=SEED):
    """The names as pytest parameters, of which all but `count` are marked `slow`."""
    chosen = sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())[:count]
    return [pytest.param(name, marks=[] if name in chosen else [pytest.mark.slow]) for name in names]
