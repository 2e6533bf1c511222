"""The three operations that admit a reply. A fault in admission can hide in any one of them."""

from collections.abc import Iterator

from documents import encode
from oracles.cswon_execution import EXECUTE
from oracles.cswon_reply import ADMIT
from oracles.cswon_score import SCORE
from vector import Json, Object, Stance

from .cswon_plans import CONSTRAINTS


def admit(path: str, why: str, document: Json, stance: Stance, constraints: Object = CONSTRAINTS) -> Object:
    request = {"constraints": constraints, "bytes": encode(document)}
    return ADMIT.record(f"cswon/admit/{path}", why, request, stance)


def everywhere(
    path: str, why: str, document: Json, stance: Stance, constraints: Object = CONSTRAINTS
) -> Iterator[Object]:
    vector = admit(path, why, document, stance, constraints)
    yield vector
    request = vector["input"] | {"node_results": {}}
    yield EXECUTE.record(f"cswon/execute/admission/{path}", why, request, stance)
    task = {"task_type": "rag", "reference": {"reference_answer": "the cat"}, "synthetic": False}
    yield SCORE.record(f"cswon/score/admission/{path}", why, request | task, stance)
