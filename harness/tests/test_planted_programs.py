"""A validator on the real SDK, run as it is: honest, with each legitimate policy, and with planted faults."""

import json
import subprocess

import pytest
from binary import synaptest
from programs import FAULTS, POLICIES, SUBNET, edited, neurons, run
from rotation import rotate

# What a stock dendrite does by default.
STOCK_WARNINGS = {"wire.validator.no-redirects", "wire.validator.size-cap", "chain.validator.connection-pool"}
# The test subnet's validator leaves it to a supervisor to start it again.
UNGUARDED = {"chain.validator.chain-failures"}
LONG_FAULTS = {name for name, fault in FAULTS.items() if fault.get("long")}
STOCK_AXON_WARNINGS = {"wire.miner.client-errors", "wire.miner.clock"}


def test_every_edit_still_fits():
    for entry in [*FAULTS.values(), *POLICIES.values()]:
        for file, text in edited(SUBNET, entry["edits"]).items():
            compile(text, file, "exec")


def test_the_honest_subnet_passes_a_whole_check_that_tests_every_rule(tmp_path):
    checked = run("check", tmp_path, *neurons(tmp_path), "--fail-on-skip")
    assert checked.code == 0, checked.summary()
    assert {each["rule"] for each in checked.findings} == STOCK_WARNINGS | STOCK_AXON_WARNINGS | UNGUARDED
    [implementation] = checked.report["implementations"]
    assert implementation["untested"] == [] and "real_time" not in implementation
    [consensus] = implementation["consensus"]
    assert [each["trust"] > 0.9 for each in consensus["validators"]] == [True] * 3


@pytest.mark.slow
def test_ten_runs_give_the_same_report_though_half_are_on_a_busy_machine(tmp_path):
    programs, reports = neurons(tmp_path), []
    for spinners in [0, 4] * 5:
        spinning = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(spinners)]
        try:
            checked = run("check", tmp_path, *programs)
        finally:
            for process in spinning:
                process.kill()
                process.wait()
        reports.append((checked.code, checked.report["implementations"][0]["rules"]))
    assert reports == [(0, reports[0][1])] * 10


@pytest.mark.slow
@pytest.mark.parametrize("name", POLICIES)
def test_a_legitimate_policy_passes(name, tmp_path):
    policy = POLICIES[name]
    checked = run(
        "check", tmp_path, *neurons(tmp_path, policy["edits"]), "--only", policy.get("only", "validator/*")
    )
    assert checked.code == 0, checked.summary()
    unguarded = set() if name.startswith("guards") else UNGUARDED
    assert {each["rule"] for each in checked.findings} <= STOCK_WARNINGS | STOCK_AXON_WARNINGS | unguarded
    untested = {each["rule"] for each in checked.report["implementations"][0]["untested"]}
    assert untested == set(policy.get("untested", [])), checked.summary()
    assert all(rule in checked.output.strip().splitlines()[-1] for rule in untested)


@pytest.mark.parametrize(
    "name", rotate(sorted(FAULTS.keys() - LONG_FAULTS), 2) + rotate(sorted(LONG_FAULTS), 0)
)
def test_a_planted_fault_is_caught(name, tmp_path, levels):
    fault = FAULTS[name]
    before = neurons(tmp_path / "before")[:2] if fault.get("compared") else []
    checked = run("check", tmp_path, *before, *neurons(tmp_path, fault["edits"]), "--only", fault["only"])
    assert {each["rule"] for each in checked.findings} == {fault["rule"]}, checked.summary()
    assert checked.code == (levels[fault["rule"]] == "must" and not fault.get("warns")), checked.summary()
    assert any(fault.get("says", "") in each["message"] for each in checked.findings), checked.summary()


@pytest.mark.slow
def test_a_next_version_that_forgets_a_little_sooner_agrees(tmp_path):
    next_version = neurons(tmp_path / "next", [["validator.py", "ALPHA = 0.2", "ALPHA = 0.25"]])[:2]
    checked = run("check", tmp_path, *neurons(tmp_path), *next_version, "--only", "validator/pay/agreement")
    assert (checked.code, checked.findings) == (0, []), checked.summary()
    assert "chain.validator.agreement" in checked.report["implementations"][0]["rules"]


@pytest.mark.slow
def test_the_teams_own_subnet_is_the_one_that_its_validator_meets(tmp_path):
    hotkey = "5FLSigC9HGRKVhB9FiEo4Y3koPsNmBmLJbpXg2mp1hXcS59Y"
    (tmp_path / "synaptest.toml").write_text(
        f"format = 1\n[subnet]\nminers = 9\nhotkeys = {{ 4 = '{hotkey}' }}\ntempo = 100\n"
        "min-allowed-weights = 8\ncommit-reveal = true\n"
    )
    settings = ["--config", tmp_path / "synaptest.toml", "--only", "validator/subnet/join"]
    expects = f"""        assert self.key(4) == "{hotkey}" and len(self.choose_miners()) >= 9
        assert self.subtensor.tempo(self.config.netuid) == 100
        numbers = random"""
    checked = run(
        "check",
        tmp_path,
        *neurons(tmp_path, [["validator.py", "        numbers = random", expects]]),
        *settings,
    )
    assert (checked.code, checked.findings) == (0, []), checked.summary()
    plain = neurons(tmp_path / "plain", FAULTS["sets-weights-without-a-commit"]["edits"])
    checked = run("check", tmp_path, *plain, *settings)
    assert checked.code == 1 and "without a commit" in checked.findings[0]["message"], checked.summary()


