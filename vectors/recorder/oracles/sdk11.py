"""Bittensor SDK 11's btauth verifier, reached through a child process."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vector import Answer, Object, Operation, RecordingError, Refusal

WORKER = Path(__file__).resolve().with_name("sdk11_worker.py")
PYTHON = WORKER.parents[3] / ".venv/sdk11/bin/python"


@contextmanager
def operations() -> Iterator[tuple[Operation, Operation]]:
    """The sign and verify operations, for as long as the child runs."""
    if not PYTHON.exists():
        raise RecordingError(f"{PYTHON} is missing; run ci/setup")
    pipe = subprocess.PIPE
    with subprocess.Popen([PYTHON, "-I", WORKER], stdin=pipe, stdout=pipe, text=True) as child:

        def read_line() -> str:
            if child.stdout is None or not (line := child.stdout.readline()):
                raise RecordingError(f"{WORKER.name} stopped under {PYTHON}; run ci/setup")
            return str(line).strip()

        def ask(request: Object) -> Answer:
            print(json.dumps(request), file=child.stdin, flush=True)
            reply = json.loads(read_line())
            if "reject" in reply:
                raise Refusal(reply["reject"])
            return Answer(reply["ok"])

        source = read_line()
        yield Operation("btauth.sign", source, ask), Operation("btauth.verify", source, ask)
