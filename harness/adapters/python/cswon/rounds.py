"""A C-SWON validator: asks, scores, keeps each miner's window, and sets weights."""

from cswon import weights
from cswon.scoring import Task, score_reply
from cswon.synapse import WorkflowSynapse
from documents import JsonObject, Reject, validate
from wire.client import Client, Miner

IMMUNITY_BLOCKS = 5000
# The task's reference and node results never leave the validator.
SENT_FIELDS = ("task_id", "task_type", "description", "quality_criteria", "constraints", "available_tools")


class Validator:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.hotkeys: dict[int, str] = {}
        self.windows: dict[int, weights.Window] = {}

    def register(self, miner: Miner) -> None:
        if self.hotkeys.get(miner.uid) != miner.hotkey:
            self.hotkeys[miner.uid] = miner.hotkey
            self.windows[miner.uid] = weights.Window()

    def play_round(self, block: int, task: JsonObject, miners: list[Miner]) -> dict[int, float]:
        own_task = validate(Task, task)
        sent = {name: task[name] for name in SENT_FIELDS if name in task}
        synapse = validate(WorkflowSynapse, {**sent, "send_block": block})
        for miner in miners:
            self.register(miner)
        scores = {}
        for miner, body in self.client.ask(miners, synapse):
            try:
                _, score = score_reply(own_task, body)
            except Reject:
                continue
            scores[miner.uid] = score.composite
            immune = block - miner.registered_block < IMMUNITY_BLOCKS
            self.windows[miner.uid].add(score.composite, immune)
        return scores


def play(request: JsonObject) -> JsonObject:
    validator = Validator(Client(request["transport"], request["seed"], request["timeout_seconds"]))
    results = []
    miners: list[Miner] = []
    for step in request["rounds"]:
        miners = [validate(Miner, miner) for miner in step["miners"]]
        scores = validator.play_round(step["block"], step["task"], miners)
        results.append({"scores": [{"uid": uid, "score": scores[uid]} for uid in sorted(scores)]})

    uids = sorted(miner.uid for miner in miners)
    means = [validator.windows[uid].mean() for uid in uids]
    return {"rounds": results, "uids": uids, "weights": weights.from_means(means)}
