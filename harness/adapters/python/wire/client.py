"""A validator's side of the wire: asks every miner at once, and keeps the replies that count."""

import asyncio
import json
import time
from collections.abc import Iterator
from typing import Any

import aiohttp
from pydantic import BaseModel

from documents import JsonObject, Reject, parse_json
from wire import btauth, exchange, keys


class Miner(BaseModel):
    uid: int
    hotkey: str
    url: str
    registered_block: int = 0


def axon_field(name: str, response: exchange.Response, body: JsonObject) -> Any:
    """Where a dendrite looks: the header first, then the body."""
    axon = body.get("axon")
    return response.headers.get(f"bt_header_axon_{name}", axon.get(name) if isinstance(axon, dict) else None)


def is_json(content_type: str) -> bool:
    kind, _, subtype = content_type.partition("/")
    return kind == "application" and subtype.rpartition("+")[2] == "json"


class Client:
    def __init__(self, transport: str, seed: str, timeout_seconds: float) -> None:
        self.transport = transport
        self.key = keys.from_seed(seed)
        self.timeout_seconds = float(timeout_seconds)
        self.last_nonce = 0

    def ask(self, miners: list[Miner], synapse: BaseModel) -> Iterator[tuple[Miner, JsonObject]]:
        # Replies are parsed only once all are in, so that a huge one costs no other miner its time.
        responses = asyncio.run(self.call_all(miners, synapse))
        for miner, response in zip(miners, responses, strict=True):
            try:
                body = self.open_envelope(miner, response)
            except Reject:
                continue
            yield miner, body

    async def call_all(self, miners: list[Miner], synapse: BaseModel) -> list[exchange.Response | None]:
        call = self.call_sdk10 if self.transport == "sdk10" else self.call_btauth
        async with exchange.open_session() as http:
            return await asyncio.gather(*(call(http, miner, synapse) for miner in miners))

    async def call_sdk10(
        self, http: aiohttp.ClientSession, miner: Miner, synapse: BaseModel
    ) -> exchange.Response | None:
        from wire import dendrite  # on first use, since the SDK takes a second to load

        return await dendrite.call(http, self.key, miner.url, miner.hotkey, synapse, self.timeout_seconds)

    async def call_btauth(
        self, http: aiohttp.ClientSession, miner: Miner, synapse: BaseModel
    ) -> exchange.Response | None:
        body = json.dumps(synapse.model_dump()).encode()
        request = btauth.Request("POST", f"/{type(synapse).__name__}", body)
        self.last_nonce = max(time.time_ns(), self.last_nonce + 1)
        headers = btauth.sign(self.key, request, self.last_nonce, miner.hotkey)
        return await exchange.post(http, miner.url + request.path, headers, body, self.timeout_seconds)

    def open_envelope(self, miner: Miner, response: exchange.Response | None) -> JsonObject:
        if response is None or response.status != 200:
            raise Reject("no HTTP 200 in time")
        if not is_json(response.content_type):
            raise Reject("the content type is not JSON")
        body = parse_json(response.body)
        if not isinstance(body, dict):
            raise Reject("the body is not an object")
        if self.transport == "sdk10" and axon_field("status_code", response, body) not in (200, "200"):
            raise Reject("the axon's status is not 200")
        if axon_field("hotkey", response, body) not in (None, miner.hotkey):
            raise Reject("the reply names another hotkey")
        return body
