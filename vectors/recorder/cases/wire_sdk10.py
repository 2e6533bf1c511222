"""SDK 10's signed headers: the signed text, the signature, and nonces."""

import hashlib
from collections.abc import Iterator, Sequence

from oracles.sdk10 import SIGN, VERIFY, VERIFY_SAFELY
from oracles.signing import ALICE, BOB, CHARLIE, Key
from vector import (
    MUST_ACCEPT,
    MUST_REFUSE,
    OPEN_ACCEPT,
    OPEN_REFUSE,
    SHOULD_REFUSE,
    Object,
    Operation,
    Stance,
)

from .wire_keys import NONCES, NOW, SECOND, SEEDS, spoilt

EMPTY_HASH = hashlib.sha3_256().hexdigest()
OTHER_HASH = hashlib.sha3_256(b"other").hexdigest()
UUID = "00000000-0000-1000-8000-00000000c0de"
TEXT = "{nonce}.{sender}.{receiver}.{uuid}.{hash}"
NONCE, HOTKEY, SIGNATURE, VERSION, UUID_HEADER = (
    f"bt_header_dendrite_{name}" for name in ("nonce", "hotkey", "signature", "version", "uuid")
)


def signed(
    nonce: int = NOW,
    *,
    sender: Key = ALICE,
    receiver: Key = BOB,
    uuid: str = UUID,
    body_hash: str = EMPTY_HASH,
    text: str = TEXT,
) -> Object:
    message = text.format(
        nonce=nonce, sender=sender.address, receiver=receiver.address, uuid=uuid, hash=body_hash
    )
    return {
        "timeout": "12.0",
        VERSION: "10005000",
        NONCE: str(nonce),
        UUID_HEADER: uuid,
        HOTKEY: sender.address,
        SIGNATURE: sender.sign(message),
        "computed_body_hash": body_hash,
    }


def without(headers: Object, name: str) -> Object:
    return {key: value for key, value in headers.items() if key != name}


def case(
    path: str,
    headers: Object,
    stance: Stance,
    earlier: Sequence[Object] = (),
    me: Key = BOB,
    verify: Operation = VERIFY,
) -> Object:
    group, _, phrase = path.partition("/")
    request = {"self_hotkey": me.address, "now_ns": str(NOW), "headers": headers, "earlier": list(earlier)}
    return verify.record(f"wire/sdk10/{path}", f"{group.capitalize()}: {phrase}.", request, stance)


def signatures() -> Iterator[Object]:
    plain = signed()
    for phrase, headers in {
        "a plain request": plain,
        "another sender": signed(sender=CHARLIE),
        "a request to oneself": signed(sender=BOB),
        "another body hash": signed(body_hash=OTHER_HASH),
        "a nonce that a double cannot hold": signed(NOW - 1),
        "a uuid of free text": signed(uuid="Not.A:uuid"),
        "a uuid in capitals": signed(uuid=UUID.upper()),
        "a text over 256 bytes": signed(uuid="u" * 200),
        "no uuid, signed as None": without(signed(uuid="None"), UUID_HEADER),
        "capital hex": plain | {SIGNATURE: "0x" + plain[SIGNATURE][2:].upper()},
        "a target header naming another": plain | {"bt_header_axon_hotkey": CHARLIE.address},
        "no version header": without(plain, VERSION),
        "no timeout header": without(plain, "timeout"),
    }.items():
        yield case(f"signature/{phrase}", headers, MUST_ACCEPT)
    yield case("signature/another receiver", signed(receiver=CHARLIE), MUST_ACCEPT, me=CHARLIE)
    for phrase, headers in {
        **{f"with {name}": plain | {SIGNATURE: text} for name, text in spoilt(plain[SIGNATURE]).items()},
        **{f"no {name} header": without(plain, name) for name in (SIGNATURE, HOTKEY, NONCE, UUID_HEADER)},
        "without 0x": plain | {SIGNATURE: plain[SIGNATURE][2:]},
        "absent, with no version header": without(without(plain, SIGNATURE), VERSION),
        "wrong, under an old version": signed(receiver=CHARLIE) | {VERSION: "1"},
        "the nonce lowered by 1": plain | {NONCE: str(NOW - 1)},
        "the uuid changed": plain | {UUID_HEADER: UUID.upper()},
        "the body hash changed": plain | {"computed_body_hash": OTHER_HASH},
        "the body hash in capitals": plain | {"computed_body_hash": EMPTY_HASH.upper()},
        "another sender claimed": plain | {HOTKEY: CHARLIE.address},
        "made by another key": plain
        | {SIGNATURE: CHARLIE.sign(f"{NOW}.{ALICE.address}.{BOB.address}.{UUID}.{EMPTY_HASH}")},
        "made for another receiver": signed(receiver=CHARLIE),
        "made for the receiver in the target header": signed(receiver=CHARLIE)
        | {"bt_header_axon_hotkey": CHARLIE.address},
        "over a text without the hash": signed(text="{nonce}.{sender}.{receiver}.{uuid}"),
        "over a text with the keys swapped": signed(text="{nonce}.{receiver}.{sender}.{uuid}.{hash}"),
        "an empty hotkey": plain | {HOTKEY: ""},
        "a short hotkey": plain | {HOTKEY: "5"},
        "a hotkey outside base58": plain | {HOTKEY: "0" * 48},
        "a hotkey with a bad checksum, so signed": signed(
            text=TEXT.replace("{sender}", ALICE.address[:-1] + "Z")
        )
        | {HOTKEY: ALICE.address[:-1] + "Z"},
        "a nonce with letters after it": plain | {NONCE: f"{NOW}x"},
        "an empty nonce": plain | {NONCE: ""},
    }.items():
        yield case(f"signature/{phrase}", headers, MUST_REFUSE)
    yield case("signature/wrapped in Bytes tags", signed(text=f"<Bytes>{TEXT}</Bytes>"), OPEN_ACCEPT)
    yield case("signature/a nonce with a leading zero", plain | {NONCE: f"0{NOW}"}, OPEN_ACCEPT)
    yield case("signature/a timeout that is no number", plain | {"timeout": "soon"}, OPEN_REFUSE)


