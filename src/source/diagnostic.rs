//! Errors and remarks.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Excerpt;

/// The result of anything that can fail on a user's input.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Whether a [`Diagnostic`] stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The run fails.
    Error,
    /// The run goes on.
    Remark,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Remark => "remark",
        })
    }
}

/// A message for the user. It displays as `file:line:col: error: …` above the source line.
#[derive(Clone)]
pub struct Diagnostic {
    /// Whether the run fails.
    pub severity: Severity,
    /// What is wrong, with no location.
    pub message: String,
    /// The text that it is about.
    pub place: Option<Excerpt>,
}

impl Diagnostic {
    /// An error with no location.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), place: None }
    }

    /// Points the message at some text.
    pub fn at(self, place: Excerpt) -> Self {
        Self { place: Some(place), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{}: {}: {}\n{}", place.location(), self.severity, self.message, snippet(place)),
            None => write!(f, "{}: {}", self.severity, self.message),
        }
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}

/// The first line of `place`, underlined.
fn snippet(place: &Excerpt) -> String {
    /// A line of weights can run to megabytes, so only this much is shown on either side.
    const CONTEXT: usize = 120;
    let (text, start) = (place.source.text(), place.span.start as usize);
    let (line, column) = place.source.position(place.span.start);
    let from = text.ceil_char_boundary(start - (column - 1).min(CONTEXT));
    let rest = &text[start..text.floor_char_boundary(start + CONTEXT)];
    let to = start + rest.find('\n').unwrap_or(rest.len());
    let mark = AnnotationKind::Primary.span(start - from..(place.span.end as usize).clamp(start, to) - from);
    let snippet = Snippet::source(&text[from..to]).line_start(line).annotation(mark);
    Renderer::plain().term_width(3 * CONTEXT).render(&[Group::with_level(Level::ERROR).element(snippet)])
}

/// A suggestion to append to a message about the misspelt `word`, or nothing if no candidate is close.
pub(crate) fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let scored = candidates.into_iter().map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate));
    match scored.min() {
        Some((distance, nearest)) if distance <= word.len().div_ceil(3).min(4) => {
            format!("; did you mean `{nearest}`?")
        }
        _ => String::new(),
    }
}
