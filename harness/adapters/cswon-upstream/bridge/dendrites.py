"""The SDK's own dendrite, either on loopback or handed one reply's bytes."""

import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp
import bittensor

from bridge.answers import JsonObject

# The public development keys //Alice and //Bob. The miner's address is never dialled.
VALIDATOR_KEY = bittensor.Keypair.create_from_uri("//Alice")
MINER: JsonObject = {
    "uid": 0,
    "hotkey": "5FHneW46xGXgs5mUiveU4sbTyGBzmstUspZC92UhjJM694ty",
    "url": "http://127.0.0.1:1",
    "registered_block": 0,
}


class SessionDendrite(bittensor.Dendrite):
    def __init__(self, key: Any, http: Any) -> None:
        super().__init__(wallet=key)
        self.uuid = str(uuid.uuid4())  # the default gives away the MAC address
        self.http = http

    @property
    async def session(self) -> Any:
        return self.http

    def _log_outgoing_request(self, synapse: Any) -> None:
        """Only measures our own request for a log line. The incoming one stays: a reply can crash it."""


class CannedReply:
    """An aiohttp session and its response: these bytes, in time, with status 200 and the right hotkey."""

    status = 200

    def __init__(self, body: bytes) -> None:
        self.body = body
        self.headers = {"bt_header_axon_status_code": "200", "bt_header_axon_hotkey": MINER["hotkey"]}

    @asynccontextmanager
    async def post(self, **request: Any) -> AsyncIterator[Self]:
        yield self

    async def json(self) -> Any:
        text = self.body.strip().decode()
        return json.loads(text) if text else None


def replying_with(body: bytes) -> SessionDendrite:
    return SessionDendrite(VALIDATOR_KEY, CannedReply(body))


async def stay_on_loopback(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """The dendrite follows redirects, and is left to, but not off this machine."""
    if request.url.host != "127.0.0.1":
        raise aiohttp.ClientConnectionError(f"{request.url.host} is not 127.0.0.1")
    return await send(request)


@asynccontextmanager
async def on_loopback(seed: str) -> AsyncIterator[SessionDendrite]:
    async with aiohttp.ClientSession(middlewares=[stay_on_loopback]) as http:
        yield SessionDendrite(bittensor.Keypair.create_from_seed(seed), http)
