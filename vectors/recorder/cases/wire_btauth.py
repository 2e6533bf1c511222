"""SDK 11's btauth/1: the signed lines, the headers, freshness and replay."""

import hashlib
from collections.abc import Iterator, Sequence

from documents import encode
from oracles import sdk11
from oracles.signing import ALICE, BOB, CHARLIE, EDWARDS, Key
from vector import MUST_ACCEPT, MUST_REFUSE, OPEN_ACCEPT, Object, Operation, Stance

from .wire_keys import NONCES, NOW, SECOND, SEEDS, spoilt

BODY = b'{"text": "Open?"}'
PATH = "/PelionSynapse"
LINES = "btauth/1\n{scheme}\n{method}\n{path}\n{hash}\n{nonce}\n{sender}\n{receiver}"
TARGETS = {
    "a query": PATH + "?b=2&a=1",
    "an empty query": PATH + "?",
    "percent escapes": "/a%2fb%20c?q=%41+",
    "dot segments and a final slash": "//a/../b/",
    "the root path": "/",
}
BODIES = {"an empty body": b"", "a body that is not UTF-8": b"\xff\x00\x80", "a padded body": b" {}\r\n"}


def signed(
    nonce: int = NOW,
    *,
    sender: Key = ALICE,
    receiver: Key | None = BOB,
    method: str = "POST",
    path: str = PATH,
    body: bytes = BODY,
    lines: str = LINES,
) -> Object:
    text = lines.format(
        scheme=sender.scheme,
        method=method.upper(),
        path=path,
        hash=hashlib.sha256(body).hexdigest(),
        nonce=nonce,
        sender=sender.address,
        receiver=receiver.address if receiver else "-",
    )
    return edit(
        {"method": method, "path": path, "bytes": encode(body), "headers": {}},
        Version="1",
        Hotkey=sender.address,
        Nonce=str(nonce),
        Signature=sender.sign(text),
        Receiver=receiver.address if receiver else None,
        Crypto=None if sender.scheme == "sr25519" else sender.scheme,
    )


def edit(message: Object, **changes: str | None) -> Object:
    """Set headers by their short names; None removes one."""
    headers = message["headers"] | {f"X-Bittensor-{name}": value for name, value in changes.items()}
    return message | {"headers": {name: value for name, value in headers.items() if value is not None}}


def signature(message: Object) -> str:
    return str(message["headers"]["X-Bittensor-Signature"])


