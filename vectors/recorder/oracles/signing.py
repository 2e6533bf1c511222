"""Public development keys and their signatures.

sr25519 signing is randomised, so signatures are kept in `signatures.json` and reused while they verify.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bittensor_wallet import Keypair

STORE = Path(__file__).resolve().parent.parent / "signatures.json"
CRYPTO_TYPES = {"ed25519": 0, "sr25519": 1}
used: dict[str, str] = {}


@cache
def stored() -> dict[str, str]:
    return dict(json.loads(STORE.read_text())) if STORE.exists() else {}


def render_store() -> str:
    return json.dumps(used, indent=0, sort_keys=True) + "\n"


@dataclass(frozen=True)
class Key:
    seed: str
    scheme: str = "sr25519"

    @property
    def pair(self) -> Keypair:
        return Keypair.create_from_seed(self.seed, crypto_type=CRYPTO_TYPES[self.scheme])

    @property
    def address(self) -> str:
        return str(self.pair.ss58_address)

    def sign(self, text: str) -> str:
        name = hashlib.sha256(f"{self.address} {text}".encode()).hexdigest()[:16]
        signature = used.get(name) or stored().get(name)
        if signature is None or not self.pair.verify(text.encode(), signature):
            signature = "0x" + self.pair.sign(text.encode()).hex()
        used[name] = signature
        return signature


ALICE = Key("e5be9a5092b81bca64be81d212e7f2f9eba183bb7a90954f7b76361f6edb5c0a")
BOB = Key("398f0c28f98885e046333d4a41c19cee4c37368a9832c6502f6cfd182e2aef89")
CHARLIE = Key("bc1ede780f784bb6991a585e4f6e61522c14e1cae6ad0895fb57b9a205a8f938")
EDWARDS = Key(ALICE.seed, "ed25519")
