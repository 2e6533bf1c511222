"""How many valid Verdicts a second Hypothesis puts to the Python adapter's canonical code."""

import json
from typing import Any

from hypothesis import strategies as st
from measuring import Clock, command_line, run_hypothesis, use_adapter


def hex_of(prefix: str, size: int) -> st.SearchStrategy[str]:
    return st.binary(min_size=size, max_size=size).map(lambda raw: prefix + raw.hex())


def record(**fields: st.SearchStrategy[Any]) -> st.SearchStrategy[dict[str, Any]]:
    return st.fixed_dictionaries(fields)


TIME = st.integers(0, 2**63 - 1)
OUTCOME = st.integers(-1, 127)
BASIS_POINTS = st.integers(0, 10000)
SOURCE = record(url=st.text(), contentHash=hex_of("sha256:", 32), retrievedAt=TIME, relevantExcerpt=st.text())
MINER = record(
    minerHotkey=st.text(),
    individualVerdict=OUTCOME,
    individualConfidence=BASIS_POINTS,
    reasoningText=st.text(),
)
VERDICT = record(
    version=st.just("0.1"),
    questionId=hex_of("0x", 32),
    outcome=OUTCOME,
    outcomeLabel=st.text(min_size=1),
    confidence=BASIS_POINTS,
    evidence=record(sources=st.lists(SOURCE, max_size=5)),
    reasoning=record(minerProvenance=st.lists(MINER, max_size=5), consensusRationale=st.text()),
    subnetMetadata=record(
        subnetId=st.integers(0, 255),
        blockHeight=TIME,
        validatorSetHash=hex_of("0x", 32),
        weightedValidatorConsensus=st.text(),
    ),
    validatorSignatures=hex_of("0x", 64),
    timestamp=TIME,
)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    use_adapter("python")
    from pelion import canonical

    def round_trip(verdict: dict[str, Any]) -> None:
        written = canonical.write(canonical.parse("Verdict", json.dumps(verdict).encode()))
        assert json.loads(written) == verdict

    clock = Clock(options.seconds)
    run_hypothesis(VERDICT, round_trip, clock, options.seed)
    clock.report("hypothesis")


if __name__ == "__main__":
    main()
