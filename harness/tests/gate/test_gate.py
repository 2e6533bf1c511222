"""The mutation gate: `check` catches every planted fault, under the right rule and at that rule's level."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from binary import check, synaptest
from planting import COPIERS, all_faults, plant
from test_planted_miners import PLANTED_MINERS

FAULTS = all_faults()


@pytest.fixture(scope="module")
def levels():
    listed = synaptest("rules", "--json")
    assert listed.returncode == 0, listed.stderr
    return {rule["id"]: rule["level"] for rule in json.loads(listed.stdout)["rules"]}


@pytest.fixture(scope="module")
def runs(request, levels, tmp_path_factory):
    """The check of each selected fault, by name. They run ahead of the tests, two at a time."""

    def run(fault, folder):
        strict = ["--strict"] if levels[fault.rule] == "should" else []
        adapter = plant(fault.adapter, fault.edits, folder)
        return check(adapter, folder / "out", *fault.check_arguments(), *strict)

    ours = [item for item in request.session.items if getattr(item, "function", None) is test_fault_is_caught]
    pool = ThreadPoolExecutor(max_workers=2)
    yield {
        fault.name: pool.submit(run, fault, tmp_path_factory.mktemp("fault"))
        for fault in (item.callspec.params["fault"] for item in ours)
    }
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_fault_is_caught(fault, runs, levels):
    run, level = runs[fault.name].result(), levels[fault.rule]
    caught = [each for each in run.findings if (each["rule"], each["level"]) == (fault.rule, level)]
    assert caught and run.code == 1, f"{fault.rule} ({level}) did not catch it: {run.summary()}"
    if level == "should":
        assert all(each["level"] != "must" for each in run.findings), f"a false alarm: {run.summary()}"
    if fault.cause:
        causes = [each["message"].partition("likely cause: ")[2] for each in caught]
        assert any(fault.cause in cause for cause in causes), causes


def test_every_binding_rule_has_a_planted_fault(levels):
    binding = {rule for rule, level in levels.items() if level != "open"}
    assert sorted(binding - {fault.rule for fault in FAULTS} - set(PLANTED_MINERS)) == []


@pytest.mark.parametrize("adapter", COPIERS)
def test_a_copy_with_nothing_planted_passes(adapter, tmp_path):
    """Otherwise a fault could be caught for a flaw that the adapter had already."""
    # Rounds take long, and the scenarios' own tests play them against both adapters.
    ops = sorted({fault.op for fault in FAULTS if not fault.op.endswith(".round")})
    run = check(plant(adapter, [], tmp_path), tmp_path / "out", "--strict", *(f"--op={op}" for op in ops))
    assert (run.code, run.findings) == (0, []), run.summary()
