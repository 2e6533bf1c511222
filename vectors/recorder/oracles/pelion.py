"""The Pelion operations."""

import hashlib
import re
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from documents import encode
from oracles.common import MODEL, body, refusing_invalid, release
from oracles.pelion_models import TYPES, Evidence, PelionSynapse, Question, Verdict
from vector import Answer, Level, Object, Operation, Refusal

Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], data: bytes) -> Model:
    with refusing_invalid():
        return model.model_validate_json(data, by_alias=True, by_name=model is PelionSynapse)


def dump(value: BaseModel) -> bytes:
    return value.model_dump_json(by_alias=True).encode()


def canonical(request: Object) -> Answer:
    return Answer({"bytes": encode(dump(parse(TYPES[request["type"]], body(request))))})


def commit(request: Object) -> Answer:
    verdict = parse(Verdict, body(request))
    parts = {"evidence_hash": verdict.evidence, "reasoning_hash": verdict.reasoning}
    return Answer({key: "0x" + hashlib.sha256(dump(part)).hexdigest() for key, part in parts.items()})


def bitmap(request: Object) -> Answer:
    if not all(0 <= netuid <= 255 for netuid in request["netuids"]):
        raise Refusal("a netuid is outside 0 to 255")
    return Answer({"bitmap": f"0x{sum(2**netuid for netuid in set(request['netuids'])):064x}"})


def netuids(request: Object) -> Answer:
    if not re.fullmatch("0x[0-9a-f]{64}", request["bitmap"]):
        raise Refusal("not 0x and 64 lower-case hex digits")
    return Answer({"netuids": [bit for bit in range(256) if int(request["bitmap"], 16) >> bit & 1]})


def evidence_checks(question: Question, evidence: Evidence) -> dict[str, bool]:
    policy = question.evidence_policy
    domains = {domain.lower() for domain in policy.allowed_domains}
    oldest = question.resolution_time - 3600 * policy.max_age_hours
    return {
        "enough_sources": len(evidence.sources) >= policy.min_source_count,
        "domains_allowed": all(urlsplit(source.url).hostname in domains for source in evidence.sources),
        "fresh": all(source.retrieved_at >= oldest for source in evidence.sources),
    }


def admissible(request: Object) -> Answer:
    question = Question.model_validate(request["question"])
    verdict = Verdict.model_validate(request["verdict"])
    checks = evidence_checks(question, verdict.evidence)
    same = bytes.fromhex(question.question_id[2:]) == bytes.fromhex(verdict.question_id[2:])
    levels: dict[str, Level] = dict.fromkeys(checks, "should")
    return Answer({"same_question": same, **checks}, levels)


def score(request: Object) -> Answer:
    reply = parse(PelionSynapse, body(request))
    if reply.outcome is None or reply.evidence is None or reply.reasoning_text is None:
        raise Refusal("an output is not set")
    if not reply.outcome_label or reply.confidence is None or not 0 <= reply.confidence <= 10000:
        raise Refusal("the label or the confidence is unset or out of range")
    points = reply.confidence if reply.outcome == request["outcome"] else 0
    passes = all(evidence_checks(Question.model_validate(request["question"]), reply.evidence).values())
    return Answer({"score": points if passes else points // 2})


CANONICAL = Operation("pelion.canonical", release("pydantic"), canonical)
COMMIT = Operation("pelion.commit", release("pydantic"), commit)
BITMAP = Operation("pelion.bitmap", MODEL, bitmap)
NETUIDS = Operation("pelion.netuids", MODEL, netuids)
ADMISSIBLE = Operation("pelion.admissible", MODEL, admissible)
SCORE = Operation("pelion.score", MODEL, score)
