"""`certify` and `verify`."""

import hashlib
import json
import subprocess
from xml.etree import ElementTree

import pytest
from binary import SYNAPTEST
from workspace import Workspace, flawed

PELION = ("--profile", "pelion/offline", "--out", "out")


@pytest.fixture(scope="module")
def conformant(tmp_path_factory):
    user = Workspace(tmp_path_factory.mktemp("certified"))
    user.run("certify", *flawed("lenient"), *PELION)
    return user.json("out/certificate.json")


def resealed(certificate):
    content = {key: value for key, value in certificate.items() if key != "digest"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return content | {"digest": "sha256:" + hashlib.sha256(text.encode()).hexdigest()}


def verify(user, certificate, *target, code):
    user.write("certificate.json", json.dumps(certificate))
    return user.run("verify", "certificate.json", *target, code=code)


def test_the_reference_is_interoperable_and_the_certificates_command_repeats_it(user):
    user.run("certify", "--strict", "--profile", "cswon/offline", "--out", "out")
    first = user.json("out/certificate.json")
    (profile,) = first["profiles"]
    assert first["grade"] == "interoperable"
    assert profile["open_points"] and profile["assumptions"] and profile["not_covered"]
    assert not [rule for rule in profile["rules"] if rule.startswith("pelion.")]
    user.shell(first["command"])
    assert user.json("out/certificate.json") == first


@pytest.mark.slow
def test_a_broken_should_is_conformant_only(user, conformant):
    assert conformant["grade"] == "conformant"
    assert "warned" in conformant["profiles"][0]["rules"].values()
    assert "or better" in verify(user, conformant, *flawed(), code=0)


@pytest.mark.slow
def test_a_table_of_the_suites_answers_fails_on_the_fresh_seed(user):
    user.run("certify", *flawed("learns"), *PELION)
    output = user.run("verify", "out", *flawed("recites"), code=1)
    assert "DOES NOT HOLD: on cases from seed " in output


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["sdk10", "btauth"])
def test_a_validator_on_one_transport_is_certified_on_that(user, transport):
    target = flawed(f"{transport}-only")
    user.run("certify", *target, "--profile", "cswon/validator", "--out", "out")
    certificate = user.json("out/certificate.json")
    assert certificate["profiles"][0]["transports"] == {transport: "interoperable"}
    certificate["profiles"][0]["transports"] = dict.fromkeys(["btauth", "sdk10"], "interoperable")
    assert "does not speak" in verify(user, resealed(certificate), *target, code=1)


@pytest.mark.parametrize("flaw", ["hostile", "skips"])
@pytest.mark.slow
def test_a_broken_must_or_a_skipped_case_yields_no_grade(user, flaw):
    user.run("certify", *flawed(flaw), *PELION, code=1)
    assert user.json("out/certificate.json")["grade"] is None
    badge = ElementTree.fromstring(user.read("out/badge.svg"))
    assert "not certified" in badge[0].text
    assert not [each for each in badge.iter() if "script" in each.tag]
    assert "no grade" in user.run("verify", "out/certificate.json", code=1)


@pytest.mark.slow
def test_an_edit_is_caught_and_a_new_layout_is_not(user, conformant):
    verify(user, dict(reversed(conformant.items())), code=0)
    for edit in [{"grade": "interoperable"}, {"note": ""}, {"implementation": {"name": "x", "version": "1"}}]:
        assert "edited" in verify(user, conformant | edit, code=1)
    assert "not the lowest" in verify(user, resealed(conformant | {"grade": "interoperable"}), code=1)
    assert "edited" in verify(user, resealed(conformant | {"endorsed_by": "Pelion"}), code=1)
    assert "twice" in verify(user, resealed(conformant | {"profiles": conformant["profiles"] * 2}), code=1)
    other_suite = {"suite": conformant["suite"] | {"digest": "sha256:0"}}
    assert "another suite" in verify(user, resealed(conformant | other_suite), code=1)
    assert "not about this target" in verify(user, conformant, "--adapter", "synaptest adapter", code=1)


@pytest.mark.slow
def test_a_careful_forgery_is_caught_only_by_running_again(user, conformant):
    text = (
        json.dumps(conformant).replace('"conformant"', '"interoperable"').replace(': "warned"', ': "passed"')
    )
    forged = resealed(json.loads(text) | {"command": "touch pwned"})
    assert "no signature" in verify(user, forged, code=0)
    assert "it breaks pelion." in verify(user, forged, *flawed("lenient"), code=1)
    assert not (user.folder / "pwned").exists()


def test_a_running_miner_from_the_configuration_is_certified_in_its_role(user):
    with subprocess.Popen([SYNAPTEST, "mock", "miner", "--seconds", "600"], stdout=subprocess.PIPE) as miner:
        try:
            served = json.loads(miner.stdout.readline())
            target = f'miner = "{served["url"]}"\nhotkey = "{served["hotkey"]}"\nprotocol = "pelion"'
            user.write("synaptest.toml", f"format = 1\n[[target]]\n{target}\n")
            user.run("certify", "--strict", "--out", "out")
        finally:
            miner.terminate()
    assert [each["name"] for each in user.json("out/certificate.json")["profiles"]] == ["pelion/miner"]
