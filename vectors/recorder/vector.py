"""What a vector is, and how a case and an oracle make one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Json = Any
Object = dict[str, Json]
Level = Literal["must", "should", "open"]
STRENGTH: tuple[Level, ...] = ("open", "should", "must")


def weakest(*levels: Level) -> Level:
    return min(levels, key=STRENGTH.index)


@dataclass(frozen=True)
class Stance:
    """What a case is built to get, and how firmly. `accepted` is None where the rules give no reading."""

    level: Level
    accepted: bool | None

    def at_most(self, level: Level) -> "Stance":
        return replace(self, level=weakest(self.level, level))


MUST_ACCEPT = Stance("must", True)
SHOULD_ACCEPT = Stance("should", True)
OPEN_ACCEPT = Stance("open", True)
MUST_REFUSE = Stance("must", False)
SHOULD_REFUSE = Stance("should", False)
OPEN_REFUSE = Stance("open", False)
NO_READING = Stance("open", None)


class Refusal(Exception):
    """An oracle refuses its input."""


class RecordingError(Exception):
    """The vectors cannot be recorded: a prerequisite is missing, or an oracle contradicts a case."""


@dataclass(frozen=True)
class Answer:
    ok: Object
    levels: Mapping[str, Level] = field(default_factory=dict)


@dataclass(frozen=True)
class Operation:
    name: str
    source: str
    oracle: Callable[[Object], Answer]

    def record(
        self,
        path: str,
        why: str,
        request: Object,
        stance: Stance = MUST_ACCEPT,
        *,
        shows: Object | None = None,
        answer_level: Level = "must",
    ) -> Object:
        """Ask the oracle. `shows` is the part of the answer that the case was built to get."""
        vector = {"id": slug(path), "op": self.name, "why": why, "source": self.source, "level": stance.level}
        try:
            answer = self.oracle(request)
        except Refusal as refusal:
            if stance.accepted:
                raise RecordingError(f"{path}: built to be accepted, but refused: {refusal}") from None
            return vector | {"input": request, "expect": {"reject": str(refusal)}}
        if stance.accepted is False:
            raise RecordingError(f"{path}: built to be refused, but accepted")
        for key, value in (shows or {}).items():
            if answer.ok[key] != value:
                raise RecordingError(f"{path}: built to give {key} {value!r}, but gives {answer.ok[key]!r}")
        levels = {key: weakest(answer.levels.get(key, "must"), answer_level) for key in answer.ok}
        weaker = {key: level for key, level in levels.items() if weakest(level, stance.level) != stance.level}
        return (
            vector | ({"levels": weaker} if weaker else {}) | {"input": request, "expect": {"ok": answer.ok}}
        )


def slug(path: str) -> str:
    """Turn a path of phrases, such as `maxAgeHours/2^31 - 1`, into an id."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", path).lower().replace("u+", "u")
    words = re.sub(r"(?<![a-z0-9])-", " minus ", words).replace("+", " plus ").replace("^", "p")
    words = words.replace("'", "")
    return "/".join(re.sub(r"[^a-z0-9.]+", "-", part).strip("-.") for part in words.split("/"))
