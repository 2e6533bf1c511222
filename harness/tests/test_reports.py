"""What a run leaves behind, and the commands that read it."""

import json
import os
import pty
import shlex
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from binary import ROOT, SYNAPTEST
from workspace import BITMAPS, flawed, printed_commands

FLAWS = flawed("narrow", "lenient", "dies", "skips")


def assert_inert(text):
    assert not {c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf", "Cn")}
    assert "##[" not in text


def valid_junit(user, name):
    user.shell(
        shlex.join(["xmllint", "--noout", "--schema", str(ROOT / "harness/tests/data/junit.xsd"), name])
    )
    return ElementTree.fromstring(user.read(name))


def test_hostile_text_stays_text_in_every_view(user):
    target = flawed("hostile", "x='\"$(touch pwned)`touch pwned`\x1b[2J\n%s\\ \u202e")
    out = "my report's <é>"
    terminal = user.run("check", *BITMAPS, *target, "--out", out, "-v", code=1)
    markdown = user.run("report", "show", out, "--markdown")
    annotations = user.run("report", "show", out, "--annotations")
    commands = printed_commands(terminal)
    assert len(commands) == 3
    repeated = [user.shell(command, code=1) for command in commands]
    files = [user.read(f"{out}/{name}") for name in ("report.json", "junit.xml", "index.html")]
    for view in [
        terminal,
        markdown,
        annotations,
        *repeated,
        *files,
        user.run("report", "known-failures", out),
    ]:
        assert_inert(view)
    for view in [terminal, markdown, *repeated]:
        assert not [line for line in view.splitlines() if line.strip().startswith("::")]
    assert all(line.startswith("::error title=") for line in annotations.splitlines())
    assert "%250A" in annotations
    assert "```` " in markdown
    assert "<script>document" not in files[2]
    assert "<script>" in valid_junit(user, f"{out}/junit.xml")[0].get("name")
    assert not list(user.folder.rglob("pwned"))
    assert len(list((user.folder / out / "findings").iterdir())) == 3


def test_errors_neutralise_outside_text(user):
    assert_inert(user.run("check", "--adapter", r"printf '\033[2J\n' >&2", code=2))
    assert_inert(user.run("check", "--only", "\x1b[2J\u202e", code=2))
    assert_inert(user.run("che\x1b[2Jck\u202e", code=2))


def test_junit_tells_failures_from_errors_and_skips(user):
    user.run("check", "--op", "pelion.bitmap", *FLAWS, "--out", "out", code=1)
    (suite,) = valid_junit(user, "out/junit.xml")
    assert [each.get("type") for each in suite.iter("error")] == ["crash"]
    assert {each.get("type") for each in suite.iter("failure")} == {"mismatch"}
    assert [each.get("message") for each in suite.iter("skipped")] == ["1 case skipped"]
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert all(float(each.get("time")) >= 0 for each in [suite, *suite.iter("testcase")])


@pytest.mark.parametrize(
    "arguments",
    [
        [*BITMAPS, *FLAWS, "--strict"],
        [*BITMAPS, *flawed("stateful")],
        ["--op", "pelion.score", *flawed(), *flawed("generous"), "--equivalent"],
        ["--op", "pelion.score", *flawed(), *flawed("generous"), "--identical"],
    ],
)
def test_every_printed_command_repeats_its_failure(user, arguments):
    commands = printed_commands(user.run("check", *arguments, "--verbose", code=1))
    assert commands
    for command in commands:
        assert "the fault shows" in user.shell(command, code=1)


def test_a_finding_file_is_all_that_repro_needs(user):
    targets = ["--adapter", "synaptest adapter", *flawed("generous")]
    user.run("check", "--op", "pelion.score", *targets, "--identical", "--out", "o", code=1)
    file = "o/" + user.json("o/report.json")["findings"][0]["file"]
    for alone in (targets[:2], targets[2:]):
        assert "as recorded" in user.run("repro", file, *alone, "--identical", code=1)
    user.run("repro", file, *targets[:2], *flawed(), "--identical")
    assert '{"id":1,"ok":{"score"' in user.shell(f"synaptest repro {file} --request | synaptest adapter")


def test_an_answer_of_any_depth_leaves_files_that_can_be_read(user):
    cases = ("--only", "pelion/bitmap/netuid-[78]", *flawed("deep"))
    user.run("check", *cases, "--out", "out", code=1)
    assert "general.answer-shape" in user.run("report", "show", "out")
    user.shell(printed_commands(user.run("record", *cases, "--out", "pinned.json"))[0])


def test_a_warning_fails_repro_only_in_strict_mode(user):
    (command, *_) = printed_commands(user.run("check", *BITMAPS, *flawed("lenient")))
    user.shell(command, code=1)
    assert "with a warning" in user.shell(command.replace(" --strict", ""))


def test_recorded_answers_bind_in_place_of_the_rules(user):
    (replay,) = printed_commands(user.run("record", *BITMAPS, *flawed("narrow"), "--out", "pinned.json"))
    user.shell(replay)
    changed = user.run("check", "--vectors", "pinned.json", code=1)
    assert "general.pinned-answer" in changed
    user.shell(printed_commands(changed)[0], code=1)
    assert "--force" in user.run("record", *BITMAPS, "--out", "pinned.json", code=2)


def test_merged_shards_are_one_run(user):
    run = ["check", *BITMAPS, *FLAWS, *flawed()]
    user.run(*run, "--out", "whole", code=1)
    for k in "123":
        user.run(*run, "--shard", f"{k}/3", "--out", k, code=1)
    user.run("report", "merge", "3", "1", "2", "--out", "merged", code=1)
    assert user.json("merged/report.json") == user.json("whole/report.json")
    assert user.read("merged/junit.xml") == user.read("whole/junit.xml")
    assert "shard 3/3 is missing" in user.run("report", "merge", "1", "2", "--out", "refused", code=2)
    assert not (user.folder / "refused").exists()


def test_every_view_gives_the_same_verdict(user):
    def views(out, word):
        assert user.json(f"{out}/report.json")["verdict"] == word.lower()
        assert user.run("report", "show", out).splitlines()[-1].startswith(word)
        assert user.run("report", "show", out, "--markdown").startswith(f"## synaptest: {word}")
        assert ("::error" in user.run("report", "show", out, "--annotations")) == (word != "PASSED")
        assert f"<title>synaptest: {word}" in user.read(f"{out}/index.html")
        junit = valid_junit(user, f"{out}/junit.xml")
        return int(junit.get("failures")), int(junit.get("errors"))

    output = user.run("check", *BITMAPS, *flawed("skips"), "--out", "skips")
    assert "1 skipped by the target" in output and views("skips", "PASSED") == (0, 0)
    user.run("check", *BITMAPS, *flawed("skips"), "--fail-on-skip", "--out", "refused", code=1)
    assert views("refused", "FAILED") == (1, 0)
    assert "NO VERDICT" in user.run("repro", "pelion/bitmap/netuid-9", *flawed("skips"), code=2)

    user.write("known.toml", 'format = 1\n[[failure]]\nrule = "general.no-crash"\nreason = "Known."')
    starts_once = f"mkdir started && {flawed('dies')[1]}"
    user.run(
        "check", *BITMAPS, "--adapter", starts_once, "--known-failures", "known.toml", "--out", "cut", code=2
    )
    assert views("cut", "NO VERDICT") == (0, 1)
    user.run("report", "diff", "cut", "cut", code=2)


def test_diff_says_what_broke_and_what_was_fixed(user):
    user.run("check", *BITMAPS, *flawed("narrow"), "--out", "old", code=1)
    user.run("check", *BITMAPS, *flawed("dies"), "--out", "new", code=1)
    worse = user.run("report", "diff", "old", "new", code=1)
    assert "BROKE general.no-crash" in worse and "FIXED pelion.bitmap" in worse
    user.shell(printed_commands(worse)[0], code=1)
    assert "0 fixed, 1 unchanged" in user.run("report", "diff", "old", "old")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_run_leaves_a_partial_report_and_the_earlier_one(user, name):
    user.run("check", *BITMAPS, "--out", "out")
    earlier = user.read("out/report.json")
    run = shlex.join(
        ["synaptest", "check", "--op", "pelion.[bn]*", *flawed("interrupts", name), "--out", "out"]
    )
    assert "interrupted" in user.shell(f"echo $$ >pid; exec {run}", code=2)
    assert user.json("out/report.json")["complete"] is False
    user.run("check", "--op", "pelion.[bn]*", "--out", "whole")
    counted = [user.json(f"{folder}/report.json")["implementations"][0] for folder in ("out", "whole")]
    totals = {sum(it[key] for key in ("passed", "failed", "warned", "skipped")) for it in counted}
    assert len(totals) == 1 and counted[0]["unjudged"] > 0
    assert valid_junit(user, "out/junit.xml").get("errors") == "1"
    assert user.read("out/previous-report.json") == earlier


@pytest.mark.parametrize("command", ["check", "fuzz", "certify"])
def test_a_useless_folder_is_found_before_any_target_starts(user, command):
    user.write("file", "")
    run = f"synaptest {command} --adapter 'touch started' --out"
    assert "cannot hold a report" in user.shell(f"{run} file/out", code=2)
    assert "cannot hold a report" in user.shell(f"trap '' XFSZ; ulimit -f 8; {run} full", code=2)
    assert not (user.folder / "started").exists()


def test_json_is_the_only_thing_on_standard_output(user):
    report = json.loads(
        user.shell("synaptest fuzz --op pelion.bitmap --cases 50 --seed 7 --json 2>/dev/null")
    )
    assert (report["seed"], report["verdict"]) == ("7", "passed")


@pytest.mark.parametrize("arguments", [["rules"], ["check", *BITMAPS], ["completions", "zsh"], ["--help"]])
def test_a_closed_pipe_is_no_error(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SYNAPTEST, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0 and all(line.startswith(b"note:") for line in done.stderr.splitlines())


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_bar_and_colour(user, no_color):
    ours, theirs = pty.openpty()
    environment = user.environment | {"TERM": "xterm", "NO_COLOR": no_color}
    with subprocess.Popen([SYNAPTEST, "check", *BITMAPS], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        while b"no rule was broken" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"checking [" in shown
    assert (b"\x1b[1;32mPASSED" in shown) == (not no_color)
