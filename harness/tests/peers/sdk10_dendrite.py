"""A stock SDK 10 dendrite asks a miner both synapses: python sdk10_dendrite.py PORT HOTKEY"""

import asyncio
import json
import sys

from sdk10_synapses import VALIDATOR, PelionSynapse, Policy, WorkflowSynapse, bittensor


async def main(port, hotkey):
    axon = bittensor.AxonInfo(version=0, ip="127.0.0.1", port=port, ip_type=4, hotkey=hotkey, coldkey=hotkey)
    policy = Policy(
        allowed_source_categories=["it's"], allowed_domains=["a.example"], max_age_hours=1, min_source_count=3
    )
    question = {"question_id": "0x" + "ab" * 32, "text": 'Zoë said "no"?', "resolution_criteria": "\t"}
    synapses = [
        WorkflowSynapse(task_id="t", task_type="rag", constraints={"allowed_subnets": ["sn7"]}),
        PelionSynapse(
            **question, resolution_time=1_767_225_600, evidence_policy=policy, deadline=1_767_229_200
        ),
        bittensor.Synapse(),
    ]
    async with bittensor.Dendrite(wallet=VALIDATOR) as dendrite:
        dendrite.uuid = "a-test"  # the default gives away the MAC address
        replies = [await dendrite.call(axon, synapse, 60, deserialize=False) for synapse in synapses]
    print(json.dumps([reply.model_dump() for reply in replies]))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
