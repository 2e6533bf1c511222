//! The `regex` criterion. Engines agree on a small core of syntax and on ordinary text; the rest is open.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, ErrorKind, GroupKind,
    LiteralKind,
};

use crate::protocol::Audit;

const MAX_PATTERN_BYTES: usize = 1000;
const MAX_COMPILED_BYTES: usize = 1 << 18;
/// Compiling costs far more than matching, and a fuzz run meets the same few patterns again and again.
const MAX_CACHED: usize = 256;

struct Pattern {
    regex: Option<Regex>,
    portable: bool,
    /// The power of the text's length that a backtracking engine may need; large if it is exponential.
    degree: i32,
}

thread_local! {
    static CACHE: RefCell<HashMap<String, Pattern>> = RefCell::default();
}

/// Whether the pattern matches, and whether that is an open point.
pub fn search(source: &str, text: &str, audit: &mut Audit) -> (bool, bool) {
    if source.is_empty() || source.len() > MAX_PATTERN_BYTES {
        return (false, !source.is_empty());
    }
    CACHE.with_borrow_mut(|cache| {
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        let pattern = cache.entry(source.to_owned()).or_insert_with(|| compile(source));
        audit.heavy |= (text.len() as f64).powi(pattern.degree) > 2e7;
        let is_ordinary = |c| matches!(c, ' '..='~' | '\n' | '\t' | 'À'..='Þ' | 'à'..='þ');
        let before_final_newline = source.contains('$') && text.ends_with('\n');
        let open =
            !pattern.portable || before_final_newline || !source.chars().chain(text.chars()).all(is_ordinary);
        (pattern.regex.as_ref().is_some_and(|regex| regex.is_match(text)), open)
    })
}

fn compile(source: &str) -> Pattern {
    let regex = RegexBuilder::new(source).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build().ok();
    match Parser::new().parse(source) {
        Ok(ast) => Pattern {
            portable: regex.is_some() && is_portable(&ast) && !source.contains("{ "),
            degree: 1 + degree(&ast),
            regex,
        },
        Err(error) => {
            use ErrorKind::*;
            let broken_everywhere = matches!(
                error.kind(),
                GroupUnclosed
                    | GroupUnopened
                    | ClassUnclosed
                    | ClassRangeInvalid
                    | RepetitionMissing
                    | EscapeUnexpectedEof
            );
            let has_dialect = ["(?", "(*", "[]", "[^]", "{", "--"].iter().any(|sign| source.contains(sign))
                || source.matches('[').count() > 1;
            let portable = broken_everywhere && !has_dialect;
            Pattern {
                regex,
                portable,
                degree: if portable { 0 } else { 1 + source.matches(['*', '+']).count() as i32 * 2 },
            }
        }
    }
}

fn is_portable(ast: &Ast) -> bool {
    match ast {
        Ast::Empty(_) | Ast::Dot(_) => true,
        Ast::Literal(literal) => is_portable_literal(literal),
        Ast::ClassPerl(class) => is_portable_class(class),
        Ast::Assertion(assertion) => {
            matches!(assertion.kind, AssertionKind::StartLine | AssertionKind::EndLine)
        }
        Ast::ClassBracketed(class) => matches!(&class.kind, ClassSet::Item(item) if is_portable_item(item)),
        Ast::Repetition(repeat) => {
            !matches!(*repeat.ast, Ast::Repetition(_) | Ast::Assertion(_)) && is_portable(&repeat.ast)
        }
        Ast::Group(group) => {
            let is_plain = matches!(group.kind, GroupKind::CaptureIndex(_))
                || group.flags().is_some_and(|flags| flags.items.is_empty());
            is_plain && is_portable(&group.ast)
        }
        Ast::Alternation(choice) => choice.asts.iter().all(is_portable),
        Ast::Concat(sequence) => sequence.asts.iter().all(is_portable),
        Ast::Flags(_) | Ast::ClassUnicode(_) => false,
    }
}

fn is_portable_item(item: &ClassSetItem) -> bool {
    match item {
        ClassSetItem::Literal(literal) => is_portable_literal(literal),
        ClassSetItem::Range(range) => is_portable_literal(&range.start) && is_portable_literal(&range.end),
        ClassSetItem::Perl(class) => is_portable_class(class),
        ClassSetItem::Union(union) => union.items.iter().all(is_portable_item),
        _ => false,
    }
}

fn is_portable_literal(literal: &ast::Literal) -> bool {
    match literal.kind {
        LiteralKind::Verbatim => !matches!(literal.c, ']' | '}'),
        LiteralKind::Meta => !matches!(literal.c, '#' | '&' | '~' | '-'),
        _ => false,
    }
}

fn is_portable_class(class: &ClassPerl) -> bool {
    !class.negated && class.kind != ClassPerlKind::Word
}

fn degree(ast: &Ast) -> i32 {
    match ast {
        Ast::Repetition(repeat) if repeat.op.kind == ast::RepetitionKind::ZeroOrOne => degree(&repeat.ast),
        Ast::Repetition(repeat) if degree(&repeat.ast) > 0 || matches!(*repeat.ast, Ast::Group(_)) => 4,
        Ast::Repetition(_) => 1,
        Ast::Group(group) => degree(&group.ast),
        Ast::Alternation(choice) => choice.asts.iter().map(degree).max().unwrap_or(0),
        Ast::Concat(sequence) => sequence.asts.iter().map(degree).sum(),
        _ => 0,
    }
}
