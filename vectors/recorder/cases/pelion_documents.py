"""One plain document of each Pelion type, and the places in them."""

from collections.abc import Iterator
from dataclasses import dataclass

from documents import Path, dotted, encode, get, put
from oracles.pelion import CANONICAL, COMMIT
from vector import Json, Object, Stance

HEX = "0123456789abcdef" * 4
RESOLUTION = 1_750_000_000
ALICE = "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY"
POLICY = {
    "allowedSourceCategories": ["news"],
    "allowedDomains": ["example.org"],
    "maxAgeHours": 48,
    "minSourceCount": 1,
}
QUESTION: Object = {
    "version": "0.1",
    "questionId": f"0x{HEX}",
    "requester": f"0x{HEX[:40]}",
    "text": "Open?",
    "resolutionCriteria": "Notice",
    "resolutionTime": RESOLUTION,
    "expirationTime": RESOLUTION + 86400,
    "evidencePolicy": POLICY,
    "subnetRouting": [6],
    "reward": "500",
    "bondAmount": "70",
    "submittedAt": RESOLUTION - 86400,
}
SOURCE = {
    "url": "https://example.org/a",
    "contentHash": f"sha256:{HEX}",
    "retrievedAt": RESOLUTION - 60,
    "relevantExcerpt": "Open",
}
EVIDENCE = {"sources": [SOURCE]}
PROVENANCE = {
    "minerHotkey": "frontier-council:a:b",
    "individualVerdict": 1,
    "individualConfidence": 8000,
    "reasoningText": "Seen",
}
REASONING = {"minerProvenance": [PROVENANCE], "consensusRationale": "One"}
METADATA = {
    "subnetId": 6,
    "blockHeight": 900,
    "validatorSetHash": f"0x{HEX}",
    "weightedValidatorConsensus": "all",
}
VERDICT: Object = {
    "version": "0.1",
    "questionId": f"0x{HEX}",
    "outcome": 1,
    "outcomeLabel": "YES",
    "confidence": 9000,
    "evidence": EVIDENCE,
    "reasoning": REASONING,
    "subnetMetadata": METADATA,
    "validatorSignatures": "0xab01",
    "timestamp": RESOLUTION + 60,
}
INPUTS: Object = {
    "question_id": f"0x{HEX}",
    "text": "Open?",
    "resolution_criteria": "Notice",
    "resolution_time": RESOLUTION,
    "evidence_policy": POLICY,
    "deadline": RESOLUTION + 60,
}
OUTPUTS = {
    "outcome": 1,
    "outcome_label": "YES",
    "confidence": 9000,
    "evidence": EVIDENCE,
    "reasoning_text": "Seen",
}
LABELS = {-1: "UNRESOLVABLE", 0: "NO", 1: "YES"}


@dataclass(frozen=True)
class Root:
    """A type, put to `pelion.canonical`; or the Verdict, put to `pelion.commit`."""

    name: str
    plain: Object

    @property
    def is_synapse(self) -> bool:
        return self.name == "PelionSynapse"

    def record(self, path: str, why: str, document: Json, stance: Stance) -> Object:
        # The synapse's canonical form is our own reading.
        stance = stance.at_most("should") if self.is_synapse and stance.accepted else stance
        path, request = f"pelion/{self.name}/{path}", {"bytes": encode(document)}
        if self.name == "commit":
            return COMMIT.record(path, why, request, stance)
        return CANONICAL.record(path, why, {"type": self.name, **request}, stance)


ROOTS = {
    name: Root(name, plain)
    for name, plain in {
        "Question": QUESTION,
        "EvidencePolicy": POLICY,
        "Verdict": VERDICT,
        "Evidence": EVIDENCE,
        "EvidenceSource": SOURCE,
        "Reasoning": REASONING,
        "MinerProvenance": PROVENANCE,
        "SubnetMetadata": METADATA,
        "PelionSynapse": INPUTS | OUTPUTS,
        "commit": VERDICT,
    }.items()
}


@dataclass(frozen=True)
class Site:
    """A field or list item of a root's plain document."""

    root: Root
    path: Path

    @property
    def value(self) -> Json:
        return get(self.root.plain, self.path)

    @property
    def field(self) -> str:
        return next(step for step in reversed(self.path) if isinstance(step, str))

    @property
    def is_item(self) -> bool:
        return isinstance(self.path[-1], int)

    @property
    def is_home(self) -> bool:
        """Whether the root declares this field itself. Long tables of values are tried only here."""
        return self.root.name != "commit" and len(self.path) == 1 + self.is_item

    def holding(self, value: Json) -> Object:
        """The plain document with this value, and its other fields moved to stay consistent with it."""
        document: Object = put(self.root.plain, self.path, value)
        if type(value) is not int:
            return document
        match self.field:
            case "resolutionTime":
                document["submittedAt"] = min(value, document["submittedAt"])
                document["expirationTime"] = max(value, document["expirationTime"])
            case "expirationTime":
                document["resolutionTime"] = min(value, RESOLUTION)
                document["submittedAt"] = min(value, document["submittedAt"])
            case "submittedAt":
                document["resolutionTime"] = max(value, RESOLUTION)
                document["expirationTime"] = max(value, document["expirationTime"])
            case "retrievedAt" if "timestamp" in document:
                document["timestamp"] = max(value, document["timestamp"])
            case "timestamp" if value < RESOLUTION:
                document = put(document, ("evidence", "sources", 0, "retrievedAt"), value)
            case "outcome":
                document["outcome_label" if self.root.is_synapse else "outcomeLabel"] = LABELS.get(
                    value, "Rain"
                )
        return document

    def record(self, phrase: str, document: Json, stance: Stance, verb: str = "is") -> Object:
        place = dotted(self.path)
        return self.root.record(f"{place}/{phrase}", f"{place} {verb} {phrase}.", document, stance)

    def try_values(self, stance: Stance, values: Object) -> Iterator[Object]:
        for phrase, value in values.items():
            if value != self.value or type(value) is not type(self.value):
                yield self.record(phrase, self.holding(value), stance)


def paths(value: Json, path: Path = ()) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for step in list(value) if isinstance(value, dict) else range(len(value)):
            yield (*path, step)
            yield from paths(value[step], (*path, step))


SITES = [Site(root, path) for root in ROOTS.values() for path in paths(root.plain)]


def sites(*fields: str) -> list[Site]:
    """Wherever one of these fields holds a string or a number."""
    return [site for site in SITES if site.field in fields and not isinstance(site.value, dict | list)]
