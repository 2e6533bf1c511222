//! Walks a document beside its type, noting every rule that it touches and writing its canonical form.

use super::schema::{DocumentField, DocumentType, FieldKind, IntegerKind, KeyPresence, MAX_FIELDS};
use super::{numbers, relations, rules, schema, strings};
use crate::bittensor::envelope;
use crate::json::{Document, Kind, Node, Path, write_string};
use crate::model::{Audit, Effect, Level};

/// A list with more items than this counts as very long.
const LONG_LIST: usize = 256;
/// Only absent fields by the million make a canonical form longer than this, and no answer could hold it.
const MAX_WRITTEN_BYTES: usize = 32 << 20;

/// Audits `bytes` as a `ty`. The canonical form has `null` wherever a breach leaves no value to write, and
/// there is none at all for text that is not JSON.
pub fn read(ty: &'static DocumentType, bytes: &[u8], audit: &mut Audit) -> Option<Vec<u8>> {
    let document = match Document::parse(bytes) {
        Ok(document) => document,
        Err(error) => {
            // Python's `json` detects UTF-16 and UTF-32, so those are a matter of encoding.
            let wide = bytes.len() > 3 && bytes[..4].contains(&0);
            audit.breaks(if wide { rules::UNICODE } else { rules::JSON }, ("$", error.offset), error.problem);
            return None;
        }
    };
    if document.has_byte_order_mark {
        audit.breaks(rules::BYTE_ORDER_MARK, ("$", 0), "a byte order mark");
    }
    let in_synapse = *ty == schema::SYNAPSE;
    if in_synapse {
        audit.limits_acceptance(rules::SYNAPSE_FORM, "$", "a synapse has no published canonical form");
    }
    let mut reader = Reader { audit, out: Vec::with_capacity(bytes.len()), in_synapse };
    reader.value(FieldKind::Object(ty), document.root(), &Path::Root);
    Some(reader.out)
}

/// How one field was given.
#[derive(Clone, Copy, Default)]
struct Given<'d> {
    last: Option<Node<'d>>,
    times: usize,
    by_alias: bool,
}

struct Reader<'a> {
    audit: &'a mut Audit,
    out: Vec<u8>,
    in_synapse: bool,
}

