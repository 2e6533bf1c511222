import { JsonInteger } from "../json/value.ts";
import { asciiLowerCase } from "../text.ts";
import type { Evidence, Question } from "./types.ts";

const AUTHORITY = /^[A-Za-z][A-Za-z0-9+.-]*:\/\/([^/?#\\]*)/;
const HOST = /^(?:\[[^\]]*\]|[^:]*)/;

export type EvidenceChecks = { enough_sources: boolean; domains_allowed: boolean; fresh: boolean };

export function checkEvidence(question: Question, { sources }: Evidence): EvidenceChecks {
  const policy = question.evidencePolicy;
  const domains = new Set<string | undefined>(policy.allowedDomains.map(asciiLowerCase));
  const oldest = new JsonInteger(
    BigInt(question.resolutionTime.text) - 3600n * BigInt(policy.maxAgeHours.text),
  );
  return {
    enough_sources: sources.length >= policy.minSourceCount.value,
    domains_allowed: sources.every((source) => domains.has(hostOf(source.url))),
    fresh: sources.every((source) => source.retrievedAt.compare(oldest) >= 0),
  };
}

/** The host as written. `new URL` would also decode escapes and turn names into Punycode. */
function hostOf(url: string): string | undefined {
  const authority = AUTHORITY.exec(url)?.[1] ?? "";
  const host = HOST.exec(authority.slice(authority.lastIndexOf("@") + 1))?.[0];
  return host ? asciiLowerCase(host) : undefined;
}
