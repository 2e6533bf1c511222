"""Upstream's modules, with what a lone forward pass cannot use switched off."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

package: Any = import_module("cswon")
protocol: Any = import_module("cswon.protocol")
base: Any = import_module("cswon.base.validator")
executor: Any = import_module("cswon.validator.executor")
forward: Any = import_module("cswon.validator.forward")
lifecycle: Any = import_module("cswon.validator.benchmark_lifecycle")
query_loop: Any = import_module("cswon.validator.query_loop")
reward: Any = import_module("cswon.validator.reward")
selection: Any = import_module("cswon.validator.miner_selection")
weight_setter: Any = import_module("cswon.validator.weight_setter")

forward._monitoring_started = True  # or it listens on port 9090
forward.time = SimpleNamespace(sleep=lambda seconds: None)  # its pause between passes
forward.SYNTHETIC_INJECTION_RATE = 0.0  # the request says whether a task is synthetic

# The SDK builds a JSON Schema on every call to find this list, which never changes.
REQUIRED_FIELDS = protocol.WorkflowSynapse().get_required_fields()
protocol.WorkflowSynapse.get_required_fields = lambda synapse: REQUIRED_FIELDS
