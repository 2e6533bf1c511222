"""Weights: windows, warm-up, the floor, ties, the cap and the u16 form."""

import random
from collections.abc import Iterator, Sequence
from itertools import count, islice
from math import nextafter

import numpy as np

from oracles.cswon_weights import CAP, WEIGHTS, cap, normalise
from vector import MUST_ACCEPT, SHOULD_REFUSE, Object, RecordingError, Stance

# Enough miners, evenly spread, for the cap to be within reach.
FIELD = [0.25, 0.375, 0.5, 0.5625, 0.625, 0.75, 0.875]


def miner(uid: int, scores: Sequence[float], immune: bool = False) -> Object:
    return {"uid": uid, "immune": immune, "scores": list(scores)}


def one_score_each(means: Sequence[float]) -> list[Object]:
    return [miner(uid, [mean]) for uid, mean in enumerate(means)]


def case(path: str, miners: list[Object], stance: Stance = MUST_ACCEPT) -> Object:
    group, _, phrase = path.partition("/")
    return WEIGHTS.record(
        f"cswon/weights/{path}", f"{group.capitalize()}: {phrase}.", {"miners": miners}, stance
    )


def among_others(
    path: str, scores: Sequence[float], immune: bool = False, stance: Stance = MUST_ACCEPT
) -> Object:
    return case(path, [*one_score_each(FIELD), miner(len(FIELD), scores, immune)], stance)


def windows() -> Iterator[Object]:
    for length in (1, 2, 19, 20, 21, 50, 99, 100, 101, 102, 200, 257):
        yield among_others(f"window/{length} scores, the oldest high", [1.0] + [0.25] * (length - 1))
        yield among_others(f"window/{length} rising scores", [(128 + n) / 512 for n in range(length)])
    yield among_others("window/the newest of 101 is high", [0.25] * 100 + [1.0])
    yield among_others("window/only the 100th newest is high", [0.25] * 20 + [1.0] + [0.25] * 99)
    yield among_others("window/zeros count", [0.0, 0.0, 0.0, 1.0])
    yield among_others("window/scores under the floor count", [0.03125, 0.75])
    yield among_others("window/integer scores", [1, 0, 1])
    yield among_others("window/no scores", [])
    yield among_others("window/ten tenths", [0.1] * 10)
    draw = random.Random(3)
    for length in (8, 9, 100):
        yield among_others(f"window/{length} full-precision scores", [draw.random() for _ in range(length)])
    yield case(
        "window/unequal lengths", [miner(uid, [mean] * (1 + 3 * uid)) for uid, mean in enumerate(FIELD)]
    )
    yield case(
        "window/over 100 scores between them", [miner(uid, [mean] * 30) for uid, mean in enumerate(FIELD)]
    )
    for length in (0, 1, 2, 3, 4, 19, 20, 21, 22, 100, 101, 119, 120, 121):
        yield among_others(f"warm-up/{length} perfect scores", [1.0] * length, immune=True)
    yield among_others("warm-up/falling scores", [1 - n / 32 for n in range(24)], immune=True)
    yield among_others("warm-up/full-precision scores", [draw.random() for _ in range(20)], immune=True)
    yield case(
        "warm-up/every miner is immune", [miner(uid, [mean] * 12, True) for uid, mean in enumerate(FIELD)]
    )
    for phrase, mean in {
        "exactly 0.05": 0.05,
        "an ulp over": nextafter(0.05, 1),
        "an ulp under": nextafter(0.05, 0),
        "a millionth over": 0.050001,
        "a millionth under": 0.049999,
        "a little over": 0.0625,
        "zero": 0.0,
    }.items():
        yield among_others(f"floor/{phrase}", [mean])
        yield case(f"floor/{phrase}, alone", one_score_each([mean]))
    yield among_others("floor/exactly 0.05 from two scores", [0.1, 0.0])
    yield case("floor/every miner is under it", one_score_each([0.01 * n for n in range(5)] * 2))
    yield case("floor/every window is empty", [miner(uid, []) for uid in range(8)])
    yield case("floor/a lone empty window", [miner(3, [])])
    yield case("floor/no miners", [])
    for above in (1, 2, 6, 7):
        yield case(f"floor/{above} of 12 are above it", one_score_each([0.0] * (12 - above) + FIELD[:above]))
    for phrase, scores in {
        "a score of 1.5": [1.5],
        "a score an ulp over 1": [nextafter(1, 2)],
        "a score an ulp under 0": [0.5, -5e-324],
        "bad scores with a fair mean": [2.0, -1.0],
        "a bad score outside the window": [2.0] + [0.5] * 100,
    }.items():
        yield among_others(f"range/{phrase}", scores, stance=SHOULD_REFUSE)
    yield among_others("range/a bad score that warm-up would erase", [2.0], True, SHOULD_REFUSE)


