"""A synaptest adapter: one JSON request a line comes in, and one JSON reply a line goes out.

Make each operation call your own code, and add more from those that `synaptest operations` lists.
A `bytes` input is a document in base64: decode it, and hand it to your own parser untouched.
"""

import json
import re
import sys
import traceback
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class Reject(Exception):
    """Your implementation refuses the input on purpose."""


def bitmap(request: Json) -> Json:
    if not all(0 <= netuid <= 255 for netuid in request["netuids"]):
        raise Reject("a netuid is outside 0 to 255")
    return {"bitmap": f"0x{sum(1 << netuid for netuid in set(request['netuids'])):064x}"}


def netuids(request: Json) -> Json:
    if not re.fullmatch("0x[0-9a-f]{64}", request["bitmap"]):
        raise Reject("not 0x and 64 lower-case hex digits")
    bits = int(request["bitmap"], 16)
    return {"netuids": [netuid for netuid in range(256) if bits >> netuid & 1]}


OPERATIONS: dict[str, Callable[[Json], Json]] = {"pelion.bitmap": bitmap, "pelion.netuids": netuids}


def answer(op: str, request: Json) -> Json:
    if op == "hello":
        return {"ok": {"name": "my-implementation", "version": "0.1.0", "ops": list(OPERATIONS)}}
    try:
        return {"ok": OPERATIONS[op](request)}
    except Reject as reason:
        return {"reject": str(reason)}
    except Exception as error:
        traceback.print_exc()
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return {"crash": repr(error), "site": f"{type(error).__name__} {frame.name}:{frame.lineno}"}


for line in sys.stdin:
    message = json.loads(line)
    print(json.dumps({"id": message["id"], **answer(message["op"], message["input"])}), flush=True)
