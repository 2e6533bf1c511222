"""Clocks, seeds and spoilt signatures that both transports use."""

from oracles.signing import ALICE, BOB, CHARLIE

SECOND = 10**9
NOW = 1_767_225_600 * SECOND
SEEDS = {
    "Alice": ALICE.seed,
    "Bob": BOB.seed,
    "Charlie": CHARLIE.seed,
    "all zeros": "00" * 32,
    "all ones": "ff" * 32,
    "leading zeros": "00" * 31 + "01",
}
NONCES = {"0": 0, "2^53 + 1": 2**53 + 1, "an odd nanosecond": NOW + 1, "2^63 - 1": 2**63 - 1}
# The order of the group that both schemes work in.
GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


def spoilt(signature: str) -> dict[str, str]:
    """Forms of a signature that no verifier may accept."""
    data = bytes.fromhex(signature[2:])

    def flipped(index: int, mask: int = 1) -> str:
        return "0x" + (data[:index] + bytes([data[index] ^ mask]) + data[index + 1 :]).hex()

    unreduced = (int.from_bytes(data[32:], "little") + GROUP_ORDER).to_bytes(32, "little")
    return {
        **{f"a bit flipped in byte {index}": flipped(index) for index in (0, 31, 32, 63)},
        "its top bit flipped": flipped(63, 0x80),
        "an unreduced scalar": "0x" + (data[:32] + unreduced).hex(),
        "only zeros": "0x" + "00" * 64,
        "only the prefix": "0x",
        "nothing": "",
        "a byte too few": signature[:-2],
        "a byte too many": signature + "00",
        "a digit too many": signature + "0",
        "letters after it": signature + "zz",
        "a digit that is not hex": signature[:-1] + "g",
    }
