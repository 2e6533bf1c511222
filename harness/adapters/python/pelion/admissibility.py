"""Whether an answer keeps to its question's evidence policy."""

import re

from pelion.models import Evidence, Question, Verdict

AUTHORITY = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)")
PORT = re.compile(r":[0-9]*\Z")


def same_question(question: Question, verdict: Verdict) -> bool:
    return bytes.fromhex(question.question_id[2:]) == bytes.fromhex(verdict.question_id[2:])


def enough_sources(question: Question, evidence: Evidence) -> bool:
    return len(evidence.sources) >= question.evidence_policy.min_source_count


def ascii_lower(text: str) -> str:
    return text.encode().lower().decode()


def host(url: str) -> str | None:
    authority = AUTHORITY.match(url)
    if authority is None:
        return None
    host_and_port = authority[1].rpartition("@")[2]
    return ascii_lower(PORT.sub("", host_and_port)) or None


def domains_allowed(question: Question, evidence: Evidence) -> bool:
    allowed = {ascii_lower(domain) for domain in question.evidence_policy.allowed_domains}
    return all(host(source.url) in allowed for source in evidence.sources)


def fresh(question: Question, evidence: Evidence) -> bool:
    oldest = question.resolution_time - 3600 * question.evidence_policy.max_age_hours
    return all(source.retrieved_at >= oldest for source in evidence.sources)
