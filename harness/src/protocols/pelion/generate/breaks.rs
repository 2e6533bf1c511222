//! Breaks one rule in a valid document, and leaves the rest as it is.

use crate::json::Tree;
use crate::model::choices::Choices;
use crate::model::near_misses::{alike_as_doubles, with_more};
use crate::model::samples::{any_value, special_character};
use crate::protocols::pelion::schema::{DocumentField, DocumentType, FieldKind, IntegerKind, StringKind};

const STRANGERS: &[&str] =
    &["note", "callbackContract", "callback_selector", "evidenceHash", "reasoning_hash", "__proto__", ""];

/// How much there is to get wrong: a constraint counts for more than a bare type.
fn weight(kind: FieldKind) -> usize {
    match kind {
        FieldKind::Object(ty) => ty.fields.iter().map(field_weight).sum(),
        FieldKind::List(item) => 1 + weight(*item),
        FieldKind::Integer(IntegerKind::Time) => 1,
        FieldKind::String(StringKind::Free | StringKind::Url | StringKind::Domain | StringKind::Hotkey) => 1,
        FieldKind::String(StringKind::Signatures | StringKind::SetHash)
        | FieldKind::Integer(IntegerKind::Netuid | IntegerKind::Outcome) => 2,
        FieldKind::Integer(IntegerKind::Confidence | IntegerKind::MinerConfidence) => 8,
        _ => 4,
    }
}

fn field_weight(field: &DocumentField) -> usize {
    if field.key == "expirationTime" { 8 } else { weight(field.kind) }
}

pub fn break_object(choices: &mut Choices, ty: &DocumentType, object: &mut Tree) {
    let field = &ty.fields[choices.weighted("broken field", ty.fields.iter().map(field_weight))];
    if field.key == "expirationTime" && !choices.one_in("other break", 8) {
        return expire_early(choices, object);
    }
    let Tree::Object(members) = object else { return };
    let Some(at) =
        members.iter().position(|(key, _)| [field.key, field.alias].contains(&key.as_text().unwrap_or("-")))
    else {
        return;
    };
    match choices.below("field break", weight(field.kind).max(4) * 6) {
        0..=2 => drop(members.remove(at)),
        3 => members[at].0 = field.key.to_uppercase().into(),
        4 => members.insert(at, (choices.pick("unknown key", STRANGERS).into(), any_value(choices))),
        5..=8 => members[at].1 = any_value(choices),
        _ => break_value(choices, field.kind, &mut members[at].1),
    }
}

/// Puts more before or after one of the strings that have a syntax, each of which is about as likely.
pub fn add_more(choices: &mut Choices, kind: FieldKind, value: &mut Tree) {
    match (kind, value) {
        (FieldKind::Object(ty), object) => {
            let weights = ty.fields.iter().map(|field| strings_with_syntax(field.kind));
            let Some(field) = ty.fields.get(choices.weighted("field with more", weights)) else { return };
            let key = if object.get_mut(field.key).is_some() { field.key } else { field.alias };
            if let Some(member) = object.get_mut(key) {
                add_more(choices, field.kind, member);
            }
        }
        (FieldKind::List(item), Tree::List(items)) if !items.is_empty() => {
            let at = choices.position("item with more", items.len());
            add_more(choices, *item, &mut items[at]);
        }
        (_, Tree::Text(text)) => *text = with_more(choices, text).into(),
        _ => {}
    }
}

/// A list counts as two of its items.
pub fn strings_with_syntax(kind: FieldKind) -> usize {
    match kind {
        FieldKind::Object(ty) => ty.fields.iter().map(|field| strings_with_syntax(field.kind)).sum(),
        FieldKind::List(item) => 2 * strings_with_syntax(*item),
        FieldKind::Integer(_) | FieldKind::String(StringKind::Free | StringKind::Label) => 0,
        FieldKind::String(StringKind::Url | StringKind::Domain | StringKind::Hotkey) => 0,
        FieldKind::String(_) => 1,
    }
}

fn expire_early(choices: &mut Choices, question: &mut Tree) {
    let Some(&mut Tree::Integer(resolution)) = question.get_mut("resolutionTime") else { return };
    if choices.one_in("early within a double", 4) {
        let (expiration, resolution) = alike_as_doubles(choices);
        question.set("resolutionTime", resolution);
        question.set("expirationTime", expiration);
    } else {
        let early = choices.pick("early expiry", &[1, 1, 1, 2, 3600, 1 << 32]);
        question.set("expirationTime", Tree::Integer(resolution - early));
    }
}

