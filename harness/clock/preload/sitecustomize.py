"""Runs first in each Python on the virtual clock. It spares work whose result is the same every time."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

HERE = os.path.dirname(__file__)


def share_bytecode(folder: str) -> None:
    """What a program compiles is lost with its sandbox, so without this each start would compile it again."""
    read, write = SourceFileLoader.get_data, SourceFileLoader.set_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        is_kept = isinstance(path, str) and path.endswith(".pyc") and os.path.exists(folder + path)
        return read(self, folder + path if is_kept else path)

    def set_data(self: SourceFileLoader, path: str, data: Any, **mode: int) -> None:
        # These bytes date the source. One that is newer than the sandbox may differ between copies.
        if int.from_bytes(data[8:12], "little") <= os.path.getmtime(__file__):
            write(self, folder + os.path.abspath(path), data, **mode)

    SourceFileLoader.get_data = get_data  # type: ignore[assignment, method-assign]
    SourceFileLoader.set_data = set_data  # type: ignore[method-assign]
    sys.dont_write_bytecode = False


def remember_required_fields(synapse: Any) -> None:
    """The SDK builds a class's JSON schema anew to learn these, which is most of what a request costs it."""
    work_out = getattr(synapse, "get_required_fields", None)
    if work_out is None or work_out.__code__.co_names != ("__class__", "model_json_schema", "get"):
        return
    known: dict[type, list[str]] = {}

    def get_required_fields(self: Any) -> list[str]:
        if self.__class__ not in known:
            known[self.__class__] = work_out(self)
        return list(known[self.__class__])

    synapse.get_required_fields = get_required_fields


class SynapseLoader(SourceFileLoader):
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "bittensor.core.synapse" else None
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = SynapseLoader(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        remember_required_fields(getattr(module, "Synapse", None))


def leave_no_trace() -> None:
    """Gives the program its own search path back, and then its own `sitecustomize`."""
    own = os.environ.pop("PYTHONPATH", HERE)[len(HERE) :]
    if own:
        os.environ["PYTHONPATH"] = own[1:]
    sys.path.remove(HERE)
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = ours


if "SYNAPTEST_BYTECODE" in os.environ:
    share_bytecode(os.environ["SYNAPTEST_BYTECODE"])
sys.meta_path.insert(0, SynapseLoader)
leave_no_trace()
