"""An honest implementation that agrees with us as little as it may: python contrary_adapter.py TEMPERAMENT"""

import argparse
import json
import sys

from contrary.operations import OPERATIONS
from contrary.temperament import TEMPERAMENTS, JsonObject, Reject


def answer(name: str, op: str, request: JsonObject) -> JsonObject:
    if op == "hello":
        return {"ok": {"name": f"contrary-{name}", "version": "1", "ops": list(OPERATIONS)}}
    try:
        return {"ok": OPERATIONS[op](TEMPERAMENTS[name], request)}
    except Reject as refusal:
        return {"reject": str(refusal)}
    except RecursionError:
        return {"reject": "nested too deep"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("temperament", choices=TEMPERAMENTS)
    name = parser.parse_args().temperament
    sys.set_int_max_str_digits(0)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], **answer(name, request["op"], request["input"])}), flush=True)


if __name__ == "__main__":
    main()
