"""btauth/1, the request signatures of SDK 11."""

import hashlib
from dataclasses import dataclass

from bittensor_wallet import Keypair

from documents import Reject
from wire import keys
from wire.headers import SECOND_NS, required, required_integer

MAX_AGE_SECONDS = 10
MAX_AHEAD_SECONDS = 2
SCHEMES = {"sr25519": "sr25519", "1": "sr25519", "ed25519": "ed25519", "0": "ed25519"}


@dataclass
class Request:
    method: str
    path: str
    body: bytes


def signed_text(scheme: str, request: Request, nonce: int, sender: str, receiver: str | None) -> str:
    digest = hashlib.sha256(request.body).hexdigest()
    lines = ["btauth/1", scheme, request.method.upper(), request.path, digest, str(nonce), sender]
    return "\n".join([*lines, receiver or "-"])


def sign(key: Keypair, request: Request, nonce: int, receiver: str) -> dict[str, str]:
    sender = keys.address(key)
    return {
        "X-Bittensor-Version": "1",
        "X-Bittensor-Hotkey": sender,
        "X-Bittensor-Nonce": str(nonce),
        "X-Bittensor-Signature": keys.sign(key, signed_text("sr25519", request, nonce, sender, receiver)),
        "X-Bittensor-Receiver": receiver,
    }


class Verifier:
    def __init__(self, own_hotkey: str, require_receiver: bool) -> None:
        self.own_hotkey = own_hotkey
        self.require_receiver = require_receiver
        self.seen: set[tuple[str, int]] = set()

    def verify(self, request: Request, headers: dict[str, str], now_ns: int) -> None:
        headers = {name.lower(): value for name, value in headers.items()}
        if required(headers, "x-bittensor-version") != "1":
            raise Reject("the version is not 1")
        sender = required(headers, "x-bittensor-hotkey")
        nonce = required_integer(headers, "x-bittensor-nonce")
        signature = required(headers, "x-bittensor-signature").removeprefix("0x")
        scheme = SCHEMES.get(headers.get("x-bittensor-crypto", "sr25519").strip().lower())
        if scheme is None:
            raise Reject("the signature scheme is unknown")

        receiver = headers.get("x-bittensor-receiver")
        if receiver is None and self.require_receiver:
            raise Reject("the request names no receiver")
        if receiver is not None and receiver != self.own_hotkey:
            raise Reject("the request is for another receiver")

        if now_ns - nonce > MAX_AGE_SECONDS * SECOND_NS:
            raise Reject("the nonce is stale")
        if nonce - now_ns > MAX_AHEAD_SECONDS * SECOND_NS:
            raise Reject("the nonce is in the future")

        keys.verify(sender, signed_text(scheme, request, nonce, sender, receiver), signature, scheme)
        if (sender, nonce) in self.seen:
            raise Reject("the request is a replay")
        self.seen.add((sender, nonce))
