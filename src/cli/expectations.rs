//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}` say what a run must report.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::source::{Diagnostic, Excerpt, Result, Span};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|remark|warning|note)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}";
    Regex::new(pattern).expect("the pattern is valid")
});

struct Expectation {
    severity: String,
    /// `None` for a diagnostic with no place in the input.
    line: Option<usize>,
    message: Regex,
    place: Excerpt,
}

/// An error for each diagnostic that `part` does not expect, and for each that it expects in vain.
pub(super) fn mismatches(part: &Excerpt, reported: &[Diagnostic]) -> Vec<Diagnostic> {
    let expected = match expectations(part) {
        Ok(expected) => expected,
        Err(error) => return vec![error],
    };
    let meets = |diagnostic: &Diagnostic, expectation: &Expectation| {
        let place = diagnostic.place.as_ref().filter(|place| place.source.name() == part.source.name());
        place.map(|place| place.source.position(place.span.start).0) == expectation.line
            && diagnostic.severity.to_string() == expectation.severity
            && expectation.message.is_match(&diagnostic.message)
    };
    let surprises = reported.iter().filter(|found| !expected.iter().any(|wanted| meets(found, wanted)));
    let surprises = surprises.map(|found| Diagnostic {
        place: found.place.clone(),
        ..Diagnostic::error(format!("unexpected {}: {}", found.severity, found.message))
    });
    let missing = expected.iter().filter(|wanted| !reported.iter().any(|found| meets(found, wanted)));
    let missing = missing.map(|wanted| wanted.place.error(format!("expected {} was not produced", wanted.severity)));
    surprises.chain(missing).collect()
}

fn expectations(part: &Excerpt) -> Result<Vec<Expectation>> {
    let start = part.span.start as usize;
    let place = |found: regex_lite::Match| part.source.excerpt(Span::new(start + found.start(), start + found.end()));
    let line_of = |found: regex_lite::Match| part.source.position(place(found).span.start).0;
    let comment_lines: hashbrown::HashSet<_> = COMMENT.find_iter(part.text()).map(line_of).collect();
    let is_code = |line: &usize| !comment_lines.contains(line);
    let read = |found: regex_lite::Captures| {
        let whole = found.get(0).expect("group 0 is the whole match");
        let (own, place) = (line_of(whole), place(whole));
        let line = match found.get(3).map(|target| target.as_str()) {
            None => Some(own),
            Some("above") => (0..own).rfind(is_code),
            Some("below") => (own..).find(is_code),
            Some(offset) => offset.parse().ok().map(|offset| own.saturating_add_signed(offset)),
        };
        let pattern = if found.get(2).is_some() { with_regexes(&found[4]) } else { regex_lite::escape(&found[4]) };
        let message = Regex::new(&pattern).map_err(|_| place.error("this expectation holds a bad regex"))?;
        Ok(Expectation { severity: found[1].into(), line, message, place })
    };
    COMMENT.captures_iter(part.text()).map(read).collect()
}

/// A pattern for text in which only the parts between `{{` and `}}` are regexes.
fn with_regexes(mut text: &str) -> String {
    let mut pattern = String::new();
    while let Some((plain, rest)) = text.split_once("{{")
        && let Some((inner, rest)) = rest.split_once("}}")
    {
        pattern += &format!("{}(?:{inner})", regex_lite::escape(plain));
        text = rest;
    }
    pattern + &regex_lite::escape(text)
}
