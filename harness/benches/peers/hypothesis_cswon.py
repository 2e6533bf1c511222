"""The crash sites and hangs that Hypothesis finds in C-SWON's own code."""

from typing import Any

from cswon_cases import case
from cswon_target import Target, read_options
from hypothesis import strategies as st
from measuring import Clock, run_hypothesis

SCALAR = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text())
JSON = SCALAR | st.recursive(
    SCALAR,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


class Draws:
    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw

    def between(self, low: int, high: int) -> int:
        return self.draw(st.integers(low, high))

    def any_json(self) -> Any:
        return self.draw(JSON)


@st.composite
def cases(draw: st.DrawFn) -> dict[str, Any]:
    return case(Draws(draw))


def main() -> None:
    options = read_options(__doc__)
    target = Target(options.checkout, options.alarm)
    clock = Clock(options.seconds)
    run_hypothesis(cases(), target.run, clock, options.seed)
    clock.report("hypothesis", **target.figures())


if __name__ == "__main__":
    main()
