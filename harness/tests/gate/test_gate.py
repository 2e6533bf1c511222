"""The mutation gate: `check` catches every planted fault, under the right rule."""

import pytest
from binary import check
from planting import all_faults, plant


@pytest.mark.parametrize("fault", all_faults(), ids=lambda fault: fault.name)
def test_fault_is_caught(fault, tmp_path):
    adapter = plant(fault.adapter, fault.edits, tmp_path)
    run = check(adapter, tmp_path / "out", "--op", fault.op, "--strict", *fault.arguments)
    assert any(finding["rule"] == fault.rule for finding in run.findings), run.summary()
    assert run.code == 1
