"""`synaptest init` for programs."""

import re
import tomllib

import pytest
from workspace import printed_commands

BOTH = ("--run-validator", "python validator.py {flags}", "--run-miner", "python miner.py {flags}")


def assert_is_read(user):
    """`record` reads the whole file, and starts no program."""
    assert "synaptest.toml has none" in user.run("record", "--only", "pelion/bitmap/*", "--out", "x", code=2)


def test_the_printed_steps_run_the_program_in_its_folder(user):
    user.write("my subnet/name", "the one in this folder")
    command = """echo "it's $(cat name)" {flags}; exit 3"""
    steps = printed_commands(user.run("init", "--run-validator", command, "my subnet"))
    assert steps == ["cd 'my subnet'", "synaptest check"]
    assert "it's the one in this folder --netuid 1" in user.shell(" && ".join(steps), code=2)


@pytest.mark.parametrize(
    "command",
    [
        """a 'b' "c" \\ $D # e""",
        "a\n[[target]]\r\ntasks = 1\t\\",
        "\n''' \"\"\" \x1b\x7f é \U0001f600 '",
    ],
)
def test_a_command_is_kept_to_the_letter(user, command):
    user.run("init", "--run-validator", command, "--run-miner", command + '"')
    target = {"run-validator": command, "run-miner": command + '"'}
    assert tomllib.loads(user.read("synaptest.toml")) == {"format": 1, "target": [target]}
    assert_is_read(user)


def test_a_miner_alone_is_told_what_else_it_needs(user):
    assert "request.txt" in user.run("init", *BOTH[2:])
    assert tomllib.loads(user.read("synaptest.toml"))["target"][0]["example"] == "request.txt"
    assert_is_read(user)


def test_the_hints_are_valid_settings(user):
    user.run("init", *BOTH)
    text = re.sub(r"^# (?=\[|[a-z-]+ = )", "", user.read("synaptest.toml"), flags=re.MULTILINE)
    assert set(tomllib.loads(text)) == {"format", "netuid", "target", "subnet", "stub", "service"}
    user.write("synaptest.toml", text)
    assert_is_read(user)


def test_a_file_is_never_overwritten(user):
    user.write("synaptest.toml", "mine")
    assert "exists already" in user.run("init", *BOTH, code=2)
    assert user.read("synaptest.toml") == "mine"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init", "--run-validator"),
        ("init --run-validator ' '", "is empty"),
        ("init --run-validator python validator.py", "quote the whole command"),
        ("init --run-validator python validator.py {flags}", "quote the program's whole command"),
        ("check --run-miner python miner.py", "quote the program's whole command"),
        ("init --run-validator a --language python", "cannot be used with"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(user, line, message):
    assert message in user.shell(f"synaptest {line}", code=2)
    assert [path.name for path in user.folder.iterdir()] == ["bin"]
