"""What the peer benchmarks share: a command line, a clock, and Hypothesis run against that clock."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

ADAPTERS = Path(__file__).resolve().parents[2] / "adapters"


class TimeIsUp(BaseException):
    """Not an Exception, which Hypothesis would take for a failure and replay."""


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seconds", type=float, default=10.0, help="the time budget, start-up aside")
    return parser


def use_adapter(name: str) -> None:
    sys.path.insert(0, str(ADAPTERS / name))


class Clock:
    def __init__(self, budget: float) -> None:
        self.budget = budget
        self.cases = 0
        self.started = time.perf_counter()

    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def running(self) -> bool:
        return self.elapsed() < self.budget

    def report(self, tool: str, **figures: object) -> None:
        seconds = self.elapsed()
        rate = {
            "seconds": round(seconds, 3),
            "cases": self.cases,
            "per_second": round(self.cases / seconds, 1),
        }
        print(json.dumps({"tool": tool, **rate, **figures}), flush=True)


def run_hypothesis(strategy: Any, test: Callable[[Any], None], clock: Clock, seed: int) -> None:
    import hypothesis.configuration

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def each(case: Any) -> None:
        if clock.cases == 0:  # its first draw builds Unicode tables, which is start-up
            clock.started = time.perf_counter()
        if not clock.running():
            raise TimeIsUp
        test(case)
        clock.cases += 1

    with tempfile.TemporaryDirectory() as caches, suppress(TimeIsUp):
        hypothesis.configuration.set_hypothesis_home_dir(caches)
        each()
