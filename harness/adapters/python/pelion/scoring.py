"""A score for a miner's reply. Pelion publishes no formula; this one is synaptest's own."""

from typing import Any

from documents import validate
from pelion.admissibility import domains_allowed, enough_sources, fresh
from pelion.models import BasisPoints, Evidence, Outcome, OutcomeLabel, Question, SynapseInputs


class Reply(SynapseInputs):
    """A synapse with every output set, within a Verdict's limits."""

    outcome: Outcome
    outcome_label: OutcomeLabel
    confidence: BasisPoints
    evidence: Evidence
    reasoning_text: str


def score_reply(question: Question, consensus: int, body: Any) -> int:
    reply = validate(Reply, body, snake_case_too=True)
    score = reply.confidence if reply.outcome == consensus else 0
    # The policy is the validator's own: the copy in the reply is the miner's to rewrite.
    admissible = all(check(question, reply.evidence) for check in (enough_sources, domains_allowed, fresh))
    return score if admissible else score // 2