fn break_value(choices: &mut Choices, kind: FieldKind, value: &mut Tree) {
    match (kind, &mut *value) {
        (FieldKind::Object(ty), Tree::Object(_)) => break_object(choices, ty, value),
        (FieldKind::List(item), Tree::List(items)) if !items.is_empty() => {
            let at = choices.position("broken item", items.len());
            break_value(choices, *item, &mut items[at]);
        }
        (FieldKind::Integer(kind), &mut Tree::Integer(valid)) => *value = bad_integer(choices, kind, valid),
        (FieldKind::String(kind), Tree::Text(text)) => *value = bad_string(choices, kind, text.to_string()),
        _ => *value = any_value(choices),
    }
}

fn bad_integer(choices: &mut Choices, kind: IntegerKind, valid: i128) -> Tree {
    let (range, wrap) = (kind.range(), 1i128 << choices.pick("wrap bits", &[8, 16, 32, 64]));
    let below = range.min.max(-1) - 1;
    match choices.below("integer break", 12) {
        0..=2 => Tree::Integer(below),
        3..=5 => Tree::Integer(range.max.checked_add(1).unwrap_or(below)),
        6 if range.max < i128::MAX => Tree::Integer(valid + wrap),
        6 | 7 => Tree::Integer(valid - wrap),
        8 | 9 => Tree::raw(format!(
            "{valid}{}",
            choices
                .pick("float suffix", &[".0", ".5", ".5", "e0", ".000001", ".00000000000000000001", "E-1"])
        )),
        10 => format!("{}{valid}", choices.pick("quoted prefix", &["", "", " ", "+", "0x"])).into(),
        _ => Tree::Bool(choices.one_in("bool for integer", 2)),
    }
}

fn bad_string(choices: &mut Choices, kind: StringKind, mut text: String) -> Tree {
    let near_misses: &[&str] = match kind {
        StringKind::Version => {
            &["0.2", "0.10", "0.1.0", "1.0", "00.1", ".1", "v0.1", "0", "0,1", "0.1a", "0x1", ""]
        }
        StringKind::Amount => {
            &["ten", "NaN", "-", ".", "x", "", "-1", "+1", "1.5", "1e6", "0x10", "1_000", "1,000", "١٢", "²"]
        }
        StringKind::Label => &["", "", " "],
        StringKind::Free | StringKind::Url | StringKind::Domain | StringKind::Hotkey => {
            return Tree::raw(choices.pick(
                "bad text",
                &[&b"\"a\\ud800\""[..], b"\"\\udc00b\"", b"\"a\xff\"", b"\"a\nb\"", b"5", b"null"],
            ));
        }
        _ => &[],
    };
    if !near_misses.is_empty() && !choices.one_in("edit string", 5) {
        return choices.pick("near miss", near_misses).into();
    }
    text += if text.is_empty() { "0" } else { "" };
    let anywhere = choices.below("anywhere", text.len());
    let at = text.floor_char_boundary(
        choices
            .pick("edit position", &[0, 1, 2, 6, 7, anywhere, anywhere, text.len() - 1])
            .min(text.len() - 1),
    );
    let stray = choices.pick(
        "stray character",
        &["g", "G", "_", " ", "-", "+", "x", "/", ":", "@", "`", "\n", "٣", "ａ", "\0"],
    );
    match choices.below("string break", 10) {
        0 => text.truncate(text.floor_char_boundary(text.len().saturating_sub(choices.between(
            "cut digits",
            1,
            2,
        )))),
        1 => text += choices.pick("extra digits", &["0", "00", "\n", " ", "g"]),
        2 => {
            text = text
                .replacen("0x", choices.pick("hex prefix", &["", "0X", "00", "0x0x", " 0x"]), 1)
                .replacen("sha256:", "SHA256:", 1)
        }
        3 => {
            text = text
                .replacen(
                    "sha256:",
                    choices.pick("hash prefix", &["", "sha512:", "sha256", "0x", "xsha256:"]),
                    1,
                )
                .replacen("0x", "", 1)
        }
        4 => text.truncate(at),
        5 => text.insert_str(at, special_character(choices)),
        _ => text.replace_range(at..text.ceil_char_boundary(at + 1), stray),
    }
    text.into()
}