impl Reader<'_> {
    fn value(&mut self, kind: FieldKind, node: Node, path: &Path) {
        match (kind, node.kind()) {
            (FieldKind::Object(ty), Kind::Object) => self.object(ty, node, path),
            (FieldKind::List(item), Kind::Array) => self.list(*item, node, path),
            (FieldKind::String(kind), Kind::String) => {
                let text = node.string().unwrap_or_default();
                if node.is_flawed() {
                    self.audit.breaks(rules::UNICODE, (path, node), "invalid UTF-8 or an unpaired surrogate");
                } else {
                    strings::audit(kind, &text, (path, node), self.audit);
                }
                if node.is_unescaped() && !node.is_flawed() {
                    self.out.extend_from_slice(node.raw());
                } else {
                    write_string(&mut self.out, &text);
                }
            }
            (FieldKind::Integer(kind), Kind::Integer) => {
                numbers::audit(kind, (path, node), self.audit);
                self.out.extend_from_slice(if node.raw() == b"-0" { b"0" } else { node.raw() });
            }
            (_, found) => {
                match kind {
                    _ if found == Kind::NonFinite => {
                        self.audit.breaks(rules::JSON, (path, node), "not a JSON number")
                    }
                    FieldKind::Integer(kind) => numbers::audit_other_type(kind, (path, node), self.audit),
                    FieldKind::String(_) => self.wrong_type("a string", node, path),
                    FieldKind::List(_) => self.wrong_type("a list", node, path),
                    FieldKind::Object(_) => self.wrong_type("an object", node, path),
                }
                self.out.extend_from_slice(b"null");
            }
        }
    }

    fn wrong_type(&mut self, due: &str, node: Node, path: &Path) {
        self.audit.breaks(rules::TYPE, (path, node), format_args!("{} is not {due}", node.excerpt()));
    }

    fn list(&mut self, item: FieldKind, node: Node, path: &Path) {
        self.out.push(b'[');
        let mut count = 0;
        for value in node.items() {
            let start = self.out.len();
            self.out.extend((count > 0).then_some(b','));
            self.value(item, value, &path.index(count));
            if start > MAX_WRITTEN_BYTES {
                self.out.truncate(start);
            }
            count += 1;
        }
        self.out.push(b']');
        match count {
            0 if matches!(item, FieldKind::Integer(IntegerKind::Netuid)) => {
                self.audit.limits_both(rules::LIST_REPEATS, (path, node), "no netuid");
            }
            0 => self.audit.limits_acceptance(rules::ANY_LENGTH, (path, node), "an empty list"),
            1 => {}
            _ => relations::among_items(item, (path, node), self.audit),
        }
        if count > LONG_LIST {
            self.audit.limits_both(rules::ANY_LENGTH, (path, node), format_args!("{count} items"));
        }
    }

    fn object(&mut self, ty: &'static DocumentType, node: Node, path: &Path) {
        let mut given = [Given::default(); MAX_FIELDS];
        let mut has_flawed_key = false;
        for (position, (key, value)) in node.entries().enumerate() {
            // Most documents keep declaration order, so the field at this position is tried first.
            if ty.fields.get(position).is_some_and(|field| key.is_string(field.key)) {
                given[position].last = Some(value);
                given[position].times += 1;
                continue;
            }
            let name = key.string().unwrap_or_default();
            match ty.fields.iter().position(|field| is_named(ty, field, &name)) {
                Some(at) => {
                    let by_alias = given[at].by_alias || ty.fields[at].key != name;
                    given[at] = Given { last: Some(value), times: given[at].times + 1, by_alias };
                }
                None => {
                    has_flawed_key |= key.is_flawed();
                    self.unknown(ty, &name, key, value, path);
                }
            }
        }
        let mut settled = [None; MAX_FIELDS];
        for (at, field) in ty.fields.iter().enumerate() {
            self.out.extend_from_slice(if at == 0 { b"{\"" } else { b",\"" });
            self.out.extend_from_slice(field.key.as_bytes());
            self.out.extend_from_slice(b"\":");
            let path = &path.field(field.key);
            let mark = self.audit.notes.len();
            let Given { last, times, by_alias } = given[at];
            match last {
                None => self.absent(field, node, path),
                Some(value) if times == 1 => self.field(field, value, path),
                Some(_) => self.repeated(ty, field, node, path),
            }
            if last.is_none() && has_flawed_key {
                // A reader that drops the bad bytes may find the field after all.
                self.audit.soften(mark, Level::Should);
            }
            if let (true, Some(value)) = (by_alias, last) {
                self.aliased(field, given[at], (path, value), mark);
            }
            settled[at] = last.filter(|_| times == 1 && (self.in_synapse || !by_alias));
        }
        self.out.push(b'}');
        if *ty == schema::SYNAPSE
            && let Some(key) = node.repeated_key()
        {
            self.audit.limits_acceptance(rules::REPEATED_KEY, (path, key), "given more than once");
        }
        relations::among_fields(ty, &settled, (path, node), self.audit);
    }

    fn field(&mut self, field: &DocumentField, value: Node, path: &Path) {
        let of_synapse = matches!(field.presence, KeyPresence::SynapseInput | KeyPresence::SynapseOutput);
        if of_synapse && value.is(Kind::Null) {
            if field.presence == KeyPresence::SynapseOutput {
                return self.out.extend_from_slice(b"null");
            } else if matches!(field.kind, FieldKind::Object(_)) {
                return self.absent(field, value, path);
            }
        }
        let mark = self.audit.notes.len();
        self.value(field.kind, value, path);
        let is_limit =
            [rules::QUESTION_ID, rules::HEX_PREFIX, rules::NO_TRIM, rules::LABEL, rules::CONFIDENCE];
        if of_synapse && !value.is_container() {
            for note in self.audit.notes[mark..]
                .iter_mut()
                .filter(|n| n.effect == Effect::Breaks && is_limit.contains(&n.rule))
            {
                // A coerced value stays refused; one that only breaks a Verdict's limit is taken.
                let coerced = matches!(field.kind, FieldKind::Integer(_)) && !value.is(Kind::Integer);
                (note.rule, note.effect) = if coerced {
                    (rules::COERCION, Effect::Breaks)
                } else {
                    (rules::SYNAPSE_LIMITS, Effect::LimitsBoth)
                };
                note.level = note.rule.level;
            }
        }
    }

    fn absent(&mut self, field: &DocumentField, owner: Node, path: &Path) {
        self.out.extend_from_slice(b"null");
        let rule = match field.presence {
            KeyPresence::Required => rules::ABSENT,
            KeyPresence::Essential => rules::ESSENTIAL,
            KeyPresence::SynapseInput => rules::SYNAPSE_INPUTS,
            KeyPresence::SynapseOutput => return,
        };
        self.audit.breaks(rule, (path, owner), "absent");
    }

    /// The last value is written. Its breaches bind only as firmly as the other values' do.
    fn repeated(&mut self, ty: &DocumentType, field: &DocumentField, owner: Node, path: &Path) {
        let (mark, start) = (self.audit.notes.len(), self.out.len());
        let mut level = Level::Must;
        for (_, value) in owner.members().filter(|(name, _)| is_named(ty, field, name)) {
            self.audit.rewind(mark);
            self.out.truncate(start);
            self.field(field, value, path);
            // Go merges repeated objects, which may mend both, and skips a repeated null.
            let may_merge = value.is_container() || value.is(Kind::Null);
            level = level.min(if may_merge { Level::Open } else { self.audit.worst_breach_since(mark) });
        }
        self.audit.soften(mark, level);
        self.audit.limits_both(rules::REPEATED_KEY, (path, owner), "given more than once");
    }

    fn aliased(&mut self, field: &DocumentField, given: Given, place: (&Path, Node), mark: usize) {
        // Whoever does not read this spelling has to refuse it as an unknown key.
        self.audit.soften(mark, if given.times == 1 { Level::Must } else { Level::Should });
        let rule = if self.in_synapse { rules::SYNAPSE_SPELLING } else { rules::SNAKE_CASE };
        self.audit.limits_both(rule, place, format_args!("spelt {}", field.alias));
    }

    fn unknown(&mut self, ty: &DocumentType, name: &str, key: Node, value: Node, owner: &Path) {
        let path = &owner.key(name);
        if *ty != schema::SYNAPSE {
            let mark = self.audit.notes.len();
            self.audit.breaks(rules::UNKNOWN_KEY, (path, key), "not a field");
            // A reader that drops broken characters may be left with a field's name.
            return self.audit.soften(mark, if key.is_flawed() { Level::Should } else { Level::Must });
        }
        if key.is_flawed() || value.walk().any(Node::is_flawed) {
            self.audit.breaks(rules::UNICODE, (path, key), "invalid UTF-8 or an unpaired surrogate");
        } else if let Some(field) = ty.fields.iter().find(|field| field.alias == name && !name.is_empty()) {
            self.audit.limits_both(
                rules::SNAKE_CASE,
                (&owner.field(field.key), key),
                format_args!("spelt {name}"),
            );
        } else if !envelope::is_ordinary(name, value) {
            self.audit.limits_acceptance(
                rules::SYNAPSE_INPUTS,
                (path, value),
                "a value that the SDK would not send",
            );
        }
    }
}

fn is_named(ty: &DocumentType, field: &DocumentField, name: &str) -> bool {
    field.key == name || (field.alias == name && !name.is_empty() && *ty != schema::SYNAPSE)
}
