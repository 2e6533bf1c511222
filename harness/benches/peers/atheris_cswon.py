"""The crash sites and hangs that atheris finds in C-SWON's own code, guided by its coverage."""

import os
import sys
from importlib import import_module
from typing import Any

from cswon_cases import case
from cswon_target import Target, read_options
from measuring import Clock

atheris: Any = import_module("atheris")


class Bytes:
    def __init__(self, data: bytes) -> None:
        self.data = atheris.FuzzedDataProvider(data)

    def between(self, low: int, high: int) -> int:
        return int(self.data.ConsumeIntInRange(low, high))

    def text(self) -> str:
        return str(self.data.ConsumeUnicode(self.between(0, 8)))

    def any_json(self, depth: int = 0) -> Any:
        match self.between(0, 6 if depth < 3 else 4):
            case 1:
                return self.data.ConsumeBool()
            case 2:
                return self.data.ConsumeInt(self.between(1, 16))
            case 3:
                return self.data.ConsumeFloat()
            case 4:
                return self.text()
            case 5:
                return [self.any_json(depth + 1) for _ in range(self.between(0, 3))]
            case 6:
                return {self.text(): self.any_json(depth + 1) for _ in range(self.between(0, 3))}
        return None


def main() -> None:
    options = read_options(__doc__)
    with atheris.instrument_imports(include=["cswon"]):
        target = Target(options.checkout, options.alarm)
    clock = Clock(options.seconds)

    def each(data: bytes) -> None:
        if not clock.running():
            clock.report("atheris", **target.figures())
            os._exit(0)  # libFuzzer never returns, and takes an ordinary exit for a crash
        target.run(case(Bytes(data)))
        clock.cases += 1

    # Left to itself, libFuzzer spends so short a run on inputs of a few bytes, too few to describe a case.
    flags = [f"-seed={options.seed}", "-len_control=0", "-max_len=256", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *flags], each)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
