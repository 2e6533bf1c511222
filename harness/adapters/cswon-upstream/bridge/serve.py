"""The adapter protocol: one JSON request a line in, one JSON reply a line out."""

import argparse
import asyncio
import json
import sys
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TextIO

from bridge import checkout
from bridge.answers import JsonObject, Reject, Skip

Operations = dict[str, Callable[[JsonObject], Awaitable[JsonObject]]]


def load_operations(folder: Path) -> Operations:
    checkout.load(folder)
    from bridge import replies, stages, upstream

    operations: Operations = {
        "cswon.admit": replies.admit,
        "cswon.execute": replies.execute,
        "cswon.score": replies.score,
        "cswon.canonical": replies.canonical,
        "cswon.round": replies.play_rounds,
        "synapse.body_hash": replies.body_hash,
        "cswon.quality": stages.quality,
        "cswon.composite": stages.composite,
        "cswon.weights": stages.weights,
        "cswon.select_task": stages.select_task,
    }

    async def hello(request: JsonObject) -> JsonObject:
        return {"name": "cswon-upstream", "version": upstream.package.__version__, "ops": list(operations)}

    return {**operations, "hello": hello}


def crash_site(error: Exception, folder: Path) -> str:
    """The error's name and the innermost line of the checkout that it passed through."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    inside = [place for place in places if place[0].startswith(str(folder / "cswon"))]
    file, line = (inside or places)[-1]
    return f"{type(error).__name__} {Path(file).name}:{line}"


def printable(error: Exception) -> str:
    return str(error)[:300].encode("ascii", "backslashreplace").decode()


async def answer(operations: Operations, folder: Path, op: str, request: JsonObject) -> JsonObject:
    if op not in operations:
        return {"skip": f"{op} is not offered"}
    try:
        return {"ok": await operations[op](request)}
    except Reject as refusal:
        return {"reject": printable(refusal)}
    except Skip as reason:
        return {"skip": printable(reason)}
    except Exception as error:
        return {"crash": f"{type(error).__name__}: {printable(error)}", "site": crash_site(error, folder)}


async def serve(operations: Operations, folder: Path, replies: TextIO) -> None:
    for number, line in enumerate(sys.stdin.buffer, start=1):
        if not line.strip():
            continue
        try:
            request = json.loads(line)
            request_id, op, request_input = request["id"], str(request["op"]), request["input"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            print(f"line {number} is not a JSON object with id, op and input: {error!a}", file=sys.stderr)
            continue
        outcome = await answer(operations, folder, op, request_input)
        replies.write(json.dumps({"id": request_id, **outcome}) + "\n")
        replies.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description="Serves C-SWON's own code as a synaptest adapter.")
    parser.add_argument("checkout", metavar="CHECKOUT", type=Path, help="the root of a checkout of C-SWON")
    folder = parser.parse_args().checkout.resolve()
    # What a library prints must not land in the middle of a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    try:
        operations = load_operations(folder)
    except checkout.CannotLoad as error:
        parser.exit(2, f"cswon-upstream: {error}\n")
    # Not asyncio.run, whose Ctrl-C handler cannot interrupt a blocking read or upstream's endless loop.
    asyncio.new_event_loop().run_until_complete(serve(operations, folder, replies))
