"""Requests through SDK 10's own Dendrite, which builds and signs them.

A stock dendrite follows redirects, reads without limit, converts types, lets a reply overwrite the task, and
raises on some replies. So this one sends through `exchange.post` and keeps the response's bytes unparsed.
"""

import base64
import json
import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

import aiohttp
from bittensor_wallet import Keypair
from pydantic import BaseModel, create_model

from pelion.models import PelionSynapse
from wire import exchange
from wire.body_hash import PELION_HASHED_FIELDS

os.environ["READ_ONLY"] = "1"  # or the import makes wallet folders

import bittensor  # noqa: E402

# The SDK would ask outside hosts for our address. Not 127.0.0.1: it dials 0.0.0.0 for a miner at its own.
bittensor.utils.networking.get_external_ip = lambda: "127.0.0.2"

# An axon validates this placeholder as a policy, and the SDK's own `{}` is not one.
POLICY_PLACEHOLDER = json.dumps(
    {"allowed_source_categories": [], "allowed_domains": [], "max_age_hours": 0, "min_source_count": 1}
)


class Envelope(bittensor.Synapse):
    def get_required_fields(self) -> list[str]:
        # The SDK's version builds a JSON Schema on every call, which delays a round of many miners.
        return [name for name, field in type(self).model_fields.items() if field.is_required()]


class PelionEnvelope(Envelope):
    required_hash_fields: ClassVar[tuple[str, ...]] = PELION_HASHED_FIELDS

    def to_headers(self) -> dict[str, str]:
        placeholder = base64.b64encode(POLICY_PLACEHOLDER.encode()).decode()
        return {**super().to_headers(), "bt_header_input_obj_evidence_policy": placeholder}


@cache
def sdk_class(model: type[BaseModel]) -> Any:
    """A `bittensor.Synapse` with the model's name and fields."""
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in model.model_fields.items()}
    base = PelionEnvelope if model is PelionSynapse else Envelope
    return create_model(model.__name__, __base__=base, **fields)


class GuardedDendrite(bittensor.Dendrite):
    """Makes one call. It is its own session and response, as far as `Dendrite.call` uses them."""

    def __init__(self, key: Keypair, http: aiohttp.ClientSession) -> None:
        super().__init__(wallet=key)
        self.uuid = str(uuid.uuid4())  # the default gives away the MAC address
        self.http = http
        self.response: exchange.Response | None = None

    @property
    async def session(self) -> Self:
        return self

    @asynccontextmanager
    async def post(self, url: str, headers: dict[str, str], **options: Any) -> AsyncIterator[Self]:
        body = json.dumps(options["json"]).encode()
        self.response = await exchange.post(self.http, url, headers, body, options["timeout"].total)
        yield self

    async def json(self) -> None:
        """Parsing waits until the round's clock has stopped."""

    def process_server_response(self, *_: Any) -> None:
        """Nothing of the response is copied into the synapse."""


async def call(
    http: aiohttp.ClientSession, key: Keypair, url: str, hotkey: str, synapse: BaseModel, timeout: float
) -> exchange.Response | None:
    address = urlsplit(url)
    axon = bittensor.AxonInfo(
        version=0, ip=address.hostname, port=address.port, ip_type=4, hotkey=hotkey, coldkey=hotkey
    )
    dendrite = GuardedDendrite(key, http)
    await dendrite.call(axon, sdk_class(type(synapse))(**dict(synapse)), timeout, deserialize=False)
    return dendrite.response
