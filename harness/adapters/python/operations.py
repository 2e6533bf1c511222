"""Each operation of the adapter protocol, mapped onto the implementation."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import asdict
from importlib import metadata

from cswon import admission, composite, datarefs, execution, quality, scoring, selection, weights
from cswon.synapse import WorkflowSynapse
from cswon.task import Constraints, Scripts
from documents import JsonObject, parse_json, validate
from pelion import admissibility, bitmap, canonical
from pelion.models import Question, Verdict
from pelion.scoring import score_reply
from wire import body_hash

Operation = Callable[[JsonObject], JsonObject]

# A short plan can name a long output many times over. Past this, the optional `resolved_params` is left out.
MAX_INSERTED_CHARACTERS = 4 * 1024 * 1024


def pelion_canonical(request: JsonObject) -> JsonObject:
    document = canonical.parse(request["type"], b64decode(request["bytes"]))
    return {"bytes": b64encode(canonical.write(document)).decode()}


def pelion_commit(request: JsonObject) -> JsonObject:
    verdict = validate(Verdict, parse_json(b64decode(request["bytes"])))
    return {
        "evidence_hash": canonical.commitment(verdict.evidence),
        "reasoning_hash": canonical.commitment(verdict.reasoning),
    }


def pelion_bitmap(request: JsonObject) -> JsonObject:
    return {"bitmap": bitmap.encode(request["netuids"])}


def pelion_netuids(request: JsonObject) -> JsonObject:
    return {"netuids": bitmap.decode(request["bitmap"])}


def pelion_admissible(request: JsonObject) -> JsonObject:
    question = validate(Question, request["question"])
    verdict = validate(Verdict, request["verdict"])
    return {
        "same_question": admissibility.same_question(question, verdict),
        "enough_sources": admissibility.enough_sources(question, verdict.evidence),
        "domains_allowed": admissibility.domains_allowed(question, verdict.evidence),
        "fresh": admissibility.fresh(question, verdict.evidence),
    }


def pelion_score(request: JsonObject) -> JsonObject:
    question = validate(Question, request["question"])
    return {"score": score_reply(question, request["outcome"], parse_json(b64decode(request["bytes"])))}


def synapse_body_hash(request: JsonObject) -> JsonObject:
    return {"body_hash": body_hash.of_request(request["synapse"], b64decode(request["bytes"]))}


def cswon_canonical(request: JsonObject) -> JsonObject:
    synapse = validate(WorkflowSynapse, parse_json(b64decode(request["bytes"])))
    return {"bytes": b64encode(synapse.model_dump_json().encode()).decode()}


def cswon_admit(request: JsonObject) -> JsonObject:
    admission.admit(parse_json(b64decode(request["bytes"])), validate(Constraints, request["constraints"]))
    return {}


def cswon_execute(request: JsonObject) -> JsonObject:
    constraints = validate(Constraints, request["constraints"])
    reply = admission.admit(parse_json(b64decode(request["bytes"])), constraints)
    run = execution.execute(reply, constraints, validate(Scripts, request["node_results"]))
    answer = dict(vars(run))
    outputs = answer.pop("outputs")
    params = {node.id: node.params for node in reply.workflow_plan.nodes if run.attempts[node.id]}
    if datarefs.inserted_length(params, outputs) <= MAX_INSERTED_CHARACTERS:
        answer["resolved_params"] = datarefs.substitute(params, outputs)
    return answer


def cswon_score(request: JsonObject) -> JsonObject:
    task = validate(scoring.Task, request)
    output_quality, score = scoring.score_reply(task, parse_json(b64decode(request["bytes"])))
    return {**asdict(score), "quality": output_quality}


def cswon_quality(request: JsonObject) -> JsonObject:
    return {"quality": quality.score(request["task_type"], request["output"], request["reference"])}


def cswon_composite(request: JsonObject) -> JsonObject:
    return asdict(composite.score(validate(composite.Measures, request)))


def cswon_weights(request: JsonObject) -> JsonObject:
    miners = sorted(request["miners"], key=lambda miner: miner["uid"])
    uids = [miner["uid"] for miner in miners]
    means = []
    for miner in miners:
        window = weights.Window()
        for score in miner["scores"]:
            window.add(float(score), miner["immune"])
        means.append(window.mean())
    shares = weights.from_means(means)
    u16_uids, u16_weights = weights.to_u16(uids, shares)
    return {
        "uids": uids,
        "weights": shares,
        "window_means": means,
        "u16_uids": u16_uids,
        "u16_weights": u16_weights,
    }


def cswon_select_task(request: JsonObject) -> JsonObject:
    task = selection.select_task(request["validator_hotkey"], request["block"], request["tasks"])
    return {"task_id": None if task is None else task["task_id"]}


OFFERED: dict[str, Operation] = {
    "pelion.canonical": pelion_canonical,
    "pelion.commit": pelion_commit,
    "pelion.bitmap": pelion_bitmap,
    "pelion.netuids": pelion_netuids,
    "pelion.admissible": pelion_admissible,
    "pelion.score": pelion_score,
    "synapse.body_hash": synapse_body_hash,
    "cswon.canonical": cswon_canonical,
    "cswon.admit": cswon_admit,
    "cswon.execute": cswon_execute,
    "cswon.score": cswon_score,
    "cswon.quality": cswon_quality,
    "cswon.composite": cswon_composite,
    "cswon.weights": cswon_weights,
    "cswon.select_task": cswon_select_task,
}


def has_sdk10() -> bool:
    try:
        return metadata.version("bittensor").startswith("10.")
    except metadata.PackageNotFoundError:
        return False


if has_sdk10():
    import wire_operations

    OFFERED |= wire_operations.OFFERED
