"""Bittensor SDK 10's body hash and verifier, called without any socket."""

import asyncio
import json
from contextlib import suppress
from types import SimpleNamespace
from typing import ClassVar
from unittest.mock import patch

from bittensor.core.axon import Axon
from bittensor.core.synapse import Synapse
from bittensor_wallet import Keypair
from pydantic import ValidationError

from oracles.common import body, release
from oracles.pelion_models import Evidence, EvidencePolicy
from vector import Answer, Object, Operation, RecordingError, Refusal


class PelionSynapse(Synapse):
    required_hash_fields: ClassVar[tuple[str, ...]] = (
        "question_id",
        "text",
        "resolution_criteria",
        "resolution_time",
        "evidence_policy",
        "deadline",
    )

    question_id: str
    text: str
    resolution_criteria: str
    resolution_time: int
    evidence_policy: EvidencePolicy
    deadline: int
    outcome: int | None = None
    outcome_label: str | None = None
    confidence: int | None = None
    evidence: Evidence | None = None
    reasoning_text: str | None = None


def body_hash(request: Object) -> Answer:
    # WorkflowSynapse hashes none of its fields, so the base class stands in for it.
    synapse = PelionSynapse if request["synapse"] == "PelionSynapse" else Synapse
    try:
        return Answer({"body_hash": synapse(**json.loads(body(request))).body_hash})
    except ValueError:
        raise Refusal("the body is not valid for the synapse") from None


def verify(request: Object) -> Answer:
    wallet = SimpleNamespace(hotkey=SimpleNamespace(ss58_address=request["self_hotkey"]))
    axon = SimpleNamespace(wallet=wallet, nonces={})

    def check(headers: Object) -> None:
        try:
            asyncio.run(Axon.default_verify(axon, Synapse.from_headers(headers)))
        except ValidationError:
            raise Refusal("a header does not parse") from None
        except Exception as error:  # The SDK refuses by raising a bare Exception.
            raise Refusal(str(error).partition(" with ")[0].partition(":")[0]) from None

    with patch("bittensor.core.axon.time", SimpleNamespace(time_ns=lambda: int(request["now_ns"]))):
        for headers in request["earlier"]:
            with suppress(Refusal):
                check(headers)
        check(request["headers"])
    return Answer({})


def refuse_despite_sdk(request: Object) -> Answer:
    """For nonces that the SDK lets through and the rules advise refusing."""
    try:
        verify(request)
    except Refusal as refusal:
        raise RecordingError(f"the SDK was expected to accept, but says: {refusal}") from None
    raise Refusal("the nonce is far from the clock")


def address(request: Object) -> Answer:
    return Answer({"hotkey": Keypair.create_from_seed(request["seed"]).ss58_address})


BODY_HASH = Operation("synapse.body_hash", release("bittensor"), body_hash)
VERIFY = Operation("sdk10.verify", release("bittensor"), verify)
VERIFY_SAFELY = Operation(
    "sdk10.verify", f"the wire rules; {release('bittensor')} accepts it", refuse_despite_sdk
)
SIGN = Operation("sdk10.sign", release("bittensor-wallet"), address)
