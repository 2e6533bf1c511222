"""The mock chain, as the real SDKs see it in `synaptest mock subnet`, and as a program does in a check."""

import ipaddress
import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from binary import SYNAPTEST, synaptest
from live import output_of, peer
from websockets.sync.client import connect

ALICE = "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY"
# A quarter and three quarters, scaled so that the larger is 65535.
WEIGHTS = {"3": 21845, "4": 65535}

# Reads one subnet's axons without the SDK, and connects to each. In SCALE an address is followed by its
# port, and by its version and the protocol, which are both 4.
READS_AXONS = r"""
import json, os, re, socket, sys
from websockets.sync.client import connect
with connect(os.environ["SYNAPTEST_CHAIN"], proxy=None) as chain:
    params = ["NeuronInfoRuntimeApi_get_neurons_lite", int(sys.argv[1]).to_bytes(2, "little").hex()]
    chain.send(json.dumps({"id": 1, "method": "state_call", "params": params}))
    neurons = bytes.fromhex(json.loads(chain.recv())["result"][2:])
hosts = []
for ip, port in re.findall(rb"(?s)(....)\0{12}(..)\x04\x04\0\0", neurons):
    hosts.append(socket.inet_ntoa(ip[::-1]))
    assert hosts[-1].startswith("127.") or [name for _, name in socket.if_nameindex()] == ["lo"]
    socket.create_connection((hosts[-1], int.from_bytes(port, "little"))).close()
for host in hosts[::3]:
    print("reached", host)
print(len(hosts), "serve")
"""


@dataclass
class Visit:
    subnet: dict
    seen: dict
    printed: list[dict]


