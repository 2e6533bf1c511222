//! Valid Pelion documents, rich in rare features.

mod strings;

use crate::bittensor::envelope;
use crate::json::Tree;
use crate::json::value::MAX_SAFE_INTEGER;
use crate::model::Level::{Open, Should};
use crate::model::choices::Choices;
use crate::model::near_misses::{alike_as_doubles, alike_in_any_order, with_more};
use crate::model::samples::integer_edge;
use crate::protocols::pelion::bitmap::some_netuids;
use crate::protocols::pelion::schema;
use crate::protocols::pelion::schema::{
    DocumentType, FieldKind, IntegerKind, KeyPresence, StringKind, label_of,
};

const NOW: i128 = 1_767_225_600;
const HOSTS: &[&str] = &["example.org", "news.example.com", "example.net", "a-b.example", "data.gov.example"];

pub fn valid(choices: &mut Choices, ty: &'static DocumentType) -> Tree {
    Builder::new(choices).object(ty)
}

/// One that every JSON library reads alike: camelCase keys, and integers that a double holds.
pub fn ordinary(choices: &mut Choices, ty: &'static DocumentType) -> Tree {
    Builder { max_integer: MAX_SAFE_INTEGER.into(), ordinary: true, ..Builder::new(choices) }.object(ty)
}

struct Builder<'a, 'd> {
    choices: &'a mut Choices<'d>,
    /// Values used so far. Reusing them makes fields equal, or differ by one.
    integers: Vec<i128>,
    last_text: String,
    last_digest: [u8; 32],
    last_amount: String,
    latest_time: i128,
    /// Tells the items of lists apart, since repeats are an open point.
    serial: usize,
    /// One host keeps URLs in ascending order, where accepting them is a MUST.
    host: &'static str,
    notice: usize,
    snake_case: bool,
    max_integer: i128,
    /// Keep to what every JSON library reads alike.
    ordinary: bool,
}

impl<'a, 'd> Builder<'a, 'd> {
    fn new(choices: &'a mut Choices<'d>) -> Self {
        Builder {
            choices,
            integers: vec![1],
            last_text: "same".into(),
            last_digest: [0xab; 32],
            last_amount: "1".into(),
            latest_time: 0,
            serial: 0,
            host: HOSTS[0],
            notice: 0,
            snake_case: false,
            max_integer: i128::MAX,
            ordinary: false,
        }
    }

    fn object(&mut self, ty: &'static DocumentType) -> Tree {
        let is_synapse = *ty == schema::SYNAPSE;
        let is_request = is_synapse && self.choices.one_in("request", 3);
        self.snake_case |= is_synapse && !self.ordinary && self.choices.one_in("snake case", 2);
        let mut object = Tree::Object(Vec::with_capacity(ty.fields.len()));
        for field in ty.fields {
            self.choices.about(field.key);
            let unset = field.presence == KeyPresence::SynapseOutput
                && (is_request || self.choices.rare_at("unset output", Open));
            let value = if unset { Tree::Null } else { self.value(field.kind) };
            if let (Tree::Object(members), false) =
                (&mut object, unset && self.choices.one_in("omit output", 3))
            {
                members.push((field.key.into(), value));
            }
        }
        self.choices.about(ty.name);
        self.relate(ty, &mut object);
        if is_synapse && !self.ordinary && self.choices.one_in("envelope", 2) {
            envelope::add_sample(self.choices, &mut object, ty.name);
        }
        let Tree::Object(members) = &mut object else { return object };

        for field in ty.fields.iter().filter(|field| !field.alias.is_empty() && !is_synapse && !self.ordinary)
        {
            if self.snake_case || (self.choices.rarely_at("alias", Open, 8)) {
                members
                    .iter_mut()
                    .filter(|(key, _)| key.as_text() == Some(field.key))
                    .for_each(|(key, _)| *key = field.alias.into());
            }
        }
        object
    }

    /// Sets the fields that depend on others.
    fn relate(&mut self, ty: &DocumentType, object: &mut Tree) {
        let integer = |object: &mut Tree, key| match object.get_mut(key) {
            Some(&mut Tree::Integer(value)) => Some(value),
            _ => None,
        };
        let latest = if self.choices.reaches(Should) {
            self.max_integer.min(i64::MAX.into())
        } else {
            i32::MAX.into()
        };
        let gap = self.choices.pick("expiry gap", &[0, 0, 1, 3600, 86_400, 1 << 31, 1 << 32]);
        if *ty == schema::QUESTION && !self.ordinary {
            self.draw_close(object);
        }
        if let Some(resolution) = integer(object, "resolutionTime") {
            object.set("expirationTime", Tree::Integer((resolution + gap).min(latest.max(resolution))));
            if integer(object, "submittedAt").is_some_and(|time| time > resolution)
                && !self.choices.rare_at("late submission", Open)
            {
                object.set("submittedAt", Tree::Integer(resolution));
            }
        }
        for key in ["timestamp", "deadline"] {
            if integer(object, key).is_some_and(|time| time < self.latest_time)
                && !self.choices.rare_at("early time", Should)
            {
                object.set(key, Tree::Integer(self.latest_time));
            }
        }
        let key = if *ty == schema::SYNAPSE { "outcome_label" } else { "outcomeLabel" };
        if let Some((outcome, Tree::Text(label))) = integer(object, "outcome").zip(object.get_mut(key))
            && !label.is_empty()
            && !self.choices.rare_at("wrong label", Open)
        {
            *label = label_of(outcome).map_or_else(|| format!("{label}!").into(), Into::into);
        }
    }

