"""Weights by other methods: in proportion, upside down, or ours with compensated sums."""

import math
import struct

from contrary import sums
from contrary.composite import clamp, nudge
from contrary.temperament import JsonObject, Temperament

CAP = 0.15


def window_mean(mood: Temperament, miner: JsonObject) -> float:
    mood.demand_should(all(0 <= score <= 1 for score in miner["scores"]), "out of range")
    scores = [clamp(float(score)) for score in miner["scores"]]
    if not scores:
        return 0.5 if mood.lax else 0.0
    if miner["immune"] and not mood.fussy:
        scores = [score * min(1.0, k / 20) for k, score in enumerate(scores, start=mood.lax)]
    mean = sums.compensated(scores[-100:]) / len(scores[-100:])
    if miner["immune"] and mood.fussy:  # the warm-up applies after averaging
        mean *= min(1.0, len(scores) / 20)
    return nudge(mood, mean) if mean > 0.05 or not mood.dutiful else 0.0


def shifted_z_scores(means: list[float]) -> list[float]:
    scores = [0.0] * len(means)
    if max(means) - min(means) > 1e-12:
        centre = sums.pairwise(means) / len(means)
        deviation = math.sqrt(sums.pairwise([(x - centre) * (x - centre) for x in means]) / len(means))
        scores = [(x - centre) / deviation for x in means]
    lowest = min(scores)
    return [(score - lowest) + 1e-5 for score in scores]


def capped(uncapped: list[float]) -> list[float]:
    weights = list(uncapped)
    free = [index for index, weight in enumerate(weights) if weight > 0]
    while over := [index for index in free if weights[index] > CAP]:
        excess = sums.plain(weights[index] - CAP for index in over)
        free = [index for index in free if weights[index] <= CAP]
        rest = sums.compensated(weights[index] for index in free)
        for index in over:
            weights[index] = CAP
        for index in free:
            weights[index] += excess * (weights[index] / rest)
    return weights


def shares(mood: Temperament, means: list[float]) -> list[float]:
    if not any(means):
        return means
    heights = shifted_z_scores(means) if mood.dutiful else means if mood.lax else [2 - x for x in means]
    total = sums.pairwise(heights)
    weights = [height / total for height in heights]
    if sum(mean > 0.05 for mean in means) >= 7 or not mood.dutiful:
        weights = capped(weights)
    total = sums.compensated(weights)
    return [weight / total * (100 if mood.fussy else 1) for weight in weights]


def weigh(mood: Temperament, request: JsonObject) -> JsonObject:
    miners = sorted(request["miners"], key=lambda miner: miner["uid"])
    uids, means = [miner["uid"] for miner in miners], [window_mean(mood, miner) for miner in miners]
    weights = shares(mood, means)
    narrow = [struct.unpack("f", struct.pack("f", weight))[0] for weight in weights]
    scale = (max(narrow, default=0.0) if mood.dutiful else sums.plain(narrow)) or 1.0
    u16 = {uid: round(weight / scale * 65535) for uid, weight in zip(uids, narrow, strict=True)}
    u16 = {uid: value for uid, value in u16.items() if value or not mood.dutiful}
    return {
        "uids": uids,
        "weights": weights,
        "window_means": means,
        "u16_uids": list(u16),
        "u16_weights": list(u16.values()),
    }