def test_dying_of_what_the_mock_chain_lacks_is_no_verdict(tmp_path):
    reads = """            self.set_weights()
            if len(self.metagraph.hotkeys) == 7:
                self.subtensor.query_subtensor("NoSuchItem")
"""
    programs = neurons(tmp_path, [["validator.py", "            self.set_weights()\n", reads]])
    checked = run("check", tmp_path, *programs, "--only", "validator/subnet/join")
    assert (checked.code, checked.findings) == (2, []) and "NoSuchItem" in checked.output, checked.summary()


@pytest.mark.slow
def test_a_teams_own_scenario_plays_on_a_program(tmp_path):
    miners = "[{ uid = 2 }, { uid = 9, behaviour = 'null-timeout' }]"
    (tmp_path / "mine.toml").write_text(f"format = 1\n[[rounds]]\nminers = {miners}\n")
    programs = neurons(tmp_path, FAULTS["lets-the-dendrite-raise"]["edits"])
    checked = run("check", tmp_path, *programs, "--scenario", tmp_path / "mine.toml")
    assert [each["rule"] for each in checked.findings] == ["general.no-crash"], checked.summary()


@pytest.mark.slow
def test_each_death_is_one_finding_with_a_traceback_that_repro_replays(tmp_path):
    faulty = neurons(tmp_path / "faulty", FAULTS["lets-the-dendrite-raise"]["edits"])
    checked = run("check", tmp_path, *faulty, "--only", "validator/reply/null-*")
    assert checked.code == 1 and len(checked.findings) == 2, checked.summary()
    assert checked.report["implementations"][0]["skipped"] == 0
    for finding in checked.findings:
        miners = finding["input"]["rounds"][-1]["miners"]
        [culprit] = [miner["behaviour"] for miner in miners if miner.get("behaviour", "honest") != "honest"]
        assert finding["kind"] == "crash" and culprit in finding["message"]
        assert finding["log"].startswith("Traceback") and "validator.py" in finding["log"]
    file = tmp_path / "out" / checked.findings[0]["file"]
    assert synaptest("repro", file, *faulty).returncode == 1
    assert synaptest("repro", file, *neurons(tmp_path / "fixed")).returncode == 0


@pytest.mark.slow
def test_a_known_failure_does_not_fail_the_run(tmp_path):
    arguments = [
        *neurons(tmp_path, FAULTS["lets-the-dendrite-raise"]["edits"]),
        "--only",
        "validator/reply/null-t*",
    ]
    assert run("check", tmp_path, *arguments).code == 1
    (tmp_path / "known.toml").write_text(synaptest("report", "known-failures", tmp_path / "out").stdout)
    checked = run("check", tmp_path, *arguments, "--known-failures", tmp_path / "known.toml")
    assert checked.code == 0 and checked.findings, checked.summary()


@pytest.mark.slow
def test_the_fuzzer_finds_a_value_that_no_built_in_case_has(tmp_path):
    edit = [
        "validator.py",
        "    is_mean_right = ",
        "    assert not 0 < (reply.mean or 0) <= 2\n    is_mean_right = ",
    ]
    fuzzed = run(
        "fuzz",
        tmp_path,
        *neurons(tmp_path, [edit]),
        "--op",
        "validator.chain",
        "--seed",
        "1",
        "--cases",
        "100",
    )
    assert fuzzed.code == 1 and "AssertionError" in fuzzed.findings[0]["log"], fuzzed.summary()


@pytest.mark.slow
def test_the_fuzzer_finds_a_claim_that_pays(tmp_path):
    edit = ["validator.py", "return 1.0 if", "return (2.0 if reply.timeout == 100 else 1.0) if"]
    search = ["--op", "validator.chain", "--seed", "1", "--cases", "400"]
    fuzzed = run("fuzz", tmp_path, *neurons(tmp_path, [edit]), *search)
    [lie] = [each for each in fuzzed.findings if each["rule"] == "chain.validator.lies"]
    assert [miner["set"] for miner in lie["input"]["rounds"][0]["miners"] if "set" in miner] == [
        {"/timeout": "100"}
    ]


@pytest.mark.slow
def test_the_honest_validator_earns_a_certificate_that_holds(tmp_path):
    programs = neurons(tmp_path)
    certified = run("certify", tmp_path, *programs, "--profile", "any/validator")
    assert certified.code == 0, certified.summary()
    assert json.loads((tmp_path / "out/certificate.json").read_bytes())["grade"] == "conformant"
    verified = synaptest("verify", tmp_path / "out", *programs)
    assert verified.returncode == 0, verified.stdout + verified.stderr
