"""Three ways to add."""

import math
from collections.abc import Iterable


def plain(values: Iterable[float], total: float = 0.0) -> float:
    for value in values:
        total += value
    return total


def compensated(values: Iterable[float]) -> float:
    """Neumaier's, which is `sum` from Python 3.12 on."""
    total = lost = 0.0
    for value in values:
        after = total + value
        lost += (total - after) + value if abs(total) >= abs(value) else (value - after) + total
        total = after
    return total + lost if math.isfinite(lost) else total


def pairwise(values: list[float]) -> float:
    if len(values) < 8:
        return plain(values)
    if len(values) > 128:
        half = len(values) // 16 * 8
        return pairwise(values[:half]) + pairwise(values[half:])
    whole = len(values) // 8 * 8
    a, b, c, d, e, f, g, h = (plain(values[lane:whole:8]) for lane in range(8))
    return plain(values[whole:], ((a + b) + (c + d)) + ((e + f) + (g + h)))
