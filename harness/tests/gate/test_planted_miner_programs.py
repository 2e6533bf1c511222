"""The gate for `--run-miner`: the small subnet's miner, honest and with one flaw at a time."""

import json
import shlex
import shutil

import pytest
from binary import ROOT, read_run, synaptest
from live import rules_of
from planting import edited, require

SUBNET = ROOT / "harness/tests/subnet"
REQUEST = SUBNET / "request.txt"
SERVE = "self.axon.serve(netuid=self.config.netuid, subtensor=self.subtensor)"
AXON = "bt.Axon(wallet=self.wallet, config=config"
UNREGISTERED = 'return True, "not registered"'
AT_ONCE = "miner/chain/{serves-axon,unregistered-key,no-permit}"
# What any miner on SDK 10.5 is warned of.
STOCK_WARNINGS = {"wire.miner.clock", "wire.miner.client-errors"}

# By rule: the edit that breaks it.
PLANTED_MINER_PROGRAMS = {
    "wire.miner.axon": (AXON, AXON + ", external_port=8099"),
    "wire.miner.unregistered": (UNREGISTERED, 'return False, "welcome"'),
    "wire.miner.no-permit": ('return True, "no validator permit"', 'return False, "welcome"'),
}


def naming(folder, *edits, example=REQUEST):
    """The flags that name a copy of the miner with these edits."""
    copy = shutil.copytree(SUBNET, folder / "subnet")
    for file, text in edited(copy, [["miner.py", *edit] for edit in edits]).items():
        (copy / file).write_text(text, encoding="utf-8")
    command = shlex.join(map(str, [require(ROOT / ".venv/main/bin/python"), copy / "miner.py"]))
    return ["--run-miner", command + " {flags}", "--protocol", "any", "--example", example]


def check(folder, target, *arguments):
    done = synaptest("check", *target, "--out", folder / "out", *arguments)
    return read_run(done.returncode, done.stdout + done.stderr, folder / "out")


@pytest.mark.slow
def test_the_honest_miner_passes_every_probe(tmp_path):
    run = check(tmp_path, naming(tmp_path))
    assert run.code == 0 and rules_of(run, "should") == STOCK_WARNINGS, run.summary()


@pytest.mark.slow
@pytest.mark.parametrize("states_its_hash", [True, False])
def test_a_body_alone_is_an_example_unless_the_miner_needs_its_hash(states_its_hash, tmp_path):
    head, body = REQUEST.read_text().split("\n\n")
    body_hash = dict(line.split(": ") for line in head.splitlines()[1:])["computed_body_hash"]
    example = tmp_path / "body.json"
    example.write_text(json.dumps(json.loads(body) | {"computed_body_hash": body_hash * states_its_hash}))
    run = check(tmp_path, naming(tmp_path, example=example), "--only", "miner/any/valid-*")
    if states_its_hash:
        assert run.code == 0 and not run.findings, run.summary()
    else:
        assert run.code == 2 and "needs its headers too" in run.output, run.summary()


def test_each_planted_flaw_is_caught_by_its_own_rule(tmp_path):
    run = check(tmp_path, naming(tmp_path, *PLANTED_MINER_PROGRAMS.values()), "--only", AT_ONCE)
    assert run.code == 1 and rules_of(run, "must") == {"wire.miner.axon"}, run.summary()
    assert sorted(finding["rule"] for finding in run.findings) == sorted(PLANTED_MINER_PROGRAMS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ((SERVE, "pass"), "did not serve its axon"),
        ((AXON, AXON + ', external_ip="127.0.0.1"'), "InvalidIpAddress"),
    ],
)
def test_an_axon_that_is_not_on_the_chain_fails(edit, words, tmp_path):
    run = check(tmp_path, naming(tmp_path, edit), "--only", "*/*/serves-axon", "--program-timeout", "20")
    assert run.code == 1 and rules_of(run, "must") == {"wire.miner.axon"}, run.summary()
    assert words in run.output, run.summary()


@pytest.mark.slow
def test_a_miner_that_refuses_its_validator_fails(tmp_path):
    run = check(tmp_path, naming(tmp_path, ('False, "a validator"', 'True, "a validator"')))
    assert run.code == 1 and rules_of(run, "must") == {"wire.miner.serves"}, run.summary()


@pytest.mark.slow
def test_a_death_is_one_finding_with_its_traceback_and_the_run_goes_on(tmp_path):
    # The blacklist lets a stranger's key reach the main loop, which looks it up.
    edits = [
        (UNREGISTERED, "self.stranger = synapse.dendrite.hotkey; time.sleep(1); " + UNREGISTERED),
        (
            "time.sleep(SYNC_SECONDS)",
            'time.sleep(0.05); hasattr(self, "stranger") and self.metagraph.hotkeys.index(self.stranger)'
            "; continue",
        ),
    ]
    target = naming(tmp_path, *edits)
    run = check(tmp_path, target, "--only", AT_ONCE, "--only", "miner/any/valid-*")
    (finding,) = run.findings
    assert run.code == 1 and finding["kind"] == "crash", run.summary()
    assert "ValueError" in finding["message"] and "Traceback" in json.dumps(finding), finding
    assert "judged 5 of 5" in run.output, run.summary()
    assert synaptest("repro", tmp_path / "out" / finding["file"], *target).returncode == 1


@pytest.mark.slow
def test_the_fuzzer_reaches_the_handler_by_changing_the_example(tmp_path):
    # The outputs are not hashed, so a request with one of them set gets through.
    edit = (
        "synapse.ordered = sorted",
        'synapse.mean is None or __import__("os")._exit(3)\n        synapse.ordered = sorted',
    )
    done = synaptest(
        "fuzz", *naming(tmp_path, edit), "--seed", "1", "--cases", "300", "--out", tmp_path / "out"
    )
    assert done.returncode == 1 and "exited with status 3" in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_the_honest_miner_is_certified(tmp_path):
    done = synaptest("certify", *naming(tmp_path), "--out", tmp_path / "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "any/miner" in done.stdout and "chain/miner" in done.stdout


@pytest.mark.slow
def test_a_miner_of_another_protocol_gets_no_verdict(tmp_path):
    run = check(tmp_path, [*naming(tmp_path)[:2], "--protocol", "cswon"])
    assert run.code == 2 and "does not serve /WorkflowSynapse" in run.output, run.summary()


@pytest.mark.parametrize(
    ("text", "words"),
    [("[]", "not a JSON object"), ("{}", "does not name its synapse")],
)
@pytest.mark.slow
def test_a_bad_example_is_named_with_its_cause(text, words, tmp_path):
    (tmp_path / "example").write_text(text)
    run = check(tmp_path, naming(tmp_path, example=tmp_path / "example"))
    assert run.code == 2 and str(tmp_path / "example") in run.output and words in run.output, run.output
