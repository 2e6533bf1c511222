"""SDK 10's signed headers, with a stricter clock than a stock axon keeps."""

import math

from documents import Reject
from wire import keys
from wire.headers import SECOND_NS, required, required_integer

GRACE_SECONDS = 4
# The timeout header is unsigned, so it may widen the window only as far as the SDK's default does.
MAX_TIMEOUT_SECONDS = 12
MAX_AHEAD_SECONDS = 2


def signed_text(nonce: int, sender: str, receiver: str, uuid: str, body_hash: str) -> str:
    return f"{nonce}.{sender}.{receiver}.{uuid}.{body_hash}"


def window_seconds(headers: dict[str, str]) -> float:
    try:
        timeout = float(headers.get("timeout", "0"))
    except ValueError:
        timeout = math.nan
    if math.isnan(timeout):
        raise Reject("timeout is not a number")
    return GRACE_SECONDS + min(timeout, MAX_TIMEOUT_SECONDS)


class Verifier:
    def __init__(self, own_hotkey: str) -> None:
        self.own_hotkey = own_hotkey
        self.last_nonces: dict[tuple[str, str], int] = {}

    def verify(self, headers: dict[str, str], now_ns: int) -> None:
        sender = required(headers, "bt_header_dendrite_hotkey")
        nonce = required_integer(headers, "bt_header_dendrite_nonce")
        uuid = headers.get("bt_header_dendrite_uuid", "None")
        body_hash = required(headers, "computed_body_hash")

        if now_ns - nonce >= window_seconds(headers) * SECOND_NS:
            raise Reject("the nonce is stale")
        if nonce - now_ns > MAX_AHEAD_SECONDS * SECOND_NS:
            raise Reject("the nonce is in the future")
        last_nonce = self.last_nonces.get((sender, uuid))
        if last_nonce is not None and nonce <= last_nonce:
            raise Reject("the nonce is not above the last one")

        signature = required(headers, "bt_header_dendrite_signature")
        if not signature.startswith("0x"):
            raise Reject("the signature lacks 0x")
        keys.verify(sender, signed_text(nonce, sender, self.own_hotkey, uuid, body_hash), signature[2:])
        # Only now, or a forged request could lock the real sender out.
        self.last_nonces[sender, uuid] = nonce
