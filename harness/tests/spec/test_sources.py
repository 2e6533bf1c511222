"""Every MUST names its source: a section of a document, what a stock peer does, or harm in a trace."""

import re

import pytest
from binary import ROOT

PROTOCOL_SECTION = re.compile(r"(Pelion's (schema|repository) page|C-SWON's documents \d\.\d) § \w")
OUR_SECTION = re.compile(r"`(docs/[\w/-]+\.md)` § ([^;:]+)")
TEST = re.compile(r"`([\w/]+\.py)::(test_\w+)(?:\[([^\]]+)\])?`")
HARM = re.compile(r"^Harm that the trace shows: \w")
# These watch the SDK itself. A test of a fault that we planted shows only what we believe.
STOCK_PEER_TESTS = {"spec/test_stock_peers.py", "test_stock_dendrite.py", "test_chain.py"}


def has_a_source(rule):
    if any(file not in STOCK_PEER_TESTS for file, _, _ in TEST.findall(rule["source"])):
        return False
    forms = [PROTOCOL_SECTION, TEST]
    # Our own manual can bind only how a target talks to us, and harm only a program.
    forms += [OUR_SECTION] if rule["id"].startswith("general.") else []
    forms += [HARM] if rule["id"].startswith("chain.validator.") else []
    return any(form.search(rule["source"]) for form in forms)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("chain.validator.x", "`test_planted_programs.py::test_a_planted_fault_is_caught[x]`"),
        (
            "chain.validator.x",
            "Harm that the trace shows: it stops; `gate/test_gate.py::test_fault_is_caught`",
        ),
        ("chain.validator.x", "Harm that the trace shows"),
        ("chain.validator.x", "`docs/programs.md` § Rules"),
        ("cswon.score.x", "Harm that the trace shows: it stops"),
        ("wire.x", "Our reading"),
    ],
)
def test_our_own_word_is_no_source(name, source):
    assert not has_a_source({"id": name, "source": source})


def test_every_must_has_a_source(rules):
    musts = [rule for rule in rules if rule["level"] == "must"]
    assert musts and [rule["id"] for rule in musts if not has_a_source(rule)] == []


def test_every_test_that_is_named_exists(rules):
    named = {test for rule in rules for test in TEST.findall(rule["source"])}
    assert named
    for file, name, case in named:
        source = (ROOT / "harness/tests" / file).read_text(encoding="utf-8")
        assert f"def {name}(" in source and (not case or f'"{case}"' in source), (file, name, case)


def test_every_section_of_ours_that_is_named_exists(rules):
    named = {section for rule in rules for section in OUR_SECTION.findall(rule["source"])}
    assert named
    for file, heading in named:
        assert f"# {heading}\n" in (ROOT / file).read_text(encoding="utf-8"), (file, heading)
