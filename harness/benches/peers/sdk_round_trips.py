"""How many signed round trips a second SDK 10's dendrite makes to its axon: two processes, on loopback."""

import asyncio
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from measuring import Clock, command_line

PEERS = Path(__file__).resolve().parents[2] / "tests/peers"


async def measure(port: int, seconds: float) -> None:
    sys.path.insert(0, str(PEERS))
    sdk = import_module("sdk10_synapses")
    hotkey = sdk.MINER.ss58_address
    axon = sdk.bittensor.AxonInfo(
        version=0, ip="127.0.0.1", port=port, ip_type=4, hotkey=hotkey, coldkey=hotkey
    )
    async with sdk.bittensor.Dendrite(wallet=sdk.VALIDATOR) as dendrite:
        dendrite.uuid = "a-benchmark"  # the default gives away the MAC address

        async def trip() -> None:
            task = sdk.WorkflowSynapse(task_id="t", task_type="rag", constraints={"max_budget_tao": 0.05})
            reply = await dendrite.call(axon, task, 12, deserialize=False)
            if reply.dendrite.status_code != 200:
                raise SystemExit(f"the axon did not answer: {reply.dendrite.status_message}")

        await trip()
        clock = Clock(seconds)
        while clock.running():
            await trip()
            clock.cases += 1
        clock.report("bittensor", version=sdk.bittensor.__version__)


def main() -> None:
    seconds = command_line(__doc__).parse_args().seconds
    command = [sys.executable, str(PEERS / "sdk10_miners.py"), "stock"]
    # The axon stops when its input is closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as miner:
        line = miner.stdout.readline() if miner.stdout else b""
        if not line:
            raise SystemExit("the axon did not start")
        asyncio.run(measure(int(json.loads(line)["stock"].rpartition(":")[2]), seconds))


if __name__ == "__main__":
    main()
