"""The adapter protocol: one JSON request a line in, one JSON reply a line out."""

import gc
import json
import sys
import traceback
from pathlib import Path

import operations
from documents import JsonObject, Reject

HERE = Path(__file__).resolve().parent
GREETING = {"name": "synaptest-python", "version": "0.1.0"}


def crash_site(error: Exception) -> str:
    """The error's name and the innermost line of this adapter that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(HERE)]
    return f"{type(error).__name__} {Path(ours[-1].filename).name}:{ours[-1].lineno}"


def answer(op: str, request: JsonObject) -> JsonObject:
    if op == "hello":
        return {"ok": {**GREETING, "ops": list(operations.OFFERED)}}
    if op not in operations.OFFERED:
        return {"skip": f"{op} is not offered"}
    try:
        return {"ok": operations.OFFERED[op](request)}
    except Reject as refusal:
        return {"reject": str(refusal)}
    except Exception as error:
        return {"crash": f"{error!a:.500}", "site": crash_site(error)}


def main() -> None:
    gc.set_threshold(100_000)  # at the default, a large reply spends most of its time in the collector
    # What a library prints must not land in the middle of a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    for number, line in enumerate(sys.stdin.buffer, start=1):
        if not line.strip():
            continue
        try:
            request = json.loads(line)
            request_id, op, request_input = request["id"], str(request["op"]), request["input"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            print(f"line {number} is not a JSON object with id, op and input: {error!a}", file=sys.stderr)
            continue
        replies.write(json.dumps({"id": request_id, **answer(op, request_input)}) + "\n")
        replies.flush()


if __name__ == "__main__":
    main()
