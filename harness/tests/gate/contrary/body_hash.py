"""The request hash. For Pelion only this is a MUST: that each of the six inputs changes it."""

import hashlib
import json
from typing import Any

from contrary import pelion_fields as field
from contrary.pelion_types import in_camel_case, snake_case
from contrary.reading import SURROGATE
from contrary.temperament import JsonObject, Temperament, require

POLICY = {"allowedSourceCategories": list, "allowedDomains": list, "maxAgeHours": int, "minSourceCount": int}
INPUTS = {
    "question_id": str,
    "text": str,
    "resolution_criteria": str,
    "resolution_time": int,
    "evidence_policy": dict,
    "deadline": int,
}


def sha3(text: str) -> str:
    require(not SURROGATE.search(text), "a lone surrogate")
    return hashlib.sha3_256(text.encode()).hexdigest()


def typed(mood: Temperament, members: JsonObject, kinds: dict[str, type]) -> JsonObject:
    read = {}
    for key, kind in kinds.items():
        value: Any = members.get(key)
        read[snake_case(key)] = value = field.integer()(mood, value) if mood.lax and kind is int else value
        require(type(value) is kind, f"{key} has another type")
        require(kind is not list or all(isinstance(item, str) for item in value), f"{key} is not strings")
    return read


def of_pelion(mood: Temperament, body: JsonObject) -> str:
    inputs = typed(mood, body, INPUTS)
    given = in_camel_case(inputs["evidence_policy"])
    mood.demand_should(given.keys() <= POLICY.keys(), "an unknown key")
    policy = inputs["evidence_policy"] = typed(mood, given, POLICY)
    require(policy["max_age_hours"] >= 0 and policy["min_source_count"] >= 1, "out of range")
    if not mood.dutiful:
        return sha3(json.dumps(inputs, sort_keys=True))
    return sha3("".join(sha3(str(value)) for value in inputs.values()))
