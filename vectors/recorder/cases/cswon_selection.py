"""Task selection: the pool, the hashed text and the modulus."""

from collections.abc import Iterator
from itertools import count

from oracles.cswon_selection import SELECT_TASK, digest
from vector import Object

from .pelion_documents import ALICE
from .samples import around


def active(size: int) -> list[Object]:
    return [{"task_id": f"t{n}", "status": "active"} for n in range(size)]


def case(path: str, tasks: list[Object], block: int = 1000, hotkey: str = ALICE) -> Object:
    group, _, phrase = path.partition("/")
    request = {"validator_hotkey": hotkey, "block": block, "tasks": tasks}
    return SELECT_TASK.record(f"cswon/select/{path}", f"{group.capitalize()}: {phrase}.", request)


def block_choosing(index: int, size: int) -> int:
    return next(block for block in count(1) if int.from_bytes(digest(ALICE, block)) % size == index)


def selection() -> Iterator[Object]:
    for size in (*range(18), 31, 32, 50, 100, 255, 256, 257):
        yield case(f"pool/{size} tasks", active(size), 2000 + size)
    yield case("pool/the last of 300", active(300), block_choosing(299, 300))
    blocks = {str(n): n for n in (0, 1, 9, 10, 359, 360, 999999, 1000000, 21000000, 10**15)}
    for phrase, block in (
        blocks | around(16, 31, 32) | {"2^24 + 1": 2**24 + 1, "2^53 - 1": 2**53 - 1}
    ).items():
        for size in (13, 19):
            yield case(f"block/{phrase} with {size} tasks", active(size), block)
    for phrase, position, byte in [
        ("starts with a zero byte", 0, 0),
        ("starts with FF", 0, 255),
        ("starts with 80", 0, 128),
        ("ends with a zero byte", 31, 0),
        ("has a one-digit byte inside", 16, 5),
    ]:
        block = next(block for block in count(1) if digest(ALICE, block)[position] == byte)
        yield case(f"digest/it {phrase}", active(23), block)
    for phrase, hotkey in {
        "one letter": "a",
        "empty": "",
        "with a colon": "a:1",
        "with spaces at its ends": " a ",
        "with an accent": "\xe9",
        "with an emoji": "\U0001f309",
        "longer than a hash block": ALICE * 2,
    }.items():
        yield case(f"hotkey/{phrase}", active(23), hotkey=hotkey)
    kinds: dict[str, Object] = {
        "quarantined": {"status": "quarantined"},
        "deprecated": {"status": "deprecated"},
        "synthetic": {"status": "active", "type": "synthetic"},
        "synthetic with no status": {"type": "synthetic"},
        "of no status": {},
        **{
            f"of type {kind}": {"status": "active", "type": kind}
            for kind in ("code", "rag", "agent", "data_transform")
        },
    }
    for phrase, fields in kinds.items():
        odd = {"task_id": "odd", **fields}
        yield case(f"status/the only task is {phrase}", [odd])
        yield case(f"status/the first task is {phrase}", [odd, *active(2)], block_choosing(0, 6))
        yield case(f"status/the last task is {phrase}", [*active(2), odd], block_choosing(2, 6))
    crowd = [task for n in range(5) for task in ({"task_id": f"q{n}", "status": "quarantined"}, active(5)[n])]
    for index in range(5):
        yield case(f"status/active task {index} of 5 among others", crowd, block_choosing(index, 5))
    for phrase, names in {
        "ids out of order": ["c", "a", "b"],
        "integer ids out of order": ["10", "9", "1"],
        "a repeated id": ["a", "a", "b"],
        "awkward ids": ["__proto__", "", "syn_00000000"],
    }.items():
        for index in range(3):
            tasks = [{"task_id": name, "status": "active"} for name in names]
            yield case(f"order/task {index} with {phrase}", tasks, block_choosing(index, 3))
