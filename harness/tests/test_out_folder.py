"""`--out` tells of the last run, and holds on to whatever synaptest did not write."""

import shutil

import pytest
from binary import ROOT
from workspace import BITMAPS, flawed, printed_commands

BROKEN = ("--adapter", "echo no module named torch >&2; exit 3")
STRATEGY = ("incentives", "--protocol", "cswon", "--strategy", "copies", "--rounds", "12")


def names(user, folder):
    return {path.name for path in (user.folder / folder).iterdir()}


@pytest.mark.parametrize("command", ["check", "fuzz", "certify"])
def test_a_target_that_never_starts_leaves_no_verdict_and_its_log(user, command):
    user.run("check", *BITMAPS, "--out", "out")
    earlier = user.read("out/report.json")
    shutil.copy(ROOT / "harness/tests/data/format-1/certificate.json", user.folder / "out")
    for _ in range(2):
        user.run(command, *BROKEN, "--out", "out", code=2)
    assert user.json("out/report.json")["verdict"] == "no verdict"
    assert user.run("report", "show", "out").splitlines()[-1].startswith("NO VERDICT")
    views = [user.run("report", "show", "out", *view) for view in ([], ["--markdown"], ["--annotations"])]
    for view in [*views, user.read("out/index.html"), user.read("out/junit.xml")]:
        assert "| no module named torch" in view and "PASSED" not in view
    assert user.read("out/previous-report.json") == earlier
    assert "certificate.json" not in names(user, "out")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("check --adapter 'kill -9 $PPID'", 137, "killed"),
        ("check --op nonsense", 2, "nonsense"),
        ("check --config missing.toml", 2, "missing.toml"),
        ("report combine missing", 2, "missing"),
    ],
)
def test_no_earlier_pass_outlives_a_run_that_ends_early(user, line, code, words):
    user.run("check", *BITMAPS, "--out", "out")
    user.shell(f"synaptest {line} --out out; exit $?", code=code)
    report = user.json("out/report.json")
    assert report["verdict"] == "no verdict" and words in report["error"]


def test_a_part_that_never_started_keeps_the_whole_from_passing(user):
    user.run("check", *BITMAPS, "--out", "checked")
    user.run("fuzz", *BROKEN, "--out", "fuzzed", code=2)
    assert "torch" in user.run("report", "combine", "fuzzed", "checked", "--out", "out", code=2)
    assert user.json("out/report.json")["implementations"][0]["passed"] > 0


def test_earlier_findings_are_set_aside_and_still_repeat(user):
    (command, *_) = printed_commands(user.run("check", *BITMAPS, *flawed("stateful"), "--out", "out", code=1))
    assert "out/findings/" in command
    user.shell("cp $(ls out/findings/* | head -1) out/findings/keep.json")
    user.run("check", *BITMAPS, "--out", "out")
    assert names(user, "out/findings") == {"keep.json"}
    assert "the fault shows" in user.shell(command, code=1)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["check"], "index.html"),
        (["check"], "findings"),
        (["fuzz"], "junit.xml"),
        (["fuzz"], "report.json"),
        (["certify"], "badge.svg"),
        (["certify"], "certificate.json"),
        (STRATEGY, "incentives.svg"),
    ],
)
@pytest.mark.parametrize("make", ["cp mine", "ln -s ../mine", "ln -s ../nowhere"])
def test_a_file_of_the_users_is_refused_before_the_run(user, command, name, make):
    user.write("mine", "my own")
    user.shell(f"mkdir out && {make} out/{name}")
    output = user.run(*command, "--adapter", "touch started", "--out", "out", code=2)
    assert f"out/{name}: was not written by synaptest" in output
    assert names(user, "out") == {name} and names(user, ".") == {"bin", "mine", "out"}
    assert "nowhere" in make or user.read(f"out/{name}") == "my own"


def test_only_our_own_logs_are_cleared_and_a_joint_report_has_those_of_its_parts(user):
    user.run("check", *BITMAPS, "--out", "out")
    ours = "[synaptest] All that this program printed, with its keys masked:\nstep 1\n"
    for name, text in {"badge.svg": "mine", "logs/nightly.log": "mine", "logs/validator.log": ours}.items():
        user.write(f"out/{name}", text)
    user.run("report", "combine", "out", "--out", "joint")
    assert names(user, "joint/logs") == {"validator.log"} and user.read("joint/logs/validator.log") == ours
    user.run("check", *BITMAPS, "--out", "out")
    assert names(user, "out/logs") == {"nightly.log"} and user.read("out/badge.svg") == "mine"


def test_incentives_leaves_no_earlier_table(user):
    for _ in range(2):
        user.run(*STRATEGY, "--out", "out")
    user.run(*STRATEGY, *BROKEN, "--out", "out", code=2)
    record = user.json("out/incentives.json")
    assert record["tables"] == [] and "torch" in record["error"]
    assert "incentives.svg" not in names(user, "out")


@pytest.mark.slow
def test_a_badge_and_a_certificate_last_until_the_next_run(user):
    for _ in range(2):
        user.run("certify", "--profile", "pelion/miner", "--out", "out")
    user.run("certify", *BROKEN, "--out", "out", code=2)
    assert not {"badge.svg", "certificate.json"} & names(user, "out")
