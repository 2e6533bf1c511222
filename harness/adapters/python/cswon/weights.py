"""From each miner's recent scores to the weights set on chain."""

import math
import struct
from collections import deque

from cswon.sums import pairwise_sum, plain_sum
from documents import Reject

WINDOW_SIZE = 100
WARM_UP_TASKS = 20
MEAN_FLOOR = 0.05
WEIGHT_CAP = 0.15
TIE = 1e-12


class Window:
    """One miner's latest scores."""

    def __init__(self) -> None:
        self.scores: deque[float] = deque(maxlen=WINDOW_SIZE)
        self.tasks_seen = 0

    def add(self, score: float, immune: bool) -> None:
        if not 0 <= score <= 1:
            raise Reject(f"score {score} is outside 0 to 1")
        if immune:
            score *= min(1.0, self.tasks_seen / WARM_UP_TASKS)
        self.scores.append(score)
        self.tasks_seen += 1

    def mean(self) -> float:
        if not self.scores:
            return 0.0
        mean = plain_sum(self.scores) / len(self.scores)
        return mean if mean > MEAN_FLOOR else 0.0


def z_scores(means: list[float]) -> list[float]:
    if max(means) - min(means) <= TIE:
        return [0.0] * len(means)
    centre = pairwise_sum(means) / len(means)
    offsets = [mean - centre for mean in means]
    deviation = math.sqrt(pairwise_sum([offset * offset for offset in offsets]) / len(means))
    return [offset / deviation for offset in offsets]


def normalise(means: list[float]) -> list[float]:
    scores = z_scores(means)
    lowest = min(scores)
    shifted = [(score - lowest) + 1e-5 for score in scores]
    total = pairwise_sum(shifted)
    return [value / total for value in shifted]


def cap(uncapped: list[float]) -> list[float]:
    """Sharing out the excess can lift another miner over the cap, so it repeats."""
    weights = list(uncapped)
    free = list(range(len(weights)))
    while over := [index for index in free if weights[index] > WEIGHT_CAP]:
        excess = plain_sum(weights[index] - WEIGHT_CAP for index in over)
        for index in over:
            weights[index] = WEIGHT_CAP
        free = [index for index in free if index not in over]
        rest = plain_sum(weights[index] for index in free)
        for index in free:
            weights[index] += excess * (weights[index] / rest)
    total = plain_sum(weights)
    return [weight / total for weight in weights]


def from_means(means: list[float]) -> list[float]:
    """`means` are in ascending order of UID."""
    if not any(means):
        return [0.0] * len(means)
    if len(means) == 1:
        return [1.0]
    return cap(normalise(means))


def to_u16(uids: list[int], weights: list[float]) -> tuple[list[int], list[int]]:
    if not any(weights):
        return [], []
    narrowed = [struct.unpack("f", struct.pack("f", weight))[0] for weight in weights]
    largest = max(narrowed)
    scaled = [round(weight / largest * 65535) for weight in narrowed]
    kept = [index for index, value in enumerate(scaled) if value != 0]
    return [uids[index] for index in kept], [scaled[index] for index in kept]
