//! Pelion's types as data. Fields are in canonical order.

use super::rules;
use crate::model::Rule;

pub struct DocumentType {
    pub name: &'static str,
    pub fields: &'static [DocumentField],
}

impl PartialEq for DocumentType {
    fn eq(&self, other: &DocumentType) -> bool {
        std::ptr::eq(self, other)
    }
}

pub struct DocumentField {
    pub key: &'static str,
    /// The key in the other spelling: snake_case, or camelCase at the top of a synapse.
    pub alias: &'static str,
    pub kind: FieldKind,
    pub presence: KeyPresence,
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeyPresence {
    Required,
    /// Required, and no default could stand in.
    Essential,
    SynapseInput,
    SynapseOutput,
}

#[derive(Clone, Copy)]
pub enum FieldKind {
    String(StringKind),
    Integer(IntegerKind),
    List(&'static FieldKind),
    Object(&'static DocumentType),
}

#[derive(Clone, Copy, PartialEq)]
pub enum StringKind {
    Free,
    Version,
    QuestionId,
    Requester,
    Amount,
    Label,
    ContentHash,
    Signatures,
    SetHash,
    Url,
    Domain,
    Hotkey,
}

#[derive(Clone, Copy, PartialEq)]
pub enum IntegerKind {
    Time,
    Netuid,
    MaxAge,
    MinSources,
    Outcome,
    Confidence,
    MinerConfidence,
    SubnetId,
    BlockHeight,
}

pub struct Range {
    pub min: i128,
    pub max: i128,
    pub rule: &'static Rule,
    /// The first value that a narrow but honest integer type might not hold.
    pub wide_from: i128,
}

impl IntegerKind {
    pub fn range(self) -> Range {
        let (min, max, rule, wide_from) = match self {
            IntegerKind::Time => (i128::MIN, i128::MAX, rules::TYPE, 1 << 31),
            IntegerKind::Netuid => (0, 255, rules::NETUID, 256),
            IntegerKind::MaxAge => (0, i128::MAX, rules::MAX_AGE, 1 << 31),
            IntegerKind::MinSources => (1, i128::MAX, rules::MIN_SOURCES, 1 << 31),
            IntegerKind::Outcome => (-1, i128::MAX, rules::OUTCOME, 128),
            IntegerKind::Confidence => (0, 10_000, rules::CONFIDENCE, 10_001),
            IntegerKind::MinerConfidence => (0, 10_000, rules::MINER_CONFIDENCE, 10_001),
            IntegerKind::SubnetId => (0, i128::MAX, rules::SUBNET_ID, 256),
            IntegerKind::BlockHeight => (0, i128::MAX, rules::BLOCK_HEIGHT, 1 << 31),
        };
        Range { min, max, rule, wide_from }
    }
}

use FieldKind::{Integer, List, Object, String};
use IntegerKind::*;
use KeyPresence::*;
use StringKind::*;

const fn field(key: &'static str, alias: &'static str, kind: FieldKind) -> DocumentField {
    DocumentField { key, alias, kind, presence: Required }
}

const fn marked(
    presence: KeyPresence,
    key: &'static str,
    alias: &'static str,
    kind: FieldKind,
) -> DocumentField {
    DocumentField { key, alias, kind, presence }
}

pub static QUESTION: DocumentType = DocumentType {
    name: "Question",
    fields: &[
        field("version", "", String(Version)),
        marked(Essential, "questionId", "question_id", String(QuestionId)),
        marked(Essential, "requester", "", String(Requester)),
        field("text", "", String(Free)),
        field("resolutionCriteria", "resolution_criteria", String(Free)),
        field("resolutionTime", "resolution_time", Integer(Time)),
        field("expirationTime", "expiration_time", Integer(Time)),
        field("evidencePolicy", "evidence_policy", Object(&POLICY)),
        field("subnetRouting", "subnet_routing", List(&Integer(Netuid))),
        field("reward", "", String(Amount)),
        field("bondAmount", "bond_amount", String(Amount)),
        field("submittedAt", "submitted_at", Integer(Time)),
    ],
};

pub static POLICY: DocumentType = DocumentType {
    name: "EvidencePolicy",
    fields: &[
        field("allowedSourceCategories", "allowed_source_categories", List(&String(Free))),
        field("allowedDomains", "allowed_domains", List(&String(Domain))),
        field("maxAgeHours", "max_age_hours", Integer(MaxAge)),
        field("minSourceCount", "min_source_count", Integer(MinSources)),
    ],
};

pub static VERDICT: DocumentType = DocumentType {
    name: "Verdict",
    fields: &[
        field("version", "", String(Version)),
        marked(Essential, "questionId", "question_id", String(QuestionId)),
        marked(Essential, "outcome", "", Integer(Outcome)),
        field("outcomeLabel", "outcome_label", String(Label)),
        field("confidence", "", Integer(Confidence)),
        field("evidence", "", Object(&EVIDENCE)),
        field("reasoning", "", Object(&REASONING)),
        field("subnetMetadata", "subnet_metadata", Object(&METADATA)),
        field("validatorSignatures", "validator_signatures", String(Signatures)),
        field("timestamp", "", Integer(Time)),
    ],
};

pub static EVIDENCE: DocumentType =
    DocumentType { name: "Evidence", fields: &[field("sources", "", List(&Object(&SOURCE)))] };

pub static SOURCE: DocumentType = DocumentType {
    name: "EvidenceSource",
    fields: &[
        field("url", "", String(Url)),
        marked(Essential, "contentHash", "content_hash", String(ContentHash)),
        field("retrievedAt", "retrieved_at", Integer(Time)),
        field("relevantExcerpt", "relevant_excerpt", String(Free)),
    ],
};

pub static REASONING: DocumentType = DocumentType {
    name: "Reasoning",
    fields: &[
        field("minerProvenance", "miner_provenance", List(&Object(&PROVENANCE))),
        field("consensusRationale", "consensus_rationale", String(Free)),
    ],
};

pub static PROVENANCE: DocumentType = DocumentType {
    name: "MinerProvenance",
    fields: &[
        field("minerHotkey", "miner_hotkey", String(Hotkey)),
        field("individualVerdict", "individual_verdict", Integer(Outcome)),
        field("individualConfidence", "individual_confidence", Integer(MinerConfidence)),
        field("reasoningText", "reasoning_text", String(Free)),
    ],
};

pub static METADATA: DocumentType = DocumentType {
    name: "SubnetMetadata",
    fields: &[
        field("subnetId", "subnet_id", Integer(SubnetId)),
        field("blockHeight", "block_height", Integer(BlockHeight)),
        field("validatorSetHash", "validator_set_hash", String(SetHash)),
        field("weightedValidatorConsensus", "weighted_validator_consensus", String(Free)),
    ],
};

pub static SYNAPSE: DocumentType = DocumentType {
    name: "PelionSynapse",
    fields: &[
        marked(SynapseInput, "question_id", "questionId", String(QuestionId)),
        marked(SynapseInput, "text", "", String(Free)),
        marked(SynapseInput, "resolution_criteria", "resolutionCriteria", String(Free)),
        marked(SynapseInput, "resolution_time", "resolutionTime", Integer(Time)),
        marked(SynapseInput, "evidence_policy", "evidencePolicy", Object(&POLICY)),
        marked(SynapseInput, "deadline", "", Integer(Time)),
        marked(SynapseOutput, "outcome", "", Integer(Outcome)),
        marked(SynapseOutput, "outcome_label", "outcomeLabel", String(Label)),
        marked(SynapseOutput, "confidence", "", Integer(Confidence)),
        marked(SynapseOutput, "evidence", "", Object(&EVIDENCE)),
        marked(SynapseOutput, "reasoning_text", "reasoningText", String(Free)),
    ],
};

pub static TYPES: [&DocumentType; 9] =
    [&QUESTION, &POLICY, &VERDICT, &EVIDENCE, &SOURCE, &REASONING, &PROVENANCE, &METADATA, &SYNAPSE];

pub const TYPE_NAMES: &[&str] = &[
    "Question",
    "EvidencePolicy",
    "Verdict",
    "Evidence",
    "EvidenceSource",
    "Reasoning",
    "MinerProvenance",
    "SubnetMetadata",
    "PelionSynapse",
];

pub fn type_named(name: &str) -> Option<&'static DocumentType> {
    TYPES.into_iter().find(|ty| ty.name == name)
}

/// The most fields that any type has.
pub const MAX_FIELDS: usize = 12;

pub fn label_of(outcome: i128) -> Option<&'static str> {
    match outcome {
        -1 => Some("UNRESOLVABLE"),
        0 => Some("NO"),
        1 => Some("YES"),
        _ => None,
    }
}
