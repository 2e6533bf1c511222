"""Real SDK 10 axons on loopback: python sdk10_miners.py FLAW...

Each serves both synapses with at most one flaw; `stock` has none. Prints {flaw: url} once they listen, and
stops when its input ends.
"""

import json
import os
import socket
import sys
import time
from types import SimpleNamespace

from fastapi import Request
from sdk10_synapses import MINER, PelionSynapse, WorkflowSynapse, answer_pelion, answer_workflow, bittensor


def spoil(flaw, synapse):
    if flaw == "leaves-an-output-unset":
        synapse.reasoning = None
    elif flaw == "rewrites-the-task":
        synapse.description = "Something easier."
    elif flaw == "negative-cost":
        synapse.total_estimated_cost = -1.0
    return synapse


class Verifier:
    """The SDK's own check, with one thing wrong."""

    def __init__(self, flaw):
        self.flaw, self.nonces, self.jammed = flaw, {}, False

    async def __call__(self, synapse):
        receiver = synapse.axon.hotkey if self.flaw == "trusts-the-target-header" else MINER.ss58_address
        if self.flaw == "never-verifies":
            return
        if self.flaw == "forgets-nonces":
            self.nonces.clear()
        if self.flaw == "checks-no-age":
            synapse.dendrite.version = None
        if self.flaw == "jams-on-an-empty-signature":
            self.jammed |= not synapse.dendrite.signature
        if self.jammed or self.flaw == "refuses-everyone":
            raise Exception("no")
        wallet = SimpleNamespace(hotkey=SimpleNamespace(ss58_address=receiver))
        await bittensor.Axon.default_verify(SimpleNamespace(wallet=wallet, nonces=self.nonces), synapse)


def attach(axon, kind, answer, verifier):
    async def forward(synapse: kind) -> kind:
        return answer(synapse)

    async def verify(synapse: kind) -> None:
        await verifier(synapse)

    axon.attach(forward_fn=forward, verify_fn=verify if verifier else None)


def start(flaw):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    wallet = SimpleNamespace(hotkey=MINER, coldkeypub=MINER)
    axon = bittensor.Axon(wallet=wallet, port=port, ip="127.0.0.1", external_ip="127.0.0.1")
    if flaw == "checks-no-body-hash":

        async def parse_only(request: Request):
            return await request.json()

        axon.verify_body_integrity = parse_only
    verifier = None if flaw == "stock" else Verifier(flaw)
    attach(axon, WorkflowSynapse, lambda synapse: spoil(flaw, answer_workflow(synapse)), verifier)
    attach(axon, PelionSynapse, answer_pelion, verifier)
    axon.fast_config.host = "127.0.0.1"
    axon.start()
    deadline = time.monotonic() + 120
    while not axon.fast_server.started:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the axon on port {port} did not start")
        time.sleep(0.02)
    return f"http://127.0.0.1:{port}"


if __name__ == "__main__":
    # The SDK logs to standard output.
    announce, sys.stdout = os.fdopen(os.dup(1), "w"), sys.stderr
    os.dup2(2, 1)
    print(json.dumps({flaw: start(flaw) for flaw in sys.argv[1:]}), file=announce, flush=True)
    sys.stdin.read()
    os._exit(0)  # the axons' threads would keep the process
