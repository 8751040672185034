//! The forms in which a module can be written.

use std::io::{self, Write};

use clap::ValueEnum;

use crate::dialect::Dialects;
use crate::ir::Module;
use crate::text::Writer;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Emit {
    /// The module
    Mlir,
}

impl Emit {
    pub fn write(self, module: &Module, dialects: &Dialects, comments: bool, sink: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Mlir => Writer::new(dialects).keep_comments(comments).write(module, sink),
        }
    }
}