    /// Sometimes gives a Question times or amounts that only exact arithmetic tells apart.
    fn draw_close(&mut self, question: &mut Tree) {
        if self.choices.rarely_at("times within a double", Should, 4) {
            let (submitted, resolution) = alike_as_doubles(self.choices);
            question.set("submittedAt", submitted);
            question.set("resolutionTime", resolution);
        }
        if self.choices.rarely("amounts within a double", 4) {
            let (reward, bond) = alike_in_any_order(self.choices);
            question.set("reward", reward.to_string());
            question.set("bondAmount", bond.to_string());
        }
    }

    fn value(&mut self, kind: FieldKind) -> Tree {
        match kind {
            FieldKind::Object(ty) => self.object(ty),
            FieldKind::List(item) => self.list(*item),
            FieldKind::Integer(kind) => Tree::Integer(self.integer(kind)),
            FieldKind::String(kind @ (StringKind::Url | StringKind::Domain | StringKind::Hotkey))
                if self.choices.rare_at("address with more", Open) =>
            {
                let address = self.string(kind);
                with_more(self.choices, &address).into()
            }
            FieldKind::String(kind) => self.string(kind).into(),
        }
    }

    fn list(&mut self, item: FieldKind) -> Tree {
        let (repeats, is_empty) =
            (self.choices.rare_at("repeat item", Open), self.choices.rarely_at("empty list", Should, 2));
        let mut items: Vec<Tree> = if is_empty {
            return Tree::List(Vec::new());
        } else if let FieldKind::Integer(_) = item {
            some_netuids(self.choices).into_iter().map(Tree::from).collect()
        } else {
            let most = if self.choices.word().is_multiple_of(24) { 300 } else { 40 };
            let count = self.choices.count("items", 4, most);
            let mut distinct = |at: usize| match self.value(item) {
                Tree::Text(text) if at > 0 && matches!(item, FieldKind::String(StringKind::Free)) => {
                    let middle = text.floor_char_boundary(1);
                    format!("{}{at}{}", &text[..middle], &text[middle..]).into()
                }
                other => other,
            };
            (0..count).map(&mut distinct).collect()
        };
        if repeats {
            items.push(self.choices.pick("repeated item", &items));
        }
        self.integers.push(items.len() as i128);
        Tree::List(items)
    }

    fn integer(&mut self, kind: IntegerKind) -> i128 {
        let (choices, range) = (&mut *self.choices, kind.range());
        let top = match () {
            () if choices.rare_at("beyond u64", Open) => i128::from(u64::MAX) + 1,
            () if choices.rare_at("wide integer", Should) => i64::MAX.into(),
            () => range.wide_from - 1,
        };
        let (bottom, top) =
            (if kind == IntegerKind::Time { 0 } else { range.min }, top.min(range.max).min(self.max_integer));
        let usual = match kind {
            IntegerKind::Time => NOW + choices.below("time", 1 << 24) as i128,
            IntegerKind::Outcome => choices.pick("outcome", &[-1, 0, 1, 2]),
            IntegerKind::Confidence | IntegerKind::MinerConfidence => {
                choices.below("confidence", 10_001) as i128
            }
            IntegerKind::BlockHeight => choices.below("block height", 1 << 23) as i128,
            _ => bottom + choices.size("small integer", 0, 100) as i128,
        };
        let unusual = match choices.below("integer kind", 8) {
            _ if !choices.rare("unusual integer") && top < range.wide_from => None,
            0 | 7 => Some(bottom + choices.pick("above bottom", &[0, 0, 0, 1])),
            1 | 2 => Some(top - choices.pick("below top", &[0, 0, 0, 1])),
            3 => Some(integer_edge(choices, top.ilog2() + 1)),
            4 => Some(
                10i128.pow(choices.below("power of ten", top.ilog10() as usize + 1) as u32)
                    * choices.pick("round factor", &[1, 5]),
            ),
            5 => Some(i128::from(choices.word()) % (top + 1)),
            _ => Some(
                self.integers[self.integers.len() - choices.size("earlier integer", 1, self.integers.len())]
                    + choices.pick("beside earlier", &[0, 0, 0, 1, -1]),
            ),
        };
        let value = unusual.map_or(usual, |value| value.clamp(bottom, top));
        self.integers.push(value);
        if kind == IntegerKind::Time {
            self.latest_time = self.latest_time.max(value);
        }
        value
    }
}
