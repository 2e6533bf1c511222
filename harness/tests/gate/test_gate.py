"""The mutation gate: `check` catches every planted fault, under the right rule and at that rule's level.

`test_adapters.py` shows that the adapters pass with nothing planted.
"""

import pytest
from binary import check
from planting import all_faults, plant
from rotation import rotate

FAULTS = {fault.name: fault for fault in all_faults()}
# Rounds take far longer than calls, so a commit runs a fixed number of each.
ROUNDS = [name for name, fault in FAULTS.items() if fault.op.endswith(".round")]
CALLS = [name for name in FAULTS if name not in ROUNDS]


@pytest.mark.parametrize("name", rotate(CALLS, 30) + rotate(ROUNDS, 3))
def test_fault_is_caught(name, levels, tmp_path):
    fault = FAULTS[name]
    level = fault.level or levels[fault.rule]
    strict = ["--strict"] if level == "should" else []
    adapter = plant(fault.adapter, fault.edits, tmp_path)
    run = check(adapter, tmp_path / "out", *fault.check_arguments(), *strict)

    caught = [each for each in run.findings if (each["rule"], each["level"]) == (fault.rule, level)]
    assert caught and run.code == 1, f"{fault.rule} ({level}) did not catch it: {run.summary()}"
    if level == "should":
        assert all(each["level"] != "must" for each in run.findings), f"a false alarm: {run.summary()}"
    if fault.alone:
        assert caught == run.findings, f"another rule is blamed too: {run.summary()}"
    if fault.cause:
        causes = [each.get("likely_cause", "") for each in caught]
        assert any(fault.cause in cause for cause in causes), causes