def shapes() -> Iterator[Object]:
    draw = random.Random(4)
    for size in (*range(1, 18), 23, 24, 25, 32, 64, 127, 128, 129, 137, 144, 255, 256):
        yield case(f"size/{size} miners", one_score_each([0.1 + 0.9 * draw.random() for _ in range(size)]))
    for size in (2, 3, 6, 7, 8, 10, 20):
        yield case(f"tie/{size} equal means", one_score_each([0.1] * size))
        yield case(f"cap/one leader among {size}", one_score_each([0.25] * (size - 1) + [1.0]))
        if size > 2:
            yield case(f"cap/one straggler among {size}", one_score_each([0.25] + [0.75] * (size - 1)))
    yield case("cap/one leader among 256", one_score_each([1.0] + [0.25] * 255))
    yield case("tie/perfect means", one_score_each([1.0] * 8))
    yield case("tie/pairs of equal means", one_score_each(FIELD[:5] * 2))
    yield case("tie/equal but for rounding", [miner(uid, [0.1] * (1 + uid)) for uid in range(10)])
    for gap in (2**-53, 2**-40, 1e-12, 2**-39, 1e-11, 1e-9, 1e-6):
        yield case(f"tie/one mean is {gap:.2g} ahead", one_score_each([0.5] * 9 + [0.5 + gap]))
    yield case("tie/a gap of exactly 1e-12 over the floor", one_score_each([0.0625] * 9 + [0.0625 + 1e-12]))
    for leaders in range(2, 8):
        yield case(
            f"cap/{leaders} leaders among 12", one_score_each([0.875] * leaders + [0.125] * (12 - leaders))
        )
    for passes in range(7):
        for size in (7, 8, 12, 30):
            if means := needing(passes, size):
                yield case(f"cap/{passes} passes among {size}", one_score_each(means))
    for phrase, uids in {
        "descending": range(7, 0, -1),
        "shuffled": (5, 0, 6, 2, 1, 4, 3),
        "ascending only as numbers": (2, 9, 10, 11, 20, 100, 101),
        "ascending only as text": (10, 100, 101, 11, 2, 20, 9),
        "around byte limits": (255, 128, 127, 256, 0, 65535, 32768),
    }.items():
        yield case(f"uids/{phrase}", [miner(uid, [mean]) for uid, mean in zip(uids, FIELD, strict=True)])


def needing(passes: int, size: int) -> list[float] | None:
    """Means that fall off geometrically, at the first rate for which the cap takes this many passes."""
    for percent in range(99, 0, -1):
        means = [0.125 + 0.75 * (percent / 100) ** rank for rank in range(size)]
        if cap(normalise(means))[1] == passes:
            return means
    return None


def cap_edges() -> Iterator[Object]:
    others = [0.25, *[0.3125] * 12]
    for phrase, offset in {"1e-5 over": 1e-5, "1e-8 over": 1e-8, "1e-8 under": -1e-8}.items():
        for when, leaders in {"from the start": [], "after the first pass": [1.0]}.items():
            low, high = 0.3125, 0.75
            for _ in range(60):
                means = [(low + high) / 2, *leaders, *others]
                shares = normalise(means)
                share = shares[0] * (1 - CAP) / (1 - shares[1]) if leaders else shares[0]
                low, high = (means[0], high) if share < CAP + offset else (low, means[0])
            yield case(f"cap/a weight {phrase} it {when}", one_score_each(means))


def aiming_at(u16: float) -> tuple[list[float], float, float]:
    """Means that put one miner's unrounded u16 weight at the target: that weight in binary64 and binary32."""
    low, high = 0.25, 1.0
    for _ in range(60):
        means = [(low + high) / 2, 1.0, 0.25, *[0.3125] * 12]
        shares = cap(normalise(means))[0]
        double = shares[0] / max(shares) * 65535
        low, high = (means[0], high) if double < u16 else (low, means[0])
    return means, double, float(np.float32(shares[0])) / float(np.float32(max(shares))) * 65535


def u16_edges() -> Iterator[Object]:
    for tenths in (1, 3, 5, 7, 9):
        target = 65535 * tenths / 10
        # The largest weight is the cap, which binary32 rounds up; the tie lies that much higher.
        means, _, single = aiming_at(target * float(np.float32(CAP)) / CAP)
        if single != target:
            raise RecordingError(f"no means give a u16 weight of exactly {target}")
        yield case(f"u16/a weight of exactly {target}", one_score_each(means))
    # From here a share is just above 1/8, where binary32 rounds coarsely enough to cross either way.
    for phrase, offset in {"over": 0.5001, "under": 0.4999}.items():
        tries = (aiming_at(whole + offset) for whole in count(54700))
        for means, double, _ in islice((t for t in tries if round(t[1]) != round(t[2])), 2):
            yield case(f"u16/just {phrase} {int(double)}.5 until rounded to binary32", one_score_each(means))
    # The last miner's weight is about a quarter of a u16 step, and each 1e-6 above it adds an eighth.
    for gap in (1e-6, 3e-6, 1.2e-5):
        yield case(f"u16/a mean {gap:g} above the last", one_score_each([0.25 + gap, 0.25, *[0.75] * 7]))


def weights() -> Iterator[Object]:
    yield from windows()
    yield from shapes()
    yield from cap_edges()
    yield from u16_edges()
