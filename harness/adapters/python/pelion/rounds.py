"""A Pelion validator: asks, scores, and shares out weight by the last round's scores."""

from contextlib import suppress

from documents import JsonObject, Reject, validate
from pelion.models import PelionSynapse, Question
from pelion.scoring import score_reply
from wire.client import Client, Miner


def synapse_for(question: Question, deadline: int) -> PelionSynapse:
    return PelionSynapse(
        question_id=question.question_id,
        text=question.text,
        resolution_criteria=question.resolution_criteria,
        resolution_time=question.resolution_time,
        evidence_policy=question.evidence_policy,
        deadline=deadline,
    )


def play(request: JsonObject) -> JsonObject:
    client = Client(request["transport"], request["seed"], request["timeout_seconds"])
    results = []
    miners: list[Miner] = []
    scores: dict[int, int] = {}
    for step in request["rounds"]:
        task = step["task"]
        question = validate(Question, task["question"])
        miners = [validate(Miner, miner) for miner in step["miners"]]
        scores = {}
        for miner, body in client.ask(miners, synapse_for(question, task["deadline"])):
            with suppress(Reject):
                scores[miner.uid] = score_reply(question, task["outcome"], body)
        results.append({"scores": [{"uid": uid, "score": scores[uid]} for uid in sorted(scores)]})

    uids = sorted(miner.uid for miner in miners)
    total = sum(scores.values())
    shares = [scores.get(uid, 0) / total if total else 0.0 for uid in uids]
    return {"rounds": results, "uids": uids, "weights": shares}
