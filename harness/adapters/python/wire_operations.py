"""The operations that need requirements-wire.txt: signatures and rounds."""

from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress

from documents import JsonObject, Reject
from wire import btauth, keys, sdk10


def sdk10_sign(request: JsonObject) -> JsonObject:
    key = keys.from_seed(request["seed"])
    text = sdk10.signed_text(
        int(request["nonce"]), keys.address(key), request["receiver"], request["uuid"], request["body_hash"]
    )
    return {"hotkey": keys.address(key), "signature": keys.sign(key, text)}


def sdk10_verify(request: JsonObject) -> JsonObject:
    verifier = sdk10.Verifier(request["self_hotkey"])
    now_ns = int(request["now_ns"])
    for headers in request["earlier"]:
        with suppress(Reject):
            verifier.verify(headers, now_ns)
    verifier.verify(request["headers"], now_ns)
    return {}


def http_request(request: JsonObject) -> btauth.Request:
    return btauth.Request(request["method"], request["path"], b64decode(request["bytes"]))


def btauth_sign(request: JsonObject) -> JsonObject:
    key = keys.from_seed(request["seed"])
    headers = btauth.sign(key, http_request(request), int(request["nonce"]), request["receiver"])
    return {"hotkey": headers["X-Bittensor-Hotkey"], "signature": headers["X-Bittensor-Signature"]}


def btauth_verify(request: JsonObject) -> JsonObject:
    verifier = btauth.Verifier(request["self_hotkey"], request["require_receiver"])
    now_ns = int(request["now_ns"])
    for earlier in request["earlier"]:
        with suppress(Reject):
            verifier.verify(http_request(earlier), earlier["headers"], now_ns)
    verifier.verify(http_request(request), request["headers"], now_ns)
    return {}


# Rounds are imported on first use, since aiohttp is slow to load.
def cswon_round(request: JsonObject) -> JsonObject:
    from cswon import rounds

    return rounds.play(request)


def pelion_round(request: JsonObject) -> JsonObject:
    from pelion import rounds

    return rounds.play(request)


OFFERED: dict[str, Callable[[JsonObject], JsonObject]] = {
    "sdk10.sign": sdk10_sign,
    "sdk10.verify": sdk10_verify,
    "btauth.sign": btauth_sign,
    "btauth.verify": btauth_verify,
    "cswon.round": cswon_round,
    "pelion.round": pelion_round,
}
