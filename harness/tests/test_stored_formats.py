"""What users stored still opens, whole. The files under data/format-N are never rewritten."""

import shutil

import pytest
from binary import ROOT


@pytest.fixture
def stored(user):
    shutil.copytree(ROOT / "harness/tests/data/format-1", user.folder, dirs_exist_ok=True)
    source = (ROOT / "harness/templates/init/adapter.py").read_text()
    user.write("adapter.py", source.replace("1 << netuid", "1 << netuid % 64"))
    return user


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("check --vectors vectors.json", 0, "1 known failure"),
        ("check --scenario scenario.toml --adapter 'synaptest adapter'", 0, "1 passed"),
        ("repro report/findings/*.json", 1, "the fault shows"),
        ("report show report", 0, "pelion.bitmap.bits (MUST) by my-implementation"),
        ("report diff report report", 0, "1 unchanged"),
        ("fuzz --op pelion.netuids --cases 32 --corpus corpus", 0, "PASSED"),
    ],
)
def test_format_1_opens(stored, line, code, words):
    assert words in stored.shell(f"synaptest {line}", code=code)


def test_a_certificate_of_format_1_is_of_an_earlier_suite_and_not_edited(stored):
    output = stored.run("verify", "certificate.json", code=1)
    assert "of another suite" in output and "edited" not in output
    assert "interoperable pelion/miner" in output and "digest matches" in output
    stored.write("certificate.json", stored.read("certificate.json").replace("227", "228"))
    assert "it was edited" in stored.run("verify", "certificate.json", code=1)


def test_the_grades_of_an_earlier_suite_are_tried_on_a_target(stored):
    stored.write("reference.toml", "format = 1")
    output = stored.run("verify", "certificate.json", "--config", "reference.toml")
    assert "HOLDS: the target earned the same grades" in output and "only its grades" in output


def test_a_folder_of_format_1_takes_a_new_report(stored):
    shutil.move(stored.folder / "certificate.json", stored.folder / "report")
    stored.run("check", "--op", "pelion.bitmap", "--out", "report", code=0)
    assert stored.json("report/previous-certificate.json")["grade"] == "interoperable"
    assert len(list((stored.folder / "report/previous-findings").iterdir())) == 1
