"""How `ci/action` prepares its runner and explains a failure. `sudo` and `sysctl` are fakes."""

import shlex

import pytest
from binary import ROOT

ACTION = shlex.quote(str(ROOT / "ci/action"))
SETTING = "kernel.apparmor_restrict_unprivileged_userns"
PROGRAM = 'format = 1\n[[target]]\nrun-validator = "false"\n'


def fake(user, name, script):
    (user.folder / "bin" / name).unlink(missing_ok=True)
    user.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
    (user.folder / "bin" / name).chmod(0o755)


@pytest.fixture
def runner(user):
    fake(user, "sudo", 'echo "$*" >>calls')
    fake(user, "sysctl", "echo 1")
    user.write("calls", "")
    user.environment |= {"GITHUB_STEP_SUMMARY": "summary"}
    return user


def annotations(output):
    return [line for line in output.splitlines() if line.startswith("::")]


def test_the_restriction_is_lifted_while_programs_run(runner):
    runner.write("synaptest.toml", PROGRAM)
    fake(runner, "synaptest", 'echo "$1" >>calls; exit 1')
    runner.shell(ACTION, code=1)
    setting = f"-n sysctl -q -w {SETTING}"
    assert runner.read("calls").splitlines() == [f"{setting}=0", "check", f"{setting}=1"]


@pytest.mark.parametrize(
    ("settings", "sysctl", "adapters"),
    [
        (PROGRAM, "echo 0", ""),
        (PROGRAM, "exit 1", ""),
        (PROGRAM, "echo 1", "false"),
        ("no-isolation = true\n" + PROGRAM, "echo 1", ""),
        ('format = 1\n[[target]]\nadapter = "false"\n# run-validator = "false"\n', "echo 1", ""),
    ],
)
def test_a_runner_that_needs_nothing_is_left_alone(runner, settings, sysctl, adapters):
    runner.write("synaptest.toml", settings)
    fake(runner, "sysctl", sysctl)
    fake(runner, "synaptest", 'echo "$1" >>calls')
    runner.shell(ACTION, INPUT_ADAPTERS=adapters)
    assert runner.read("calls") == "check\n"


def test_a_runner_that_cannot_be_prepared_is_told_the_command(runner):
    runner.write("synaptest.toml", PROGRAM)
    fake(runner, "sudo", "echo 'a password is required' >&2; exit 1")
    fake(runner, "synaptest", "echo 'error: no sandbox' >&2; exit 2")
    warning, error = annotations(runner.shell(ACTION, code=2))
    assert "a password is required" in warning and error.endswith("::error: no sandbox")
    assert f"sudo sysctl {SETTING}=0" in runner.read("summary")


@pytest.mark.parametrize(
    ("settings", "words"),
    [("format = 1\nstrikt = true\n", "strikt"), ('format = 1\n[[target]]\nadapter = "./lost"\n', "./lost")],
)
def test_an_error_is_in_an_annotation_and_in_the_summary(runner, settings, words):
    runner.write("synaptest.toml", settings)
    first, *_ = annotations(runner.shell(ACTION, code=2, INPUT_FUZZ_SECONDS="1"))
    assert first.startswith("::error title=synaptest check stopped with exit code 2::") and words in first
    assert words in runner.read("summary") and "synaptest fuzz stopped" not in runner.read("summary")


def test_what_a_crash_prints_stays_text(runner):
    fake(runner, "synaptest", r"printf '100%%0A\r# one\n<b>two\n' >&2; exit 101")
    (error,) = annotations(runner.shell(ACTION, code=101, INPUT_ADAPTERS="false"))
    assert error.endswith("exit code 101::100%250A# one%0A<b>two")
    assert runner.read("summary").endswith("101\n\n    100%0A# one\n    <b>two\n\n")
