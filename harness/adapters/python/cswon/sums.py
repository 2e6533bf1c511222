"""Sums in a fixed order. The built-in `sum` compensates from Python 3.12 on, which changes the last bits."""

from collections.abc import Iterable


def plain_sum(values: Iterable[float], start: float = 0.0) -> float:
    total = start
    for value in values:
        total += value
    return total


def pairwise_sum(values: list[float]) -> float:
    """The order in which NumPy adds."""
    count = len(values)
    if count < 8:
        return plain_sum(values)
    if count > 128:
        half = count // 2 // 8 * 8
        return pairwise_sum(values[:half]) + pairwise_sum(values[half:])
    whole = count // 8 * 8
    lanes = [plain_sum(values[lane:whole:8]) for lane in range(8)]
    while len(lanes) > 1:
        lanes = [left + right for left, right in zip(lanes[::2], lanes[1::2], strict=True)]
    return plain_sum(values[whole:], start=lanes[0])
