"""Runs under SDK 11, which cannot share an environment with SDK 10: one JSON request and answer a line."""

import base64
import json
import sys
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from typing import Any

http_auth = import_module("bittensor.http_auth")
sp_core = import_module("bittensor.sp_core")


def verify(request: dict[str, Any]) -> dict[str, Any]:
    store = http_auth.InMemoryNonceStore()

    def check(message: dict[str, Any]) -> None:
        http_auth.verify(
            message["headers"],
            base64.b64decode(message["bytes"]),
            method=message["method"],
            path=message["path"],
            self_hotkey_ss58=request["self_hotkey"],
            require_receiver=request["require_receiver"],
            nonce_store=store,
            now_ns=int(request["now_ns"]),
        )

    for earlier in request["earlier"]:
        with suppress(http_auth.AuthError):
            check(earlier)
    try:
        check(request)
    except http_auth.AuthError as error:
        return {"reject": type(error).__name__}
    return {"ok": {}}


def address(request: dict[str, Any]) -> dict[str, Any]:
    keypair = sp_core.Keypair.create_from_seed(bytes.fromhex(request["seed"]), sp_core.CRYPTO_SR25519)
    return {"ok": {"hotkey": keypair.ss58_address}}


if __name__ == "__main__":
    print(f"bittensor {version('bittensor')}", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(address(request) if "seed" in request else verify(request)), flush=True)
