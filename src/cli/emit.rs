//! The forms in which a module can be written.

use std::io::{self, Write};

use clap::ValueEnum;

use crate::dialect::Dialects;
use crate::ir::Module;
use crate::rule::RuleSet;
use crate::saturate;
use crate::text::Writer;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Emit {
    /// The module
    Mlir,
    /// The terms that each function lowers to
    Sexpr,
}

impl Emit {
    pub fn write(self, module: &Module, dialects: &Dialects, comments: bool, sink: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Mlir => Writer::new(dialects).keep_comments(comments).write(module, sink),
            Self::Sexpr => {
                let rules = RuleSet::new(dialects).map_err(io::Error::other)?;
                sink.write_all(saturate::to_sexpr(module, &rules).as_bytes())
            }
        }
    }
}
