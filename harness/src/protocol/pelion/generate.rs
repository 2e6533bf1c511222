//! Pelion documents for the fuzzer: valid ones rich in rare features, and ones with a rule broken.

use serde_json::{Value, json};

use super::bitmap::some_netuids;
use super::schema::{self, FieldKind, IntegerKind, Presence, StringKind, Type, label_of};
use crate::protocol::Level::{Open, Should};
use crate::protocol::dice::Dice;
use crate::protocol::json::Tree;
use crate::protocol::samples::{
    EDGE_SPACE, any_value, integer_edge, long_prose, prose, special_character, spell,
};
use crate::protocol::value::{MAX_SAFE_INTEGER, encode};
use crate::protocol::wire::{envelope, ss58};

const NOW: i128 = 1_767_225_600;
const HOSTS: &[&str] = &["example.org", "news.example.com", "example.net", "a-b.example", "data.gov.example"];
const TWO_TO_256: &str = "115792089237316195423570985008687907853269984665640564039457584007913129639936";

pub fn canonical_input(dice: &mut Dice) -> Value {
    let whole = [&schema::QUESTION, &schema::QUESTION, &schema::VERDICT, &schema::VERDICT, &schema::SYNAPSE];
    let ty = if dice.one_in(4) { dice.pick(&schema::TYPES) } else { dice.pick(&whole) };
    json!({"type": ty.name, "bytes": encode(&document(dice, ty, 40))})
}

pub fn commit_input(dice: &mut Dice) -> Value {
    json!({"bytes": encode(&document(dice, &schema::VERDICT, 15))})
}

pub fn request(dice: &mut Dice) -> Vec<u8> {
    dice.plan_faults(5, 20);
    let mut body = Builder::new(dice).object(&schema::SYNAPSE);
    // Lists are hashed as Python prints them, which has escapes of its own.
    if let Some(Tree::List(categories)) =
        body.get_mut("evidence_policy").and_then(|policy| policy.children_mut().next())
    {
        categories.push(format!("a{}{}z", special_character(dice), special_character(dice)).into());
    }
    spell(dice, body)
}

/// A document that has a fault in about `faulty_percent` of cases.
pub fn document(dice: &mut Dice, ty: &'static Type, faulty_percent: usize) -> Vec<u8> {
    dice.plan_faults(faulty_percent, if ty.fields.len() > 4 { 20 } else { 5 });
    let tree = Builder::new(dice).object(ty);
    spell(dice, tree)
}

/// A valid document as ordinary JSON, with every integer one that a double holds.
pub fn valid_value(dice: &mut Dice, ty: &'static Type) -> Value {
    dice.plan_faults(0, 0);
    let tree =
        Builder { max_integer: MAX_SAFE_INTEGER.into(), ordinary: true, ..Builder::new(dice) }.object(ty);
    serde_json::from_slice(&tree.compact()).expect("a document without faults is JSON")
}

pub fn admissible_input(dice: &mut Dice) -> Value {
    let mut question = valid_value(dice, &schema::QUESTION);
    let mut verdict = valid_value(dice, &schema::VERDICT);
    if !dice.one_in(4) {
        let id = question["questionId"].as_str().unwrap_or_default();
        verdict["questionId"] =
            if dice.one_in(3) { id.to_uppercase().replace('X', "x") } else { id.into() }.into();
    }
    fit_evidence(dice, &mut question, &mut verdict["evidence"]);
    json!({"question": question, "verdict": verdict})
}

pub fn score_input(dice: &mut Dice) -> Value {
    let mut question = valid_value(dice, &schema::QUESTION);
    let mut reply = valid_value(dice, &schema::SYNAPSE);
    if reply["evidence"].is_object() {
        fit_evidence(dice, &mut question, &mut reply["evidence"]);
    }
    let outcome = reply["outcome"].as_i64().filter(|_| !dice.one_in(4)).unwrap_or(1);
    json!({"question": question, "outcome": outcome, "bytes": encode(&spell(dice, Tree::from(&reply)))})
}

