"""A signal ends a run, unless synaptest was started to ignore it."""

import shlex
import signal
import subprocess

import pytest
from binary import PATIENCE_SECONDS, SYNAPTEST
from workspace import BITMAPS, flawed


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("handling", "code"), [(signal.SIG_IGN, 0), (signal.SIG_DFL, 2)])
def test_a_signal_that_was_ignored_at_the_start_stays_ignored(tmp_path, number, handling, code):
    flag, adapter = flawed()
    (tmp_path / "adapter.sh").write_text(f"kill -{number:d} $(cat pid) && exec {adapter}")
    check = shlex.join([str(SYNAPTEST), "check", *BITMAPS, flag, "sh adapter.sh"])
    done = subprocess.run(
        ["sh", "-c", f"echo $$ >pid && exec {check}"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(number, handling),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert (done.returncode, "interrupted" in done.stdout + done.stderr) == (code, code == 2), done
