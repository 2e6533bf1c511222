"""From score histories to weights."""

from collections.abc import Iterable

import numpy as np
from bittensor.utils.weight_utils import convert_weights_and_uids_for_emit

from oracles.common import MODEL, release
from vector import Answer, Level, Object, Operation, Refusal

FLOOR, CAP = 0.05, 0.15


def plain_sum(values: Iterable[float]) -> float:
    """Left to right; the built-in `sum` compensates from Python 3.12."""
    total = 0.0
    for value in values:
        total += value
    return total


def window_mean(miner: Object) -> float:
    scores = miner["scores"]
    window = [s * min(1, k / 20) if miner["immune"] else s for k, s in enumerate(scores)][-100:]
    return plain_sum(window) / len(window) if window else 0.0


def normalise(means: list[float]) -> list[float]:
    x = np.array(means)
    z = np.zeros_like(x) if x.max() - x.min() <= 1e-12 else (x - x.mean()) / x.std()
    shifted = (z - z.min()) + 1e-5
    return [float(share) for share in shifted / shifted.sum()]


def cap(shares: list[float]) -> tuple[list[float], int]:
    """The capped shares, and the number of passes that took."""
    shares, free, passes = shares.copy(), list(range(len(shares))), 0
    while over := [at for at in free if shares[at] > CAP]:
        excess = plain_sum(shares[at] - CAP for at in over)
        free = [at for at in free if at not in over]
        rest = plain_sum(shares[at] for at in free)
        for at in over:
            shares[at] = CAP
        for at in free:
            shares[at] += excess * (shares[at] / rest)
        passes += 1
    total = plain_sum(shares)
    return [share / total for share in shares], passes


def weights(request: Object) -> Answer:
    miners = sorted(request["miners"], key=lambda miner: miner["uid"])
    if not all(0 <= score <= 1 for miner in miners for score in miner["scores"]):
        raise Refusal("a score is outside 0 to 1")
    uids = [miner["uid"] for miner in miners]
    raw_means = list(map(window_mean, miners))
    means = [mean if mean > FLOOR else 0.0 for mean in raw_means]
    shares = means if not any(means) else [1.0] if len(means) == 1 else cap(normalise(means))[0]
    u16_uids, u16 = (
        convert_weights_and_uids_for_emit(np.array(uids), np.array(shares, np.float32)) if uids else ([], [])
    )

    plain = all(not m["immune"] and mean > FLOOR + 1e-9 for m, mean in zip(miners, raw_means, strict=True))
    share_level: Level = "should" if sum(mean > 0 for mean in means) >= 7 else "open"
    levels = dict.fromkeys(("weights", "u16_uids", "u16_weights"), share_level)
    levels["window_means"] = "must" if plain else "should"
    return Answer(
        {"uids": uids, "weights": shares, "window_means": means, "u16_uids": u16_uids, "u16_weights": u16},
        levels,
    )


WEIGHTS = Operation("cswon.weights", f"{MODEL}, {release('numpy', 'bittensor')}", weights)