/// Moves evidence to the edges of the policy, where its checks can go either way.
fn fit_evidence(dice: &mut Dice, question: &mut Value, evidence: &mut Value) {
    let resolution = question["resolutionTime"].as_i64().unwrap_or_default();
    let policy = &mut question["evidencePolicy"];
    let oldest =
        resolution.saturating_sub(policy["maxAgeHours"].as_i64().unwrap_or_default().saturating_mul(3600));
    let Some(sources) = evidence["sources"].as_array_mut() else { return };
    policy["minSourceCount"] = (sources.len() + dice.pick(&[0, 1, 1, 2])).saturating_sub(1).max(1).into();
    let domains: Vec<_> =
        policy["allowedDomains"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    for (at, source) in sources.iter_mut().enumerate().filter(|_| !domains.is_empty()) {
        let domain = dice.pick(&domains);
        let host = match dice.below(16) {
            0 => format!("not{domain}"),
            1 => format!("{domain}.other.example"),
            2 => format!("{domain}@other.example"),
            3 => format!("other.example/{domain}"),
            4 => format!("{domain}:8443"),
            5 => domain.to_ascii_uppercase(),
            6 => format!("sub.{domain}"),
            _ => domain.to_owned(),
        };
        source["url"] = format!("https://{host}/{at}").into();
        let time = dice.pick(&[
            oldest.saturating_sub(1),
            oldest,
            oldest,
            oldest.saturating_add(1),
            resolution,
            resolution,
        ]);
        source["retrievedAt"] = time.clamp(0, MAX_SAFE_INTEGER).into();
    }
}

struct Builder<'a, 'd> {
    dice: &'a mut Dice<'d>,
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
    snake_case: bool,
    max_integer: i128,
    /// Keep to what every JSON library reads alike.
    ordinary: bool,
}

impl<'a, 'd> Builder<'a, 'd> {
    fn new(dice: &'a mut Dice<'d>) -> Self {
        Builder {
            dice,
            integers: vec![1],
            last_text: "same".into(),
            last_digest: [0xab; 32],
            last_amount: "1".into(),
            latest_time: 0,
            serial: 0,
            host: HOSTS[0],
            snake_case: false,
            max_integer: i128::MAX,
            ordinary: false,
        }
    }

    fn object(&mut self, ty: &'static Type) -> Tree {
        let is_synapse = *ty == schema::SYNAPSE;
        let is_request = is_synapse && self.dice.one_in(3);
        self.snake_case |= is_synapse && !self.ordinary && self.dice.one_in(2);
        let mut object = Tree::Object(Vec::with_capacity(ty.fields.len()));
        for field in ty.fields {
            let unset = field.presence == Presence::SynapseOutput && (is_request || self.dice.rare_at(Open));
            let value = if unset { Tree::Null } else { self.value(field.kind) };
            if let (Tree::Object(members), false) = (&mut object, unset && self.dice.one_in(3)) {
                members.push((field.key.into(), value));
            }
        }
        self.relate(ty, &mut object);
        if is_synapse && !self.ordinary && self.dice.one_in(2) {
            envelope::add_sample(self.dice, &mut object, ty.name);
        }
        let Tree::Object(members) = &mut object else { return object };
        if self.dice.fault() {
            self.break_members(ty, members);
        }
        for field in ty.fields.iter().filter(|field| !field.alias.is_empty() && !is_synapse && !self.ordinary)
        {
            if self.snake_case || (self.dice.rare_at(Open) && self.dice.one_in(8)) {
                members
                    .iter_mut()
                    .filter(|(key, _)| key.as_text() == Some(field.key))
                    .for_each(|(key, _)| *key = field.alias.into());
            }
        }
        object
    }

    fn break_members(&mut self, ty: &Type, members: &mut Vec<(Tree, Tree)>) {
        const STRANGERS: &[&str] = &[
            "note",
            "callbackContract",
            "callback_selector",
            "evidenceHash",
            "reasoning_hash",
            "__proto__",
            "",
        ];
        let (at, field) = (self.dice.below(members.len()), &ty.fields[self.dice.below(ty.fields.len())]);
        match self.dice.below(7) {
            0..=2 => drop(members.remove(at)),
            3 => members[at].0 = members[at].0.as_text().unwrap_or_default().to_uppercase().into(),
            4 => members.push((field.key.into(), self.value(field.kind))),
            _ => members.insert(at, (self.dice.pick(STRANGERS).into(), any_value(self.dice))),
        }
    }

    /// Sets the fields that depend on others.
    fn relate(&mut self, ty: &Type, object: &mut Tree) {
        let integer = |object: &mut Tree, key| match object.get_mut(key) {
            Some(&mut Tree::Integer(value)) => Some(value),
            _ => None,
        };
        let latest =
            if self.dice.reaches(Should) { self.max_integer.min(i64::MAX.into()) } else { i32::MAX.into() };
        let gap = self.dice.pick(&[0, 0, 1, 3600, 86_400, 1 << 31, 1 << 32]);
        if let Some(resolution) = integer(object, "resolutionTime") {
            let early = !self.ordinary && (self.dice.fault() || self.dice.fault());
            let expiration =
                if early { resolution - gap.max(1) } else { (resolution + gap).min(latest.max(resolution)) };
            if integer(object, "expirationTime").is_some() {
                object.set("expirationTime", Tree::Integer(expiration));
            }
            if integer(object, "submittedAt").is_some_and(|time| time > resolution)
                && !self.dice.rare_at(Open)
            {
                object.set("submittedAt", Tree::Integer(resolution));
            }
        }
        for key in ["timestamp", "deadline"] {
            if integer(object, key).is_some_and(|time| time < self.latest_time) && !self.dice.rare_at(Open) {
                object.set(key, Tree::Integer(self.latest_time));
            }
        }
        let key = if *ty == schema::SYNAPSE { "outcome_label" } else { "outcomeLabel" };
        if let Some((outcome, Tree::Text(label))) = integer(object, "outcome").zip(object.get_mut(key))
            && !label.is_empty()
            && !self.dice.rare_at(Open)
        {
            *label = label_of(outcome).map_or_else(|| format!("{label}!").into(), Into::into);
        }
    }

    fn value(&mut self, kind: FieldKind) -> Tree {
        let faulty = self.dice.fault();
        if faulty && self.dice.one_in(3) {
            return any_value(self.dice);
        }
        match kind {
            FieldKind::Object(ty) => self.object(ty),
            FieldKind::List(item) => self.list(*item),
            FieldKind::Integer(kind) if faulty => self.bad_integer(kind),
            FieldKind::Integer(kind) => Tree::Integer(self.integer(kind)),
            FieldKind::String(kind) => {
                let text = self.string(kind);
                if faulty { self.bad_string(kind, text) } else { text.into() }
            }
        }
    }

    fn list(&mut self, item: FieldKind) -> Tree {
        let mut items: Vec<Tree> = if let FieldKind::Integer(kind) = item {
            let mut netuids = some_netuids(self.dice);
            if !self.dice.one_in(3) {
                netuids.sort_unstable();
            }
            let mut items: Vec<_> = netuids.into_iter().map(Tree::from).collect();
            if self.dice.fault() {
                items.insert(self.dice.below(items.len() + 1), self.bad_integer(kind));
            }
            items
        } else {
            let most = if self.dice.one_in(40) { 300 } else { 20 };
            let count = if self.dice.rare() { self.dice.size(1, most) } else { self.dice.between(1, 3) };
            let mut distinct = |at: usize| match self.value(item) {
                Tree::Text(text) if at > 0 && matches!(item, FieldKind::String(StringKind::Free)) => {
                    let middle = text.floor_char_boundary(1);
                    format!("{}{at}{}", &text[..middle], &text[middle..]).into()
                }
                other => other,
            };
            (0..count).map(&mut distinct).collect()
        };
        if self.dice.rare_at(Open) {
            items.push(self.dice.pick(&items));
        } else if self.dice.rare_at(Should) && self.dice.one_in(3) {
            items.clear();
        }
        Tree::List(items)
    }

    fn integer(&mut self, kind: IntegerKind) -> i128 {
        let (dice, range) = (&mut *self.dice, kind.range());
        let top = match () {
            () if dice.rare_at(Open) => i128::from(u64::MAX) + 1,
            () if dice.rare_at(Should) => i64::MAX.into(),
            () => range.wide_from - 1,
        };
        let (bottom, top) = (range.min.max(0), top.min(range.max).min(self.max_integer));
        let usual = match kind {
            IntegerKind::Time => NOW + dice.below(1 << 24) as i128,
            IntegerKind::Outcome => dice.pick(&[-1, 0, 1, 2]),
            IntegerKind::Confidence | IntegerKind::MinerConfidence => dice.below(10_001) as i128,
            IntegerKind::BlockHeight => dice.below(1 << 23) as i128,
            _ => bottom + dice.size(0, 100) as i128,
        };
        let unusual = match dice.below(7) {
            _ if !dice.rare() && top < range.wide_from => None,
            0 => Some(bottom + dice.pick(&[0, 0, 1])),
            1 => Some(top - dice.pick(&[0, 0, 1])),
            2 | 3 => Some(integer_edge(dice, top.ilog2() + 1)),
            4 => Some(10i128.pow(dice.below(top.ilog10() as usize + 1) as u32) * dice.pick(&[1, 5])),
            5 => Some(i128::from(dice.word()) % (top + 1)),
            _ => Some(dice.pick(&self.integers) + dice.pick(&[0, 0, 1, -1])),
        };
        let value = unusual.map_or(usual, |value| value.clamp(bottom, top));
        self.integers.push(value);
        if kind == IntegerKind::Time {
            self.latest_time = self.latest_time.max(value);
        }
        value
    }

    fn bad_integer(&mut self, kind: IntegerKind) -> Tree {
        let (valid, range) = (self.integer(kind), kind.range());
        let wrap = 1i128 << self.dice.pick(&[8, 16, 32, 64]);
        match self.dice.below(12) {
            0..=2 => Tree::Integer(range.min.max(-1) - 1),
            3..=5 => Tree::Integer(if range.max < i128::MAX { range.max + 1 } else { range.min.max(0) - 1 }),
            6 => Tree::Integer(valid + wrap),
            7 => Tree::Integer(valid - wrap),
            8 | 9 => {
                Tree::raw(format!("{valid}{}", self.dice.pick(&[".0", ".5", ".5", "e0", ".000001", "E-1"])))
            }
            10 => format!("{}{valid}", self.dice.pick(&["", "", " ", "+", "0x"])).into(),
            _ => Tree::Bool(self.dice.one_in(2)),
        }
    }

    fn hex(&mut self, prefix: &str, bytes: usize) -> String {
        let mut digest: [u8; 32] = self.dice.noise();
        if self.dice.rare() {
            match self.dice.below(6) {
                0 => digest = [self.dice.pick(&[0, 0xff, 0x11]); 32],
                1 => digest[..self.dice.size(1, 31)].fill(0),
                2 => digest[self.dice.size(1, 31)..].fill(0),
                3 | 4 => digest = self.last_digest,
                _ => {}
            }
        }
        self.last_digest = digest;
        let mut digits = hex::encode(digest.iter().cycle().take(bytes).copied().collect::<Vec<_>>());
        if self.dice.rare_at(Should) {
            digits[self.dice.pick(&[0, bytes])..].make_ascii_uppercase();
        }
        prefix.to_owned() + &digits
    }

    fn string(&mut self, kind: StringKind) -> String {
        self.serial += 1;
        if kind == StringKind::Url && self.dice.rare() && self.dice.one_in(2) {
            self.host = self.dice.pick(HOSTS);
        }
        match kind {
            StringKind::Version => "0.1".into(),
            StringKind::QuestionId | StringKind::SetHash => self.hex("0x", 32),
            StringKind::Requester => self.hex("0x", 20),
            StringKind::ContentHash => self.hex("sha256:", 32),
            StringKind::Signatures => {
                let bytes = self.dice.pick(&[1, 32, 64, 64, 65, 96]);
                self.hex("0x", bytes)
            }
            StringKind::Amount => self.amount(),
            StringKind::Label => prose(self.dice),
            StringKind::Free => self.free_text(),
            StringKind::Url | StringKind::Domain | StringKind::Hotkey if self.dice.rare_at(Open) => {
                self.free_text()
            }
            StringKind::Url if self.dice.rare_at(Should) => {
                let start = self.dice.pick(&[
                    "http://",
                    "https://",
                    "HTTPS://",
                    "https://www.",
                    "https://user@",
                    "https://A.",
                ]);
                let end = self.dice.pick(&[
                    "",
                    "/",
                    ":443/a",
                    "/a/../b",
                    "/?b=1&a=2",
                    "/#top",
                    "/caf%c3%a9",
                    "/%7Ea",
                    "//a'",
                ]);
                format!("{start}s{}.{}{end}", self.serial, self.dice.pick(HOSTS))
            }
            StringKind::Url => format!("https://{}/notice/{:04}", self.host, self.serial),
            StringKind::Domain => {
                let start = if self.dice.rare_at(Should) { self.dice.pick(&["www.", "A."]) } else { "" };
                format!("{start}d{}.{}", self.serial, self.dice.pick(HOSTS))
            }
            StringKind::Hotkey if self.dice.one_in(2) => {
                format!("frontier-council:acme:model-{}", self.serial)
            }
            StringKind::Hotkey => ss58::encode(&self.dice.noise()),
        }
    }

    fn amount(&mut self) -> String {
        let dice = &mut *self.dice;
        self.last_amount = match dice.below(4) {
            _ if dice.rare_at(Open) => dice.pick(&["007", "00", TWO_TO_256]).into(),
            0 if dice.rare_at(Should) => ruint::aliases::U256::MAX.to_string(),
            1 if dice.rare_at(Should) => {
                format!("{}{}", dice.between(1, 9), "0".repeat(dice.between(18, 76)))
            }
            _ if dice.rare_at(Should) => integer_edge(dice, 64).to_string(),
            0 if dice.rare() => "0".into(),
            1 if dice.rare() => self.last_amount.clone(),
            _ if dice.rare() => integer_edge(dice, 63).min(i64::MAX.into()).to_string(),
            _ => (dice.size(1, 5000) * 1000).to_string(),
        };
        self.last_amount.clone()
    }

    fn free_text(&mut self) -> String {
        let dice = &mut *self.dice;
        let text = match dice.below(12) {
            0 if dice.rare() => return self.last_text.clone(),
            // Length alone leaves every rule of form a MUST, so it needs no leave from the case's reach.
            1 if dice.rare() && self.serial < 40 => return long_prose(dice),
            2 | 3 if dice.rare_at(Should) => String::new(),
            4 | 5 if dice.rare_at(Should) => dice.pick(EDGE_SPACE).to_owned() + &prose(dice),
            6 | 7 if dice.rare_at(Should) => prose(dice) + dice.pick(EDGE_SPACE),
            _ => prose(dice),
        };
        self.last_text.clone_from(&text);
        text
    }

    fn bad_string(&mut self, kind: StringKind, mut text: String) -> Tree {
        let dice = &mut *self.dice;
        let near_misses: &[&str] = match kind {
            StringKind::Version => {
                &["0.2", "0.10", "0.1.0", "1.0", "00.1", ".1", "v0.1", "0", "0,1", "0.1a", "0x1", ""]
            }
            StringKind::Amount => &[
                "ten", "NaN", "-", ".", "x", "", "-1", "+1", "1.5", "1e6", "0x10", "1_000", "1,000", "١٢",
                "²",
            ],
            StringKind::Label => &["", "", " "],
            StringKind::Free | StringKind::Url | StringKind::Domain | StringKind::Hotkey => {
                return Tree::raw(dice.pick(&[
                    &b"\"a\\ud800\""[..],
                    b"\"\\udc00b\"",
                    b"\"a\xff\"",
                    b"\"a\nb\"",
                    b"5",
                    b"null",
                ]));
            }
            _ => &[],
        };
        if !near_misses.is_empty() && !dice.one_in(5) {
            return dice.pick(near_misses).into();
        }
        let anywhere = dice.below(text.len());
        let at = text.floor_char_boundary(
            dice.pick(&[0, 1, 2, 6, 7, anywhere, anywhere, text.len() - 1]).min(text.len() - 1),
        );
        let stray =
            dice.pick(&["g", "G", "_", " ", "-", "+", "x", "/", ":", "@", "`", "\n", "٣", "ａ", "\0"]);
        match dice.below(10) {
            0 => text.truncate(text.floor_char_boundary(text.len().saturating_sub(dice.between(1, 2)))),
            1 => text += dice.pick(&["0", "00", "\n", " ", "g"]),
            2 => {
                text = text
                    .replacen("0x", dice.pick(&["", "0X", "00", "0x0x", " 0x"]), 1)
                    .replacen("sha256:", "SHA256:", 1)
            }
            3 => {
                text = text
                    .replacen("sha256:", dice.pick(&["", "sha512:", "sha256", "0x", "xsha256:"]), 1)
                    .replacen("0x", "", 1)
            }
            4 => text.truncate(at),
            5 => text.insert_str(at, special_character(dice)),
            _ => text.replace_range(at..text.ceil_char_boundary(at + 1), stray),
        }
        text.into()
    }
}
