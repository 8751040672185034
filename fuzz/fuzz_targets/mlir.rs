//! The MLIR reader and writer.
#![no_main]

use eqopt::text;
use eqopt_fuzz::{DIALECTS, accepted, assert_reads_back, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(module) = source(bytes).and_then(|source| accepted(text::read(&source, &DIALECTS))) {
        assert_reads_back(&module, &DIALECTS);
    }
});