def verifying(verify: Operation) -> Iterator[Object]:
    def case(
        path: str, message: Object, stance: Stance, earlier: Sequence[Object] = (), bound: bool = True
    ) -> Object:
        group, _, phrase = path.partition("/")
        verifier = {"self_hotkey": BOB.address, "now_ns": str(NOW), "require_receiver": bound}
        request = verifier | message | {"earlier": list(earlier)}
        return verify.record(f"wire/btauth/{path}", f"{group.capitalize()}: {phrase}.", request, stance)

    plain, edwards, unbound = signed(), signed(sender=EDWARDS), signed(receiver=None)
    for phrase, message in {
        "a plain request": plain,
        "another sender": signed(sender=CHARLIE),
        "an ed25519 sender": edwards,
        "sr25519 named": edit(plain, Crypto="sr25519"),
        "sr25519 named as 1": edit(plain, Crypto="1"),
        "ed25519 named as 0": edit(edwards, Crypto="0"),
        "a method in small letters": signed(method="post"),
        "another method": signed(method="DELETE"),
        "a signature without 0x": edit(plain, Signature=signature(plain)[2:]),
        "a signature in capital hex": edit(plain, Signature="0x" + signature(plain)[2:].upper()),
        "header names in capitals": plain | {"headers": {k.upper(): v for k, v in plain["headers"].items()}},
        "header names in small letters": edwards
        | {"headers": {k.lower(): v for k, v in edwards["headers"].items()}},
        "an unknown header": edit(plain, Extra="1"),
        **{phrase: signed(path=path) for phrase, path in TARGETS.items()},
        **{phrase: signed(body=body) for phrase, body in BODIES.items()},
    }.items():
        yield case(f"valid/{phrase}", message, MUST_ACCEPT)
    for scheme, message in {"sr25519": plain, "ed25519": edwards}.items():
        for phrase, text in spoilt(signature(message)).items():
            yield case(f"signature/{scheme} with {phrase}", edit(message, Signature=text), MUST_REFUSE)
        yield case(
            f"altered/the {scheme} body", message | {"bytes": encode(BODY.replace(b" ", b""))}, MUST_REFUSE
        )
    bad_checksum = ALICE.address[:-1] + "Z"
    for path, message in {
        "altered/the body is dropped": plain | {"bytes": ""},
        "altered/a line feed ends the body": plain | {"bytes": encode(BODY + b"\n")},
        "altered/the method": plain | {"method": "PUT"},
        "altered/the path's case": plain | {"path": PATH.lower()},
        "altered/a query is added": plain | {"path": PATH + "?a=1"},
        "altered/a slash is added": plain | {"path": PATH + "/"},
        "altered/the nonce by 1": edit(plain, Nonce=str(NOW + 1)),
        "altered/the sender": edit(plain, Hotkey=CHARLIE.address),
        "altered/the receiver": edit(signed(receiver=CHARLIE), Receiver=BOB.address),
        "altered/a receiver is added": edit(unbound, Receiver=BOB.address),
        "signature/over lines with a final line feed": signed(lines=LINES + "\n"),
        "signature/over another protocol": signed(lines=LINES.replace("btauth/1", "btauth/2")),
        "scheme/sr25519 passed off as ed25519": edit(
            signed(lines=LINES.replace("{scheme}", "ed25519")), Crypto="ed25519"
        ),
        "scheme/ed25519 passed off as sr25519": edit(
            signed(sender=EDWARDS, lines=LINES.replace("{scheme}", "sr25519")), Crypto=None
        ),
        "scheme/ed25519 not named": edit(edwards, Crypto=None),
        "scheme/unknown": edit(plain, Crypto="ecdsa"),
        "scheme/named as 2": edit(plain, Crypto="2"),
        **{
            f"header/no {name}": edit(plain, **{name: None})
            for name in ("Version", "Hotkey", "Nonce", "Signature", "Receiver")
        },
        **{
            f"header/an empty {name}": edit(plain, **{name: ""})
            for name in ("Version", "Hotkey", "Nonce", "Receiver")
        },
        **{f"header/version {text}": edit(plain, Version=text) for text in ("0", "2", "10", "01", "1.0")},
        "header/a nonce with letters after it": edit(plain, Nonce=f"{NOW}x"),
        "header/a nonce with a fraction": edit(plain, Nonce=f"{NOW}.0"),
        "header/a short hotkey": edit(plain, Hotkey="5"),
        "header/a hotkey with a bad checksum, so signed": edit(
            signed(lines=LINES.replace("{sender}", bad_checksum)), Hotkey=bad_checksum
        ),
        "receiver/another": signed(receiver=CHARLIE),
        "receiver/none": unbound,
        "receiver/a dash": edit(unbound, Receiver="-"),
    }.items():
        yield case(path, message, MUST_REFUSE)
    for phrase, message, stance in [
        ("none", unbound, MUST_ACCEPT),
        ("this one", plain, MUST_ACCEPT),
        ("another", signed(receiver=CHARLIE), MUST_REFUSE),
        ("stripped after signing", edit(plain, Receiver=None), MUST_REFUSE),
    ]:
        yield case(f"receiver/{phrase}, where none is required", message, stance, bound=False)
    yield case("signature/wrapped in Bytes tags", signed(lines=f"<Bytes>{LINES}</Bytes>"), OPEN_ACCEPT)
    yield case("header/a nonce with a leading zero", edit(plain, Nonce=f"0{NOW}"), OPEN_ACCEPT)
    yield case("scheme/named in capitals", edit(edwards, Crypto="ED25519"), OPEN_ACCEPT)

    for side, edge, outward in [("past", NOW - 10 * SECOND, -1), ("future", NOW + 2 * SECOND, 1)]:
        for phrase, gap in {"a nanosecond": 1, "a millisecond": 10**6, "a second": SECOND}.items():
            yield case(f"age/{phrase} inside the {side} limit", signed(edge - outward * gap), MUST_ACCEPT)
            yield case(f"age/{phrase} outside the {side} limit", signed(edge + outward * gap), MUST_REFUSE)
        yield case(f"age/exactly at the {side} limit", signed(edge), MUST_ACCEPT)
    far = {
        "zero": 0,
        "negative": -NOW,
        "in seconds": NOW // SECOND,
        "-2^63": -(2**63),
        "2^64 ahead": NOW + 2**64,
    }
    for phrase, nonce in far.items():
        yield case(f"age/a nonce that is {phrase}", signed(nonce), MUST_REFUSE)

    later = signed(NOW + 1)
    for phrase, earlier, message, stance in [
        ("the same request", [plain], plain, MUST_REFUSE),
        ("the same ed25519 request", [edwards], edwards, MUST_REFUSE),
        ("the same nonce over another body", [plain], signed(body=b""), MUST_REFUSE),
        ("the same nonce on another path", [plain], signed(path="/"), MUST_REFUSE),
        ("an older request", [plain, later], plain, MUST_REFUSE),
        ("after another sender", [plain, signed(sender=CHARLIE)], plain, MUST_REFUSE),
        ("a third time", [plain, plain], plain, MUST_REFUSE),
        ("with the signature respelt", [plain], edit(plain, Signature=signature(plain)[2:]), MUST_REFUSE),
        ("with the nonce led by a zero", [plain], edit(plain, Nonce=f"0{NOW}"), MUST_REFUSE),
        ("a nonce higher by 1", [plain], later, MUST_ACCEPT),
        ("a nonce lower by 1", [later], plain, MUST_ACCEPT),
        ("the same nonce from another sender", [plain], signed(sender=CHARLIE), MUST_ACCEPT),
        ("a forgery stores no nonce", [edit(plain, Signature=signature(later))], plain, MUST_ACCEPT),
        ("a misdirected request stores no nonce", [signed(receiver=CHARLIE)], plain, MUST_ACCEPT),
    ]:
        yield case(f"replay/{phrase}", message, stance, earlier)


def btauth() -> Iterator[Object]:
    plain = {"seed": ALICE.seed, "receiver": BOB.address, "nonce": str(NOW), "method": "POST", "path": PATH}
    with sdk11.operations() as (sign, verify):
        for phrase, change in {
            **{f"the seed of {name}": {"seed": seed} for name, seed in SEEDS.items()},
            **{f"a nonce of {name}": {"nonce": str(nonce)} for name, nonce in NONCES.items()},
            **{phrase: {"path": path} for phrase, path in TARGETS.items()},
            **{phrase: {"bytes": encode(body)} for phrase, body in BODIES.items()},
            "a method in small letters": {"method": "get"},
            "another receiver": {"receiver": CHARLIE.address},
        }.items():
            request = plain | {"bytes": encode(BODY)} | change
            yield sign.record(f"wire/btauth/sign/{phrase}", f"Signing with {phrase}.", request)
        yield from verifying(verify)
