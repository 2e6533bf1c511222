"""Subnet routing as the chain holds it: a uint256 whose bit i stands for netuid i."""

import re

from documents import Reject


def encode(netuids: list[int]) -> str:
    bits = 0
    for netuid in netuids:
        if not 0 <= netuid <= 255:
            raise Reject(f"netuid {netuid} is outside 0 to 255")
        bits |= 1 << netuid
    return f"0x{bits:064x}"


def decode(bitmap: str) -> list[int]:
    if not re.fullmatch(r"0x[0-9a-f]{64}", bitmap):
        raise Reject("a bitmap is 0x and 64 lower-case hex digits")
    bits = int(bitmap, 16)
    return [netuid for netuid in range(256) if bits >> netuid & 1]
