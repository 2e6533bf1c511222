"""Running the synaptest binary, and reading what it wrote."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SYNAPTEST = Path(os.environ.get("SYNAPTEST", ROOT / "target/debug/synaptest")).resolve()
# Only a stuck run comes near this, however busy the machine.
PATIENCE_SECONDS = 600


@dataclass
class Run:
    """A finished command. `findings` are the report's, each with the contents of its own file."""

    code: int
    output: str
    report: dict
    findings: list[dict]

    def summary(self):
        found = sorted({f"{each['rule']} ({each['level']}, {each['kind']})" for each in self.findings})
        return f"exit {self.code}, findings: {found}\n{self.output[-2000:]}"


def synaptest(*arguments):
    return subprocess.run(
        [SYNAPTEST, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )


def read_run(code, output, out):
    if not (out / "report.json").exists():
        return Run(code, output, {}, [])
    report = json.loads((out / "report.json").read_bytes())
    findings = [json.loads((out / each["file"]).read_bytes()) | each for each in report["findings"]]
    return Run(code, output, report, findings)


def check(adapter, out, *arguments):
    done = synaptest("check", "--adapter", adapter, "--out", out, *arguments)
    return read_run(done.returncode, done.stdout + done.stderr, out)
