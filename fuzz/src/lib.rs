//! What the fuzz targets share. An error is a fine answer to any input; a panic, a hang or unreadable output is not.

mod mutate;

use std::sync::{Arc, LazyLock};

use eqopt::dialect::Dialects;
use eqopt::ir::Module;
use eqopt::pass::{Context, Pipeline, Registry, Setup};
use eqopt::source::{Result, Source};
use eqopt::text::{self, Writer};
pub use mutate::mutate;

/// The built-in dialects, with the optional one.
pub static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    let mut dialects = Dialects::builtin();
    dialects.load_named("onnx").expect("a built-in dialect loads");
    dialects
});

/// Small modules for fuzzed rules and pipelines to work on.
pub static MODULES: LazyLock<Vec<Module>> = LazyLock::new(|| {
    let source = Source::new("modules.mlir", include_str!("modules.mlir")).expect("the file is text");
    let read = |part| text::read_part(&source, part, &DIALECTS).unwrap_or_else(|error| panic!("{error}"));
    text::split(&source).into_iter().map(read).collect()
});

/// The value of `outcome`. An error is rendered, as that can go wrong too.
pub fn accepted<T>(outcome: Result<T>) -> Option<T> {
    outcome.map_err(|error| error.to_string()).ok()
}

/// The fuzzer's bytes as a file.
pub fn source(bytes: &[u8]) -> Option<Arc<Source>> {
    accepted(Source::read("input", bytes))
}

/// A pipeline that is known to be right.
pub fn pipeline(text: &str, dialects: &Dialects) -> Pipeline {
    Pipeline::parse(text, &Registry::builtin(), &Setup::new(dialects)).unwrap_or_else(|error| panic!("{error}"))
}

/// Writes `module`, and panics unless the text can be read.
pub fn assert_reads_back(module: &Module, dialects: &Dialects) {
    let written = Writer::new(dialects).to_string(module);
    if let Err(error) = Source::new("output", written.as_str()).and_then(|source| text::read(&source, dialects)) {
        panic!("the output does not read back: {error}\n{written}");
    }
}

/// Runs `pipeline` on a copy of `module`. If it succeeds, the result must read back.
pub fn transform(module: &Module, pipeline: &Pipeline, dialects: &Dialects) {
    let mut module = module.clone();
    if accepted(pipeline.run(&mut module, &mut Context::new(dialects))).is_some() {
        assert_reads_back(&module, dialects);
    }
}
