"""Admission: the JSON around a reply, and fields beside the seven."""

from collections.abc import Iterator

from documents import (
    Raw,
    write,
)
from vector import (
    MUST_ACCEPT,
    MUST_REFUSE,
    NO_READING,
    OPEN_ACCEPT,
    SHOULD_REFUSE,
    Object,
)

from .cswon_fields import FULL, PLAN, SMALL, TOTALS
from .cswon_gateways import admit, everywhere
from .syntax import broken, layouts


def whole_reply() -> Iterator[Object]:
    for phrase, document in layouts(FULL).items():
        yield admit(f"layout/{phrase}", f"A valid reply with {phrase}.", document, MUST_ACCEPT)
    yield admit("layout/plain", "A reply with every optional key.", FULL, MUST_ACCEPT)
    for phrase, document in broken(SMALL, ("reasoning",), TOTALS[1:], (*PLAN, "nodes")).items():
        if not phrase.endswith(("with NaN", "with Infinity")):
            yield admit(f"syntax/{phrase}", f"A reply with {phrase}.", document, SHOULD_REFUSE)
    for phrase, document in {
        "no bytes": b"",
        "no keys": {},
        "every field null": dict.fromkeys(SMALL),
    }.items():
        yield from everywhere(f"syntax/{phrase}", f"A reply with {phrase}.", document, MUST_REFUSE)
    task: Object = {
        "task_id": "t",
        "task_type": "rag",
        "description": "Ask",
        "constraints": {},
        "send_block": 9,
    }
    envelope: Object = {
        "name": "WorkflowSynapse",
        "timeout": 9.0,
        "axon": {"status_code": 200},
        "dendrite": {},
    }
    extras: Object = {
        "the task echoed": task,
        "the task and an envelope": envelope | task,
        "an unknown key": {"extra": 1},
        "a task field of the wrong type": {"send_block": "x"},
        "a null envelope": {"dendrite": None, "timeout": None},
        "a null dendrite": {"dendrite": None},
    }
    for phrase, extra in extras.items():
        yield admit(f"extras/{phrase}", f"A reply with {phrase}.", extra | SMALL, OPEN_ACCEPT)
    yield admit(
        "syntax/byte order mark", "A leading byte order mark.", Raw("\ufeff" + write(SMALL)), NO_READING
    )
