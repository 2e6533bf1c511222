"""Hotkeys and signatures, through Bittensor's wallet library."""

from bittensor_wallet import Keypair

from documents import Reject

CRYPTO_TYPES = {"ed25519": 0, "sr25519": 1}


def from_seed(seed: str) -> Keypair:
    return Keypair.create_from_seed(seed)


def address(key: Keypair) -> str:
    return str(key.ss58_address)


def sign(key: Keypair, text: str) -> str:
    return "0x" + bytes(key.sign(text.encode())).hex()


def verify(hotkey: str, text: str, signature_hex: str, scheme: str = "sr25519") -> None:
    """As in the SDK, a signature over the text wrapped in `<Bytes>` tags passes too."""
    try:
        signature = bytes.fromhex(signature_hex)
        if len(signature_hex) != 128 or len(signature) != 64:
            raise ValueError("a signature is 128 hex digits")
        valid = Keypair(ss58_address=hotkey, crypto_type=CRYPTO_TYPES[scheme]).verify(
            text.encode(), signature
        )
    except ValueError as error:
        raise Reject(f"malformed hotkey or signature: {error}") from None
    if not valid:
        raise Reject("the signature does not match")
