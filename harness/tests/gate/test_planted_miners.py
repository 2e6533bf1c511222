"""The gate for running miners: real SDK axons, each with one flaw, are caught under the right rule."""

import pytest
from live import check_miner, peer, rules_of, running

# By rule: the flaw, and the protocol on which it shows.
PLANTED_MINERS = {
    "wire.miner.serves": ("leaves-an-output-unset", "cswon"),
    "wire.miner.echoes-inputs": ("rewrites-the-task", "cswon"),
    "wire.miner.signature": ("never-verifies", "cswon"),
    "wire.miner.receiver": ("trusts-the-target-header", "cswon"),
    "wire.miner.replay": ("forgets-nonces", "cswon"),
    "wire.miner.stale": ("checks-no-age", "pelion"),
    "wire.miner.altered-body": ("checks-no-body-hash", "pelion"),
    "wire.miner.still-serves": ("jams-on-an-empty-signature", "cswon"),
    "wire.miner.valid-reply": ("negative-cost", "cswon"),
    "wire.miner.clock": ("stock", "cswon"),
    "wire.miner.client-errors": ("stock", "pelion"),
}
WARNINGS = {"wire.miner.valid-reply", "wire.miner.clock", "wire.miner.client-errors"}


@pytest.fixture(scope="module")
def axons():
    flaws = {flaw for flaw, _ in PLANTED_MINERS.values()}
    with running(peer("main", "sdk10_miners.py", *flaws)) as urls:
        yield urls


@pytest.mark.parametrize("rule", PLANTED_MINERS)
def test_flawed_miner_is_caught(rule, axons, tmp_path):
    flaw, protocol = PLANTED_MINERS[rule]
    run = check_miner(axons[flaw], protocol, tmp_path, "--timeout", "30")
    if rule in WARNINGS:
        assert run.code == 0 and rule in rules_of(run, "should"), run.summary()
    else:
        assert run.code == 1 and rule in rules_of(run, "must"), run.summary()
        assert flaw == "never-verifies" or rules_of(run, "must") == {rule}, run.summary()
