"""A subnet on the real SDK whose miner streams its replies."""

import tomllib

import pytest
from programs import SUBNET, edited, neurons, run

STREAMING = tomllib.loads((SUBNET / "streaming.toml").read_text(encoding="utf-8"))
FAULTS = STREAMING["faults"]


def check(folder, edits, *only):
    selection = [word for pattern in only for word in ("--only", pattern)]
    return run("check", folder, *neurons(folder, STREAMING["edits"] + edits), *selection)


def test_every_edit_still_fits():
    for edits in [STREAMING["as-text"], *(fault["edits"] for fault in FAULTS.values())]:
        for file, text in edited(SUBNET, STREAMING["edits"] + edits).items():
            compile(text, file, "exec")


@pytest.mark.slow
@pytest.mark.parametrize("edits", [[], STREAMING["as-text"]], ids=["json", "text"])
def test_an_honest_streaming_subnet_passes(edits, tmp_path):
    cases = ["validator/pay/replay", "validator/output/null", "validator/reply/{cut-body,bad-bytes}"]
    checked = check(tmp_path, edits, *cases, "miner/any/*")
    assert checked.code == 0, checked.summary()
    assert {each["rule"] for each in checked.findings} == {"wire.miner.client-errors", "wire.miner.clock"}
    [implementation] = checked.report["implementations"]
    assert implementation["untested"] == [], checked.summary()
    assert {"chain.validator.pays-for-work", "wire.miner.signature"} <= set(implementation["rules"])


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(name, tmp_path):
    checked = check(tmp_path, FAULTS[name]["edits"], FAULTS[name]["only"])
    assert checked.code == 1, checked.summary()
    assert {each["rule"] for each in checked.findings} == {FAULTS[name]["rule"]}, checked.summary()
