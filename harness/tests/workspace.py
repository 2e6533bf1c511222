"""A user's folder, with `synaptest` on the PATH."""

import json
import os
import shlex
import subprocess
import sys

from binary import PATIENCE_SECONDS, ROOT, SYNAPTEST

BITMAPS = ("--op", "pelion.bitmap")


def flawed(*flaws):
    script = ROOT / "harness/tests/flawed_adapter.py"
    return "--adapter", shlex.join([sys.executable, str(script), str(SYNAPTEST), *flaws])


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        (folder / "bin/synaptest").symlink_to(SYNAPTEST)
        self.environment = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
        for name in ("NO_COLOR", "CLICOLOR_FORCE"):
            self.environment.pop(name, None)

    def shell(self, line, code=0, **environment):
        """What the command printed, once it has ended with `code`."""
        done = subprocess.run(
            ["sh", "-c", line],
            cwd=self.folder,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=PATIENCE_SECONDS,
        )
        output = done.stdout.decode()
        assert done.returncode == code, f"{line}\n{output[-3000:]}"
        return output

    def run(self, *arguments, code=0, **environment):
        return self.shell(shlex.join(["synaptest", *arguments]), code, **environment)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.read(name))

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def printed_commands(output):
    return [line.strip()[2:] for line in output.splitlines() if line.strip().startswith("$ ")]
