//! The rules that concern several fields of an object, or several items of a list.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::schema::{DocumentType, FieldKind, KeyPresence, label_of};
use super::{rules, schema};
use crate::json::{Kind, Node, Path};
use crate::model::Audit;
use crate::text::is_trimmable;

/// For a list of two or more.
pub fn among_items(item: FieldKind, place: (&Path, Node), audit: &mut Audit) {
    let list = place.1;
    // Two sources with one URL and one content, or two answers from one hotkey, might be taken for repeats too.
    let mut identities: Vec<Cow<str>> = list.items().map(|node| identity(item, node)).collect();
    let in_order = identities.is_sorted();
    if matches!(item, FieldKind::Object(ty) if *ty == schema::SOURCE)
        && !identities.is_sorted_by(|a, b| a < b)
    {
        for (identity, source) in identities.iter_mut().zip(list.items()) {
            let hash =
                source.get("contentHash").or_else(|| source.get("content_hash")).and_then(Node::string);
            identity.to_mut().push_str(&hash.unwrap_or_default().to_ascii_lowercase());
        }
    }
    identities.sort_unstable();
    if identities.windows(2).any(|pair| pair[0] == pair[1]) {
        audit.limits_both(rules::LIST_REPEATS, place, "an item is repeated");
    }
    match item {
        FieldKind::Integer(_) if !list.items().map(Node::integer).is_sorted() => {
            audit.limits_both(rules::LIST_ORDER, place, "not ascending")
        }
        FieldKind::Object(ty) if *ty == schema::SOURCE && in_order => {
            audit.limits_answer(rules::LIST_ORDER, place, "sorting by another field would change the list")
        }
        FieldKind::Object(ty) if *ty == schema::SOURCE => {
            audit.limits_both(rules::LIST_ORDER, place, "not in the order of the URLs")
        }
        _ => {}
    }
}

fn identity<'d>(item: FieldKind, node: Node<'d>) -> Cow<'d, str> {
    let first = match item {
        FieldKind::Object(ty) => node.all(ty.fields[0].key).next().or_else(|| node.get(ty.fields[0].alias)),
        _ => None,
    };
    let node = first.unwrap_or(node);
    match node.string() {
        Some(text) if first.is_none() => text.trim_matches(is_trimmable).to_lowercase().into(),
        Some(text) => text,
        None => node.spelling(),
    }
}

/// `settled` holds, by field, each value that every reading agrees on.
pub fn among_fields(
    ty: &DocumentType,
    settled: &[Option<Node>],
    (path, node): (&Path, Node),
    audit: &mut Audit,
) {
    let get = |key: &str| ty.fields.iter().position(|field| field.key == key).and_then(|at| settled[at]);
    let mut odd_order = |earlier: Option<Node>, key: &str| {
        if let Some(later) = get(key).filter(|&later| earlier.is_some_and(|earlier| is_after(earlier, later)))
        {
            audit.limits_acceptance(
                rules::TIME_ORDER,
                (&path.field(key), later),
                "precedes a time that it usually follows",
            );
        }
    };
    let last_fetch = || {
        let sources = get("evidence")?.get("sources")?.items();
        let fetches =
            sources.filter_map(|source| source.get("retrievedAt").or_else(|| source.get("retrieved_at")));
        fetches.max_by_key(|time| time.integer())
    };
    if *ty == schema::QUESTION {
        odd_order(get("submittedAt"), "resolutionTime");
        expiry(node, get("resolutionTime").zip(get("expirationTime")), path, audit);
    } else if *ty == schema::VERDICT {
        odd_order(last_fetch(), "timestamp");
        label(get("outcome"), get("outcomeLabel"), &path.field("outcomeLabel"), audit);
    } else if *ty == schema::SYNAPSE {
        odd_order(get("resolution_time"), "deadline");
        odd_order(last_fetch(), "deadline");
        label(get("outcome"), get("outcome_label"), &path.field("outcome_label"), audit);
        let outputs = ty.fields.iter().filter(|field| field.presence == KeyPresence::SynapseOutput);
        let set = outputs.filter(|field| get(field.key).is_some_and(|value| !value.is(Kind::Null))).count();
        if (1..5).contains(&set) {
            audit.limits_acceptance(rules::SYNAPSE_LIMITS, (path, node), "a partly filled reply");
        }
    }
}

fn expiry(question: Node, settled: Option<(Node, Node)>, path: &Path, audit: &mut Audit) {
    let last = |keys: [&str; 2]| {
        question.members().filter(|(key, _)| keys.contains(&&**key)).last().map(|member| member.1)
    };
    let as_read =
        || last(["resolutionTime", "resolution_time"]).zip(last(["expirationTime", "expiration_time"]));
    if let Some((resolution, expiration)) = settled.or_else(as_read).filter(|&(a, b)| is_after(a, b)) {
        let mark = audit.notes.len();
        let detail =
            format_args!("{} is before resolutionTime {}", expiration.excerpt(), resolution.excerpt());
        audit.breaks(rules::EXPIRY, (&path.field("expirationTime"), expiration), detail);
        // Integers of over 63 bits may be held as doubles, which cannot tell neighbours apart.
        let too_close =
            resolution.number() == expiration.number() && resolution.integer() > Some(i64::MAX.into());
        if settled.is_none() || too_close {
            audit.soften(mark, crate::model::Level::Open);
        }
    }
}

fn label(outcome: Option<Node>, label: Option<Node>, path: &Path, audit: &mut Audit) {
    let Some((node, text)) = label.and_then(|node| Some((node, node.string()?))) else { return };
    let name = text.trim_matches(is_trimmable);
    let fits = match outcome.and_then(Node::integer).map(label_of) {
        Some(Some(due)) => text.trim_matches([' ', '\t', '\n', '\r']) == due,
        Some(None) => !(-1..=1).filter_map(label_of).any(|taken| name.eq_ignore_ascii_case(taken)),
        None => true,
    };
    if !text.is_empty() && (name.is_empty() || !fits) {
        audit.limits_both(rules::LABEL_MEANING, (path, node), "blank, or not the outcome's name");
    }
}

/// Compares integer literals of any size.
fn is_after(a: Node, b: Node) -> bool {
    let magnitude = (a.raw().len(), a.raw()).cmp(&(b.raw().len(), b.raw()));
    match (a.integer(), b.integer()) {
        (Some(i128::MAX), Some(i128::MAX)) => magnitude == Ordering::Greater,
        (Some(i128::MIN), Some(i128::MIN)) => magnitude == Ordering::Less,
        (Some(a), Some(b)) => a > b,
        _ => false,
    }
}
