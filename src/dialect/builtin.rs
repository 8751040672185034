//! The description files that are embedded in the binary. An op's description is read when it is first asked for.

use std::sync::{Arc, OnceLock};

use super::{Dialects, OpDef, load};
use crate::source::{Excerpt, Source, Span, sexp};

macro_rules! embedded {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../dialects/", $name)))),*] };
}

pub(super) const ALWAYS: &[(&str, &str)] = embedded![
    "builtin.dialect",
    "arith.dialect",
    "math.dialect",
    "control.dialect",
    "tensor.dialect",
    "linalg.dialect",
    "stablehlo.dialect",
    "util.dialect",
    "flow.dialect",
    "hal.dialect",
    "iree-2020.dialect"
];

/// The files that are loaded only when they are asked for.
pub(super) const OPTIONAL: &[(&str, &str)] = embedded!["onnx.dialect"];

/// Roughly how many ops [`ALWAYS`] describes.
pub(super) const ABOUT_OPS: usize = 400;

pub(super) const VALID: &str = "the built-in dialects are valid";

/// The ops that one `(op …)` form describes.
#[derive(Debug)]
pub(super) struct OpForm {
    pub place: Excerpt,
    pub defs: OnceLock<Vec<OpDef>>,
}

impl OpForm {
    #[inline]
    pub fn defs(&self) -> &[OpDef] {
        self.defs.get_or_init(|| {
            let forms = sexp::read_part(&self.place).expect(VALID);
            load::ops(&forms[0], forms[0].call().expect(VALID).1, &Dialects::default()).expect(VALID)
        })
    }

    /// Whether `word` is a case of one of the ops' attributes.
    pub fn has_case(&self, word: &str) -> bool {
        let text = self.place.text();
        let cases = || self.defs()[0].attributes.iter().flat_map(|attribute| attribute.kind.cases());
        text.contains(word)
            && text
                .split_once(":attributes")
                .is_some_and(|(_, attributes)| attributes.split([' ', '\n', '\r', ')']).any(|other| other == word))
            && cases().any(|case| *case == word)
    }
}

/// Each form of a built-in file, up to the next. They alone start a line with a bracket.
pub(super) fn forms(source: &Arc<Source>) -> impl Iterator<Item = Excerpt> {
    let text = source.text().as_bytes();
    let starts: Vec<_> = memchr::memmem::find_iter(text, b"\n(").map(|at| at + 1).chain([text.len()]).collect();
    (1..starts.len()).map(move |next| source.excerpt(Span::new(starts[next - 1], starts[next])))
}

/// The ops that a form names, if it is an `(op …)`.
pub(super) fn op_names(form: &str) -> Option<impl Iterator<Item = &str>> {
    let rest = form.strip_prefix("(op ")?;
    let names = match rest.strip_prefix('(') {
        Some(list) => list.split(')').next(),
        None => rest.split([' ', '\n', ')']).next(),
    };
    names.map(str::split_ascii_whitespace)
}
