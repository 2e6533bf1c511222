"""The directions in which an honest implementation can differ from our reading."""

from dataclasses import dataclass
from typing import Any

JsonObject = dict[str, Any]


class Reject(Exception):
    """A refusal made on purpose."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Reject(otherwise)


@dataclass(frozen=True)
class Temperament:
    dutiful: bool
    """Keeps every SHOULD too."""
    generous: bool
    """Given the choice, accepts rather than refuses."""

    @property
    def lax(self) -> bool:
        return self.generous and not self.dutiful

    @property
    def fussy(self) -> bool:
        return not self.generous and not self.dutiful

    def demand_should(self, condition: object, otherwise: str) -> None:
        """For input that SHOULD be refused."""
        require(condition or self.lax, otherwise)

    def demand_open(self, condition: object, otherwise: str) -> None:
        """For input whose fate is OPEN."""
        require(condition or self.generous, otherwise)

    def prefer(self, condition: object, otherwise: str) -> None:
        """For input that SHOULD be accepted."""
        require(condition or not self.fussy, otherwise)


TEMPERAMENTS = {
    "lax": Temperament(dutiful=False, generous=True),
    "fussy": Temperament(dutiful=False, generous=False),
    "open-only": Temperament(dutiful=True, generous=True),
    "open-fussy": Temperament(dutiful=True, generous=False),
}
