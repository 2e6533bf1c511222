//! What a protocol tells the rest of the harness about each thing that an implementation can be asked.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::choices::Choices;
use super::compare::compare_terms;
use super::schema::schema_of;
use super::{Audit, Format, Level, Rule, Shape, general};
use crate::json::value::Object;

/// An operation as its protocol writes it, with a typed input. The value holds its settings, if it has any.
pub trait Definition: Send + Sync {
    type Input: DeserializeOwned + JsonSchema;
    /// Gives the answer's schema. The audit gives its values, each with the rule that binds it.
    type Answer: JsonSchema;
    const NAME: &'static str;
    const SUMMARY: &'static str;
    const ROLE: ProfileRole;
    /// Its share of a fuzz run, by how much there is to get wrong.
    const WEIGHT: usize;
    /// Those that the input's fields name.
    const FORMATS: &'static [Format] = &[];

    fn input_schema(&self) -> Value {
        schema_of::<Self::Input>()
    }

    fn audit(&self, input: &Self::Input) -> Audit;

    /// Every way in which a well-shaped answer departs from the audit, open points included. It is called
    /// only for an answer that is not the reference's own.
    fn review(&self, _input: &Self::Input, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        compare_terms(audit, answer, None)
    }

    /// Further requests that still bind an answer which departs from the reference's with permission.
    fn relations(&self, _input: &Self::Input, _audit: &Audit, _answer: &Object) -> Vec<Relation> {
        Vec::new()
    }

    /// An input that is valid, or breaks a rule on purpose.
    fn generate(&self, choices: &mut Choices) -> Value;

    /// Rewrites a built-in or generated input, which is made for the published protocol, so that it tests the
    /// same point under these settings.
    fn adapt(&self, _input: &mut Value) {}
}

/// A [`Definition`] as the rest of the harness uses it: with inputs in JSON, of the shape `input`.
pub struct Operation {
    pub name: &'static str,
    pub summary: &'static str,
    pub role: ProfileRole,
    pub weight: usize,
    pub input_schema: Value,
    pub answer_schema: Value,
    pub input: Shape,
    pub answer: Shape,
    pub audit: Box<dyn Fn(&Value) -> Audit + Send + Sync>,
    pub review: OfAnswer<Deviation>,
    pub relations: OfAnswer<Relation>,
    pub generate: Box<dyn Fn(&mut Choices) -> Value + Send + Sync>,
    pub adapt: &'static (dyn Fn(&mut Value) + Send + Sync),
}

type OfAnswer<T> = Box<dyn Fn(&Value, &Audit, &Object) -> Vec<T> + Send + Sync>;

impl Operation {
    pub fn new<D: Definition + 'static>(definition: D) -> Operation {
        let definition: &'static D = Box::leak(Box::new(definition));
        let (input_schema, answer_schema) = (definition.input_schema(), schema_of::<D::Answer>());
        let read = |input: &Value| D::Input::deserialize(input);
        Operation {
            name: D::NAME,
            summary: D::SUMMARY,
            role: D::ROLE,
            weight: D::WEIGHT,
            input: Shape::from_schema(&input_schema, D::FORMATS),
            answer: Shape::from_schema(&answer_schema, &[]),
            input_schema,
            answer_schema,
            audit: Box::new(move |input| {
                read(input).map_or_else(unreadable, |input| definition.audit(&input))
            }),
            review: Box::new(move |input, audit, answer| {
                read(input).map(|input| definition.review(&input, audit, answer)).unwrap_or_default()
            }),
            relations: Box::new(move |input, audit, answer| {
                read(input).map(|input| definition.relations(&input, audit, answer)).unwrap_or_default()
            }),
            generate: Box::new(|choices| {
                let mut input = definition.generate(choices);
                definition.adapt(&mut input);
                input
            }),
            adapt: Box::leak(Box::new(|input: &mut Value| definition.adapt(input))),
        }
    }

    /// Makes half of what is generated from the inputs of these seeds: one of them, with a few of its keys generated afresh.
    pub fn seeded_with<S: Send + Sync + 'static>(
        self,
        seeds: Vec<S>,
        input_of: fn(&S) -> Value,
    ) -> Operation {
        if seeds.is_empty() {
            return self;
        }
        let (fresh, adapt) = (self.generate, self.adapt);
        let generate = move |choices: &mut Choices| {
            let mut input = fresh(choices);
            if choices.uniform(2) == 0 {
                let mut own = input_of(&seeds[choices.uniform(seeds.len())]);
                adapt(&mut own);
                for (key, value) in own.as_object().into_iter().flatten().filter(|_| choices.uniform(4) > 0) {
                    input[key] = value.clone();
                }
            }
            input
        };
        Operation { generate: Box::new(generate), ..self }
    }
}

/// The reference refuses an input of the wrong shape, and holds nobody else to anything.
pub fn unreadable(error: serde_json::Error) -> Audit {
    let mut audit = Audit::new(general::SURVIVES_ANYTHING);
    audit.breaks(general::SURVIVES_ANYTHING, "$", format_args!("not an input of this operation: {error}"));
    audit.soften(0, Level::Open);
    audit.unreachable = true;
    audit
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProfileRole {
    /// Needed for the offline profile of the protocols named.
    Core(&'static [&'static str]),
    Extra,
    /// No formula is published, so answers bind only among targets declared equivalent.
    ByAgreement,
}

/// A part of an answer that is not what was due.
#[derive(Clone, Debug)]
pub struct Deviation {
    pub key: &'static str,
    pub rule: &'static Rule,
    pub level: Level,
    /// The place that identifies the cause, which may be wider than the place in the message.
    pub path: String,
    pub message: String,
    pub likely_cause: Option<String>,
}

impl Deviation {
    pub fn new(key: &'static str, rule: &'static Rule, message: String) -> Deviation {
        Deviation { key, rule, level: rule.level, path: format!("$.{key}"), message, likely_cause: None }
    }

    /// Charges the deviation to a rule that explains it better.
    pub fn blame(&mut self, rule: &'static Rule) {
        (self.rule, self.level) = (rule, rule.level);
    }

    pub fn set_cause(&mut self, cause: &str) {
        self.likely_cause = Some(cause.into());
    }
}

/// A second input for the same operation, whose answer must equal, or differ from, the first one's.
#[derive(Clone, Debug)]
pub struct Relation {
    pub rule: &'static Rule,
    pub input: Value,
    /// How the second input was made: "with its keys reversed".
    pub change: String,
    pub expects_same: bool,
}