def visit(environment, script, home):
    """Runs a client against a subnet of its own, which is stopped as Ctrl-C would stop it."""
    command = [SYNAPTEST, "mock", "subnet", "--netuid", "7", "--block-time", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            first_line = server.stdout.readline()
            seen = output_of(["env", f"HOME={home}", *peer(environment, script, first_line)])
        finally:
            server.terminate()
        return Visit(json.loads(first_line), seen, [json.loads(line) for line in server.stdout])


@pytest.fixture(scope="module", params=["main", pytest.param("sdk9", marks=pytest.mark.slow)])
def sdk(request, tmp_path_factory):
    return visit(request.param, "sdk_chain_client.py", tmp_path_factory.mktemp("home"))


def weights_printed(visit):
    return [(line["weights"], line.get("refused")) for line in visit.printed if "weights" in line]


def test_the_sdk_reads_the_metagraph(sdk):
    miners = sdk.subnet["miners"]
    assert [sdk.seen["hotkeys"][miner["uid"]] for miner in miners] == [miner["hotkey"] for miner in miners]
    assert sdk.seen["urls"] == [miner["url"] for miner in miners]
    assert sdk.seen["hotkeys"][sdk.subnet["uid"]] == ALICE and sdk.seen["uid"] == sdk.subnet["uid"]
    assert sdk.seen["permits"] == [True, True] + [False] * 5
    assert sdk.seen["async_hotkeys"] == sdk.seen["hotkeys"]


def test_the_sdk_reads_settings_stake_time_and_commitments(sdk):
    assert sdk.seen["tempo"] == [360] * 4
    assert (sdk.seen["stake"], sdk.seen["balance"]) == ([1_000_000] * 2, 1000)
    assert 0 < time.time() - sdk.seen["time"] < 3600
    assert sdk.seen["commitment"] == "a model's address"
    assert not [line for line in sdk.printed if "unsupported" in line]


def test_the_sdk_reads_a_blocks_time_a_selection_and_the_past(sdk):
    assert sdk.seen["block_time_ms"] == round(sdk.seen["time"] * 1000)
    assert sdk.seen["selected"] == [sdk.seen["hotkeys"], None]
    assert sdk.seen["weights_before"] == []


def test_the_sdk_reads_delegations_swaps_and_the_beacon(sdk):
    assert sdk.seen["delegated"] == [ALICE]
    assert sdk.seen["swapped"] == 2
    # Quicknet began at this time, and has a round every three seconds.
    assert sdk.seen["drand_round"] > (sdk.seen["time"] - 1692803367) / 3


def test_the_sdk_reads_the_subnets_emission_and_a_neurons_pruning_score(sdk):
    # One alpha in each block, of which the owner gets 18%.
    assert sdk.seen["emission"] == [[10**9, 82 * 10**7]] * 2
    assert sdk.seen["pruning_score"] == 65535


def test_the_sdk_lists_the_subnets_with_no_gap(sdk):
    netuids = list(range(17))
    assert sdk.seen["subnets"] == {"total": 17, "netuids": netuids, "pools": netuids, "own": [7]}


def test_the_sdk_reads_the_root_and_another_subnet(sdk):
    both = {"stake": [1_000_000] * 2, "uids": [1, None], "own_stake": 0, "price": 1, "tempo": 360}
    assert sdk.seen["root"] == both | {"sizes": [2] * 3, "permits": [True, True], "incentive": 0}
    assert sdk.seen["other"] == both | {
        "sizes": [4] * 3,
        "permits": [True, True, False, False],
        "incentive": 1,
    }


def test_the_sdk_sets_weights_and_hears_why_others_fail(sdk):
    assert sdk.seen["unknown_uid"] == "UidVecContainInvalidOne"
    assert {str(uid): weight for uid, weight in sdk.seen["weights"]} == WEIGHTS
    assert weights_printed(sdk) == [({"3": 1, "99": 1}, "UidVecContainInvalidOne"), (WEIGHTS, None)]


def test_the_metagraph_lists_an_axon_only_once_it_is_served(sdk):
    before, after_a_refusal, served = sdk.seen["own_axon"]
    assert (before, after_a_refusal, served) == (None, None, "192.0.2.1:8092")


def test_sdk_11_reads_the_metagraph_and_sets_weights(tmp_path):
    sdk = visit("sdk11", "sdk11_chain_client.py", tmp_path)
    assert sdk.seen["urls"] == [miner["url"] for miner in sdk.subnet["miners"]]
    settings = {"tempo": 360, "alpha_sigmoid_steepness": 1000, "min_burn": 500_000, "owner_cut_enabled": True}
    assert settings.items() <= sdk.seen["settings"].items()
    assert sdk.seen["errors"] == ["A UID is not in the subnet.", None]
    assert weights_printed(sdk)[-1] == (WEIGHTS, None)


def test_its_miners_behave_as_asked():
    command = [SYNAPTEST, "mock", "subnet", "--behaviour", "honest,absent"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            names = [
                ["--miner", miner["url"], "--hotkey", miner["hotkey"], "--protocol", "cswon"]
                for miner in json.loads(server.stdout.readline())["miners"]
            ]
            assert [synaptest("mock", "validator", *name).returncode for name in names] == [0, 1]
        finally:
            server.terminate()


def test_the_name_of_an_unknown_method_is_printed_as_text():
    name = "a\x9b2J\u202e\x7f\n##[error]"
    with subprocess.Popen([SYNAPTEST, "mock", "subnet"], stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            with connect(json.loads(server.stdout.readline())["chain"], proxy=None) as chain:
                chain.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": name, "params": []}))
                line = server.stdout.readline().removesuffix("\n")
        finally:
            server.terminate()
    assert line.isprintable() and "##[" not in line and json.loads(line) == {"unsupported": name}


def test_it_stops_when_told_and_leaves_no_wallet():
    done = synaptest("mock", "subnet", "--seconds", "0.1")
    assert done.returncode == 0 and not Path(json.loads(done.stdout)["wallet_path"]).exists()


def read_axons(user, netuid, *arguments):
    user.write("synaptest.toml", "format = 1\n[subnet]\nminers = 30\n")
    user.write("read.py", READS_AXONS)
    return user.run("check", "--run-validator", f"{sys.executable} read.py {netuid}", *arguments, code=2)


@pytest.mark.parametrize("isolation", [[], ["--no-isolation"]])
def test_miners_serve_from_the_first_read_and_are_public_only_in_the_sandbox(user, isolation):
    output = read_axons(user, 1, *isolation)
    hosts = [ipaddress.ip_address(host) for host in re.findall(r"reached (\S+)", output)]
    assert int(re.search(r"(\d+) serve", output)[1]) >= 30 and "--netuid" not in output, output
    assert len({host.packed[:2] for host in hosts}) == len(hosts) >= 10
    assert all(host.is_loopback if isolation else host.is_global and not host.is_reserved for host in hosts)


def test_a_program_with_another_netuid_in_its_code_is_told_the_flag(user):
    output = " ".join(read_axons(user, 22).split())
    assert "| 0 serve" in output and "--netuid 22" in output, output
