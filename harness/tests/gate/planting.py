"""Planted faults: reading them from `faults/*.toml`, and making a copy of an adapter that has one.

    [bitmap-wraps-netuids]        # the name says the one flaw
    adapter = "python"            # or "typescript", whose files are those of its dist/
    op = "pelion.bitmap"
    rule = "pelion.bitmap.no-wrap"
    edits = [["pelion/bitmap.py", "old text, which occurs exactly once", "new text"]]

Optional: `only`, a glob of case ids that keeps the run short; `vectors` or `scenario`, a file beside the
faults to run in place of the suite; `arguments`, more for `synaptest check`; `cause`, the likely cause that
must be named; `level`, where the rule binds less firmly than usual; `alone`, if no other rule may be blamed.
"""

import re
import shlex
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FAULTS = Path(__file__).with_name("faults")
PYTHON = ROOT / ".venv/main/bin/python"
PYTHON_ADAPTER = ROOT / "harness/adapters/python"
TYPESCRIPT_ADAPTER = ROOT / "harness/adapters/typescript"
SOURCES = {"python": PYTHON_ADAPTER, "typescript": TYPESCRIPT_ADAPTER / "dist"}


@dataclass
class Fault:
    name: str
    adapter: str
    op: str
    rule: str
    edits: list[list[str]]
    arguments: list[str] = field(default_factory=list)
    alone: bool = False
    cause: str = ""
    level: str = ""
    only: str = ""
    vectors: str = ""
    scenario: str = ""

    def check_arguments(self):
        only = ["--only", self.only] if self.only else []
        vectors = ["--vectors", FAULTS / self.vectors] if self.vectors else []
        scenario = ["--scenario", FAULTS / self.scenario] if self.scenario else []
        return ["--op", self.op, *only, *vectors, *scenario, *self.arguments]


def read_faults(path):
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    try:
        return [Fault(name=f"{path.stem}/{name}", **table) for name, table in tables.items()]
    except TypeError as error:
        raise ValueError(f"{path}: {error}") from None


def all_faults():
    return [fault for path in sorted(FAULTS.glob("*.toml")) for fault in read_faults(path)]


def require(path):
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run ci/setup")
    return path


def copy_python(folder):
    shutil.copytree(PYTHON_ADAPTER, folder, ignore=shutil.ignore_patterns(".*"))
    return folder, [require(PYTHON), folder / "adapter.py"]


def copy_typescript(folder):
    shutil.copytree(require(TYPESCRIPT_ADAPTER / "dist"), folder / "dist")
    shutil.copy(TYPESCRIPT_ADAPTER / "package.json", folder)
    (folder / "node_modules").symlink_to(require(TYPESCRIPT_ADAPTER / "node_modules"))
    return folder / "dist", ["node", folder / "dist/main.js"]


COPIERS = {"python": copy_python, "typescript": copy_typescript}


def pattern_for(file, old):
    if not file.endswith(".js"):
        return re.escape(old)
    # The compiler chooses the layout, so any white space fits any other.
    return r"\s+".join(map(re.escape, re.split(r"\s+", old)))


def edited(sources, edits):
    """The new text of each file that the edits `[file, old, new]` touch."""
    texts = {}
    for file, old, new in edits:
        text = texts.get(file) or (sources / file).read_text(encoding="utf-8")
        parts = re.split(pattern_for(file, old), text)
        if len(parts) != 2:
            raise ValueError(f"{file} holds {old!r} {len(parts) - 1} times, not once")
        texts[file] = new.join(parts)
    return texts


def plant(adapter, edits, folder):
    """Copies an adapter into `folder`, makes the edits, and gives its command line."""
    sources, command = COPIERS[adapter](Path(folder) / adapter)
    for file, text in edited(sources, edits).items():
        (sources / file).write_text(text, encoding="utf-8")
    return shlex.join(map(str, command))