def nonces() -> Iterator[Object]:
    for timeout, window in [("12.0", 16.0), ("0.5", 4.5), ("9", 13.0), (None, 4.0)]:
        edge = NOW - int(window * SECOND)
        for phrase, nonce, stance in [
            ("a second inside", edge + SECOND, MUST_ACCEPT),
            ("a microsecond inside", edge + 1000, MUST_ACCEPT),
            ("a nanosecond inside", edge + 1, MUST_ACCEPT),
            ("exactly at the end of", edge, MUST_REFUSE),
            ("a microsecond outside", edge - 1000, MUST_REFUSE),
            ("a second outside", edge - SECOND, MUST_REFUSE),
        ]:
            headers = signed(nonce) | {"timeout": timeout} if timeout else without(signed(nonce), "timeout")
            yield case(f"age/{phrase} a window of {window:g} s", headers, stance)
    for phrase, nonce in {
        "zero": 0,
        "negative": -1,
        "in seconds": NOW // SECOND,
        "in milliseconds": NOW // 10**6,
    }.items():
        yield case(f"age/a nonce that is {phrase}", signed(nonce), MUST_REFUSE)
    stale = signed(NOW - 3600 * SECOND)
    yield case("age/stale under version 7002000", stale | {VERSION: "7002000"}, MUST_REFUSE)
    for phrase, headers in {
        "stale under version 7001999": stale | {VERSION: "7001999"},
        "stale with no version": without(stale, VERSION),
        "stale under a huge timeout": stale | {"timeout": "1e9"},
        "an hour ahead": signed(NOW + 3600 * SECOND),
        "a nonce of 2^64": signed(2**64),
    }.items():
        yield case(f"age/{phrase}", headers, SHOULD_REFUSE, verify=VERIFY_SAFELY)
    yield case("age/a minute ahead", signed(NOW + 60 * SECOND), OPEN_ACCEPT)

    first, second = signed(NOW - 2), signed(NOW - 1)
    forged = second | {SIGNATURE: first[SIGNATURE]}
    other_pair = signed(NOW - 2, uuid="other")
    for phrase, earlier, headers, stance in [
        ("the same request", [first], first, MUST_REFUSE),
        ("the same nonce over another body", [first], signed(NOW - 2, body_hash=OTHER_HASH), MUST_REFUSE),
        ("an older request", [first, second], first, MUST_REFUSE),
        ("the latest request", [first, second], second, MUST_REFUSE),
        ("after another uuid", [first, other_pair], first, MUST_REFUSE),
        ("after another sender", [first, signed(sender=CHARLIE)], first, MUST_REFUSE),
        ("after a refused lower nonce", [second, first], second, MUST_REFUSE),
        ("after a forgery", [first, forged], first, MUST_REFUSE),
        ("with the version dropped", [first], without(first, VERSION), MUST_REFUSE),
        (
            "with the signature in capitals",
            [first],
            first | {SIGNATURE: "0x" + first[SIGNATURE][2:].upper()},
            MUST_REFUSE,
        ),
        ("with the nonce led by a zero", [first], first | {NONCE: f"0{NOW - 2}"}, MUST_REFUSE),
        ("a stale request tried again", [stale], stale, MUST_REFUSE),
        ("a nonce higher by 1", [first], second, MUST_ACCEPT),
        ("the same nonce under another uuid", [first], other_pair, MUST_ACCEPT),
        ("a lower nonce under another uuid", [second], other_pair, MUST_ACCEPT),
        ("the same nonce from another sender", [first], signed(NOW - 2, sender=CHARLIE), MUST_ACCEPT),
        ("a forgery stores no nonce", [forged], second, MUST_ACCEPT),
        ("a forgery blocks no lower nonce", [forged], first, MUST_ACCEPT),
        ("a lower nonce never used", [second], first, OPEN_REFUSE),
    ]:
        yield case(f"replay/{phrase}", headers, stance, earlier)
    old, known = signed(NOW - 3000 * SECOND), [without(stale, VERSION)]
    yield case("replay/a known pair's stale nonce", old, SHOULD_REFUSE, known, verify=VERIFY_SAFELY)


def sdk10() -> Iterator[Object]:
    plain = {
        "seed": ALICE.seed,
        "receiver": BOB.address,
        "nonce": str(NOW),
        "uuid": UUID,
        "body_hash": EMPTY_HASH,
    }
    for phrase, change in {
        **{f"the seed of {name}": {"seed": seed} for name, seed in SEEDS.items()},
        **{f"a nonce of {name}": {"nonce": str(nonce)} for name, nonce in NONCES.items()},
        "another receiver": {"receiver": CHARLIE.address},
        "another body hash": {"body_hash": OTHER_HASH},
        "a uuid of free text": {"uuid": "Not.A:uuid"},
        "a text over 256 bytes": {"uuid": "u" * 200},
    }.items():
        yield SIGN.record(f"wire/sdk10/sign/{phrase}", f"Signing with {phrase}.", plain | change)
    yield from signatures()
    yield from nonces()
